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
import type { Actor } from "../../core/caller.js";
import type { Change } from "../../core/changes.js";
import { holds, type PostFacts } from "../../core/facts.js";
import { FairQueue } from "../../core/fair-queue.js";
import type { Position } from "../../core/positions.js";
import { countsIn } from "../../core/present.js";
import type { Engine } from "../../engine.js";
import type { Reader } from "../../postgres/database.js";
import { loadActions, loadActivity, loadViewer } from "../../postgres/ranking/facts.js";
import { loadLiked, loadPopular, type Offer, type Popular } from "../../postgres/ranking/recommendations.js";
import { loadTunings, type StoredTuning } from "../../postgres/ranking/tuning.js";
import { type Activity, type ScoredFacts, scoredFacts, WORD_BUCKETS } from "../../ranking/facts.js";
import { DEFAULT_WEIGHTS, learnedScorer, type Scorer, type Weights } from "../../ranking/scorers.js";
import { type Taste, tasteOf } from "../../ranking/taste.js";
import { readContent, visibleActions } from "./content.js";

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
  /** What the accounts that the viewer follows have reacted to, outside the home feed. */
  liked: Position[];
  sources: readonly number[];
}

/** All that one read knows before it has candidates. */
export interface Outlook {
  tuning: Tuning;
  viewer: ViewerKnowledge;
  /** Those from outside the home feed. */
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
/** Popular posts that were picked from more than this many cost too much to refresh before their life is over. */
const CHEAP_SCAN = 300;
const LIKED_POSTS = 30;
const SAMPLED_FOLLOWEES = 100;
/** A crowd of cold viewers must leave connections for the log and the writes. Those it sheds read chronologically. */
const VIEWER_LOADS = { running: 2, waiting: 500, waitingPerOwner: 16 };

export class Knowledge implements LogListener {
  readonly tunings: ReadThrough<number, Tuning>;
  readonly #engine: Engine;
  readonly #viewers: ReadThrough<number, ViewerKnowledge>;
  readonly #popular: ReadThrough<number, Dated & Popular>;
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
        fillKeys: 1,
        fetch: async ([key]) => ({ head: 0n, values: new Map([[key as number, await load(key as number)]]) }),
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
      ({ taste, seen, sources }) =>
        2500 + 2 * WORD_BUCKETS + 60 * (seen.size + taste.affinity.size + taste.company.size) + 8 * sources.length,
    );
    this.#popular = oneByOne(
      0.005,
      async (tenant) => ({ loadedAtMs: performance.now(), ...(await loadPopular(this.#reader, tenant, Date.now())) }),
      ({ offers }) => 100 + 130 * offers.length,
    );
  }

  apply(change: Change): void {
    if (change[0] === "ranking") this.tunings.evict(change[1]);
    else if (change[0] === "reacted" || change[0] === "marks" || change[0] === "relations") this.forget(change[1]);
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
      tuning.recommendations ? this.#popularOf(tenant.number, fromMs, nowMs) : undefined,
    ]);
    return {
      tuning,
      viewer,
      popular: fromOutside(viewer.sources, popular?.offers ?? []),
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

  #popularOf(tenant: number, fromMs: number, nowMs: number): Promise<Popular> {
    const cheap = (this.#popular.cached(tenant)?.scanned ?? 0) <= CHEAP_SCAN;
    return loadedSince(this.#popular, tenant, Math.max(cheap ? fromMs : 0, nowMs - POPULAR_LIFE_MS));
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
    const [rows, { tenant, impressions }, liked] = await Promise.all([
      loadActions(database, viewer),
      loadViewer(database, viewer),
      loadLiked(this.#reader, sample(followees, SAMPLED_FOLLOWEES)),
    ]);
    const actions = await visibleActions(this.#engine, { tenant, account: await caches.accounts.get(viewer) }, rows);
    const met = rows.filter(({ kind }) => kind !== "post" && kind !== "visit").map(({ subject }) => subject);
    return {
      loadedAtMs,
      taste: tasteOf(viewer, actions, (account) => holds(sources, account)),
      seen: new Set([...impressions, ...met]),
      liked: fromOutside(sources, liked).slice(0, LIKED_POSTS),
      sources,
    };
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

/** Only a few offers are looked at, so none of those places may go to a post that the viewer is sent anyway. */
function fromOutside(followed: readonly number[], offers: Offer[]): Position[] {
  return offers.filter(({ sources }) => !sources.some((source) => holds(followed, source))).map(({ id }) => id);
}

/** Evenly spaced from a random start, so that over time every item has its turn. */
function sample(items: number[], count: number): number[] {
  const stride = Math.ceil(items.length / count);
  const start = Math.floor(Math.random() * stride);
  return items.filter((_, index) => index % stride === start);
}
