import { healthRoutes } from "../../contract/health-routes.js";
import type { Engine } from "../../engine.js";
import { mayServeStale, type Router } from "../router.js";

export function addHealthRoutes(router: Router, engine: Engine): void {
  router(healthRoutes, {
    getHealth: async () => ({ status: "alive" }),
    async getReadiness() {
      await engine.log.catchUp().catch((error) => mayServeStale(engine) || Promise.reject(error));
      return { status: "ready" };
    },
  });
}
