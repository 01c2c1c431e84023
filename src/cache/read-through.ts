/**
 * A cache in which every value is right as of the process's position in the log, so that values read together, with
 * no `await` between them, are one consistent state.
 *
 * A fill may see a later state than the process has, so it lands only once the log has reached that state. A change
 * heard meanwhile spoils the fill of its key, or is replayed over it. That something is missing is never remembered.
 */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Position } from "../core/positions.js";
import type { Loaded } from "../postgres/loaded.js";
import type { LogFollower } from "./log-follower.js";
import type { Store } from "./store.js";

export interface ReadThroughOptions<Key, Value> {
  log: LogFollower;
  store: Store<Key, Value>;
  /** Must see a state no older than the process's position. */
  fetch(keys: Key[]): Promise<Loaded<Key, Value>>;
  /** How many keys may share a fetch, and so its wait and its failure. */
  fillKeys?: number;
  /** Hears of a fill that nothing spoiled, once the log has reached it: the moment to `offer` what came with it. */
  landed?(loaded: Loaded<Key, Value>): void;
}

interface Fill<Key, Value> {
  keys: Key[];
  /** The process's position when the fetch was sent. */
  sentAt?: Position;
  patches: [Key, (value: Value) => Value][];
  done: Promise<Map<Key, Value>>;
  /** What `done` gave, which saves each of many keys an `await`. */
  values?: Map<Key, Value>;
}

const FILL_KEYS = 1000;

export class ReadThrough<Key extends NonNullable<unknown>, Value extends NonNullable<unknown>> {
  hits = 0;
  misses = 0;

  readonly #options: ReadThroughOptions<Key, Value>;
  readonly #values: Store<Key, Value>;
  readonly #filling = new Map<Key, Fill<Key, Value>>();
  #gathering: Fill<Key, Value> | undefined;
  /** The position of the last change to any key. */
  #changedAt: Position = 0n;

  constructor(options: ReadThroughOptions<Key, Value>) {
    this.#options = options;
    this.#values = options.store;
  }

  get bytes(): number {
    return this.#values.bytes;
  }

  has(key: Key): boolean {
    return this.#values.has(key);
  }

  cached(key: Key): Value | undefined {
    const value = this.#values.get(key);
    if (value !== undefined) this.hits++;
    return value;
  }

  /** The value as it was at some position from the present one on. */
  async get(key: Key): Promise<Value | undefined> {
    return this.cached(key) ?? (await this.getMany([key])).get(key);
  }

  /** Starts to load what will be asked for soon. If that fails, it fails again then. */
  prefetch(key: Key): void {
    if (this.#values.get(key) === undefined) this.#fillOf(key);
  }

  /** Like `get` for many keys. Those that don't exist are left out. */
  async getMany(keys: Iterable<Key>): Promise<Map<Key, Value>> {
    const askedAt = this.#options.log.position;
    const found = new Map<Key, Value>();
    const awaited: [Key, Fill<Key, Value>][] = [];
    for (const key of keys) {
      const value = this.cached(key);
      if (value === undefined) awaited.push([key, this.#fillOf(key)]);
      else found.set(key, value);
    }
    const unsure: Key[] = [];
    for (const [key, fill] of awaited) {
      const value = (fill.values ?? (await fill.done)).get(key);
      if (value !== undefined) found.set(key, value);
      // No change spoils the fill of what didn't exist, so one that was sent earlier may have missed its creation.
      else if ((fill.sentAt as Position) < askedAt) unsure.push(key);
    }
    if (unsure.length > 0) for (const [key, value] of await this.getMany(unsure)) found.set(key, value);
    return found;
  }

  /** Takes a value that was seen at `head`, if the process has come that far and it can't have changed since. */
  offer(key: Key, head: Position, make: () => Value): void {
    const current = this.#changedAt <= head && head <= this.#options.log.position;
    if (!this.has(key) && current && !this.#filling.has(key)) this.#values.set(key, make());
  }

  evict(key: Key): void {
    this.#changedAt = this.#options.log.position;
    this.#values.delete(key);
    this.#filling.delete(key);
  }

  /** `change` must be harmless to a value that already includes it, provided that the later changes follow. */
  patch(key: Key, change: (value: Value) => Value): void {
    this.#changedAt = this.#options.log.position;
    const value = this.#values.get(key);
    if (value === undefined) this.#filling.get(key)?.patches.push([key, change]);
    else this.#values.set(key, change(value));
  }

  clear(): void {
    this.#changedAt = this.#options.log.position;
    this.#values.clear();
    this.#filling.clear();
  }

  #fillOf(key: Key): Fill<Key, Value> {
    let fill = this.#filling.get(key);
    if (fill) return fill;
    if (!this.#gathering || this.#gathering.keys.length === (this.#options.fillKeys ?? FILL_KEYS)) {
      const next: Fill<Key, Value> = { keys: [], patches: [], done: nextTurn().then(() => this.#fill(next)) };
      // A caller that one fill fails never awaits its others.
      next.done.catch(() => {});
      this.#gathering = next;
    }
    fill = this.#gathering;
    fill.keys.push(key);
    this.#filling.set(key, fill);
    this.misses++;
    return fill;
  }

  async #fill(fill: Fill<Key, Value>): Promise<Map<Key, Value>> {
    if (this.#gathering === fill) this.#gathering = undefined;
    fill.sentAt = this.#options.log.position;
    const unspoiled = (key: Key): boolean => this.#filling.get(key) === fill;
    try {
      const loaded = await this.#options.fetch(fill.keys);
      const { head, values } = loaded;
      await this.#options.log.reach(head);
      for (const [key, change] of fill.patches) {
        const value = values.get(key);
        if (value !== undefined) values.set(key, change(value));
      }
      for (const [key, value] of values) if (unspoiled(key)) this.#values.set(key, value);
      if (fill.keys.every(unspoiled)) this.#options.landed?.(loaded);
      fill.values = values;
      return values;
    } finally {
      for (const key of fill.keys) if (unspoiled(key)) this.#filling.delete(key);
    }
  }
}
