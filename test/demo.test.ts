import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "fanline/client";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { sampleCommunity } from "../dist/demo/community.js";
import { DESKTOP, hasChromium, launchBrowser, openPage, PHONE, seriousViolations } from "./support/browser.ts";
import { Api, createDeployment, launchCli, SERVER_KEY } from "./support/fanline.ts";
import { eventually, freePort } from "./support/servers.ts";
import { button, scrollToEnd } from "./support/web-app.ts";

const cwd = mkdtempSync(join(tmpdir(), "fanline-demo-"));
const folder = join(cwd, ".fanline-demo");
const started = [];
let demo, url, server;

/** With a real deployment's settings in the environment, as on a developer's machine. Nothing listens at its URL. */
async function launchDemo(...flags) {
  const databaseUrl = `postgres://127.0.0.1:${await freePort()}/real`;
  const running = launchCli(["demo", ...flags], { databaseUrl, serverKey: SERVER_KEY, port: 0 }, { cwd });
  started.push(running);
  return running;
}

async function start(...flags) {
  demo = await launchDemo(...flags);
  await Promise.race([once(demo.child.stdout, "data"), demo.exited]);
  expect(demo.child.exitCode, demo.output.stderr).toBeNull();
  url = /http:\S+/.exec(demo.output.stdout)[0];
  server = connect();
}

function connect() {
  return createClient({ url, serverKey: readFileSync(join(folder, "server-key"), "utf8").trim(), retries: 0 });
}

/** The first start is killed once it has written some posts, so every test here is on a community that was resumed. */
beforeAll(async () => {
  const port = await freePort();
  const first = await launchDemo("--port", String(port));
  url = `http://127.0.0.1:${port}`;
  await eventually(async () => expect((await connect().accounts.posts("topic:books")).items).not.toEqual([]));
  first.child.kill("SIGKILL");
  expect((await first.exited).stdout).toBe("");
  await start("--no-activity");
});

afterAll(async () => {
  for (const { child } of started) child.kill("SIGKILL");
  await Promise.all(started.map(({ exited }) => exited));
  rmSync(cwd, { recursive: true });
});

function signIn(headers, account = "sample-reader") {
  return new Promise((resolve, reject) => {
    request(`${url}/demo/sessions`, { method: "POST", headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(JSON.stringify({ account }));
  });
}

test("a build that was killed is finished, with nothing doubled or left out", async () => {
  function countKinds(records) {
    const counts = {};
    for (const { record } of records) counts[record] = (counts[record] ?? 0) + 1;
    return counts;
  }
  const lines = (await new Response(await server.admin.export()).text()).trim().split("\n");
  expect(countKinds(lines.map((line) => JSON.parse(line)))).toEqual(countKinds([...sampleCommunity(Date.now(), url)]));
});

test("the printed curl line reads a feed", async () => {
  const [, authorization, address] = /curl -H "Authorization: (.+)" "(.+)"/.exec(demo.output.stdout);
  const page = await (await fetch(address, { headers: { authorization } })).json();
  expect(page.items).toHaveLength(2);
});

test("it keeps to its own folder and key", async () => {
  expect(readdirSync(cwd)).toEqual([".fanline-demo"]);
  expect((await server.admin.status()).mode).toBe("embedded");
  expect((await new Api(url).send("GET", "/v1/admin/status")).status).toBe(401);
});

test("it refuses a database, and a folder that holds other data", async () => {
  const real = mkdtempSync(join(tmpdir(), "fanline-real-"));
  onTestFinished(() => rmSync(real, { recursive: true }));
  mkdirSync(join(real, "postgres"));
  const runs = [launchDemo("--data-dir", real), launchDemo("--database-url", "postgres://127.0.0.1/real")];
  const [inFolder, inDatabase] = await Promise.all(runs.map(async (run) => (await run).exited));

  expect(inFolder).toMatchObject({ code: 1, stderr: expect.stringContaining("not the demo's") });
  expect(inDatabase).toMatchObject({ code: 1, stderr: expect.stringContaining("takes no --database-url") });
  expect(existsSync(join(real, "demo"))).toBe(false);
});

test("only the demo's own page can sign in, and only as a sample account", async () => {
  const { port } = new URL(url);
  expect(await signIn({ origin: url })).toBe(200);
  expect(await signIn({ host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(200);
  expect(await signIn({ origin: "https://other.example" })).toBe(403);
  expect(await signIn({ origin: "null" })).toBe(403);
  expect(await signIn({ host: `other.example:${port}`, origin: `http://other.example:${port}` })).toBe(403);
  expect(await signIn({ origin: url }, "curious-otter")).toBe(400);
});

test("an ordinary server has neither the app nor its sign-in", async () => {
  const deployment = await createDeployment();
  onTestFinished(deployment.stop);
  const { api } = await deployment.start();
  expect((await api.send("GET", "/")).status).toBe(404);
  expect((await api.send("POST", "/demo/sessions", { account: "sample-reader" })).status).toBe(404);
});

test("the app is served under a strict policy", async () => {
  const policy = (await fetch(url)).headers.get("content-security-policy");
  expect(policy.split("; ")).toEqual(
    expect.arrayContaining(["default-src 'none'", "script-src 'self'", "connect-src 'self'"]),
  );
  expect(policy).not.toMatch(/unsafe|\*|data:/);
});

describe.skipIf(!hasChromium)("in a browser", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function visit(options) {
    const { page, faults } = await openPage(browser, options);
    onTestFinished(async () => {
      await page.context().close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }
  const as = (page, name) => page.getByRole("button", { name: new RegExp(`^${name}`) });

  test.each([
    ["a light desktop", { ...DESKTOP, colorScheme: "light" }],
    ["a dark phone", { ...PHONE, colorScheme: "dark" }],
  ])("on %s, axe finds nothing serious, and no screen is too wide", async (_, options) => {
    const page = await visit(options);
    async function check(ready) {
      await ready.first().waitFor();
      expect(await seriousViolations(page), page.url()).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(
        options.viewport.width,
      );
    }
    const go = (route) => page.goto(`${url}/#/${route}`);

    await check(as(page, "Sample Reader"));
    await as(page, "Sample Reader").click();
    await page.waitForFunction(() => document.querySelector("article img")?.naturalWidth > 0);
    await button(page, "More about this post").first().click();
    await check(button(page, "Hide this post"));
    await go("top");
    await button(page, "More about this post").first().click();
    await button(page, "Why am I seeing this?").click();
    await check(page.locator(".score"));
    await go("accounts/sample-campaign");
    await check(page.getByRole("progressbar"));
    await page.locator("article .text").first().click();
    await check(page.getByLabel("Your reply"));
    await go("explore");
    await check(page.locator("main .account"));
    await go("settings");
    await check(button(page, "Save profile"));
    await button(page, "Switch account").click();
    await as(page, "Sample Private").click();
    await go("requests");
    await check(as(page, "Approve"));
  });

  test("a feed of over 2,000 posts scrolls to its end, with few of them in the page at once", async () => {
    const expected = await Array.fromAsync(server.as("sample-reader").feed.get({ limit: 100 }), ({ id }) => id);
    const page = await visit({ viewport: { width: 760, height: 2400 } });
    await as(page, "Sample Reader").click();
    const { ids, mostRows } = await scrollToEnd(page);

    expect(expected.length).toBeGreaterThan(2000);
    expect(ids).toEqual(expected);
    expect(mostRows).toBeLessThan(50);
  });
});

test("the next start keeps what was written, builds nothing, and comes to life", async () => {
  const { id } = await server.as("sample-reader").posts.create({ text: "Still here" });
  const { head } = await server.admin.status();
  demo.child.kill("SIGTERM");
  expect(await demo.exited).toMatchObject({ code: 0, stderr: expect.stringContaining("Building") });

  await start();
  expect((await server.posts.get(id)).text).toBe("Still here");
  await expect.poll(async () => BigInt((await server.admin.status()).head)).toBeGreaterThan(BigInt(head));
  expect(demo.output.stderr).toBe("");
});
