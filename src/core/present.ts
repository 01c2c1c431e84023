/** Posts as JSON. What every viewer sees alike is finished once, when it is cached, and spliced here. */
import { REPLIES, REPOSTS } from "./changes.js";
import { type AccountFacts, type Entry, type Mark, UNMARKED } from "./facts.js";
import { bytesOf, type JsonBytes, stringify } from "./json-bytes.js";
import { isoTimeOf, type Position } from "./positions.js";

/** `media` and `data` are JSON text. */
export interface PostContent {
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

export interface Page {
  items: readonly JsonBytes[];
  nextCursor: string | null;
  head?: Position | undefined;
  degraded?: boolean;
}

const quote = JSON.stringify;

export function finishPost({ id, key, type, text, media, data, edited, replyTo }: PostContent): JsonBytes {
  return bytesOf(
    `{"id":"${id}","key":${quote(key)},"type":${quote(type)},"text":${quote(text)},"media":${media},"data":${data},` +
      `"createdAt":"${isoTimeOf(id)}","editedAt":${edited === null ? null : `"${isoTimeOf(edited)}"`},` +
      `"replyTo":${idOrNull(replyTo)},"author":`,
  );
}

export function finishAuthor({ id, name, kind, private: closed, data }: AuthorContent): JsonBytes {
  return bytesOf(`{"id":${quote(id)},"name":${quote(name)},"kind":${quote(kind)},"private":${closed},"data":${data}}`);
}

export function finishCounts(counts: ReadonlyMap<string, number>): JsonBytes {
  const { [REPLIES]: replies = 0, [REPOSTS]: reposts = 0, ...reactions } = Object.fromEntries(counts);
  return bytesOf(`,"counts":${quote({ replies, reposts, reactions })}`);
}

export const NO_COUNTS: ReadonlyMap<string, number> = new Map();
export const NO_COUNTS_JSON: JsonBytes = finishCounts(NO_COUNTS);
const PLAIN_ENDING = ending([], UNMARKED, "null");

/** A post that has just been written, and is not a repost: nobody has reacted to it yet. */
export function presentFresh(content: PostContent, author: AccountFacts, to: readonly AccountFacts[]): JsonBytes {
  return finishPost(content) + author.json + NO_COUNTS_JSON + ending(to, UNMARKED, "null");
}

/** The caller has checked that the viewer may see the entry. `extra` fields are added to it. */
export function presentPost({ post, author, to, mark, original }: Entry, extra?: object): JsonBytes {
  const plain = to.length === 0 && mark === UNMARKED && !original;
  const end = plain ? PLAIN_ENDING : ending(to, mark, original ? presentPost(original) : "null");
  const json = post.json + author.json + post.countsJson + end;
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

function ending(to: readonly AccountFacts[], { reactions, repost }: Mark, original: JsonBytes): JsonBytes {
  const ids = to.length === 0 ? "[]" : stringify(to.filter(({ erased }) => !erased).map(({ id }) => id));
  const kinds = reactions.length === 0 ? "[]" : stringify(reactions);
  return `,"to":${ids},"viewer":{"reactions":${kinds},"repost":${idOrNull(repost)}},"repostOf":${original}}`;
}

function idOrNull(id: Position | null): string {
  return id === null ? "null" : `"${id}"`;
}
