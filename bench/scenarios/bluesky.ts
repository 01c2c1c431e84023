/** Warm first pages of the standard workload, against Bluesky's open-source AppView. */
import assert from "node:assert/strict";
import { Api } from "../../test/support/fanline.ts";
import { blueskyUser, requireBluesky, startBluesky, TIMELINE_PATH } from "../baselines/bluesky.ts";
import { checkFirstPages, definedFeed, fewOf } from "../support/checks.ts";
import type { Lab } from "../support/lab.ts";
import { cycle, requestOf } from "../support/load.ts";
import { inTurns, measure } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { homePages, visit } from "../support/traffic.ts";
import { standard } from "../support/workloads.ts";

export async function bluesky(lab: Lab, report: Report): Promise<void> {
  requireBluesky(lab);
  const { scale, seconds, rounds } = lab.options;
  const workload = standard(scale);
  const { readers } = workload;
  const site = await lab.site(workload);
  const fanline = await site.start();
  const peer = await startBluesky(lab, site, readers);
  await visit(fanline, readers);

  const peerPages = cycle(readers.map((reader) => requestOf("GET", TIMELINE_PATH, blueskyUser(reader))));
  const contenders = {
    Fanline: () => measure(fanline, { seconds, next: homePages(readers) }),
    // It answers few requests in a round, and needs many for its code to warm up.
    "Bluesky's AppView": () => measure(peer, { seconds: 3 * seconds, next: peerPages }),
  };
  await inTurns(2, contenders, (run) => run());
  const rows = await inTurns(rounds, contenders, (run) => run());

  await checkFirstPages(fanline, readers);
  for (const reader of fewOf(readers)) {
    const { feed } = await new Api(peer.url, blueskyUser(reader)).get(TIMELINE_PATH);
    const ids = feed.map(({ post }: { post: { uri: string } }) => post.uri.split("/").at(-1));
    assert.deepEqual(ids, await definedFeed(site.databaseUrl, reader, 20));
  }

  report.table("Warm first pages, against a peer", ["perSecond", "cpuMicros", "kilobytes"], rows);
  report.atLeast(
    "Warm first pages, × Bluesky's AppView",
    rows.Fanline.perSecond / rows["Bluesky's AppView"].perSecond,
    10,
  );
}
