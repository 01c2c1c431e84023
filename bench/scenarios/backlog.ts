/** A million posts with no worker running, and then the drain. */
import assert from "node:assert/strict";
import { checkFirstPages, definedFeed, fewOf } from "../support/checks.ts";
import type { Lab } from "../support/lab.ts";
import { measure, speedOf } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { storedTimelines } from "../support/stored.ts";
import { homePages, idle, publish, visit } from "../support/traffic.ts";
import { memoryOf } from "../support/usage.ts";
import { anyOf, standard } from "../support/workloads.ts";

const POSTS = 1_000_000;
/** Pages are checked after each. */
const STEPS = 10;

export async function backlog(lab: Lab, report: Report): Promise<void> {
  const workload = standard(lab.options.scale);
  const { readers } = workload;
  const site = await lab.site(workload);
  const server = await site.start(["serve", "--no-worker"]);
  const nextAuthor = anyOf(workload.accounts);
  const stepPosts = lab.sized(POSTS / STEPS);
  await visit(server, readers);

  const publishing = await speedOf(server.pids, async () => {
    for (let step = 0; step < STEPS; step++) {
      await publish(server, stepPosts, nextAuthor);
      await checkFirstPages(server, readers);
    }
    return STEPS * stepPosts;
  });
  // The other half is left alone, so that their timelines are owed the whole backlog.
  const [reading, waiting] = [readers.slice(0, readers.length / 2), readers.slice(readers.length / 2)];
  // A timeline that is further behind than the process remembers is rebuilt when it is first read.
  await visit(server, reading);
  const pages = await measure(server, { seconds: lab.options.seconds, next: homePages(reading) });

  const worker = await site.start(["worker"]);
  const draining = await speedOf([...worker.pids, server.pid], () => idle(server).then(() => STEPS * stepPosts));
  const checked = fewOf(waiting);
  for (const [index, ids] of (await storedTimelines(site, checked)).entries()) {
    assert.deepEqual(ids.slice(0, 20), await definedFeed(site.databaseUrl, checked[index] as string, 20));
  }
  await checkFirstPages(server, readers);

  const memory = memoryOf(server.pid);
  report.table("A backlog of a million posts", ["perSecond", "cpuMicros", "peakMegabytes"], {
    "Posts published, by the API": { ...publishing, ...memory },
    "First pages under that backlog": pages,
    "Posts drained, by the worker": { ...draining, ...memoryOf(worker.pid) },
  });
  report.atMost("Workers stopped for a million posts, the API's peak MB", memory.peakMegabytes, 1024);
}
