/**
 * Times `fanline import` into PostgreSQL, with its peak memory, while a server on the same database reads and writes.
 *
 *   npx tsc && npx tsx bench/import.ts [rows…]      (1000000 and 10000000 by default)
 */
import { createWriteStream, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { type Api, createDeployment, launchCli } from "../test/support/fanline.js";
import { startPostgres } from "../test/support/servers.js";

const FOLLOWS_EACH = 100;
const POSTS_EACH = 20;
const POST_TEXT = "A sample post of an ordinary length. ".repeat(4).slice(0, 140);
const HISTORY_MS = 365 * 86_400_000;
const LINES_PER_WRITE = 1000;
const LIVE_PAUSE_MS = 25;

/** The minimal standard generator: every run imports the same rows. */
function seeded(): () => number {
  let state = 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Each account follows 100 others, drawn by a Zipf law. */
function* follows(rows: number): Generator<string> {
  const random = seeded();
  const accounts = Math.max(rows / FOLLOWS_EACH, 10 * FOLLOWS_EACH);
  yield "follower,followee";
  for (let follower = 1; follower <= rows / FOLLOWS_EACH; follower++) {
    const followees = new Set<number>();
    while (followees.size < FOLLOWS_EACH) {
      followees.add(Math.floor(accounts ** random()));
      followees.delete(follower);
    }
    for (const followee of followees) yield `u${follower},u${followee}`;
  }
}

/** A year of keyed posts by uniform authors, oldest first. */
function* posts(rows: number): Generator<string> {
  const random = seeded();
  const startMs = Date.now() - HISTORY_MS;
  for (let row = 0; row < rows; row++) {
    const author = `u${Math.floor((random() * rows) / POSTS_EACH)}`;
    const createdAt = new Date(startMs + (row * HISTORY_MS) / rows);
    yield JSON.stringify({ record: "post", author, key: `p${row}`, text: POST_TEXT, createdAt });
  }
}

function* inBatches(lines: Iterable<string>): Generator<string> {
  let batch: string[] = [];
  for (const line of lines) {
    if (batch.push(line) < LINES_PER_WRITE) continue;
    yield `${batch.join("\n")}\n`;
    batch = [];
  }
  yield batch.join("\n");
}

/** Repeats a request until told to stop, and gives its 99th percentile. */
async function p99Ms(request: () => Promise<unknown>, stop: AbortSignal): Promise<number> {
  const times: number[] = [];
  while (!stop.aborted) {
    const startMs = performance.now();
    await request();
    times.push(performance.now() - startMs);
    await sleep(LIVE_PAUSE_MS);
  }
  return Math.round(times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)] as number);
}

async function liveTraffic(api: Api, stop: AbortSignal): Promise<{ "read p99 ms": number; "write p99 ms": number }> {
  const [reader, writer] = (await api.cast("reader", "writer")) as [Api, Api];
  await reader.put("/v1/following/writer");
  const [reads, writes] = await Promise.all([
    p99Ms(() => reader.get("/v1/feed"), stop),
    p99Ms(() => writer.post("/v1/posts", { text: POST_TEXT }), stop),
  ]);
  return { "read p99 ms": reads, "write p99 ms": writes };
}

async function measure(name: string, rows: number, lines: Iterable<string>, folder: string): Promise<object> {
  const file = join(folder, name);
  await pipeline(inBatches(lines), createWriteStream(file));
  const [probe, peak] = [join(folder, "probe.mjs"), join(folder, "peak")];
  const probeSource = `import { writeFileSync } from "node:fs";
    process.on("exit", () => writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS)));`;
  await pipeline([probeSource], createWriteStream(probe));

  const postgres = await startPostgres({ durable: true });
  const deployment = await createDeployment(undefined, { databaseUrl: postgres.url });
  try {
    const { api } = await deployment.spawn();
    const done = new AbortController();
    const live = liveTraffic(api, done.signal);
    const startMs = performance.now();
    const flags = ["--database-url", postgres.url, "--server-key", String(deployment.settings.serverKey)];
    const env = { NODE_OPTIONS: `--import=${pathToFileURL(probe)}` };
    const { stdout, stderr } = await launchCli(["import", file, "--json", ...flags], {}, { env }).exited;
    const seconds = (performance.now() - startMs) / 1000;
    done.abort();
    const latencies = await live;
    if (!stdout.includes(`"imported":${rows},`)) throw new Error(`Not every row was imported: ${stdout}${stderr}`);
    return {
      records: name,
      rows,
      seconds: Number(seconds.toFixed(1)),
      "rows a second": Math.round(rows / seconds),
      "peak MB": Math.round(Number(readFileSync(peak, "utf8")) / 1024),
      ...latencies,
    };
  } finally {
    await deployment.stop();
    await postgres.stop();
  }
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1_000_000, 10_000_000];
const folder = mkdtempSync(join(tmpdir(), "fanline-import-"));
try {
  const results = [];
  for (const rows of sizes) {
    results.push(await measure("follows", rows, follows(rows), folder));
    results.push(await measure("posts", rows, posts(rows), folder));
  }
  console.table(results);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
