/** Writes a chunk of planned posts. None is logged as published, so none is fanned out or sends an event. */

import { REPLIES, REPOSTS } from "../../core/changes.js";
import { SEQUENCE_BITS } from "../../core/positions.js";
import { logChange } from "../write.js";
import { NEEDS_NO_ORDER, planPosts } from "./post-plan.js";
import { chunkWrite, findErased, logAny, type Step, TAKE_TURN } from "./step.js";

/** Moves counts by the rows of `steps` (post, counter, step), and logs the posts. Needs the variable `counted`. */
export function moveCounts(steps: string): string {
  return /* sql */ `
    with moved as (
      insert into fanline.post_counts as total (tenant, post, counter, value)
      select w.tenant, post, counter, sum(step) from (${steps}) steps (post, counter, step) group by post, counter
      on conflict (tenant, post, counter) do update set value = total.value + excluded.value
      returning post
    )
    select array_agg(distinct post)::text[] into counted from moved;
    ${logAny("'posts', w.tenant", "counted")}`;
}

/** Counts, or uncounts, the replies and reposts among the rows of `posts`. */
function countLinks(posts: string, step: number): string {
  return /* sql */ `
    ${moveCounts(`
      select coalesce(reply_to, repost_of), case when reply_to is null then '${REPOSTS}' else '${REPLIES}' end, ${step}
      from ${posts} and coalesce(reply_to, repost_of) is not null`)}
    numbers := array(select distinct author from ${posts} and repost_of is not null);
    ${logAny("'marks'", "numbers")}`;
}

/** `before` holds the rows as they were. A post that is in other feeds than before counts as put into the past. */
const OVERWRITE = /* sql */ `
  before := array(
    select p from $chunk, lateral (select * from fanline.posts where tenant = w.tenant and id = c.id limit 1) found,
      lateral (select row(found.*)::fanline.posts as p) whole
    where c.known and not found.deleted and found.author <> all(gone));
  if cardinality(before) > 0 then
    update fanline.posts p
    set deleted = c.deleted, type = coalesce(c.type, p.type),
      targets = case when c.deleted then p.targets else coalesce(c.targets::int[], p.targets) end,
      text = case when c.deleted or p.repost_of is not null then '' else coalesce(c.text, p.text) end,
      media = case when c.deleted or p.repost_of is not null then '[]' else coalesce(c.media, p.media) end,
      data = case when c.deleted or p.repost_of is not null then '{}' else coalesce(c.data, p.data) end,
      edited = case when c.deleted then p.edited else coalesce(c.edited, w.at) end
    from $chunk where c.known and p.tenant = w.tenant and p.id = c.id and not p.deleted and p.author <> all(gone);
    get diagnostics applied = row_count;
    ${logChange("'posts', w.tenant, array(select id::text from unnest(before))")}
    ${countLinks("unnest(before) old where id = any(array(select c.id from $chunk where c.deleted))", -1)}

    with sources as (
      select old.id, source, now.type, source = any(old.author || old.targets) as held,
        source = any(now.author || now.targets) and not now.deleted as holds, now.deleted, now.type <> old.type as retyped
      from unnest(before) old,
        lateral (select * from fanline.posts where tenant = w.tenant and id = old.id limit 1) now,
        lateral (select distinct unnest(old.author || old.targets || now.targets) as source) either
      where old.reply_to is null
    ), removed as (
      delete from fanline.source_posts p using sources s where not s.holds and p.source = s.source and p.post = s.id
    ), retyped as (
      update fanline.source_posts p set type = s.type
      from sources s where s.holds and s.retyped and p.source = s.source and p.post = s.id
    ), added as (
      insert into fanline.source_posts (post, source, type) select id, source, type from sources where holds and not held
    )
    select exists (select from sources where held <> holds and not deleted) into rewritten;
  end if;`;

const TYPE = /* sql */ `coalesce(c.type,
  case when c.reply_to is not null then 'reply' when c.repost_of is not null then 'repost' else 'post' end)`;

const INSERT = /* sql */ `
  stale := w.at <= any(id_) or gone <> '{}' and exists (
    select from $chunk(author, known, deleted) where not c.known and not c.deleted and c.author = any(gone));
  exit inserting when stale;
  insert into fanline.posts
    (tenant, id, author, key, reply_to, thread, repost_of, edited, deleted, targets, type, text, media, data)
  select w.tenant, c.id, c.author, c.key, c.reply_to, c.thread, c.repost_of, c.edited, c.deleted,
    coalesce(c.targets::int[], '{}'), ${TYPE},
    case when c.deleted then '' else coalesce(c.text, '') end,
    case when c.deleted then '[]' else coalesce(c.media, '[]') end,
    case when c.deleted then '{}' else coalesce(c.data, '{}') end
  from $chunk where not c.known;
  get diagnostics added = row_count;

  if array_remove(digest_, null) <> '{}' then
    insert into fanline.imported_posts (post, account, digest)
    select c.id, c.author, c.digest from $chunk(id, author, digest, known) where not c.known and c.digest is not null;
  end if;

  insert into fanline.source_posts (post, source, type)
  select c.id, unnest(c.author || c.targets::int[]), ${TYPE}
  from $chunk(id, author, targets, type, known, deleted, reply_to, repost_of)
  where not c.known and not c.deleted and c.reply_to is null;
  rewritten := rewritten or found;
  applied := applied + added;
  if 0 < any(reply_to_ || repost_of_) then
    ${countLinks("$chunk(author, known, deleted, reply_to, repost_of) where not c.known and not c.deleted", 1)}
  end if;`;

export const posts: Step = {
  name: "post",
  plan: planPosts,
  independent: NEEDS_NO_ORDER,
  given: /* sql */ `coalesce(s.given, (
    select to_json(r)::text from (
      select 'post' as record, s.author, s.key, s.type, s.text, s.media, s.data, s.targets as to, s.deleted,
        to_timestamp(s.ms / 1000.0) as "createdAt", to_timestamp((s.edited >> ${SEQUENCE_BITS}) / 1000.0) as "editedAt"
    ) r))`,
  write: chunkWrite({
    name: "posts",
    columns: {
      id: "bigint",
      author: "int",
      known: "boolean",
      key: "text",
      digest: "uuid",
      reply_to: "bigint",
      thread: "bigint",
      repost_of: "bigint",
      edited: "bigint",
      deleted: "boolean",
      targets: "text",
      type: "text",
      text: "text",
      media: "json",
      data: "json",
    },
    shares: true,
    declare: "before fanline.posts[]; counted text[]; added int; rewritten boolean := false;",
    body: /* sql */ `
      ${findErased("author_")}
      if true = any(known_) then ${OVERWRITE} end if;
      <<inserting>> begin
        ${INSERT}
      exception when unique_violation then
        stale := true;
      end;
      ${TAKE_TURN}
      if rewritten then
        update fanline.tenants set imported = w.at where number = w.tenant;
        ${logChange("'imported', w.tenant")}
      end if;`,
  }),
};
