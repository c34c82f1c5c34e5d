import { once } from "node:events";
import { connect, type Server } from "node:net";
import type { Duplex } from "node:stream";
import {
  hasCode,
  messageOf,
  type OwnedChild,
  RetroError,
  TIMED_OUT,
  type WaitOptions,
  withDeadline,
  within,
} from "@retro/core";
import { RspClient } from "@retro/gdb-rsp";
import { QmpClient, QmpFields, type Read, type Sent, type Shape, type TypedCommand } from "@retro/qmp";
import { unsupported } from "../errors.js";

/** A dying process closes its sockets a moment before its end is reported. */
const DEATH_NOTICE_MS = 500;

/** The two conversations with an emulator, and its process if it is ours. */
export class Connection {
  static async open(
    gdb: Duplex,
    qmp: Duplex | QmpClient | undefined,
    wait: WaitOptions,
    child?: OwnedChild,
  ): Promise<Connection> {
    // Until its client takes over, a failure of this stream shows as a closed one.
    if (!(qmp instanceof QmpClient)) qmp?.on("error", () => {});
    try {
      return new Connection(
        await RspClient.connect(gdb, wait),
        qmp instanceof QmpClient ? qmp : qmp && (await QmpClient.connect(qmp, wait)),
        child,
      );
    } catch (error) {
      gdb.destroy();
      if (qmp instanceof QmpClient) qmp.close();
      else qmp?.destroy();
      throw error;
    }
  }

  private constructor(
    readonly gdb: RspClient,
    readonly qmp: QmpClient | undefined,
    readonly child: OwnedChild | undefined,
  ) {}

  async monitor(command: string, args?: Record<string, unknown>, wait?: WaitOptions): Promise<QmpFields> {
    if (!this.qmp) throw unsupported("This needs the emulator's QMP port.", "attach-monitor");
    return new QmpFields(await this.qmp.execute(command, args, wait));
  }

  ask<Args extends Shape, Result extends Shape>(
    command: TypedCommand<Args, Result>,
    args: Sent<Args>,
    wait?: WaitOptions,
  ): Promise<Read<Result>> {
    return command.ask((name, encoded) => this.monitor(name, encoded, wait), args);
  }

  async explainLoss(): Promise<string> {
    return (this.child && (await describeEnd(this.child))) ?? "The emulator closed the connection.";
  }

  async close(): Promise<void> {
    this.gdb.close();
    this.qmp?.close();
    await this.child?.kill();
  }
}

async function describeEnd(child: OwnedChild): Promise<string | undefined> {
  const end = await within(child.ended, { timeoutMs: DEATH_NOTICE_MS });
  if (end === TIMED_OUT) return undefined;
  const lastWords = child.stderrTail().split("\n").slice(-3).join(" ");
  return `The emulator ${end}.${lastWords && ` Its last message: ${lastWords}`}`;
}

/** Runs the start-up of an emulator that is ours. If that fails, the emulator is ended and quoted. */
export async function startingUp<T>(child: OwnedChild, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const end = hasCode(error, "disconnected", "refused") ? await describeEnd(child) : undefined;
    await child.kill();
    throw end ? new RetroError("start-failed", "peer", end, { cause: error }) : error;
  }
}

export function portOf(server: Server): number {
  const address = server.address();
  return typeof address === "object" && address ? address.port : 0;
}

export async function dial(host: string, port: number, wait: WaitOptions): Promise<Duplex> {
  const socket = connect({ host, port, noDelay: true });
  try {
    await withDeadline(once(socket, "connect"), `${host}:${port} did not accept a connection`, wait);
    return socket;
  } catch (cause) {
    socket.destroy();
    if (cause instanceof RetroError) throw cause;
    const reason = hasCode(cause, "ECONNREFUSED") ? "nothing listens there" : messageOf(cause);
    const advice = "Start the emulator with its stub on that port (DOSBox-X defaults to 2159).";
    throw new RetroError("refused", "peer", `Could not connect to ${host}:${port}: ${reason}. ${advice}`, {
      cause,
    });
  }
}
