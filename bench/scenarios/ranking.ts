/** Ranked pages beside chronological ones, for warm readers of the standard workload with reactions. */
import assert from "node:assert/strict";
import { SEQUENCE_BITS } from "../../dist/core/positions.js";
import { queryOnce } from "../../test/support/servers.ts";
import type { Lab, Server } from "../support/lab.ts";
import { cycle, drive } from "../support/load.ts";
import { inTurns, measure } from "../support/measure.ts";
import { PAGE_COLUMNS } from "../support/pages.ts";
import type { Report } from "../support/report.ts";
import { homePage } from "../support/traffic.ts";
import { standard } from "../support/workloads.ts";

const REACTIONS_PER_ACCOUNT = 20;

/** Every account likes some posts, drawn evenly, each within an hour of its posting. */
const REACT = /* sql */ `
  with numbered as (select id, row_number() over (order by id) - 1 n from fanline.posts),
  added as (
    insert into fanline.reactions (account, tenant, post, created, kind)
    select number, 1, numbered.id, numbered.id + ((draw % 3600000) << ${SEQUENCE_BITS}), 'like'
    from fanline.accounts, generate_series(1, ${REACTIONS_PER_ACCOUNT}) turn,
      abs(hashint4(number * ${REACTIONS_PER_ACCOUNT} + turn)::bigint) draw
    join numbered on n = draw % $1
    on conflict do nothing returning post
  )
  insert into fanline.post_counts (tenant, post, counter, value) select 1, post, 'like', count(*) from added group by post`;

export async function ranking(lab: Lab, report: Report): Promise<void> {
  const { scale, rounds, seconds } = lab.options;
  const workload = standard(scale);
  const { readers } = workload;
  const site = await lab.site(workload);
  await queryOnce(site.databaseUrl, REACT, [workload.posts]);
  await queryOnce(site.databaseUrl, "vacuum analyze fanline.reactions, fanline.post_counts");
  const fanline = await site.start();

  const [top, topSecond] = await twoPages(fanline, readers, "top");
  const [latest, latestSecond] = await twoPages(fanline, readers, "latest");
  const cases = {
    "Ranked, first page": top,
    "Ranked, second page": topSecond,
    "Chronological, first page": latest,
    "Chronological, second page": latestSecond,
  };
  const run = (requests: Buffer[]): ReturnType<typeof measure> => measure(fanline, { seconds, next: cycle(requests) });
  await inTurns(1, cases, run);
  const rows = await inTurns(rounds, cases, run);
  await twoPages(fanline, readers, "top");

  report.table("Ranked pages, at 16 connections", PAGE_COLUMNS, rows);
  const [first, second] = [rows["Ranked, first page"], rows["Ranked, second page"]];
  report.atMost("First ranked page, CPU µs", first.cpuMicros, 1000);
  report.atMost("First ranked page, p99 ms", first.p99Ms, 50);
  report.atMost(
    "Later ranked page, × chronological CPU",
    second.cpuMicros / rows["Chronological, second page"].cpuMicros,
    1.5,
  );
}

/** Reads each reader's first two pages, which must be full and not degraded, and gives the requests for them. */
async function twoPages({ url }: Server, readers: string[], order: string): Promise<[Buffer[], Buffer[]]> {
  async function read(requests: Buffer[]): Promise<Buffer[]> {
    const following: Buffer[] = [];
    function onBody(body: string, index: number): void {
      const { items, degraded, nextCursor } = JSON.parse(body);
      assert.deepEqual([items.length, degraded], [20, false]);
      following[index] = homePage(readers[index] as string, `?order=${order}&cursor=${nextCursor}`);
    }
    await drive({ url, count: requests.length, next: cycle(requests), onBody });
    return following;
  }

  const first = readers.map((reader) => homePage(reader, `?order=${order}`));
  const second = await read(first);
  await read(second);
  return [first, second];
}
