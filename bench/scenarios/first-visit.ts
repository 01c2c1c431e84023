/** Readers whom neither Redis nor the process has seen, one at a time. */
import { checkAgainstPlainSql, startPlainSql } from "../baselines/servers.ts";
import type { Lab } from "../support/lab.ts";
import { inTurns, measure } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePages, visit } from "../support/traffic.ts";
import { sample, standard, type Workload, wide } from "../support/workloads.ts";

const VISITORS = 4000;

export async function firstVisit(lab: Lab, report: Report): Promise<void> {
  const { scale, rounds } = lab.options;

  async function time(
    title: string,
    workload: Workload,
    visitors: string[],
  ): Promise<Record<"ratio" | "worstMs", number>> {
    const site = await lab.site(workload);
    const fanline = await site.start();
    const plain = await startPlainSql(lab, site);
    const contenders = { Fanline: fanline, ...plain };
    // One share of the visitors warms the code up, and each round takes another.
    const count = Math.floor(visitors.length / (rounds + 1));
    const share = (index: number): string[] => visitors.slice(index * count, (index + 1) * count);
    for (const contender of Object.values(contenders)) await visit(contender, share(rounds));

    const rows = await inTurns(rounds, contenders, (contender, round) =>
      measure(contender, { count, connections: 1, next: homePages(share(round)) }),
    );
    await checkAgainstPlainSql(fanline, plain, visitors);
    await lab.cleanUp();

    report.table(title, ["p50Ms", "worstMs", "cpuMicros"], rows);
    const ratio = rows.Fanline.p50Ms / Math.min(rows["Plain SQL"].p50Ms, rows["Plain SQL, unpruned"].p50Ms);
    return { ratio, worstMs: rows.Fanline.worstMs };
  }

  const [usual, large] = [standard(scale), wide(scale)];
  const { ratio } = await time("A first visit, 100 follows", usual, sample(usual.accounts, VISITORS));
  const { worstMs } = await time("A first visit, 10,000 follows", large, large.avid);
  report.atMost("A first visit, × plain SQL's time", ratio, 2);
  report.atMost("A first visit with 10,000 follows, worst ms", worstMs, 200);
}
