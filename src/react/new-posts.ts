/** What has arrived in the home feed: since it was read, and since the viewer's last visit. */
import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import type { NewCount, SubscriptionStatus } from "../client/index.js";
import { sleep } from "../client/waiting.js";
import { NEW_COUNTS } from "./cache.js";
import type { Feed } from "./feeds.js";
import { READ_OPTIONS } from "./list.js";
import { useFanline } from "./provider.js";
import { usePageVisible } from "./visibility.js";

/** However busy the feed, new posts are counted at most this often. */
const RECOUNT_MS = 1000;
const NONE: NewCount = { count: 0, accounts: 0, capped: false };

export interface NewPosts extends NewCount {
  status: SubscriptionStatus;
}

/** Counts, live, the posts by others that `feed.refresh()` would add. Its stream is open only while the page is visible. */
export function useNewPosts({ head, filters }: Pick<Feed, "head" | "filters">): NewPosts {
  const { client, cache } = useFanline();
  const visible = usePageVisible();
  const [status, setStatus] = useState<SubscriptionStatus>("closed");
  const filtersKey = JSON.stringify(filters);
  const queryKey = useMemo(() => cache.keyOf([...NEW_COUNTS, head, filtersKey]), [cache, head, filtersKey]);
  const { data = NONE, refetch } = useQuery({
    ...READ_OPTIONS,
    queryKey,
    queryFn: ({ signal }) => client.feed.countNew({ ...filters, since: head }, { signal }),
    enabled: head !== undefined,
  });

  useEffect(() => {
    if (head === undefined || !visible) return;
    const closing = new AbortController();
    let counting = false;
    let outdated = false;
    async function onNew(): Promise<void> {
      outdated = true;
      if (counting) return;
      counting = true;
      while (outdated && !closing.signal.aborted) {
        outdated = false;
        // A first count that is still under way may have missed this post, and `refetch` alone would only join it.
        await cache.queryClient.cancelQueries({ queryKey });
        await refetch();
        await sleep(RECOUNT_MS, closing.signal);
      }
      counting = false;
    }
    client.feed.subscribe({ since: head, onNew, onStatus: setStatus, signal: closing.signal });
    return () => closing.abort();
  }, [client, cache, head, queryKey, visible, refetch]);

  return { ...data, status };
}

export interface CatchUp extends NewCount {
  isLoading: boolean;
  /** Where the viewer had read to, on any device, before this visit. Null on a first visit. */
  readUpTo: string | null;
}

/** Tells what arrived while the viewer was away, and then keeps the marker at the head of the feed on show. */
export function useCatchUp({ head, filters }: Pick<Feed, "head" | "filters">, marker = "home"): CatchUp {
  const { client, cache } = useFanline();
  const visible = usePageVisible();
  const { data, isPending, isSuccess } = useQuery({
    ...READ_OPTIONS,
    queryKey: cache.keyOf(["other", "away", marker, filters]),
    async queryFn({ signal }) {
      const { head: since } = await client.feed.getMarker(marker, { signal });
      return { ...(since ? await client.feed.countNew({ ...filters, since }, { signal }) : NONE), readUpTo: since };
    },
    staleTime: Number.POSITIVE_INFINITY,
  });

  useEffect(() => {
    // A marker that fails to move only makes the next visit's count larger.
    if (isSuccess && head && visible) client.feed.setMarker(marker, head).catch(() => {});
  }, [client, marker, head, isSuccess, visible]);

  return { ...NONE, readUpTo: null, ...data, isLoading: isPending };
}
