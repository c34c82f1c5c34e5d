/** @import { PageMessage } from "../src/messages.js" */

/** In the order of their bits. */
const LOCKS = ["ScrollLock", "NumLock", "CapsLock"];
const MODIFIERS = ["Shift", "Control", "Alt"];

/**
 * Passes on the keys that are pressed while the screen has the focus. Shift, Ctrl, Alt and the locks are
 * followed all over the page, because they are often worked while the focus is on a button.
 * @param {HTMLCanvasElement} screen
 * @param {object} page
 * @param {(message: PageMessage) => void} page.send
 * @param {(code: string, down: boolean) => boolean} page.divert Takes a key for another use, if it returns true.
 * @param {() => void} page.release
 * @param {() => boolean} page.isRunning
 * @param {() => void} page.leave
 */
export function connectKeyboard(screen, { send, divert, release, isRunning, leave }) {
  /** @type {Set<string>} */
  const modifiers = new Set();
  /** @type {Map<string, boolean>} */
  const reported = new Map();
  let locks = 0;

  /**
   * Not every system reports its locks, so a lock's key counts too, until a report changes.
   * @param {KeyboardEvent | MouseEvent} event
   */
  function followLocks(event) {
    for (const [bit, name] of LOCKS.entries()) {
      if (event instanceof KeyboardEvent && event.type === "keydown" && !event.repeat && event.code === name)
        locks ^= 1 << bit;
      const on = event.getModifierState(name);
      const isNews = reported.has(name)
        ? reported.get(name) !== on
        : !("code" in event && event.code === name);
      if (isNews) locks = (locks & ~(1 << bit)) | (Number(on) << bit);
      reported.set(name, on);
    }
  }

  /** @param {KeyboardEvent | MouseEvent} event */
  function followModifiers(event) {
    for (const name of MODIFIERS) {
      const sides = [`${name}Left`, `${name}Right`];
      if (event instanceof KeyboardEvent && sides.includes(event.code)) {
        modifiers[event.type === "keydown" ? "add" : "delete"](event.code);
      } else if (event.getModifierState(name)) {
        if (!sides.some((code) => modifiers.has(code))) modifiers.add(`${name}Left`);
      } else if (name !== "Alt" || !event.getModifierState("AltGraph")) {
        for (const code of sides) if (modifiers.delete(code)) send({ type: "key", code, down: false });
      }
    }
  }

  /** The server ignores those that it knows of. */
  function pressModifiers() {
    for (const code of modifiers) send({ type: "key", code, down: true });
  }

  /** @param {KeyboardEvent} event */
  function key(event) {
    followLocks(event);
    followModifiers(event);
    const { code } = event;
    const down = event.type === "keydown";
    if (event.target !== screen && !LOCKS.includes(code)) return;
    // macOS reports no release for a key that is pressed with Command.
    if (event.metaKey) return release();
    if (isRunning() || code !== "Tab") event.preventDefault();
    if (divert(code, down) || event.repeat) return;
    if (down && code === "F10" && event.ctrlKey) return leave();
    if (down && event.target === screen) pressModifiers();
    send({ type: "key", code, down, locks });
  }

  window.addEventListener("keydown", key);
  window.addEventListener("keyup", key);
  window.addEventListener("blur", () => {
    modifiers.clear();
    reported.clear();
  });
  window.addEventListener(
    "mousedown",
    (event) => {
      followLocks(event);
      followModifiers(event);
      if (event.target === screen) pressModifiers();
    },
    { capture: true },
  );
  screen.addEventListener("focus", pressModifiers);
  screen.addEventListener("blur", release);
}
