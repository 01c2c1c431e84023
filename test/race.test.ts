import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { History } from "./model/history.ts";
import { Random } from "./model/random.ts";
import { startRig } from "./model/rig.ts";
import { MODES } from "./support/fanline.ts";

const POSTS_PER_WRITER = Number(process.env.RACE_POSTS ?? 40);
const DEEPEST_PAGE = 4;

const names = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

/** Repeats each of `steps` in a loop of its own, for as long as `work` lasts. */
async function during(work, steps) {
  let isDone = false;
  const loops = steps.map(async (step) => {
    while (!isDone) await step();
  });
  const finished = work.finally(() => {
    isDone = true;
  });
  for (const { reason } of await Promise.allSettled([finished, ...loops])) if (reason) throw reason;
}

for (const { mode, available } of MODES) {
  describe.skipIf(!available)(`a race, ${mode}`, () => {
    const random = new Random(1);
    let rig;
    const anyApi = (account) => random.pick(rig.apis).as(account);
    beforeAll(async () => {
      rig = await startRig(mode, { timelineLength: 8 });
      await rig.setWorker(true);
    });
    afterAll(() => rig?.stop());

    /** Two more workers' worth of fan-out, which fight the real one for the same buckets, and things going wrong. */
    const disturbances = () => [
      () => rig.deliver().then(() => sleep(40)),
      () => rig.deliver().then(() => sleep(70)),
      () => rig.trouble(random).then(() => sleep(250)),
    ];

    test("exact, stable: each page agrees with what was acknowledged before it began", async () => {
      const history = new History();
      const authors = names("author", 5);
      const readers = names("reader", 4);
      await rig.apis[0].cast(...authors, ...readers);

      async function setFollow(reader, author, follows) {
        const { span } = await history.time(() =>
          anyApi(reader).ok(follows ? "PUT" : "DELETE", `/v1/following/${author}`),
        );
        history.follows.push({ reader, author, follows, ...span });
      }

      function toggleFollow(reader, author) {
        const last = history.follows.findLast((change) => change.reader === reader && change.author === author);
        return setFollow(reader, author, !last?.follows);
      }

      async function publish(author) {
        const own = [];
        for (let n = 0; n < POSTS_PER_WRITER; n++) {
          const { result, span } = await history.time(() => anyApi(author).post("/v1/posts", { text: `${n}` }));
          own.push(BigInt(result.id));
          history.posts.set(own.at(-1), { author, created: span });
          if (random.chance(0.8)) continue;
          const [id] = own.splice(-1 - random.below(Math.min(4, own.length)), 1);
          history.posts.get(id).deleted = (await history.time(() => anyApi(author).delete(`/v1/posts/${id}`))).span;
        }
      }

      async function walk(reader) {
        const pages = [];
        let cursor;
        for (let depth = random.below(DEEPEST_PAGE); depth >= 0 && cursor !== null; depth--) {
          const query = { cursor, limit: 1 + random.below(10) };
          const { result, span } = await history.time(() => anyApi(reader).get("/v1/feed", query));
          cursor = result.nextCursor;
          pages.push({ ids: result.items.map(({ id }) => BigInt(id)), isLast: cursor === null, ...span });
        }
        history.walks.push({ reader, pages });
      }

      // The authors have from 0 to 4 followers, on both sides of the threshold.
      for (const [n, reader] of readers.entries()) {
        for (const author of authors.slice(n + 1)) await setFollow(reader, author, true);
      }
      await during(Promise.all(authors.map(publish)), [
        ...[...readers, authors[0]].map((reader) => () => walk(reader)),
        ...readers.map((reader) => () => toggleFollow(reader, random.pick(authors)).then(() => sleep(60))),
        ...disturbances(),
      ]);
      for (const reader of readers) await walk(reader);

      expect(history.faults().slice(0, 10)).toEqual([]);
      expect(history.walks.length).toBeGreaterThan(POSTS_PER_WRITER);
    });

    test("no-skip: pollers that follow `head` get each post of 12 racing writers once", async () => {
      const writers = names("writer", 12);
      const pollers = names("poller", 2).map((id) => ({ id, head: undefined, got: [] }));
      const [fan] = await rig.apis[0].cast("fan", ...writers, ...pollers.map(({ id }) => id));
      for (const [n, writer] of writers.entries()) {
        // A third follower makes every other writer a pulled one.
        const followers = [...pollers.map(({ id }) => anyApi(id)), ...(n % 2 ? [fan] : [])];
        await Promise.all(followers.map((follower) => follower.put(`/v1/following/${writer}`)));
      }

      async function poll(poller) {
        const pages = await anyApi(poller.id).pages("/v1/feed", { since: poller.head, limit: 5 + random.below(40) });
        poller.got.push(...pages.flatMap(({ items }) => items.map(({ id }) => id)).reverse());
        poller.head = pages[0].head;
      }

      const posted = [];
      async function publish(writer, n) {
        const api = rig.apis[n % rig.apis.length].as(writer);
        for (let count = 0; count < POSTS_PER_WRITER; count++)
          posted.push((await api.post("/v1/posts", { text: "x" })).id);
      }

      await Promise.all(pollers.map(poll));
      await during(Promise.all(writers.map(publish)), [
        ...pollers.map((poller) => () => poll(poller)),
        ...disturbances(),
      ]);
      await Promise.all(pollers.map(poll));

      expect(new Set(posted).size).toBe(writers.length * POSTS_PER_WRITER);
      for (const { got } of pollers) expect(got).toEqual(posted.toSorted());
    });
  });
}

describe("the checker of races", () => {
  const at = (began) => ({ began, ended: began + 1 });

  /** `a` follows `b` but not `c`, and post 3 was deleted. The pages are read after all that. */
  function faultsOf(...pages) {
    const history = new History();
    history.follows.push({ reader: "a", author: "b", follows: true, ...at(0) });
    for (const id of [1n, 2n, 3n, 5n]) history.posts.set(id, { author: "b", created: at(2) });
    history.posts.get(3n).deleted = at(4);
    history.posts.set(4n, { author: "c", created: at(2) });
    history.posts.set(6n, { author: "b", created: { began: 6, ended: 99 } });
    const timed = pages.map((ids, n) => ({ ids: ids.map(BigInt), isLast: n === pages.length - 1, ...at(10 + 2 * n) }));
    history.walks.push({ reader: "a", pages: timed });
    return history.faults();
  }

  test("lets a post that races the read show, or not", () => {
    expect([...faultsOf([6, 5], [2, 1]), ...faultsOf([5, 2], [1])]).toEqual([]);
  });

  test.for([
    ["5 is missing", [2, 1]],
    ["2 is missing", [5], [1]],
    ["1 is missing", [5, 2], []],
    ["2 is repeated", [5, 2], [2, 1]],
    ["3 had been deleted", [5, 3, 2, 1]],
    ["4 is by someone", [5, 4, 2, 1]],
    ["7 was never posted", [7, 5, 2, 1]],
  ])("notices that %s", ([fault, ...pages]) => {
    expect(faultsOf(...pages)).toEqual([expect.stringContaining(fault)]);
  });
});
