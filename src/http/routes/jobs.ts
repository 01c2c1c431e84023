import { DEAD_JOBS_AT_ONCE, jobRoutes } from "../../contract/job-routes.js";
import type { Engine } from "../../engine.js";
import { listDeadJobs, queueDepth, retryDeadJobs } from "../../postgres/queue.js";
import type { Router } from "../router.js";

export function addJobRoutes(router: Router, { database }: Engine): void {
  router(jobRoutes, {
    async listJobs() {
      const [depth, dead] = await Promise.all([queueDepth(database), listDeadJobs(database, DEAD_JOBS_AT_ONCE)]);
      return { ...depth, deadLetters: dead.map((job) => ({ ...job, failedAt: job.failedAt.toISOString() })) };
    },
    retryJobs: async ({ body }) => ({ retried: await retryDeadJobs(database, body.ids) }),
  });
}
