/**
 * Gives each staged post its id and its place in a thread.
 *
 * A post's time is its id. Live posts count up from the start of their millisecond, so a post without an id takes the
 * next free one in the upper half of its own, in the order of the file. Another import may take that id first; the
 * write then reports the plan stale.
 */
import { SEQUENCE_BITS } from "../../core/positions.js";
import { derive, mergeRepeats, type PlanOptions } from "./step.js";

const UPPER_HALF = 2 ** 19;
const BYTES_PER_COST = 200;

/** Joins `ref.id`, the post that the staged row `s` refers to, if there is one. The import's own posts come first. */
export function joinReference(tenant: number): string {
  const staged = "select case when verdict is null then id end as id from work.post_ids where not repeated";
  return /* sql */ `
    left join work.names ref_owner on ref_owner.id = s.ref_author
    left join lateral (
      ${staged} and author = ref_owner.number and key = s.ref_key
      union all ${staged} and given = s.ref_id
      union all select id from fanline.posts where author = ref_owner.number and key = s.ref_key
      union all select id from fanline.posts where tenant = ${tenant} and id = s.ref_id
      limit 1
    ) ref on true`;
}

export function joinPost(tenant: number, id: string, alias: string): string {
  return `left join lateral (select * from fanline.posts where tenant = ${tenant} and id = ${id} limit 1) ${alias} on true`;
}

/** A post is `known` by its key, its digest or its id. Of rows that repeat one another, a deletion wins, and then an export's. */
function identify({ tenant, postsMayExist }: PlanOptions): string {
  return derive(
    "post_ids",
    /* sql */ `
    with looked_up as (
      select s.line, s.ms, s.key, s.digest, s.id as given, s.deleted, a.number as author, a.posts_erased as erased,
        case when ${postsMayExist} and a.posted then (
          select id from fanline.posts where author = a.number and key = s.key
          union all select post from fanline.imported_posts where account = a.number and digest = s.digest
          limit 1
        ) end as named,
        case when ${postsMayExist} and s.id is not null then (
          select (author <> a.number or key <> s.key) is true from fanline.posts where tenant = ${tenant} and id = s.id
        ) end as held_by_another
      from work.post s join work.names a on a.id = s.author offset 0
    ), found as (
      select line, ms, key, given, deleted, author, erased,
        coalesce(named, case when held_by_another is not null then given end) as known,
        named is null and held_by_another as taken,
        row_number() over (
          partition by author, key, digest, case when key is null and digest is null then given end
          order by deleted desc, key is null and given is null, line rows unbounded preceding
        ) > 1 as repeated
      from looked_up
    ), numbered as (
      select *, coalesce(known, given, greatest(
          (ms << ${SEQUENCE_BITS}) + ${UPPER_HALF - 1},
          max(given) over whole_moment,
          case when ms >= (select min(id) >> ${SEQUENCE_BITS} from fanline.posts where tenant = ${tenant}) then (
            select id from fanline.posts where tenant = ${tenant} and id >= ms << ${SEQUENCE_BITS} and id < (ms + 1) << ${SEQUENCE_BITS}
            order by id desc limit 1
          ) end
        ) + count(*) filter (where known is null and given is null and not repeated) over moment) as id,
        known is null and given is null and count(*) over whole_moment > 1 as tied
      from found window moment as (partition by ms order by line),
        whole_moment as (moment rows between unbounded preceding and unbounded following)
    )
    select line, id, given, author, key, deleted, repeated, tied, known is not null as known,
      case
        when repeated then 'repeat'
        when taken then 'id_taken'
        when known is not null then null
        when erased and not (deleted and given is not null) then 'erased'
        when id >> ${SEQUENCE_BITS} <> ms then 'crowded'
        when id >= (select greatest(fanline.clock_position(), max(position) + 1) from fanline.log) then 'future'
      end as verdict
    from numbered`,
  );
}

/** Rows that differ in their keys can still come to one id. */
const SETTLE_SHARED_IDS = /* sql */ `
  update work.post_ids p
  set verdict = case when shared.authors = 1 and shared.keys <= 1 then 'repeat' else 'id_taken' end, repeated = true
  from (
    select id, (array_agg(line order by deleted desc, line))[1] as winner,
      count(distinct author) as authors, count(distinct key) as keys
    from work.post_ids
    where verdict is null and id in (select id from work.post_ids where verdict is null group by id having count(*) > 1)
    group by id
  ) shared
  where exists (select from work.post where id is not null)
    and p.id = shared.id and p.verdict is null and p.line <> shared.winner`;

/**
 * Walks down from posts that need no other. Acting on a repost acts on its original, so `onto` is what a row replies
 * to or reposts in the end, and `root` is the first post of that one's thread. What the walk misses has no footing.
 */
function link({ tenant, update }: PlanOptions): string[] {
  return [
    derive(
      "links",
      /* sql */ `
      select p.id, p.author, p.deleted, s.line, s.link, ref.id as parent
      from work.post s join work.post_ids p using (line) ${joinReference(tenant)}
      where s.link is not null and p.verdict is null and not p.known`,
    ),
    "create index on work.links (parent)",
    derive(
      "linked",
      /* sql */ `
      with recursive walk as (
        select l.*, 1 as depth, coalesce(old.repost_of, l.parent) as onto,
          coalesce(original.thread, original.id, old.thread, l.parent) as root
        from work.links l ${joinPost(tenant, "l.parent", "old")} ${joinPost(tenant, "old.repost_of", "original")}
        where l.parent is not null and not exists (select from work.links above where above.id = l.parent)
        union all
        select l.*, depth + 1, case walk.link when 'repost' then onto else walk.id end, root
        from walk, lateral (select * from work.links where parent = walk.id offset 0) l
      )
      select id, line, link, depth, onto, root, link = 'repost' and not deleted and (
        row_number() over (partition by author, onto, link, deleted order by line) > 1 or exists (
          select from fanline.posts r
          where r.author = walk.author and r.repost_of = onto and not r.deleted
            and r.id not in (select id from work.post_ids where ${update} and known and deleted and verdict is null)
          offset 0
        )) as reposted
      from walk`,
    ),
    /* sql */ `
    update work.post_ids set verdict = 'missing'
    where line in (select line from work.links l where not exists (select from work.linked where line = l.line))`,
  ];
}

/**
 * Posts that exist go first, since deleting a repost makes room for another; then each post after its parent. Within
 * that they go by author, as most indexes do. Posts that share a millisecond go by id instead, so that they keep the
 * order of the file even if the import is killed and run again.
 */
function order({ tenant, update }: PlanOptions): string {
  return derive(
    "post_plan",
    /* sql */ `
    select *, sum(cost) over (order by lane, id, line rows unbounded preceding) as place
    from (
      select s.line, p.id, p.author, p.known, s.key, s.digest, s.edited, s.deleted, s.type, s.text, s.media, s.data,
        named.targets,
        case when p.known then -1 else (coalesce(l.depth, 0)::bigint << 32) + case when p.tied then 0 else p.author end end
          as lane,
        case l.link when 'reply' then l.onto end as reply_to,
        case l.link when 'reply' then l.root end as thread,
        case l.link when 'repost' then l.onto end as repost_of,
        case when p.known then 6 else 2 end + coalesce(cardinality(named.targets), 0)
          + (coalesce(octet_length(s.text), 0) + coalesce(octet_length(s.media::text), 0)
            + coalesce(octet_length(s.data::text), 0)) / ${BYTES_PER_COST} as cost,
        case
          when p.verdict = 'missing' and exists (select from work.names where id = s.ref_author and posts_erased offset 0)
            then 'erased'
          when p.verdict is not null then p.verdict
          when l.reposted then 'repeat'
          when not p.known then null
          when ${!update} then 'exists'
          else (
            select case
              when old.deleted then 'deleted'
              when s.deleted then null
              when coalesce(s.type = old.type, true) and coalesce(named.targets = old.targets, true) and (
                old.repost_of is not null or coalesce(s.text = old.text, true)
                and coalesce(s.media::jsonb = old.media::jsonb, true) and coalesce(s.data::jsonb = old.data::jsonb, true)
              ) then 'exists'
            end from fanline.posts old where tenant = ${tenant} and id = p.id
          )
        end as verdict
      from work.post s join work.post_ids p using (line) left join work.linked l using (line)
      left join (
        select line, array(
          select (select number from work.names where id = target) from json_array_elements_text(targets) target
        ) as targets from work.post where targets is not null offset 0
      ) named using (line)
    ) judged`,
  );
}

/** Posts that are new, alone in their millisecond, and neither replies nor reposts. */
export const NEEDS_NO_ORDER = `lane between 1 and ${2 ** 32 - 1}`;

export function planPosts(options: PlanOptions): string[] {
  const fields = ["edited", "type", "text", "media", "data", "targets"];
  return [
    ...(options.update
      ? [mergeRepeats("post", ["author", "key"], fields), mergeRepeats("post", ["author", "id"], fields)]
      : []),
    identify(options),
    SETTLE_SHARED_IDS,
    ...(options.references
      ? ["create index on work.post_ids (author, key)", "create index on work.post_ids (given) where given is not null"]
      : []),
    ...link(options),
    order(options),
  ];
}
