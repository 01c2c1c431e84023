/** Each bad request gets a problem that names its cause, and changes nothing. Input at each limit is kept whole. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SETTINGS, variableOf } from "../dist/core/settings.js";
import { bearer, importLines, signJwt, userOf } from "./model/callers.ts";
import { Api, createDeployment, launchCli, SERVER_KEY } from "./support/fanline.ts";
import { freePort } from "./support/processes.ts";

const nested = (levels) => (levels === 1 ? { a: 1 } : { a: nested(levels - 1) });
const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const dataOf = (bytes) => ({ a: "x".repeat(bytes - '{"a":""}'.length) });
const picture = (n) => ({ url: `https://example.test/${n}.png` });
const HUGE_ID = "9".repeat(19);

let deployment;
let api;
let a;
let b;
let post;

beforeAll(async () => {
  deployment = await createDeployment();
  ({ api } = await deployment.start());
  [a, b] = await api.cast("a", "b", ...many(11, (n) => `topic${n}`));
  await a.post("/v1/posts", { text: "First" });
  post = await a.post("/v1/posts", { text: "Second", key: "k" });
});
afterAll(() => deployment?.stop());

async function expectRefusal(send, status, cause) {
  const before = await api.get("/v1/admin/export");
  const { headers, body } = await send();
  expect(body).toMatchObject({ status, code: expect.any(String), detail: expect.stringMatching(cause) });
  expect(headers.get("content-type")).toBe("application/problem+json");
  expect(await api.get("/v1/admin/export")).toBe(before);
}

test.for([
  ["no content", {}, 400, /text/],
  ["empty content", { text: "", media: [], data: {} }, 400, /text/],
  ["an unknown field", { text: "x", title: "x" }, 400, /title/],
  ["a number for text", { text: 5 }, 400, /text/],
  ["long text", { text: "x".repeat(10_001) }, 400, /text.*10000/],
  ["NUL", { text: "a\0" }, 400, /text.*NUL/],
  ["NUL in a key of data", { data: { "\0": 1 } }, 400, /data.*NUL/],
  ["a lone surrogate", { media: [{ ...picture(1), alt: "\ud800" }] }, 400, /media.*surrogate/],
  ["large data", { data: dataOf(16_385) }, 400, /data.*16384/],
  ["deep data", { data: nested(17) }, 400, /data.*16/],
  ["an array for data", { data: [1] }, 400, /data/],
  ["11 media", { media: many(11, picture) }, 400, /media.*10/],
  ["a script for a URL", { media: [{ url: "javascript:void(0)" }] }, 400, /url.*http/],
  ["11 in `to`", { text: "x", to: many(11, (n) => `topic${n}`) }, 400, /to.*10/],
  ["an unknown account in `to`", { text: "x", to: ["topic0", "nobody"] }, 404, /nobody/],
  ["a long key", { text: "x", key: "k".repeat(201) }, 400, /key.*200/],
  ["a control character in a key", { text: "x", key: "a\nb" }, 400, /key.*control/],
  ["a comma in a type", { text: "x", type: "a,b" }, 400, /type/],
  ["a number for an id", { text: "x", replyTo: 5 }, 400, /replyTo/],
  ["an id past 64 bits", { text: "x", replyTo: HUGE_ID }, 404, /no post/],
  ["a repost with content", { text: "x", repostOf: "1" }, 400, /repost/],
  ["both a reply and a repost", { replyTo: "1", repostOf: "1" }, 400, /both/],
  ["a body past 1 MiB", { text: "x".repeat(2 ** 20) }, 413, /1048576/],
  ["null for a body", null, 400, /body/],
])("a post with %s", ([, body, status, cause]) =>
  expectRefusal(() => a.send("POST", "/v1/posts", body), status, cause),
);

test.for([
  ["GET /v1/feed?limit=0", 400, /limit/],
  ["GET /v1/feed?limit=101", 400, /limit.*100/],
  ["GET /v1/feed?limit=1.5", 400, /limit/],
  ["GET /v1/feed?limit=Infinity", 400, /limit/],
  ["GET /v1/feed?limit=1&limit=2", 400, /limit/],
  ["GET /v1/feed?page=2", 400, /page/],
  ["GET /v1/feed?order=best", 400, /latest, top/],
  ["GET /v1/feed?cursor=x", 400, /cursor/],
  ["GET /v1/feed?order=top&cursor=x", 400, /cursor/],
  ["GET /v1/feed?since=yesterday", 400, /since/],
  [`GET /v1/feed?since=${HUGE_ID}`, 400, /future/],
  ["GET /v1/feed?types=a,,b", 400, /types/],
  ["GET /v1/feed?types=a%00", 400, /types/],
  ["GET /v1/feed/new", 400, /since.*marker/],
  ["GET /v1/feed/new?since=1&marker=m", 400, /since.*marker/],
  ["GET /v1/accounts/a/followers?cursor=x", 400, /cursor/],
  ["GET /v1/accounts/nobody", 404, /nobody/],
  ["GET /v1/accounts/%ff", 400, /percent-encoded/],
  ["GET /v1/posts/abc", 400, /id/],
  [`GET /v1/posts/${HUGE_ID}/replies`, 404, /no post/],
  [`DELETE /v1/posts/${HUGE_ID}`, 404, /no post/],
  ["GET /v1/accounts/a/posts/none", 404, /none/],
  ["GET /v2/feed", 404, /no route/],
  ["PUT /v1/accounts/a%00", 400, /id.*control/],
  ["PUT /v1/accounts/", 400, /id.*empty/],
  [`PUT /v1/accounts/${"x".repeat(201)}`, 400, /id.*200/],
  ["PUT /v1/accounts/new", 400, /private/, { name: "x", private: "yes" }],
  ["PUT /v1/accounts/new", 400, /name.*NUL/, { name: "\0" }],
  ["PUT /v1/following/a", 400, /itself/],
  ["PUT /v1/blocks/a", 400, /itself/],
  ["PUT /v1/mutes/a", 400, /itself/],
  ["PUT /v1/following/nobody", 404, /nobody/],
  ["PUT /v1/posts/1/reactions/two%20words", 400, /kind/],
  ["PUT /v1/feed/markers/m", 400, /head/],
  ["POST /v1/signals", 400, /signals.0.*"visit" with an `account`/, { signals: [{ kind: "visit" }] }],
  ["PUT /v1/feed/markers/m", 400, /future/, { head: HUGE_ID }],
  ["PATCH /v1/accounts/a/posts/k", 400, /text/, { text: "" }],
  ["PATCH /v1/accounts/a/posts/k", 400, /"to"/, { to: ["b"] }],
  ["POST /v1/lookup", 400, /posts.*100/, { posts: many(101, String) }],
  ["POST /v1/batch", 400, /posts.*1000/, { posts: many(1001, () => ({ author: "a", text: "x" })) }],
  ["POST /v1/batch", 413, /8388608/, { posts: many(900, () => ({ author: "a", text: "x".repeat(10_000) })) }],
  ["POST /v1/tokens", 400, /expiresIn/, { account: "a", expiresIn: 0 }],
  ["POST /v1/tokens", 400, /scopes/, { account: "a", scopes: ["admin"] }],
  ["POST /v1/signals", 400, /signals/, { signals: [{ kind: "click" }] }],
])("%s gives %d, naming %s", ([request, status, cause, body]) =>
  expectRefusal(() => a.send(...request.split(" "), body), status, cause),
);

test.for([
  ["cut short", '{"text":'],
  ["not UTF-8", Buffer.from('{"text":"é"}', "latin1")],
])("a body that is %s", ([, body]) =>
  expectRefusal(
    async () => {
      const response = await fetch(`${a.url}/v1/posts`, { method: "POST", headers: a.headers, body });
      return { headers: response.headers, body: await response.json() };
    },
    400,
    /JSON/,
  ),
);

test.for([
  ["an empty account", () => api.as(""), 400, /Fanline-Account/],
  ["an empty tenant", () => a.tenant(""), 400, /Fanline-Tenant/],
  ["a stray percent sign", () => new Api(api.url, { ...api.headers, "fanline-account": "5%" }), 400, /percent/],
  ["an unknown account", () => api.as("nobody"), 404, /nobody/],
  ["a token that has expired", () => userOf(api, "a", { exp: 1 }), 401, /expired/],
  ["a token that never expires", () => userOf(api, "a", { exp: undefined }), 401, /exp/],
  ["a token of another key", () => bearer(api, signJwt({ sub: "a" }, `not-${SERVER_KEY}`)), 401, /signature/],
  ["a token with an empty subject", () => userOf(api, ""), 401, /sub/],
  ["a token and an account header", () => userOf(api, "a").as("b"), 403, /server key/],
  ["a token and a tenant header", () => userOf(api, "a").tenant("default"), 403, /server key/],
])("a caller with %s", ([, caller, status, cause]) =>
  expectRefusal(() => caller().send("POST", "/v1/posts", { text: "x" }), status, cause),
);

test.for([
  ["POST /v1/posts", { text: "x", type: "alert" }, /type/],
  ["POST /v1/posts", { text: "x", to: ["b"] }, /open/],
  ["PATCH /v1/accounts/a/posts/k", { type: "alert" }, /type/],
  ["PUT /v1/accounts/a", { kind: "shop" }, /kind/],
  ["PUT /v1/accounts/a", { open: true }, /open/],
  ["PUT /v1/following/b", { approved: true }, /approved/],
])("only the server key may %s with %j", ([request, body, cause]) => {
  const user = userOf(api, "a", { scopes: ["post", "follow", "profile"] });
  return expectRefusal(() => user.send(...request.split(" "), body), 403, cause);
});

test("sealed: a cursor is bound to its tenant, viewer, feed and filters", async () => {
  const { nextCursor: cursor } = await a.get("/v1/feed", { limit: 1 });
  const [namesake] = await api.tenant("other").cast("a");
  expect((await a.get("/v1/feed", { cursor, limit: 9 })).items).toMatchObject([{ text: "First" }]);
  for (const [viewer, path] of [
    [namesake, "/v1/feed?"],
    [b, "/v1/feed?"],
    [a, "/v1/accounts/a/posts?"],
    [a, "/v1/feed?types=post&"],
    [a, "/v1/feed?since=1&"],
  ]) {
    await expectRefusal(() => viewer.send("GET", `${path}cursor=${cursor}`), 400, /cursor/);
  }
});

test("a bad post in a batch fails alone", async () => {
  const good = { author: "b", text: "x", key: "twice" };
  const posts = [good, null, { author: "b", text: "\0" }, { author: "nobody", text: "x" }, good];
  const { results } = await api.post("/v1/batch", { posts });
  expect(results.map(({ status }) => status)).toEqual([201, 400, 400, 404, 200]);
});

test("an id past 64 bits is just an id that names nothing", async () => {
  expect((await a.post("/v1/lookup", { posts: [HUGE_ID, post.id] })).posts).toMatchObject([null, { id: post.id }]);
  await a.delete(`/v1/hidden/${HUGE_ID}`);
  await a.post("/v1/signals", { signals: [{ kind: "click", post: HUGE_ID }] });
});

test("a post at every limit comes back as it was sent", async () => {
  const to = many(10, (n) => `topic${n}`);
  for (const data of [
    dataOf(16_384),
    nested(16),
    JSON.parse('{"__proto__":{"x":1},"":[1e21,0.1,"\\u2028\\\\u0000"]}'),
  ]) {
    const input = { text: "🙂".repeat(10_000), media: many(10, picture), data, to };
    const { id } = await b.post("/v1/posts", input);
    const read = await a.get(`/v1/posts/${id}`);
    expect(read).toMatchObject(input);
    expect(Object.keys(read.data).sort()).toEqual(Object.keys(data).sort());
  }
});

const ODD_IDS = ["a/b", "100%", "%2F", "a?b#c&d=e+f", " a ", "A", "é", "e\u0301", `"'\\{},`, "NULL", "__proto__"];

test.for([...ODD_IDS, "🙂".repeat(200)])("%j works as a tenant, an account, a key and a marker", async (id) => {
  const encoded = encodeURIComponent(id);
  const tenant = api.tenant(id);
  const [odd, fan] = await tenant.cast(id, "fan");
  await fan.put(`/v1/following/${encoded}`);
  const own = await userOf(tenant, id).post("/v1/posts", { text: id, key: id });
  expect(own).toMatchObject({ key: id, author: { id } });
  expect(await fan.get(`/v1/accounts/${encoded}/posts/${encoded}`)).toEqual(own);
  const { items, head } = await fan.get("/v1/feed");
  expect(items).toEqual([own]);
  await fan.put(`/v1/feed/markers/${encoded}`, { head });
  expect(await fan.get("/v1/feed/new", { marker: id })).toMatchObject({ count: 0 });
  expect((await fan.post("/v1/posts", { text: "x", to: [id] })).to).toEqual([id]);
  expect(await odd.walk("/v1/feed", { limit: 1 })).toHaveLength(2);
});

test.for(["__proto__", "constructor", "replies", "🇺🇦", "#️⃣", "👩🏽‍🚀"])(
  "%s is a reaction like any other",
  async (kind) => {
    const { id } = await b.post("/v1/posts", { text: "x" });
    await a.put(`/v1/posts/${id}/reactions/${encodeURIComponent(kind)}`);
    await api.idle();
    const { counts } = await a.get(`/v1/posts/${id}`);
    expect([counts.replies, Object.entries(counts.reactions)]).toEqual([0, [[kind, 1]]]);
  },
);

test("a post takes 20 kinds of reaction from an account and 100 from all, even at once, and always a like", async () => {
  const fans = await api.tenant("kinds").cast(...many(7, (n) => `fan${n}`));
  const { id } = await fans[0].post("/v1/posts", { text: "x" });
  await fans[0].post("/v1/posts", { text: "x", replyTo: id });
  const react = async (fan, kind) => (await fans[fan].send("PUT", `/v1/posts/${id}/reactions/${kind}`)).body?.detail;
  const refusals = async (count, make) => (await Promise.all(many(count, make))).filter(Boolean);

  expect(await refusals(23, (n) => react(0, `own${n}`))).toEqual(many(3, () => expect.stringContaining("20 kinds")));
  expect(await refusals(85, (n) => react(1 + (n % 5), `kind${n}`))).toEqual(
    many(5, () => expect.stringContaining("100 kinds")),
  );
  const { counts, viewer } = await fans[0].get(`/v1/posts/${id}`);
  expect(Object.keys(counts.reactions)).toHaveLength(100);
  const [held] = viewer.reactions;
  expect([await react(0, held), await react(6, held), await react(6, "like")]).toEqual(many(3, () => undefined));
  await fans[0].delete(`/v1/posts/${id}/reactions/${viewer.reactions[1]}`);
  expect([await react(6, "late"), await react(6, "later")]).toEqual([undefined, expect.stringContaining("100 kinds")]);

  // One that is refused for its account's sake leaves the last place to another in its group.
  await react(0, "late");
  await fans[1].delete(`/v1/posts/${id}/reactions/${(await fans[1].get(`/v1/posts/${id}`)).viewer.reactions[0]}`);
  expect(await Promise.all([react(0, "a"), react(6, "b")])).toEqual([expect.stringContaining("20 kinds"), undefined]);
});

test("edits that race can't leave a post without content", async () => {
  for (let round = 0; round < 5; round++) {
    const { id } = await b.post("/v1/posts", { text: "x", media: [picture(1)] });
    const answers = await Promise.all(
      [{ text: " " }, { media: [] }].map((edit) => b.send("PATCH", `/v1/posts/${id}`, edit)),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 400]);
  }
});

test("an account follows 20,000 others and no more", async () => {
  const crowd = api.tenant("crowd");
  const [fan] = await crowd.cast("fan", "one more");
  await importLines(
    crowd,
    many(20_000, (n) => ({ record: "follow", follower: "fan", followee: `${n}` })),
  );
  const { body } = await fan.send("PUT", "/v1/following/one%20more");
  expect(body).toMatchObject({ status: 400, detail: expect.stringContaining("20000") });
  await fan.put("/v1/following/0");
  await fan.delete("/v1/following/0");
  expect(await fan.put("/v1/following/one%20more")).toEqual({ state: "active" });
});

describe("start-up", () => {
  test.for(Object.keys(SETTINGS))("names a bad %s", (name) =>
    expect(deployment.start({ [name]: "bad \0" })).rejects.toThrow(variableOf(name)),
  );

  test("prints one plain line for a bad setting or a database that is out of reach", async () => {
    const databaseUrl = `postgres://sample:sample-password@127.0.0.1:${await freePort()}/none`;
    for (const [settings, cause] of [
      [{ timelineLength: 3 }, /FANLINE_TIMELINE_LENGTH/],
      [{ databaseUrl }, /FANLINE_SERVER_KEY/],
      [{ databaseUrl, serverKey: SERVER_KEY }, /PostgreSQL.*127\.0\.0\.1/],
    ]) {
      const { code, stderr } = await launchCli(["serve"], { port: 0, ...settings }).exited;
      expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
      expect(stderr).not.toMatch(/\n\s+at |sample-password/);
    }
  });
});
