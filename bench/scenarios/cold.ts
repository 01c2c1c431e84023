/**
 * Timelines are in Redis, but the process has to load the rest. Caches stay cold only while they are too small to
 * help, so Fanline runs with the least that it allows. A new process, whose code is cold as well, is shown beside it.
 */
import { checkAgainstPlainSql, startPlainSql, timesPlainSql } from "../baselines/servers.ts";
import type { Lab } from "../support/lab.ts";
import { inTurns, measure } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePages, visit } from "../support/traffic.ts";
import { standard, wide } from "../support/workloads.ts";

export async function cold(lab: Lab, report: Report): Promise<void> {
  const { scale, seconds, rounds } = lab.options;
  const cases = [
    { follows: "100", workload: standard(scale), least: 1 },
    { follows: "1,000", workload: wide(scale), least: 3 },
  ];
  for (const { follows, workload, least } of cases) {
    const site = await lab.site(workload);
    const fanline = await site.start(["serve"], { cacheMegabytes: 1 });
    const plain = await startPlainSql(lab, site);
    const contenders = { Fanline: fanline, ...plain };
    for (const contender of Object.values(contenders)) await visit(contender, workload.readers);

    const next = homePages(workload.readers);
    const rows = await inTurns(rounds, contenders, (contender) => measure(contender, { seconds, next }));
    const restarted = await inTurns(rounds, { "Fanline, a new process": site }, async ({ start }) => {
      const server = await start(["serve", "--no-worker"]);
      return measure(server, { count: workload.readers.length, next }).finally(server.stop);
    });
    await checkAgainstPlainSql(fanline, plain, workload.readers);

    report.table(`Cold caches, ${follows} follows`, ["perSecond", "cpuMicros"], { ...rows, ...restarted });
    report.atLeast(`Cold caches at ${follows} follows, × plain SQL`, timesPlainSql(rows), least);
    await lab.cleanUp();
  }
}
