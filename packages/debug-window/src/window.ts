import { RetroError, SerialQueue } from "@retro/core";
import type { Site } from "./server.js";
import { CANNOT_SHOW, NO_MACHINE, type ShownMachine, Stage, type Title } from "./stage.js";

/**
 * A page on loopback in which a person watches and plays whichever machine is shown. Nothing listens
 * before `open`, and the window by itself never keeps the process alive.
 */
export class DebugWindow {
  readonly #stage = new Stage();
  readonly #changes = new SerialQueue();
  #site: Site | undefined;

  /** While it is open. It holds a token: whoever knows it can see and drive the machine. */
  get url(): string | undefined {
    return this.#site?.url;
  }

  /** Resolves to `url`, which stays the same until `close`. */
  open(): Promise<string> {
    return this.#changes.run(async () => {
      if (this.#stage.absence === CANNOT_SHOW) throw new RetroError("unsupported", "caller", CANNOT_SHOW);
      this.#site ??= await (await import("./server.js")).serve(this.#stage);
      return this.#site.url;
    });
  }

  /** Ends all pages and their address. The machine goes on. */
  close(): Promise<void> {
    return this.#changes.run(async () => {
      const site = this.#site;
      this.#site = undefined;
      await site?.close();
    });
  }

  /** Open pages turn to this machine. */
  show(machine: ShownMachine, title: Title): Promise<void> {
    return this.#stage.show(machine, title);
  }

  /** Lets go of all that people hold down, and has the pages say why there is no machine. */
  clear(why = NO_MACHINE): Promise<void> {
    return this.#stage.clear(why);
  }

  /** Goes round each use of the machine. A page's Continue waits for it, and then pages show what it changed. */
  during<T>(call: () => Promise<T> | T): Promise<T> {
    return this.#stage.during(call);
  }
}
