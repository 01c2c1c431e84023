import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FEATURES } from "../dist/contract/ranking-routes.js";
import { runTrial } from "../dist/ranking/evaluation.js";
import { contentOf } from "../dist/ranking/facts.js";
import { seededRandom } from "../dist/ranking/random.js";
import { eventsOf, replay } from "../dist/ranking/replay.js";
import { DEFAULT_WEIGHTS } from "../dist/ranking/scorers.js";

const HOUR = 3_600_000;
const START = Date.UTC(2024, 0, 1);
const KINDS = ["reaction", "reaction", "reply", "repost", "click", "impression", "hide", "visit", "follow"];
const WORDS = ["harbour", "lantern", "orchard", "granite", "compass"];

function historyOf(written, others) {
  const posts = written.map(({ author, atMs, type = "post", media = false, text = "" }) => ({
    content: contentOf(atMs, author, type, media, text),
    sources: [author],
  }));
  const posted = written.map(({ author, atMs }, subject) => ({ kind: "post", atMs, account: author, subject }));
  return { posts, steps: [...posted, ...others].sort((a, b) => a.atMs - b.atMs) };
}

/** Times are whole hours, so that many steps share a millisecond. */
function randomHistory(seed) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  const written = Array.from({ length: 60 }, (_, at) => ({
    author: below(8),
    atMs: START + 2 * at * HOUR,
    type: `type${below(2)}`,
    media: random() < 0.3,
    text: WORDS.filter(() => random() < 0.4).join(" "),
  }));
  const others = Array.from({ length: 400 }, () => {
    const kind = KINDS[below(KINDS.length)];
    const post = below(written.length);
    const subject = kind === "follow" || kind === "visit" ? below(8) : post;
    return { kind, atMs: written[post].atMs + below(60) * HOUR, account: below(8), subject };
  });
  return historyOf(written, others);
}

test("no feature sees the future: a query is the same with everything from its moment on cut away", async () => {
  const varied = new Set();
  await fc.assert(
    fc.property(fc.nat(), (seed) => {
      const history = randomHistory(seed);
      const events = eventsOf(history);
      const withoutFuture = events.flatMap((event) => {
        const posts = history.posts.filter(({ content }) => content.createdMs < event.atMs);
        return [...replay({ posts, steps: history.steps.filter(({ atMs }) => atMs < event.atMs) }, [event])];
      });
      expect([...replay(history, events)]).toEqual(withoutFuture);

      for (const { vector } of withoutFuture.flatMap(({ candidates }) => candidates)) {
        for (const [index, name] of FEATURES.entries()) if (Math.abs(vector[index]) > 0) varied.add(name);
      }
    }),
    { seed: 5, numRuns: 10 },
  );
  expect(varied.size).toBe(FEATURES.length);
});

test("the model is the same whatever happens from the cut on", () => {
  const history = randomHistory(1);
  const events = eventsOf(history);
  const cutMs = events[Math.floor(0.8 * events.length)].atMs;
  const steps = history.steps
    .filter(({ atMs, kind }) => atMs < cutMs || !["click", "impression", "hide", "visit"].includes(kind))
    .map((step) => (step.atMs > cutMs ? { ...step, atMs: step.atMs + HOUR } : step));
  const before = runTrial(history, DEFAULT_WEIGHTS);
  const after = runTrial({ ...history, steps }, DEFAULT_WEIGHTS);
  expect(after.ndcg).not.toEqual(before.ndcg);
  expect(after.model).toEqual(before.model);
});

test("a query needs an earlier follow, a post of the last 48 hours, and a first engagement with someone else's", () => {
  const step = (kind, hours, account, subject) => ({ kind, atMs: START + hours * HOUR, account, subject });
  const history = historyOf(
    [0, 10, 20].map((hours) => ({ author: 1, atMs: START + hours * HOUR })),
    [
      step("follow", 0, 2, 1),
      step("follow", 21, 3, 1),
      step("reaction", 21, 3, 0),
      step("reaction", 22, 1, 1),
      step("reaction", 23, 2, 1),
      step("reply", 24, 2, 1),
      step("repost", 25, 2, 0),
      step("reaction", 69, 2, 2),
    ],
  );
  const queries = [...replay(history, eventsOf(history))].map(({ candidates, chosen }) => ({
    chosen,
    hours: candidates.map(({ ageMs }) => ageMs / HOUR),
    engaged: candidates.map(({ engagedAccounts }) => engagedAccounts),
  }));
  expect(queries).toEqual([
    { chosen: 1, hours: [3, 13, 23], engaged: [0, 0, 1] },
    { chosen: 1, hours: [5, 25], engaged: [0, 1] },
  ]);
});

/** An hourly post, each of which one viewer likes a day later. */
function dayLateHistory() {
  const written = Array.from({ length: 600 }, (_, at) => ({ author: 1 + (at % 5), atMs: START + at * HOUR }));
  const follows = [1, 2, 3, 4, 5].map((subject) => ({ kind: "follow", atMs: 0, account: 9, subject }));
  const dayLate = written.map(({ atMs }, subject) => ({
    kind: "reaction",
    atMs: atMs + 24.5 * HOUR,
    account: 9,
    subject,
  }));
  return historyOf(written, [...follows, ...dayLate]);
}

test("training finds a habit that the formula has backwards", () => {
  const { queries, ndcg } = runTrial(dayLateHistory(), DEFAULT_WEIGHTS);
  expect(queries).toBe(120);
  expect(ndcg.formula).toBeLessThan(0.2);
  expect(ndcg.learned).toBeGreaterThan(0.8);
});

test("past its budget of candidates, a replay samples the whole span of events", () => {
  const history = dayLateHistory();
  const sampled = [...replay(history, eventsOf(history), 2500)];
  expect(sampled.flatMap(({ candidates }) => candidates).length / 2500).toBeCloseTo(1.1, 1);
  // Only after the last post is the newest candidate over an hour old.
  expect(sampled.at(-1).candidates[0].ageMs).toBeGreaterThan(HOUR);
});

test("an empty history gives no queries and an empty model", () => {
  expect(runTrial({ posts: [], steps: [] }, DEFAULT_WEIGHTS)).toEqual({
    queries: 0,
    ndcg: { latest: 0, hot: 0, formula: 0, learned: 0 },
    model: {},
  });
});
