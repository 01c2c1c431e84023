/** DeathStarBench's mix on the Slashdot graph: 60% home pages, 30% profiles and 10% publishes, by uniform accounts. */
import { checkAgainstPlainSql, startPlainSql, timesPlainSql } from "../baselines/servers.js";
import { checkFirstPages, checkSamePages } from "../support/checks.js";
import { slashdotGraph } from "../support/graph-files.js";
import type { Lab } from "../support/lab.js";
import { requestOf } from "../support/load.js";
import { compare, PAGE_COLUMNS } from "../support/pages.js";
import type { Report } from "../support/report.js";
import { homePage, newPost, user, visit } from "../support/traffic.js";
import { anyOf, range } from "../support/workloads.js";

const POSTS_PER_ACCOUNT = 10;
const RATE = 500;

export async function deathStar(lab: Lab, report: Report): Promise<void> {
  const workload = slashdotGraph(lab, POSTS_PER_ACCOUNT);
  const everyone = range(0, workload.accounts);
  const fanline = await (await lab.site(workload)).start();
  // The baseline writes, so it has its own copy.
  const copy = await lab.site(workload);
  const plain = await startPlainSql(lab, copy);
  await visit(fanline, everyone);
  await visit(plain["Plain SQL"], everyone.slice(0, lab.sized(10_000)));
  await checkAgainstPlainSql(fanline, plain, everyone);
  await checkSamePages([fanline.url, plain["Plain SQL"].url], everyone, "/v1/accounts/1/posts");

  const anyone = anyOf(workload.accounts);
  let sent = 0;
  function next(): Buffer {
    const turn = sent++ % 10;
    if (turn === 9) return newPost(anyone());
    return turn % 3 === 1 ? requestOf("GET", `/v1/accounts/${anyone()}/posts`, user(anyone())) : homePage(anyone());
  }
  const rows = await compare(lab, { Fanline: fanline, ...plain }, next, RATE);
  await checkFirstPages(fanline, everyone);
  await checkFirstPages({ url: plain["Plain SQL"].url, site: copy }, everyone);

  report.table("DeathStarBench's mix", PAGE_COLUMNS, rows);
  report.atLeast("DeathStarBench's mix, × plain SQL", timesPlainSql(rows), 3);
}
