/** The hooks, as the web app uses them, with a network that the test holds up or breaks. */
import { describe, expect, test } from "vitest";
import { hasChromium } from "./support/browser.ts";
import { button, card, live, shows, webApp } from "./support/web-app.ts";

const REFUSAL = { status: 403, json: { code: "forbidden", detail: "Not today." } };

/** Holds matching requests. `next()` gives each in turn, for the test to answer or let through. */
async function hold(page, url) {
  const held = [];
  await page.route(url, (route) => void held.push(route));
  return {
    held,
    async next() {
      await expect.poll(() => held.length).toBeGreaterThan(0);
      return held.shift();
    },
  };
}

describe.skipIf(!hasChromium)("the hooks", () => {
  const app = webApp();

  test("a like and a follow show at once, and are rolled back when refused", async () => {
    await app.post("ada", "Hello");
    const page = await app.open("bo", "accounts/ada");
    const requests = await hold(page, /\/reactions\/|\/v1\/following\//);

    for (const [before, after] of [
      ["Like, 0 likes", "Like, 1 like"],
      ["Follow Sample ada", "Following Sample ada"],
    ]) {
      await button(page, before).click();
      await button(page, after).waitFor();
      await (await requests.next()).fulfill(REFUSAL);
      await button(page, before).waitFor();
      await page.getByText("That wasn’t saved. Not today.").waitFor();
    }
    await page.getByRole("link", { name: "0 followers" }).waitFor();
  });

  test("quick toggles reach the server in order, and end on what it last accepted", async () => {
    const { id } = await app.post("bo", "Hello");
    const page = await app.open("ada");
    const requests = await hold(page, /\/v1\/posts/);
    for (const name of ["Repost, 0 reposts", "Repost, 1 repost", "Repost, 0 reposts"]) await button(page, name).click();
    await button(page, "Repost, 1 repost").waitFor();
    expect(requests.held).toHaveLength(1);

    await (await requests.next()).continue();
    await (await requests.next()).continue();
    await (await requests.next()).fulfill(REFUSAL);
    await button(page, "Repost, 0 reposts").waitFor();
    expect((await app.server.as("ada").posts.get(id)).viewer.repost).toBeNull();
  });

  test("a like survives the arrival of a page that was asked for before it", async () => {
    await app.postMany(35);
    const page = await app.open("ada");
    const pages = await hold(page, "**/v1/feed?*cursor*");
    await live(page);
    await page.keyboard.press("End");
    const second = await pages.next();

    const saved = page.waitForResponse("**/reactions/like");
    await button(card(page, "Post 7"), "Like, 0 likes").click();
    await saved;
    await second.continue();
    await card(page, "Post 5").waitFor();
    expect(await button(card(page, "Post 7"), "Like, 1 like").getAttribute("aria-pressed")).toBe("true");
  });

  test("a post shows at once; if it seems to fail, its text is kept, and sending it again can't post twice", async () => {
    const page = await app.open("ada");
    await live(page);
    await page.getByText("Sample ada").waitFor();
    const requests = await hold(page, "**/v1/posts");
    await page.getByLabel("Your post").fill("Only once");
    await button(page, "Post").click();
    await shows(page).toEqual(["Only once"]);

    const first = await requests.next();
    await first.fetch();
    await first.fulfill({ status: 500, body: "A proxy lost the answer." });
    await page.getByText("Not posted.").waitFor();
    await shows(page).toEqual([]);
    await button(page, "Post").click();
    await (await requests.next()).continue();

    await expect.poll(() => page.getByLabel("Your post").inputValue()).toBe("");
    await shows(page).toEqual(["Only once"]);
    expect((await app.server.as("ada").feed.get()).items).toHaveLength(1);
  });

  test("a follow leaves the feed as it is, and offers to update it", async () => {
    await app.server.accounts.put("sample-celebrity", { name: "Sample Celebrity" });
    await app.post("sample-celebrity", "Older");
    await app.post("bo", "Newer");
    const page = await app.open("ada");
    await shows(page).toEqual(["Newer"]);
    await button(page, "Follow Sample Celebrity").click();
    await button(page, "Update feed").waitFor();
    await shows(page).toEqual(["Newer"]);
    await button(page, "Update feed").click();
    await shows(page).toEqual(["Newer", "Older"]);
  });

  test("the stream is open only while the page is visible, and what came meanwhile is counted", async () => {
    const page = await app.open("ada");
    const become = (value) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "visibilityState", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    await live(page);
    await expect.poll(app.streams).toBe(1);

    await become("hidden");
    await expect.poll(app.streams).toBe(0);
    await app.postMany(2);
    await become("visible");
    await button(page, "2 new posts").waitFor();
    await expect.poll(app.streams).toBe(1);
  });

  test("posts on the screen are reported together, and those off it are not", async () => {
    const ids = (await app.postMany(12)).results.map(({ id }) => id).reverse();
    const page = await app.open("ada");
    const response = await page.waitForResponse("**/v1/signals");
    const { signals } = response.request().postDataJSON();

    expect(response.status()).toBe(204);
    expect(signals).toEqual(expect.arrayContaining(ids.slice(0, 4).map((post) => ({ kind: "impression", post }))));
    expect(await card(page, "Post 4").count()).toBe(1);
    expect(signals).not.toContainEqual({ kind: "impression", post: ids[8] });
  });
});
