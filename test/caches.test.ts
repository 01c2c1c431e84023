/** The stores behind the caches may forget anything, but must never give what was not put there last. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { AccountStore } from "../dist/cache/account-store.js";
import { PackedRecords } from "../dist/cache/packed-records.js";
import { NumberedStore } from "../dist/cache/store.js";
import { createDeployment } from "./support/fanline.ts";
import { stopping } from "./support/storage.ts";

const MEGABYTE = 2 ** 20;

/** Texts in packed records. A key's parts differ from its neighbours' in only the group, or one half of the id. */
function packedTexts(maxBytes) {
  const records = new PackedRecords(maxBytes, 320);
  const partsOf = (key) => [key % 2, (BigInt((key >> 1) % 3) << 61n) + BigInt(Math.floor(key / 6))];
  return {
    records,
    get(key) {
      const at = records.find(...partsOf(key));
      return at && records.memory.toString("latin1", at + 2, at + 2 + records.memory.readUInt16BE(at));
    },
    set(key, text) {
      const at = records.add(...partsOf(key), 2 + text.length);
      if (at) records.memory.write(text, records.memory.writeUInt16BE(text.length, at), "latin1");
      return at;
    },
    delete: (key) => records.delete(...partsOf(key)),
    clear: () => records.clear(),
  };
}

/** Texts as accounts' JSON. Every other field follows from the text, and must come back with it. */
function accountTexts(maxBytes) {
  const store = new AccountStore(maxBytes);
  const accountOf = (number, json) => {
    const [closed, open, erased] = [1, 2, 4].map((bit) => (json.length & bit) > 0);
    return { number, id: `é🚲${json.length}`, private: closed, open, erased, json: `${json},"data":{}}` };
  };
  return {
    get(key) {
      const account = store.get(key);
      const text = account?.json.slice(0, -',"data":{}}'.length);
      if (account) assert.deepEqual(account, accountOf(key, text));
      return text;
    },
    set: (key, text) => store.set(key, accountOf(key, text)),
    delete: (key) => store.delete(key),
    clear: () => store.clear(),
  };
}

const STORES = {
  account: accountTexts,
  packed: (maxBytes) => packedTexts(maxBytes),
  numbered: (maxBytes) => new NumberedStore(maxBytes, ({ length }) => length),
};

const step = fc.record({
  action: fc.nat(99).map((n) => (n < 40 ? "set" : n < 90 ? "get" : n < 99 ? "delete" : "clear")),
  key: fc.nat(40),
  length: fc.oneof({ arbitrary: fc.nat(120), weight: 15 }, fc.nat(5000)),
});

test.for(Object.keys(STORES))("exact: the %s store gives a key's last value, or nothing", async (kind) => {
  let found = 0;
  const holds = (maxBytes, steps) => {
    const store = STORES[kind](maxBytes);
    const model = new Map();
    for (const [n, { action, key, length }] of steps.entries()) {
      const text = `${n} `.padEnd(length, String(n));
      if (action !== "get") for (const each of [store, model]) each[action](key, text);
      if (action === "set" && length < maxBytes / 2) expect(store.get(key)).toBe(text);
      // Often enough that the stores take their shortcuts.
      for (let again = 0; again < 9; again++) {
        const value = store.get((key + (n % 3)) % 41);
        if (value !== undefined && ++found) expect(value).toBe(model.get((key + (n % 3)) % 41));
      }
    }
  };
  const steps = fc.array(step, { minLength: 300, maxLength: 600 });
  await fc.assert(fc.property(fc.integer({ min: 600, max: 6000 }), steps, holds), { seed: 1, numRuns: 40 });
  expect(found).toBeGreaterThan(10_000);
});

describe("packed records", () => {
  test("keep those that are read, while far more than fit pass through", () => {
    const store = packedTexts(100_000);
    for (let key = 0; key < 10; key++) store.set(key, `kept ${key}`);
    for (let key = 10; key < 20_000; key++) {
      store.set(key, "x".repeat(100));
      expect(store.get(key % 10)).toBe(`kept ${key % 10}`);
    }
    expect(store.get(10)).toBeUndefined();
    expect(store.records.bytes).toBeGreaterThan(95_000);
  });

  test("can be written by optimised code, however large a cache is asked for", () => {
    const { memory } = new PackedRecords(2 ** 40, 2 ** 20);
    let written = 0;
    for (let n = 0; n < 1_000_000; n++) written += memory.write("text", 0, "latin1");
    expect(written).toBe(4_000_000);
  });

  test("touch little memory and mostly stay while they are few, however often one changes", () => {
    const store = packedTexts(256 * MEGABYTE);
    const quiet = Array.from({ length: 5000 }, (_, n) => n + 1);
    for (const key of quiet) store.set(key, "quiet");
    let furthest = 0;
    for (let n = 0; n < 50_000; n++) furthest = Math.max(furthest, store.set(0, "x".repeat(400 + 4 * (n % 2))));
    expect(furthest).toBeLessThan(8 * MEGABYTE);
    expect(quiet.filter((key) => store.get(key) === "quiet").length).toBeGreaterThan(4500);
  });
});

test.for([1, 100_000])("exact: every field of a post comes back whole from caches of %i MB", async (cacheMegabytes) => {
  const { api } = await stopping(await createDeployment("embedded", { cacheMegabytes })).start();
  const [a] = await api.cast("a", "é");
  const first = await a.post("/v1/posts", { text: "first" });
  // These look like a post's own counts.
  const data = { before: 1, counts: { replies: 7, reactions: {} } };
  const keyOf = (n) => `${n}${JSON.stringify(data)},`;
  const expected = [];
  for (let n = 0; n < 40; n++) {
    const more = [{ type: "größe.🚲" }, { to: ["é"] }, { replyTo: first.id, to: ["é"], type: "répondu" }][n % 3];
    const post = await a.post("/v1/posts", { text: "🚲é".repeat(4000 + n) + keyOf(n), key: keyOf(n), data, ...more });
    for (const kind of ["counts", "👍", "like"]) await a.put(`/v1/posts/${post.id}/reactions/${encodeURI(kind)}`);
    await a.delete(`/v1/posts/${post.id}/reactions/like`);
    const counts = { replies: 0, reposts: 0, reactions: { counts: 1, "👍": 1 } };
    expected.unshift({ ...post, counts, viewer: { reactions: ["counts", "👍"], repost: null } });
    expect(await a.get(`/v1/posts/${post.id}`)).toEqual(expected[0]);
  }
  expect((await a.post("/v1/lookup", { posts: expected.map(({ id }) => id) })).posts).toEqual(expected);
  expect(await a.walk("/v1/feed", { types: "größe.🚲" })).toEqual(expected.filter(({ type }) => type === "größe.🚲"));
});

test("exact: a viewer's reactions are all shown, also past the newest that a process keeps", async () => {
  const { api } = await stopping(await createDeployment("embedded")).start();
  const [a] = await api.cast("a");
  const { results } = await api.post("/v1/batch", { posts: Array(230).fill({ author: "a", text: "x" }) });
  const react = (method, kind, posts) =>
    Promise.all(posts.map(({ id }) => a[method](`/v1/posts/${id}/reactions/${kind}`)));
  const shown = async () => (await a.walk("/v1/feed")).map(({ viewer }) => viewer.reactions).reverse();
  expect((await shown()).flat()).toEqual([]);
  await react("put", "wow", results);
  await react("put", "like", results.slice(10));
  await react("delete", "wow", results.slice(20, 100));
  const kindsOf = (n) => (n < 10 ? ["wow"] : n >= 20 && n < 100 ? ["like"] : ["like", "wow"]);
  expect(await shown()).toEqual(results.map((_, n) => kindsOf(n)));
});
