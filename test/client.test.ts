import { getEventListeners } from "node:events";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient, FanlineError } from "fanline/client";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createDeployment, SERVER_KEY } from "./support/fanline.ts";

let deployment, fanline, server, tenant;
let tenants = 0;

beforeAll(async () => {
  deployment = await createDeployment();
  fanline = await deployment.start();
});
afterAll(() => deployment.stop());

beforeEach(async () => {
  tenant = `tenant ${++tenants}/é`;
  server = createClient({ url: `${fanline.url}/`, serverKey: SERVER_KEY }).tenant(tenant);
  for (const id of ["ada", "bo"]) await server.accounts.put(id);
  await server.as("ada").follows.add("bo");
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const tokenOf = (account) => fanline.token({ account, tenant });
const forged = () => `${tokenOf("ada")}x`;
const user = (account, options = {}) => createClient({ url: fanline.url, token: tokenOf(account), ...options });
const write = (text, more = {}) => server.as("bo").posts.create({ text, ...more });
const texts = ({ items }) => items.map(({ text }) => text);
const refusal = (status, code, headers = {}) => Response.json({ code, detail: "No." }, { status, headers });
const hang = (_, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));

describe("calls", () => {
  test("a list is one page when awaited, and every item or page when walked", async () => {
    await server.posts.createMany(["1", "2", "3", "4", "5"].map((text) => ({ author: "bo", text })));
    const { feed } = user("ada");

    expect(texts(await feed.get({ limit: 2 }))).toEqual(["5", "4"]);
    const items = await Array.fromAsync(feed.get({ limit: 2 }));
    expect(texts({ items })).toEqual(["5", "4", "3", "2", "1"]);
    const pages = await Array.fromAsync(feed.get({ limit: 2 }).pages(), texts);
    expect(pages).toEqual([["5", "4"], ["3", "2"], ["1"]]);
  });

  test("a walk goes on past an empty page", async () => {
    const pages = [
      { items: [], nextCursor: "next" },
      { items: [{ text: "found" }], nextCursor: null },
    ];
    const items = [];
    for await (const post of user("ada", { fetch: async () => Response.json(pages.shift()) }).feed.get())
      items.push(post);
    expect(texts({ items })).toEqual(["found"]);
  });

  test("type filters may be arrays, and an empty one is no filter", async () => {
    for (const type of ["a.one", "a.two", "b", "c"]) await write(type, { type });
    const page = await user("ada").feed.get({ types: ["a.*", "b"], excludeTypes: "a.two", cursor: undefined });
    expect(texts(page)).toEqual(["b", "a.one"]);
    expect((await user("ada").feed.get({ types: [], excludeTypes: [] })).items).toHaveLength(4);
  });

  test("ids and keys arrive exactly", async () => {
    const id = "shop/9?x=1#%2F :id $& 日本";
    await server.accounts.put(id);
    const post = await server.as(id).posts.create({ text: "Hello", key: id });

    expect(await user(id).viewerId()).toBe(id);
    expect(await user(undefined).viewerId()).toBeNull();
    expect(await user("ada").posts.get({ author: id, key: id })).toMatchObject({ id: post.id, author: { id } });
  });

  test.each(["", ".", "..", undefined])("the id %j, which would reach another route, is refused", async (key) => {
    await expect(server.posts.delete({ author: "bo", key })).rejects.toThrow(/:key .* must be a string/);
  });

  test("a missing account or tenant is refused, and never means all of them", async () => {
    await expect(server.as(undefined).accounts.get("bo")).rejects.toMatchObject({ status: 400 });
    await expect(server.tenant(undefined).accounts.get("bo")).rejects.toMatchObject({ status: 400 });
  });

  test("what is exported can be imported", async () => {
    await write("Hello");
    const copy = server.tenant(`${tenant} copy`);
    expect(await copy.admin.import(new Blob([await text(await server.admin.export())]))).toMatchObject({ failed: 0 });
    expect(texts(await copy.as("ada").feed.get())).toEqual(["Hello"]);
  });

  test("an import gives its counts and its first 100 notices", async () => {
    const { notices, ...counts } = await server.admin.import(`follower,followee\nbo,ada\n${"broken\n".repeat(150)}`);
    expect(counts).toEqual({ imported: 1, skipped: 0, failed: 150 });
    expect(notices).toHaveLength(100);
    expect(notices[0]).toMatchObject({ line: 3, outcome: "failed" });
  });

  test("a server key is refused in a browser", () => {
    vi.stubGlobal("document", {});
    expect(() => createClient({ url: fanline.url, serverKey: SERVER_KEY })).toThrow(/user token/);
    expect(() => createClient({ url: fanline.url, serverKey: undefined })).toThrow(/token or a serverKey/);
  });

  test.each([SERVER_KEY, `a.${SERVER_KEY}.b`])("the key %s is refused as a token, and not quoted", (token) => {
    expect(() => user("ada", { token })).toThrow(/^The token is not a user token\. [\w .]+$/);
  });

  test("of a list of server keys, the first is used", async () => {
    const { admin } = createClient({ url: fanline.url, serverKey: `${SERVER_KEY} , old-${SERVER_KEY}` });
    expect(await admin.status()).toHaveProperty("queue");
  });

  test("a url without a scheme is refused", () => {
    expect(() => user("ada", { url: fanline.url.replace("http://", "") })).toThrow(/starts with http/);
  });
});

describe("failures", () => {
  test("a refusal is a typed error, and is not retried", async () => {
    const counted = vi.fn(fetch);
    const error = await user("ada", { fetch: counted })
      .accounts.get("nobody")
      .catch((error) => error);

    expect(error).toBeInstanceOf(FanlineError);
    expect(error).toMatchObject({ status: 404, code: "account_not_found", message: 'There is no account "nobody".' });
    expect(counted).toHaveBeenCalledOnce();
  });

  test.each([200, 500])("someone else's page, with status %i, is an unexpected response", async (status) => {
    const fetch = async () => new Response("<html>", { status, headers: { "content-type": "text/html" } });
    const { feed, admin } = createClient({ url: fanline.url, serverKey: SERVER_KEY, fetch });
    for (const call of [feed.get, admin.metrics, admin.export]) {
      await expect(call()).rejects.toMatchObject({ code: "unexpected_response", status });
    }
  });

  test("a post whose answer is lost is retried, and published once", async () => {
    const lossy = vi.fn(fetch).mockImplementationOnce(async (...request) => {
      await fetch(...request);
      throw new TypeError("fetch failed");
    });
    await user("bo", { fetch: lossy }).posts.create({ text: "Once" });

    expect(lossy).toHaveBeenCalledTimes(2);
    expect(texts(await user("ada").feed.get())).toEqual(["Once"]);
  });

  test("a retry waits for Retry-After, and gives up at last", async () => {
    const busy = vi.fn(async () => refusal(429, "rate_limited", { "retry-after": "20" }));
    const client = user("ada", { fetch: busy, retries: 2 });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const outcome = client.feed.get().catch((error) => error);

    await vi.advanceTimersByTimeAsync(19_999);
    expect(busy).toHaveBeenCalledTimes(1);
    await vi.advanceTimersByTimeAsync(1000);
    expect(busy).toHaveBeenCalledTimes(2);
    await vi.advanceTimersByTimeAsync(21_000);
    expect(await outcome).toMatchObject({ code: "rate_limited", retryAfterSeconds: 20 });
    expect(busy).toHaveBeenCalledTimes(3);
  });

  test("a request that hangs times out", async () => {
    const client = user("ada", { fetch: hang, timeoutMs: 20, retries: 0 });
    await expect(client.feed.get()).rejects.toMatchObject({ code: "network_error", status: 0 });
    await expect(client.feed.get()).rejects.toThrow("did not answer in time");
  });

  test("a connection that fails is named as the fault", async () => {
    const fetch = () => Promise.reject(new TypeError("fetch failed", { cause: { code: "ECONNREFUSED" } }));
    await expect(user("ada", { fetch, retries: 0 }).feed.get()).rejects.toThrow("failed (ECONNREFUSED)");
  });

  test.each([0, Infinity])("a timeout of %d is no limit", async (timeoutMs) => {
    const slow = (...request) => sleep(20).then(() => fetch(...request));
    expect((await user("ada", { fetch: slow, timeoutMs, retries: 0 }).feed.get()).items).toEqual([]);
  });

  test("an abort ends the wait for a retry, with its own reason, and leaves no listener", async () => {
    const controller = new AbortController();
    const busy = async (_, { signal }) => {
      signal.throwIfAborted();
      setTimeout(() => controller.abort("left the page"), 20);
      return refusal(503, "overloaded", { "retry-after": "60" });
    };
    await expect(user("ada", { fetch: busy }).feed.get({}, { signal: controller.signal })).rejects.toBe(
      "left the page",
    );
    expect(getEventListeners(controller.signal, "abort")).toEqual([]);
  });

  test("requests that meet a bad token share one new token", async () => {
    const token = vi.fn(async () => tokenOf("ada")).mockResolvedValueOnce(forged());
    const client = user("ada", { token });
    const accounts = await Promise.all(["ada", "bo", "ada"].map((id) => client.accounts.get(id)));

    expect(accounts.map(({ id }) => id)).toEqual(["ada", "bo", "ada"]);
    expect(token).toHaveBeenCalledTimes(2);
  });

  test.each([
    ["account", () => [tokenOf("ada"), tokenOf("bo")]],
    ["tenant", () => [fanline.token({ account: "bo" }), tokenOf("bo")]],
    ["viewer than a guest", () => [tokenOf(undefined), tokenOf("bo")]],
  ])("a new token for another %s is refused, and no write is sent with it", async (_, tokens) => {
    const [first, next] = tokens();
    const token = vi.fn(() => next).mockReturnValueOnce(`${first}x`);
    await expect(user("ada", { token, retries: 0 }).posts.create({ text: "Not bo's" })).rejects.toMatchObject({
      code: "token_error",
      message: expect.stringContaining("another account or tenant"),
    });
    expect(texts(await server.accounts.posts("bo"))).toEqual([]);
  });

  test("a token that failed to load is asked for again, and one that stays bad is an error", async () => {
    const cause = new Error("Signed out");
    const token = vi.fn(async () => forged()).mockRejectedValueOnce(cause);
    const client = user("ada", { token, retries: 0 });

    await expect(client.feed.get()).rejects.toMatchObject({ code: "token_error", cause });
    await expect(client.feed.get()).rejects.toMatchObject({ code: "unauthorized" });
    expect(token).toHaveBeenCalledTimes(3);
  });

  test("a page in place of a token is named as the fault, and is not kept", async () => {
    const token = vi.fn(() => `${tokenOf("ada")}\n`).mockReturnValueOnce("<html>\n502 Bad Gateway\n</html>");
    const client = user("ada", { token, retries: 0 });

    await expect(client.feed.get()).rejects.toThrow(
      "The token function failed. It gave something that is not a token.",
    );
    expect(await client.accounts.get("bo")).toMatchObject({ viewer: { following: "active" } });
  });

  test("a token function that hangs is given up on, by a timeout or an abort, and asked again", async () => {
    const token = vi.fn(() => new Promise(() => {}));
    const client = user("ada", { token, retries: 0, timeoutMs: 20 });
    const patient = { timeoutMs: 600_000 };

    await expect(client.feed.get()).rejects.toMatchObject({ code: "token_error" });
    await expect(client.viewerId()).rejects.toMatchObject({ code: "token_error" });
    await expect(client.feed.get({}, { ...patient, signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    token.mockReturnValue(tokenOf("ada"));
    expect((await client.feed.get({}, patient)).items).toEqual([]);
  });

  test("the metrics time out, and they and an export throw an abort's reason", async () => {
    const { admin } = createClient({ url: fanline.url, serverKey: SERVER_KEY, fetch: hang, timeoutMs: 20 });
    await expect(admin.metrics()).rejects.toMatchObject({ code: "network_error" });
    const signal = AbortSignal.abort("left the page");
    await expect(server.admin.metrics({ signal })).rejects.toBe("left the page");
    await expect(server.admin.export({}, { signal })).rejects.toBe("left the page");
  });

  test.each([
    ["fails", '{"error":{"status":404,"code":"not_found","detail":"No."}}\n', { code: "not_found", status: 404 }],
    ["is cut off", "", { code: "network_error" }],
  ])("an import that %s after its answer has begun is an error", async (_, rest, expected) => {
    const headers = { "content-type": "application/x-ndjson" };
    const fetch = async () => new Response(`{"progress":{}}\n${rest}`, { headers });
    const { admin } = createClient({ url: fanline.url, serverKey: SERVER_KEY, fetch });
    await expect(admin.import("id\nada\n")).rejects.toMatchObject(expected);
  });
});

describe("a subscription", () => {
  function watch(client, options = {}) {
    const seen = { news: 0, statuses: [], errors: [] };
    const close = client.feed.subscribe({
      onNew: () => seen.news++,
      onStatus: (status) => seen.statuses.push(status),
      onError: (error) => seen.errors.push(error.code),
      pollMs: 50,
      ...options,
    });
    onTestFinished(close);
    return { seen, close, reaches: (status) => expect.poll(() => seen.statuses.at(-1)).toBe(status) };
  }

  test("tells of a new post, and closes its stream", async () => {
    const { seen, close, reaches } = watch(user("ada"));
    await reaches("live");
    expect(seen.news).toBe(0);
    await write("Hello");
    await expect.poll(() => seen.news).toBe(1);

    close();
    expect(seen.statuses).toEqual(["connecting", "live", "closed"]);
    await expect.poll(() => fanline.engine.tally.streams).toBe(0);
  });

  test("misses nothing that was posted while it was cut off", async () => {
    let line = new AbortController();
    const cuttable = (url, init) => fetch(url, { ...init, signal: AbortSignal.any([init.signal, line.signal]) });
    const { seen, reaches } = watch(user("ada", { fetch: cuttable }));
    await reaches("live");
    line.abort();
    await reaches("offline");
    await write("Meanwhile");
    line = new AbortController();

    await reaches("live");
    await expect.poll(() => seen.news).toBe(1);
  });

  test.each([
    ["its first stream", /\/events/],
    ["every request", /./],
  ])("misses nothing that was posted while %s failed at its start", async (_, broken) => {
    let posted;
    const failing = async (url, init) => {
      if (posted || !broken.test(url)) return fetch(url, init);
      posted = await write("Meanwhile");
      throw new TypeError("fetch failed");
    };
    const { seen, reaches } = watch(user("ada", { fetch: failing }));
    await reaches("live");
    await expect.poll(() => seen.news).toBe(1);
  });

  test("polls while streams are refused, and streams again when it can", async () => {
    let refusing = true;
    const proxy = async (url, init) =>
      refusing && url.includes("/events") ? new Response("", { status: 403 }) : fetch(url, init);
    await write("Old");
    const { seen, reaches } = watch(user("ada", { fetch: proxy }));
    await reaches("polling");
    expect(seen.news).toBe(0);
    await write("New");
    await expect.poll(() => seen.news).toBe(1);

    refusing = false;
    await reaches("live");
    expect(seen.news).toBe(1);
  });

  test("outlives its token", async () => {
    const token = vi
      .fn(() => tokenOf("ada"))
      .mockReturnValueOnce(fanline.token({ account: "ada", tenant, expiresIn: 1 }));
    const { seen, reaches } = watch(user("ada", { token }));
    await expect.poll(() => token.mock.calls.length).toBe(2);
    await reaches("live");
    await write("Hello");
    await expect.poll(() => seen.news).toBe(1);
  });

  test.each([200, 404, 408])("outlasts a gateway that answers %i with a page of its own", async (status) => {
    let broken = true;
    const gateway = async (...request) => (broken ? new Response("<html>\n\n</html>", { status }) : fetch(...request));
    const { seen, reaches } = watch(user("ada", { fetch: gateway }));
    await reaches("offline");
    broken = false;
    await reaches("live");
    expect(seen.errors).toEqual([]);
  });

  test("reports a token function that fails, and keeps trying", async () => {
    const token = vi.fn().mockRejectedValue(new Error("Signed out"));
    const { seen, reaches } = watch(user("ada", { token }));
    await expect.poll(() => seen.errors[0]).toBe("token_error");
    token.mockResolvedValue(tokenOf("ada"));
    await reaches("live");
  });

  test("ends with an error when it is refused for good", async () => {
    const { seen, reaches } = watch(user("ada", { token: forged() }));
    await reaches("closed");
    expect(seen.errors).toEqual(["unauthorized"]);
  });
});
