import type { Lab } from "./lab.ts";
import type { Report } from "./report.ts";

/** Throws on a wrong answer. A missed target is only reported. */
export type Scenario = (lab: Lab, report: Report) => Promise<void>;

export class Skipped extends Error {}

/** The value of an option without which the scenario can't run. */
export function needed(value: string | undefined, flag: string): string {
  if (value === undefined) throw new Skipped(`It needs ${flag}.`);
  return value;
}
