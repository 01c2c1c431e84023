/**
 * Group commit. One group is in flight at a time; writes that arrive meanwhile wait, and go together with the others
 * of their kind. Kinds take turns. Nothing that waits has been acknowledged, so any order among them is a valid one.
 */
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../contract/problems.js";
import type { Reader } from "./database.js";
import { commitGroup, type Write } from "./write.js";

/** Resolves once the write is durable. */
export type Commit = <Input, Result>(write: Write<Input, Result>, input: Input) => Promise<Result>;

interface Waiting {
  json: string;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const GROUP_WRITES = 1000;
const GROUP_CHARACTERS = 4_000_000;
const WAITING_CHARACTERS = 128_000_000;
const SATURATED = 0.8;
const WORTHWHILE_WRITES = 32;

export function createCommitter(database: Reader): Commit {
  const queues = new Map<Write<never, unknown>, Waiting[]>();
  let waitingCharacters = 0;
  let draining = false;

  let load = performance.eventLoopUtilization();

  /** A commit costs about as much as ten reads, whatever its size, so a process with no time to spare gathers more. */
  function isSaturated(): boolean {
    const before = load;
    load = performance.eventLoopUtilization();
    return performance.eventLoopUtilization(load, before).utilization > SATURATED;
  }

  function takeGroup(queue: Waiting[]): Waiting[] {
    let characters = 0;
    let size = 0;
    for (const { json } of queue) {
      characters += json.length;
      if (++size === GROUP_WRITES || characters >= GROUP_CHARACTERS) break;
    }
    waitingCharacters -= characters;
    return queue.splice(0, size);
  }

  async function drain(): Promise<void> {
    // A Map's iterator also visits what is added while it runs, which is what makes kinds take turns.
    for (const [write, queue] of queues) {
      if (queue.length < WORTHWHILE_WRITES && isSaturated()) await sleep(write.gatherMs);
      const group = takeGroup(queue);
      queues.delete(write);
      if (queue.length > 0) queues.set(write, queue);
      try {
        const results = await commitGroup(
          database,
          write,
          group.map(({ json }) => json),
        );
        for (const [index, { resolve }] of group.entries()) resolve(results[index]);
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    draining = false;
  }

  return <Input, Result>(write: Write<Input, Result>, input: Input) =>
    new Promise<Result>((resolve, reject) => {
      if (waitingCharacters > WAITING_CHARACTERS) {
        throw new Problem("overloaded", "Writes are arriving faster than PostgreSQL commits them.");
      }
      const json = JSON.stringify(input);
      waitingCharacters += json.length;
      queues.getOrInsert(write, []).push({ json, resolve: resolve as Waiting["resolve"], reject });
      if (!draining) setImmediate(drain);
      draining = true;
    });
}
