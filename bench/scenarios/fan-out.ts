/** Draining a backlog into full timelines, from reading the followers in PostgreSQL to the last write in Redis. */
import assert from "node:assert/strict";
import { SETTINGS } from "../../dist/core/settings.js";
import { startSortedSets } from "../baselines/sorted-sets.ts";
import { definedFeed, fewOf } from "../support/checks.ts";
import type { Lab } from "../support/lab.ts";
import { inTurns, type Speed, speedOf } from "../support/measure.ts";
import type { Report } from "../support/report.ts";
import { redisBytes, storedTimelines } from "../support/stored.ts";
import { idle, type Published, publish, visit } from "../support/traffic.ts";
import { anyOf, range, standard } from "../support/workloads.ts";

const CAP = SETTINGS.timelineLength.fallback;
/** A reader follows 100, so 9 posts an account overfill a timeline. */
const FILL_POSTS_PER_ACCOUNT = 9;
const BACKLOG_POSTS_PER_ACCOUNT = 2;
/** The speed of a script for each post doesn't depend on the backlog, so it takes only this share of it. */
const SHARE_ONE_BY_ONE = 0.1;

export async function fanOut(lab: Lab, report: Report): Promise<void> {
  const workload = standard(lab.options.scale);
  const readers = range(0, workload.accounts);
  const site = await lab.site(workload);
  const server = await site.start(["serve", "--no-worker"]);
  const worker = await site.start(["worker"]);
  const sets = await startSortedSets(lab, site.databaseUrl, CAP);
  const audience = new Map(readers.map((reader) => [reader, 1]));
  for (const [, followee] of workload.follows()) audience.set(`${followee}`, (audience.get(`${followee}`) ?? 0) + 1);
  const nextAuthor = anyOf(workload.accounts);

  await visit(server, readers);
  await sets.deliverGathered(await publish(server, FILL_POSTS_PER_ACCOUNT * workload.accounts, nextAuthor));
  await idle(server);

  let backlog: Published[] = [];
  async function drainBacklog(): Promise<Speed> {
    worker.child.kill("SIGSTOP");
    backlog = await publish(server, BACKLOG_POSTS_PER_ACCOUNT * workload.accounts, nextAuthor);
    return speedOf([...worker.pids, server.pid], async () => {
      worker.child.kill("SIGCONT");
      await idle(server);
      return backlog.reduce((sum, { author }) => sum + (audience.get(author) as number), 0);
    });
  }
  const setPids = [process.pid, lab.postgres.pid, sets.redis.pid];
  const contenders = {
    Fanline: drainBacklog,
    "Sorted sets": () => speedOf(setPids, () => sets.deliverEach(backlog.splice(0, SHARE_ONE_BY_ONE * backlog.length))),
    "Sorted sets, gathered": () => speedOf(setPids, () => sets.deliverGathered(backlog)),
  };
  const rows = await inTurns(lab.options.rounds, contenders, (run) => run());

  const checked = fewOf(readers, 30);
  const timelines = await storedTimelines(site, checked);
  for (const [index, ids] of timelines.entries()) {
    const expected = await definedFeed(site.databaseUrl, checked[index] as string, CAP);
    assert(ids.length > 0.9 * CAP, "A timeline is not full.");
    assert.deepEqual(ids, expected.slice(0, ids.length));
    assert.deepEqual(await sets.timeline(checked[index] as string), expected);
  }
  const entryBytes = (await redisBytes(site.redis)) / readers.length / (timelines.flat().length / timelines.length);
  const setBytes = (await redisBytes(sets.redis)) / readers.length / CAP;

  report.table("Deliveries under a backlog", ["perSecond", "cpuMicros", "entryBytes"], {
    Fanline: { ...rows.Fanline, entryBytes },
    "Sorted sets": { ...rows["Sorted sets"], entryBytes: setBytes },
    "Sorted sets, gathered": { ...rows["Sorted sets, gathered"], entryBytes: setBytes },
  });
  report.atLeast("Fan-out, × sorted sets in a batch script", rows.Fanline.perSecond / rows["Sorted sets"].perSecond, 8);
  report.atMost("Bytes a timeline entry", entryBytes, 12);
}
