/** Redis is flushed, and then killed, while 10,000 readers read and others post. Each is done once. */
import { setTimeout as sleep } from "node:timers/promises";
import type { RedisServer } from "../../test/support/servers.ts";
import { checkFirstPages } from "../support/checks.ts";
import type { Lab } from "../support/lab.ts";
import { drive, type Load } from "../support/load.ts";
import { latencyOf, quantile } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePages, newPost, visit } from "../support/traffic.ts";
import { anyOf, range, standard } from "../support/workloads.ts";

const READS_PER_SECOND = 500;
const POSTS_PER_SECOND = 50;
const FAULT_AFTER_SECONDS = 1;
const RECOVERED_P99_MS = 50;

export async function outage(lab: Lab, report: Report): Promise<void> {
  const workload = standard(lab.options.scale);
  const readers = range(0, workload.accounts);
  const site = await lab.site(workload);
  const redis = site.redis as RedisServer;
  const server = await site.start();
  const rate = lab.sized(READS_PER_SECOND);
  const nextAuthor = anyOf(workload.accounts);
  await visit(server, readers);

  async function through(
    fault: () => Promise<unknown>,
    afterSeconds: number,
  ): Promise<Record<"reads" | "posts", Load>> {
    const plan = { url: server.url, seconds: FAULT_AFTER_SECONDS + afterSeconds, mayFail: true };
    const [reads, posts] = await Promise.all([
      drive({ ...plan, rate, next: homePages(readers) }),
      drive({ ...plan, rate: lab.sized(POSTS_PER_SECOND), next: () => newPost(nextAuthor()) }),
      sleep(1000 * FAULT_AFTER_SECONDS).then(fault),
    ]);
    await checkFirstPages(server, readers);
    return { reads, posts };
  }

  const flushed = await through(() => redis.command("FLUSHALL"), 18 * lab.options.seconds);
  const killed = await through(redis.kill, 5 * lab.options.seconds);

  let recoverySeconds = 0;
  const sinceFlush = flushed.reads.latenciesMs.slice(FAULT_AFTER_SECONDS * rate);
  for (let second = 1; (second - 1) * rate < sinceFlush.length; second++) {
    if (quantile(sinceFlush.slice((second - 1) * rate, second * rate), 0.99) >= RECOVERED_P99_MS)
      recoverySeconds = second;
  }

  const rowOf = (load: Load): Record<"failed" | "worstMs", number> => ({ ...latencyOf(load), failed: load.failed });
  const [reads, posts] = [rowOf(killed.reads), rowOf(killed.posts)];
  report.table("Losing Redis under load", ["p50Ms", "p99Ms", "worstMs", "failed"], {
    "Flushed: reads": rowOf(flushed.reads),
    "Flushed: posts": rowOf(flushed.posts),
    "Killed: reads": reads,
    "Killed: posts": posts,
  });
  report.atMost("Redis flushed, seconds until p99 stays under 50 ms", recoverySeconds, 30);
  report.atMost("Redis killed, failed requests", reads.failed + posts.failed, 0);
  report.atMost("Redis killed, worst ms", Math.max(reads.worstMs, posts.worstMs), 1000);
}
