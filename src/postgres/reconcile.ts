/** The truth that derived data is compared with. Each comparison is one statement, so it can't race a write. */
import { REPLIES, REPOSTS } from "../core/changes.js";
import type { Position } from "../core/positions.js";
import type { Timeline } from "../timelines/store.js";
import { only, type Sql } from "./database.js";
import { logChange, write } from "./write.js";

/** Each count that differs from its rows. Null when none does. */
export type Drift = [counter: string, stored: number, actual: number][] | null;

const ACCOUNT_COUNTS = Object.entries({
  followers: "followee = a.number and active",
  following: "follower = a.number and active",
  requested: "follower = a.number and not active",
}).map(([column, condition]) => ({ column, actual: `(select count(*) from fanline.follows where ${condition})` }));

/** SQL for the true counts of one post, as rows of `(counter, actual)`. */
function countsOf(tenant: string, post: string): string {
  return /* sql */ `
    select kind counter, count(*) actual from fanline.reactions where tenant = ${tenant} and post = ${post} group by kind
    union all
    select '${REPLIES}', count(*) from fanline.posts where tenant = ${tenant} and reply_to = ${post} and not deleted
    union all
    select '${REPOSTS}', count(*) from fanline.posts where tenant = ${tenant} and repost_of = ${post} and not deleted`;
}

export interface CheckedAccount {
  number: number;
  id: string;
  /** Null for an erased tenant, whose rows are on their way out. */
  tenant: string | null;
  drift: Drift;
}

export function checkAccounts(sql: Sql, from: number, count: number): Promise<CheckedAccount[]> {
  const counts = ACCOUNT_COUNTS.map(({ column, actual }) => `('${column}', a.${column}, ${actual})`);
  return sql.query<CheckedAccount>(
    `select number, id, (select name from fanline.tenants t where t.number = a.tenant) tenant, (
      select json_agg(json_build_array(counter, stored, actual))
      from (values ${counts.join()}) counts(counter, stored, actual) where stored <> actual
    ) drift
    from (select * from fanline.accounts where number >= $1 order by number limit $2) a order by number`,
    [from, count],
  );
}

export interface PostPlace {
  tenantNumber: number;
  id: Position;
}

export interface CheckedPost extends PostPlace {
  tenant: string | null;
  drift: Drift;
}

export function checkPosts(sql: Sql, from: PostPlace, count: number): Promise<CheckedPost[]> {
  return sql.query<CheckedPost>(
    `select p.tenant "tenantNumber", id, (select name from fanline.tenants t where t.number = p.tenant) tenant, (
      select json_agg(json_build_array(counter, stored, actual) order by counter) from (
        select counter, sum(stored) stored, sum(actual) actual from (
          select counter, actual, 0 stored from (${countsOf("p.tenant", "p.id")}) truth
          union all
          select counter, 0, value from fanline.post_counts where tenant = p.tenant and post = p.id
        ) sides group by counter
      ) counts where stored <> actual and not p.deleted
    ) drift
    from (
      select tenant, id, deleted from fanline.posts where (tenant, id) >= ($1::int, $2::bigint) order by tenant, id limit $3
    ) p order by p.tenant, id`,
    [from.tenantNumber, from.id, count],
  );
}

export interface SampleStart extends PostPlace {
  account: number;
}

/** A random account, and a random time among its tenant's posts. Undefined while there are no accounts. */
export async function randomStart(sql: Sql): Promise<SampleStart | undefined> {
  const [start] = await sql.query<SampleStart>(`
    select number account, tenant "tenantNumber", (
      select coalesce(min(id) + floor(random()::numeric * (max(id) - min(id)))::bigint, 0)
      from fanline.posts where tenant = a.tenant
    ) id
    from (
      select number, tenant from fanline.accounts
      where number >= (select floor(random() * max(number))::int from fanline.accounts) order by number limit 1
    ) a`);
  return start;
}

export interface TimelineTruth {
  /** The version that a timeline must have to be used. Null once the account is gone. */
  version: Position | null;
  /** Posts that the timeline claims to hold and doesn't, and that no read would pull. */
  missing: Position[];
  /** Ids in it that are no post of the reader's sources. A deleted post may stay, since reads drop it. */
  strays: Position[];
}

export function compareTimeline(sql: Sql, reader: number, { run, built, ceiling }: Timeline): Promise<TimelineTruth> {
  // If a source has more posts in range than the timeline has ids, one more is enough to show a hole.
  const postsOf = (above: string, upTo: string): string =>
    `(select post from fanline.source_posts where source = s.source and post > ${above} and post <= ${upTo}
      order by post desc limit cardinality($2::bigint[]) + 1)`;
  return only(
    sql.query<TimelineTruth>(
      `with sources as materialized (
        select source, coalesce((select newest from fanline.pulled_sources p where p.source = own.source), 0) pulled
        from (select followee from fanline.follows where follower = $1 and active union all select $1::int) own(source)
      ), claimed as materialized (
        select post from sources s cross join lateral (
          ${postsOf("$3::bigint", "$4::bigint")}
          union all
          ${postsOf("greatest($3::bigint, $4::bigint, s.pulled)", "$5::bigint")}
        ) posts
      )
      select
        (select greatest(follows_version, imported) from fanline.accounts a join fanline.tenants t on t.number = a.tenant
          where a.number = $1) version,
        array(
          select post from (select post from claimed except select unnest($2::bigint[])) absent
          where post <= $4::bigint or not exists (
            select from sources s join fanline.source_posts p using (source) where p.post = absent.post and s.pulled >= p.post
          )
          order by post desc
        ) missing,
        array(
          select held from (select unnest($2::bigint[]) except select post from claimed) unclaimed(held)
          where not exists (
            select from fanline.posts
            where tenant = (select tenant from fanline.accounts where number = $1) and id = held
              and (deleted or (author || targets) && array(select source from sources))
          )
          order by held desc
        ) strays`,
      [reader, `{${run.ids.join()}}`, run.floor, built, ceiling],
    ),
  );
}

/** These count again under the log's lock, so they are right whatever has happened since the check. */
export const recountAccount = write<{ account: number }>({
  name: "recount_account",
  fields: "account int",
  body: /* sql */ `
    update fanline.accounts a set ${ACCOUNT_COUNTS.map(({ column, actual }) => `${column} = ${actual}`).join()}
    where number = w.account;
    ${logChange("'accounts', array[w.account]")}`,
});

export const recountPost = write<{ tenant: number; id: string }>({
  name: "recount_post",
  fields: "tenant int, id bigint",
  body: /* sql */ `
    delete from fanline.post_counts where tenant = w.tenant and post = w.id;
    insert into fanline.post_counts (tenant, post, counter, value)
    select w.tenant, w.id, counter, actual from (${countsOf("w.tenant", "w.id")}) truth where actual > 0;
    ${logChange("'posts', w.tenant, array[w.id::text]")}`,
});

export const RECONCILE_WRITES = [recountAccount, recountPost];
