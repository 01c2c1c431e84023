/** The facts that ranking reads while serving. Each query reads a bounded number of rows, by index. */

import type { Tenant } from "../../core/facts.js";
import { type Position, SEQUENCE_BITS } from "../../core/positions.js";
import {
  ACTION_KINDS,
  type ActionKind,
  type Activity,
  NOBODY,
  RECENT_ACTIONS,
  RECENT_ENGAGEMENTS,
} from "../../ranking/facts.js";
import { only, type Reader, statement } from "../database.js";

/** How many of a viewer's newest impressions are remembered as seen. */
const RECENT_IMPRESSIONS = 1000;

const KIND_ORDER = `array_position(array['${ACTION_KINDS.join("', '")}'], kind::text)`;

function newestSignals(kind: string, limit: number): string {
  return /* sql */ `(select kind, created, subject from fanline.signals
    where account = $1 and kind = '${kind}' order by created desc limit ${limit})`;
}

export interface ActionRow {
  kind: ActionKind;
  created: Position;
  /** A post, or for a visit an account. */
  subject: bigint;
}

const ACTIONS = statement<ActionRow>(/* sql */ `
  select * from (
    (select 'reaction' collate "C" as kind, created, post as subject from fanline.reactions
      where account = $1 order by created desc limit ${RECENT_ACTIONS})
    union all
    (select 'hide', created, post from fanline.hidden where account = $1 order by created desc limit ${RECENT_ACTIONS})
    union all ${newestSignals("click", RECENT_ACTIONS)}
    union all ${newestSignals("visit", RECENT_ACTIONS)}
    union all
    select kind, id, subject
    from (select * from fanline.posts where author = $1 order by id desc limit ${RECENT_ACTIONS}) own,
      lateral (values ('post', case when repost_of is null then id end), ('reply', reply_to), ('repost', repost_of))
        parts (kind, subject)
    where subject is not null and not deleted
  ) actions
  order by created >> ${SEQUENCE_BITS} desc, ${KIND_ORDER} desc, subject desc limit ${RECENT_ACTIONS}`);

/** Newest first. Their posts may be deleted, or closed to the viewer. */
export function loadActions(database: Reader, viewer: number): Promise<ActionRow[]> {
  return database.run(ACTIONS, [viewer]);
}

const VIEWER = statement<Tenant & { impressions: Position[] }>(/* sql */ `
  select t.number, t.name, array(select subject from ${newestSignals("impression", RECENT_IMPRESSIONS)} s) as impressions
  from fanline.accounts a join fanline.tenants t on t.number = a.tenant where a.number = $1`);

export async function loadViewer(
  database: Reader,
  viewer: number,
): Promise<{ tenant: Tenant; impressions: Position[] }> {
  const { impressions, ...tenant } = await only(database.run(VIEWER, [viewer]));
  return { tenant, impressions };
}

/**
 * SQL for the `account` and `created` of the newest engagements with a post of the tenant `$1`, newest first. A reply or
 * repost with a `to` may be closed even to its author's followers, so it names no account.
 */
export function newestEngagements(post: string): string {
  const postsThat = (
    column: string,
  ): string => /* sql */ `(select case when targets = '{}' then author end, id from fanline.posts
    where tenant = $1 and ${column} = ${post} and not deleted order by id desc limit ${RECENT_ENGAGEMENTS})`;
  return /* sql */ `(
    (select account, created from fanline.reactions
      where tenant = $1 and post = ${post} order by created desc limit ${RECENT_ENGAGEMENTS})
    union all ${postsThat("reply_to")}
    union all ${postsThat("repost_of")}
    order by created desc limit ${RECENT_ENGAGEMENTS}
  ) engagements`;
}

const ACTIVITY = statement<{ activities: Activity[] }>(/* sql */ `
  select json_agg(json_build_object(
    'recent', case when engaged then array_to_json(array(
      select unnest(array[created >> ${SEQUENCE_BITS}, coalesce(account, ${NOBODY})]) from ${newestEngagements("asked.post")}
    )) else '[]' end,
    'impressions', coalesce(impressions, 0),
    'clicks', coalesce(clicks, 0)
  ) order by place) as activities
  from unnest($2::bigint[], $3::boolean[]) with ordinality asked (post, engaged, place)
  left join lateral (select * from fanline.post_signals where tenant = $1 and post = asked.post limit 1) s on true`);

/** In the order of `posts`. Engagements are looked for only where the counts say that there are some. */
export async function loadActivity(
  database: Reader,
  tenant: number,
  posts: { id: Position; engaged: boolean }[],
): Promise<Activity[]> {
  const [row] = await database.run(ACTIVITY, [tenant, posts.map(({ id }) => id), posts.map(({ engaged }) => engaged)]);
  return row?.activities ?? [];
}
