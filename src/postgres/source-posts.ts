/** Feeds straight from the truth. Their cost follows the number of sources and the page, never the table. */
import type { Position } from "../core/positions.js";
import type { Run } from "../core/runs.js";
import type { TypeFilter } from "../core/type-filter.js";
import { intArray, only, type Reader, type Statement, statement } from "./database.js";
import { type Loaded, loadedFrom } from "./loaded.js";
import { HEAD } from "./log.js";

export interface Scan {
  sources: readonly number[];
  /** The range is above `after`, up to and including `upTo`. */
  after: Position;
  upTo: Position;
  count: number;
  filter?: TypeFilter | undefined;
}

/**
 * Merges ordered streams of posts. One probe finds the newest post of each; only the best `count` streams can have a
 * part in the result, and only down to the last of those posts.
 */
function mergeOf(streams: string, postsOf: (above: string) => string): Statement<{ ids: string[] }> {
  return statement(`
    with best as materialized (
      select s.*, newest.post newest from (${streams}) s cross join lateral (${postsOf("$2::bigint")} limit 1) newest
      order by newest.post desc limit $4::int
    ), cutoff as materialized (
      select case when count(*) = $4::int then min(newest) - 1 else $2::bigint end above from best
    )
    select to_json(array(
      select p.post::text from cutoff, best s cross join lateral (${postsOf("cutoff.above")} limit $4::int) p
      order by p.post desc limit $4::int
    )) ids`);
}

const everyType = mergeOf(
  "select source from unnest($1::int[]) source",
  (above) => `select post from fanline.source_posts
    where source = s.source and post > ${above} and post <= $3::bigint order by post desc`,
);

/** Skips from type to type within each source, so that a rare type costs no more than a common one. */
const someTypes = mergeOf(
  `with recursive types(source, type) as (
    select source, '' collate "C" from unnest($1::int[]) source
    union all
    select t.source, next.type from types t cross join lateral (
      select type from fanline.source_posts where source = t.source and type > t.type order by type limit 1
    ) next
  )
  select * from types where type <> '' and type like any($5::text[]) and not type like any($6::text[])`,
  // Row comparisons leave the planner no choice but the index by type.
  (above) => `select post from fanline.source_posts
    where source = s.source and (type, post) > (s.type, ${above}) and (type, post) <= (s.type, $3::bigint)
    order by type desc, post desc`,
);

export async function scanSources(reader: Reader, { sources, after, upTo, count, filter }: Scan): Promise<Run> {
  const range = [intArray(sources), after, upTo, count];
  const { ids } = await only(
    filter
      ? reader.run(someTypes, [...range, filter.wanted.map(likePattern), filter.excluded.map(likePattern)])
      : reader.run(everyType, range),
  );
  return runOf(ids, count, after);
}

export const LIST_IDS = 100;

const lists = statement<{ head: Position; source: number; ids: string[] }>(`
  select ${HEAD} head, wanted source, to_json(array(
    select post::text from fanline.source_posts p where source = wanted order by p.post desc limit ${LIST_IDS}
  )) ids
  from unnest($1::int[]) wanted`);

/** The newest posts of each source. */
export async function loadLists(reader: Reader, sources: number[]): Promise<Loaded<number, Run>> {
  return loadedFrom(await reader.run(lists, [intArray(sources)]), ({ source, ids }) => [
    source,
    runOf(ids, LIST_IDS, 0n),
  ]);
}

/** A post is there once for each of its sources. Fewer rows than were asked for means that the range is spent. */
function runOf(rows: string[], asked: number, after: Position): Run {
  const ids = rows.filter((id, index) => id !== rows[index - 1]).map(BigInt);
  return { ids, floor: rows.length < asked ? after : (ids.at(-1) as Position) - 1n };
}

function likePattern(pattern: string): string {
  return pattern.replace(/[\\%_]/g, "\\$&").replace("*", "%");
}
