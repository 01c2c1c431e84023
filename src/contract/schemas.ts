/**
 * The shapes on the wire. Each is a validator, a TypeScript type and a part of the OpenAPI document.
 * A schema with a `pattern` words its `description` so that it can follow "must be" in an error.
 */
import Type, { type Static, type TObject, type TProperties, type TSchema } from "typebox";
import { LIMITS } from "./limits.js";

/** An object that refuses unknown fields. */
export function Exact<Fields extends TProperties>(fields: Fields): TObject<Fields> {
  return Type.Object(fields, { additionalProperties: false });
}

export function Nullable<Schema extends TSchema>(schema: Schema): Type.TUnion<[Schema, Type.TNull]> {
  return Type.Union([schema, Type.Null()]);
}

const NO_CONTROLS = { pattern: "^\\P{Cc}*$", description: "text without control characters" };
const TYPE_CHARACTER = "[^\\p{Cc}\\s,*]";
const TYPE_PATTERN = `(${TYPE_CHARACTER}+\\*?|\\*)`;

/** An account id, a post's key, a tenant or a marker's name. */
export const Id = Type.String({ minLength: 1, maxLength: LIMITS.idLength, ...NO_CONTROLS });
export const PostId = Type.String({ pattern: "^[0-9]{1,19}$", description: "a post id: a string of decimal digits" });
export const Head = Type.String({ pattern: "^[0-9]{1,19}$", description: "the `head` of a first page" });
export const Time = Type.String({ format: "date-time" });
export const PostType = Type.String({
  maxLength: LIMITS.typeLength,
  pattern: `^${TYPE_CHARACTER}+$`,
  description: "a name without spaces, commas or `*`, such as `listing.created`",
});
export const TypeList = Type.String({
  maxLength: LIMITS.typeFilters * (LIMITS.typeLength + 1),
  pattern: `^${TYPE_PATTERN}(,${TYPE_PATTERN}){0,${LIMITS.typeFilters - 1}}$`,
  description: `a comma list of up to ${LIMITS.typeFilters} types, where a final \`*\` matches a prefix`,
});
export const ReactionKind = Type.String({
  maxLength: LIMITS.wordLength,
  pattern: "^[\\p{L}\\p{N}\\p{M}\\p{Extended_Pictographic}\\p{Emoji_Component}_+-]+$",
  description: "a short word or an emoji, such as `like`",
});

export type Data = Record<string, unknown>;
export const Data = Type.Unsafe<Data>({
  type: "object",
  additionalProperties: true,
  description: `Your own JSON, up to ${LIMITS.dataBytes} bytes and ${LIMITS.dataDepth} levels.`,
});

export const SCOPES = ["post", "react", "follow", "profile"] as const;
export type Scope = (typeof SCOPES)[number];
export const DEFAULT_SCOPES: readonly Scope[] = ["post", "react", "follow"];

export type AccountInput = Static<typeof AccountInput>;
export const AccountInput = Exact({
  name: Type.Optional(Type.Unsafe<string | null>({ type: ["string", "null"], maxLength: LIMITS.nameLength })),
  kind: Type.Optional(Type.String({ minLength: 1, maxLength: LIMITS.typeLength, ...NO_CONTROLS })),
  private: Type.Optional(Type.Boolean({ description: "Only approved followers see its posts." })),
  open: Type.Optional(Type.Boolean({ description: "User tokens may name it in `to`." })),
  data: Type.Optional(Data),
});

export type Author = Static<typeof Author>;
export const Author = Type.Object({
  id: Id,
  name: Nullable(Type.String()),
  kind: Type.String(),
  private: Type.Boolean(),
  data: Data,
});

export type FollowState = Static<typeof FollowState>;
export const FollowState = Type.Enum(["active", "pending"]);

export type Account = Static<typeof Account>;
export const Account = Type.Object({
  ...Author.properties,
  open: Type.Boolean(),
  createdAt: Time,
  counts: Type.Object({ followers: Type.Integer(), following: Type.Integer() }),
  viewer: Type.Object({
    following: Nullable(FollowState),
    followedBy: Type.Boolean(),
    blocking: Type.Boolean(),
    muting: Type.Boolean(),
  }),
});

/** An account in a post's list of reactions, with the kinds that it gave. */
export type Reactor = Static<typeof Reactor>;
export const Reactor = Type.Object({ ...Account.properties, reactions: Type.Array(ReactionKind) });

export type Media = Static<typeof Media>;
export const Media = Exact({
  url: Type.String({
    maxLength: LIMITS.urlLength,
    pattern: "^[hH][tT][tT][pP][sS]?://[^\\s\\p{Cc}/?#][^\\s\\p{Cc}]*$",
    description: "an http or https URL",
  }),
  type: Type.Optional(Type.String({ maxLength: LIMITS.typeLength })),
  alt: Type.Optional(Type.String({ maxLength: LIMITS.altLength })),
});

export type PostEdit = Static<typeof PostEdit>;
export const PostEdit = Exact({
  text: Type.Optional(Type.String({ maxLength: LIMITS.textLength })),
  type: Type.Optional(PostType),
  media: Type.Optional(Type.Array(Media, { maxItems: LIMITS.media })),
  data: Type.Optional(Data),
});

export type PostInput = Static<typeof PostInput>;
export const PostInput = Exact({
  ...PostEdit.properties,
  to: Type.Optional(Type.Array(Id, { maxItems: LIMITS.to })),
  key: Type.Optional(Id),
  replyTo: Type.Optional(PostId),
  repostOf: Type.Optional(PostId),
});

export type BatchPost = Static<typeof BatchPost>;
export const BatchPost = Exact({ author: Id, ...PostInput.properties });

/** Why a post is in a ranked feed, and with `explain=true` each signal's part in its score. */
export type Ranking = Static<typeof Ranking>;
export const Ranking = Type.Object({
  reason: Type.Optional(
    Type.Enum(["liked-by-following", "popular"], { description: "Present on a recommendation, and only there." }),
  ),
  explain: Type.Optional(Type.Object({ score: Type.Number(), parts: Type.Record(Type.String(), Type.Number()) })),
});

const postFields = {
  id: PostId,
  key: Nullable(Id),
  type: PostType,
  author: Author,
  to: Type.Array(Id),
  text: Type.String(),
  media: Type.Array(Media),
  data: Data,
  createdAt: Time,
  editedAt: Nullable(Time),
  replyTo: Nullable(PostId),
  counts: Type.Object({
    replies: Type.Integer(),
    reposts: Type.Integer(),
    reactions: Type.Record(Type.String(), Type.Integer()),
  }),
  viewer: Type.Object({ reactions: Type.Array(ReactionKind), repost: Nullable(PostId) }),
};

export type Post = Static<typeof Post>;
export const Post = Type.Object({
  ...postFields,
  repostOf: Nullable(Type.Object({ ...postFields, repostOf: Type.Null() })),
  ...Ranking.properties,
});

export type PageQuery = Static<typeof PageQuery>;
export const PageQuery = Exact({
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.pageItems, default: LIMITS.defaultPageItems })),
  cursor: Type.Optional(Type.String({ description: "The `nextCursor` of the page before." })),
});

export function List<Item extends TSchema>(
  item: Item,
): TObject<{ items: Type.TArray<Item>; nextCursor: Type.TUnion<[Type.TString, Type.TNull]> }> {
  return Type.Object({ items: Type.Array(item), nextCursor: Nullable(Type.String()) });
}

export type FeedPage = Static<typeof FeedPage>;
export const FeedPage = Type.Object({
  ...List(Post).properties,
  head: Type.Optional(Head),
  degraded: Type.Boolean({ description: "Served without Redis, the ranker or PostgreSQL." }),
});

export type Signal = Static<typeof Signal>;
export const Signal = Type.Union(
  [
    Exact({ kind: Type.Enum(["impression", "click"]), post: PostId }),
    Exact({ kind: Type.Literal("visit"), account: Id }),
  ],
  { description: 'an "impression" or a "click" with a `post`, or a "visit" with an `account`' },
);

export type ProblemBody = Static<typeof ProblemBody>;
export const ProblemBody = Type.Object({
  type: Type.String(),
  title: Type.String(),
  status: Type.Integer(),
  code: Type.String(),
  detail: Type.String(),
});

export type Status = Static<typeof Status>;
export const Status = Type.Object({
  mode: Type.Enum(["embedded", "postgres", "postgres+redis"]),
  queue: Type.Object({ pending: Type.Integer(), dead: Type.Integer(), lagSeconds: Type.Number() }),
  workers: Type.Integer({ description: "Workers heard from lately." }),
  redis: Nullable(Type.Enum(["up", "down"])),
  head: Head,
});
