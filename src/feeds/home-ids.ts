/**
 * Finds the ids of a home feed: the timeline, the posts that fan-out has yet to deliver, the pulled sources, and SQL
 * wherever those can't vouch for a range. Fan-out only makes this cheap. It never decides what is found.
 */

import { accountNotFound } from "../contract/problems.js";
import type { Actor } from "../core/caller.js";
import { holds, type Relations } from "../core/facts.js";
import { later, type Position } from "../core/positions.js";
import { clip, merge, type Run } from "../core/runs.js";
import type { TypeFilter } from "../core/type-filter.js";
import type { Engine } from "../engine.js";
import { type Scan, scanSources } from "../postgres/source-posts.js";
import { BUILD_IDS, type Timeline, type TimelineStore } from "../timelines/store.js";

export interface HomeOptions {
  /** Nothing at or below this is wanted. */
  after: Position;
  filter: TypeFilter | undefined;
  /** The read starts at the top of the feed, so it rebuilds a timeline that it can't use. */
  fromTop: boolean;
  early?: EarlyFetch | undefined;
}

/** The top of a timeline, asked for beside the poll of the log. A timeline says what it holds, so any age will do. */
export type EarlyFetch = Promise<{ reader: number; timeline: Timeline | undefined } | undefined>;

/** A timeline holds the posts of muted sources too. Once a read has dropped this many, SQL finds it the others'. */
const FLOOD_POSTS = 1000;

/** The ids for one read. */
export class HomeIds {
  /** The timeline store was out of reach. */
  degraded = false;
  readonly used = { pulled: false, undelivered: false, sql: false };
  #rounds = 0;

  constructor(
    readonly engine: Engine,
    readonly actor: Actor,
    readonly options: HomeOptions,
  ) {}

  async find(upTo: Position, count: number, dropped: number = 0): Promise<Run> {
    const { caches, log } = this.engine;
    const { after, filter, fromTop, early } = this.options;
    const reader = this.actor.account.number;
    const first = this.#rounds++ === 0;
    const flooded = dropped >= FLOOD_POSTS;

    // A filter that the top of the timeline didn't satisfy wants a rare type, which SQL has an index for.
    const store = this.degraded || flooded || (filter && !first) ? undefined : this.engine.timelines;
    let timeline: Timeline | undefined;
    try {
      const fetched = first ? await early : undefined;
      timeline = fetched?.reader === reader ? fetched.timeline : await store?.fetch(reader, upTo, count);
    } catch {
      this.degraded = true;
    }
    // Fan-out may have acted on an unfollow that this process has yet to hear of.
    if (timeline && timeline.seen > log.position) await log.catchUp();
    const viewer = caches.relations.cached(reader) ?? (await caches.relations.get(reader));
    if (!viewer) throw accountNotFound(this.actor.account.id);
    const version = caches.versionOf(viewer, this.actor.tenant.number);

    if (store && !this.degraded) {
      if (timeline?.epoch === log.epoch && timeline.version === version && this.#reachesRecent(timeline, upTo)) {
        if (upTo === timeline.run.floor) return this.#build(store.extend, viewer, version, upTo, upTo, count);
        const run = await this.#mergeInto(timeline, viewer, upTo, count);
        if (run.floor < upTo) return run;
      } else if (fromTop && first) {
        this.engine.tally.rebuilds++;
        return this.#build(store.install, viewer, version, log.position, upTo, count);
      }
    }
    return this.#scan(viewer, version, { after, upTo, count, filter }, flooded ? viewer.muted : []);
  }

  /** False when fan-out is so far behind that the process no longer remembers all that it has yet to deliver. */
  #reachesRecent({ ceiling, built }: Timeline, upTo: Position): boolean {
    const delivered = later(ceiling, built);
    return delivered >= upTo || delivered >= this.engine.caches.recent.floor;
  }

  async #mergeInto({ run, ceiling, built }: Timeline, viewer: Relations, upTo: Position, count: number): Promise<Run> {
    const { recent, pulled, lists } = this.engine.caches;
    const delivered = later(ceiling, built);
    if (delivered < upTo) {
      const undelivered = recent.between(viewer.sources, delivered, upTo, count);
      this.used.undelivered ||= undelivered.ids.length > 0;
      run = merge(run, undelivered, upTo, count);
    } else {
      run = clip(run, upTo, count);
    }
    // What was built from SQL includes the pulled posts of its time.
    const sources = built < upTo ? pulled.above(viewer, later(later(built, run.floor), this.options.after)) : [];
    if (sources.length === 0) return run;
    this.used.pulled = true;
    for (const list of (await lists.getMany(sources)).values()) run = merge(run, list, upTo, count);
    return run;
  }

  /** Reads from SQL down from `top`, and leaves the ids in the store for later reads. */
  async #build(
    keep: TimelineStore["install"],
    viewer: Relations,
    version: Position,
    top: Position,
    upTo: Position,
    count: number,
  ): Promise<Run> {
    const { epoch } = this.engine.log;
    const run = await this.#scan(viewer, version, { after: 0n, upTo: top, count: Math.max(count, BUILD_IDS) });
    // The page doesn't depend on it, and the next read tries again.
    keep(viewer.account, { epoch, version, upTo: top, run }).catch(() => {});
    return run.floor < upTo ? clip(run, upTo, count) : this.#scan(viewer, version, { after: 0n, upTo, count });
  }

  #scan(
    { account, sources }: Relations,
    version: Position,
    range: Omit<Scan, "sources">,
    without: readonly number[] = [],
  ): Promise<Run> {
    const { scans, readerAt, log } = this.engine;
    const { after, upTo, count, filter } = range;
    this.used.sql = true;
    // A scan is shared only within one position, since a later one may have changed a post's type.
    const identity = `${account} ${version} ${log.position} ${after} ${upTo} ${count} ${JSON.stringify([filter, without])}`;
    const heard = without.length === 0 ? sources : sources.filter((source) => !holds(without, source));
    return scans.run(account, identity, () => scanSources(readerAt(log.position), { ...range, sources: heard }));
  }
}
