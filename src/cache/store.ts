import { LRUCache } from "lru-cache";

/** Where a cache keeps its values. It may forget any of them at any time. */
export interface Store<Key, Value> {
  readonly bytes: number;
  /** A value that is there is about to be used, so it is kept for longer. */
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): void;
  delete(key: Key): void;
  clear(): void;
}

const SLOT_BYTES = 120;
/** Moving a value to the front costs as much as finding it, and is needed only as often as new values push it out. */
const REFRESHES_PER_VALUE = 8;
const MOST_REFRESHES_OWED = 10_000;

/** Keeps values as the objects that they are, and forgets the least recently used. */
export class HeapStore<Key extends NonNullable<unknown>, Value extends NonNullable<unknown>>
  implements Store<Key, Value>
{
  readonly #values: LRUCache<Key, Value>;
  #refreshesOwed = 0;

  /** `bytesOf` says roughly what a value takes, beyond its place in the store. */
  constructor(maxBytes: number, bytesOf: (value: Value, key: Key) => number) {
    this.#values = new LRUCache({
      maxSize: Math.ceil(maxBytes),
      sizeCalculation: (value, key) => SLOT_BYTES + bytesOf(value, key),
      dispose: (_, key) => this.forgotten(key),
    });
  }

  get bytes(): number {
    return this.#values.calculatedSize;
  }

  has(key: Key): boolean {
    return this.#values.get(key) !== undefined;
  }

  get(key: Key): Value | undefined {
    const value = this.#refreshesOwed > 0 ? this.#values.get(key) : this.peek(key);
    if (value !== undefined && this.#refreshesOwed > 0) this.#refreshesOwed--;
    return value;
  }

  set(key: Key, value: Value): void {
    this.#values.set(key, value);
    if (this.bytes < this.#values.maxSize / 2) return;
    this.#refreshesOwed = Math.min(MOST_REFRESHES_OWED, this.#refreshesOwed + REFRESHES_PER_VALUE);
  }

  delete(key: Key): void {
    this.#values.delete(key);
  }

  clear(): void {
    this.#values.clear();
  }

  protected peek(key: Key): Value | undefined {
    return this.#values.peek(key);
  }

  /** Hears of each value that is replaced or leaves. */
  protected forgotten(_key: Key): void {}
}

const BYTES_PER_SHORTCUT = 512;
const MOST_SHORTCUTS = 2 ** 20;

/** Gives each number a place in an array too. Finding it there waits for memory once, and in a Map three times. */
export class NumberedStore<Value extends NonNullable<unknown>> extends HeapStore<number, Value> {
  /** Each key, and then its value. Of keys that share a place, the last one read has it. */
  readonly #shortcuts: (number | Value | undefined)[];

  constructor(maxBytes: number, bytesOf: (value: Value) => number) {
    super(maxBytes, bytesOf);
    this.#shortcuts = Array(2 * Math.min(MOST_SHORTCUTS, Math.ceil(maxBytes / BYTES_PER_SHORTCUT))).fill(undefined);
  }

  protected override peek(key: number): Value | undefined {
    const place = this.#placeOf(key);
    if (this.#shortcuts[place] === key) return this.#shortcuts[place + 1] as Value;
    const value = super.peek(key);
    if (value === undefined) return undefined;
    this.#shortcuts[place] = key;
    this.#shortcuts[place + 1] = value;
    return value;
  }

  protected override forgotten(key: number): void {
    const place = this.#placeOf(key);
    this.#shortcuts[place] = this.#shortcuts[place + 1] = undefined;
  }

  #placeOf(key: number): number {
    return (2 * key) % this.#shortcuts.length;
  }
}
