import Type from "typebox";
import { LIMITS } from "./limits.js";
import type { Route } from "./route.js";
import {
  Account,
  BatchPost,
  Exact,
  Id,
  List,
  Nullable,
  PageQuery,
  Post,
  PostEdit,
  PostId,
  PostInput,
  ProblemBody,
  ReactionKind,
  Reactor,
} from "./schemas.js";

const params = Exact({ id: PostId });
const byId = { path: "/v1/posts/:id", params } as const;
const byKey = { path: "/v1/accounts/:id/posts/:key", params: Exact({ id: Id, key: Id }) } as const;
const read = { tag: "Posts", method: "GET", access: "reader" } as const;
const write = { tag: "Posts", access: "account", scope: "post" } as const;
const edit = {
  ...write,
  method: "PATCH",
  body: PostEdit,
  example: { text: "Road bike, 54 cm, now sold" },
  response: Post,
} as const;
const reaction = {
  tag: "Reactions",
  path: "/v1/posts/:id/reactions/:kind",
  access: "account",
  scope: "react",
  params: Exact({ id: PostId, kind: ReactionKind }),
} as const;

/** Each post of a batch is checked alone, so that one bad post fails alone. */
const UncheckedPost = Type.Unsafe<BatchPost>({
  anyOf: [{ description: "Fails alone, with a 400 in its result." }, BatchPost],
});

export const postRoutes = {
  createPost: {
    ...write,
    method: "POST",
    path: "/v1/posts",
    summary: "Publish a post, a reply or a repost",
    allowance: "posts",
    body: PostInput,
    example: { key: "listing:7", text: "Road bike, 54 cm", data: { price: 300 } },
    response: Post,
    creates: true,
  },
  createPosts: {
    tag: "Posts",
    method: "POST",
    path: "/v1/batch",
    summary: "Publish many posts",
    access: "server",
    body: Exact({ posts: Type.Array(UncheckedPost, { maxItems: LIMITS.batchPosts }) }),
    example: { posts: [{ author: "sample-shop", key: "listing:8", text: "Child seat" }] },
    bodyBytes: LIMITS.batchBytes,
    response: Type.Object({
      results: Type.Array(
        Type.Object({ status: Type.Integer(), id: Type.Optional(PostId), error: Type.Optional(ProblemBody) }),
      ),
    }),
  },
  getPost: { ...read, ...byId, summary: "Read a post", response: Post },
  editPost: { ...edit, ...byId, summary: "Edit a post" },
  deletePost: { ...write, ...byId, method: "DELETE", summary: "Delete a post" },
  getPostByKey: { ...read, ...byKey, summary: "Read a post by its key", response: Post },
  editPostByKey: { ...edit, ...byKey, summary: "Edit a post by its key" },
  deletePostByKey: { ...write, ...byKey, method: "DELETE", summary: "Delete a post by its key" },
  listReplies: {
    ...read,
    path: "/v1/posts/:id/replies",
    summary: "List replies, oldest first",
    params,
    query: Exact({ ...PageQuery.properties, depth: Type.Optional(Type.Enum(["direct", "all"])) }),
    response: List(Post),
  },
  listReposts: {
    ...read,
    path: "/v1/posts/:id/reposts",
    summary: "List who reposted, newest first",
    params,
    query: PageQuery,
    response: List(Account),
  },
  lookup: {
    ...read,
    method: "POST",
    path: "/v1/lookup",
    summary: "Read many accounts and posts",
    allowance: "reads",
    example: { accounts: ["sample-shop"], posts: ["1886270324932608001"] },
    body: Exact({
      accounts: Type.Optional(Type.Array(Id, { maxItems: LIMITS.lookupIds })),
      posts: Type.Optional(Type.Array(PostId, { maxItems: LIMITS.lookupIds })),
    }),
    response: Type.Object({ accounts: Type.Array(Nullable(Account)), posts: Type.Array(Nullable(Post)) }),
  },

  react: { ...reaction, method: "PUT", summary: "React to a post" },
  unreact: { ...reaction, method: "DELETE", summary: "Take a reaction back" },
  listReactions: {
    ...read,
    tag: "Reactions",
    path: "/v1/posts/:id/reactions",
    summary: "List who reacted",
    params,
    query: Exact({ ...PageQuery.properties, kind: Type.Optional(ReactionKind) }),
    response: List(Reactor),
  },
} as const satisfies Record<string, Route>;
