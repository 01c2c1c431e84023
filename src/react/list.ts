import { useInfiniteQuery } from "@tanstack/react-query";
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
  /** Reads the next page, unless a read is under way. Also tries again after an error. */
  loadMore(): void;
  /** Starts again from the top. */
  refresh(): Promise<void>;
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
  const queryKey = cache.keyOf(key);
  const query = useInfiniteQuery({
    ...READ_OPTIONS,
    queryKey,
    queryFn: ({ pageParam, signal }) => read(pageParam, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor ?? undefined,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    ...(holdStill && { staleTime: Number.POSITIVE_INFINITY }),
  });
  const { data, fetchNextPage, refetch } = query;

  // A post that the viewer has just written is put in a list by hand, and may come again in a later page.
  const items = useMemo(
    () => [...new Map(data?.pages.flatMap((page) => page.items).map((item) => [item.id, item])).values()],
    [data],
  );
  const loadMore = useCallback(() => void fetchNextPage({ cancelRefetch: false }), [fetchNextPage]);

  async function refresh(): Promise<void> {
    cache.queryClient.setQueryData<Pages<unknown>>(
      queryKey,
      (old) => old && { pages: old.pages.slice(0, 1), pageParams: [undefined] },
    );
    await refetch();
  }

  const { isPending: isLoading, isFetching, hasNextPage: hasMore, error } = query;
  return {
    list: { items, isLoading, isFetching, hasMore, error, loadMore, refresh },
    pages: data?.pages ?? [],
    outdated: holdStill && query.isStale && !isLoading && !isFetching,
  };
}
