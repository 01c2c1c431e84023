import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startJobs } from "../dist/jobs/runner.js";
import { DESKTOP, hasChromium, launchBrowser, openPage, PHONE, seriousViolations } from "./support/browser.ts";
import { createDeployment, SERVER_KEY } from "./support/fanline.ts";
import { requestJob, silent, stopping } from "./support/storage.ts";

const MARKUP = '<img src=x onerror="document.title=1">';
const KEY_ITEM = "fanline.console.key";
const FANS = 150;

describe.skipIf(!hasChromium)("in a browser", () => {
  let deployment, fanline, browser, muted;

  beforeAll(async () => {
    deployment = await createDeployment(undefined, { pullThreshold: 100 });
    [fanline, browser] = await Promise.all([deployment.start(), launchBrowser()]);
    const follow = (follower, followee) => ({ record: "follow", follower, followee });
    await fanline.import([
      { record: "account", id: "bo", name: MARKUP },
      ...Array.from({ length: FANS }, (_, n) => follow(`fan${n}`, "star")),
      ...["star", "bo", "cy"].map((id) => follow("ada/1", id)),
      ...Array.from({ length: 25 }, (_, n) => ({ record: "post", author: "bo", text: `Old ${n}` })),
      { record: "mute", account: "ada/1", target: "cy" },
    ]);
    const { api } = fanline;
    await api.as("ada/1").get("/v1/feed");
    muted = await api.as("cy").post("/v1/posts", { text: "Unwanted" });
    await api.as("star").post("/v1/posts", { text: "Famous" });
    await api.as("bo").post("/v1/posts", { text: MARKUP });
    await api.idle();
  });
  afterAll(() => Promise.all([browser?.close(), deployment?.stop()]));

  /** An uncaught error, a policy violation or a request to another host fails the test, and no such request is sent. */
  async function open(path, { key = SERVER_KEY, device = DESKTOP } = {}) {
    const { page, faults } = await openPage(browser, device);
    await page.route(
      ({ origin }) => origin !== fanline.url,
      (route) => {
        faults.push(route.request().url());
        return route.abort();
      },
    );
    onTestFinished(async () => {
      await page.context().close();
      expect(faults).toEqual([]);
    });
    if (key) await page.addInitScript((item) => sessionStorage.setItem(...item), [KEY_ITEM, key]);
    await page.goto(fanline.url + path);
    return page;
  }
  const figure = (scope, label) =>
    expect.poll(() => scope.locator("dt", { hasText: label }).locator("+ dd").textContent());

  test("the console asks for the server key, and keeps it only in the tab", async () => {
    const page = await open("/console", { key: null });
    for (const key of [fanline.token({ account: "bo" }), SERVER_KEY]) {
      await page.getByLabel("Server key").fill(key);
      await page.keyboard.press("Enter");
      if (key === SERVER_KEY) break;
      await page.getByText("That is not this server’s key.").waitFor();
      expect(await seriousViolations(page)).toEqual([]);
    }
    await page.getByText("Healthy").waitFor();
    await page.reload();
    await page.getByText("Healthy").waitFor();
    expect(JSON.stringify([page.url(), await page.context().storageState()])).not.toContain(SERVER_KEY);
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("Server key").waitFor();
    expect(await page.evaluate("sessionStorage.length")).toBe(0);

    const rotated = await open("/console", { key: "a-key-that-has-been-rotated-out-0123456789" });
    await rotated.getByText("The server no longer takes that key.").waitFor();
  });

  test("the charts follow real reads, and say when the server has gone", async () => {
    const page = await open("/console");
    const latency = page.getByRole("region", { name: "Home feed latency" });
    await expect
      .poll(async () => {
        await fanline.api.as("fan1").get("/v1/feed");
        return latency.locator("dd").first().textContent();
      })
      .toMatch(/^[\d.]+ m?s$/);
    expect(await page.locator("canvas").count()).toBe(6);

    await page.route("**/metrics", (route) => route.abort());
    await page.getByText("These readings are old.").waitFor();
    await page.reload();
    await page.getByText("That didn’t load").waitFor();
    await page.unroute("**/metrics");
    await page.getByText("Healthy").waitFor();
  });

  test("the charts take rates and quantiles within one process, whichever answers", async () => {
    const scrape = (id, fast, all, hits) => `process_start_time_seconds 1
fanline_info{process="${id}"} 1
fanline_http_request_duration_seconds_bucket{le="0.01",route="getFeed"} ${fast}
fanline_http_request_duration_seconds_bucket{le="0.11",route="getFeed"} ${all}
fanline_http_request_duration_seconds_bucket{le="+Inf",route="getFeed"} ${all}
fanline_http_request_duration_seconds_bucket{le="+Inf",route="getPost"} ${1000 * all}
fanline_cache_hits_total{cache="posts"} ${hits}
fanline_cache_misses_total{cache="posts"} ${all}
`;
    expect(await fanline.api.get("/metrics")).toMatch(/^fanline_info\{.*process="[\w-]{36}"/m);
    const answers = [scrape(1, 10, 10, 0), scrape(2, 5000, 9000, 70_000), scrape(1, 90, 110, 300)];
    const page = await open("/healthz");
    await page.route(
      "**/metrics",
      (route) => answers.length > 0 && route.fulfill({ contentType: "text/plain", body: answers.shift() }),
    );
    await page.goto(`${fanline.url}/console`);
    await figure(page, "Median").toBe("6.25 ms");
    await figure(page, "p99").toBe("105 ms");
    await figure(page, /^\s*Posts/).toBe("75%");
  });

  test("the dial moves by keyboard, and a refused rate can be mended", async () => {
    const page = await open("/console#/threshold");
    await figure(page, "Pulled accounts").toBe("1");
    expect(await page.locator("li.pulled").getAttribute("title")).toBe("101 to 300 followers: 1 account");
    await page.getByRole("slider").press("ArrowRight");
    await figure(page, "Pulled accounts").toBe("0");
    await figure(page, "Largest burst").toBe(String(FANS + 1));
    await page.getByText("FANLINE_PULL_THRESHOLD=300").waitFor();

    const share = page.getByLabel("Share that reads");
    await share.fill("2");
    await share.press("Enter");
    await page.getByRole("alert").waitFor();
    await share.fill("1");
    await page.getByLabel("Posts a day").fill("2");
    await share.press("Enter");
    await figure(page, "Writes a day").toBe(String(2 * (FANS + 3 + FANS + 4)));
  });

  test("a plan that failed can be asked for again, and may lack the threshold on the dial", async () => {
    const page = await open("/console#/threshold");
    await page.getByRole("slider").press("ArrowRight");
    const json = { code: "internal_error", detail: "Something went wrong." };
    await page.route("**/v1/admin/plan", (route) => route.fulfill({ status: 500, json }));
    await page.getByRole("button", { name: "Plan again" }).click();
    await page.getByRole("alert").waitFor();

    const other = await fanline.api.post("/v1/admin/plan", { thresholds: [5, 50], pullThreshold: 50 });
    await page.route("**/v1/admin/plan", (route) => route.fulfill({ json: other }));
    await page.getByRole("button", { name: "Plan again" }).click();
    await expect.poll(() => page.locator("output").textContent()).toBe("50 followers");
  });

  test("the inspector shows paths and reasons, pages on, and keeps markup as text", async () => {
    const page = await open("/console#/inspector");
    await page.getByLabel("Viewer").fill("nobody");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").getByText("nobody").waitFor();

    await page.getByLabel("Viewer").fill("ada/1");
    await page.getByLabel("Post (optional)").fill(muted.id);
    await page.keyboard.press("Enter");
    await page.getByRole("region", { name: "The post" }).getByText("The viewer has muted").waitFor();
    const rows = page.getByRole("region", { name: "Home feed" }).getByRole("listitem");
    await page.getByRole("button", { name: "Show older" }).click();
    await expect.poll(() => rows.count()).toBe(28);
    expect(await rows.first().locator("strong, .excerpt").allTextContents()).toEqual([MARKUP, MARKUP]);
    const paths = deployment.mode === "postgres" ? Array(4).fill("SQL") : ["Pushed", "Pulled", "Pushed", "Rebuilt"];
    expect((await rows.locator(".path").allTextContents()).slice(0, 4)).toEqual(paths);
  });

  test("a dead letter is shown and retried, and axe finds nothing serious on any screen", async () => {
    const { database } = fanline.engine;
    let attempts = 0;
    async function run() {
      if (++attempts === 1) throw new Error(MARKUP);
    }
    stopping(startJobs(database, [{ name: "flaky", retries: 0, run }], silent));
    await requestJob(database, "flaky", { n: 1 });

    let page;
    for (const device of [
      { ...DESKTOP, colorScheme: "light" },
      { ...PHONE, colorScheme: "dark" },
    ]) {
      page = await open("/console", { device });
      for (const [route, text] of [
        ["", "Some jobs have failed"],
        ["threshold", "Set now"],
        [`inspector/default/ada%2F1/${muted.id}`, "Show older"],
        ["jobs", MARKUP],
      ]) {
        await page.goto(`${fanline.url}/console#/${route}`);
        await page.getByText(text).waitFor();
        expect(await seriousViolations(page)).toEqual([]);
        expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(device.viewport.width);
      }
    }
    await page.getByRole("button", { name: "Retry flaky" }).click();
    await page.getByText("No dead letters").waitFor();
    await expect.poll(() => attempts).toBe(2);
  });

  test("/docs needs no other host, and can send a request", async () => {
    const { headers } = await fanline.api.send("GET", "/docs");
    expect(headers.get("content-security-policy")).toContain("default-src 'self'");
    const page = await open("/docs", { key: null });
    await page.getByRole("button", { name: "Authorize", exact: true }).click();
    await page.locator(".modal-ux input").fill(SERVER_KEY);
    await page.keyboard.press("Enter");
    await page.locator(".modal-ux .btn-done").click();

    const operation = page.locator(".opblock[id$='-getFeed']");
    await operation.locator(".opblock-summary-control").click();
    await operation.getByPlaceholder(/fanline-account/i).fill("fan2");
    await operation.getByRole("button", { name: "Execute" }).click();
    const answer = operation.locator(".live-responses-table tbody");
    expect(await answer.textContent()).toMatch(/^200.*"text": "Famous"/s);
  });
});
