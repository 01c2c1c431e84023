/**
 * The batch loads behind the caches. Each row carries the log's head, which dates it. A round trip costs as much as
 * twenty rows, so a load brings along what is nearly always wanted next.
 */
import { type AccountFacts, NO_TARGETS, nextRevision, type PostFacts, type Relations } from "../core/facts.js";
import type { Position } from "../core/positions.js";
import { finishAuthor, finishPost } from "../core/present.js";
import { intArray, only, type Reader, statement } from "./database.js";
import { type Loaded, loadedFrom } from "./loaded.js";
import { HEAD } from "./log.js";
import { type MarksRow, RECENT_MARKS_OF_NUMBER } from "./marks.js";

/** Rows that come by the dozen are JSON arrays, which cost a third as much to read as the driver's own. */
export type AccountCells = [
  number: number,
  id: string,
  name: string | null,
  kind: string,
  closed: boolean,
  open: boolean,
  erased: boolean,
  data: string,
];

const ACCOUNT_CELLS = "json_build_array(number, id, name, kind, private, open, erased, data::text)";

export function accountOf([number, id, name, kind, closed, open, erased, data]: AccountCells): AccountFacts {
  return { number, id, private: closed, open, erased, json: finishAuthor({ id, name, kind, private: closed, data }) };
}

function accountsAmong(numbers: string): string {
  return `(select coalesce(json_agg(${ACCOUNT_CELLS}), '[]') from fanline.accounts where number = any(${numbers}))`;
}

const accounts = statement<{ head: Position; rows: AccountCells[] }>(
  `select ${HEAD} head, ${accountsAmong("$1::int[]")} as rows`,
);

export async function loadAccounts(reader: Reader, numbers: number[]): Promise<Loaded<number, AccountFacts>> {
  const { head, rows } = await only(reader.run(accounts, [intArray(numbers)]));
  return { head, values: new Map(rows.map((cells) => [cells[0], accountOf(cells)])) };
}

/** A post's id is unique within its tenant, so a cache's key holds both. */
export type PostKey = bigint;

export function postKey(tenant: number, id: Position): PostKey {
  return (BigInt(tenant) << 64n) | id;
}

export function partsOf(key: PostKey): [tenant: number, id: Position] {
  return [Number(key >> 64n), BigInt.asUintN(64, key)];
}

type PostCells = [
  tenant: number,
  id: string,
  author: number,
  targets: number[] | null,
  key: string | null,
  type: string,
  text: string,
  media: string,
  data: string,
  edited: string | null,
  deleted: boolean,
  replyTo: string | null,
  thread: string | null,
  repostOf: string | null,
  counts: Record<string, number> | null,
];

const FOUND_POSTS = /* sql */ `
  select array_agg(author) authors, coalesce(json_agg(json_build_array(
    p.tenant, p.id::text, author, nullif(targets, '{}'), key, type, text, media::text, data::text, edited::text, deleted,
    reply_to::text, thread::text, repost_of::text,
    (select json_object_agg(counter, value) from fanline.post_counts c
      where c.tenant = p.tenant and c.post = p.id and value > 0)
  )), '[]') as rows
  from unnest($1::int[], $2::bigint[]) wanted(tenant, id)
  cross join lateral (select * from fanline.posts where tenant = wanted.tenant and id = wanted.id offset 0) p`;

type FoundPosts = { head: Position; rows: PostCells[]; accounts?: AccountCells[] };

const posts = statement<FoundPosts>(`select ${HEAD} head, rows from (${FOUND_POSTS}) found`);
const postsAndAuthors = statement<FoundPosts>(
  `select ${HEAD} head, rows, ${accountsAmong("authors")} accounts from (${FOUND_POSTS}) found`,
);

export async function loadPosts(
  reader: Reader,
  keys: PostKey[],
  withAuthors: boolean,
): Promise<Loaded<PostKey, PostFacts>> {
  const parts = keys.map(partsOf);
  const tenants = intArray(parts.map(([tenant]) => tenant));
  const ids = `{${parts.map(([, id]) => id).join()}}`;
  const { head, rows, accounts } = await only(reader.run(withAuthors ? postsAndAuthors : posts, [tenants, ids]));
  const values = new Map<PostKey, PostFacts>();
  for (const cells of rows) {
    const post = postOf(cells);
    values.set(postKey(cells[0], post.id), post);
  }
  return { head, values, accounts };
}

export function postOf(cells: PostCells): PostFacts {
  const [, digits, author, targets, key, type, text, media, data, edited, deleted, parent, thread, original, totals] =
    cells;
  const id = BigInt(digits);
  const replyTo = positionOrNull(parent);
  return {
    id,
    revision: nextRevision(),
    author,
    targets: targets ?? NO_TARGETS,
    type,
    hasMedia: media !== "[]",
    deleted,
    replyTo,
    thread: positionOrNull(thread),
    repostOf: positionOrNull(original),
    json: finishPost({ id, key, type, text, media, data, edited: positionOrNull(edited), replyTo }, totals ?? {}),
  };
}

function positionOrNull(digits: string | null): Position | null {
  return digits === null ? null : BigInt(digits);
}

export type RelationsRow = Relations & MarksRow;

/** Of the account `a`. */
const RELATIONS = /* sql */ `number account,
  greatest(follows_version, (select imported from fanline.tenants t where t.number = a.tenant)) version,
  to_json(array(select followee from fanline.follows where follower = number and active
    union all select number order by 1)) sources,
  to_json(array(select target from fanline.mutes where account = number order by 1)) muted,
  to_json(array(select target from fanline.blocks where account = number
    union all select account from fanline.blocks where target = number order by 1)) blocked,
  ${RECENT_MARKS_OF_NUMBER} marks`;

export function relationsOf({ account, version, sources, muted, blocked }: RelationsRow): Relations {
  return { account, version, sources, muted, blocked };
}

const relations = statement<RelationsRow>(
  `select ${HEAD} head, ${RELATIONS} from fanline.accounts a where number = any($1::int[])`,
);

export async function loadRelations(reader: Reader, numbers: number[]): Promise<Loaded<number, Relations>> {
  const rows = await reader.run(relations, [intArray(numbers)]);
  return { ...loadedFrom(rows, (row) => [row.account, relationsOf(row)]), marks: rows };
}

/** A tenant's number and a caller's id for an account, as a cache's key. */
export type AccountKey = `${number} ${string}`;

type NamedRow = { head: Position; key: AccountKey; cells: AccountCells };

const NAMED = `${HEAD} head, key, ${ACCOUNT_CELLS} cells`;
const NAMED_ACCOUNTS = /* sql */ `
  unnest($1::text[]) key cross join lateral (
    select * from fanline.accounts
    where tenant = split_part(key, ' ', 1)::int and id = substr(key, strpos(key, ' ') + 1) offset 0
  ) a`;

const accountNumbers = statement<NamedRow>(`select ${NAMED} from ${NAMED_ACCOUNTS}`);
const viewerNumbers = statement<NamedRow & RelationsRow>(`select ${NAMED}, ${RELATIONS} from ${NAMED_ACCOUNTS}`);

export async function loadAccountNumbers(reader: Reader, keys: AccountKey[]): Promise<Loaded<AccountKey, number>> {
  return numbersIn(await reader.run(accountNumbers, [keys]));
}

/** Brings the accounts' relations and marks along. */
export async function loadViewerNumbers(reader: Reader, keys: AccountKey[]): Promise<Loaded<AccountKey, number>> {
  const rows = await reader.run(viewerNumbers, [keys]);
  return { ...numbersIn(rows), relations: rows, marks: rows };
}

function numbersIn(rows: NamedRow[]): Loaded<AccountKey, number> {
  return { ...loadedFrom(rows, ({ key, cells }) => [key, cells[0]]), accounts: rows.map(({ cells }) => cells) };
}

const tenantNumbers = statement<{ head: Position; name: string; number: number }>(
  `select ${HEAD} head, name, number from fanline.tenants where name = any($1::text[])`,
);

export async function loadTenantNumbers(reader: Reader, names: string[]): Promise<Loaded<string, number>> {
  return loadedFrom(await reader.run(tenantNumbers, [names]), ({ name, number }) => [name, number]);
}
