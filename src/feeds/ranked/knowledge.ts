/**
 * What a process remembers for ranking. It only orders posts and never decides who sees one, so it may trail.
 *
 * Settings, a post's engagements, and a viewer's reactions, reposts, hides and follows are kept right by the log. What
 * the log doesn't tell, such as other processes' signals, is reloaded at a bounded rate: a quiet server is always
 * fresh, and a busy one doesn't pass its load on to PostgreSQL.
 */
import type { LogListener } from "../../cache/log-follower.js";
import { ReadThrough } from "../../cache/read-through.js";
import { HeapStore, NumberedStore } from "../../cache/store.js";
import type { Post } from "../../contract/schemas.js";
import type { Actor } from "../../core/caller.js";
import type { Change } from "../../core/changes.js";
import { holds, type PostFacts } from "../../core/facts.js";
import { FairQueue } from "../../core/fair-queue.js";
import { parse } from "../../core/json-bytes.js";
import { type Position, timeMsOf } from "../../core/positions.js";
import { countsIn } from "../../core/present.js";
import type { Engine } from "../../engine.js";
import type { Reader } from "../../postgres/database.js";
import { loadActions, loadActivity, loadImpressions } from "../../postgres/ranking/facts.js";
import { loadLiked, loadPopular } from "../../postgres/ranking/recommendations.js";
import { loadTunings, type StoredTuning } from "../../postgres/ranking/tuning.js";
import {
  type Activity,
  type Content,
  contentOf,
  type ScoredFacts,
  scoredFacts,
  WORD_BUCKETS,
} from "../../ranking/facts.js";
import { DEFAULT_WEIGHTS, learnedScorer, type Scorer, type Weights } from "../../ranking/scorers.js";
import { type Taste, tasteOf } from "../../ranking/taste.js";

export interface Tuning extends StoredTuning {
  weights: Weights;
  scorer: Scorer;
}

/** Times of loading are by `performance.now`, which never steps back. */
interface Dated {
  loadedAtMs: number;
}

export interface ViewerKnowledge extends Dated {
  taste: Taste;
  seen: ReadonlySet<Position>;
  /** What the accounts that the viewer follows have reacted to. */
  liked: Position[];
}

/** All that one read knows before it has candidates. */
export interface Outlook {
  tuning: Tuning;
  viewer: ViewerKnowledge;
  popular: Position[];
  /** Undefined for a post whose facts are due to be loaded. */
  cached(post: PostFacts): ScoredFacts | undefined;
  /** In order. */
  load(posts: PostFacts[]): Promise<ScoredFacts[]>;
}

const FRESH_MS = 1000;
/** Refreshes are rationed by time: each uses up this much, and more for each post that it reloads. */
const REFRESH_COST_MS = 40;
const POST_COST_MS = 1;
const REFRESH_BURST_MS = 5000;
const VIEWER_LIFE_MS = 300_000;
const POPULAR_LIFE_MS = 30_000;
const SAMPLED_FOLLOWEES = 100;
/** A crowd of cold viewers must leave connections for the log and the writes. Those it sheds read chronologically. */
const VIEWER_LOADS = { running: 2, waiting: 500, waitingPerOwner: 16 };

export class Knowledge implements LogListener {
  readonly tunings: ReadThrough<number, Tuning>;
  readonly #engine: Engine;
  readonly #viewers: ReadThrough<number, ViewerKnowledge>;
  readonly #popular: ReadThrough<number, Dated & { posts: Position[] }>;
  /** By the post's revision, so an edit or a new count drops what was known of it. */
  readonly #posts: NumberedStore<ScoredFacts & Dated>;
  #changedAtMs = 0;
  #refreshesPaidUntilMs = 0;

  constructor(engine: Engine) {
    const { log, settings } = engine;
    const bytes = settings.cacheMegabytes * 2 ** 20;
    const oneByOne = <Value extends Dated>(
      share: number,
      load: (key: number) => Promise<Value>,
      bytesOf: (value: Value) => number,
    ): ReadThrough<number, Value> =>
      new ReadThrough({
        log,
        store: new HeapStore(share * bytes, bytesOf),
        fetch: async (keys) => ({
          head: 0n,
          values: new Map(await Promise.all(keys.map(async (key) => [key, await load(key)] as const))),
        }),
      });

    const viewerLoads = new FairQueue<ViewerKnowledge>(VIEWER_LOADS);
    // No load is shared with an earlier one, which a change may have spoiled.
    let loads = 0;

    this.#engine = engine;
    this.#posts = new NumberedStore(0.065 * bytes, ({ recent }) => 250 + 8 * recent.length);
    this.tunings = new ReadThrough({
      log,
      store: new HeapStore(0.005 * bytes, ({ accepted }) => (accepted ? 6000 : 1500)),
      fetch: (tenants) => loadTunings(this.#reader, tenants, tuningOf),
    });
    this.#viewers = oneByOne(
      0.05,
      (viewer) => viewerLoads.run(viewer, `${++loads}`, () => this.#loadViewer(viewer)),
      ({ taste, seen }) => 2500 + 2 * WORD_BUCKETS + 60 * (seen.size + taste.affinity.size),
    );
    this.#popular = oneByOne(
      0.005,
      async (tenant) => ({ loadedAtMs: performance.now(), posts: await loadPopular(this.#reader, tenant, Date.now()) }),
      ({ posts }) => 100 + 32 * posts.length,
    );
  }

  apply(change: Change): void {
    if (change[0] === "ranking") this.tunings.evict(change[1]);
    else if (change[0] === "marks" || change[0] === "relations") this.forget(change[1]);
    else if (change[0] !== "accounts") this.#changedAtMs = performance.now();
  }

  reset(): void {
    for (const cache of [this.tunings, this.#viewers, this.#popular]) cache.clear();
  }

  forget(viewers: number[]): void {
    for (const viewer of viewers) this.#viewers.evict(viewer);
    this.#changedAtMs = performance.now();
  }

  async outlookOf({ tenant, account }: Actor): Promise<Outlook> {
    const nowMs = performance.now();
    const freshFromMs = Math.max(this.#changedAtMs, nowMs - FRESH_MS);
    const outdated = (this.#viewers.cached(account.number)?.loadedAtMs ?? 0) < freshFromMs;
    const fromMs = outdated && this.#mayRefresh(nowMs) ? freshFromMs : 0;
    const tuning = (await this.tunings.get(tenant.number)) as Tuning;
    const [viewer, popular] = await Promise.all([
      loadedSince(this.#viewers, account.number, Math.max(fromMs, nowMs - VIEWER_LIFE_MS)),
      tuning.recommendations
        ? loadedSince(this.#popular, tenant.number, Math.max(fromMs, nowMs - POPULAR_LIFE_MS))
        : undefined,
    ]);
    return {
      tuning,
      viewer,
      popular: popular?.posts ?? [],
      cached: (post) => {
        const facts = this.#posts.get(post.revision);
        return facts && (fromMs === 0 || facts.loadedAtMs >= fromMs) ? facts : undefined;
      },
      load: (posts) => {
        if (fromMs > 0) this.#refreshesPaidUntilMs += POST_COST_MS * posts.length;
        return this.#loadPosts(tenant.number, posts);
      },
    };
  }

  get #reader(): Reader {
    return this.#engine.readerAt(this.#engine.log.position);
  }

  #mayRefresh(nowMs: number): boolean {
    if (this.#refreshesPaidUntilMs > nowMs + REFRESH_BURST_MS) return false;
    this.#refreshesPaidUntilMs = Math.max(this.#refreshesPaidUntilMs, nowMs) + REFRESH_COST_MS;
    return true;
  }

  /** Signals have no position for a replica to have reached, so a viewer's own are read from the primary. */
  async #loadViewer(viewer: number): Promise<ViewerKnowledge> {
    const { database, caches } = this.#engine;
    const loadedAtMs = performance.now();
    const { sources = [], muted = [] } = (await caches.relations.get(viewer)) ?? {};
    const followees = sources.filter((source) => source !== viewer && !holds(muted, source));
    const [actions, impressions, liked] = await Promise.all([
      loadActions(database, viewer),
      loadImpressions(database, viewer),
      loadLiked(this.#reader, sample(followees, SAMPLED_FOLLOWEES)),
    ]);
    const met = actions.filter(({ kind }) => kind !== "post" && kind !== "visit").map(({ subject }) => subject);
    return { loadedAtMs, taste: tasteOf(viewer, actions), seen: new Set([...impressions, ...met]), liked };
  }

  async #loadPosts(tenant: number, posts: PostFacts[]): Promise<ScoredFacts[]> {
    const loadedAtMs = performance.now();
    const totals = posts.map(({ json }) => Object.values(countsIn(json)).reduce((sum, count) => sum + count));
    const asked = posts.map(({ id }, index) => ({ id, engaged: totals[index] !== 0 }));
    const activities = await loadActivity(this.#reader, tenant, asked);
    return posts.map((post, index) => {
      const content = this.#posts.get(post.revision) ?? readContent(post);
      const facts = scoredFacts(content, totals[index] as number, activities[index] as Activity);
      this.#posts.set(post.revision, Object.assign(facts, { loadedAtMs }));
      return facts;
    });
  }
}

function tuningOf(stored: StoredTuning): Tuning {
  const weights = { ...DEFAULT_WEIGHTS, ...stored.weights };
  return { ...stored, weights, scorer: learnedScorer((stored.learned && stored.accepted?.model) || {}, weights) };
}

async function loadedSince<Value extends Dated>(
  cache: ReadThrough<number, Value>,
  key: number,
  fromMs: number,
): Promise<Value> {
  const cached = cache.cached(key);
  if (cached && cached.loadedAtMs >= fromMs) return cached;
  if (cached) cache.evict(key);
  return (await cache.get(key)) as Value;
}

function readContent({ id, author, hasMedia, json }: PostFacts): Content {
  const { type, text } = parse<Post>(`${json}null}`);
  return contentOf(timeMsOf(id), author, type, hasMedia, text);
}

/** Evenly spaced from a random start, so that over time every item has its turn. */
function sample(items: number[], count: number): number[] {
  const stride = Math.ceil(items.length / count);
  const start = Math.floor(Math.random() * stride);
  return items.filter((_, index) => index % stride === start);
}
