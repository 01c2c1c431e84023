/**
 * Copies the ids of pushed posts into their followers' timelines, one stretch of the log at a time. Readers never wait
 * for it, so it gathers many posts for each timeline in each call.
 */
import type { Change } from "../core/changes.js";
import { earlier, later, type Position } from "../core/positions.js";
import type { Engine } from "../engine.js";
import { readFollowers, recordProgress } from "../postgres/fanout.js";
import { type LogGroup, readBounds, readStretch } from "../postgres/log.js";
import { BUCKETS, bucketOf, type TimelineStore } from "../timelines/store.js";

export interface Pass {
  /** Ids sent to the store, those for dormant readers included. */
  sent: number;
  /** The stretch ended short of the log's head. */
  behind: boolean;
}

interface Push {
  id: Position;
  source: number;
  /** How many followers the source had when it posted. */
  followers: number;
}

/** Bounds a stretch's memory, and how long one bucket's script keeps Redis busy. */
const STRETCH_DELIVERIES = 500_000;
const PAGE_FOLLOWERS = 100_000;

export async function fanOut(engine: Engine, store: TimelineStore, buckets: number[]): Promise<Pass> {
  const { database, settings } = engine;
  const failures: unknown[] = [];
  /** A bucket whose shard is down must not hold up the others. */
  const forEach = <Item>(items: Iterable<Item>, work: (item: Item) => Promise<void>): Promise<unknown> =>
    Promise.all([...items].map((item) => work(item).catch((error) => failures.push(error))));

  const stored = new Map<number, Awaited<ReturnType<TimelineStore["bucket"]>>>();
  await forEach(buckets, async (number) => void stored.set(number, await store.bucket(number)));
  const { epoch, head, pruned } = await readBounds(database);

  // A missing bucket has no timelines, so nothing is owed to it. Its next reader starts it.
  const progress = new Map<number, Position>();
  await forEach(stored, async ([number, bucket]) => {
    const usable = bucket?.epoch === epoch && bucket.ceiling >= pruned && bucket.ceiling <= head;
    if (bucket && !usable) await store.dropBucket(number);
    progress.set(number, usable ? bucket.ceiling : head);
  });

  const from = [...progress.values()].reduce(earlier, head);
  const stretch = from < head ? await readStretch(database, from) : undefined;
  let sent = 0;
  if (stretch?.epoch === epoch && stretch.groups[0] && stretch.groups[0].previous <= from) {
    const { pushes, to } = pushesIn(stretch.groups, from, Math.min(STRETCH_DELIVERIES, settings.fanoutRate));
    const ceilings = new Map(
      [...progress].filter(([number, ceiling]) => ceiling < to && ceiling === stored.get(number)?.ceiling),
    );
    // Followers are read after the stretch, so they include every follow that came before its posts.
    const { followersOf, seen } = await followersIn(engine, pushes, [...ceilings.keys()]);
    const idsByBucket = address(pushes, followersOf);
    for (const { source } of pushes) sent += followersOf.get(source)?.length ?? 0;

    await forEach(ceilings, async ([number, ceiling]) => {
      const idsByReader = idsByBucket[number] as Map<number, Position[]>;
      if (ceiling > from)
        for (const [reader, ids] of idsByReader)
          idsByReader.set(
            reader,
            ids.filter((id) => id > ceiling),
          );
      const written = await store.append(number, {
        epoch,
        from: ceiling,
        to,
        seen: later(seen, stretch.head),
        idsByReader,
      });
      if (written !== undefined) progress.set(number, to);
      engine.tally.deliveries += written ?? 0;
    });
  }

  await recordProgress(database, progress);
  if (failures.length > 0 && sent === 0) throw failures[0];
  return { sent, behind: [...progress.values()].some((position) => position < head) };
}

/** The pushed posts above `from`, until they add up to `budget` deliveries. A post is never split between stretches. */
function pushesIn(groups: LogGroup[], from: Position, budget: number): { pushes: Push[]; to: Position } {
  const pushes: Push[] = [];
  let deliveries = 0;
  for (const change of groups.flatMap(({ changes }): Change[] => changes)) {
    if (change[0] !== "published") continue;
    const [, , post, source, followers, pulled] = change;
    const id = BigInt(post);
    if (pulled || id <= from) continue;
    if (deliveries >= budget && id !== pushes.at(-1)?.id) return { pushes, to: id - 1n };
    pushes.push({ id, source, followers });
    deliveries += followers + 1;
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
  for (const page of pages) {
    for (const { head, source, followers } of await readFollowers(database, page, buckets, BUCKETS)) {
      if (buckets.includes(bucketOf(source))) followers.push(source);
      followersOf.set(source, followers);
      seen = head;
    }
  }
  return { followersOf, seen };
}

/** For each bucket, the ids that each of its readers is to get, oldest first. */
function address(pushes: Push[], followersOf: Map<number, number[]>): Map<number, Position[]>[] {
  const idsByBucket = Array.from({ length: BUCKETS }, () => new Map<number, Position[]>());
  let previous = 0n;
  for (const { id, source } of pushes) {
    // A reader may follow several of a post's sources.
    const mayRepeat = id === previous;
    previous = id;
    for (const reader of followersOf.get(source) ?? []) {
      const idsByReader = idsByBucket[bucketOf(reader)] as Map<number, Position[]>;
      const ids = idsByReader.get(reader);
      if (!ids) idsByReader.set(reader, [id]);
      else if (!mayRepeat || ids.at(-1) !== id) ids.push(id);
    }
  }
  return idsByBucket;
}
