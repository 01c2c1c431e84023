/** What viewers have done to posts: reactions, reposts and hides. */
import { type Mark, markOf } from "../core/facts.js";
import { newestFirst, type Position } from "../core/positions.js";
import { intArray, only, type Reader, statement } from "./database.js";
import { type Loaded, loadedFrom } from "./loaded.js";
import { HEAD } from "./log.js";

/** A viewer's marks, complete for the posts above `floor`. */
export interface Marks {
  newest: readonly Mark[];
  floor: Position;
}

type MarkRow = [post: string, reaction: string | null, repost: string | null];

const RECENT_MARKS = 200;
const NO_MARKS: Marks = { newest: [], floor: 0n };

function markRows(viewer: string, posts: string): string {
  const marks = (select: string): string => `(select * from (${select}) m(post, reaction, repost) ${posts})`;
  return /* sql */ `(
    select coalesce(json_agg(json_build_array(post::text, reaction, repost::text) order by post desc), '[]')
    from (
      select * from (
        ${marks(`select post, kind, null::bigint from fanline.reactions where account = ${viewer}`)}
        union all ${marks(`select post, null::text, null::bigint from fanline.hidden where account = ${viewer}`)}
        union all ${marks(`select repost_of, null::text, id from fanline.posts
          where author = ${viewer} and repost_of is not null and not deleted`)}
      ) every_kind ${posts}
    ) marks)`;
}

export interface MarksRow {
  head: Position;
  account: number;
  marks: MarkRow[];
}

/** SQL for the `marks` of the account in the column `number`. */
export const RECENT_MARKS_OF_NUMBER = markRows("number", `order by post desc limit ${RECENT_MARKS}`);

export function recentMarksOf({ marks }: MarksRow): Marks {
  return marks.length === 0 ? NO_MARKS : { newest: marksIn(marks), floor: BigInt(marks[RECENT_MARKS - 1]?.[0] ?? 0) };
}

/** A viewer who reacts nearly always reads next, which then needs no load. */
export function withReaction(marks: Marks, post: Position, reaction: string, given: boolean): Marks {
  if (post <= marks.floor) return marks;
  const old = markOf(marks.newest, post);
  const others = old.reactions.filter((kind) => kind !== reaction);
  const mark: Mark = { ...old, post, reactions: given ? [...others, reaction].sort() : others, json: undefined };
  const newest = marks.newest.filter((each) => each !== old);
  if (mark.reactions.length > 0 || mark.repost !== null || mark.hidden) newest.push(mark);
  newest.sort((a, b) => newestFirst(a.post, b.post));
  return { floor: newest.splice(RECENT_MARKS)[0]?.post ?? marks.floor, newest };
}

const recent = statement<MarksRow>(
  `select ${HEAD} head, number account, ${RECENT_MARKS_OF_NUMBER} marks from unnest($1::int[]) number`,
);

export async function loadRecentMarks(reader: Reader, viewers: number[]): Promise<Loaded<number, Marks>> {
  return loadedFrom(await reader.run(recent, [intArray(viewers)]), (row) => [row.account, recentMarksOf(row)]);
}

const ofPosts = statement<{ marks: MarkRow[] }>(`select ${markRows("$1", "where post = any($2::bigint[])")} marks`);

export async function loadMarks(reader: Reader, viewer: number, posts: Position[]): Promise<Mark[]> {
  return marksIn((await only(reader.run(ofPosts, [viewer, posts]))).marks);
}

function marksIn(rows: MarkRow[]): Mark[] {
  const marks: Mark[] = [];
  for (const [digits, reaction, repost] of rows) {
    const post = BigInt(digits);
    if (marks.at(-1)?.post !== post) marks.push({ post, reactions: [], repost: null, hidden: false, json: undefined });
    const mark = marks.at(-1) as Mark;
    if (reaction !== null) mark.reactions = [...mark.reactions, reaction].sort();
    else if (repost !== null) mark.repost = BigInt(repost);
    else mark.hidden = true;
  }
  return marks;
}
