import { RetroError, readDecimalOrMarkedHex } from "@retro/core";

export interface Slot {
  primary: number;
  /** Absent for a slot that is not expanded, or to mean all of its secondary slots. */
  secondary?: number | undefined;
}

const EXPANDED = 0x80;

/** `1`, `3-2`, `3.2`, or a slot byte of the BIOS such as `0x8B`. */
export function parseSlot(value: string | number): Slot {
  const text = String(value).trim();
  const [, primary, secondary] = /^([0-3])(?:\s*[-./]\s*([0-3]))?$/.exec(text) ?? [];
  if (primary) return { primary: Number(primary), secondary: secondary ? Number(secondary) : undefined };
  const id = readDecimalOrMarkedHex(text) ?? -1;
  if (id >= 0 && id <= 3) return { primary: id };
  if (id >= EXPANDED && id < EXPANDED + 16) return { primary: id & 3, secondary: (id >> 2) & 3 };
  throw new RetroError(
    "bad-slot",
    "caller",
    `"${text.slice(0, 40)}" is not a slot. Write 1, or 3-2 for a secondary slot, or a slot byte such as 0x8B.`,
  );
}

export function formatSlot({ primary, secondary }: Slot): string {
  return secondary === undefined ? String(primary) : `${primary}-${secondary}`;
}

export function checkSecondary(slot: Slot, expanded: boolean): void {
  if (expanded || !slot.secondary) return;
  const problem = `Slot ${slot.primary} is not expanded, so there is no ${formatSlot(slot)}.`;
  throw new RetroError("bad-slot", "caller", problem);
}

/** The BIOS's byte for exactly one slot. */
export function slotByte(slot: Slot, expanded: boolean): number {
  const { primary, secondary } = slot;
  checkSecondary(slot, expanded);
  if (!expanded) return primary;
  if (secondary !== undefined) return EXPANDED | (secondary << 2) | primary;
  const problem = `Slot ${primary} is expanded. Name one of ${primary}-0 to ${primary}-3.`;
  throw new RetroError("bad-slot", "caller", problem);
}
