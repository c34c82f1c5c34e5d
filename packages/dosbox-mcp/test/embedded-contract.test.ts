import { describe } from "vitest";
import { launchContract } from "./support/launch-contract.js";
import { pcContract } from "./support/pc-contract.js";
import { reversingContract } from "./support/reversing-contract.js";
import { programCopy, useServer } from "./support/server.js";

const client = useServer();

describe("embedded DOSBox", () => {
  describe("debugging", () =>
    pcContract(client, () => client.call("launch", { program: programCopy("FLOW.COM") })));
  describe("launching", () => launchContract(client, "embedded"));
  describe("reversing", () => reversingContract(client, "embedded"));
});
