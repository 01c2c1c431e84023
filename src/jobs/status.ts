import type { Status } from "../contract/schemas.js";
import type { Engine } from "../engine.js";
import { queueDepth } from "../postgres/queue.js";
import { readBacklog } from "../postgres/workers.js";
import { BUCKETS } from "../timelines/store.js";

/** The state of the whole deployment, whichever process is asked. */
export async function readStatus({ mode, database, redis, timelines }: Engine): Promise<Status> {
  const [backlog, jobs, store] = await Promise.all([
    readBacklog(database, BUCKETS),
    queueDepth(database),
    redis && timelines ? Promise.allSettled([...Array(BUCKETS).keys()].map(timelines.bucket)) : undefined,
  ]);
  // Without timelines there is nothing to fan out.
  const { posts, lagSeconds } = timelines ? backlog : { posts: 0, lagSeconds: 0 };
  return {
    mode,
    queue: { pending: posts + jobs.pending, dead: jobs.dead, lagSeconds },
    workers: backlog.workers,
    redis: store ? (store.every(({ status }) => status === "fulfilled") ? "up" : "down") : null,
    head: String(backlog.head),
  };
}
