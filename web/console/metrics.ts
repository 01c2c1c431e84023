/** Polls `/metrics`, and keeps the last few minutes. The server stores no history, so it starts when the tab does. */
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Interval, Scrape } from "./scrape";
import { useServer } from "./session";

const POLL_MS = 2000;
const PATIENCE_MS = 10_000;
const WINDOW_SECONDS = 300;

export interface History {
  latest: Scrape;
  scrapes: Scrape[];
  intervals: Interval[];
}

function extended(history: History | undefined, latest: Scrape): History {
  const isRecent = ({ seconds }: Scrape): boolean => seconds > latest.seconds - WINDOW_SECONDS;
  const scrapes = history?.scrapes.filter(isRecent) ?? [];
  const intervals = history?.intervals.filter(({ now }) => isRecent(now)) ?? [];
  const before = scrapes.findLast(({ process }) => process === latest.process);
  if (before) intervals.push(new Interval(before, latest));
  return { latest, scrapes: [...scrapes, latest], intervals };
}

export function useMetrics(): UseQueryResult<History> {
  const { admin } = useServer();
  return useQuery({
    queryKey: ["metrics"],
    async queryFn({ client, queryKey }) {
      const text = await admin.metrics({ timeoutMs: PATIENCE_MS });
      return extended(client.getQueryData(queryKey), new Scrape(text));
    },
    refetchInterval: POLL_MS,
    refetchOnMount: false,
    structuralSharing: false,
  });
}
