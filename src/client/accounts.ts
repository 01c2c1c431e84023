import { type Paged, paged } from "./paging.js";
import type { Transport } from "./transport.js";
import type { Account, AccountInput, Answer, Body, CallOptions, FeedPage, Page, PageQuery, Query } from "./types.js";

type Accounts<A> = Paged<Page<Account<A>>>;

export interface AccountMethods<P, A> {
  get(id: string, options?: CallOptions): Promise<Account<A>>;
  /** Creates an account, with the server key, or updates one. Absent fields keep their value. */
  put(id: string, input?: AccountInput<A>, options?: CallOptions): Promise<Account<A>>;
  /** Needs the server key. The id can't be used again. */
  erase(id: string, options?: CallOptions): Promise<void>;
  /** The profile feed. */
  posts(id: string, query?: Query<"getProfileFeed">, options?: CallOptions): Paged<FeedPage<P, A>>;
  followers(id: string, query?: PageQuery, options?: CallOptions): Accounts<A>;
  following(id: string, query?: PageQuery, options?: CallOptions): Accounts<A>;
}

export function accountMethods<P, A>(transport: Transport): AccountMethods<P, A> {
  const { send } = transport;
  return {
    get: (id, options) => send("GET /v1/accounts/:id", { ...options, params: [id] }),
    put: (id, body = {}, options) => send("PUT /v1/accounts/:id", { ...options, params: [id], body }),
    erase: (id, options) => send("DELETE /v1/accounts/:id", { ...options, params: [id] }),
    posts: (id, query, options) => paged(transport, "GET /v1/accounts/:id/posts", { ...options, params: [id], query }),
    followers: (id, query, options) =>
      paged(transport, "GET /v1/accounts/:id/followers", { ...options, params: [id], query }),
    following: (id, query, options) =>
      paged(transport, "GET /v1/accounts/:id/following", { ...options, params: [id], query }),
  };
}

export interface FollowMethods<A> {
  /** Follows an account, or asks to if it is private. */
  add(id: string, input?: Body<"follow">, options?: CallOptions): Promise<Answer<"follow">>;
  /** Unfollows, or withdraws a request. */
  remove(id: string, options?: CallOptions): Promise<void>;
  /** Who is waiting to follow the viewer. */
  requests(query?: PageQuery, options?: CallOptions): Accounts<A>;
  approve(id: string, options?: CallOptions): Promise<Answer<"approveFollower">>;
  /** Refuses a request, or removes a follower. */
  refuse(id: string, options?: CallOptions): Promise<void>;
}

export function followMethods<A>(transport: Transport): FollowMethods<A> {
  const { send } = transport;
  return {
    add: (id, body, options) => send("PUT /v1/following/:id", { ...options, params: [id], body }),
    remove: (id, options) => send("DELETE /v1/following/:id", { ...options, params: [id] }),
    requests: (query, options) => paged(transport, "GET /v1/follow-requests", { ...options, query }),
    approve: (id, options) => send("PUT /v1/followers/:id", { ...options, params: [id] }),
    refuse: (id, options) => send("DELETE /v1/followers/:id", { ...options, params: [id] }),
  };
}

/** The viewer's blocks, or mutes. */
export interface AccountSetMethods<A> {
  add(id: string, options?: CallOptions): Promise<void>;
  remove(id: string, options?: CallOptions): Promise<void>;
  list(query?: PageQuery, options?: CallOptions): Accounts<A>;
}

export function accountSetMethods<A>(transport: Transport, set: "blocks" | "mutes"): AccountSetMethods<A> {
  const { send } = transport;
  return {
    add: (id, options) => send(`PUT /v1/${set}/:id`, { ...options, params: [id] }),
    remove: (id, options) => send(`DELETE /v1/${set}/:id`, { ...options, params: [id] }),
    list: (query, options) => paged(transport, `GET /v1/${set}`, { ...options, query }),
  };
}
