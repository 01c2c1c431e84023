import type { Data, FeedPage, FeedQuery, Post, Query } from "../client/index.js";
import { type List, type ListState, useList } from "./list.js";
import { useClient } from "./provider.js";

type TypeFilters = Pick<FeedQuery, "types" | "excludeTypes">;
export type FeedOptions = Omit<FeedQuery, "cursor" | "since">;

export interface Feed<P = Data, A = Data> extends List<Post<P, A>> {
  /** Where the feed stood when its first page was read. */
  head: string | undefined;
  /** Some page was served without Redis, the ranker or PostgreSQL. */
  degraded: boolean;
  /** A write of the viewer's that can't be shown in place, such as a follow, means that `refresh` may give other posts. */
  outdated: boolean;
  filters: TypeFilters;
}

function asFeed<P, A>(
  { list, pages, outdated }: ListState<FeedPage<P, A>>,
  { types, excludeTypes }: TypeFilters,
): Feed<P, A> {
  const degraded = pages.some((page) => page.degraded);
  return { ...list, head: pages[0]?.head, degraded, outdated, filters: { types, excludeTypes } };
}

/** The home feed. It changes only through the viewer's own writes and `refresh`, so it never moves while being read. */
export function useFeed<P = Data, A = Data>(options: FeedOptions = {}): Feed<P, A> {
  const client = useClient<P, A>();
  const list = useList(
    ["posts", "home", filtering(options), options],
    (cursor, signal) => client.feed.get({ ...options, cursor }, { signal }),
    { holdStill: true },
  );
  return asFeed(list, options);
}

export function useProfileFeed<P = Data, A = Data>(
  accountId: string,
  options: Omit<Query<"getProfileFeed">, "cursor"> = {},
): Feed<P, A> {
  const client = useClient<P, A>();
  const list = useList(["posts", "profile", accountId, filtering(options), options], (cursor, signal) =>
    client.accounts.posts(accountId, { ...options, cursor }, { signal }),
  );
  return asFeed(list, options);
}

/** Only the server can say whether a new post belongs in a filtered feed, so keys tell the two sorts apart. */
function filtering({ types, excludeTypes }: TypeFilters): "filtered" | "whole" {
  return types?.length || excludeTypes?.length ? "filtered" : "whole";
}
