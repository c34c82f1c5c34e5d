import { EMBEDDED, QmpFields, type Served } from "@retro/qmp";
import { buttonEvent, type InputEvent, keyEvent } from "../machine/input-events.js";
import type { Machine } from "../machine/machine.js";

const DEFAULT_HOLD_MS = 100;
const DEFAULT_PAUSE_MS = 2;
const ABSOLUTE_RANGE = 0x7fff;

export function inputCommands({ control, input, mouse, person, timeline }: Machine): Served[] {
  const pointer = { x: 0.5, y: 0.5 };
  const enqueue = (events: InputEvent[]): void => {
    input.requireRoom(events.length);
    timeline.apply({ type: "input", events: person.admit(events, !control.stop) });
  };
  return [
    ["send-key", (args) => enqueue(chordEvents(new QmpFields(args, "caller")))],
    ["input-send-event", (args) => enqueue(listedEvents(new QmpFields(args, "caller"), pointer))],
    EMBEDDED.queryInput.serve(() => input.backlog),
    EMBEDDED.queryMouse.serve(() => ({
      follows: mouse.following,
      "in-place": mouse.inPlace,
      dragging: mouse.dragging,
    })),
  ];
}

/** QMP's `send-key`: presses the keys in order, holds them, and releases them in reverse. */
function chordEvents(args: QmpFields): InputEvent[] {
  const names = args.list("keys").map((key) => key.text("data"));
  const holdMs = args.integer("hold-time", DEFAULT_HOLD_MS);
  return [
    ...names.map((name, index) =>
      keyEvent(name, true, index === names.length - 1 ? holdMs : DEFAULT_PAUSE_MS),
    ),
    ...names.toReversed().map((name) => keyEvent(name, false, DEFAULT_PAUSE_MS)),
  ];
}

/** QMP's `input-send-event`, where an event may also have `x-pause`, `x-live`, `x-raw`, `x-locks` and `x-motion`. */
function listedEvents(args: QmpFields, pointer: { x: number; y: number }): InputEvent[] {
  const events = args.list("events").map((event): InputEvent => {
    const data = event.object("data");
    const pauseMs = event.integer("x-pause", DEFAULT_PAUSE_MS);
    const live = event.has("x-live") && event.flag("x-live");
    const type = event.choice("type", ["key", "btn", "abs", "rel"]);
    if (type === "key") {
      const locks = event.has("x-locks") ? event.integer("x-locks") : undefined;
      const raw = event.has("x-raw") && event.flag("x-raw");
      return { ...keyEvent(data.object("key").text("data"), data.flag("down"), pauseMs), live, locks, raw };
    }
    if (type === "btn") return { ...buttonEvent(data.text("button"), data.flag("down"), pauseMs), live };
    const axis = data.choice("axis", ["x", "y"]);
    const value = data.integer("value");
    if (type === "rel") return { type: "motion", x: 0, y: 0, [axis]: value, relative: true, pauseMs };
    pointer[axis] = Math.min(Math.max(value / ABSOLUTE_RANGE, 0), 1);
    const given = event.has("x-motion") ? event.object("x-motion") : undefined;
    const motion = given && {
      by: [given.integer("x"), given.integer("y")] as const,
      fromCorner: given.flag("from-corner"),
    };
    return { type: "point", at: [pointer.x, pointer.y], motion, live, pauseMs };
  });
  // QMP gives x and y one after the other, and the pointer should not visit the place between.
  return events.filter(
    (event, index) =>
      event.type !== "point" || event.pauseMs > DEFAULT_PAUSE_MS || events[index + 1]?.type !== "point",
  );
}
