import * as fc from "fast-check";
import { expect, test } from "vitest";
import { arrange } from "../dist/ranking/diversity.js";
import { seededRandom } from "../dist/ranking/random.js";

const post = (fields) => ({ score: 0, author: 1, type: "post", seen: false, recommended: false, ...fields });
const descending = (count, fieldsOf) =>
  Array.from({ length: count }, (_, at) => post({ at, score: -at, author: at, ...fieldsOf(at) }));
const arranged = (posts, seed = 1) => arrange(posts, seededRandom(seed));
const hasThreeInARow = (authors) => authors.some((one, at) => one === authors[at - 1] && one === authors[at - 2]);

const anyPosts = (seen) =>
  fc.array(
    fc.record({
      score: fc.integer({ min: 0, max: 9 }),
      author: fc.constantFrom(1, 1, 1, 1, 2, 3),
      type: fc.constantFrom("post", "photo"),
      recommended: fc.boolean(),
      seen,
    }),
    { maxLength: 40, size: "max" },
  );

/** Tries every order, by counts. */
function canSpread(counts, last = -1, run = 0, known = new Map()) {
  const key = `${counts} ${last} ${run}`;
  if (!known.has(key)) {
    const mayComeNext = (count, author) =>
      count > 0 &&
      !(author === last && run === 2) &&
      canSpread(counts.with(author, count - 1), author, author === last ? run + 1 : 1, known);
    known.set(key, counts.every((count) => count === 0) || counts.some(mayComeNext));
  }
  return known.get(key);
}

test("no author has three in a row whenever some order avoids it", async () => {
  const outcomes = new Set();
  await fc.assert(
    fc.property(anyPosts(fc.constant(false)), fc.nat(), (posts, seed) => {
      const possible = canSpread([1, 2, 3].map((author) => posts.filter((one) => one.author === author).length));
      outcomes.add(possible);
      expect(hasThreeInARow(arranged(posts, seed).map(({ author }) => author))).toBe(!possible);
    }),
    { seed: 5, numRuns: 500 },
  );
  expect(outcomes.size).toBe(2);
});

test("every post is placed once, and what was seen comes last", async () => {
  await fc.assert(
    fc.property(anyPosts(fc.boolean()), fc.nat(), (posts, seed) => {
      const placed = arranged(posts, seed);
      expect(placed.map((one) => posts.indexOf(one)).sort((a, b) => a - b)).toEqual([...posts.keys()]);
      expect(placed.map(({ seen }) => seen)).toEqual(posts.map(({ seen }) => seen).sort());
    }),
    { seed: 5 },
  );
});

test("an author with too many posts to spread runs on only once nobody else is left", () => {
  const posts = descending(12, (at) => ({ author: at < 10 ? 1 : 2 }));
  expect(arranged(posts).map(({ author }) => author)).toEqual([1, 1, 2, 1, 1, 2, 1, 1, 1, 1, 1, 1]);
});

test("a fourth post of one type gives way to a nearby post of another", () => {
  const posts = descending(8, (at) => ({ type: at === 6 ? "photo" : "post" }));
  expect(arranged(posts).map(({ at }) => at)).toEqual([0, 1, 2, 6, 3, 4, 5, 7]);
});

test("recommendations take at most one place in five, however well they score", () => {
  const posts = descending(11, (at) => ({ recommended: at < 3 }));
  expect(arranged(posts).map(({ at }) => at)).toEqual([3, 4, 5, 6, 0, 7, 8, 9, 10, 1, 2]);
});

test("one place in twenty explores, and the rest keep their order", () => {
  const explored = [1, 2, 3, 4, 5].map((seed) => {
    const page = arranged(
      descending(300, () => ({})),
      seed,
    )
      .slice(0, 20)
      .map(({ at }) => at);
    const [picked] = page.splice(11, 1);
    expect(page).toEqual([...Array(20).keys()].filter((at) => at !== picked).slice(0, 19));
    return picked;
  });
  expect(new Set(explored).size).toBe(5);
});
