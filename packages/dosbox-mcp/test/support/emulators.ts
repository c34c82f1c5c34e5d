import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { type OwnedChild, spawnOwned } from "@retro/core";
import { freePort, guestProgram } from "@retro/test-kit";
import { expect, onTestFinished } from "vitest";

export interface Ports {
  port: number;
  qmp_port: number;
}

/** The real fork, whose tests are opt-in. */
export const FORK = process.env.DOSBOX_X_BIN;

/** A greeting is not enough: QEMU sends that before its GDB port is open. */
function answers(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1").on("error", () => resolve(false));
    socket.on("data", (reply) => {
      if (reply.includes("return")) socket.end(() => resolve(true));
      else socket.write('{"execute":"qmp_capabilities"}\n');
    });
  });
}

async function started(ports: Ports, child: OwnedChild): Promise<Ports & { child: OwnedChild }> {
  onTestFinished(() => child.kill());
  await expect.poll(() => answers(ports.qmp_port)).toBe(true);
  return { ...ports, child };
}

const twoPorts = async (): Promise<Ports> => ({ port: await freePort(), qmp_port: await freePort() });

/** QEMU with the boot sector that runs FLOW.COM at 1234:0100. */
export async function startQemu(...flags: string[]): Promise<Ports & { child: OwnedChild }> {
  const ports = await twoPorts();
  const child = await spawnOwned("qemu-system-i386", [
    ...["-display", "none", "-nic", "none", "-m", "16", ...flags],
    ...["-drive", `file=${guestProgram("BOOT.IMG")},format=raw,snapshot=on`],
    ...["-gdb", `tcp:127.0.0.1:${ports.port}`, "-qmp", `tcp:127.0.0.1:${ports.qmp_port},server,nowait`],
  ]);
  return started(ports, child);
}

/** A fork that somebody else started, with `folder` as drive C. */
export async function startFork(
  folder: string,
  ...autoexec: string[]
): Promise<Ports & { child: OwnedChild }> {
  const ports = await twoPorts();
  const settings = [
    `gdbserver port=${ports.port}`,
    `qmpserver port=${ports.qmp_port}`,
    "gdbserver=true",
    "qmpserver=true",
  ];
  const lines = [
    "[dosbox]",
    ...settings,
    "[cpu]",
    "core=normal",
    "[autoexec]",
    "mount c .",
    "c:",
    ...autoexec,
  ];
  writeFileSync(join(folder, "test.conf"), `${lines.join("\n")}\n`);
  const child = await spawnOwned(FORK ?? "", ["-conf", "test.conf", "-fastlaunch", "-nopromptfolder"], {
    cwd: folder,
    env: { ...process.env, SDL_VIDEODRIVER: "dummy", SDL_AUDIODRIVER: "dummy" },
  });
  return started(ports, child);
}
