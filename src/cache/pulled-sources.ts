import type { Relations } from "../core/facts.js";
import type { Position } from "../core/positions.js";

/** Every source that has ever had a post pulled, with the newest such post. */
export class PulledSources {
  #newest = new Map<number, Position>();
  /** Sources are only ever added, so a viewer's share of them holds for as long as their number does. */
  #followed = new WeakMap<Relations, { among: number; sources: number[] }>();

  reset(newest: [source: number, post: string][]): void {
    this.#newest = new Map(newest.map(([source, post]) => [source, BigInt(post)]));
    this.#followed = new WeakMap();
  }

  add(id: Position, source: number): void {
    this.#newest.set(source, id);
  }

  /** The viewer's sources that have a pulled post above a position. */
  above(viewer: Relations, position: Position): number[] {
    if (this.#newest.size === 0) return [];
    let followed = this.#followed.get(viewer);
    if (followed?.among !== this.#newest.size) {
      followed = { among: this.#newest.size, sources: viewer.sources.filter((source) => this.#newest.has(source)) };
      this.#followed.set(viewer, followed);
    }
    return followed.sources.filter((source) => (this.#newest.get(source) as Position) > position);
  }
}
