/**
 * Records in one block of memory outside the heap, each found by a 32-bit group and a 64-bit id. As objects they would
 * take over twice the room, and the collector would have to visit every one.
 *
 * The block starts with a hash table whose chains run through the records. New records go into a gap that circles the
 * rest. The gap grows by sweeping the oldest record, which moves behind it; or is dropped, if room is short and it
 * wasn't read since the last sweep. The circle widens only while half of it is live, so little data touches little
 * memory.
 */

/** A record's header, in words of 4 bytes. Its size, also in words, includes the header. */
const NEXT = 0;
const GROUP = 1;
const ID_LOW = 2;
const ID_HIGH = 3;
const SIZE = 4;
const STATE = 5;
const HEADER = 6;

const DEAD = 0;
const UNREAD = 1;
const READ = 2;

const CACHE_LINE_WORDS = 16;
const SMALLEST_CIRCLE_WORDS = 2 ** 20;
/** Bounds the pause of one `add` that meets only records to keep. */
const SPARED_PER_ADD = 1000;
/** Node aborts when optimised code writes a string to a larger Buffer. */
const MOST_BYTES = 2 ** 32 - 4;

const wholeId = new BigInt64Array(1);
const idHalves = new Int32Array(wholeId.buffer);

export class PackedRecords {
  /** A record's body must be read or written at once, since the next `add` may move it. */
  readonly memory: Buffer;
  readonly #words: Int32Array;
  readonly #usualWords: number;
  readonly #chains: number;
  #live = 0;
  /** Keeps the compiler from leaving out reads whose values are not needed. */
  #touched = 0;
  #gapStart: number;
  #gapEnd: number;
  #circleEnd: number;

  /** `usualBytes` is what a record is expected to take, header included. Only speed depends on it. */
  constructor(maxBytes: number, usualBytes: number) {
    this.#usualWords = usualBytes / 4;
    this.#words = new Int32Array(Math.floor(Math.min(maxBytes, MOST_BYTES) / 4));
    this.memory = Buffer.from(this.#words.buffer);
    this.#chains = Math.ceil(this.#words.length / this.#usualWords);
    this.#gapStart = this.#gapEnd = this.#circleEnd = this.#chains;
  }

  get bytes(): number {
    return 4 * this.#live;
  }

  /** Where in `memory` the record's body starts. */
  find(group: number, id: bigint): number | undefined {
    const words = this.#words;
    const record = words[this.#linkTo(group, halvesOf(id))] as number;
    if (record === 0) return undefined;
    if (words[record + STATE] !== READ) words[record + STATE] = READ;
    return 4 * (record + HEADER);
  }

  /** Brings records into the processor's cache, waiting for all of them at once where `find` would wait for each. */
  prefetch(group: number, ids: readonly bigint[]): void {
    const words = this.#words;
    const places = ids.map((id) => this.#chainOf(group, halvesOf(id)));
    for (let index = 0; index < places.length; index++) places[index] = words[places[index] as number] as number;
    for (const record of places) {
      for (let word = 0; word < this.#usualWords; word += CACHE_LINE_WORDS) this.#touched ^= words[record + word] ?? 0;
    }
  }

  /** Replaces any such record, and gives where to write the body; or nothing, if it could never fit. */
  add(group: number, id: bigint, bodyBytes: number): number | undefined {
    const words = this.#words;
    const size = HEADER + Math.ceil(bodyBytes / 4);
    const link = this.#linkTo(group, halvesOf(id));
    const old = words[link] as number;
    if (old !== 0 && words[old + SIZE] === size) return 4 * (old + HEADER);
    if (old !== 0) this.#unlink(link);
    if (size > words.length - this.#chains) return undefined;
    this.#widenGap(size);

    const record = this.#gapStart;
    words[this.#linkTo(group, halvesOf(id))] = record;
    words[record + NEXT] = 0;
    words[record + GROUP] = group;
    words.set(halvesOf(id), record + ID_LOW);
    words[record + SIZE] = size;
    words[record + STATE] = UNREAD;
    this.#gapStart += size;
    this.#live += size;
    return 4 * (record + HEADER);
  }

  delete(group: number, id: bigint): void {
    const link = this.#linkTo(group, halvesOf(id));
    if (this.#words[link] !== 0) this.#unlink(link);
  }

  clear(): void {
    if (this.#live > 0) this.#words.fill(0, 0, this.#chains);
    this.#live = 0;
    this.#gapStart = this.#gapEnd = this.#circleEnd = this.#chains;
  }

  #chainOf(group: number, halves: Int32Array): number {
    return (mix(mix(halves[0] as number) ^ (halves[1] as number) ^ (group << 16)) >>> 1) % this.#chains;
  }

  /** The word that points to the record, or else the 0 that ends its chain. */
  #linkTo(group: number, halves: Int32Array): number {
    const words = this.#words;
    const low = halves[0];
    const high = halves[1];
    let link = this.#chainOf(group, halves);
    for (let record = words[link] as number; record !== 0; record = words[link] as number) {
      if (words[record + ID_LOW] === low && words[record + ID_HIGH] === high && words[record + GROUP] === group) break;
      link = record + NEXT;
    }
    return link;
  }

  #unlink(link: number): void {
    const words = this.#words;
    const record = words[link] as number;
    words[link] = words[record + NEXT] as number;
    words[record + STATE] = DEAD;
    this.#live -= words[record + SIZE] as number;
  }

  #widenGap(size: number): void {
    const widest = Math.min(this.#words.length, this.#chains + SMALLEST_CIRCLE_WORDS + 2 * this.#live + size);
    const leastKept = widest < this.#words.length ? UNREAD : READ;
    for (let spared = 0; this.#gapEnd - this.#gapStart < size;) {
      if (this.#gapEnd < this.#circleEnd) {
        if (this.#sweep(spared < SPARED_PER_ADD ? leastKept : Infinity)) spared++;
      } else if (this.#gapStart + size <= widest) {
        this.#gapEnd = this.#circleEnd = this.#gapStart + size;
      } else {
        this.#circleEnd = this.#gapStart;
        this.#gapStart = this.#gapEnd = this.#chains;
      }
    }
  }

  /** Takes the record after the gap out of its way, and says whether its state was enough to keep it. */
  #sweep(leastKept: number): boolean {
    const words = this.#words;
    const record = this.#gapEnd;
    const size = words[record + SIZE] as number;
    this.#gapEnd += size;
    const state = words[record + STATE] as number;
    if (state === DEAD) return false;

    const link = this.#linkTo(words[record + GROUP] as number, words.subarray(record + ID_LOW, record + SIZE));
    if (state < leastKept) {
      this.#unlink(link);
      return false;
    }
    words[record + STATE] = UNREAD;
    words.copyWithin(this.#gapStart, record, record + size);
    words[link] = this.#gapStart;
    this.#gapStart += size;
    return true;
  }
}

/** Good until the next call. */
function halvesOf(id: bigint): Int32Array {
  wholeId[0] = id;
  return idHalves;
}

function mix(bits: number): number {
  const spread = Math.imul(bits ^ (bits >>> 16), 0x9e3779b1);
  return spread ^ (spread >>> 15);
}
