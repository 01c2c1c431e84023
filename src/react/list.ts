import { infiniteQueryOptions, useInfiniteQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";
import type { Page } from "../client/index.js";
import type { Key, Pages } from "./cache.js";
import { useFanline } from "./provider.js";

/** A list that grows as it is scrolled. */
export interface List<Item> {
  items: Item[];
  /** Nothing has arrived yet. */
  isLoading: boolean;
  isFetching: boolean;
  hasMore: boolean;
  /** Why the last read failed. `items` keeps what had arrived before. */
  error: Error | null;
  /** Reads the next page, unless a read is under way. */
  loadMore(): void;
  /** Starts again from the top. `items` stay until the new first page has arrived. */
  refresh(): Promise<void>;
  /** Repeats the read that failed: the next page, or the first. */
  retry(): void;
}

export interface ListState<P extends Page<unknown>> {
  list: List<P["items"][number]>;
  pages: P[];
  outdated: boolean;
}

/** The client has retried already. */
export const READ_OPTIONS = { retry: false } as const;

/** With `holdStill`, the list is never read again on its own, whether on focus, on reconnect or on a return to it. */
export function useList<P extends Page<{ id: string }>>(
  key: Key,
  read: (cursor: string | undefined, signal: AbortSignal) => Promise<P>,
  { holdStill = false }: { holdStill?: boolean } = {},
): ListState<P> {
  const { cache } = useFanline();
  const options = infiniteQueryOptions({
    ...READ_OPTIONS,
    queryKey: cache.keyOf(key),
    queryFn: ({ pageParam, signal }) => read(pageParam, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor ?? undefined,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    ...(holdStill && { staleTime: Number.POSITIVE_INFINITY }),
  });
  const query = useInfiniteQuery(options);
  const { data, fetchNextPage } = query;

  // A post that the viewer has just written is put in a list by hand, and may come again in a later page.
  const items = useMemo(
    () => [...new Map(data?.pages.flatMap((page) => page.items).map((item) => [item.id, item])).values()],
    [data],
  );
  const loadMore = useCallback(() => void fetchNextPage({ cancelRefetch: false }), [fetchNextPage]);

  async function refresh(): Promise<void> {
    await cache.queryClient.cancelQueries({ queryKey: options.queryKey, exact: true });
    // A failure is given as the list's `error`.
    await cache.queryClient.prefetchInfiniteQuery({ ...options, pages: 1, staleTime: 0 });
  }

  const { isPending: isLoading, isFetching, hasNextPage: hasMore, error } = query;
  const retry = query.isFetchNextPageError ? loadMore : refresh;
  return {
    list: { items, isLoading, isFetching, hasMore, error, loadMore, refresh, retry },
    pages: data?.pages ?? [],
    outdated: Boolean((data as Pages<unknown> | undefined)?.pages[0]?.outdated) && !query.isRefetching,
  };
}
