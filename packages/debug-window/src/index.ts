export type { ShownMachine } from "./stage.js";
export { DebugWindow } from "./window.js";
