/** A filter for a type that 1 post in 10,000 has, against one for the type that all the others have. */
import assert from "node:assert/strict";
import { queryOnce } from "../../test/support/servers.ts";
import { idsOf } from "../support/checks.ts";
import type { Lab } from "../support/lab.ts";
import { requestOf } from "../support/load.ts";
import { inTurns, measure } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { BACKEND } from "../support/traffic.ts";
import { type Follow, range } from "../support/workloads.ts";

const SOURCES = 10;
const POSTS = 300_000;
const ONE_IN = 10_000;

export async function rareType(lab: Lab, report: Report): Promise<void> {
  const { seconds, rounds } = lab.options;
  const follows = (): Follow[] => range(1, SOURCES).map((source) => [0, Number(source)]);
  const site = await lab.site({
    name: "campaigns",
    accounts: SOURCES,
    posts: Math.max(ONE_IN, lab.sized(POSTS)),
    follows,
  });
  const alerts = await queryOnce(
    site.databaseUrl,
    `with rare as (
      select id from (select id, row_number() over (order by id) n from fanline.posts) numbered where n % $1 = 1
    ), listed as (update fanline.source_posts set type = 'alert' where post in (table rare))
    update fanline.posts set type = 'alert' where id in (table rare) returning id`,
    [ONE_IN],
  );
  const server = await site.start();
  const found = await server.api.as("0").walk("/v1/feed", { types: "alert" });
  assert.deepEqual(
    idsOf(found),
    alerts
      .map(({ id }) => id)
      .sort()
      .reverse(),
  );

  const paths = {
    "Home, the common type": "/v1/feed?types=post",
    "Home, the rare type": "/v1/feed?types=alert",
    "Home, all but the common type": "/v1/feed?excludeTypes=post",
    "A profile, the rare type": "/v1/accounts/1/posts?types=alert",
  };
  const rows = await inTurns(rounds, paths, (path) => {
    const request = requestOf("GET", path, { ...BACKEND, "fanline-account": "0" });
    return measure(server, { seconds: seconds / 2, connections: 1, next: () => request });
  });

  report.table("Type filters", ["p50Ms", "cpuMicros"], rows);
  report.atMost("A page of a type at 1 in 10,000, p50 ms", rows["Home, the rare type"].p50Ms, 20);
}
