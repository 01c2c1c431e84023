import {
  type AccountMethods,
  type AccountSetMethods,
  accountMethods,
  accountSetMethods,
  type FollowMethods,
  followMethods,
} from "./accounts.js";
import { type AdminMethods, adminMethods } from "./admin.js";
import { fixedCredentials, type TokenSource, tokenCredentials, viewerOf } from "./credentials.js";
import { type FeedMethods, feedMethods } from "./feed.js";
import { type PostMethods, postMethods, type ReactionMethods, reactionMethods } from "./posts.js";
import { createTransport, type Transport, type TransportOptions } from "./transport.js";
import type { Account, Answer, Body, CallOptions, Data, Post } from "./types.js";

export interface UserClientOptions extends TransportOptions {
  token: TokenSource;
}

export interface ServerClientOptions extends TransportOptions {
  /** Of a comma list, as the server takes while keys rotate, the first is used. */
  serverKey: string;
  /** For an operator's own tool, into which the operator types the key. Never for a page that users load. */
  allowBrowser?: boolean;
}

/** `P` is the type of your posts' `data`, and `A` that of your accounts'. */
export interface Client<P = Data, A = Data> {
  accounts: AccountMethods<P, A>;
  follows: FollowMethods<A>;
  blocks: AccountSetMethods<A>;
  mutes: AccountSetMethods<A>;
  posts: PostMethods<P, A>;
  reactions: ReactionMethods<A>;
  feed: FeedMethods<P, A>;
  /** Many accounts and posts, in order, with null for what the viewer may not see. */
  lookup(
    ids: Body<"lookup">,
    options?: CallOptions,
  ): Promise<{ accounts: (Account<A> | null)[]; posts: (Post<P, A> | null)[] }>;
  /** The id of the account that this client acts as, if any. */
  viewerId(): Promise<string | null>;
}

export interface ServerClient<P = Data, A = Data> extends Client<P, A> {
  /** A client that acts as this account, with its view. */
  as(account: string): ServerClient<P, A>;
  /** A client for this tenant. */
  tenant(id: string): ServerClient<P, A>;
  tokens: { create(input: Body<"createToken">, options?: CallOptions): Promise<Answer<"createToken">> };
  admin: AdminMethods;
}

/** In a page, a path or nothing at all means the page's own origin. */
const URL_START = /^(https?:\/\/|\/|$)/i;

export function createClient<P = Data, A = Data>(options: ServerClientOptions): ServerClient<P, A>;
export function createClient<P = Data, A = Data>(options: UserClientOptions): Client<P, A>;
export function createClient<P, A>(options: Partial<ServerClientOptions & UserClientOptions>): Client<P, A> {
  const { url, token, serverKey, allowBrowser } = options;
  if (typeof url !== "string" || !URL_START.test(url)) {
    throw new TypeError("createClient needs a url that starts with http://, https:// or, in a page, /.");
  }
  if (token && !serverKey) {
    const transport = createTransport({ ...options, url }, tokenCredentials(token), {});
    return userClient(transport, async () => viewerOf(await transport.bearer())?.account ?? null);
  }
  if (token || !serverKey) throw new TypeError("createClient needs either a token or a serverKey.");
  if (!allowBrowser && ("document" in globalThis || "WorkerLocation" in globalThis)) {
    throw new TypeError("A server key in a browser lets anyone act as anyone. Give the page a user token instead.");
  }
  return serverClient({ ...options, url, serverKey: serverKey.replace(/,.*/s, "").trim() }, {});
}

function userClient<P, A>(transport: Transport, viewerId: () => Promise<string | null>): Client<P, A> {
  return {
    accounts: accountMethods(transport),
    follows: followMethods(transport),
    blocks: accountSetMethods(transport, "blocks"),
    mutes: accountSetMethods(transport, "mutes"),
    posts: postMethods(transport),
    reactions: reactionMethods(transport),
    feed: feedMethods(transport),
    lookup: (body, options) => transport.send("POST /v1/lookup", { ...options, body }),
    viewerId,
  };
}

function serverClient<P, A>(
  options: ServerClientOptions,
  acting: { account?: string; tenant?: string },
): ServerClient<P, A> {
  // A missing id is sent as an empty header, which the server refuses. Leaving it out would widen the client's reach.
  const headers = Object.entries(acting).map(([name, id]) => [`fanline-${name}`, encodeURIComponent(id ?? "")]);
  const transport = createTransport(options, fixedCredentials(options.serverKey), Object.fromEntries(headers));
  return {
    ...userClient<P, A>(transport, async () => acting.account ?? null),
    as: (account) => serverClient(options, { ...acting, account }),
    tenant: (tenant) => serverClient(options, { ...acting, tenant }),
    tokens: { create: (body, call) => transport.send("POST /v1/tokens", { ...call, body }) },
    admin: adminMethods(transport),
  };
}
