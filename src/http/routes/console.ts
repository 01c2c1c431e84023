import { checkRoutes } from "../../contract/check-routes.js";
import { inspectRoutes } from "../../contract/inspect-routes.js";
import { planRoutes } from "../../contract/plan-routes.js";
import type { Actor, Caller } from "../../core/caller.js";
import { parsePosition } from "../../core/positions.js";
import type { Engine } from "../../engine.js";
import { requireAccount } from "../../feeds/directory.js";
import { inspectFeed, inspectPost } from "../../feeds/inspect.js";
import { checkBatch } from "../../jobs/reconcile.js";
import { plan } from "../../planning/plan.js";
import { readPopulation } from "../../postgres/planning.js";
import type { Router } from "../router.js";

/** An operator's tools: the check, the planner and the feed inspector. */
export function addConsoleRoutes(router: Router, engine: Engine): void {
  async function viewing(caller: Caller, id: string): Promise<Actor> {
    return { ...caller, account: await requireAccount(engine, caller.tenant, id) };
  }

  router(checkRoutes, { check: ({ body }) => checkBatch(engine, body) });
  router(planRoutes, {
    async plan({ body }) {
      const { settings, database } = engine;
      const { pullThreshold = settings.pullThreshold, timelineLength = settings.timelineLength, ...input } = body;
      return plan(await readPopulation(database), input, { ...settings, pullThreshold, timelineLength });
    },
  });
  router(inspectRoutes, {
    inspectFeed: async ({ caller, params, query }) => inspectFeed(engine, await viewing(caller, params.id), query),
    inspectPost: async ({ caller, params }) =>
      inspectPost(engine, await viewing(caller, params.id), parsePosition(params.post)),
  });
}
