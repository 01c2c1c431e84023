/** One Redis server, behind its own breaker. It connects when first used, and again after any failure. */
import { isIP } from "node:net";
import type { Logger } from "pino";
import { createClient, ErrorReply, RESP_TYPES } from "redis";
import { createBreaker } from "../core/breaker.js";

export type Command = (string | Buffer)[];

export interface RedisNode {
  readonly isDown: boolean;
  /** `asking` lets a Cluster node serve a slot that it is still importing. */
  send<Reply>(command: Command, asking?: boolean): Promise<Reply>;
  close(): void;
}

const PATIENCE_MS = 400;
const DEADLINE_MS = 5000;
/** Replies after which only a new connection can help: the name may lead to a new master by now. */
const UNFIT = /^(READONLY|NOAUTH|MASTERDOWN)/;

/** Never connected. `createClient` blocks for tens of milliseconds to build a class; a duplicate costs nothing. */
const original = createClient({
  RESP: 2,
  maintNotifications: "disabled",
  disableClientInfo: true,
  commandOptions: { timeout: 0, typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } },
});

type Client = typeof original;

export function openNode(url: string, logger: Logger): RedisNode {
  const { host, hostname, protocol } = new URL(url);
  // A hosted Redis may be routed by the name in the handshake, which Node sends only if told to.
  const named = protocol === "rediss:" && !isIP(hostname) && !hostname.startsWith("[");
  const usual = { reconnectStrategy: false } as const;
  const socket = named ? ({ ...usual, tls: true, servername: hostname } as const) : usual;
  let client: Client | undefined;
  let connecting: Promise<Client> | undefined;

  function disconnect(): void {
    client?.destroy();
    client = connecting = undefined;
  }

  function connect(): Promise<Client> {
    if (client?.isOpen && connecting) return connecting;
    disconnect();
    // Failures reach their callers as rejections.
    client = original.duplicate({ url, socket }).on("error", () => {});
    connecting = client.connect();
    return connecting;
  }

  async function probe(): Promise<void> {
    try {
      await (await connect()).ping();
    } catch (error) {
      if (!(error instanceof ErrorReply && /^(WRONGPASS|NOAUTH)/.test(error.message))) throw error;
      throw new Error("the user name or password in FANLINE_REDIS_URL is wrong or missing");
    }
  }

  const breaker = createBreaker({
    name: "Redis",
    logger: logger.child({ redis: host }),
    patienceMs: PATIENCE_MS,
    probe,
    disconnect,
  });

  async function send<Reply>(command: Command, asking: boolean): Promise<Reply> {
    const ready = client?.isReady ? client : await connect().catch((error) => Promise.reject(breaker.lost(error)));
    try {
      // If this fails, so does the command after it.
      if (asking) ready.sendCommand(["ASKING"]).catch(() => {});
      return await ready.sendCommand<Reply>(command);
    } catch (error) {
      if (error instanceof ErrorReply ? !UNFIT.test(error.message) : ready.isReady) throw error;
      if (client === ready) disconnect();
      throw breaker.lost(error);
    }
  }

  return {
    get isDown(): boolean {
      return breaker.isOpen;
    },
    send: (command, asking = false) => breaker.guard(() => send(command, asking), DEADLINE_MS),
    close: breaker.stop,
  };
}
