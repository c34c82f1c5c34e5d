import { join } from "node:path";
import { guestProgram } from "@retro/test-kit";
import { startServer } from "@retro/test-kit/client";
import { z } from "zod";
import { MSX_SERVER } from "../servers.js";
import { Narrator } from "./narrator.js";

const Issues = z.array(z.object({ message: z.string(), action: z.string() }));

/** Plays and debugs a small cartridge, if openMSX is installed. */
export async function msxDemo(outputFolder: string): Promise<void> {
  const client = await startServer(MSX_SERVER);
  try {
    const { ready, issues } = await client.call("msx_local_doctor", { profile: "cbios" });
    if (ready) await playBall(new Narrator(client), join(outputFolder, "msx.png"));
    else {
      console.log("\nThe MSX part cannot run:");
      for (const { message, action } of Issues.parse(issues)) console.log(`  ${message} ${action}`);
    }
  } finally {
    await client.close();
  }
}

async function playBall(narrator: Narrator, picture: string): Promise<void> {
  await narrator.call("Boot an MSX with a cartridge.", "msx_local_boot", {
    profile: "cbios",
    cartridge: guestProgram("BALL.ROM"),
  });
  await narrator.call("Load its symbols.", "msx_local_symbols_load", { path: guestProgram("BALL.SYM") });
  await narrator.call("Stop the clock.", "msx_local_debug", { action: "pause" });
  await narrator.call("Hold the joystick for exactly 30 frames.", "msx_local_input", {
    hold: ["JOY_RIGHT", "JOY_UP"],
    frames: 30,
  });
  await narrator.call("Ask which code moves the ball.", "msx_local_breakpoint", {
    action: "set",
    kind: "write",
    address: "ball_x",
  });
  await narrator.call("Press a cursor key, which trips the watchpoint.", "msx_local_input", { hold: "LEFT" });
  await narrator.call("Undo that write.", "msx_local_debug", { action: "step_back" });
  await narrator.picture("Look at the screen.", "msx_local_screenshot", picture);
}
