/**
 * Compares the planner's predicted writes and memory with a real run on PostgreSQL and Redis.
 *
 *   npx tsc && node bench/plan.ts GRAPH [--columns follower,followee] [--threshold 1000] [--active 0.1] [--days 4]
 *
 * It imports the graph and `days` of history, lets the active accounts read, and then publishes `days` of posts.
 */
import { createReadStream } from "node:fs";
import { parseArgs } from "node:util";
import { LIMITS } from "../dist/contract/limits.js";
import { readEdgeList } from "../dist/planning/files.js";
import { DEFAULT_WORKLOAD, plan } from "../dist/planning/plan.js";
import { readUsage } from "../dist/postgres/usage.js";
import { importFiles } from "../dist/transfer/import.js";
import { Random } from "../test/model/random.ts";
import { createDeployment } from "../test/support/fanline.ts";
import { startPostgres } from "../test/support/servers.ts";

const TOLERANCE = 0.15;
const READS_AT_ONCE = 8;
const DAY_MS = 86_400_000;

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    columns: { type: "string", default: "follower,followee" },
    threshold: { type: "string", default: "1000" },
    active: { type: "string", default: "0.1" },
    days: { type: "string", default: "4" },
  },
});
const [path] = positionals;
if (!path) throw new Error("Name an edge list.");
const { columns } = values;
const [threshold, active, days] = [Number(values.threshold), Number(values.active), Number(values.days)];

const postgres = await startPostgres();
const deployment = await createDeployment("postgres+redis", { databaseUrl: postgres.url, pullThreshold: threshold });
try {
  const fanline = await deployment.start();
  const { api, engine } = fanline;
  const population = await readEdgeList(path, createReadStream(path), { columns });
  const [predicted] = plan(population, { thresholds: [threshold], active, days }, engine.settings).thresholds;

  console.error("Importing the graph and its history.");
  await importFiles(engine, [{ name: path, bytes: createReadStream(path) }], { columns });
  const accounts = await engine.database.query<{ id: string }>("select id from fanline.accounts order by id");
  const random = new Random(1);
  const postCount = Math.round(accounts.length * DEFAULT_WORKLOAD.postsPerDay * days);
  const somePost = () => ({ author: random.pick(accounts).id, text: "A sample post." });
  const startMs = Date.now() - days * DAY_MS;
  await fanline.import(
    Array.from({ length: postCount }, (_, n) => ({
      ...somePost(),
      record: "post",
      createdAt: new Date(startMs + (n / postCount) * days * DAY_MS),
    })),
  );
  await engine.database.query("analyze");

  const memoryBytes = async () => Number(/used_memory:(\d+)/.exec(await deployment.redis.command("INFO", "memory"))[1]);
  const emptyBytes = await memoryBytes();
  const readers = accounts.filter(() => random.chance(active));
  console.error(`Reading ${readers.length} feeds.`);
  const unread = readers.values();
  async function readOn(): Promise<void> {
    for (const { id } of unread) await api.as(id).get("/v1/feed", { limit: 1 });
  }
  await Promise.all(Array.from({ length: READS_AT_ONCE }, readOn));

  console.error(`Publishing ${postCount} posts.`);
  for (let left = postCount; left > 0; left -= LIMITS.batchPosts) {
    await api.post("/v1/batch", { posts: Array.from({ length: Math.min(left, LIMITS.batchPosts) }, somePost) });
  }
  await api.idle();

  const { deliveries } = await readUsage(engine.database);
  // Closing the connections frees their buffers, which are no part of the timelines.
  await fanline.close();
  const rows = [
    { figure: "timeline writes", predicted: Math.round(predicted.timelineWritesPerDay * days), real: deliveries },
    { figure: "Redis bytes", predicted: predicted.redisBytes, real: (await memoryBytes()) - emptyBytes },
  ];
  console.table(rows.map((row) => ({ ...row, error: `${(100 * (row.predicted / row.real - 1)).toFixed(1)}%` })));
  if (rows.some(({ predicted, real }) => Math.abs(predicted / real - 1) > TOLERANCE)) process.exitCode = 1;
} finally {
  await deployment.stop();
  await postgres.stop();
}
