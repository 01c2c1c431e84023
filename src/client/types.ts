/** The SDK's types are the server's own. Every import here is of types alone, so a bundle holds none of the server. */
import type { accountRoutes } from "../contract/account-routes.js";
import type { adminRoutes } from "../contract/admin-routes.js";
import type { checkRoutes } from "../contract/check-routes.js";
import type { feedRoutes } from "../contract/feed-routes.js";
import type { healthRoutes } from "../contract/health-routes.js";
import type { inspectRoutes } from "../contract/inspect-routes.js";
import type { jobRoutes } from "../contract/job-routes.js";
import type { metricsRoutes } from "../contract/metrics-routes.js";
import type { planRoutes } from "../contract/plan-routes.js";
import type { postRoutes } from "../contract/post-routes.js";
import type { rankingRoutes } from "../contract/ranking-routes.js";
import type { Part } from "../contract/route.js";
import type * as Wire from "../contract/schemas.js";
import type { transferRoutes } from "../contract/transfer-routes.js";

export type { Data, FollowState, Media, Scope, Signal, Status } from "../contract/schemas.js";

type Routes = typeof accountRoutes &
  typeof adminRoutes &
  typeof checkRoutes &
  typeof feedRoutes &
  typeof healthRoutes &
  typeof inspectRoutes &
  typeof jobRoutes &
  typeof metricsRoutes &
  typeof planRoutes &
  typeof postRoutes &
  typeof rankingRoutes &
  typeof transferRoutes;
type Name = keyof Routes;

/** A route as the SDK names it, such as `GET /v1/feed`. One that the server lacks doesn't compile. */
export type Endpoint = { [N in Name]: `${Routes[N]["method"]} ${Routes[N]["path"]}` }[Name];

export type Body<N extends Name> = Part<Routes[N], "body">;
export type Answer<N extends Name> = Part<Routes[N], "response">;
export type Query<N extends Name> = WithLists<Part<Routes[N], "query">>;

/** A comma list may also be given as an array. */
type WithLists<Fields> = {
  [Key in keyof Fields]: Key extends "types" | "excludeTypes" ? Fields[Key] | readonly string[] : Fields[Key];
};

type WithData<Shape, D> = { [Key in keyof Shape]: Key extends "data" ? D : Shape[Key] };

/** Throughout, `P` is the type of your posts' `data`, and `A` that of your accounts'. */
export type Author<A = Wire.Data> = WithData<Wire.Author, A>;
export type Account<A = Wire.Data> = WithData<Wire.Account, A>;
export type Reactor<A = Wire.Data> = WithData<Wire.Reactor, A>;
export type AccountInput<A = Wire.Data> = WithData<Wire.AccountInput, A>;
export type PostInput<P = Wire.Data> = WithData<Wire.PostInput, P>;
export type PostEdit<P = Wire.Data> = WithData<Wire.PostEdit, P>;
export type BatchPost<P = Wire.Data> = WithData<Wire.BatchPost, P>;

export interface Post<P = Wire.Data, A = Wire.Data> extends Omit<Wire.Post, "data" | "author" | "repostOf"> {
  data: P;
  author: Author<A>;
  repostOf: Post<P, A> | null;
}

/** A post's id, or its author and the author's own key for it. */
export type PostReference = string | { author: string; key: string };

export interface Page<Item> {
  items: Item[];
  /** Only null means the end: a page may be short, or even empty, before it. */
  nextCursor: string | null;
}

export interface FeedPage<P = Wire.Data, A = Wire.Data> extends Omit<Wire.FeedPage, "items"> {
  items: Post<P, A>[];
}

export type PageQuery = Wire.PageQuery;
export type FeedQuery = Query<"getFeed">;
export type NewCount = Answer<"countNew">;

export interface CallOptions {
  signal?: AbortSignal;
  /** Overrides the client's `retries`. */
  retries?: number;
  /** Overrides the client's `timeoutMs`. */
  timeoutMs?: number;
  /** Lets a small request outlive the page that sent it. */
  keepalive?: boolean;
}
