// Recovers how a RIPscrip terminal draws a Bezier curve, with MCP tools alone and no symbols.
// `example PROGRAM [ARGS…]` examines another terminal.

import { join, resolve } from "node:path";
import { messageOf, writeFileAtomic } from "@retro/core";
import { guestProgram } from "@retro/test-kit";
import { startServer } from "@retro/test-kit/client";
import { PNG } from "pngjs";
import { type Curve, countAgreeing, farthestFrom, isAmong, isInBounds, type Point } from "./example/curve.js";
import { drawComparison } from "./example/picture.js";
import { type Follower, findCandidates, findFollowers } from "./example/search.js";
import { Terminal } from "./example/terminal.js";
import { DOSBOX_SERVER, USER_FOLDER, useScratchState } from "./servers.js";

const CURVE: Curve = {
  controls: [
    { x: 137, y: 301 },
    { x: 631, y: 22 },
    { x: 9, y: 18 },
    { x: 403, y: 317 },
  ],
  segments: 30,
};
/** More than one for each segment can explain. */
const MANY_CALLS = 4 * CURVE.segments;

async function investigate(
  terminal: Terminal,
  program: string,
  args: string,
  picture: string,
): Promise<void> {
  console.log("Start the terminal, and wait until it answers.");
  await terminal.call("launch", { program, args, stop_on_entry: false, timeout: 0 });
  await terminal.draw("");
  // A mouse pointer must not be taken for part of the curve.
  await terminal.call("mouse", { x: 639, y: 0 });

  console.log("\nFind what runs only for a curve.");
  const candidates = await findCandidates(terminal, CURVE);

  console.log("\nLog what each of those routines is given.");
  const followers = await findFollowers(terminal, CURVE, candidates);
  const line = followers.findLast(({ points }) => points.length < MANY_CALLS);
  const plot = followers.find(({ points }) => points.length >= MANY_CALLS);
  if (!line) throw new Error("No routine is given the end of each segment.");

  console.log("\nCompare with the screen, and with the formula.");
  const lit = litPixels(await terminal.screenshot());
  console.log(`\nLine routine: ${describe(line)}`);
  const points = `of the formula's ${CURVE.segments} points end a segment`;
  console.log(`  Rounded, ${countAgreeing(CURVE, line.points, Math.round)} ${points}`);
  console.log(`  Rounded down, ${countAgreeing(CURVE, line.points, Math.floor)} ${points}`);
  if (plot) {
    console.log(`Plot routine: ${describe(plot)}`);
    const unlit = plot.points.filter((point) => !isAmong(lit, point)).length;
    const untraced = lit.filter((point) => !isAmong(plot.points, point)).length;
    console.log(`  The screen has ${lit.length} pixels: ${untraced} not in the trace, and ${unlit} missing`);
  } else console.log(`No routine is called for each pixel. The picture has the screen's ${lit.length}.`);

  const pixels = plot?.points ?? lit;
  const { point: focus, distance } = farthestFrom(CURVE, pixels);
  console.log(`Farthest from the exact curve: (${focus.x}, ${focus.y}), by ${distance.toFixed(2)} pixels`);
  await writeFileAtomic(picture, drawComparison({ curve: CURVE, pixels, segmentEnds: line.points, focus }));
  console.log(`Saved ${picture}`);
}

function describe({ address, x, y, points }: Follower): string {
  return `${address}, ${points.length} calls, x in ${x}, y in ${y}`;
}

/** Only where the curve can be, which leaves out a terminal's cursor and status line. */
function litPixels(screenshot: Buffer): Point[] {
  const { width, height, data } = PNG.sync.read(screenshot);
  return Array.from({ length: width * height }, (_, index) => index)
    .filter((index) => data.readUIntBE(index * 4, 3) !== 0)
    .map((index) => ({ x: index % width, y: Math.floor(index / width) }))
    .filter(({ x, y }) => isInBounds(CURVE, "x", x) && isInBounds(CURVE, "y", y));
}

const [program, ...args] = process.argv.slice(2).filter((argument, index) => index > 0 || argument !== "--");
useScratchState();
const client = await startServer(DOSBOX_SERVER);
try {
  await investigate(
    new Terminal(client),
    program ? resolve(USER_FOLDER, program) : guestProgram("RIPVIEW.COM"),
    args.join(" "),
    join(USER_FOLDER, "demo-output", "bezier.png"),
  );
} catch (error) {
  console.error(`\n${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await client.close();
}
