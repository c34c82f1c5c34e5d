/** @import { Gesture } from "@retro/debugger" */

const ABSOLUTE_RANGE = 0x7fff;
const BUTTONS = /** @type {const} */ (["left", "middle", "right"]);

/**
 * Passes on the mouse while it is over the screen, and wherever a drag from there leads.
 * @param {HTMLCanvasElement} screen
 * @param {(gesture: Gesture) => void} send
 */
export function connectMouse(screen, send) {
  let dragging = false;

  /** @param {MouseEvent} event */
  function follow({ movementX, movementY, clientX, clientY }) {
    if (document.pointerLockElement === screen)
      return send({ type: "move", x: Math.round(movementX), y: Math.round(movementY) });
    const { left, top, width, height } = screen.getBoundingClientRect();
    const x = position((clientX - left) / width, screen.width);
    const y = position((clientY - top) / height, screen.height);
    send({ type: "point", x, y });
  }

  /** @param {MouseEvent} event */
  function button(event) {
    dragging = event.buttons !== 0 && (dragging || event.target === screen);
    const name = BUTTONS[event.button];
    if (name) send({ type: "button", code: name, down: event.type === "mousedown" });
  }

  screen.addEventListener("mousemove", follow);
  window.addEventListener("mousemove", (event) => {
    if (event.target !== screen && dragging && event.buttons) follow(event);
  });
  // Games scroll while the pointer is at an edge, and a quick hand jumps over that.
  screen.addEventListener("mouseleave", follow);
  screen.addEventListener("mousedown", (event) => {
    event.preventDefault();
    screen.focus();
    if (!document.pointerLockElement) follow(event);
    button(event);
  });
  window.addEventListener("mouseup", button);
  screen.addEventListener("contextmenu", (event) => event.preventDefault());
}

/**
 * The middle of the pixel, or of the nearest one.
 * @param {number} fraction
 * @param {number} pixels
 */
function position(fraction, pixels) {
  const pixel = Math.min(Math.max(Math.floor(fraction * pixels), 0), pixels - 1);
  return Math.round(((pixel + 0.5) * ABSOLUTE_RANGE) / pixels);
}
