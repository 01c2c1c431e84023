/** Posts as JSON. What every viewer sees alike is finished once, when it is cached, and spliced here. */
import type { Post } from "../contract/schemas.js";
import { REPLIES, REPOSTS } from "./changes.js";
import { type AccountFacts, type Entry, type Mark, UNMARKED } from "./facts.js";
import { bytesOf, type JsonBytes, parse, stringify } from "./json-bytes.js";
import { isoTimeOf, type Position } from "./positions.js";

/** `media` and `data` are JSON text. */
interface PostContent {
  id: Position;
  key: string | null;
  type: string;
  text: string;
  media: string;
  data: string;
  edited: Position | null;
  replyTo: Position | null;
}

export interface AuthorContent {
  id: string;
  name: string | null;
  kind: string;
  private: boolean;
  data: string;
}

/** By counter. */
export type Counts = Record<string, number>;

export interface Page {
  items: readonly JsonBytes[];
  nextCursor: string | null;
  head?: Position | undefined;
  degraded?: boolean;
}

const quote = JSON.stringify;

const BEFORE_COUNTS = ',"counts":';

/** The fields that seldom differ between posts come last, so that a cache need not keep them with each. */
export function finishPost(content: PostContent, counts: Counts): JsonBytes {
  const { id, key, type, text, media, data, edited, replyTo } = content;
  return bytesOf(
    `{"id":"${id}","createdAt":"${isoTimeOf(id)}","text":${quote(text)},"key":${quote(key)}` +
      `${BEFORE_COUNTS}${countsJson(counts)},"media":${media},"data":${data},"type":${quote(type)},` +
      `"replyTo":${idOrNull(replyTo)},"editedAt":${edited === null ? null : `"${isoTimeOf(edited)}"`},"author":`,
  );
}

/** A post with nothing in it. Every other post ends as this one does, for some of its length. */
export const BLANK_POST: JsonBytes = finishPost(
  { id: 0n, key: null, type: "post", text: "", media: "[]", data: "{}", edited: null, replyTo: null },
  {},
);

/** It reads no further than the key, since `data` may be slow to parse. */
export function textIn(post: JsonBytes): string {
  return parse<Pick<Post, "text">>(`${post.slice(0, post.indexOf(',"key":'))}}`).text;
}

export function countsIn(post: JsonBytes): Counts {
  const { replies, reposts, reactions } = parse<Post["counts"]>(post.slice(...placeOfCounts(post)));
  return { [REPLIES]: replies, [REPOSTS]: reposts, ...reactions };
}

export function withCounts(post: JsonBytes, counts: Counts): JsonBytes {
  const [start, end] = placeOfCounts(post);
  return post.slice(0, start) + bytesOf(countsJson(counts)) + post.slice(end);
}

/** Only strings come before them, in which a quote is escaped, and no reaction's kind has a brace. */
function placeOfCounts(post: JsonBytes): [start: number, end: number] {
  const start = post.indexOf(BEFORE_COUNTS) + BEFORE_COUNTS.length;
  return [start, post.indexOf("}}", start) + "}}".length];
}

function countsJson({ [REPLIES]: replies = 0, [REPOSTS]: reposts = 0, ...reactions }: Counts): string {
  return `{"replies":${replies},"reposts":${reposts},"reactions":${quote(reactions)}}`;
}

export function finishAuthor({ id, name, kind, private: closed, data }: AuthorContent): JsonBytes {
  return bytesOf(`{"id":${quote(id)},"name":${quote(name)},"kind":${quote(kind)},"private":${closed},"data":${data}}`);
}

export const BLANK_AUTHOR: JsonBytes = finishAuthor({ id: "", name: null, kind: "person", private: false, data: "{}" });

const PLAIN_MIDDLE = middle([], UNMARKED);
/** Sending a page costs by the piece, and joining makes this one. */
const PLAIN_ENDING = [PLAIN_MIDDLE, "null}"].join("");

/** The caller has checked that the viewer may see the entry. `extra` fields are added to it. */
export function presentPost({ post, author, to, mark, original }: Entry, extra?: object): JsonBytes {
  const plain = to.length === 0 && mark === UNMARKED;
  const repostOf = original ? presentPost(original) : "null";
  const end = plain && !original ? PLAIN_ENDING : `${plain ? PLAIN_MIDDLE : middle(to, mark)}${repostOf}}`;
  const json = post.json + author.json + end;
  const more = extra ? stringify(extra) : "{}";
  return more === "{}" ? json : `${json.slice(0, -1)},${more.slice(1)}`;
}

export function presentPage({ items, nextCursor, head, degraded }: Page): JsonBytes {
  let json = '{"items":[';
  for (const [index, item] of items.entries()) json += index === 0 ? item : `,${item}`;
  json += `],"nextCursor":${quote(nextCursor)}`;
  if (head !== undefined) json += `,"head":"${head}"`;
  if (degraded !== undefined) json += `,"degraded":${degraded}`;
  return `${json}}`;
}

function middle(to: readonly AccountFacts[], mark: Mark): JsonBytes {
  const ids = to.length === 0 ? "[]" : stringify(to.filter(({ erased }) => !erased).map(({ id }) => id));
  mark.json ??= bytesOf(`{"reactions":${quote(mark.reactions)},"repost":${idOrNull(mark.repost)}}`);
  return `,"to":${ids},"viewer":${mark.json},"repostOf":`;
}

function idOrNull(id: Position | null): string {
  return id === null ? "null" : `"${id}"`;
}
