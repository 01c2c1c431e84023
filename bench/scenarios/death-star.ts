/** DeathStarBench's mix on the Slashdot graph: 60% home pages, 30% profiles and 10% publishes, by uniform accounts. */
import { checkAgainstPlainSql, startPlainSql, timesPlainSql } from "../baselines/servers.ts";
import { checkFirstPages, checkSamePages } from "../support/checks.ts";
import { slashdotGraph } from "../support/graph-files.ts";
import type { Lab } from "../support/lab.ts";
import { cycle, drive } from "../support/load.ts";
import { type Contender, inTurns, measure } from "../support/measure.ts";
import { compare, PAGE_COLUMNS } from "../support/pages.ts";
import type { Report } from "../support/report.ts";
import { homePage, newPost, profilePage, visit } from "../support/traffic.ts";
import { anyOf, range } from "../support/workloads.ts";

const POSTS_PER_ACCOUNT = 10;
const RATE = 500;
/** Publishes wait for the disk, and hold a good part of the usual 16 meanwhile. */
const MANY_CONNECTIONS = 64;
/** The default holds all of these posts, and this little more than half. */
const SMALL_CACHE_MEGABYTES = 256;

/** Each account reads its home and its profile, as it would have on a site that has been up for a while. */
async function warmUp(contender: Contender, accounts: string[]): Promise<void> {
  await visit(contender, accounts);
  await drive({ url: contender.url, count: accounts.length, next: cycle(accounts.map((id) => profilePage(id, id))) });
}

export async function deathStar(lab: Lab, report: Report): Promise<void> {
  const workload = slashdotGraph(lab, POSTS_PER_ACCOUNT);
  const everyone = range(0, workload.accounts);
  const fanline = await (await lab.site(workload)).start();
  const cramped = await (await lab.site(workload)).start(["serve"], { cacheMegabytes: SMALL_CACHE_MEGABYTES });
  // The baseline writes, so it has its own copy.
  const copy = await lab.site(workload);
  const plain = await startPlainSql(lab, copy);
  for (const server of [fanline, cramped]) await warmUp(server, everyone);
  await warmUp(plain["Plain SQL"], everyone.slice(0, lab.sized(10_000)));
  await checkAgainstPlainSql(fanline, plain, everyone);
  await checkSamePages([fanline.url, plain["Plain SQL"].url], everyone, "/v1/accounts/1/posts");

  const anyone = anyOf(workload.accounts);
  let sent = 0;
  function next(): Buffer {
    const turn = sent++ % 10;
    if (turn === 9) return newPost(anyone());
    return turn % 3 === 1 ? profilePage(anyone(), anyone()) : homePage(anyone());
  }
  const { rounds, seconds } = lab.options;
  const contenders = { Fanline: fanline, "Fanline, half the cache": cramped, ...plain };
  const rows = await compare(lab, contenders, next, RATE);
  const crowded = await inTurns(rounds, contenders, (each) =>
    measure(each, { seconds, next, connections: MANY_CONNECTIONS }),
  );
  for (const server of [fanline, cramped]) await checkFirstPages(server, everyone);
  await checkFirstPages({ url: plain["Plain SQL"].url, site: copy }, everyone);

  report.table("DeathStarBench's mix", PAGE_COLUMNS, rows);
  report.table(`The same at ${MANY_CONNECTIONS} connections`, ["perSecond", "cpuMicros", "p50Ms", "p99Ms"], crowded);
  report.atLeast("DeathStarBench's mix, × plain SQL", timesPlainSql(rows), 3);
  report.atLeast(`The same at ${MANY_CONNECTIONS} connections`, timesPlainSql(crowded), 3);
}
