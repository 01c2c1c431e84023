/** One process and no servers, on the Reed98 graph with 100,000 posts. */
import { checkWholeFeeds, fewOf } from "../support/checks.ts";
import { importEdgeList, reed98Graph, writeEdgeList } from "../support/graph-files.ts";
import type { Lab, Site } from "../support/lab.ts";
import { inTurns } from "../support/measure.ts";
import { compare, PAGE_COLUMNS } from "../support/pages.ts";
import type { Report } from "../support/report.ts";
import { homePages, idle, publish, visit } from "../support/traffic.ts";
import { anyOf, range } from "../support/workloads.ts";

const POSTS = 100_000;
const RATE = 1000;

/** From starting the command to its first answer. */
async function startUp(site: Site): Promise<{ seconds: number }> {
  const startMs = performance.now();
  const server = await site.start();
  await server.api.get("/readyz");
  const seconds = (performance.now() - startMs) / 1000;
  await server.stop();
  return { seconds };
}

export async function embedded(lab: Lab, report: Report): Promise<void> {
  const graph = reed98Graph(lab);
  const readers = range(0, graph.accounts);
  const site = lab.embedded();
  await importEdgeList(site, writeEdgeList(lab, graph));
  const loader = await site.start();
  const posts = await publish(loader, lab.sized(POSTS), anyOf(graph.accounts));
  await idle(loader);
  await loader.stop();

  const folders = { "With that data": () => site, "A new folder": () => lab.embedded() };
  const starts = await inTurns(lab.options.rounds, folders, (siteOf) => startUp(siteOf()));
  const server = await site.start();
  await visit(server, readers);
  const rows = await compare(lab, { Embedded: server }, homePages(readers), RATE);
  await checkWholeFeeds(server.url, graph, posts, fewOf(readers, 3));

  report.table("Warm first pages on Reed98", PAGE_COLUMNS, rows);
  report.table("Time to ready", ["seconds"], starts);
  report.atLeast("Embedded, pages a second", rows.Embedded.perSecond, 3000);
  report.atMost("Embedded, seconds to ready", starts["With that data"].seconds, 2);
}
