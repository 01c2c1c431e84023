/** First pages for readers whose timelines and posts are cached, with user tokens and the default rate limits. */
import { checkAgainstPlainSql, startFixedBuffer, startPlainSql, timesPlainSql } from "../baselines/servers.ts";
import type { Lab } from "../support/lab.ts";
import { compare, PAGE_COLUMNS } from "../support/pages.ts";
import type { Report } from "../support/report.ts";
import { homePages, visit } from "../support/traffic.ts";
import { standard } from "../support/workloads.ts";

const RATE = 500;

export async function warm(lab: Lab, report: Report): Promise<void> {
  const workload = standard(lab.options.scale);
  const site = await lab.site(workload);
  const fanline = await site.start();
  const plain = await startPlainSql(lab, site);
  const limit = await startFixedBuffer(lab, await fanline.api.as("0").get("/v1/feed"));
  await visit(fanline, workload.readers);

  const rows = await compare(
    lab,
    { Fanline: fanline, ...plain, "Fixed buffer": limit },
    homePages(workload.readers),
    RATE,
  );
  await checkAgainstPlainSql(fanline, plain, workload.readers);

  report.table("Warm first pages", PAGE_COLUMNS, rows);
  report.atLeast("Warm first pages, × plain SQL", timesPlainSql(rows), 5);
  report.atMost("Warm first pages, p99 ms", rows.Fanline.p99Ms, 20);
}
