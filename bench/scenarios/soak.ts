/**
 * Steady traffic on a skewed graph, for PostgreSQL with Redis and for embedded at the same time. Most writes undo an
 * earlier one, so that growth is a leak and not data.
 */
import { execFileSync } from "node:child_process";
import { queryOnce } from "../../test/support/servers.ts";
import { checkWholeFeeds, fewOf } from "../support/checks.ts";
import { importEdgeList, writeEdgeList } from "../support/graph-files.ts";
import type { Lab, Site } from "../support/lab.ts";
import { cycle, drive, requestOf } from "../support/load.ts";
import { latencyOf } from "../support/measure.ts";
import type { Column, Report } from "../support/report.ts";
import { redisBytes } from "../support/stored.ts";
import { homePages, like, newPost, publish, user, visit } from "../support/traffic.ts";
import { memoryOf } from "../support/usage.ts";
import { anyOf, pareto, sample, type Workload } from "../support/workloads.ts";

const READS_PER_SECOND = 500;
const CHURN_PER_SECOND = 100;
const POSTS_PER_SECOND = 2;
const SAMPLES = 10;
const COLUMNS: Column[] = ["p99Ms", "megabytes", "heapMegabytes", "redisMegabytes", "diskMegabytes"];

type Sample = Record<"p99Ms" | "megabytes" | "heapMegabytes" | "redisMegabytes" | "diskMegabytes", number>;

/** Embedded, that is the whole folder. A server's WAL is left out, since its operator sets the size of that. */
async function diskBytes({ databaseUrl, settings }: Site): Promise<number> {
  if (!databaseUrl) return Number.parseInt(execFileSync("du", ["-sb", String(settings.dataDir)]).toString(), 10);
  return Number((await queryOnce(databaseUrl, "select pg_database_size(current_database()) bytes"))[0]?.bytes);
}

async function soakOne(lab: Lab, graph: Workload, site: Site): Promise<Sample[]> {
  await importEdgeList(site, writeEdgeList(lab, graph));
  const server = await site.start(["serve"], { pullThreshold: Math.round(graph.accounts / 10) });
  const anyone = anyOf(graph.accounts);
  const posts = await publish(server, 4 * graph.accounts, anyone);
  const readers = sample(graph.accounts, graph.accounts / 2);
  await visit(server, readers);

  // All make a like and a mute, and then all take them back.
  const churners = readers.slice(0, readers.length / 5);
  const postAt = cycle(posts.toReversed());
  const churnAt = cycle(
    (["PUT", "DELETE"] as const).flatMap((method) =>
      churners.flatMap((reader, index) => [
        like(reader, postAt(index).id, method),
        requestOf(method, `/v1/mutes/${(Number(reader) + 1) % graph.accounts}`, user(reader)),
      ]),
    ),
  );
  let churned = 0;
  const nextPage = homePages(readers);
  const plan = { url: server.url, seconds: (60 * lab.options.minutes) / SAMPLES };
  const samples: Sample[] = [];
  while (samples.length < SAMPLES) {
    const [reads] = await Promise.all([
      drive({ ...plan, rate: lab.sized(READS_PER_SECOND), next: nextPage }),
      drive({ ...plan, rate: lab.sized(CHURN_PER_SECOND), next: () => churnAt(churned++) }),
      drive({
        ...plan,
        rate: POSTS_PER_SECOND,
        connections: 1,
        next: () => newPost(anyone()),
        onBody: (body) => posts.push({ id: JSON.parse(body).id, author: JSON.parse(body).author.id }),
      }),
    ]);
    samples.push({
      p99Ms: latencyOf(reads).p99Ms,
      megabytes: memoryOf(server.pid).megabytes,
      heapMegabytes: (await server.heapBytes()) / 2 ** 20,
      redisMegabytes: (await redisBytes(site.redis)) / 2 ** 20,
      diskMegabytes: (await diskBytes(site)) / 2 ** 20,
    });
  }
  await checkWholeFeeds(server.url, graph, posts, fewOf(readers.slice(churners.length)));
  return samples;
}

export async function soak(lab: Lab, report: Report): Promise<void> {
  const graph = pareto(lab.sized(5000), 0);
  const sites = { "PostgreSQL and Redis": await lab.site(), embedded: lab.embedded() };
  const runs = Object.entries(sites).map(async ([mode, site]) => ({ mode, samples: await soakOne(lab, graph, site) }));

  for (const { mode, samples } of await Promise.all(runs)) {
    const label = (index: number): string => `Minute ${+(((index + 1) * lab.options.minutes) / SAMPLES).toFixed(2)}`;
    report.table(
      `Soak, ${mode}`,
      COLUMNS,
      Object.fromEntries(samples.map((figures, index) => [label(index), figures])),
    );
    const mostIn = (some: Sample[], column: keyof Sample): number =>
      Math.max(...some.map((figures) => figures[column]));
    const growthOf = (column: keyof Sample): number =>
      mostIn(samples.slice(SAMPLES / 2), column) / mostIn(samples.slice(0, SAMPLES / 2), column);
    report.atMost(`Soak, ${mode}: memory in the second half, × the first`, growthOf("megabytes"), 1.1);
    report.atMost(`Soak, ${mode}: disk in the second half, × the first`, growthOf("diskMegabytes"), 1.1);
  }
}
