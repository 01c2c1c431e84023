/**
 * The batch loads behind the caches. Each row carries the log's head, which dates it. A round trip costs as much as
 * twenty rows, so a load brings along what is nearly always wanted next.
 */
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
import { type Loaded, loadedFrom } from "./loaded.js";
import { HEAD } from "./log.js";
import { type MarksRow, RECENT_MARKS_OF_NUMBER } from "./marks.js";

export type AccountRow = Omit<AccountFacts & AuthorContent, "id" | "data" | "json"> & {
  head: Position;
  accountId: string;
  accountData: string;
};

/** Of the account `a`. */
const ACCOUNT = `a.number, a.id "accountId", a.name, a.kind, a.private, a.open, a.erased, a.data::text "accountData"`;

export function accountOf(row: AccountRow): AccountFacts {
  const { number, accountId: id, name, kind, open, erased, accountData: data } = row;
  const json = finishAuthor({ id, name, kind, private: row.private, data });
  return { number, id, private: row.private, open, erased, json };
}

const accounts = statement<AccountRow>(
  `select ${HEAD} head, ${ACCOUNT} from fanline.accounts a where number = any($1::int[])`,
);

export async function loadAccounts(reader: Reader, numbers: number[]): Promise<Loaded<number, AccountFacts>> {
  return loadedFrom(await reader.run(accounts, [intArray(numbers)]), (row) => [row.number, accountOf(row)]);
}

/** A post's id is unique within its tenant, so a cache's key holds both. */
export type PostKey = bigint;

export function postKey(tenant: number, id: Position): PostKey {
  return (BigInt(tenant) << 64n) | id;
}

type PostRow = PostContent &
  AccountRow &
  Pick<PostFacts, "deleted" | "thread" | "repostOf"> & {
    tenant: number;
    targets: number[] | null;
    counts: Record<string, number> | null;
  };

const NO_TARGETS: readonly number[] = [];

const posts = statement<PostRow>(`
  select ${HEAD} head, p.tenant, p.id, to_json(nullif(targets, '{}')) targets, key, type, text, media::text,
    p.data::text, edited, deleted, reply_to "replyTo", thread, repost_of "repostOf", ${ACCOUNT},
    (select json_object_agg(counter, value) from fanline.post_counts c
      where c.tenant = p.tenant and c.post = p.id and value > 0) counts
  from unnest($1::int[], $2::bigint[]) wanted(tenant, id)
  cross join lateral (select * from fanline.posts where tenant = wanted.tenant and id = wanted.id offset 0) p
  cross join lateral (select * from fanline.accounts where number = p.author offset 0) a`);

export async function loadPosts(reader: Reader, keys: PostKey[]): Promise<Loaded<PostKey, PostFacts>> {
  const tenants = intArray(keys.map((key) => Number(key >> 64n)));
  const rows = await reader.run(posts, [tenants, `{${keys.map((key) => BigInt.asUintN(64, key)).join()}}`]);
  return { ...loadedFrom(rows, (row) => [postKey(row.tenant, row.id), postOf(row)]), accounts: rows };
}

function postOf(row: PostRow): PostFacts {
  const { id, number: author, type, deleted, replyTo, thread, repostOf } = row;
  const targets = row.targets ?? NO_TARGETS;
  const counts = row.counts ? new Map(Object.entries(row.counts)) : NO_COUNTS;
  const countsJson = row.counts ? finishCounts(counts) : NO_COUNTS_JSON;
  const hasMedia = row.media !== "[]";
  const json = finishPost(row);
  return { id, author, targets, type, hasMedia, deleted, replyTo, thread, repostOf, counts, json, countsJson };
}

const relations = statement<Relations & MarksRow>(`
  select ${HEAD} head, number account,
    greatest(follows_version, (select imported from fanline.tenants t where t.number = a.tenant)) version,
    to_json(array(select followee from fanline.follows where follower = number and active
      union all select number order by 1)) sources,
    to_json(array(select target from fanline.mutes where account = number order by 1)) muted,
    to_json(array(select target from fanline.blocks where account = number
      union all select account from fanline.blocks where target = number order by 1)) blocked,
    ${RECENT_MARKS_OF_NUMBER} marks
  from fanline.accounts a where number = any($1::int[])`);

export async function loadRelations(reader: Reader, numbers: number[]): Promise<Loaded<number, Relations>> {
  const rows = await reader.run(relations, [intArray(numbers)]);
  const loaded = loadedFrom(rows, ({ account, version, sources, muted, blocked }) => [
    account,
    { account, version, sources, muted, blocked },
  ]);
  return { ...loaded, marks: rows };
}

/** A tenant's number and a caller's id for an account, as a cache's key. */
export type AccountKey = `${number} ${string}`;

const accountNumbers = statement<AccountRow & { key: AccountKey }>(`
  select ${HEAD} head, key, ${ACCOUNT}
  from unnest($1::text[]) key
  cross join lateral (
    select * from fanline.accounts
    where tenant = split_part(key, ' ', 1)::int and id = substr(key, strpos(key, ' ') + 1) offset 0
  ) a`);

export async function loadAccountNumbers(reader: Reader, keys: AccountKey[]): Promise<Loaded<AccountKey, number>> {
  const rows = await reader.run(accountNumbers, [keys]);
  return { ...loadedFrom(rows, ({ key, number }) => [key, number]), accounts: rows };
}

const tenantNumbers = statement<{ head: Position; name: string; number: number }>(
  `select ${HEAD} head, name, number from fanline.tenants where name = any($1::text[])`,
);

export async function loadTenantNumbers(reader: Reader, names: string[]): Promise<Loaded<string, number>> {
  return loadedFrom(await reader.run(tenantNumbers, [names]), ({ name, number }) => [name, number]);
}
