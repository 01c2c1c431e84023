import Type from "typebox";
import type { Route } from "./route.js";
import { Exact, FeedPage, Head, Id, Nullable, PageQuery, PostId, TypeList } from "./schemas.js";

const typeFilters = { types: Type.Optional(TypeList), excludeTypes: Type.Optional(TypeList) };
const since = Type.Optional(Head);
const feed = { tag: "Feeds", access: "account" } as const;
const marker = {
  ...feed,
  path: "/v1/feed/markers/:name",
  params: Exact({ name: Id }),
  response: Type.Object({ head: Nullable(Head) }),
} as const;
const hidden = { ...feed, path: "/v1/hidden/:postId", params: Exact({ postId: PostId }) } as const;

export const feedRoutes = {
  getFeed: {
    ...feed,
    method: "GET",
    path: "/v1/feed",
    summary: "Read the home feed",
    query: Exact({
      ...PageQuery.properties,
      ...typeFilters,
      order: Type.Optional(Type.Enum(["latest", "top"])),
      since,
      explain: Type.Optional(Type.Boolean()),
    }),
    response: FeedPage,
  },
  getProfileFeed: {
    ...feed,
    method: "GET",
    path: "/v1/accounts/:id/posts",
    summary: "Read a profile feed",
    access: "reader",
    params: Exact({ id: Id }),
    query: Exact({ ...PageQuery.properties, ...typeFilters }),
    response: FeedPage,
  },
  countNew: {
    ...feed,
    method: "GET",
    path: "/v1/feed/new",
    summary: "Count new posts by others",
    query: Exact({ ...typeFilters, since, marker: Type.Optional(Id) }),
    response: Type.Object({ count: Type.Integer(), accounts: Type.Integer(), capped: Type.Boolean() }),
  },
  getMarker: { ...marker, method: "GET", summary: "Read a marker; `head` is null until it is set" },
  setMarker: {
    ...marker,
    method: "PUT",
    summary: "Move a marker forward",
    body: Exact({ head: Head }),
    example: { head: "1886270324932608001" },
  },
  streamEvents: {
    ...feed,
    method: "GET",
    path: "/v1/feed/events",
    summary: "Be told of new posts; `since` or `Last-Event-ID` covers a reconnect",
    query: Exact({ since }),
    response: Type.String(),
    produces: "text/event-stream",
  },
  hidePost: { ...hidden, method: "PUT", summary: "Hide a post from the home feed" },
  unhidePost: { ...hidden, method: "DELETE", summary: "Stop hiding a post" },
} as const satisfies Record<string, Route>;
