/** Synced publishes at 64 connections. A round lasts until fan-out has delivered its last post. */
import assert from "node:assert/strict";
import { queryOnce } from "../../test/support/servers.ts";
import { checkFirstPages } from "../support/checks.ts";
import type { Lab } from "../support/lab.ts";
import { drive } from "../support/load.ts";
import { inTurns, secondsFor, speedOf } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { idle, newBatch, newPost, visit } from "../support/traffic.ts";
import { anyOf, standard } from "../support/workloads.ts";

const CONNECTIONS = 64;
const BATCH = 100;

export async function publishing(lab: Lab, report: Report): Promise<void> {
  const workload = standard(lab.options.scale);
  const site = await lab.site(workload);
  const server = await site.start();
  const nextAuthor = anyOf(workload.accounts);
  await visit(server, workload.readers);

  const ways = {
    Singly: { posts: 1, next: () => newPost(nextAuthor()) },
    "In batches of 100": { posts: BATCH, next: () => newBatch(Array.from({ length: BATCH }, nextAuthor)) },
  };
  let acknowledged = 0;
  const rows = await inTurns(lab.options.rounds, ways, async ({ posts, next }) => {
    let lagSeconds = 0;
    const speed = await speedOf(server.pids, async () => {
      // Rounds are long, since the wait for the worker's last pass is part of them.
      const { done } = await drive({
        url: server.url,
        next,
        connections: CONNECTIONS,
        seconds: 3 * lab.options.seconds,
      });
      lagSeconds = await secondsFor(() => idle(server));
      acknowledged += done * posts;
      return done * posts;
    });
    return { ...speed, lagSeconds };
  });

  const [stored] = await queryOnce(site.databaseUrl, "select count(*)::int from fanline.posts");
  assert.equal(stored?.count, workload.posts + acknowledged);
  await checkFirstPages(server, workload.readers);

  report.table("Durable publishes", ["perSecond", "cpuMicros", "lagSeconds"], rows);
  report.atLeast("Publishes a second, singly", rows.Singly.perSecond, 3000);
  report.atLeast("Publishes a second, in batches", rows["In batches of 100"].perSecond, 10_000);
}
