/** The batch loads behind the caches. Each row carries the log's head, which dates it. */
import type { AccountFacts, PostFacts, Relations } from "../core/facts.js";
import type { Position } from "../core/positions.js";
import {
  type AuthorContent,
  finishAuthor,
  finishCounts,
  finishPost,
  NO_COUNTS,
  NO_COUNTS_JSON,
  type PostContent,
} from "../core/present.js";
import { intArray, type Reader, statement } from "./database.js";
import { HEAD } from "./log.js";

export interface Loaded<Key, Value> {
  /** The values are as they were at this position. It is 0 when there are none. */
  head: Position;
  values: Map<Key, Value>;
}

export function loadedFrom<Row extends { head: Position }, Key, Value>(
  rows: Row[],
  entryOf: (row: Row) => [Key, Value],
): Loaded<Key, Value> {
  return { head: rows[0]?.head ?? 0n, values: new Map(rows.map(entryOf)) };
}

/** A post's id is unique within its tenant, so a cache's key holds both. */
export type PostKey = bigint;

export function postKey(tenant: number, id: Position): PostKey {
  return (BigInt(tenant) << 64n) | id;
}

type PostRow = PostContent &
  Pick<PostFacts, "author" | "deleted" | "thread" | "repostOf"> & {
    head: Position;
    tenant: number;
    targets: number[];
    counts: Record<string, number> | null;
  };

const posts = statement<PostRow>(`
  select ${HEAD} head, p.tenant, p.id, author, to_json(targets) targets, key, type, text, media::text, data::text, edited,
    deleted, reply_to "replyTo", thread, repost_of "repostOf",
    (select json_object_agg(counter, value) from fanline.post_counts c
      where c.tenant = p.tenant and c.post = p.id and value > 0) counts
  from unnest($1::int[], $2::bigint[]) wanted(tenant, id)
  cross join lateral (select * from fanline.posts where tenant = wanted.tenant and id = wanted.id offset 0) p`);

export async function loadPosts(reader: Reader, keys: PostKey[]): Promise<Loaded<PostKey, PostFacts>> {
  const tenants = intArray(keys.map((key) => Number(key >> 64n)));
  const rows = await reader.run(posts, [tenants, `{${keys.map((key) => BigInt.asUintN(64, key)).join()}}`]);
  return loadedFrom(rows, (row) => {
    const { id, author, targets, type, deleted, replyTo, thread, repostOf } = row;
    const counts = row.counts ? new Map(Object.entries(row.counts)) : NO_COUNTS;
    const countsJson = row.counts ? finishCounts(counts) : NO_COUNTS_JSON;
    const hasMedia = row.media !== "[]";
    const json = finishPost(row);
    return [
      postKey(row.tenant, id),
      { id, author, targets, type, hasMedia, deleted, replyTo, thread, repostOf, counts, json, countsJson },
    ];
  });
}

const accounts = statement<AuthorContent & Omit<AccountFacts, "json"> & { head: Position }>(`
  select ${HEAD} head, number, id, name, kind, private, open, erased, data::text
  from fanline.accounts where number = any($1::int[])`);

export async function loadAccounts(reader: Reader, numbers: number[]): Promise<Loaded<number, AccountFacts>> {
  return loadedFrom(await reader.run(accounts, [intArray(numbers)]), (row) => {
    const { number, id, open, erased } = row;
    return [number, { number, id, private: row.private, open, erased, json: finishAuthor(row) }];
  });
}

const relations = statement<Relations & { head: Position }>(`
  select ${HEAD} head, number account,
    greatest(follows_version, (select imported from fanline.tenants t where t.number = a.tenant)) version,
    to_json(array(select followee from fanline.follows where follower = number and active
      union all select number order by 1)) sources,
    to_json(array(select target from fanline.mutes where account = number order by 1)) muted,
    to_json(array(select target from fanline.blocks where account = number
      union all select account from fanline.blocks where target = number order by 1)) blocked
  from fanline.accounts a where number = any($1::int[])`);

export async function loadRelations(reader: Reader, numbers: number[]): Promise<Loaded<number, Relations>> {
  return loadedFrom(
    await reader.run(relations, [intArray(numbers)]),
    ({ account, version, sources, muted, blocked }) => [account, { account, version, sources, muted, blocked }],
  );
}

/** A tenant's number and a caller's id for an account, as a cache's key. */
export type AccountKey = `${number} ${string}`;

const accountNumbers = statement<{ head: Position; key: AccountKey; number: number }>(`
  select ${HEAD} head, key, number
  from unnest($1::text[]) key
  cross join lateral (
    select number from fanline.accounts
    where tenant = split_part(key, ' ', 1)::int and id = substr(key, strpos(key, ' ') + 1) offset 0
  ) account`);

export async function loadAccountNumbers(reader: Reader, keys: AccountKey[]): Promise<Loaded<AccountKey, number>> {
  return loadedFrom(await reader.run(accountNumbers, [keys]), ({ key, number }) => [key, number]);
}

const tenantNumbers = statement<{ head: Position; name: string; number: number }>(
  `select ${HEAD} head, name, number from fanline.tenants where name = any($1::text[])`,
);

export async function loadTenantNumbers(reader: Reader, names: string[]): Promise<Loaded<string, number>> {
  return loadedFrom(await reader.run(tenantNumbers, [names]), ({ name, number }) => [name, number]);
}
