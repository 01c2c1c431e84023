/** Checks a record against everything that needs no database, and lays it out as a staged row. */
import { createHash } from "node:crypto";
import {
  type DateOrder,
  isRecordKind,
  RECORD_KINDS,
  RECORDS,
  type RecordKind,
  type RecordOf,
  type Reference,
  UNKNOWN_KIND,
} from "../contract/records.js";
import { checker, invalid } from "../contract/validate.js";
import { checkContent } from "../core/content.js";
import { isoTimeOf, type Position, parsePosition, positionAt, SEQUENCE_BITS, timeMsOf } from "../core/positions.js";
import type { Cell } from "../postgres/import/staging.js";
import { readTimeMs } from "./times.js";

export interface RecordReader {
  /** Throws a Problem for a bad record. */
  read(record: unknown): [RecordKind, Cell[]];
  /** Whether any record so far has referred to a post. */
  hasReferences(): boolean;
}

const SEQUENCE_SIZE = 2 ** Number(SEQUENCE_BITS);
/** Far fewer than a millisecond has ids for, and far more than can be staged in one. */
const UNDATED_POSTS_PER_MS = 100_000;
/** A smaller number would date its post to early 1970, and is surely the caller's own id. */
const LEAST_BARE_ID = 2n ** 53n;

const CHECKS = Object.fromEntries(RECORD_KINDS.map((kind) => [kind, checker(RECORDS[kind], `the ${kind}`)]));

function json(value: unknown): string | undefined {
  return value === undefined ? undefined : JSON.stringify(value);
}

function kindOf(record: unknown): RecordKind {
  if (typeof record !== "object" || record === null || Array.isArray(record)) {
    throw invalid("A record must be a JSON object.");
  }
  const fields = record as Record<string, unknown>;
  if (!isRecordKind(fields.record)) throw invalid(UNKNOWN_KIND);
  // SQL writes null for what is absent. Only an account's name can be set to it.
  for (const field in fields) if (fields[field] === null && field !== "name") delete fields[field];
  return fields.record;
}

function checkPost(post: RecordOf<"post">): void {
  if (post.replyTo && post.repostOf) throw invalid('A post can\'t have both "replyTo" and "repostOf".');
  if (!post.deleted) checkContent(post, post.repostOf !== undefined);
  else if (!post.id && !post.key) throw invalid('A deleted post needs an "id" or a "key".');
}

function checkId(id: Position, createdMs: number | undefined): void {
  if (timeMsOf(id) > Date.now() || (createdMs === undefined ? id < LEAST_BARE_ID : timeMsOf(id) !== createdMs || !id)) {
    throw invalid(
      `"id" is for an id that Fanline gave, and this one dates the post to ${isoTimeOf(id)}. Give your own id as "key".`,
    );
  }
}

/** What stands for a post that has neither an id nor a key. */
function digestOf(post: RecordOf<"post">, createdMs: number | undefined, reference: Cell[]): string {
  const { type, text = "", media = [], data = {}, to = [], replyTo } = post;
  const content = JSON.stringify([createdMs, type, text, media, data, to, Boolean(replyTo), reference.map(String)]);
  return createHash("sha256").update(content).digest("hex").slice(0, 32);
}

/** `began` dates what has no date. */
export function createRecordReader(began: Position, dateOrder: DateOrder | undefined): RecordReader {
  let records = 0;
  let undatedPosts = 0;
  let references = false;

  /** Rows of one millisecond keep the order of the file. */
  function positionOf(time: string | undefined, field: string = "createdAt"): Position | undefined {
    if (time === undefined) return undefined;
    return positionAt(readTimeMs(time, field, dateOrder)) + BigInt(records % SEQUENCE_SIZE);
  }

  const created = (time: string | undefined): Position => positionOf(time) ?? began + BigInt(records);

  function referenceCells({ id, author, key }: Reference, field: string): Cell[] {
    if (id ? author || key : !author || !key) throw invalid(`"${field}" must be either {"id"} or {"author", "key"}.`);
    references = true;
    return [id && parsePosition(id), author, key];
  }

  function postCells(post: RecordOf<"post">): Cell[] {
    checkPost(post);
    const { author, key, replyTo, repostOf } = post;
    const createdMs = post.createdAt === undefined ? undefined : readTimeMs(post.createdAt, "createdAt", dateOrder);
    const id = post.id === undefined ? undefined : parsePosition(post.id);
    if (id !== undefined) checkId(id, createdMs);
    const parent = replyTo ?? repostOf;
    const reference = parent ? referenceCells(parent, replyTo ? "replyTo" : "repostOf") : [null, null, null];
    return [
      author,
      key,
      id,
      key ? null : id ? post.digest : digestOf(post, createdMs, reference),
      id ? timeMsOf(id) : (createdMs ?? timeMsOf(began) + Math.floor(undatedPosts++ / UNDATED_POSTS_PER_MS)),
      positionOf(post.editedAt, "editedAt"),
      post.deleted ?? false,
      post.type,
      post.text,
      json(post.media),
      json(post.data),
      json(post.to && [...new Set(post.to)].filter((target) => target !== author)),
      parent && (replyTo ? "reply" : "repost"),
      ...reference,
      id || parent ? json(post) : null,
    ];
  }

  const cells: { [Kind in RecordKind]: (record: RecordOf<Kind>) => Cell[] } = {
    account(account) {
      const erased = Boolean(account.erased || account.deleted);
      const { id, name, kind, open, data, createdAt, placeholder = false } = account;
      return [
        id,
        json(name),
        kind,
        account.private,
        open,
        json(data),
        positionOf(createdAt),
        erased,
        placeholder && !erased,
      ];
    },
    follow: ({ follower, followee, createdAt, state }) => [follower, followee, created(createdAt), state !== "pending"],
    block: ({ account, target, createdAt }) => [account, target, created(createdAt)],
    mute: (mute) => cells.block({ ...mute, record: "block" }),
    post: postCells,
    reaction: (r) => [r.account, r.kind, created(r.createdAt), ...referenceCells(r.post, "post"), json(r)],
    hide: (hide) => [hide.account, created(hide.createdAt), ...referenceCells(hide.post, "post"), json(hide)],
    marker(marker) {
      const head = parsePosition(marker.head);
      if (timeMsOf(head) > Date.now()) throw invalid('"head" is in the future.');
      return [marker.account, marker.name, head, json(marker)];
    },
  };

  return {
    read(record) {
      const kind = kindOf(record);
      records++;
      return [kind, cells[kind](CHECKS[kind]?.(record) as never)];
    },
    hasReferences: () => references,
  };
}
