/**
 * Shows an operator how a home feed is put together. It reads through the real feed, over a store that it can only peek
 * into, so that looking neither builds a timeline nor keeps one awake.
 */
import type { Excerpt, InspectedFeed, InspectedPost } from "../contract/inspect-routes.js";
import { LIMITS } from "../contract/limits.js";
import { accountNotFound } from "../contract/problems.js";
import type { PageQuery, Post } from "../contract/schemas.js";
import { type Actor, scopeOf } from "../core/caller.js";
import { ShownReposts } from "../core/collapse.js";
import type { Entry, Relations } from "../core/facts.js";
import { parse } from "../core/json-bytes.js";
import { later, MAX_POSITION, type Position } from "../core/positions.js";
import { presentPost } from "../core/present.js";
import { type LeftOut, whyNotHome } from "../core/visibility.js";
import { type Engine, Tally } from "../engine.js";
import type { Timeline } from "../timelines/store.js";
import { type HomeFeed, homeFeed } from "./home.js";
import { loadScene } from "./scene.js";

/** Whether a post is collapsed depends on the reposts above it, which are looked for this far down. */
const SEARCH_ROUNDS = 20;
const SEARCH_ROUND_IDS = 100;

/** A walk down one home feed that keeps what a read would drop. */
class Inspection {
  readonly #feed: HomeFeed;
  #timeline: Timeline | undefined;

  constructor(
    readonly engine: Engine,
    readonly actor: Actor,
    reposts?: ShownReposts,
  ) {
    const store = engine.timelines;
    const timelines: Engine["timelines"] = store && {
      ...store,
      fetch: async (reader, upTo, count) => (this.#timeline = await store.fetch(reader, upTo, count, { peek: true })),
      install: async () => {},
      extend: async () => {},
    };
    const options = { after: 0n, filter: undefined, fromTop: false };
    this.#feed = homeFeed({ ...engine, timelines, tally: new Tally() }, actor, options, reposts);
  }

  /** The next ids that a read would find, and the floor that they are complete above. */
  async round(upTo: Position, count: number): Promise<{ items: InspectedPost[]; floor: Position }> {
    const { used } = this.#feed.ids;
    used.sql = false;
    const { ids, floor } = await this.#feed.find(upTo, count);
    return { items: await this.judge(ids, (...found) => (used.sql ? "sql" : this.#pathOf(...found))), floor };
  }

  async judge(
    ids: readonly Position[],
    pathOf: (id: Position, entry: Entry | undefined, viewer: Relations) => InspectedPost["path"],
  ): Promise<InspectedPost[]> {
    const { viewer, entries } = await loadScene(this.engine, this.actor, ids);
    if (!viewer) throw accountNotFound(this.actor.account.id);
    return ids.map((id, index) => {
      const entry = entries[index];
      const leftOut = reasonFor(viewer, entry) ?? (this.#feed.admits(entry as Entry, viewer) ? null : "collapsed");
      if (!leftOut) this.#feed.shown?.(entry as Entry);
      const post = excerptOf(entry);
      return {
        id: String(id),
        path: pathOf(id, entry, viewer),
        leftOut,
        post,
        original: post && excerptOf(entry?.original),
      };
    });
  }

  #pathOf(id: Position, entry: Entry | undefined, viewer: Relations): InspectedPost["path"] {
    const { run, built, ceiling } = this.#timeline as Timeline;
    if (run.ids.includes(id)) return id > built ? "pushed" : "rebuilt";
    const pulled = this.engine.caches.pulled.above(viewer, id - 1n);
    const isPulled = entry && [entry.post.author, ...entry.post.targets].some((source) => pulled.includes(source));
    return isPulled || id <= later(built, ceiling) ? "pulled" : "undelivered";
  }
}

/** To the rules a muted source is one that isn't followed. Asking again without the mutes tells the two apart. */
function reasonFor(viewer: Relations, entry: Entry | undefined): LeftOut | undefined {
  const reason = whyNotHome(viewer, entry);
  return reason === "not-followed" && whyNotHome({ ...viewer, muted: [] }, entry) !== reason ? "muted" : reason;
}

/** What has been deleted or erased is gone for operators too. */
function excerptOf(entry: Entry | undefined): Excerpt | null {
  if (!entry || entry.post.deleted || entry.author.erased) return null;
  const { author, type, text, createdAt } = parse<Post>(presentPost(entry));
  return { author: { id: author.id, name: author.name }, type, text, createdAt };
}

async function describeTimeline(engine: Engine, actor: Actor, viewer: Relations): Promise<InspectedFeed["timeline"]> {
  const { timelines, settings, caches, log } = engine;
  if (!timelines) return { state: "unused", length: 0 };
  const timeline = await timelines
    .fetch(viewer.account, MAX_POSITION, settings.timelineLength, { peek: true })
    .catch(() => null);
  if (!timeline) return { state: timeline === null ? "unreachable" : "missing", length: 0 };
  const isCurrent = timeline.epoch === log.epoch && timeline.version === caches.versionOf(viewer, actor.tenant.number);
  return { state: isCurrent ? "current" : "outdated", length: timeline.run.ids.length };
}

export async function inspectFeed(engine: Engine, actor: Actor, query: PageQuery): Promise<InspectedFeed> {
  const { cursors, log, caches } = engine;
  const scope = scopeOf(actor, "inspect");
  const [upTo = log.position, ...originals] = query.cursor === undefined ? [] : cursors.open(scope, query.cursor);
  const reposts = new ShownReposts(originals);
  const inspection = new Inspection(engine, actor, reposts);

  const limit = query.limit ?? LIMITS.defaultPageItems;
  const items: InspectedPost[] = [];
  let rest = upTo;
  for (let round = 0; round < SEARCH_ROUNDS && rest > 0n && items.length < limit; round++) {
    const found = await inspection.round(rest, limit - items.length);
    items.push(...found.items);
    rest = found.floor;
  }

  const viewer = await caches.relations.get(actor.account.number);
  if (!viewer) throw accountNotFound(actor.account.id);
  return {
    items,
    nextCursor: rest > 0n ? cursors.seal(scope, [rest, ...reposts.originals]) : null,
    following: viewer.sources.length - 1,
    pulledSources: caches.pulled.above(viewer, 0n).length,
    timeline: await describeTimeline(engine, actor, viewer),
  };
}

export async function inspectPost(engine: Engine, actor: Actor, id: Position): Promise<InspectedPost> {
  let inspection = new Inspection(engine, actor);
  for (let round = 0, upTo = engine.log.position; upTo >= id && upTo > 0n; round++) {
    if (round === SEARCH_ROUNDS) [inspection, upTo] = [new Inspection(engine, actor), id];
    const { items, floor } = await inspection.round(upTo, SEARCH_ROUND_IDS);
    const found = items.find((item) => item.id === String(id));
    if (found) return found;
    upTo = floor;
  }
  return (await new Inspection(engine, actor).judge([id], () => null))[0] as InspectedPost;
}
