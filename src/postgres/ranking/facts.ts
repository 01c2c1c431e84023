/** The facts that ranking reads while serving. Each query reads a bounded number of rows, by index. */
import { type Position, SEQUENCE_BITS, timeMsOf } from "../../core/positions.js";
import {
  ACTION_KINDS,
  type Action,
  type ActionKind,
  type Activity,
  type ContentFields,
  contentOf,
  READ_CHARACTERS,
  RECENT_ACTIONS,
  RECENT_ENGAGEMENTS,
} from "../../ranking/facts.js";
import { only, type Reader, statement } from "../database.js";

/** How many of a viewer's newest impressions are remembered as seen. */
const RECENT_IMPRESSIONS = 1000;

/** The `ContentFields` of a post called `p`. */
export const CONTENT = `p.author, p.type, json_array_length(p.media) > 0, left(p.text, ${READ_CHARACTERS})`;
const KIND_ORDER = `array_position(array['${ACTION_KINDS.join("', '")}'], kind::text)`;

function newestSignals(kind: string, limit: number): string {
  return /* sql */ `(select kind, created, subject from fanline.signals
    where account = $1 and kind = '${kind}' order by created desc limit ${limit})`;
}

const ACTIONS = statement<{
  kind: ActionKind;
  created: Position;
  subject: bigint;
  content: ContentFields | null;
}>(/* sql */ `
  select * from (
    select *, case when kind <> 'visit' then (
      select json_build_array(${CONTENT}) from fanline.posts p
      where tenant = (select tenant from fanline.accounts where number = $1) and id = subject and not deleted
    ) end as content
    from (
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
    order by created >> ${SEQUENCE_BITS} desc, ${KIND_ORDER} desc, subject desc limit ${RECENT_ACTIONS}
  ) newest where kind = 'visit' or content is not null`);

/** Newest first, each with the id of the post that it concerns. */
export async function loadActions(database: Reader, viewer: number): Promise<(Action & { subject: bigint })[]> {
  return (await database.run(ACTIONS, [viewer])).map(({ kind, created, subject, content }) => ({
    kind,
    subject,
    atMs: timeMsOf(created),
    target: content ? content[0] : Number(subject),
    post: content ? contentOf(timeMsOf(subject), ...content) : undefined,
  }));
}

const IMPRESSIONS = statement<{ posts: bigint[] }>(/* sql */ `
  select array(select subject from fanline.signals
    where account = $1 and kind = 'impression' order by created desc limit ${RECENT_IMPRESSIONS}) as posts`);

export async function loadImpressions(database: Reader, viewer: number): Promise<bigint[]> {
  return (await only(database.run(IMPRESSIONS, [viewer]))).posts;
}

function newestPostsThat(column: string): string {
  return /* sql */ `(select author, id from fanline.posts
    where tenant = $1 and ${column} = asked.post and not deleted order by id desc limit ${RECENT_ENGAGEMENTS})`;
}

const ACTIVITY = statement<{ activities: Activity[] }>(/* sql */ `
  select json_agg(json_build_object(
    'recent', case when engaged then array_to_json(array(
      select unnest(array[created >> ${SEQUENCE_BITS}, account]) from (
        (select account, created from fanline.reactions
          where tenant = $1 and post = asked.post order by created desc limit ${RECENT_ENGAGEMENTS})
        union all ${newestPostsThat("reply_to")}
        union all ${newestPostsThat("repost_of")}
        order by created desc limit ${RECENT_ENGAGEMENTS}
      ) engagements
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
