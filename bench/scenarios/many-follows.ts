/** Warm first pages for readers who follow 1,000 accounts. */
import { checkAgainstPlainSql, startPlainSql, timesPlainSql } from "../baselines/servers.ts";
import type { Lab } from "../support/lab.ts";
import { compare, PAGE_COLUMNS } from "../support/pages.ts";
import type { Report } from "../support/report.ts";
import { homePages, visit } from "../support/traffic.ts";
import { wide } from "../support/workloads.ts";

const RATE = 100;

export async function manyFollows(lab: Lab, report: Report): Promise<void> {
  const workload = wide(lab.options.scale);
  const site = await lab.site(workload);
  const fanline = await site.start();
  const plain = await startPlainSql(lab, site);
  await visit(fanline, workload.readers);

  const rows = await compare(lab, { Fanline: fanline, ...plain }, homePages(workload.readers), RATE);
  await checkAgainstPlainSql(fanline, plain, workload.readers);

  report.table("Warm first pages, 1,000 follows", PAGE_COLUMNS, rows);
  report.atLeast("1,000 follows, × plain SQL", timesPlainSql(rows), 15);
}
