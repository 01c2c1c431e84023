/**
 * One process's place in the log. A request awaits `catchUp`, a poll that began after the request arrived, so every
 * write acknowledged before then has been applied to the caches. Requests share polls.
 */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Change } from "../core/changes.js";
import type { Position } from "../core/positions.js";
import type { Database } from "../postgres/database.js";
import { type LogStart, readStart, readStretch } from "../postgres/log.js";

export interface LogListener {
  /** Hears every change once, in commit order, with its group's position. */
  apply(change: Change, position: Position): void;
  /** Changes were missed, or the database was restored: forget everything. */
  reset(start: LogStart): void;
}

const GATHER_TURNS = 3;
const GATHER_MS = 1;

/** Lets requests that are just arriving join a poll, and their calls to Redis, which take longer, leave before it. */
async function gatherRequests(): Promise<void> {
  const untilMs = performance.now() + GATHER_MS;
  let turns = 0;
  do await nextTurn();
  while (++turns < GATHER_TURNS && performance.now() < untilMs);
}

export class LogFollower {
  /** Every change up to here has been applied, and none beyond. */
  position: Position = 0n;
  epoch = -1n;
  /** When the last poll that succeeded began. */
  caughtUpAtMs = 0;

  readonly #database: Database;
  readonly #listeners = new Set<LogListener>();
  #current: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns the way to stop listening. */
  listen(listener: LogListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  catchUp(): Promise<void> {
    this.#next ??= this.#pollInTurn();
    return this.#next;
  }

  /** Catches up if need be with a position that the database is known to have reached. */
  async reach(position: Position): Promise<void> {
    if (position > this.position) await this.catchUp();
  }

  async #pollInTurn(): Promise<void> {
    await this.#current;
    await gatherRequests();
    this.#next = undefined;
    const poll = this.#poll();
    this.#current = poll.catch(() => {});
    return poll;
  }

  async #poll(): Promise<void> {
    const beganAtMs = Date.now();
    let target: Position | undefined;
    do {
      const { epoch, head, groups } = await readStretch(this.#database, this.position);
      target ??= head;
      if (epoch !== this.epoch || (groups[0]?.previous ?? head) !== this.position) {
        await this.#reset();
        break;
      }
      for (const { position, changes } of groups) {
        this.position = position;
        for (const listener of this.#listeners) for (const change of changes) listener.apply(change, position);
      }
    } while (this.position < target);
    this.caughtUpAtMs = beganAtMs;
  }

  async #reset(): Promise<void> {
    const start = await readStart(this.#database);
    this.position = start.head;
    this.epoch = start.epoch;
    for (const listener of this.#listeners) listener.reset(start);
  }
}
