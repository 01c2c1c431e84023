/** The web app on a small, empty deployment, with a cast that each test sets up afresh. */
import { createClient } from "fanline/client";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from "vitest";
import { addDemoRoutes } from "../../dist/demo/routes.js";
import { DESKTOP, launchBrowser, openPage } from "./browser.ts";
import { createDeployment, SERVER_KEY } from "./fanline.ts";

export const TIMELINE_LENGTH = 10;

/** Call it inside a `describe`. In each test, `app.server` is a new tenant in which ada follows bo and cy. */
export function webApp() {
  let deployment, fanline, browser, tenant;
  let tenants = 0;

  const app = {
    server: undefined,
    streams: () => fanline.engine.tally.streams,
    post: (author, text, more = {}) => app.server.as(author).posts.create({ text, ...more }),

    /** Posts "Post 1" to "Post `count`", by bo and cy in turn. */
    postMany: (count) =>
      app.server.posts.createMany(
        Array.from({ length: count }, (_, index) => ({ author: index % 2 ? "bo" : "cy", text: `Post ${index + 1}` })),
      ),

    /** A browser of its own, signed in as `account`. An uncaught error or a policy violation in it fails the test. */
    async open(account, route = "", options = DESKTOP) {
      const { page, faults } = await openPage(browser, options);
      onTestFinished(async () => {
        await page.context().close();
        expect(faults).toEqual([]);
      });
      const token = fanline.token({ account, tenant, scopes: ["post", "react", "follow", "profile"] });
      await page.route("**/demo/sessions", (request) => request.fulfill({ json: { token } }));
      await page.addInitScript((id) => sessionStorage.setItem("fanline.account", id), account);
      await page.goto(`${fanline.url}/#/${route}`);
      return page;
    },
  };

  beforeAll(async () => {
    deployment = await createDeployment(undefined, { timelineLength: TIMELINE_LENGTH });
    const extend = (fastify) => addDemoRoutes(fastify, SERVER_KEY, Promise.resolve());
    [fanline, browser] = await Promise.all([deployment.start({ extend }), launchBrowser()]);
  });
  afterAll(() => Promise.all([browser?.close(), deployment?.stop()]));

  beforeEach(async () => {
    tenant = `tenant-${++tenants}`;
    app.server = createClient({ url: fanline.url, serverKey: SERVER_KEY }).tenant(tenant);
    for (const id of ["ada", "bo", "cy"]) await app.server.accounts.put(id, { name: `Sample ${id}` });
    for (const id of ["bo", "cy"]) await app.server.as("ada").follows.add(id);
  });
  return app;
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const card = (page, text) => page.locator("article", { has: page.getByText(text, { exact: true }) });
export const shows = (page) => expect.poll(() => page.locator("article .text").allTextContents());
export const live = (page) => page.locator('[data-stream="live"]').waitFor({ state: "attached" });

export async function choose(page, text, item) {
  await button(card(page, text), "More about this post").click();
  await button(page, item).click();
}

/** Scrolls the home feed to its end. Gives the id of the post in each place, and the most that were in the page at once. */
export function scrollToEnd(page) {
  return page.evaluate(async () => {
    const ids = [];
    let mostRows = 0;
    for (;;) {
      const rows = [...document.querySelectorAll("[data-index]")];
      for (const row of rows) ids[row.dataset.index] = row.querySelector("article").dataset.id;
      mostRows = Math.max(mostRows, rows.length);
      const bottom = rows.at(-1)?.getBoundingClientRect().bottom ?? 0;
      const endsHere = Math.abs(document.querySelector(".empty")?.getBoundingClientRect().top - bottom) < 20;
      if (endsHere) return { ids, mostRows };
      scrollBy(0, bottom);
      await new Promise(requestAnimationFrame);
    }
  });
}
