/**
 * Keyset queries for the lists that are not feeds. Each takes what it lists, then the place of the last row seen
 * (two numbers, or nulls at the start), and then a limit.
 */
import { MAX_POSITION } from "../core/positions.js";
import { type Statement, statement } from "./database.js";

export interface ListRow {
  place: [bigint, bigint];
}

export interface AccountRow extends ListRow {
  account: number;
}

export interface PostRow extends ListRow {
  post: bigint;
}

function newestTies(table: string, listed: string, condition: string): Statement<AccountRow> {
  return statement(`
    select array[created, ${listed}] place, ${listed} account from fanline.${table}
    where ${condition} and (created, ${listed}) < (coalesce($2::bigint, ${MAX_POSITION}), coalesce($3::int, 0))
    order by created desc, ${listed} desc limit $4`);
}

export const ties = {
  followers: newestTies("follows", "follower", "followee = $1 and active"),
  requests: newestTies("follows", "follower", "followee = $1 and not active"),
  following: newestTies("follows", "followee", "follower = $1 and active"),
  blocked: newestTies("blocks", "target", "account = $1 and target > 0"),
  muted: newestTies("mutes", "target", "account = $1 and target > 0"),
};

/** For lists that are ordered by one number. */
function placeOf(column: string, secondParameter: string): string {
  return `array[${column}, coalesce(${secondParameter}::bigint, 0)] place`;
}

export const reposts = statement<AccountRow & PostRow>(`
  select ${placeOf("id", "$4")}, id post, author account from fanline.posts
  where tenant = $1 and repost_of = $2 and not deleted and id < coalesce($3::bigint, ${MAX_POSITION})
  order by id desc limit $5`);

export const reactors = statement<AccountRow & { kinds: string[] }>(`
  select ${placeOf("account", "$4")}, account, json_agg(kind order by kind) kinds from fanline.reactions
  where tenant = $1 and post = $2 and account > coalesce($3::int, 0)
  group by account order by account limit $5`);

/** The row comparison leaves the planner no choice but the index by kind. */
export const reactorsOfKind = statement<AccountRow & { kinds: string[] }>(`
  select ${placeOf("account", "$5")}, account,
    (select json_agg(kind order by kind) from fanline.reactions where account = r.account and post = r.post) kinds
  from fanline.reactions r
  where tenant = $1 and post = $2 and (kind, account) > ($3, coalesce($4::int, 0)) and kind <= $3
  order by kind, account limit $6`);

function oldestPosts(posts: string): Statement<PostRow> {
  return statement(`
    select ${placeOf("id", "$4")}, id post from (${posts}) p
    where not deleted and id > coalesce($3::bigint, 0) order by id limit $5`);
}

const DIRECT_REPLIES = "select id, deleted from fanline.posts where tenant = $1 and reply_to = $2";

export const directReplies = oldestPosts(DIRECT_REPLIES);
export const wholeThread = oldestPosts("select id, deleted from fanline.posts where tenant = $1 and thread = $2");
export const subThread = oldestPosts(`
  with recursive below as (
    ${DIRECT_REPLIES}
    union all
    select reply.* from below cross join lateral (
      select id, deleted from fanline.posts where tenant = $1 and reply_to = below.id offset 0
    ) reply
  ) select * from below`);

export const tenants = statement<ListRow & { name: string }>(`
  select ${placeOf("number", "$2")}, name from fanline.tenants
  where name is not null and number > coalesce($1::int, 0) order by number limit $3`);
