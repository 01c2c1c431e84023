import { eraseAccount, putAccount } from "../../actions/accounts.js";
import { addTo, approveFollower, follow, removeFollower, removeFrom, unfollow } from "../../actions/relations.js";
import { accountRoutes } from "../../contract/account-routes.js";
import type { Engine } from "../../engine.js";
import { listFollows, listOwn } from "../../feeds/account-lists.js";
import { presentAccount, requireView } from "../../feeds/accounts.js";
import type { Router } from "../router.js";

export function addAccountRoutes(router: Router, engine: Engine): void {
  router(accountRoutes, {
    putAccount: ({ caller, params, body }) => putAccount(engine, caller, params.id, body),
    getAccount: async ({ caller, params }) => presentAccount(caller, await requireView(engine, caller, params.id)),
    eraseAccount: ({ caller, params }) => eraseAccount(engine, caller, params.id),

    listFollowers: ({ caller, params, query }) => listFollows(engine, caller, "followers", params.id, query),
    listFollowing: ({ caller, params, query }) => listFollows(engine, caller, "following", params.id, query),
    follow: async ({ caller, params, body }) => ({
      state: await follow(engine, caller, params.id, body.approved ?? false),
    }),
    unfollow: ({ caller, params }) => unfollow(engine, caller, params.id),
    listFollowRequests: ({ caller, query }) => listOwn(engine, caller, "requests", query),
    async approveFollower({ caller, params }) {
      await approveFollower(engine, caller, params.id);
      return { state: "active" as const };
    },
    removeFollower: ({ caller, params }) => removeFollower(engine, caller, params.id),

    block: ({ caller, params }) => addTo(engine, caller, "blocks", params.id),
    unblock: ({ caller, params }) => removeFrom(engine, caller, "blocks", params.id),
    listBlocks: ({ caller, query }) => listOwn(engine, caller, "blocked", query),
    mute: ({ caller, params }) => addTo(engine, caller, "mutes", params.id),
    unmute: ({ caller, params }) => removeFrom(engine, caller, "mutes", params.id),
    listMutes: ({ caller, query }) => listOwn(engine, caller, "muted", query),
  });
}
