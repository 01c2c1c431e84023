import { describe, expect, test } from "vitest";
import { hasChromium, PHONE } from "./support/browser.ts";
import { button, card, choose, live, scrollToEnd, shows, TIMELINE_LENGTH, webApp } from "./support/web-app.ts";

describe.skipIf(!hasChromium)("the web app", () => {
  const app = webApp();
  const topOf = async (page, text) => (await card(page, text).boundingBox()).y;

  async function compose(page, text) {
    await page.getByLabel("Your post").fill(text);
    await button(page, "Post").click();
  }

  test("one browser posts; the other gets a button, and nothing moves until it is pressed", async () => {
    await app.postMany(25);
    const [ada, bo] = await Promise.all([app.open("ada"), app.open("bo")]);
    await live(ada);
    await card(ada, "Post 18").evaluate((element) => element.scrollIntoView());
    const before = await topOf(ada, "Post 18");
    expect(await ada.evaluate(() => scrollY)).toBeGreaterThan(500);

    await compose(bo, "Hello from bo");
    await button(ada, "1 new post").waitFor();
    await app.post("cy", "And from cy");
    await button(ada, "2 new posts").waitFor();
    expect(await topOf(ada, "Post 18")).toBe(before);

    await button(ada, "2 new posts").click();
    await shows(ada).toSatisfy((texts) => texts.slice(0, 3).join() === "And from cy,Hello from bo,Post 25");
    expect(await ada.evaluate(() => scrollY)).toBe(0);
    expect(await ada.getByText(/new posts?$/).count()).toBe(0);
  });

  test("scrolling far past the timeline's cap, while others post, shows each post once", async () => {
    const { results } = await app.postMany(TIMELINE_LENGTH * 13);
    const page = await app.open("ada", "", PHONE);
    await live(page);
    await page.route("**/v1/feed?*cursor*", (route) => app.post("bo", "Meanwhile").then(() => route.continue()));

    expect((await scrollToEnd(page)).ids).toEqual(results.map(({ id }) => id).reverse());
    await page.getByText("That was every post in your feed.").waitFor();
  });

  test("going back from a thread returns to the same place", async () => {
    await app.postMany(25);
    const page = await app.open("ada");
    await card(page, "Post 18").evaluate((element) => element.scrollIntoView());
    await card(page, "Post 14").waitFor();
    const before = await topOf(page, "Post 16");
    await page.getByText("Post 16").click();
    await page.getByText("No replies yet").waitFor();
    await button(page, "Back").click();

    await page.getByRole("heading", { name: "Home" }).waitFor();
    await expect.poll(() => topOf(page, "Post 16")).toBe(before);
  });

  test("a block takes effect on both sides, and can be undone", async () => {
    await app.server.as("bo").follows.add("ada");
    await app.post("ada", "By ada");
    await app.server.as("cy").posts.create({ repostOf: (await app.post("bo", "Reposted")).id });
    await app.post("bo", "By bo");
    await app.post("cy", "By cy");
    const ada = await app.open("ada");
    await shows(ada).toEqual(["By cy", "By bo", "Reposted", "By ada"]);

    await choose(ada, "By bo", "Block Sample bo");
    await button(ada, "Block").click();
    await shows(ada).toEqual(["By cy", "By ada"]);
    await ada.reload();
    await shows(ada).toEqual(["By cy", "By ada"]);
    await shows(await app.open("bo")).toEqual(["By bo", "Reposted"]);

    await ada.getByRole("link", { name: "Settings" }).click();
    await ada.getByRole("link", { name: "Blocked" }).click();
    await button(ada, "Unblock Sample bo").click();
    await ada.getByText("You haven’t blocked anyone").waitFor();
  });

  test("hiding and muting take posts out at once, and Undo brings them back", async () => {
    await app.postMany(3);
    const page = await app.open("ada");
    for (const [item, left] of [
      ["Hide this post", ["Post 2", "Post 1"]],
      ["Mute Sample cy", ["Post 2"]],
    ]) {
      await choose(page, "Post 3", item);
      await shows(page).toEqual(left);
      await button(page, "Undo").click();
      await shows(page).toEqual(["Post 3", "Post 2", "Post 1"]);
    }
  });

  test("a post's menu offers to unmute an author who is muted", async () => {
    await app.post("bo", "Quiet");
    await app.server.as("ada").mutes.add("bo");
    const page = await app.open("ada", "accounts/bo");
    await choose(page, "Quiet", "Unmute Sample bo");
    await expect.poll(async () => (await app.server.as("ada").mutes.list()).items).toEqual([]);
  });

  test("markup in a post, a name or a picture's text stays text, and other hosts are not called unasked", async () => {
    const markup = `<img src=x onerror="document.title='markup'"><script>document.title='markup'</script>`;
    await app.server.accounts.put("bo", { name: markup, data: { bio: { not: "text" } } });
    const media = ["https", "http"].map((scheme) => ({ url: `${scheme}://pictures.invalid/"><b>`, alt: markup }));
    await app.post("bo", markup, { media });
    const page = await app.open("ada", "accounts/bo");

    await shows(page).toEqual([markup]);
    expect(await page.locator("article .name").textContent()).toBe(markup);
    expect(await page.locator("main :is(img, script, b)").count()).toBe(0);
    await expect.poll(() => page.title()).toBe(`${markup} · Fanline`);

    // The policy is in force. Breaking it here is the test's doing, and no fault of the page's.
    page.removeAllListeners("console");
    await expect(page.evaluate("document.body.innerHTML = '<b>'")).rejects.toThrow(/TrustedHTML/);
  });

  test("a post is written, edited, answered and deleted with the keyboard", async () => {
    const page = await app.open("ada");
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.getByText("Your feed starts here").waitFor();
    await press("Tab", "Tab", "Tab");
    await page.keyboard.type("First");
    await press("Control+Enter");
    await page.locator("article:not([inert])").waitFor();

    await button(page, "More about this post").press("Enter");
    await button(page, "Edit").waitFor();
    await press("Tab", "Tab", "Tab", "Enter");
    const edits = [];
    page.on("request", (request) => request.method() === "PATCH" && edits.push(request.postDataJSON().text));
    await page.getByLabel("Text").press("Control+Enter");
    await page.getByLabel("Text").fill("Edited");
    await press("Control+Enter");
    await shows(page).toEqual(["Edited"]);
    expect(edits).toEqual(["Edited"]);

    await page.getByRole("link", { name: "Reply, 0 so far" }).press("Enter");
    await page.getByLabel("Your reply").fill("Answer");
    await press("Control+Enter");
    await page.getByRole("link", { name: "Reply, 1 so far" }).waitFor();
    await shows(page).toEqual(["Edited", "Answer"]);

    await button(card(page, "Edited"), "More about this post").press("Enter");
    await button(page, "Delete").press("Enter");
    await button(page.getByRole("dialog"), "Delete").press("Enter");
    await page.getByText("This post isn’t available").waitFor();
    expect((await app.server.as("ada").feed.get()).items).toEqual([]);
  });

  test("a private account's posts show once it approves the request", async () => {
    await app.post("bo", "For followers");
    const bo = await app.open("bo", "settings");
    await bo.getByLabel("Private account").check();
    await button(bo, "Save profile").click();
    await bo.getByText("Profile saved.").waitFor();

    const cy = await app.open("cy", "accounts/bo");
    await button(cy, "Follow Sample bo").click();
    await cy.getByText("Your request is waiting").waitFor();
    await expect.poll(async () => (await app.server.as("bo").follows.requests()).items.length).toBe(1);
    await bo.getByRole("link", { name: "Requests" }).click();
    await button(bo, "Approve Sample cy").click();
    await bo.getByText("No one is waiting").waitFor();

    await cy.reload();
    await shows(cy).toEqual(["For followers"]);
  });

  test("a returning reader is told what came meanwhile, and where they had got to", async () => {
    const ada = app.server.as("ada");
    await app.post("bo", "Read before");
    await ada.feed.setMarker("home", (await ada.feed.get()).head);
    await app.postMany(3);
    const page = await app.open("ada");

    await page.getByText("While you were away 3 posts from 2 accounts").waitFor();
    expect(await page.locator("li", { has: page.locator(".divider") }).textContent()).toMatch(/caught up.*Read before/);
    await expect.poll(async () => (await ada.feed.countNew({ marker: "home" })).count).toBe(0);
  });

  test("a chosen theme wins over the system's, and is remembered", async () => {
    const page = await app.open("ada", "settings");
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await button(page, "dark").click();
    const dark = await background();
    await page.reload();

    expect(dark).not.toBe(light);
    expect(await background()).toBe(dark);
  });

  test("Top says why a post is there", async () => {
    await app.post("bo", "Ranked");
    const page = await app.open("ada", "top");
    await choose(page, "Ranked", "Why am I seeing this?");
    await page.getByText("You follow Sample bo, who posted it.").waitFor();
    await page.getByText("Posted recently").waitFor();
  });

  test("a page that fails can be tried again, and going offline is said", async () => {
    await app.post("bo", "At last");
    const page = await app.open("ada", "explore");
    const json = { code: "internal_error", detail: "Something went wrong." };
    await page.route("**/v1/feed?*", (route) => route.fulfill({ status: 500, json }), { times: 1 });
    await page.getByRole("link", { name: "Home" }).click();
    await page.getByRole("alert").getByText(json.detail).waitFor();
    await button(page, "Try again").click();
    await shows(page).toEqual(["At last"]);

    await page.context().setOffline(true);
    await page.getByText("You’re offline").waitFor();
    await shows(page).toEqual(["At last"]);
  });
});
