import { EXT } from "@retro/dos-udp";
import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { bootAgent, RA_TSR } from "../../src/agents.js";
import { startDosbox } from "../../src/dosbox-x.js";
import { startFreedos } from "../../src/freedos.js";
import type { Pc } from "../../src/pc.js";
import { bridgeTo, download, enter, running, upload, waitFor } from "../helpers.js";
import { DOSBOX, FREEDOS } from "../subjects.js";
import { ownPrograms } from "./batch.js";
import { probeOf } from "./machine.js";

const EVERYWHERE = { ...RA_TSR, command: RA_TSR.command.replace("C:\\REMOTE", "ALL") };
const HIDDEN_SYSTEM = 0x06;
const options = { files: { ...ownPrograms("HIDE", "NOMASK"), "SECRET.SYS": "old" }, cycles: 20_000 };

async function checkWholeMachine(pc: Pc, drives: string[]): Promise<void> {
  const client = await bridgeTo(pc.address);
  await waitFor(client, "C:\\>");
  expect((await client.call("dos_list_files")).entries).toMatchObject(drives.map((name) => ({ name })));

  await enter(client, "NOMASK");
  const corner = async (): Promise<number> =>
    PNG.sync.read((await client.image("dos_capture_graphics")).png).data.readUIntBE(0, 3);
  await expect.poll(corner).toBe(0xffffff);
  await client.call("dos_send_keys", { text: " " });

  await client.call("dos_run_command", { command: "HIDE" });
  await upload(client, "C:\\SECRET.SYS", Buffer.from("new"), true);
  expect(String(await download(client, "C:\\SECRET.SYS"))).toBe("new");
  const { entries } = await (await probeOf(pc)).ask(EXT.list, { skip: 0, path: Buffer.from("C:\\") });
  const hidden = entries.filter(({ attributes }) => (attributes & HIDDEN_SYSTEM) === HIDDEN_SYSTEM);
  expect(hidden.map(({ name }) => String(name))).toEqual(["SECRET.SYS"]);
}

const TITLE = "lists its drives, shows colours without a pixel mask, and keeps a replaced file hidden";

test.runIf(DOSBOX)(`RA-TSR ${TITLE}`, async () =>
  checkWholeMachine(await running(bootAgent(startDosbox, EVERYWHERE, options)), ["C:", "Z:"]),
);

test.runIf(FREEDOS)(`on FreeDOS, it ${TITLE}`, async () =>
  checkWholeMachine(await running(bootAgent(startFreedos, EVERYWHERE, options)), ["A:", "C:"]),
);
