/**
 * Sends the calls of a joinable script that are made in one turn of the event loop as one call. Sending and starting a
 * script costs more than a short one's work.
 */
import { ErrorReply } from "redis";
import type { Argument, Redis, Script } from "./redis.js";
import { slotOf } from "./topology.js";

interface Call {
  keys: string[];
  args: Argument[];
  resolve(reply: never): void;
  reject(error: unknown): void;
}

/** Bounds how long one script keeps Redis from its other clients. */
const JOINED_CALLS = 100;

export function joiningCalls(run: Redis["run"]): Redis["run"] {
  const gathering = new Map<Script, Call[]>();
  /** Learned from a refusal, since a proxy may shard keys without calling itself a Cluster. */
  let sharded = false;

  async function send(script: Script, calls: Call[]): Promise<void> {
    const keys: string[] = [];
    const args: Argument[] = [];
    for (const call of calls) {
      keys.push(...call.keys);
      args.push(...call.args);
    }
    const mayCrossSlots = !sharded;
    try {
      const replies = await run<never[]>(script, keys, args);
      for (const [index, { resolve }] of calls.entries()) resolve(replies[index] as never);
    } catch (error) {
      if (mayCrossSlots && error instanceof ErrorReply && error.message.includes("CROSSSLOT")) {
        sharded = true;
        sendAll(script, calls);
      } else {
        for (const { reject } of calls) reject(error);
      }
    }
  }

  function sendAll(script: Script, calls: Call[]): void {
    const bySlot = sharded ? Map.groupBy(calls, ({ keys }) => slotOf(keys[0] as string)).values() : [calls];
    for (const together of bySlot) while (together.length > 0) void send(script, together.splice(0, JOINED_CALLS));
  }

  function sendGathered(): void {
    for (const [script, calls] of gathering) sendAll(script, calls);
    gathering.clear();
  }

  return (script, keys, args) => {
    if (!script.joinable) return run(script, keys, args);
    return new Promise((resolve, reject) => {
      if (gathering.size === 0) setImmediate(sendGathered);
      gathering.getOrInsert(script, []).push({ keys, args, resolve, reject });
    });
  };
}
