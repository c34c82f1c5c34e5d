/** @import { StopReport } from "../../src/report.js" */
/** @import { PageMessage, ServerMessage } from "../../src/window/messages.js" */

import { connectKeyboard } from "./keyboard.js";
import { connectMouse } from "./mouse.js";
import { describe, headline } from "./stop.js";

const NOTICE_MS = 5000;
const MAX_UNSENT_BYTES = 64 * 1024;
/** WebSocket's code for going away. */
const MACHINE_GONE = 1001;
const HINTS = {
  running:
    "Keys and the mouse go to the program while the screen has the focus. Ctrl+F10 leaves it. Pause to hand over.",
  stopped: "The CPU is stopped, and takes no keys. Tab leaves the screen.",
  exited: "The program has ended.",
};

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no #${id}.`);
}

const screen = element("screen", HTMLCanvasElement);
const state = element("state", HTMLOutputElement);
const hint = element("hint", HTMLElement);
const cover = element("cover", HTMLElement);
const notice = element("notice", HTMLElement);
const resume = element("continue", HTMLButtonElement);
const pause = element("pause", HTMLButtonElement);
const capture = element("capture", HTMLButtonElement);
const socket = new WebSocket(`ws://${location.host}${location.pathname}`);
let noticeTimer = 0;

/** @param {PageMessage} message */
function send(message) {
  const isMotion = message.type === "point" || message.type === "move";
  if (socket.readyState !== WebSocket.OPEN || (isMotion && socket.bufferedAmount > MAX_UNSENT_BYTES)) return;
  socket.send(JSON.stringify(message));
}

/** @param {string} text */
function showNotice(text) {
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => notice.replaceChildren(), NOTICE_MS);
}

/** @param {StopReport} stop */
function showStop(stop) {
  const changed = state.dataset.state !== stop.state;
  const focus = document.activeElement;
  state.textContent = headline(stop);
  state.dataset.state = stop.state;
  hint.textContent = HINTS[stop.state];
  resume.disabled = stop.state !== "stopped";
  pause.disabled = capture.disabled = stop.state !== "running";
  element("stop", HTMLElement).replaceChildren(...describe(stop));
  if (stop.state !== "running") document.exitPointerLock();
  if (changed && stop.state === "running") screen.focus();
  // A button loses the focus as it is disabled.
  else if (changed && (focus === pause || focus === capture)) resume.focus();
}

/** @param {string} text What is to be said over the screen, if anything. */
function showCover(text) {
  cover.textContent = text;
  cover.hidden = text === "";
}

/** @param {string} png */
async function showPicture(png) {
  const picture = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
  await picture.decode();
  if (socket.readyState === WebSocket.OPEN) showCover("");
  Object.assign(screen, { width: picture.width, height: picture.height });
  screen.getContext("2d")?.drawImage(picture, 0, 0);
}

/** @param {string} reason */
function showBlank(reason) {
  screen.getContext("2d")?.reset();
  showCover(reason);
}

socket.addEventListener("open", () => send({ type: "look" }));

socket.addEventListener("message", async ({ data }) => {
  /** @type {ServerMessage} */
  const message = JSON.parse(data);
  if (message.type === "notice") return showNotice(message.text);
  document.title = element("program", HTMLElement).textContent = message.program;
  if (message.stop) showStop(message.stop);
  if (message.blank) showBlank(message.blank);
  try {
    if (message.png) await showPicture(message.png);
  } finally {
    // A hidden tab gets no animation frames, and so costs the emulator nothing.
    requestAnimationFrame(() => send({ type: "look" }));
  }
});

socket.addEventListener("close", ({ code, reason }) => {
  const ended = code === MACHINE_GONE;
  state.textContent = ended ? "Machine ended" : "Disconnected";
  delete state.dataset.state;
  hint.textContent = reason || "The server has gone.";
  showCover(hint.textContent + (ended ? "\nA new launch has a new address: ask the client for it." : ""));
  element("stop", HTMLElement).replaceChildren();
  screen.removeAttribute("tabindex");
  resume.disabled = pause.disabled = capture.disabled = true;
  document.exitPointerLock();
});

pause.addEventListener("click", () => send({ type: "pause" }));
resume.addEventListener("click", () => {
  send({ type: "continue" });
  screen.focus();
});
capture.addEventListener("click", () => {
  screen.focus();
  screen.requestPointerLock();
});
connectMouse(screen, send);
connectKeyboard(screen, {
  send,
  isRunning: () => state.dataset.state === "running",
  leave() {
    document.exitPointerLock();
    screen.blur();
    (pause.disabled ? resume : pause).focus();
  },
});
screen.focus();
