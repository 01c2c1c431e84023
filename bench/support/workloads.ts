/** The communities that scenarios run on. Accounts are named "0", "1" and so on, and the same seed gives the same data. */
import { seededRandom } from "../../dist/ranking/random.js";

export type Follow = [follower: number, followee: number];

export interface Workload {
  /** Scenarios that name the same workload share its seeding. */
  name: string;
  accounts: number;
  /** Of 140 characters, by uniform authors, over the last 7 days. */
  posts: number;
  follows(): Iterable<Follow>;
}

export const POST_TEXT = "A sample post of the usual length. ".repeat(4);
export const POSTS_SPAN_MS = 7 * 86_400_000;

const FOLLOWS = 100;
const POSTS_PER_ACCOUNT = 20;
const READERS = 1000;
const AVID_READERS = 30;

/** 10,000 accounts that each follow 100, and 200,000 posts. 1,000 of the accounts are its readers. */
export function standard(scale: number): Workload & { readers: string[] } {
  const accounts = Math.max(3 * FOLLOWS, Math.round(10_000 * scale));
  return { ...zipf(`standard_${accounts}`, accounts, () => FOLLOWS), readers: sample(accounts, READERS) };
}

/** Like the standard one with 12,000 accounts, but its readers follow 1,000, and 30 `avid` ones follow 10,000. */
export function wide(scale: number): Workload & Record<"readers" | "avid", string[]> {
  const thousand = Math.max(FOLLOWS, Math.round(1000 * scale));
  const accounts = 12 * thousand;
  const firstReader = accounts - thousand;
  const firstAvid = firstReader - AVID_READERS;
  const followsOf = (account: number): number =>
    account >= firstReader ? thousand : account >= firstAvid ? 10 * thousand : FOLLOWS;
  const readers = range(firstReader, accounts);
  return { ...zipf(`wide_${accounts}`, accounts, followsOf), readers, avid: range(firstAvid, firstReader) };
}

/** Followees are drawn by Zipf(1.0), so account 0 is the best followed. */
function zipf(name: string, accounts: number, followsOf: (account: number) => number): Workload {
  function* follows(): Generator<Follow> {
    const random = seededRandom(1);
    for (let follower = 0; follower < accounts; follower++) {
      const followees = new Set<number>();
      while (followees.size < followsOf(follower)) {
        followees.add(byZipf(accounts, random)).delete(follower);
      }
      for (const followee of followees) yield [follower, followee];
    }
  }
  return { name, accounts, posts: accounts * POSTS_PER_ACCOUNT, follows };
}

export function byZipf(accounts: number, random: () => number): number {
  return Math.floor((accounts + 1) ** random()) - 1;
}

/** Follower counts are the quantiles of Pareto(1.1) from 5 up, capped at half of the accounts. Account 0 has most. */
export function pareto(size: number, postsPerAccount: number): Workload {
  const accounts = Math.max(1000, Math.round(size));
  function* follows(): Generator<Follow> {
    const random = seededRandom(1);
    const others = Int32Array.from({ length: accounts }, (_, account) => account);
    for (let followee = 0; followee < accounts; followee++) {
      const followers = Math.min(accounts / 2, 5 * (accounts / (followee + 0.5)) ** (1 / 1.1));
      for (const follower of draw(others, Math.floor(followers), random)) {
        if (follower !== followee) yield [follower, followee];
      }
    }
  }
  return { name: `pareto_${accounts}_${postsPerAccount}`, accounts, posts: accounts * postsPerAccount, follows };
}

/** Shuffles `count` random items to the front, and gives them. */
function draw(items: Int32Array, count: number, random: () => number): Int32Array {
  for (let place = 0; place < count; place++) {
    const other = place + Math.floor(random() * (items.length - place));
    const drawn = items[other] as number;
    items[other] = items[place] as number;
    items[place] = drawn;
  }
  return items.subarray(0, count);
}

export function range(from: number, to: number): string[] {
  return Array.from({ length: to - from }, (_, index) => String(from + index));
}

/** Distinct accounts, drawn evenly. */
export function sample(accounts: number, count: number, seed = 2): string[] {
  const all = Int32Array.from({ length: accounts }, (_, account) => account);
  return Array.from(draw(all, Math.min(accounts, Math.ceil(count)), seededRandom(seed)), String);
}

/** An endless supply of accounts, drawn evenly. */
export function anyOf(accounts: number, seed = 3): () => string {
  const random = seededRandom(seed);
  return () => String(Math.floor(random() * accounts));
}
