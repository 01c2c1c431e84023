/** A million accounts, 5 million posts and 100,000 active readers, at 1,000 reads and 100 posts a second. */
import { queryOnce } from "../../test/support/servers.ts";
import { checkFirstPages } from "../support/checks.ts";
import type { Lab } from "../support/lab.ts";
import { drive } from "../support/load.ts";
import { inTurns, measure, secondsFor, speedOf } from "../support/measure.ts";
import { figure, type Report } from "../support/report.ts";
import { redisBytes } from "../support/stored.ts";
import { homePages, newPost, visit } from "../support/traffic.ts";
import { memoryOf } from "../support/usage.ts";
import { anyOf, pareto, sample } from "../support/workloads.ts";

const READS_PER_SECOND = 1000;
const POSTS_PER_SECOND = 100;
const LARGEST = "0";

export async function million(lab: Lab, report: Report): Promise<void> {
  const workload = pareto(lab.sized(1_000_000), 5);
  const readers = sample(workload.accounts, workload.accounts / 10);
  const site = await lab.site();
  const seeding = await secondsFor(() => lab.fill(site.databaseUrl, workload));
  const server = await site.start(["serve", "--no-worker"]);
  const worker = await site.start(["worker"]);
  const visiting = await speedOf(server.pids, () => visit(server, readers).then(() => readers.length));

  const { url } = server;
  const seconds = 5 * lab.options.seconds;
  const nextPage = homePages(readers);
  const nextAuthor = anyOf(workload.accounts);
  const postsByLargest = { "The usual traffic": 0, "The largest posts each second": Math.ceil(seconds) };
  const rows = await inTurns(lab.options.rounds, postsByLargest, async (count) => {
    const [reads] = await Promise.all([
      measure(
        { url, pids: [...server.pids, worker.pid] },
        { seconds, rate: lab.sized(READS_PER_SECOND), next: nextPage },
      ),
      drive({ url, seconds, rate: lab.sized(POSTS_PER_SECOND), next: () => newPost(nextAuthor()) }),
      drive({ url, count, rate: 1, connections: 1, next: () => newPost(LARGEST) }),
    ]);
    return reads;
  });
  await checkFirstPages(server, readers);

  const [size] = await queryOnce(
    site.databaseUrl,
    `select sum(followers)::int follows, max(followers) largest, pg_database_size(current_database())::float8 bytes
    from fanline.accounts`,
  );
  const memory = memoryOf(server.pid);
  report.table("Home pages at a million accounts", ["perSecond", "cpuMicros", "p50Ms", "p99Ms", "worstMs"], rows);
  report.table("Getting there", ["seconds", "cpuMicros", "peakMegabytes", "redisMegabytes", "diskMegabytes"], {
    [`Seeding ${figure(size?.follows)} follows, ${figure(size?.largest)} of the largest`]: {
      seconds: seeding,
      diskMegabytes: size?.bytes / 2 ** 20,
    },
    [`First visits of ${figure(readers.length)} readers`]: {
      ...visiting,
      seconds: readers.length / visiting.perSecond,
      redisMegabytes: (await redisBytes(site.redis)) / 2 ** 20,
    },
    "The API process": memory,
    "The worker": memoryOf(worker.pid),
  });
  report.atMost("A million accounts, p99 ms", rows["The usual traffic"].p99Ms, 25);
  report.atMost("The same while the largest posts", rows["The largest posts each second"].p99Ms, 25);
  report.atMost("A million accounts, the API's peak MB", memory.peakMegabytes, 1024);
}
