/** The records that import reads and export writes, and what an import reports. */
import Type, { type Static } from "typebox";
import { AccountInput, Exact, FollowState, Head, Id, PostId, PostInput, ReactionKind, Time } from "./schemas.js";

const createdAt = Type.Optional(Time);
const flag = Type.Optional(Type.Boolean());

/** Either `{id}` or `{author, key}`. */
export type Reference = Static<typeof Reference>;
const Reference = Exact({ id: Type.Optional(PostId), author: Type.Optional(Id), key: Type.Optional(Id) });

export const RECORDS = {
  account: Exact({
    record: Type.Literal("account"),
    id: Id,
    ...AccountInput.properties,
    createdAt,
    erased: flag,
    deleted: flag,
    placeholder: flag,
  }),
  follow: Exact({
    record: Type.Literal("follow"),
    follower: Id,
    followee: Id,
    state: Type.Optional(FollowState),
    createdAt,
  }),
  block: Exact({ record: Type.Literal("block"), account: Id, target: Id, createdAt }),
  mute: Exact({ record: Type.Literal("mute"), account: Id, target: Id, createdAt }),
  post: Exact({
    record: Type.Literal("post"),
    id: Type.Optional(PostId),
    author: Id,
    ...PostInput.properties,
    replyTo: Type.Optional(Reference),
    repostOf: Type.Optional(Reference),
    createdAt,
    editedAt: Type.Optional(Time),
    deleted: flag,
    digest: Type.Optional(Type.String({ pattern: "^[0-9a-f]{32}$", description: "a digest from an export" })),
  }),
  reaction: Exact({ record: Type.Literal("reaction"), account: Id, post: Reference, kind: ReactionKind, createdAt }),
  hide: Exact({ record: Type.Literal("hide"), account: Id, post: Reference, createdAt }),
  marker: Exact({ record: Type.Literal("marker"), account: Id, name: Id, head: Head }),
};

export type RecordKind = keyof typeof RECORDS;
export type RecordOf<Kind extends RecordKind> = Static<(typeof RECORDS)[Kind]>;
export type FanlineRecord = { [Kind in RecordKind]: RecordOf<Kind> }[RecordKind];
export const RECORD_KINDS = Object.keys(RECORDS) as RecordKind[];

export const UNKNOWN_KIND = `"record" must be one of: ${RECORD_KINDS.join(", ")}.`;

export function isRecordKind(name: unknown): name is RecordKind {
  return RECORD_KINDS.includes(name as RecordKind);
}

/** A row that failed, or one of the first few that were skipped for some reason. */
export type Notice = Static<typeof Notice>;
export const Notice = Type.Object({
  file: Type.String(),
  line: Type.Integer(),
  outcome: Type.Enum(["failed", "skipped"]),
  reason: Type.String(),
  row: Type.Optional(Type.String({ description: "A failed row as one line of JSON Lines, to mend and import again." })),
});

/** Every row is counted once. */
export type ImportCounts = Static<typeof ImportCounts>;
export const ImportCounts = Type.Object({ imported: Type.Integer(), skipped: Type.Integer(), failed: Type.Integer() });

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** What an import does with its records. */
export type ImportRules = Static<typeof ImportRules>;
export const ImportRules = Exact({
  dryRun: Type.Optional(Type.Boolean({ description: "Report what would happen, and change nothing." })),
  update: Type.Optional(Type.Boolean({ description: "Overwrite posts and accounts, and honour deletions." })),
  private: Type.Optional(Type.Boolean({ description: "Create accounts that are only named as private." })),
  dateOrder: Type.Optional(Type.Enum(DATE_ORDERS, { description: "How to read a date such as 03/04/2024." })),
});

/** How a file is read. */
export type ReadOptions = Static<typeof ReadOptions>;
export const ReadOptions = Exact({
  columns: Type.Optional(Type.String({ description: "A comma list: the columns of a table that has no header." })),
  map: Type.Optional(Type.String({ description: "A comma list: COLUMN=FIELD renames a column; COLUMN= drops it." })),
  record: Type.Optional(Type.Enum(RECORD_KINDS, { description: "The kind of record, where the file doesn't say." })),
  separator: Type.Optional(
    Type.String({ pattern: '^([^"\\r\\n#]|tab|space|\\\\t)$', description: "one character, `tab` or `space`" }),
  ),
  format: Type.Optional(
    Type.Enum(["tsv", "copy"], { description: "Tab-separated with plain backslashes, or with COPY's escapes." }),
  ),
  skip: Type.Optional(Type.Integer({ minimum: 0, description: "How many lines to leave out at the top." })),
});
