import type { Data, Media } from "../contract/schemas.js";
import { REPLIES, REPOSTS } from "../core/changes.js";
import type { PostFacts } from "../core/facts.js";
import { type Position, SEQUENCE_BITS } from "../core/positions.js";
import { isLive } from "./accounts.js";
import { postOf } from "./facts.js";
import { groupWrite } from "./write.js";

export interface NewPost {
  tenant: number;
  author: number;
  targets: number[];
  key: string | undefined;
  type: string;
  text: string;
  media: Media[];
  data: Data;
  reply_to: string | undefined;
  thread: string | undefined;
  repost_of: string | undefined;
  /** A source is pulled when it has more followers than this, or more posts in this hour than `pull_rate`. */
  pull_above: number;
  pull_rate: number;
}

/** A post as it is once written, before anything else has happened to it. */
export function freshPost(id: Position, post: NewPost): PostFacts {
  const { tenant, author, targets, key = null, type, text, reply_to = null, thread = null, repost_of = null } = post;
  const content = [key, type, text, JSON.stringify(post.media), JSON.stringify(post.data)] as const;
  return postOf([tenant, String(id), author, targets, ...content, null, false, reply_to, thread, repost_of, null]);
}

/** Null when the author has been erased. */
export type Published = [outcome: "created" | "replayed" | "deleted", id: string] | null;

export const publish = groupWrite<NewPost, Published>({
  name: "publish",
  fields: `tenant int, author int, targets int[], key text, type text, text text, media json, data json,
    reply_to bigint, thread bigint, repost_of bigint, pull_above int, pull_rate int`,
  declare: `created int; hour int := (first >> ${SEQUENCE_BITS}) / 3600000;`,
  body: /* sql */ `
    with input as materialized (select * from $inputs inputs),
    inserted as (
      insert into fanline.posts (id, tenant, author, targets, key, type, text, media, data, reply_to, thread, repost_of)
      select at, tenant, author, targets, key, type, text, media, data, reply_to, thread, repost_of
      from input where (select ${isLive("input.author")} offset 0)
      on conflict do nothing
      returning id, tenant, author, targets, type, reply_to, repost_of
    ),
    indexed as (
      insert into fanline.source_posts (source, post, type)
      select unnest(author || targets), id, type from inserted where reply_to is null
      returning source, post
    ),
    sources as (
      update fanline.accounts a
      set posting_hour = hour, posts_in_hour = case when posting_hour = hour then posts_in_hour else 0 end + cardinality(posts)
      from (select source, array_agg(post order by post) posts from indexed group by source) s,
        (select pull_above, pull_rate from input limit 1) rule
      where a.number = s.source
      returning tenant, source, posts, followers, followers > pull_above or posts_in_hour > pull_rate pulled
    ),
    marked as (
      insert into fanline.pulled_sources (source, newest)
      select source, posts[cardinality(posts)] from sources where pulled
      on conflict (source) do update set newest = excluded.newest
    )
    select
      (select count(*) from inserted),
      (select count(*) from inserted where reply_to is null),
      array(
        select json_build_array('published', tenant, post::text, source, followers, pulled)
        from sources, unnest(posts) post order by post
      ) || array(
        select fanline.add_to_count(tenant, reply_to, '${REPLIES}', count(*))
        from inserted where reply_to is not null group by tenant, reply_to
        union all
        select fanline.add_to_count(tenant, repost_of, '${REPOSTS}', count(*))
        from inserted where repost_of is not null group by tenant, repost_of
        union all
        select json_build_array('marks', array_agg(author)) from inserted where repost_of is not null having count(*) > 0
      )
    into created, published, changes;

    if created = size then
      results := array(select json_build_array('created', id::text) from generate_series(first, first + size - 1) id);
    else
      results := array(
        select coalesce(
          (select json_build_array('created', id::text) from fanline.posts where tenant = i.tenant and id = i.at),
          (select json_build_array(case when deleted then 'deleted' else 'replayed' end, id::text)
            from fanline.posts where author = i.author and key = i.key),
          (select json_build_array('replayed', id::text)
            from fanline.posts where author = i.author and repost_of = i.repost_of and not deleted)
        ) from $inputs i order by at
      );
    end if;`,
});
