import type { Startup, Subcommand } from "./commands.js";
import type { Tool } from "./tool.js";

/** One line of `doctor`. Only `missing` makes it fail. */
export interface Check {
  name: string;
  status: "ok" | "optional" | "missing";
  detail: string;
  /** How to get what is absent. */
  action?: string | undefined;
}

export interface Prompt {
  name: string;
  title: string;
  description: string;
  arguments?: readonly { name: string; description: string; required?: boolean }[];
  /** An argument that was left blank is absent. */
  text(args: Readonly<Record<string, string | undefined>>): string;
}

export interface ManualDefinition {
  /** Where `copyManual` put the pages. */
  folder: URL | string;
  /** The name to give the search tool. */
  searchTool: string;
  /** Other URI schemes under which the pages can be read. They are not listed. */
  aliasSchemes?: readonly string[];
}

/** A second name for each tool, the search tool included. Calls may always use either. */
export interface ToolAliases {
  /** The switch, without its dashes, that lists the aliases in place of the names. */
  flag: string;
  description: string;
  of(name: string): string;
}

export interface ServerDefinition {
  /** The executable's name. It is also the manual's URI scheme and the stem of the token's variable. */
  command: string;
  version: string;
  description: string;
  /** What a client tells its model about this server. */
  instructions: string;
  tools: readonly Tool[];
  prompts: readonly Prompt[];
  manual: ManualDefinition;
  /** Where the HTTP token is kept. Default: `stateFolderOf(command)`. */
  stateFolder?: string;
  /**
   * The variables that it reads beside `COMMAND_TOKEN` and `COMMAND_STATE_DIR`, and the prefixes that are
   * its own beside `COMMAND_`. A variable that only looks like one of them is reported.
   */
  variables?: { names: readonly string[]; prefixes?: readonly string[] };
  /** The sentence to add to an error, for each `hint` that errors can have. */
  advice?: Readonly<Record<string, string>>;
  aliases?: ToolAliases;
  subcommands?: readonly Subcommand[];
  startup?: Startup;
  doctor(): Promise<readonly Check[]>;
  /** Called once before the process exits, after running calls were aborted. */
  shutdown(): Promise<void>;
}
