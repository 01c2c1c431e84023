import { LIMITS } from "../contract/limits.js";
import type { PageQuery } from "../contract/schemas.js";
import { invalid } from "../contract/validate.js";
import { type Actor, scopeOf } from "../core/caller.js";
import { ShownReposts } from "../core/collapse.js";
import { MAX_POSITION, type Position, parsePosition, positionAt } from "../core/positions.js";
import { type Page, presentPost } from "../core/present.js";
import { passes, type TypeQuery, typeFilterOf } from "../core/type-filter.js";
import { whyNotHome } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { guessAccountNumber } from "./directory.js";
import { type EarlyFetch, HomeIds, type HomeOptions } from "./home-ids.js";
import { type Feed, firstRoundIds, scan } from "./pipeline.js";

export interface HomeQuery extends PageQuery, TypeQuery {
  since?: string;
}

export interface HomeFeed extends Feed {
  ids: HomeIds;
}

/** The definition of a home feed. `reposts` is the memory of the walk so far. */
export function homeFeed(
  engine: Engine,
  actor: Actor,
  options: HomeOptions,
  reposts: ShownReposts = new ShownReposts(),
): HomeFeed {
  const ids = new HomeIds(engine, actor, options);
  return {
    ids,
    find: (upTo, count, dropped) => ids.find(upTo, count, dropped),
    admits: (entry, viewer) =>
      viewer !== undefined &&
      !whyNotHome(viewer, entry) &&
      passes(options.filter, entry.post.type) &&
      !reposts.repeats(entry.post),
    shown: ({ post }) => reposts.remember(post),
  };
}

/** Starts on a first page while the process catches up with the log, which saves waiting for round trips in turn. */
export function fetchEarly(engine: Engine, tenant: string, account: string, query: HomeQuery): EarlyFetch | undefined {
  if (query.cursor !== undefined) return undefined;
  // The request looks its account up again, and fails then if it must. Only a failure of the store is this fetch's.
  const guess = guessAccountNumber(engine, tenant, account).catch(() => undefined);
  const early = guess.then(async (reader) => {
    if (reader === undefined) return undefined;
    engine.caches.relations.prefetch(reader);
    const count = firstRoundIds(query.limit ?? LIMITS.defaultPageItems);
    return { reader, timeline: await engine.timelines?.fetch(reader, MAX_POSITION, count) };
  });
  // The request may be refused before anything awaits it.
  early.catch(() => {});
  return early;
}

export async function readHome(engine: Engine, actor: Actor, query: HomeQuery, early?: EarlyFetch): Promise<Page> {
  const { cursors, log } = engine;
  const scope = scopeOf(actor, "home", query.types, query.excludeTypes, query.since);
  const fromTop = query.cursor === undefined;
  const [upTo = log.position, ...originals] = query.cursor === undefined ? [] : cursors.open(scope, query.cursor);
  const after = query.since === undefined ? 0n : pastHead(engine, query.since);

  const reposts = new ShownReposts(originals);
  const feed = homeFeed(engine, actor, { after, filter: typeFilterOf(query), fromTop, early }, reposts);
  const { entries, rest } = await scan(engine, actor, feed, { after, upTo }, query.limit ?? LIMITS.defaultPageItems);

  const degraded = feed.ids.degraded || actor.stale;
  countPage(engine, [feed], degraded);
  return {
    items: entries.map((entry) => presentPost(entry)),
    nextCursor: rest === undefined ? null : cursors.seal(scope, [rest, ...reposts.originals]),
    head: fromTop ? upTo : undefined,
    degraded,
  };
}

/** Counts a home page, in either order, by what the feeds behind it used. */
export function countPage({ tally }: Engine, feeds: readonly HomeFeed[], degraded: boolean): void {
  tally.homeReads++;
  if (feeds.some(({ ids }) => ids.used.pulled)) tally.readsWithPulled++;
  if (feeds.some(({ ids }) => ids.used.undelivered)) tally.readsWithUndelivered++;
  if (feeds.some(({ ids }) => ids.used.sql)) tally.readsWithSql++;
  if (degraded) tally.degradedReads++;
}

/** How far ahead of the log a head may be: a restore moves the log back, but not the heads that clients hold. */
const HEAD_LEEWAY = positionAt(60_000);

/** Reads a `head` that a client was given. One from the future would silently skip posts. */
export function pastHead({ log }: Engine, digits: string): Position {
  const head = parsePosition(digits);
  if (head > log.position && head > positionAt(Date.now()) + HEAD_LEEWAY) {
    throw invalid(`${digits} is in the future, so it is not the \`head\` of any page.`);
  }
  return head;
}
