/** A page of the ranked feed: from the snapshot while it lasts, and then from the home feed. */
import { LIMITS } from "../../contract/limits.js";
import { Problem } from "../../contract/problems.js";
import { type Actor, scopeOf } from "../../core/caller.js";
import { ShownReposts } from "../../core/collapse.js";
import { type Position, positionAt, timeMsOf } from "../../core/positions.js";
import { type Page, presentPost } from "../../core/present.js";
import { passes, type TypeFilter, typeFilterOf } from "../../core/type-filter.js";
import { maySee, whyNotHome } from "../../core/visibility.js";
import type { Engine } from "../../engine.js";
import { arrange } from "../../ranking/diversity.js";
import { seededRandom } from "../../ranking/random.js";
import type { Scorer } from "../../ranking/scorers.js";
import { countPage, type HomeFeed, type HomeQuery, homeFeed, pastHead } from "../home.js";
import { type Feed, type Range, scan } from "../pipeline.js";
import { loadScene } from "../scene.js";
import { gatherHome, gatherRecommendations, mayRecommend } from "./candidates.js";
import type { Knowledge } from "./knowledge.js";
import { type Item, Nominee } from "./nominee.js";
import { scoreAll } from "./scoring.js";
import type { SignalBuffer } from "./signals.js";
import {
  chronologicalWalk,
  hasEnded,
  hasPassedOver,
  positionsOf,
  type Reason,
  reasonFor,
  type Walk,
  walkOf,
} from "./walk.js";

export interface RankedQuery extends HomeQuery {
  explain?: boolean;
}

export interface RankerParts {
  engine: Engine;
  knowledge: Knowledge;
  signals: SignalBuffer;
  /** A library user's, in place of the tenant's own. */
  scorer: Scorer | undefined;
  failed(error: unknown): void;
}

const SNAPSHOT_MINUTES = 30;
/** A reload within this time explores the same places, so the feed doesn't shuffle for no reason. */
const EXPLORATION_PERIOD_MS = 600_000;

/** One request. */
export class RankedRead {
  readonly #engine: Engine;
  readonly #limit: number;
  readonly #after: Position;
  readonly #filter: TypeFilter | undefined;
  readonly #feeds: HomeFeed[] = [];
  #items: Item[] = [];
  #failed = false;

  constructor(
    readonly parts: RankerParts,
    readonly actor: Actor,
    readonly query: RankedQuery,
  ) {
    this.#engine = parts.engine;
    this.#limit = query.limit ?? LIMITS.defaultPageItems;
    this.#after = query.since === undefined ? 0n : pastHead(parts.engine, query.since);
    this.#filter = typeFilterOf(query);
  }

  async page(): Promise<Page> {
    const { cursors, log } = this.#engine;
    const { cursor, types, excludeTypes, since, explain } = this.query;
    const scope = scopeOf(this.actor, "top", types, excludeTypes, since);
    const head = log.position;
    const walk =
      cursor === undefined
        ? ((await this.#tolerate(this.#begin(head))) ?? chronologicalWalk(head))
        : walkOf(cursors.open(scope, cursor));
    const ranked = walk.made > 0n;

    await this.#takeFromSnapshot(walk);
    await this.#takeFromHome(walk, cursor === undefined && !ranked);
    if (explain && ranked) await this.#tolerate(this.#explainRest(walk));

    const degraded = !ranked || this.#failed || this.actor.stale || this.#feeds.some(({ ids }) => ids.degraded);
    countPage(this.#engine, this.#feeds, degraded);
    return {
      items: this.#items.map(({ entry, reason, explain }) =>
        presentPost(entry, (reason || explain) && { reason, explain }),
      ),
      nextCursor: hasEnded(walk) ? null : cursors.seal(scope, positionsOf(walk)),
      head: cursor === undefined ? head : undefined,
      degraded,
    };
  }

  get #room(): number {
    return this.#limit - this.#items.length;
  }

  #home(reposts: ShownReposts, fromTop: boolean): HomeFeed {
    const feed = homeFeed(this.#engine, this.actor, { after: this.#after, filter: this.#filter, fromTop }, reposts);
    this.#feeds.push(feed);
    return feed;
  }

  /** Ranking is never worth an error: the page is served without whatever failed. */
  #tolerate<Result>(work: Promise<Result>): Promise<Result | undefined> {
    return work.catch((error) => {
      this.parts.failed(error);
      this.#failed = true;
      return undefined;
    });
  }

  /** Makes the snapshot, and takes its first page. */
  async #begin(head: Position): Promise<Walk> {
    const { engine, knowledge, signals, scorer } = this.parts;
    const { actor, query } = this;
    await signals.settle(actor.account.number);
    const outlook = await knowledge.outlookOf(actor);

    const reposts = new ShownReposts();
    const home = await gatherHome(engine, actor, outlook, this.#home(reposts, true), {
      after: this.#after,
      upTo: head,
    });
    const recommends = outlook.tuning.recommendations && query.since === undefined;
    const recommended = recommends ? await gatherRecommendations(engine, actor, outlook, home, this.#filter) : [];
    const nominees = home.nominees.concat(recommended);
    await scoreAll(scorer ?? outlook.tuning.scorer, actor, outlook, nominees, query.explain === true);

    const nowMs = Date.now();
    const placed = arrange(nominees, seededRandom((actor.account.number << 12) ^ (nowMs / EXPLORATION_PERIOD_MS)));
    const first = placed.splice(0, this.#limit);
    this.#items = first;
    const idsFor = (why: Reason): Position[] => idsOf(recommended.filter(({ reason }) => reason === why));
    return {
      made: positionAt(nowMs),
      queue: idsOf(placed),
      liked: idsFor("liked-by-following"),
      popular: idsFor("popular"),
      older: home.rest ?? 0n,
      passedAfter: home.passedOver ? (home.rest ?? this.#after) : 0n,
      passedUpTo: home.passedOver ? head : 0n,
      shown: home.passedOver ? idsOf(first.filter(({ reason }) => !reason)) : [],
      originals: home.rest === undefined ? [] : reposts.originals,
    };
  }

  async #takeFromSnapshot(walk: Walk): Promise<void> {
    if (walk.queue.length > 0 && Date.now() - timeMsOf(walk.made) > SNAPSHOT_MINUTES * 60_000) {
      throw new Problem(
        "cursor_expired",
        `A ranked cursor lasts ${SNAPSHOT_MINUTES} minutes. Start again without one.`,
      );
    }
    while (this.#room > 0 && walk.queue.length > 0) {
      for (const item of await this.#stillShown(walk, walk.queue.splice(0, this.#room))) {
        this.#items.push(item);
        if (hasPassedOver(walk) && !item.reason) walk.shown.push(item.entry.post.id);
      }
    }
  }

  /** A snapshot settles only the order. What belongs is judged again, on the present state. */
  async #stillShown(walk: Walk, ids: Position[]): Promise<Item[]> {
    // Without PostgreSQL the settings may be unknown, and then nothing is recommended.
    const tuning = await this.parts.knowledge.tunings.get(this.actor.tenant.number).catch(() => undefined);
    const { viewer, entries } = await loadScene(this.#engine, this.actor, ids);
    const items: Item[] = [];
    for (const entry of entries) {
      if (!viewer || !maySee(viewer, entry) || !passes(this.#filter, entry.post.type)) continue;
      const reason = reasonFor(walk, entry.post.id);
      const belongs = reason ? tuning?.recommendations && mayRecommend(viewer, entry) : !whyNotHome(viewer, entry);
      if (belongs) items.push({ entry, reason });
    }
    return items;
  }

  async #takeFromHome(walk: Walk, fromTop: boolean): Promise<void> {
    if (this.#room > 0 && walk.older > 0n) {
      walk.older = await this.#takeRange(walk, { after: this.#after, upTo: walk.older }, fromTop);
      if (walk.older === 0n) walk.originals = [];
    }
    if (this.#room > 0 && walk.older === 0n && hasPassedOver(walk)) {
      walk.passedUpTo = await this.#takeRange(walk, { after: walk.passedAfter, upTo: walk.passedUpTo }, false);
    }
  }

  /** Gives where the range goes on, or 0 at its end. */
  async #takeRange(walk: Walk, range: Range, fromTop: boolean): Promise<Position> {
    const home = this.#home(new ShownReposts(walk.originals), fromTop);
    const shown = new Set(walk.shown);
    const unshown: Feed = {
      ...home,
      admits: (entry, viewer) => {
        if (!home.admits(entry, viewer) || reasonFor(walk, entry.post.repostOf ?? entry.post.id)) return false;
        if (!shown.has(entry.post.id)) return true;
        // A repost from the snapshot still stands in for its original.
        home.shown?.(entry);
        return false;
      },
    };
    const { entries, rest } = await scan(this.#engine, this.actor, unshown, range, this.#room);
    this.#items.push(...entries.map((entry) => ({ entry })));
    return rest ?? 0n;
  }

  /** A cursor carries no scores, so a later page is scored afresh, among what is left of its snapshot. */
  async #explainRest(walk: Walk): Promise<void> {
    if (this.#items.every(({ explain }) => explain)) return;
    const outlook = await this.parts.knowledge.outlookOf(this.actor);
    const items = [...this.#items, ...(await this.#stillShown(walk, walk.queue))];
    const nominees = items.map(({ entry, reason }) => new Nominee(outlook, entry, reason));
    await scoreAll(this.parts.scorer ?? outlook.tuning.scorer, this.actor, outlook, [...nominees], true);
    for (const [index, item] of this.#items.entries()) item.explain ??= nominees[index]?.explain;
  }
}

function idsOf(nominees: Nominee[]): Position[] {
  return nominees.map(({ id }) => id);
}
