export { type Order, orderStandIn, STAND_IN } from "./order.js";
export { type Line, readRecording } from "./recording.js";
export { Replay } from "./replay.js";
