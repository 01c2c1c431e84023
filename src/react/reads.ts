import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { type Account, type Data, FanlineError, type Post, type Query, type Reactor } from "../client/index.js";
import type { Key } from "./cache.js";
import { isDraft } from "./drafts.js";
import { type List, READ_OPTIONS, useList } from "./list.js";
import { useClient, useFanline } from "./provider.js";

/** `data` is null for what doesn't exist, or may not be seen. */
function useItem<Item>(key: Key, read: (signal: AbortSignal) => Promise<Item | null>): UseQueryResult<Item | null> {
  const { cache } = useFanline();
  return useQuery({
    ...READ_OPTIONS,
    queryKey: cache.keyOf(key),
    queryFn: ({ signal }) =>
      read(signal).catch((error: unknown) => {
        if (error instanceof FanlineError && ["post_not_found", "account_not_found"].includes(error.code)) return null;
        throw error;
      }),
  });
}

export function usePost<P = Data, A = Data>(id: string): UseQueryResult<Post<P, A> | null> {
  const client = useClient<P, A>();
  return useItem(["post", id], (signal) => client.posts.get(id, { signal }));
}

export function useAccount<A = Data>(id: string): UseQueryResult<Account<A> | null> {
  const client = useClient<Data, A>();
  return useItem(["account", "by-id", id], (signal) => client.accounts.get(id, { signal }));
}

/** The account that the client acts as; null for a guest. */
export function useViewer<A = Data>(): UseQueryResult<Account<A> | null> {
  const client = useClient<Data, A>();
  return useItem(["account", "viewer"], async (signal) => {
    const id = await client.viewerId();
    return id === null ? null : client.accounts.get(id, { signal });
  });
}

/** Up to 100 accounts, in order, without those that the viewer may not see. */
export function useAccounts<A = Data>(ids: string[]): List<Account<A>> {
  const client = useClient<Data, A>();
  return useList(["accounts", "lookup", ids], async (_, signal) => {
    const { accounts } = await client.lookup({ accounts: ids }, { signal });
    return { items: accounts.filter((account) => account !== null), nextCursor: null };
  }).list;
}

export function useReplies<P = Data, A = Data>(
  postId: string,
  options: Omit<Query<"listReplies">, "cursor"> = {},
): List<Post<P, A>> {
  const client = useClient<P, A>();
  const { list } = useList(["posts", "replies", options.depth ?? "direct", postId, options], (cursor, signal) =>
    client.posts.replies(postId, { ...options, cursor }, { signal }),
  );
  // The viewer's new reply is added to the pages that have arrived, and older replies may still be to come.
  return { ...list, items: useMemo(() => list.items.toSorted(oldestFirst), [list.items]) };
}

function oldestFirst(a: Pick<Post, "id">, b: Pick<Post, "id">): number {
  return isDraft(a) || isDraft(b) ? Number(isDraft(a)) - Number(isDraft(b)) : Number(BigInt(a.id) - BigInt(b.id));
}

export function useReactors<A = Data>(postId: string, kind?: string): List<Reactor<A>> {
  const client = useClient<Data, A>();
  return useList(["accounts", "reactors", postId, kind], (cursor, signal) =>
    client.reactions.list(postId, { kind, cursor }, { signal }),
  ).list;
}

export function useReposters<A = Data>(postId: string): List<Account<A>> {
  const client = useClient<Data, A>();
  return useList(["accounts", "reposters", postId], (cursor, signal) =>
    client.posts.reposts(postId, { cursor }, { signal }),
  ).list;
}

/** An account's followers, or whom it follows. */
export function useFollows<A = Data>(accountId: string, side: "followers" | "following"): List<Account<A>> {
  const client = useClient<Data, A>();
  return useList(["accounts", side, accountId], (cursor, signal) =>
    client.accounts[side](accountId, { cursor }, { signal }),
  ).list;
}

/** Who is waiting to follow the viewer, or whom the viewer blocks, or has muted. */
export function useViewerList<A = Data>(list: "requests" | "blocks" | "mutes"): List<Account<A>> {
  const client = useClient<Data, A>();
  const read = list === "requests" ? client.follows.requests : client[list].list;
  return useList(["accounts", list], (cursor, signal) => read({ cursor }, { signal })).list;
}
