import type { Scenario } from "../support/scenario.js";
import { backlog } from "./backlog.js";
import { bluesky } from "./bluesky.js";
import { cold } from "./cold.js";
import { deathStar } from "./death-star.js";
import { deep } from "./deep.js";
import { embedded } from "./embedded.js";
import { fanOut } from "./fan-out.js";
import { firstVisit } from "./first-visit.js";
import { fullCaches } from "./full-caches.js";
import { importing } from "./importing.js";
import { likes } from "./likes.js";
import { manyFollows } from "./many-follows.js";
import { million } from "./million.js";
import { outage } from "./outage.js";
import { publishing } from "./publish.js";
import { ranking } from "./ranking.js";
import { rareType } from "./rare-type.js";
import { routes } from "./routes/routes.js";
import { slashdot } from "./slashdot.js";
import { soak } from "./soak.js";
import { social } from "./social.js";
import { streams } from "./streams.js";
import { thresholds } from "./thresholds.js";
import { warm } from "./warm.js";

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
