import { TEXT_REGISTERS } from "@retro/pc-video";
import type { VideoCard } from "../backend.js";
import type { Connection } from "../connection.js";

const PORT = { miscellaneous: 0x3cc, graphics: 0x3ce, colourCrtc: 0x3d4, monochromeCrtc: 0x3b4 };
const GRAPHICS_MODE_REGISTER = 6;
const NOTHING_THERE = 0xff;

/** Reads the VGA's registers through the monitor. The CPU must be halted, since that takes their index ports. */
export async function readVideoCard(connection: Connection): Promise<VideoCard | undefined> {
  const monitor = async (line: string): Promise<string> =>
    String(await connection.qmp?.execute("human-monitor-command", { "command-line": line }));
  const read = async (port: number): Promise<number> =>
    Number(/= (0x\w+)/.exec(await monitor(`i /b ${port}`))?.[1] ?? NOTHING_THERE);
  const readIndexed = async (port: number, indices: readonly number[]): Promise<Buffer> => {
    const found = await read(port);
    const values = Buffer.alloc(Math.max(...indices) + 1);
    for (const index of indices) {
      await monitor(`o /b ${port} ${index}`);
      values[index] = await read(port + 1);
    }
    await monitor(`o /b ${port} ${found}`);
    return values;
  };
  const settings = await read(PORT.miscellaneous);
  if (settings === NOTHING_THERE) return undefined;
  const mode = (await readIndexed(PORT.graphics, [GRAPHICS_MODE_REGISTER])).readUInt8(GRAPHICS_MODE_REGISTER);
  const crtc = await readIndexed(settings & 1 ? PORT.colourCrtc : PORT.monochromeCrtc, TEXT_REGISTERS);
  return { graphics: (mode & 1) !== 0, crtc };
}
