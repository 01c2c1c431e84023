/** Pure push, pure pull and the hybrid, on 100,000 accounts with Pareto followers, a tenth of whom read. */
import { seededRandom } from "../../dist/ranking/random.js";
import { checkFirstPages } from "../support/checks.ts";
import type { Lab, Server } from "../support/lab.ts";
import { inTurns, measure, speedOf } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePages, idle, publish, visit } from "../support/traffic.ts";
import { byZipf, pareto, sample } from "../support/workloads.ts";

const NEVER = 2 ** 31 - 1;
const THRESHOLDS = {
  "Pure pull": 0,
  "Pull above 100": 100,
  "Pull above 1,000": 1000,
  "Pull above 10,000": 10_000,
  "Pure push": NEVER,
};
const POSTS_A_ROUND = 10_000;
/** Large accounts post more than others: this share of the authors is drawn by Zipf over their rank. */
const SHARE_BY_RANK = 0.05;

export async function thresholds(lab: Lab, report: Report): Promise<void> {
  const { seconds, rounds } = lab.options;
  const workload = pareto(lab.sized(100_000), 5);
  const readers = sample(workload.accounts, workload.accounts / 10);
  const servers: Record<string, Server> = {};
  for (const [name, pullThreshold] of Object.entries(THRESHOLDS)) {
    const server = await (await lab.site(workload, { pullThreshold, pullPostsPerHour: NEVER })).start();
    await visit(server, readers);
    servers[name] = server;
  }

  const posts = await inTurns(rounds, servers, (server, round) => {
    const random = seededRandom(round + 1);
    const nextAuthor = (): string =>
      String(random() < SHARE_BY_RANK ? byZipf(workload.accounts, random) : Math.floor(random() * workload.accounts));
    return speedOf(server.pids, async () => {
      const { length } = await publish(server, lab.sized(POSTS_A_ROUND), nextAuthor);
      await idle(server);
      return length;
    });
  });
  for (const server of Object.values(servers)) await visit(server, readers);
  const next = homePages(readers);
  const pages = await inTurns(rounds, servers, (server) => measure(server, { seconds, next }));
  for (const server of Object.values(servers)) await checkFirstPages(server, readers);

  report.table("Posts, with their fan-out", ["perSecond", "cpuMicros"], posts);
  report.table("First pages after those posts", ["perSecond", "cpuMicros"], pages);
}
