/** What reads and writes do to the hooks' lists, where the web app doesn't show it. */
import { createClient } from "fanline/client";
import * as hooks from "fanline/react";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { createDeployment, SERVER_KEY } from "./support/fanline.js";

let deployment, fanline, server, tenant, failing;
let tenants = 0;

beforeAll(async () => {
  deployment = await createDeployment();
  fanline = await deployment.start();
  // The components render nothing, so this is all that React needs of a browser.
  vi.stubGlobal("window", Object.assign(new EventTarget(), { HTMLIFrameElement: class {} }));
});
afterAll(() => deployment.stop());

beforeEach(async () => {
  tenant = `tenant-${++tenants}`;
  failing = false;
  server = createClient({ url: fanline.url, serverKey: SERVER_KEY }).tenant(tenant);
  for (const id of ["ada", "bo", "cy"]) await server.accounts.put(id);
  await server.as("ada").follows.add("bo");
});

function Probe({ shown, use }) {
  Object.assign(shown, use(), { viewer: hooks.useViewer(), publish: hooks.usePublish().mutateAsync });
  return null;
}

/** Renders as ada. Gives an object that always holds what `use` last returned, once its reads have arrived. */
async function render(use) {
  const client = createClient({
    url: fanline.url,
    token: fanline.token({ account: "ada", tenant, scopes: ["post", "react", "follow", "profile"] }),
    retries: 0,
    fetch: async (...request) => (failing ? new Response("", { status: 502 }) : fetch(...request)),
  });
  const shown = {};
  const root = createRoot(
    Object.assign(new EventTarget(), { nodeType: 1, tagName: "DIV", ownerDocument: new EventTarget() }),
  );
  root.render(createElement(hooks.FanlineProvider, { client }, createElement(Probe, { shown, use })));
  onTestFinished(() => root.unmount());
  await expect.poll(() => shown.viewer && Object.values(shown).some(({ isFetching }) => isFetching)).toBe(false);
  return shown;
}

const write = (text, more = {}) => server.as("bo").posts.create({ text, ...more });
const writeMany = (texts, more = {}) => server.posts.createMany(texts.map((text) => ({ author: "bo", text, ...more })));
const texts = (list) => expect.poll(() => list().items.map(({ text }) => text));
const ids = (list) => expect.poll(() => list().items.map(({ id }) => id));

test("a feed is outdated from a follow until a refresh, whatever becomes of its next pages", async () => {
  await writeMany(["1", "2", "3"]);
  const cy = await server.as("ada").accounts.get("cy");
  const shown = await render(() => ({ feed: hooks.useFeed({ limit: 1 }), follow: hooks.useFollow(cy) }));
  failing = true;
  shown.feed.loadMore();
  await expect.poll(() => shown.feed.error?.status).toBe(502);
  expect(shown.feed.outdated).toBe(false);
  failing = false;
  shown.feed.retry();
  await texts(() => shown.feed).toEqual(["3", "2"]);

  shown.follow.toggle();
  await expect.poll(() => shown.feed.outdated).toBe(true);
  shown.feed.loadMore();
  await texts(() => shown.feed).toEqual(["3", "2", "1"]);
  expect(shown.feed.outdated).toBe(true);
  await shown.feed.refresh();
  await texts(() => shown.feed).toEqual(["3"]);
  expect(shown.feed.outdated).toBe(false);
});

test("a refresh that fails keeps every page, and is what retry repeats", async () => {
  await writeMany(["1", "2", "3"]);
  const shown = await render(() => ({ feed: hooks.useFeed({ limit: 1 }) }));
  shown.feed.loadMore();
  await texts(() => shown.feed).toEqual(["3", "2"]);
  await write("4");
  failing = true;
  await shown.feed.refresh();
  await expect.poll(() => shown.feed.error?.status).toBe(502);
  await texts(() => shown.feed).toEqual(["3", "2"]);

  failing = false;
  shown.feed.retry();
  await texts(() => shown.feed).toEqual(["4"]);
});

test("a reply adds to the highest count on show", async () => {
  const { id } = await write("Root");
  const shown = await render(() => ({ feed: hooks.useFeed(), post: hooks.usePost(id) }));
  await writeMany(["1", "2", "3"], { replyTo: id });
  await expect.poll(async () => (await shown.post.refetch()).data.counts.replies).toBe(3);

  await shown.publish({ text: "Mine", replyTo: id });
  await expect.poll(() => [shown.feed.items[0].counts.replies, shown.post.data.counts.replies]).toEqual([4, 4]);
});

test("a nested reply joins the whole thread, and stays after older replies that arrive later", async () => {
  const [root, other] = [await write("Root"), await write("Other")];
  const first = await write("1", { replyTo: root.id });
  await write("2", { replyTo: root.id });
  const shown = await render(() => ({
    thread: hooks.useReplies(root.id, { depth: "all", limit: 1 }),
    direct: hooks.useReplies(root.id),
    other: hooks.useReplies(other.id, { depth: "all" }),
  }));
  await shown.publish({ text: "Nested", replyTo: first.id });
  await texts(() => shown.thread).toEqual(["1", "Nested"]);
  shown.thread.loadMore();

  await texts(() => shown.thread).toEqual(["1", "2", "Nested"]);
  await texts(() => shown.direct).toEqual(["1", "2"]);
  expect(shown.other.items).toEqual([]);
});

test("a new post outdates a filtered profile feed, and joins a feed whose filter is an empty list", async () => {
  await server.as("ada").posts.create({ text: "Old" });
  const shown = await render(() => ({
    filtered: hooks.useProfileFeed("ada", { types: ["post"] }),
    whole: hooks.useFeed({ excludeTypes: [] }),
  }));
  await shown.publish({ text: "New" });
  await texts(() => shown.whole).toEqual(["New", "Old"]);
  await expect.poll(() => [shown.filtered.outdated, shown.whole.outdated]).toEqual([true, false]);
});

test("a like, a repost and a follow reach the lists of who did so", async () => {
  const [post, cy] = [await write("Hello"), await server.as("ada").accounts.get("cy")];
  const shown = await render(() => ({
    toggles: [hooks.useReaction(post), hooks.useRepost(post), hooks.useFollow(cy)],
    reactors: hooks.useReactors(post.id),
    reposters: hooks.useReposters(post.id),
    followers: hooks.useFollows("cy", "followers"),
    following: hooks.useFollows("ada", "following"),
  }));
  for (const { toggle } of shown.toggles) toggle();

  for (const list of ["reactors", "reposters", "followers"]) await ids(() => shown[list]).toEqual(["ada"]);
  await ids(() => shown.following).toEqual(["cy", "bo"]);
});

test("a saved profile keeps its reactions in a list of reactors", async () => {
  const { id } = await write("Hello");
  await server.as("ada").reactions.add(id);
  const shown = await render(() => ({ reactors: hooks.useReactors(id), profile: hooks.useUpdateProfile() }));
  await shown.profile.mutateAsync({ name: "Ada" });
  await expect.poll(() => shown.reactors.items).toMatchObject([{ name: "Ada", reactions: ["like"] }]);
});
