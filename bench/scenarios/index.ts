import type { Scenario } from "../support/scenario.ts";
import { backlog } from "./backlog.ts";
import { bluesky } from "./bluesky.ts";
import { cold } from "./cold.ts";
import { deathStar } from "./death-star.ts";
import { deep } from "./deep.ts";
import { embedded } from "./embedded.ts";
import { fanOut } from "./fan-out.ts";
import { firstVisit } from "./first-visit.ts";
import { fullCaches } from "./full-caches.ts";
import { importing } from "./importing.ts";
import { likes } from "./likes.ts";
import { manyFollows } from "./many-follows.ts";
import { million } from "./million.ts";
import { outage } from "./outage.ts";
import { publishing } from "./publish.ts";
import { ranking } from "./ranking.ts";
import { rareType } from "./rare-type.ts";
import { routes } from "./routes/routes.ts";
import { slashdot } from "./slashdot.ts";
import { soak } from "./soak.ts";
import { social } from "./social.ts";
import { streams } from "./streams.ts";
import { thresholds } from "./thresholds.ts";
import { warm } from "./warm.ts";

/** In the order that `all` runs them. */
export const SCENARIOS: Record<string, Scenario> = {
  warm,
  bluesky,
  "many-follows": manyFollows,
  cold,
  "first-visit": firstVisit,
  deep,
  social,
  likes,
  "rare-type": rareType,
  ranking,
  "fan-out": fanOut,
  publish: publishing,
  streams,
  import: importing,
  "death-star": deathStar,
  slashdot,
  embedded,
  thresholds,
  routes,
  outage,
  backlog,
  million,
  "full-caches": fullCaches,
  soak,
};

export const DEFAULT_SCENARIOS = ["warm", "fan-out"];
