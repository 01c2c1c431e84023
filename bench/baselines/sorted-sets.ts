/** The textbook's timelines: a sorted set for each reader, scored by time and trimmed on each write. */
import pg from "pg";
import { createClient } from "redis";
import { timeMsOf } from "../../dist/core/positions.js";
import type { RedisServer } from "../../test/support/servers.ts";
import type { Lab } from "../support/lab.ts";
import type { Published } from "../support/traffic.ts";

export interface SortedSets {
  redis: RedisServer;
  /** Each gives how many ids it wrote. This one calls a script for each post, with up to 1,000 timelines. */
  deliverEach(posts: Published[]): Promise<number>;
  /** Borrows Fanline's idea: all of a stretch's posts for one timeline go in one ZADD, with one trim. */
  deliverGathered(posts: Published[]): Promise<number>;
  timeline(reader: string): Promise<string[]>;
}

const STRETCH_POSTS = 5000;
const KEYS_PER_CALL = 1000;
const GATHERED_PER_CALL = 100;

/** ARGV: the rank to trim to, the score, the id. */
const ADD_ONE = /* lua */ `
  for _, key in ipairs(KEYS) do
    redis.call('ZADD', key, ARGV[2], ARGV[3])
    redis.call('ZREMRANGEBYRANK', key, '0', ARGV[1])
  end`;

/** ARGV: the rank to trim to, and for each key its scores and ids as a JSON array. */
const ADD_MANY = /* lua */ `
  for n, key in ipairs(KEYS) do
    redis.call('ZADD', key, unpack(cjson.decode(ARGV[n + 1])))
    redis.call('ZREMRANGEBYRANK', key, '0', ARGV[1])
  end`;

function chunksOf<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) => items.slice(n * size, (n + 1) * size));
}

export async function startSortedSets(lab: Lab, databaseUrl: string, cap: number): Promise<SortedSets> {
  const redis = await lab.redis();
  const client = await createClient({ url: redis.url, commandOptions: { timeout: 0 } }).connect();
  lab.defer(() => client.destroy());
  const sql = new pg.Client(databaseUrl);
  await sql.connect();
  lab.defer(() => sql.end());
  const [addOne, addMany] = await Promise.all([client.scriptLoad(ADD_ONE), client.scriptLoad(ADD_MANY)]);
  const trimTo = String(-cap - 1);
  const scoreOf = (id: string): string => String(timeMsOf(BigInt(id)));

  /** `write` gets each post of a stretch with the keys of its timelines. A seeded account's number is its id + 1. */
  async function deliver(
    posts: Published[],
    write: (stretch: [string, string[]][]) => Promise<unknown>[],
  ): Promise<number> {
    let written = 0;
    for (const stretch of chunksOf(posts, STRETCH_POSTS)) {
      const { rows } = await sql.query<{ author: string; keys: string[] }>(
        `select author::text, to_json(author::text || array(
          select (follower - 1)::text from fanline.follows where followee = author + 1 and active
        )) keys from unnest($1::int[]) author`,
        [[...new Set(stretch.map(({ author }) => author))]],
      );
      const keysOf = new Map(rows.map(({ author, keys }) => [author, keys]));
      const addressed = stretch.map(({ id, author }): [string, string[]] => [id, keysOf.get(author) ?? []]);
      for (const [, keys] of addressed) written += keys.length;
      await Promise.all(write(addressed));
    }
    return written;
  }

  function writeEach(stretch: [string, string[]][]): Promise<unknown>[] {
    return stretch.flatMap(([id, all]) =>
      chunksOf(all, KEYS_PER_CALL).map((keys) =>
        client.evalSha(addOne, { keys, arguments: [trimTo, scoreOf(id), id] }),
      ),
    );
  }

  function writeGathered(stretch: [string, string[]][]): Promise<unknown>[] {
    const membersOf = new Map<string, string[]>();
    for (const [id, keys] of stretch) {
      const member = `"${scoreOf(id)}","${id}"`;
      for (const key of keys) membersOf.getOrInsertComputed(key, () => []).push(member);
    }
    return chunksOf([...membersOf.keys()], GATHERED_PER_CALL).map((keys) =>
      client.evalSha(addMany, { keys, arguments: [trimTo, ...keys.map((key) => `[${membersOf.get(key)}]`)] }),
    );
  }

  return {
    redis,
    deliverEach: (posts) => deliver(posts, writeEach),
    deliverGathered: (posts) => deliver(posts, writeGathered),
    timeline: (reader) => client.zRange(reader, 0, -1, { REV: true }),
  };
}
