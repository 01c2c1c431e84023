import { type Paged, paged } from "./paging.js";
import type { Call, Transport } from "./transport.js";
import type {
  Account,
  Answer,
  BatchPost,
  CallOptions,
  Page,
  PageQuery,
  Post,
  PostEdit,
  PostInput,
  PostReference,
  Query,
  Reactor,
} from "./types.js";

export interface PostMethods<P, A> {
  /** Publishes a post, a reply or a repost. Without a `key` it gets a random one, so a retry can't post twice. */
  create(input: PostInput<P>, options?: CallOptions): Promise<Post<P, A>>;
  /** Needs the server key. Each post succeeds or fails alone. */
  createMany(posts: BatchPost<P>[], options?: CallOptions): Promise<Answer<"createPosts">>;
  get(post: PostReference, options?: CallOptions): Promise<Post<P, A>>;
  edit(post: PostReference, edit: PostEdit<P>, options?: CallOptions): Promise<Post<P, A>>;
  delete(post: PostReference, options?: CallOptions): Promise<void>;
  /** Oldest first. `depth: "all"` gives the whole thread. */
  replies(id: string, query?: Query<"listReplies">, options?: CallOptions): Paged<Page<Post<P, A>>>;
  /** Who reposted. */
  reposts(id: string, query?: PageQuery, options?: CallOptions): Paged<Page<Account<A>>>;
}

/** 128 random bits. `randomUUID` is missing from pages served over plain HTTP. */
export function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36).padStart(7, "0")).join("");
}

function keyed<Input extends { key?: string }>(input: Input): Input {
  return { ...input, key: input.key ?? randomKey() };
}

export function postMethods<P, A>(transport: Transport): PostMethods<P, A> {
  const { send } = transport;
  const sendTo = <Result>(method: "GET" | "PATCH" | "DELETE", post: PostReference, call?: Call): Promise<Result> =>
    typeof post === "object"
      ? send(`${method} /v1/accounts/:id/posts/:key`, { ...call, params: [post.author, post.key] })
      : send(`${method} /v1/posts/:id`, { ...call, params: [post] });
  return {
    create: (input, options) => send("POST /v1/posts", { ...options, body: keyed(input) }),
    createMany: (posts, options) => send("POST /v1/batch", { ...options, body: { posts: posts.map(keyed) } }),
    get: (post, options) => sendTo("GET", post, options),
    edit: (post, body, options) => sendTo("PATCH", post, { ...options, body }),
    delete: (post, options) => sendTo("DELETE", post, options),
    replies: (id, query, options) => paged(transport, "GET /v1/posts/:id/replies", { ...options, params: [id], query }),
    reposts: (id, query, options) => paged(transport, "GET /v1/posts/:id/reposts", { ...options, params: [id], query }),
  };
}

export interface ReactionMethods<A> {
  /** `kind` is `like` by default. */
  add(postId: string, kind?: string, options?: CallOptions): Promise<void>;
  remove(postId: string, kind?: string, options?: CallOptions): Promise<void>;
  /** Who reacted. */
  list(postId: string, query?: Query<"listReactions">, options?: CallOptions): Paged<Page<Reactor<A>>>;
}

export function reactionMethods<A>(transport: Transport): ReactionMethods<A> {
  const { send } = transport;
  return {
    add: (id, kind = "like", options) => send("PUT /v1/posts/:id/reactions/:kind", { ...options, params: [id, kind] }),
    remove: (id, kind = "like", options) =>
      send("DELETE /v1/posts/:id/reactions/:kind", { ...options, params: [id, kind] }),
    list: (id, query, options) => paged(transport, "GET /v1/posts/:id/reactions", { ...options, params: [id], query }),
  };
}
