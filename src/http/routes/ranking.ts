import { rankingRoutes } from "../../contract/ranking-routes.js";
import type { Ranker } from "../../feeds/ranked/ranker.js";
import type { Router } from "../router.js";

export function addRankingRoutes(router: Router, ranker: Ranker): void {
  router(rankingRoutes, {
    sendSignals: ({ caller, body }) => ranker.record(caller, body.signals),
    getRanking: ({ caller }) => ranker.settings(caller.tenant),
    setRanking: ({ caller, body }) => ranker.configure(caller.tenant, body),
    trainRanking: ({ caller }) => ranker.train(caller.tenant),
    evaluateRanking: ({ caller }) => ranker.evaluate(caller.tenant),
  });
}
