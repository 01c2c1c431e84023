/** `npm run test:mutations [-- WORD…]`: takes out each rule, or those that hold a word, and fails if a suite misses one. */
import { hasPostgres, hasRedis, startPostgres } from "../support/servers.ts";
import { firstFailure, mutated } from "./mutate.ts";
import { MUTATIONS } from "./mutations.ts";

const words = process.argv.slice(2);
const chosen = MUTATIONS.filter(({ rule }) => words.length === 0 || words.some((word) => rule.includes(word)));
if (chosen.length === 0) throw new Error(`No rule has any of the words ${words.join(", ")}.`);
if (!hasPostgres || !hasRedis) throw new Error("The mutations need PostgreSQL and Redis.");
for (const mutation of chosen) mutated(mutation);

const postgres = await startPostgres();
process.env.FANLINE_TEST_POSTGRES = postgres.url;
try {
  const sound = new Set();
  for (const mutation of chosen) {
    const { rule, suites, mode = "postgres+redis" } = mutation;
    for (const suite of suites) {
      if (!sound.has(suite + mode) && (await firstFailure(suite, mode))) {
        throw new Error(`${suite} fails in the mode ${mode} with every rule in place.`);
      }
      sound.add(suite + mode);
      const failure = await firstFailure(suite, mode, mutation);
      console.log(failure ? `caught  ${rule}, by ${suite}: ${failure}` : `MISSED  ${rule}, by ${suite}`);
      if (!failure) process.exitCode = 1;
    }
  }
} finally {
  await postgres.stop();
}
