/** What feeds must be, worked out without Fanline's feed code, for workloads that have only follows and plain posts. */
import assert from "node:assert/strict";
import { Api } from "../../test/support/fanline.js";
import { queryOnce } from "../../test/support/servers.js";
import type { Server } from "./lab.js";
import { user } from "./traffic.js";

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
