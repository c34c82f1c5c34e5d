import { join } from "node:path";
import { startBridge, startSimulator } from "@retro/dos-bench";
import { Narrator } from "./narrator.js";

/** The simulator speaks the protocol of a DOS machine's agent, with this computer's shell behind it. */
export async function dosDemo(outputFolder: string): Promise<void> {
  const simulator = await startSimulator();
  try {
    const client = await startBridge(simulator.address);
    await sortList(new Narrator(client), join(outputFolder, "SORTED.TXT")).finally(client.close);
  } finally {
    await simulator.stop();
  }
}

async function sortList(narrator: Narrator, result: string): Promise<void> {
  await narrator.call("Greet the simulated machine over authenticated UDP.", "dos_get_status");
  await narrator.call("Send it a file, which is checked before it appears.", "dos_upload_file", {
    path: "CPUS.TXT",
    content_base64: Buffer.from("80386\n8086\n80286\n").toString("base64"),
  });
  await narrator.call("Run a command, and get only what it printed.", "dos_run_command", {
    command: "sort -n CPUS.TXT | tee SORTED.TXT",
  });
  await narrator.call("Type a slow command.", "dos_send_keys", {
    text: "sleep 1; wc -l SORTED.TXT",
    keys: ["ENTER"],
  });
  await narrator.call("Wait for its answer.", "dos_wait_for", { text: "3 SORTED.TXT" });
  await narrator.call("List the files.", "dos_list_files");
  await narrator.call("Fetch the new one.", "dos_download_file", {
    path: "SORTED.TXT",
    local_path: result,
    overwrite: true,
  });
}
