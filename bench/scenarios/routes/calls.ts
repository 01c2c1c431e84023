/** Every way in, in an order in which each call finds what it needs. */
import { createClient, type ServerClient } from "../../../dist/client/index.js";
import { type Api, SERVER_KEY } from "../../../test/support/fanline.ts";
import { POST_TEXT, range } from "../../support/workloads.ts";
import { type Fixture, GUARDED, LARGEST, type Turn } from "./fixture.ts";

export type Call = (turn: Turn) => Promise<unknown>;

const text = POST_TEXT;
const hundred = range(0, 100);
const batchBy = (author: string): { author: string; text: string }[] => hundred.map(() => ({ author, text }));

/** Until the headers of an answer that never ends. */
async function begin({ url, headers }: Api, path: string): Promise<void> {
  const response = await fetch(url + path, { headers });
  if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
  await response.body?.cancel();
}

/** Named as in the OpenAPI document. What follows a comma tells variants apart. */
export const HTTP: Record<string, Call> = {
  "GET /healthz": ({ api }) => api.get("/healthz"),
  "GET /readyz": ({ api }) => api.get("/readyz"),
  "GET /metrics": ({ api }) => api.get("/metrics"),
  "POST /v1/tokens": ({ api, account }) => api.post("/v1/tokens", { account }),

  "PUT /v1/accounts/{id}": ({ api, account }) => api.put(`/v1/accounts/${LARGEST}`, { name: account }),
  "GET /v1/accounts/{id}": ({ me }) => me.get(`/v1/accounts/${LARGEST}`),
  "GET /v1/accounts/{id}/followers": ({ me }) => me.get(`/v1/accounts/${LARGEST}/followers`),
  "GET /v1/accounts/{id}/following": ({ me, account }) => me.get(`/v1/accounts/${account}/following`),
  "GET /v1/accounts/{id}/posts": ({ me }) => me.get(`/v1/accounts/${LARGEST}/posts`),
  "PUT /v1/following/{id}": ({ me }) => me.put(`/v1/following/${LARGEST}`),

  "GET /v1/feed, a first visit": ({ me }) => me.get("/v1/feed"),
  "GET /v1/feed, 100 posts": ({ me }) => me.get("/v1/feed", { limit: 100 }),
  "GET /v1/feed, ranked": ({ me }) => me.get("/v1/feed", { order: "top" }),
  "GET /v1/feed, with many blocks and mutes": ({ api }) => api.as(GUARDED).get("/v1/feed"),
  "GET /v1/feed/new": ({ me }) => me.get("/v1/feed/new", { since: "1" }),
  "GET /v1/feed/events": ({ me }) => begin(me, "/v1/feed/events"),
  "PUT /v1/feed/markers/{name}": ({ me, popular }) => me.put("/v1/feed/markers/read", { head: popular }),
  "GET /v1/feed/markers/{name}": ({ me }) => me.get("/v1/feed/markers/read"),
  "POST /v1/signals": ({ me, popular }) => me.post("/v1/signals", { signals: [{ kind: "click", post: popular }] }),
  "PUT /v1/hidden/{postId}": ({ me, popular }) => me.put(`/v1/hidden/${popular}`),
  "DELETE /v1/hidden/{postId}": ({ me, popular }) => me.delete(`/v1/hidden/${popular}`),
  "GET /v1/admin/feeds/{id}": ({ api, account }) => api.get(`/v1/admin/feeds/${account}`),
  "GET /v1/admin/feeds/{id}/posts/{post}": ({ api, account, popular }) =>
    api.get(`/v1/admin/feeds/${account}/posts/${popular}`),
  "DELETE /v1/following/{id}": ({ me }) => me.delete(`/v1/following/${LARGEST}`),

  "GET /v1/follow-requests": ({ api }) => api.as(GUARDED).get("/v1/follow-requests"),
  "PUT /v1/followers/{id}": ({ api, requester }) => api.as(GUARDED).put(`/v1/followers/${requester}`),
  "DELETE /v1/followers/{id}": ({ api, requester }) => api.as(GUARDED).delete(`/v1/followers/${requester}`),
  ...Object.fromEntries(
    ["blocks", "mutes"].flatMap((set): [string, Call][] => [
      [`GET /v1/${set}`, ({ api }) => api.as(GUARDED).get(`/v1/${set}`)],
      [`PUT /v1/${set}/{id}`, ({ api, account }) => api.as(GUARDED).put(`/v1/${set}/${account}`)],
      [`DELETE /v1/${set}/{id}`, ({ api, account }) => api.as(GUARDED).delete(`/v1/${set}/${account}`)],
    ]),
  ),

  "GET /v1/posts/{id}": ({ me, popular }) => me.get(`/v1/posts/${popular}`),
  "GET /v1/posts/{id}/replies": ({ me, popular }) => me.get(`/v1/posts/${popular}/replies`),
  "GET /v1/posts/{id}/replies, the whole thread": ({ me, popular }) =>
    me.get(`/v1/posts/${popular}/replies`, { depth: "all" }),
  "GET /v1/posts/{id}/reposts": ({ me, popular }) => me.get(`/v1/posts/${popular}/reposts`),
  "GET /v1/posts/{id}/reactions": ({ me, popular }) => me.get(`/v1/posts/${popular}/reactions`),
  "GET /v1/posts/{id}/reactions, of a rare kind": ({ me, popular }) =>
    me.get(`/v1/posts/${popular}/reactions`, { kind: "wow" }),
  "PUT /v1/posts/{id}/reactions/{kind}": ({ me, popular }) => me.put(`/v1/posts/${popular}/reactions/like`),
  "DELETE /v1/posts/{id}/reactions/{kind}": ({ me, popular }) => me.delete(`/v1/posts/${popular}/reactions/like`),
  "POST /v1/lookup": ({ me, posts }) => me.post("/v1/lookup", { accounts: hundred, posts }),
  "POST /v1/posts, by the largest": ({ api }) => api.as(LARGEST).post("/v1/posts", { text }),
  "POST /v1/posts, a reply": ({ me, popular }) => me.post("/v1/posts", { text, replyTo: popular }),
  "POST /v1/posts, a repost": ({ me, popular }) => me.post("/v1/posts", { repostOf: popular }),
  "POST /v1/batch, of 100": ({ api, account }) => api.post("/v1/batch", { posts: batchBy(account) }),
  "PATCH /v1/posts/{id}": ({ me, posts }) => me.patch(`/v1/posts/${posts[0]}`, { text: "Edited" }),
  "DELETE /v1/posts/{id}": ({ me, posts }) => me.delete(`/v1/posts/${posts[0]}`),
  "GET /v1/accounts/{id}/posts/{key}": ({ me, account }) => me.get(`/v1/accounts/${account}/posts/1`),
  "PATCH /v1/accounts/{id}/posts/{key}": ({ me, account }) =>
    me.patch(`/v1/accounts/${account}/posts/1`, { text: "Edited" }),
  "DELETE /v1/accounts/{id}/posts/{key}": ({ me, account }) => me.delete(`/v1/accounts/${account}/posts/1`),
  "DELETE /v1/admin/posts/{id}": ({ api, posts }) => api.delete(`/v1/admin/posts/${posts[2]}`),

  "GET /v1/admin/status": ({ api }) => api.get("/v1/admin/status"),
  "GET /v1/admin/jobs": ({ api }) => api.get("/v1/admin/jobs"),
  "POST /v1/admin/jobs/retry": ({ api }) => api.post("/v1/admin/jobs/retry", {}),
  "GET /v1/admin/ranking": ({ api }) => api.get("/v1/admin/ranking"),
  "PUT /v1/admin/ranking": ({ api }) => api.put("/v1/admin/ranking", {}),
  "GET /v1/admin/tenants": ({ api }) => api.get("/v1/admin/tenants"),
};

function sdk({ api, account }: Turn): ServerClient {
  return createClient({ url: api.url, serverKey: SERVER_KEY }).as(account);
}

/** Each method is one of the routes above, so these few show what the SDK adds. */
export const SDK: Record<string, Call> = {
  "feed.get": async (turn) => sdk(turn).feed.get(),
  "accounts.followers": async (turn) => sdk(turn).accounts.followers(LARGEST),
  "follows.add": (turn) => sdk(turn).follows.add(LARGEST),
  "posts.create": (turn) => sdk(turn).posts.create({ text }),
  "posts.createMany, of 100": (turn) => sdk(turn).posts.createMany(batchBy(turn.account)),
  "reactions.add": (turn) => sdk(turn).reactions.add(turn.popular),
  lookup: (turn) => sdk(turn).lookup({ accounts: hundred }),
};

/** These end a turn's account, so they come last. */
export const ERASURES: Record<string, Call> = {
  "DELETE /v1/admin/tenants/{id}": ({ api, account }) => api.delete(`/v1/admin/tenants/${account}`),
  "DELETE /v1/accounts/{id}": ({ api, account }) => api.delete(`/v1/accounts/${account}`),
};

export interface Command {
  args(fixture: Fixture): string[];
  /** The route that does its work. */
  route?: string;
  /** Its job is the whole database, so ten times the time is its due. */
  readsAll?: boolean;
}

export const COMMANDS: Record<string, Command> = {
  token: { args: () => ["token", LARGEST] },
  migrate: { args: () => ["migrate"] },
  jobs: { args: () => ["jobs"] },
  "export --account": { args: ({ turns }) => ["export", "--account", turns[0]?.account as string] },
  export: { args: () => ["export"], route: "GET /v1/admin/export", readsAll: true },
  check: { args: () => ["check"], route: "POST /v1/admin/check", readsAll: true },
  plan: { args: () => ["plan"], route: "POST /v1/admin/plan", readsAll: true },
  "ranking evaluate": { args: () => ["ranking", "evaluate"], route: "POST /v1/admin/ranking/evaluate", readsAll: true },
  "ranking train": { args: () => ["ranking", "train"], route: "POST /v1/admin/ranking/train", readsAll: true },
  import: {
    args: ({ edgeList }) => ["import", edgeList, "--columns", "follower,followee"],
    route: "POST /v1/admin/import",
  },
};
