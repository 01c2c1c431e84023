import { holds } from "../core/facts.js";
import type { Position } from "../core/positions.js";
import type { Run } from "../core/runs.js";

const KEPT_POSTS = 20_000;
const SIEVE_PLACES = 4096;
const sharedSieve = new Uint8Array(SIEVE_PLACES);

/** Rules out nearly all other sources in a tenth of the time of a search. It is good until the next call. */
function sieveOf(sources: readonly number[]): Uint8Array {
  sharedSieve.fill(0);
  for (const source of sources) sharedSieve[source % SIEVE_PLACES] = 1;
  return sharedSieve;
}

/** The newest posts of the whole log, from which a reader takes what fan-out has yet to deliver. */
export class RecentPosts {
  /** Every live post above this is here, once for each of its sources. */
  floor: Position = 0n;
  #ids: Position[] = [];
  #sources: number[] = [];

  reset(head: Position): void {
    this.floor = head;
    this.#ids = [];
    this.#sources = [];
  }

  add(id: Position, source: number): void {
    this.#ids.push(id);
    if (this.#sources.push(source) < 2 * KEPT_POSTS) return;
    this.floor = this.#ids.splice(0, KEPT_POSTS).at(-1) as Position;
    this.#sources.splice(0, KEPT_POSTS);
  }

  /** The newest posts of some sources in a range, which must not start below the floor. It says nothing of older ones. */
  between(sources: readonly number[], after: Position, upTo: Position, count: number): Run {
    const ids: Position[] = [];
    const oldest = this.#firstAbove(after);
    const end = this.#firstAbove(upTo);
    const sieve = end - oldest > sources.length ? sieveOf(sources) : undefined;
    for (let index = end - 1; index >= oldest; index--) {
      const source = this.#sources[index] as number;
      if (sieve?.[source % SIEVE_PLACES] === 0 || !holds(sources, source)) continue;
      const id = this.#ids[index] as Position;
      if (id === ids.at(-1)) continue;
      if (ids.length === count) return { ids, floor: id };
      ids.push(id);
    }
    return { ids, floor: 0n };
  }

  #firstAbove(position: Position): number {
    let low = 0;
    let high = this.#ids.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#ids[middle] as Position) <= position) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
