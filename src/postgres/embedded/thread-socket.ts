/**
 * The engine, dressed as a socket, so that the ordinary driver talks to it: with the same types, errors and prepared
 * statements as a server. Connecting starts the engine in a thread, and disconnecting ends it.
 */
import { Duplex } from "node:stream";
import { Worker } from "node:worker_threads";

export type ToThread = Uint8Array | "close";
/** Replies, or why the engine gave up. */
export type FromThread = Uint8Array[] | string;

export class ThreadSocket extends Duplex {
  /** Resolves once the socket is closed and its thread has let go of the folder. */
  readonly exited = new Promise<void>((resolve) => this.once("close", resolve));
  #thread: Worker | undefined;

  constructor(
    private readonly folder: string,
    private readonly previousExit: Promise<void>,
  ) {
    super();
  }

  async connect(): Promise<void> {
    await this.previousExit;
    if (this.destroyed) return;
    this.#thread = new Worker(new URL("./thread.js", import.meta.url), { workerData: this.folder, execArgv: [] })
      .on("message", (message: FromThread) => {
        if (typeof message === "string") this.destroy(new Error(message));
        else for (const chunk of message) this.push(chunk);
      })
      .on("error", (error: Error) => this.destroy(error))
      .on("exit", () => this.destroy());
    this.emit("connect");
  }

  // The driver calls these on any socket.
  setNoDelay(): void {}
  ref(): void {}

  override _read(): void {}

  /** The driver corks the parts of one query, so that they arrive here together. */
  override _writev(parts: { chunk: Buffer }[], done: () => void): void {
    this.#thread?.postMessage(Buffer.concat(parts.map(({ chunk }) => chunk)) satisfies ToThread);
    done();
  }

  override _final(done: () => void): void {
    this.#thread?.postMessage("close" satisfies ToThread);
    done();
  }

  override async _destroy(error: Error | null, done: (error: Error | null) => void): Promise<void> {
    await this.previousExit;
    await this.#thread?.terminate();
    done(error);
  }
}
