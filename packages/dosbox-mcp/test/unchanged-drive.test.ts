import { expect, test } from "vitest";
import { Clerk, contentsOf } from "./support/clerk.js";
import { useServer } from "./support/server.js";

const client = useServer();

test("a file sent after a step that wrote nothing is kept at once", async () => {
  const clerk = new Clerk(client, "embedded", { "old.dat": "old" });
  await clerk.launch();
  await clerk.dos({ ax: 0x3000 });
  const { pid } = await client.call("status");
  await client.call("file_put", { dos_path: "PUT.DAT", local_path: clerk.at("old.dat") });
  process.kill(Number(pid), "SIGKILL");
  expect(contentsOf((await client.call("quit")).kept_in)).toEqual({ "PUT.DAT": "old" });
});
