/**
 * What is left to do after an erasure, which has already hidden everything. Each write is one small batch, so that live
 * writes never wait long for the log's lock, and is safe to repeat.
 */
import { REPLIES, REPOSTS } from "../core/changes.js";
import { logChange, write } from "./write.js";

export interface ErasedAccount {
  tenant: number;
  account: number;
}

const BATCH_ROWS = 500;

/** SQL that deletes a batch of a table's rows. */
function deleteSome(table: string, condition: string): string {
  return `delete from fanline.${table}
    where ctid = any(array(select ctid from fanline.${table} where ${condition} limit ${BATCH_ROWS}))`;
}

/** SQL that ends the write if any of these statements, run in turn, finds something to do. */
function firstOf(statements: string[]): string {
  return statements.map((one) => `${one}; exit write when found;`).join("\n");
}

/** SQL that takes the posts in the relation `posts` out of the index that feeds scan. */
function unindex(posts: string): string {
  return /* sql */ `delete from fanline.source_posts
    where ctid = any(array(
      select (select ctid from fanline.source_posts where source = each_source and post = p.id)
      from ${posts} p, unnest(p.author || p.targets) each_source
    ))`;
}

/** Tables whose rows belong to the account in the column `account`, and that nothing else counts or caches. */
const OWN_TABLES = ["hidden", "markers", "signals", "imported_posts"];
const TENANT_TABLES = ["post_counts", "post_signals", "ranking_models", "ranking_settings"];

/**
 * Turns the account's next posts into bare tombstones, which keep other people's threads connected.
 * Gives the last one's id, or null when there are no more.
 */
export const purgePosts = write<ErasedAccount & { after: string }, string | null>({
  name: "purge_posts",
  fields: "tenant int, account int, after bigint",
  declare: "ids bigint[]; counts json[];",
  body: /* sql */ `
    ids := array(select id from fanline.posts where author = w.account and id > w.after order by id limit ${BATCH_ROWS});
    exit write when cardinality(ids) = 0;

    with live as (select * from fanline.posts where tenant = w.tenant and id = any(ids) and not deleted),
    unindexed as (${unindex("live")})
    select array(
      select fanline.add_to_count(w.tenant, reply_to, '${REPLIES}', -count(*))
      from live where reply_to is not null group by reply_to
      union all
      select fanline.add_to_count(w.tenant, repost_of, '${REPOSTS}', -count(*))
      from live where repost_of is not null group by repost_of
    ) into counts;

    update fanline.posts set deleted = true, key = null, text = default, media = default, data = default,
      targets = default, edited = null, repost_of = null, type = case when reply_to is null then 'post' else 'reply' end
    where tenant = w.tenant and id = any(ids);
    delete from fanline.post_signals where tenant = w.tenant and post = any(ids);

    changes := changes || counts;
    ${logChange("'posts', w.tenant, ids::text[]")}
    result := to_json(ids[cardinality(ids)]::text);`,
});

/** Each table of ties, with the columns of its two ends. */
const TIES = [
  ["follows", "follower", "followee"],
  ["blocks", "account", "target"],
  ["mutes", "account", "target"],
] as const;

/** SQL that ends the write if it cuts any ties that have the account in the column `own`. */
function cutTies(table: string, own: string, other: string): string {
  return /* sql */ `
    with cut as (${deleteSome(table, `${own} = w.account`)} returning ${other})
    select array_agg(${other}) into others from cut;
    if others is not null then
      ${logChange("'relations', others || w.account")}
      exit write;
    end if;`;
}

/** Removes some of the account's other rows. Gives true when none were left. */
export const purgeAccountRows = write<ErasedAccount, true | null>({
  name: "purge_account_rows",
  fields: "tenant int, account int",
  declare: "others int[]; reacted bigint[]; counts json[];",
  body: /* sql */ `
    ${TIES.map(([table, from, to]) => cutTies(table, from, to) + cutTies(table, to, from)).join("")}

    with taken as (${deleteSome("reactions", "account = w.account")} returning post, kind)
    select array_agg(post), array_agg(fanline.add_to_count(w.tenant, post, kind, -1)) into reacted, counts from taken;
    if reacted is not null then
      changes := changes || counts;
      exit write;
    end if;

    ${firstOf(OWN_TABLES.map((table) => deleteSome(table, "account = w.account")))}
    delete from fanline.pulled_sources where source = w.account;
    ${logChange("'marks', array[w.account]")}
    result := 'true';`,
});

/**
 * Removes some of an erased tenant's rows. Gives true when none were left. An account goes only once it has no rows,
 * and no write adds any for an account that is gone. No request can reach the tenant's number, so only the end is
 * logged, with an empty list: the log's head is never pruned, and must not stay the entry that has the tenant's name.
 */
export const purgeTenantRows = write<{ tenant: number }, true | null>({
  name: "purge_tenant_rows",
  fields: "tenant int",
  declare: "members int[]; removed int;",
  body: /* sql */ `
    members := array(select number from fanline.accounts where tenant = w.tenant order by id limit ${BATCH_ROWS});

    with gone as (${deleteSome("posts", "author = any(members)")} returning id, author, targets),
    unindexed as (${unindex("gone")})
    select count(*) into removed from gone;
    exit write when removed > 0;

    ${firstOf([
      ...TIES.map(([table, from]) => deleteSome(table, `${from} = any(members)`)),
      ...["reactions", ...OWN_TABLES].map((table) => deleteSome(table, "account = any(members)")),
    ])}
    delete from fanline.pulled_sources where source = any(members);
    ${firstOf([
      "delete from fanline.accounts where number = any(members)",
      ...TENANT_TABLES.map((table) => deleteSome(table, "tenant = w.tenant")),
    ])}
    delete from fanline.tenants where number = w.tenant;
    ${logChange("'accounts', members")}
    result := 'true';`,
});

export const PURGE_WRITES = [purgePosts, purgeAccountRows, purgeTenantRows];
