/** Imports a real graph, publishes on it with a threshold of 1,000, and checks sampled feeds to their last page. */
import assert from "node:assert/strict";
import { checkWholeFeeds, fewOf } from "../support/checks.ts";
import { importEdgeList, slashdotGraph, writeEdgeList } from "../support/graph-files.ts";
import type { Lab, Site } from "../support/lab.ts";
import { secondsFor } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { storedTimelines } from "../support/stored.ts";
import { idle, publish, visit } from "../support/traffic.ts";
import { anyOf } from "../support/workloads.ts";

const POSTS = 30_000;
const READERS = 40;
const THRESHOLD = 1000;

export async function slashdot(lab: Lab, report: Report): Promise<void> {
  const graph = slashdotGraph(lab, 0);
  const file = lab.options.scale < 1 ? writeEdgeList(lab, graph) : (lab.options.slashdot as string);
  // Drawing by follow favours busy readers and well-followed authors, so feeds are long and many posts are pulled.
  const edges = [...graph.follows()];
  const readers = fewOf(edges, READERS).map(([follower]) => String(follower));
  const anyEdge = anyOf(edges.length);
  const nextAuthor = (): string => String(edges[Number(anyEdge())]?.[1]);

  async function tryOn(mode: string, site: Site): Promise<number> {
    const importing = await secondsFor(() => importEdgeList(site, file));
    const server = await site.start(["serve"], { pullThreshold: lab.sized(THRESHOLD) });
    await visit(server, readers);
    const startMs = performance.now();
    const posts = await publish(server, lab.sized(POSTS), nextAuthor);
    await idle(server);
    const publishing = (performance.now() - startMs) / 1000;
    // No read has come since the posts, so only fan-out can have put these there.
    if (site.redis) assert((await storedTimelines(site, readers)).flat().length > 0, "Nothing was pushed.");
    const checking = await secondsFor(() => checkWholeFeeds(server.url, graph, posts, readers));
    await server.stop();

    report.table(`The Slashdot graph, ${mode}`, ["seconds"], {
      "Importing the graph": { seconds: importing },
      "Publishing and fan-out": { seconds: publishing },
      "Reading the sampled feeds to their ends": { seconds: checking },
    });
    return importing;
  }

  report.atMost("Importing Slashdot, seconds", await tryOn("PostgreSQL and Redis", await lab.site()), 20);
  await tryOn("embedded", lab.embedded());
}
