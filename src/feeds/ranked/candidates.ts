/** The first stage: the newest of the home feed, and a bounded share from outside it. */
import type { Actor } from "../../core/caller.js";
import { type Entry, holds, type Relations } from "../../core/facts.js";
import type { Position } from "../../core/positions.js";
import { passes, type TypeFilter } from "../../core/type-filter.js";
import { maySee, whyNotHome, whyUnwanted } from "../../core/visibility.js";
import type { Engine } from "../../engine.js";
import { RECOMMENDATION_GAP } from "../../ranking/diversity.js";
import { type Feed, type Range, scan } from "../pipeline.js";
import { loadScene } from "../scene.js";
import type { Outlook } from "./knowledge.js";
import { Nominee } from "./nominee.js";

export interface HomeCandidates {
  nominees: Nominee[];
  /** The originals of the reposts that were scanned. */
  reposted: Set<Position>;
  /** Where the scan stopped; undefined at the end of the feed. */
  rest: Position | undefined;
  /** Seen posts were scanned, and are not among the nominees. */
  passedOver: boolean;
}

const HOME_CANDIDATES = 270;
/** With fewer unseen posts than this, the scan goes further back. */
const ENOUGH_UNSEEN = 180;
const SCAN_ROUNDS = 4;
const RECOMMENDATIONS = 30;
const NEWCOMER_RECOMMENDATIONS = 50;
/** Recommendations fill a short feed up to this, beyond their usual share. */
const SHORT_FEED = 20;
/** The home feed's candidates and the recommendations that are looked at come to no more than this. */
const LOOKED_AT = 310;

export async function gatherHome(
  engine: Engine,
  actor: Actor,
  outlook: Outlook,
  feed: Feed,
  range: Range,
): Promise<HomeCandidates> {
  const reposted = new Set<Position>();
  const unseen: Nominee[] = [];
  const seen: Nominee[] = [];
  let rest: Position | undefined = range.upTo;
  for (let round = 0; round < SCAN_ROUNDS && rest !== undefined && unseen.length < ENOUGH_UNSEEN; round++) {
    const wanted = HOME_CANDIDATES - unseen.length;
    const scanned = await scan(engine, actor, feed, { after: range.after, upTo: rest }, wanted);
    rest = scanned.rest;
    for (const entry of scanned.entries) {
      // The feed itself collapses only its last few reposts.
      if (reposted.size > 0 && reposted.has(entry.post.repostOf ?? entry.post.id)) continue;
      if (entry.post.repostOf !== null) reposted.add(entry.post.repostOf);
      const nominee = new Nominee(outlook, entry);
      (nominee.seen ? seen : unseen).push(nominee);
    }
    if (scanned.entries.length < wanted) break;
  }

  const nothingElse = rest === undefined || unseen.length < ENOUGH_UNSEEN;
  const again = nothingElse ? seen.slice(0, HOME_CANDIDATES - unseen.length) : [];
  return { nominees: unseen.concat(again), reposted, rest, passedOver: again.length < seen.length };
}

export async function gatherRecommendations(
  engine: Engine,
  actor: Actor,
  outlook: Outlook,
  home: HomeCandidates,
  filter: TypeFilter | undefined,
): Promise<Nominee[]> {
  const { liked, seen } = outlook.viewer;
  const followed = home.nominees.filter(({ author }) => author !== actor.account.number).length;
  const share = Math.max(Math.floor(followed / RECOMMENDATION_GAP), SHORT_FEED - followed);
  const wanted = followed === 0 ? NEWCOMER_RECOMMENDATIONS : Math.min(RECOMMENDATIONS, share);

  const ids = new Set<Position>();
  const offered = liked.concat(outlook.popular);
  for (const again of followed < SHORT_FEED ? [false, true] : [false]) {
    for (const id of offered) {
      if (home.nominees.length + ids.size === LOOKED_AT) break;
      if (seen.has(id) === again && !home.reposted.has(id)) ids.add(id);
    }
  }

  const { viewer, entries } = await loadScene(engine, actor, [...ids]);
  return entries
    .filter(
      (entry): entry is Entry => viewer !== undefined && isNewTo(viewer, entry) && passes(filter, entry.post.type),
    )
    .slice(0, wanted)
    .map((entry) => new Nominee(outlook, entry, liked.includes(entry.post.id) ? "liked-by-following" : "popular"));
}

function isNewTo(viewer: Relations, entry: Entry | undefined): entry is Entry {
  return whyNotHome(viewer, entry) === "not-followed" && mayRecommend(viewer, entry as Entry);
}

/** Of a post that the viewer may see: a guest may see it too, and nothing about it is muted or hidden. */
export function mayRecommend(viewer: Relations, entry: Entry): boolean {
  const { to } = entry;
  return (
    maySee(undefined, entry) && !whyUnwanted(viewer, entry) && !to.some(({ number }) => holds(viewer.muted, number))
  );
}
