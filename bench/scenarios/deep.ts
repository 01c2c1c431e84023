/** Page 500 against page 50, for readers who follow 1,000 accounts. Both lie below the timeline's floor. */
import assert from "node:assert/strict";
import { definedFeed, fewOf, idsOf } from "../support/checks.ts";
import type { Lab, Server } from "../support/lab.ts";
import { cycle } from "../support/load.ts";
import { inTurns, measure } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePage } from "../support/traffic.ts";
import { wide } from "../support/workloads.ts";

const PAGE = 20;
const LARGEST_PAGE = 100;
const READERS = 5;

/** Walks down to a page, checks it, and gives the request for it. */
async function requestFor({ api, site }: Server, reader: string, page: number): Promise<Buffer> {
  const above = (page - 1) * PAGE;
  let cursor: string | undefined;
  for (let left = above; left > 0; left -= LARGEST_PAGE) {
    cursor = (await api.as(reader).get("/v1/feed", { cursor, limit: Math.min(left, LARGEST_PAGE) })).nextCursor;
  }
  const { items } = await api.as(reader).get("/v1/feed", { cursor });
  assert.deepEqual(idsOf(items), (await definedFeed(site.databaseUrl, reader, above + PAGE)).slice(above));
  return homePage(reader, `?cursor=${cursor}`);
}

export async function deep(lab: Lab, report: Report): Promise<void> {
  const { scale, seconds, rounds } = lab.options;
  const workload = wide(scale);
  // A few readers ask for more pages than a person could.
  const server = await (await lab.site(workload, { limitReads: 12_000 })).start();
  const requestsFor = (page: number): Promise<Buffer[]> =>
    Promise.all(fewOf(workload.readers, READERS).map((reader) => requestFor(server, reader, lab.sized(page))));

  const pages = { "Page 50": await requestsFor(50), "Page 500": await requestsFor(500) };
  const rows = await inTurns(rounds, pages, (requests) =>
    measure(server, { seconds, connections: 1, next: cycle(requests) }),
  );

  report.table("Deep pages, 1,000 follows", ["p50Ms", "cpuMicros"], rows);
  report.atMost("Page 500, × page 50's time", rows["Page 500"].p50Ms / rows["Page 50"].p50Ms, 1.5);
}
