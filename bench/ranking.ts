/**
 * The cost of ranked pages beside chronological ones, on the standard workload with reactions. Needs Linux.
 *
 *   npx tsc && npx tsx bench/ranking.ts [seconds for each case]
 */
import { readFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { text } from "node:stream/consumers";
import { seededRandom } from "../dist/ranking/random.js";
import { createDeployment } from "../test/support/fanline.js";
import { startPostgres } from "../test/support/servers.js";

const ACCOUNTS = 10_000;
const FOLLOWS = 100;
const POSTS = 200_000;
const REACTIONS = 200_000;
const SPAN_MS = 7 * 86_400_000;
const READERS = 1000;
const CONNECTIONS = 16;
const TICK_MICROS = 10_000;
const seconds = Number(process.argv[2] ?? 10);

const random = seededRandom(1);
const below = (limit: number): number => Math.floor(random() * limit);
const zipf = (): number => Math.floor((ACCOUNTS + 1) ** random()) - 1;

/** Each reaction is by a follower of the author, within hours of the post. */
function* workload(): Generator<object> {
  const nowMs = Date.now();
  const followers = Array.from({ length: ACCOUNTS }, (): number[] => []);
  for (let account = 0; account < ACCOUNTS; account++) {
    const followees = new Set<number>();
    while (followees.size < FOLLOWS) followees.add(zipf()).delete(account);
    for (const followee of followees) {
      followers[followee].push(account);
      yield {
        record: "follow",
        follower: `u${account}`,
        followee: `u${followee}`,
        createdAt: new Date(nowMs - SPAN_MS),
      };
    }
  }
  const posts = Array.from({ length: POSTS }, () => ({ author: below(ACCOUNTS), atMs: nowMs - below(SPAN_MS) }));
  for (const [key, { author, atMs }] of posts.entries()) {
    const words = Array.from({ length: 20 }, () => `word${zipf()}`).join(" ");
    yield { record: "post", author: `u${author}`, key: `${key}`, text: words.slice(0, 140), createdAt: new Date(atMs) };
  }
  for (let reaction = 0; reaction < REACTIONS; reaction++) {
    const key = below(POSTS);
    const { author, atMs } = posts[key];
    const account = followers[author][below(followers[author].length)] ?? author;
    const createdAt = new Date(Math.min(nowMs, atMs + below(6 * 3_600_000)));
    yield {
      record: "reaction",
      account: `u${account}`,
      post: { author: `u${author}`, key: `${key}` },
      kind: "like",
      createdAt,
    };
  }
}

interface Request {
  url: string;
  token: string;
}

const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS });

function read({ url, token }: Request): Promise<string> {
  return new Promise((resolve, reject) => {
    get(url, { agent, headers: { authorization: `Bearer ${token}` } }, async (response) => {
      const body = await text(response);
      if (body.endsWith('"degraded":false}')) resolve(body);
      else reject(new Error(`${response.statusCode}: ${body.slice(-200)}`));
    }).on("error", reject);
  });
}

function cpuMicrosOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MICROS;
}

async function measure(pid: number, requests: Request[], forSeconds: number): Promise<object> {
  const times: number[] = [];
  const cpuBefore = cpuMicrosOf(pid);
  const untilMs = performance.now() + 1000 * forSeconds;
  let sent = 0;
  async function connection(): Promise<void> {
    for (let startMs = performance.now(); startMs < untilMs; startMs = performance.now()) {
      await read(requests[sent++ % requests.length]);
      times.push(performance.now() - startMs);
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  const sorted = Float64Array.from(times).sort();
  const percentile = (share: number): number => Number(sorted[Math.floor(share * sorted.length)].toFixed(1));
  return {
    "pages/s": Math.round(times.length / forSeconds),
    "server CPU µs/page": Math.round((cpuMicrosOf(pid) - cpuBefore) / times.length),
    "p50 ms": percentile(0.5),
    "p99 ms": percentile(0.99),
  };
}

/** Reads each once, which warms the server, and gives the requests for the pages after them. */
async function nextPages(requests: Request[]): Promise<Request[]> {
  const next: Request[] = [];
  for (const { url, token } of requests) {
    const { nextCursor } = JSON.parse(await read({ url, token }));
    next.push({ url: `${url.split("&cursor=")[0]}&cursor=${nextCursor}`, token });
  }
  return next;
}

const postgres = await startPostgres({ durable: true });
const deployment = await createDeployment("postgres+redis", {
  databaseUrl: await postgres.createDatabase(),
  limitReads: 10 ** 9,
});
try {
  const loader = await deployment.start({ worker: false });
  await loader.import(workload());
  const tokens = Array.from({ length: READERS }, (_, reader) => loader.token({ account: `u${reader * 10}` }));
  await loader.close();

  const server = await deployment.spawn();
  await server.api.idle();
  const results: Record<string, object> = {};
  for (const order of ["latest", "top"]) {
    const first = tokens.map((token) => ({ url: `${server.url}/v1/feed?order=${order}`, token }));
    const second = await nextPages(first);
    await nextPages(second);
    for (const [page, requests] of Object.entries({ first, second })) {
      await measure(server.child.pid, requests, 2);
      results[`${order}, ${page} page`] = await measure(server.child.pid, requests, seconds);
    }
  }
  console.table(results);
} finally {
  agent.destroy();
  await deployment.stop();
  await postgres.stop();
}
