import type { UseMutationResult } from "@tanstack/react-query";
import type { Account, Client, FollowState, Post } from "../client/index.js";
import { type Cache, NEW_COUNTS } from "./cache.js";
import { recount, type Toggle, useToggle } from "./optimistic.js";
import { useFanline } from "./provider.js";
import { useWrite } from "./write.js";

export interface FollowToggle extends Toggle {
  state: FollowState | null;
}

/** Whether the viewer follows an account. `toggle` follows or asks to, and unfollows or withdraws the request. */
export function useFollow({ id, viewer, private: isPrivate }: Account<unknown>): FollowToggle {
  const { client, cache } = useFanline();
  const expected = isPrivate ? "pending" : "active";
  const toggle = useToggle<FollowState | null>({
    name: ["follow", id],
    current: viewer.following,
    next: viewer.following ? null : expected,
    show: (following) => cache.changeAccount(id, (account) => withViewer(account, { following })),
    async save(wanted) {
      if (!wanted) {
        // The account stays in a list on show of whom the viewer follows, where the unfollow can be undone.
        await client.follows.remove(id);
        return null;
      }
      const { state } = await client.follows.add(id);
      cache.reload(["accounts", "following", await client.viewerId()]);
      return state;
    },
    async onSaved() {
      cache.outdate(["posts", "home"]);
      cache.reload(["accounts", "followers", id]);
      if (isPrivate) cache.reload(["posts", "profile", id]);
      cache.reload(NEW_COUNTS);
      await reloadViewer(client, cache);
    },
  });
  return { ...toggle, state: viewer.following };
}

/** For its counts of followers and following. */
async function reloadViewer(client: Client, cache: Cache): Promise<void> {
  cache.reload(["account", "viewer"]);
  cache.reload(["account", "by-id", await client.viewerId()]);
}

function withViewer(account: Account, change: Partial<Account["viewer"]>): Account {
  const viewer = { ...account.viewer, ...change };
  const [was, is] = [account.viewer.following === "active", viewer.following === "active"];
  return { ...account, viewer, counts: { ...account.counts, followers: recount(account.counts.followers, was, is) } };
}

/** Sets a relation to an account or a post, or with `active: false` takes it back. */
export type Setter = UseMutationResult<void, Error, { id: string; active: boolean }>;

function useSetter(name: string, save: (id: string, active: boolean) => Promise<void>): Setter {
  return useWrite(name, ({ id, active }) => save(id, active));
}

function without(cache: Cache, unwanted: (post: Post) => boolean, within?: ["posts", "home"]): void {
  cache.changePosts((post) => (unwanted(post) ? null : post), within);
}

/** Once the server agrees, the account's posts leave every list. */
export function useBlock(): Setter {
  const { client, cache } = useFanline();
  return useSetter("block", async (id, blocking) => {
    await client.blocks[blocking ? "add" : "remove"](id);
    const ended = blocking ? { following: null, followedBy: false } : {};
    cache.changeAccount(id, (account) => withViewer(account, { blocking, ...ended }));
    if (blocking) without(cache, (post) => post.author.id === id);
    cache.outdate(["posts"]);
    if (!blocking) for (const key of [["post"], ["posts", "replies"]] as const) cache.reload(key);
    cache.reload(["accounts"]);
    cache.reload(["account", "by-id", id]);
    cache.reload(NEW_COUNTS);
    await reloadViewer(client, cache);
  });
}

/** Once the server agrees, the account's posts leave the home feed. */
export function useMute(): Setter {
  const { client, cache } = useFanline();
  return useSetter("mute", async (id, muting) => {
    await client.mutes[muting ? "add" : "remove"](id);
    cache.changeAccount(id, (account) => withViewer(account, { muting }));
    if (muting) without(cache, (post) => post.author.id === id, ["posts", "home"]);
    cache[muting ? "outdate" : "reload"](["posts", "home"]);
    cache.reload(["accounts", "mutes"]);
    cache.reload(NEW_COUNTS);
  });
}

/** Once the server agrees, the post and its reposts leave the home feed. */
export function useHide(): Setter {
  const { client, cache } = useFanline();
  return useSetter("hide", async (id, hidden) => {
    await client.feed[hidden ? "hide" : "unhide"](id);
    if (hidden) without(cache, (post) => post.id === id, ["posts", "home"]);
    else cache.reload(["posts", "home"]);
    cache.reload(NEW_COUNTS);
  });
}

/** Approves a request to follow the viewer. With `active: false` it refuses one, or removes a follower. */
export function useFollower(): Setter {
  const { client, cache } = useFanline();
  return useSetter("follower", async (id, followedBy) => {
    await client.follows[followedBy ? "approve" : "refuse"](id);
    cache.changeAccount(id, (account) => withViewer(account, { followedBy }));
    cache.changeAccount(id, () => null, ["accounts", "requests"]);
    cache.reload(["accounts", "followers"]);
    cache.reload(["account", "by-id", id]);
    await reloadViewer(client, cache);
  });
}
