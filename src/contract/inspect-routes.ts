import Type, { type Static } from "typebox";
import type { Route } from "./route.js";
import { Exact, Id, List, Nullable, PageQuery, PostId, PostType, Time } from "./schemas.js";

const inspection = { tag: "Administration", access: "server", method: "GET" } as const;

export type Excerpt = Static<typeof Excerpt>;
export const Excerpt = Type.Object({
  author: Type.Object({ id: Id, name: Nullable(Type.String()) }),
  type: PostType,
  text: Type.String(),
  createdAt: Time,
});

export type InspectedPost = Static<typeof InspectedPost>;
export const InspectedPost = Type.Object({
  id: PostId,
  path: Nullable(
    Type.Enum(["pushed", "rebuilt", "pulled", "undelivered", "sql"], {
      description: "How a read finds its id. `pushed` and `rebuilt` ids are in the timeline. Null if no read does.",
    }),
  ),
  leftOut: Nullable(
    Type.Enum(
      ["missing", "deleted", "erased", "blocked", "private", "reply", "not-followed", "muted", "hidden", "collapsed"],
      { description: "Why it is not in the feed. Null if it is." },
    ),
  ),
  post: Nullable(Excerpt),
  original: Nullable(Excerpt),
});

export type InspectedFeed = Static<typeof InspectedFeed>;
export const InspectedFeed = Type.Object({
  ...List(InspectedPost).properties,
  following: Type.Integer(),
  pulledSources: Type.Integer({ description: "The viewer's sources that have had a post pulled." }),
  timeline: Type.Object({
    state: Type.Enum(["current", "outdated", "missing", "unreachable", "unused"]),
    length: Type.Integer(),
  }),
});

export const inspectRoutes = {
  inspectFeed: {
    ...inspection,
    path: "/v1/admin/feeds/:id",
    summary: "Show how each post reaches an account's home feed, and which are left out",
    params: Exact({ id: Id }),
    query: PageQuery,
    response: InspectedFeed,
  },
  inspectPost: {
    ...inspection,
    path: "/v1/admin/feeds/:id/posts/:post",
    summary: "Say why one post is or is not in an account's home feed",
    params: Exact({ id: Id, post: PostId }),
    response: InspectedPost,
  },
} as const satisfies Record<string, Route>;
