/**
 * Copies the ids of pushed posts into their followers' timelines, one stretch of the log at a time. Readers never wait
 * for it, so it gathers many posts for each timeline in each call.
 */
import { earlier, later, type Position } from "../core/positions.js";
import type { Engine } from "../engine.js";
import { readFollowers } from "../postgres/followers.js";
import { type LogBounds, type LogGroup, readBounds, readStretch } from "../postgres/log.js";
import { recordProgress } from "../postgres/workers.js";
import { BUCKETS, bucketOf, type TimelineStore } from "../timelines/store.js";
import { address, type Push } from "./addressing.js";

export interface Pass {
  /** Ids sent to the store, those for dormant readers included. */
  sent: number;
  /** The stretch ended short of the log's head. */
  behind: boolean;
}

/** Bounds a stretch's memory, and how long one bucket's script keeps Redis busy. */
const STRETCH_DELIVERIES = 500_000;
const PAGE_FOLLOWERS = 100_000;
/** A server works on one call while this process works on another. Any more would only make readers queue. */
const CALLS_AT_ONCE = 2;

export async function fanOut(engine: Engine, store: TimelineStore, buckets: number[]): Promise<Pass> {
  const { database, settings } = engine;
  const { epoch, head, ceilings, progress, failures } = await survey(engine, store, buckets);
  const from = ceilings.values().reduce(earlier, head);
  const stretch = from < head ? await readStretch(database, from) : undefined;
  let sent = 0;
  const deliveries = new Map<number, number>();

  if (stretch?.epoch === epoch && stretch.groups[0] && stretch.groups[0].previous <= from) {
    const { pushes, to } = pushesIn(stretch.groups, from, Math.min(STRETCH_DELIVERIES, settings.fanoutRate));
    const due = [...ceilings].filter(([, ceiling]) => ceiling < to);
    // Followers are read after the stretch, so they include every follow that came before its posts.
    const { followersOf, seen } = await followersIn(
      engine,
      pushes,
      due.map(([bucket]) => bucket),
    );
    const parcelsFor = address(pushes, followersOf);
    for (const { source } of pushes) sent += followersOf.get(source)?.length ?? 0;

    await inTurns(due, async ([bucket, ceiling]) => {
      const written = await store
        .append(bucket, { epoch, from: ceiling, to, seen: later(seen, to), ...parcelsFor(bucket, ceiling) })
        .catch((error) => void failures.push(error));
      if (written === undefined) return;
      progress.set(bucket, to);
      deliveries.set(bucket, written);
    });
  }

  await recordProgress(database, progress, deliveries);
  // A shard that is down must not slow the others, so its failure counts only when nothing else got done.
  if (failures.length > 0 && deliveries.size === 0) throw failures[0];
  return { sent, behind: progress.values().some((position) => position < head) };
}

interface Survey extends LogBounds {
  /** Of the buckets that can be appended to. */
  ceilings: Map<number, Position>;
  /** Of every bucket that answered. */
  progress: Map<number, Position>;
  failures: unknown[];
}

/** Finds where each bucket stands, and drops those that the log can no longer bring up to date. */
async function survey({ database }: Engine, store: TimelineStore, buckets: number[]): Promise<Survey> {
  const answers = await Promise.allSettled(buckets.map((bucket) => store.bucket(bucket)));
  const bounds = await readBounds(database);
  const found: Survey = { ...bounds, ceilings: new Map(), progress: new Map(), failures: [] };
  for (const [index, answer] of answers.entries()) {
    const number = buckets[index] as number;
    if (answer.status === "rejected") {
      found.failures.push(answer.reason);
      continue;
    }
    const bucket = answer.value;
    if (bucket?.epoch === bounds.epoch && bucket.ceiling >= bounds.pruned && bucket.ceiling <= bounds.head) {
      found.ceilings.set(number, bucket.ceiling);
    } else if (bucket) {
      await store.dropBucket(number);
    }
    // A missing bucket has no timelines, so nothing is owed to it. Its next reader starts it.
    found.progress.set(number, found.ceilings.get(number) ?? bounds.head);
  }
  return found;
}

/** The pushed posts above `from`, until they add up to `budget` deliveries. A post is never split between stretches. */
function pushesIn(groups: LogGroup[], from: Position, budget: number): { pushes: Push[]; to: Position } {
  const pushes: Push[] = [];
  let deliveries = 0;
  for (const { changes } of groups) {
    for (const change of changes) {
      if (change[0] !== "published") continue;
      const [, , post, source, followers, pulled] = change;
      const id = BigInt(post);
      if (pulled || id <= from) continue;
      if (deliveries >= budget && id !== pushes.at(-1)?.id) return { pushes, to: id - 1n };
      pushes.push({ id, source, followers });
      deliveries += followers + 1;
    }
  }
  return { pushes, to: (groups.at(-1) as LogGroup).position };
}

/** The followers that fall in these buckets. A source is its own follower. */
async function followersIn(
  { database }: Engine,
  pushes: Push[],
  buckets: number[],
): Promise<{ followersOf: Map<number, number[]>; seen: Position }> {
  const pages: number[][] = [];
  let room = 0;
  for (const [source, followers] of new Map(pushes.map(({ source, followers }) => [source, followers]))) {
    if (room <= 0) {
      pages.push([]);
      room = PAGE_FOLLOWERS;
    }
    pages.at(-1)?.push(source);
    room -= followers + 1;
  }

  const followersOf = new Map<number, number[]>();
  let seen = 0n;
  await inTurns(pages, async (page) => {
    for (const { head, source, followers } of await readFollowers(database, page, buckets, BUCKETS)) {
      if (buckets.includes(bucketOf(source))) followers.push(source);
      followersOf.set(source, followers);
      seen = later(seen, head);
    }
  });
  return { followersOf, seen };
}

async function inTurns<Item>(items: Item[], work: (item: Item) => Promise<void>): Promise<void> {
  const waiting = items.values();
  async function workOn(): Promise<void> {
    for (const item of waiting) await work(item);
  }
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, workOn));
}
