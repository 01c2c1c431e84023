/**
 * Tells subscribers that their home feed has a new post. It works from the log, so any process can do it, and it judges
 * each post as a read would. Whenever it may have missed something it ends the subscription: a subscriber that comes
 * back with its last head is told of whatever came meanwhile.
 */

import { setImmediate as nextTurn } from "node:timers/promises";
import { Problem } from "../contract/problems.js";
import type { Actor } from "../core/caller.js";
import type { Change } from "../core/changes.js";
import { holds, type Relations } from "../core/facts.js";
import { newestFirst, type Position } from "../core/positions.js";
import { type Running, repeat } from "../core/repeat.js";
import { whyNotHome } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { homeFeed } from "./home.js";
import { scan } from "./pipeline.js";
import { loadScene } from "./scene.js";

export interface Subscriber {
  /** There is a new post at or below this head. */
  announce(head: Position): void;
  end(): void;
}

export interface Live extends Running {
  /** Covers the posts above the present position. Gives the way to leave. */
  subscribe(actor: Actor, subscriber: Subscriber): () => void;
  hasNew(actor: Actor, since: Position, upTo: Position): Promise<boolean>;
}

interface Audience {
  actor: Actor;
  /** Each with the position at which it joined. */
  subscribers: Map<Subscriber, Position>;
}

type PostsBySource = Map<number, Position[]>;

const STREAMS_PER_ACCOUNT = 20;
/** Also how far announcements are coalesced. */
const POLL_MS = 25;
/** Without subscribers, polling only keeps an idle process ahead of the log's pruning. */
const IDLE_POLL_MS = 1000;
const JUDGED_AT_ONCE = 20;
/** Between these, their events leave and requests are served. */
const TOLD_AT_ONCE = 250;

export function startLive(engine: Engine): Live {
  const { log, caches, tally } = engine;
  const audiences = new Map<number, Audience>();
  let unannounced: PostsBySource = new Map();
  let changedAccounts: number[] = [];

  function endWhere(matches: (actor: Actor) => boolean): void {
    for (const { actor, subscribers } of audiences.values()) {
      if (matches(actor)) for (const subscriber of subscribers.keys()) subscriber.end();
    }
  }

  function apply(change: Change): void {
    if (audiences.size === 0) return;
    if (change[0] === "published") {
      const [, , post, source] = change;
      unannounced.getOrInsert(source, []).push(BigInt(post));
    } else if (change[0] === "accounts") {
      changedAccounts = changedAccounts.concat(change[1].filter((account) => audiences.has(account)));
    } else if (change[0] === "tenant") {
      endWhere(({ tenant }) => tenant.name === change[1]);
    }
  }

  async function announceTo({ actor, subscribers }: Audience, ids: Position[], head: Position): Promise<void> {
    // The newest post nearly always settles it.
    for (let start = 0, end = 1; start < ids.length; start = end, end += JUDGED_AT_ONCE) {
      const { viewer, entries } = await loadScene(engine, actor, ids.slice(start, end));
      const newest = viewer && entries.find((entry) => !whyNotHome(viewer, entry));
      if (!newest) continue;
      for (const [subscriber, joined] of subscribers) if (joined < newest.post.id) subscriber.announce(head);
      return;
    }
  }

  async function announce(posts: PostsBySource, head: Position): Promise<void> {
    const due: [Audience, Position[]][] = [];
    for (const viewer of (await caches.relations.getMany(audiences.keys())).values()) {
      const ids = postsFor(viewer, posts);
      const audience = ids && audiences.get(viewer.account);
      if (audience) due.push([audience, ids]);
    }
    while (due.length > 0) {
      await Promise.all(due.splice(-TOLD_AT_ONCE).map(([audience, ids]) => announceTo(audience, ids, head)));
      await nextTurn();
    }
  }

  async function step(): Promise<number> {
    if (audiences.size > 0 || Date.now() - log.caughtUpAtMs >= IDLE_POLL_MS) await log.catchUp();
    const posts = unannounced;
    const accounts = changedAccounts.splice(0);
    unannounced = new Map();
    try {
      if (posts.size > 0) await announce(posts, log.position);
      const changed = await caches.accounts.getMany(accounts);
      if (changed.size > 0) endWhere(({ account }) => changed.get(account.number)?.erased === true);
    } catch (error) {
      endWhere(() => true);
      throw error;
    }
    return POLL_MS;
  }

  const stopListening = log.listen({ apply, reset: () => endWhere(() => true) });
  const polling = repeat("Following the log", engine.logger, step);

  return {
    subscribe(actor, subscriber) {
      const { number } = actor.account;
      const audience = audiences.get(number) ?? { actor, subscribers: new Map() };
      if (!actor.server && audience.subscribers.size >= STREAMS_PER_ACCOUNT) {
        throw new Problem("rate_limited", `An account may have ${STREAMS_PER_ACCOUNT} streams open on one server.`, 5);
      }
      audiences.set(number, audience);
      audience.subscribers.set(subscriber, log.position);
      tally.streams++;
      return () => {
        if (!audience.subscribers.delete(subscriber)) return;
        tally.streams--;
        if (audience.subscribers.size === 0) audiences.delete(number);
      };
    },

    async hasNew(actor, after, upTo) {
      const feed = homeFeed(engine, actor, { after, filter: undefined, fromTop: true });
      const { entries, rest } = await scan(engine, actor, feed, { after, upTo }, 1);
      return entries.length > 0 || rest !== undefined;
    },

    async stop() {
      stopListening();
      endWhere(() => true);
      await polling.stop();
    },
  };
}

/** Newest first. It runs for every open stream, so it walks the shorter of the two, and seldom allocates. */
function postsFor({ sources }: Relations, posts: PostsBySource): Position[] | undefined {
  let ids: Position[] | undefined;
  const walksSources = sources.length < posts.size;
  for (const source of walksSources ? sources : posts.keys()) {
    const ofSource = walksSources || holds(sources, source) ? posts.get(source) : undefined;
    if (!ofSource) continue;
    ids ??= [];
    for (const id of ofSource) ids.push(id);
  }
  return ids?.sort(newestFirst);
}
