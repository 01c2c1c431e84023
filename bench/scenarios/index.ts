import type { Scenario } from "../support/scenario.js";
import { fanOut } from "./fan-out.js";
import { warm } from "./warm.js";

/** In the order that `all` runs them. */
export const SCENARIOS: Record<string, Scenario> = {
  warm,
  "fan-out": fanOut,
};

export const DEFAULT_SCENARIOS = ["warm", "fan-out"];
