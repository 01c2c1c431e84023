/** Runs scripts on one server, Valkey or a Cluster, and follows a Cluster's redirections. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { ErrorReply } from "redis";
import { Problem } from "../contract/problems.js";
import { joiningCalls } from "./joining.js";
import type { Argument, Redis, Script } from "./redis.js";
import { createTopology } from "./topology.js";

const MAX_ATTEMPTS = 16;
/** How long to wait for a slot whose keys are split between two nodes. */
const TRY_AGAIN_MS = 20;
const CANNOT_SERVE = new Set(["CLUSTERDOWN", "LOADING", "BUSY", "OOM", "MISCONF", "NOREPLICAS"]);

/** Returns at once, whether or not Redis is there. Calls made meanwhile wait briefly for the connection. */
export function connectRedis(url: string, logger: Logger): Redis {
  const topology = createTopology(url, logger);

  async function run<Reply>({ sha, source }: Script, keys: string[], args: Argument[]): Promise<Reply> {
    const [key = ""] = keys;
    let node = topology.ownerOf(key);
    let asking = false;
    let loaded = true;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      try {
        const command = [loaded ? "EVALSHA" : "EVAL", loaded ? sha : source, String(keys.length), ...keys, ...args];
        return await node.send<Reply>(command, asking);
      } catch (error) {
        if (error instanceof Problem) topology.refresh();
        if (!(error instanceof ErrorReply)) throw error;
        const [kind = "", slot, address = ""] = error.message.split(" ");
        if (kind === "NOSCRIPT") {
          loaded = false;
        } else if (kind === "MOVED" || kind === "ASK") {
          node = topology.nodeAt(address, node);
          asking = kind === "ASK";
          if (!asking) {
            topology.assign(Number(slot), node);
            topology.refresh();
          }
        } else if (kind === "TRYAGAIN") {
          await sleep(TRY_AGAIN_MS);
          node = topology.ownerOf(key);
          asking = false;
        } else {
          throw CANNOT_SERVE.has(kind) ? new Problem("unavailable", `Redis can't serve: ${error.message}`) : error;
        }
      }
    }
    throw new Problem("unavailable", "Redis is still moving these keys to another node.");
  }

  return { run: joiningCalls(run), close: async () => topology.close() };
}
