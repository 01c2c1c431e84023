/** Every feed is read this way: find ids, load them, drop what doesn't belong, and go on until the page is full. */
import { LIMITS } from "../contract/limits.js";
import type { Caller } from "../core/caller.js";
import type { Entry } from "../core/facts.js";
import type { Position } from "../core/positions.js";
import type { Run } from "../core/runs.js";
import { maySee, type Viewer } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { loadScene } from "./scene.js";

export interface Feed {
  /**
   * About `count` of the newest ids up to `upTo` that may belong. The run's floor is below `upTo`. `dropped` is how many
   * of those found so far didn't belong.
   */
  find(upTo: Position, count: number, dropped?: number): Promise<Run>;
  /** Whether a post that the viewer may see belongs. It can't wait, so it can't run a query. */
  admits(entry: Entry, viewer: Viewer): boolean;
  /** Hears of each post that is put on the page. */
  shown?(entry: Entry): void;
}

/** The posts above `after`, up to and including `upTo`. */
export interface Range {
  after: Position;
  upTo: Position;
}

export interface Scanned {
  entries: Entry[];
  /** The `upTo` of the next page; undefined at the end. */
  rest: Position | undefined;
}

const SCAN_BUDGET_IDS = 5000;
const ROUND_IDS = 500;
/** These mostly save a second round. */
const SPARE_IDS = 10;

export function firstRoundIds(limit: number): number {
  return Math.min(ROUND_IDS, limit + SPARE_IDS);
}

export async function scan(
  engine: Engine,
  caller: Caller,
  feed: Feed,
  { after, upTo }: Range,
  limit: number,
): Promise<Scanned> {
  const page: Entry[] = [];
  let count = firstRoundIds(limit);
  let dropped = 0;
  for (let budget = SCAN_BUDGET_IDS; upTo > after; count = Math.min(ROUND_IDS, 2 * count)) {
    if (budget <= 0) return { entries: page, rest: upTo };
    const run = await feed.find(upTo, count, dropped);
    const ids = run.floor >= after ? run.ids : run.ids.filter((id) => id > after);
    // Posts cost more to load than ids to find, so it loads what the page lacks, and more as more are dropped.
    for (let next = 0; next < ids.length;) {
      const some = ids.slice(next, next + limit + 1 - page.length + dropped);
      next += some.length;
      const { viewer, entries } = await loadScene(engine, caller, some);
      for (const entry of entries) {
        if (!maySee(viewer, entry) || !feed.admits(entry, viewer)) {
          dropped++;
        } else if (page.length < limit) {
          page.push(entry);
          feed.shown?.(entry);
        } else {
          // One more than fits shows that this page is not the last.
          return { entries: page, rest: (page.at(-1) as Entry).post.id - 1n };
        }
      }
    }
    // SQL gives a post once for each of its sources, so a round may find as few as this.
    budget -= Math.max(ids.length, count / (LIMITS.to + 1));
    upTo = run.floor;
  }
  return { entries: page, rest: undefined };
}
