/** A few of the mutations. `npm run test:mutations` tries them all. */
import { expect, test } from "vitest";
import { firstFailure, mutated } from "./model/mutate.ts";
import { MUTATIONS } from "./model/mutations.ts";
import { BEST_MODE } from "./support/fanline.ts";

/** PostgreSQL alone has no timelines. */
const mode = BEST_MODE === "postgres" ? "embedded" : BEST_MODE;

test("every mutation still finds its rule", () => {
  for (const mutation of MUTATIONS) expect(() => mutated(mutation)).not.toThrow();
});

test.for([
  ["model", "undelivered merge"],
  ["race", "pulled lists"],
])("exact: the %s test fails without the %s", async ([suite, name]) => {
  const mutation = MUTATIONS.find(({ rule }) => rule === name);
  expect(await firstFailure(suite, mode, mutation)).toMatch(/^(exact|no-skip)/);
});
