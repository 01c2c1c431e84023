/** Server-Sent Events. `a` listens, and follows `b`. Writes go to another server where the mode has one. */
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { importLines, userOf } from "./model/callers.ts";
import { hold } from "./model/hold.ts";
import { BEST_MODE, createDeployment } from "./support/fanline.ts";

const responses = [];
let deployment;
let listening;
let writing;
let api;
let listener;
let a;
let b;
let c;

beforeAll(async () => {
  deployment = await createDeployment();
  const options = { worker: false };
  listening = await deployment.start({
    ...options,
    extend: (app) => app.addHook("onRequest", async (_request, { raw }) => void responses.push(raw)),
  });
  writing = BEST_MODE === "embedded" ? listening : await deployment.start(options);
});
afterAll(() => deployment?.stop());

beforeEach(async ({ task }) => {
  api = writing.api.tenant(task.id);
  listener = listening.api.tenant(task.id);
  [a, b, c] = await api.cast("a", "b", "c");
  await a.put("/v1/following/b");
});

/** `heads` gathers the id of each `new` event. */
async function listen(caller = userOf(listener, "a"), headers = {}) {
  const abort = new AbortController();
  const { signal } = abort;
  const response = await fetch(`${caller.url}/v1/feed/events`, { headers: { ...caller.headers, ...headers }, signal });
  const chunks = [];
  const text = () => Buffer.concat(chunks).toString();
  const sink = new WritableStream({ write: (chunk) => void chunks.push(chunk) });
  onTestFinished(() => abort.abort());
  return {
    status: response.status,
    closed: response.body.pipeTo(sink).catch(() => {}),
    close: () => abort.abort(),
    text,
    heads: () => [...text().matchAll(/event: new\nid: (\d+)/g)].map(([, id]) => BigInt(id)),
  };
}

async function announced(stream, { id }) {
  await expect.poll(() => stream.heads().some((head) => head >= BigInt(id))).toBe(true);
}

test("live: each post is announced, without its content, and is then in the feed", async () => {
  const stream = await listen();
  for (let n = 0; n < 3; n++) {
    const post = await b.post("/v1/posts", { text: "words" });
    await announced(stream, post);
    expect((await listener.as("a").get("/v1/feed")).items[0].id).toBe(post.id);
  }
  expect(stream.text()).not.toContain("words");
});

test("live, sealed: what the viewer won't be shown gives no event", async () => {
  const [muted, closed] = await api.cast("muted", "closed", "witness");
  await api.put("/v1/accounts/closed", { private: true });
  const hidden = await c.post("/v1/posts", { text: "x" });
  const ofMuted = await muted.post("/v1/posts", { text: "x" });
  for (const path of ["following/muted", "mutes/muted", `hidden/${hidden.id}`]) await a.put(`/v1/${path}`);
  const [namesake] = await api.tenant("other").cast("b");
  const [stream, witness] = await Promise.all([listen(), listen(userOf(listener, "witness"))]);

  await muted.post("/v1/posts", { text: "x", to: ["b"] });
  await closed.post("/v1/posts", { text: "x", to: ["b"] });
  await c.post("/v1/posts", { text: "x" });
  await namesake.post("/v1/posts", { text: "x" });
  for (const { id } of [hidden, ofMuted]) await b.post("/v1/posts", { repostOf: id });
  await b.post("/v1/posts", { text: "x", replyTo: hidden.id });
  await importLines(api, [{ record: "post", author: "b", text: "x", createdAt: "2020-01-01T00:00:00Z" }]);
  // Posts are judged in order, so once a later one has been announced, these have had their turn.
  await announced(witness, await api.as("witness").post("/v1/posts", { text: "x" }));

  const wanted = await b.post("/v1/posts", { text: "x" });
  await announced(stream, wanted);
  expect(stream.heads()).toHaveLength(1);
});

test("a new stream is not told of posts from before it opened", async () => {
  await api.cast("witness");
  // With another stream open, the server gathers posts to announce.
  const witness = await listen(userOf(listener, "witness"));
  await b.post("/v1/posts", { text: "x" });
  const stream = await listen();
  await announced(witness, await api.as("witness").post("/v1/posts", { text: "x" }));
  await announced(stream, await b.post("/v1/posts", { text: "x" }));
  expect(stream.heads()).toHaveLength(1);
});

test("live, no-skip: a reconnect is told of what came meanwhile, and only then", async () => {
  const first = await listen();
  await announced(first, await b.post("/v1/posts", { text: "x" }));
  first.close();
  const resume = () => listen(undefined, { "last-event-id": String(first.heads().at(-1)) });

  const quiet = await resume();
  await expect.poll(quiet.text).toMatch(/^id: \d+/);
  quiet.close();
  const missed = await b.post("/v1/posts", { text: "x" });
  await announced(await resume(), missed);
});

test("live: a post that lands while a stream is opening is announced", async () => {
  const { head } = await a.get("/v1/feed");
  await c.post("/v1/posts", { text: "x" });
  const { timelines, scans } = listening.engine;
  const check = timelines ? hold(timelines, "fetch", "after") : hold(scans, "run", "after");
  await a.put("/v1/mutes/c");
  const opening = listen(undefined, { "last-event-id": head });
  await check.reached;
  const post = await b.post("/v1/posts", { text: "x" });
  await check.release();
  await announced(await opening, post);
});

test("a stream closes when its token expires, and when its account is erased", async () => {
  const exp = Math.ceil(Date.now() / 1000) + 3;
  const [expiring, lasting] = await Promise.all([listen(userOf(listener, "a", { exp })), listen()]);
  expect(expiring.status).toBe(200);
  await expiring.closed;
  await announced(lasting, await b.post("/v1/posts", { text: "x" }));
  await api.delete("/v1/accounts/a");
  await lasting.closed;
});

test("an account's tokens have 20 streams at most, and get a place back when one closes", async () => {
  const streams = await Promise.all(Array.from({ length: 21 }, () => listen()));
  expect(streams.map(({ status }) => status).sort()).toEqual([...Array(20).fill(200), 429]);
  expect((await listen(userOf(listener, "b"))).status).toBe(200);
  const backend = await listen(listener.as("a"));
  expect(backend.status).toBe(200);
  backend.close();
  streams.find(({ status }) => status === 200).close();
  await expect.poll(async () => (await listen()).status).toBe(200);
});

test("a client that stops reading is dropped, and the others are not", async () => {
  const healthy = await listen();
  const slow = await listen();
  // Filling the system's buffers with events would take hours, so the socket is stopped from draining instead.
  responses.at(-1).socket.cork();
  let isDropped = false;
  slow.closed.then(() => {
    isDropped = true;
  });
  for (let n = 0; n < 100 && !isDropped; n++) {
    await announced(healthy, await b.post("/v1/posts", { text: "x" }));
  }
  expect(isDropped).toBe(true);
  await announced(healthy, await b.post("/v1/posts", { text: "x" }));
});
