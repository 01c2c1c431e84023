import Type from "typebox";
import type { Route } from "./route.js";
import { Account, AccountInput, Exact, FollowState, Id, List, PageQuery } from "./schemas.js";

const params = Exact({ id: Id });
const list = { method: "GET", query: PageQuery, response: List(Account) } as const;
const account = { tag: "Accounts", path: "/v1/accounts/:id", params } as const;
const follow = { tag: "Follows", access: "account", scope: "follow", allowance: "follows", params } as const;
const safety = { tag: "Blocks and mutes", access: "account" } as const;

export const accountRoutes = {
  putAccount: {
    ...account,
    method: "PUT",
    summary: "Create or update an account",
    access: "reader",
    scope: "profile",
    body: AccountInput,
    example: { name: "Sample Shop", private: false },
    response: Account,
  },
  getAccount: { ...account, method: "GET", summary: "Read an account", access: "reader", response: Account },
  eraseAccount: { ...account, method: "DELETE", summary: "Erase an account", access: "server" },

  listFollowers: {
    ...list,
    tag: "Follows",
    path: "/v1/accounts/:id/followers",
    summary: "List an account's followers, newest first",
    access: "reader",
    params,
  },
  listFollowing: {
    ...list,
    tag: "Follows",
    path: "/v1/accounts/:id/following",
    summary: "List whom an account follows, newest first",
    access: "reader",
    params,
  },
  follow: {
    ...follow,
    method: "PUT",
    path: "/v1/following/:id",
    summary: "Follow an account, or ask to",
    example: {},
    body: Exact({ approved: Type.Optional(Type.Boolean({ description: "Skip the request. Needs the server key." })) }),
    response: Type.Object({ state: FollowState }),
  },
  unfollow: { ...follow, method: "DELETE", path: "/v1/following/:id", summary: "Unfollow, or withdraw a request" },
  listFollowRequests: {
    ...list,
    tag: "Follows",
    path: "/v1/follow-requests",
    summary: "List requests to follow the viewer",
    access: "account",
  },
  approveFollower: {
    ...follow,
    method: "PUT",
    path: "/v1/followers/:id",
    summary: "Approve a request",
    response: Type.Object({ state: FollowState }),
  },
  removeFollower: {
    ...follow,
    method: "DELETE",
    path: "/v1/followers/:id",
    summary: "Refuse a request, or remove a follower",
  },

  block: { ...safety, method: "PUT", path: "/v1/blocks/:id", summary: "Block an account", params },
  unblock: { ...safety, method: "DELETE", path: "/v1/blocks/:id", summary: "Unblock an account", params },
  listBlocks: { ...safety, ...list, path: "/v1/blocks", summary: "List whom the viewer blocks" },
  mute: { ...safety, method: "PUT", path: "/v1/mutes/:id", summary: "Mute an account", params },
  unmute: { ...safety, method: "DELETE", path: "/v1/mutes/:id", summary: "Unmute an account", params },
  listMutes: { ...safety, ...list, path: "/v1/mutes", summary: "List whom the viewer has muted" },
} as const satisfies Record<string, Route>;
