/** What feeds must be, worked out without Fanline's feed code, for workloads that have only follows and plain posts. */
import assert from "node:assert/strict";
import { Api } from "../../test/support/fanline.ts";
import { queryOnce } from "../../test/support/servers.ts";
import type { Server } from "./lab.ts";
import { type Published, user } from "./traffic.ts";
import type { Workload } from "./workloads.ts";

const CHECKED_READERS = 10;
const CHECKED_POSTS = 20;

export function idsOf(posts: readonly { id: string }[]): string[] {
  return posts.map(({ id }) => id);
}

/** A few of them, evenly spaced. */
export function fewOf<Item>(items: readonly Item[], count = CHECKED_READERS): Item[] {
  return items.filter((_, index) => index % Math.ceil(items.length / count) === 0);
}

export async function definedFeed(databaseUrl: string, reader: string, count: number): Promise<string[]> {
  const rows = await queryOnce(
    databaseUrl,
    `select p.id from fanline.accounts me, fanline.posts p
    where me.tenant = 1 and me.id = $1
      and p.author = any(me.number || array(select followee from fanline.follows where follower = me.number))
    order by p.id desc limit $2`,
    [reader, count],
  );
  return rows.map(({ id }) => id);
}

/** Nothing may be writing meanwhile. */
export async function checkFirstPages({ url, site }: Pick<Server, "url" | "site">, readers: string[]): Promise<void> {
  for (const reader of fewOf(readers)) {
    const { items } = await new Api(url, user(reader)).get("/v1/feed");
    const expected = await definedFeed(site.databaseUrl, reader, CHECKED_POSTS);
    assert.deepEqual(idsOf(items), expected, `The first page of account ${reader} is wrong.`);
  }
}

/** Two servers give the same posts, field for field. */
export async function checkSamePages(urls: [string, string], readers: string[], path = "/v1/feed"): Promise<void> {
  for (const reader of fewOf(readers)) {
    const [one, other] = await Promise.all(urls.map((url) => new Api(url, user(reader)).get(path)));
    assert.deepEqual(one.items, other.items);
  }
}

/** For a graph whose every post is among `posts`, which are oldest first. It needs no SQL, so it serves embedded too. */
export async function checkWholeFeeds(
  url: string,
  graph: Workload,
  posts: Published[],
  readers: string[],
): Promise<void> {
  const sourcesOf = new Map(readers.map((reader) => [reader, new Set([reader])]));
  for (const [follower, followee] of graph.follows()) sourcesOf.get(String(follower))?.add(String(followee));
  for (const [reader, sources] of sourcesOf) {
    const feed = await new Api(url, user(reader)).walk("/v1/feed", { limit: 100 });
    const expected = posts.filter(({ author }) => sources.has(author)).reverse();
    assert.deepEqual(idsOf(feed), idsOf(expected), `The feed of account ${reader} is wrong.`);
  }
}
