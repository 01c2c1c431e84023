/** First pages for readers whose timelines and posts are cached, with user tokens and the default rate limits. */
import { startFixedBuffer, startPlainSql } from "../baselines/servers.js";
import { checkFirstPages, checkSamePages } from "../support/checks.js";
import type { Lab } from "../support/lab.js";
import { compare, PAGE_COLUMNS } from "../support/pages.js";
import type { Report } from "../support/report.js";
import { homePages, visit } from "../support/traffic.js";
import { sample, standard } from "../support/workloads.js";

const READERS = 1000;
const RATE = 500;

export async function warm(lab: Lab, report: Report): Promise<void> {
  const workload = standard(lab.options.scale);
  const readers = sample(workload.accounts, READERS);
  const site = await lab.site(workload);
  const fanline = await site.start();
  const [pruned, usual] = [await startPlainSql(lab, site), await startPlainSql(lab, site, "usual")];
  const limit = await startFixedBuffer(lab, await fanline.api.as("0").get("/v1/feed"));
  await visit(fanline, readers);

  const contenders = { Fanline: fanline, "Plain SQL": pruned, "Plain SQL, unpruned": usual, "Fixed buffer": limit };
  const rows = await compare(lab, contenders, homePages(readers), RATE);
  await checkFirstPages(fanline, readers);
  for (const { url } of [pruned, usual]) await checkSamePages([fanline.url, url], readers);

  report.table("Warm first pages", PAGE_COLUMNS, rows);
  const bestSql = Math.max(rows["Plain SQL"].perSecond, rows["Plain SQL, unpruned"].perSecond);
  report.atLeast("Warm first pages, × plain SQL", rows.Fanline.perSecond / bestSql, 5);
  report.atMost("Warm first pages, p99 ms", rows.Fanline.p99Ms, 20);
}
