// Finds a program's own pointer in pictures of its screen, by what differs between them.

import type { Picture } from "@retro/pc-video";

/** Changes that touch the same or neighbouring tiles belong together. */
const TILE = 4;
const LARGEST_POINTER = 64;
/** The pointer, and a blinking cursor or a clock. */
const QUIET_PATCHES = 3;
const MAX_CANDIDATES = 8;
const TOLERANCE = 2;
const USUAL_SCALE_ERROR = 0.15;

export type Pair = readonly [x: number, y: number];
export const both = (make: (axis: 0 | 1) => number): Pair => [make(0), make(1)];

export interface Patch {
  first: Pair;
  last: Pair;
  pixels: number;
}

/** A pointer is at `origin + scale * mickeys`, in pixels, where the mickeys count from the top left corner. */
export interface Gearing {
  origin: Pair;
  scale: Pair;
  /** Little else changed in the pictures, so what was measured can hardly have been anything but the pointer. */
  sure: boolean;
}

function pixelsOf({ data }: Picture): Uint32Array {
  return new Uint32Array(new Uint8Array(data).buffer);
}

/** The places where `picture` differs from most of the others, largest first. */
export function patchesIn(picture: Picture, others: readonly Picture[]): Patch[] {
  const { width, height } = picture;
  if (others.some((other) => other.width !== width || other.height !== height)) return [];
  const [own, rest] = [pixelsOf(picture), others.map(pixelsOf)];
  const stride = Math.ceil(width / TILE) + 1;
  const tiles = new Map<number, Patch>();
  for (let at = 0; at < own.length; at++) {
    let differing = 0;
    for (const other of rest) differing += Number(other[at] !== own[at]);
    if (differing * 2 <= rest.length) continue;
    const place: Pair = [at % width, Math.floor(at / width)];
    const tile = Math.floor(place[1] / TILE) * stride + Math.floor(place[0] / TILE);
    tiles.set(tile, joined({ first: place, last: place, pixels: 1 }, tiles.get(tile)));
  }
  const neighbours = [-stride, 0, stride].flatMap((row) => [row - 1, row, row + 1]);
  const patches: Patch[] = [];
  for (const [start, first] of tiles) {
    let patch = first;
    tiles.delete(start);
    const reached = [start];
    for (const tile of reached) {
      for (const step of neighbours) {
        patch = joined(patch, tiles.get(tile + step));
        if (tiles.delete(tile + step)) reached.push(tile + step);
      }
    }
    patches.push(patch);
  }
  return patches.sort((a, b) => b.pixels - a.pixels);
}

function joined(a: Patch, b: Patch | undefined): Patch {
  if (!b) return a;
  return {
    first: both((axis) => Math.min(a.first[axis], b.first[axis])),
    last: both((axis) => Math.max(a.last[axis], b.last[axis])),
    pixels: a.pixels + b.pixels,
  };
}

export function couldBePointer({ first, last }: Patch): boolean {
  return Math.max(last[0] - first[0], last[1] - first[1]) < LARGEST_POINTER;
}

export function covers({ first, last }: Patch, place: Pair): boolean {
  return ([0, 1] as const).every(
    (axis) => place[axis] >= first[axis] - TOLERANCE && place[axis] <= last[axis] + TOLERANCE,
  );
}

/** From pictures with the pointer in the corner, `step` mickeys on, and as far again. Undefined if no pointer moved so. */
export function gearingOf(corner: Picture, near: Picture, far: Picture, step: Pair): Gearing | undefined {
  const [nearPatches, farPatches] = [patchesIn(near, [corner, far]), patchesIn(far, [corner, near])];
  const sure = [nearPatches, farPatches].every(
    (all) => all.length <= QUIET_PATCHES && all.every(couldBePointer),
  );
  const candidates = (patches: Patch[]): Patch[] => patches.filter(couldBePointer).slice(0, MAX_CANDIDATES);
  for (const a of candidates(nearPatches)) {
    for (const b of candidates(farPatches)) {
      // The pointer's shape and what lies under it blur the measure, and most scales are powers of two.
      const scale = both((axis) => {
        const measured = (b.first[axis] - a.first[axis]) / step[axis];
        const usual = 2 ** Math.round(Math.log2(measured));
        return Math.abs(measured / usual - 1) < USUAL_SCALE_ERROR ? usual : measured;
      });
      // A shape that starts before its place has its tip inside. One that starts behind it is fenced in.
      const offset = both((axis) => a.first[axis] - scale[axis] * step[axis]);
      if (Math.min(...scale) > 0 && offset.every((pixels) => Math.abs(pixels) < LARGEST_POINTER / 2))
        return { sure, scale, origin: both((axis) => (offset[axis] > TOLERANCE ? offset[axis] : 0)) };
    }
  }
  return undefined;
}
