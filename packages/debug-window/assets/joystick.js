/** @import { Press } from "@retro/debugger" */
/** @typedef {Extract<Press, { type: "joystick" }>["code"]} Switch */

/** @type {Map<string, Switch>} */
const KEYS = new Map([
  ["ArrowUp", "up"],
  ["ArrowDown", "down"],
  ["ArrowLeft", "left"],
  ["ArrowRight", "right"],
  ["KeyZ", "a"],
  ["KeyX", "b"],
]);
/**
 * By their numbers in the standard gamepad layout.
 * @type {Map<number, Switch>}
 */
const BUTTONS = new Map([
  [0, "a"],
  [1, "b"],
  [12, "up"],
  [13, "down"],
  [14, "left"],
  [15, "right"],
]);
/** @type {[Switch, Switch][]} */
const AXES = [
  ["left", "right"],
  ["up", "down"],
];
const DEAD_ZONE = 0.5;

/** @param {Gamepad} pad */
function switchesOf({ axes, buttons }) {
  const leaning = AXES.flatMap(([less, more], axis) => {
    const value = axes[axis] ?? 0;
    return Math.abs(value) < DEAD_ZONE ? [] : [value < 0 ? less : more];
  });
  return [...leaning, ...[...BUTTONS].flatMap(([index, name]) => (buttons[index]?.pressed ? [name] : []))];
}

/**
 * One joystick, worked by keys and by any gamepad while the page has the focus.
 * @param {{ send(press: Press): void, takesKeys(): boolean }} page
 */
export function connectJoystick({ send, takesKeys }) {
  /** @type {Set<Switch>} */
  const byKeys = new Set();
  /** @type {Set<Switch>} */
  let sent = new Set();
  let nextLook = 0;

  function update() {
    const pads = navigator.getGamepads().flatMap((pad) => pad ?? []);
    const closed = new Set([...byKeys, ...(document.hasFocus() ? pads.flatMap(switchesOf) : [])]);
    for (const code of sent) if (!closed.has(code)) send({ type: "joystick", code, down: false });
    for (const code of closed) if (!sent.has(code)) send({ type: "joystick", code, down: true });
    sent = closed;
    // A gamepad has no events for its buttons.
    cancelAnimationFrame(nextLook);
    if (pads.length > 0) nextLook = requestAnimationFrame(update);
  }

  window.addEventListener("gamepadconnected", update);
  // A hidden tab gets no more animation frames.
  window.addEventListener("blur", update);

  return {
    /**
     * @param {string} code
     * @param {boolean} down
     */
    takeKey(code, down) {
      const name = KEYS.get(code);
      if (!name || !takesKeys()) return false;
      byKeys[down ? "add" : "delete"](name);
      update();
      return true;
    },
    /** Goes with a `release` message. */
    release() {
      byKeys.clear();
      sent.clear();
    },
    /** A stopped CPU has dropped what was pressed meanwhile. The server ignores the rest. */
    pressAgain() {
      for (const code of sent) send({ type: "joystick", code, down: true });
    },
  };
}
