/** What reads and writes do to the hooks' lists, where the web app doesn't show it. */
import { setTimeout as sleep } from "node:timers/promises";
import { onlineManager } from "@tanstack/react-query";
import { createClient } from "fanline/client";
import * as hooks from "fanline/react";
import { createElement, useState } from "react";
import { createRoot } from "react-dom/client";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { createDeployment, SERVER_KEY } from "./support/fanline.ts";

let deployment, fanline, server, tenant, failing, network;
let tenants = 0;

beforeAll(async () => {
  deployment = await createDeployment();
  fanline = await deployment.start();
  // The components render nothing, so this is all that React needs of a browser.
  vi.stubGlobal("window", Object.assign(new EventTarget(), { HTMLIFrameElement: class {} }));
});
afterAll(() => deployment.stop().finally(vi.unstubAllGlobals));

beforeEach(async () => {
  tenant = `tenant-${++tenants}`;
  failing = false;
  network = fetch;
  server = createClient({ url: fanline.url, serverKey: SERVER_KEY }).tenant(tenant);
  for (const id of ["ada", "bo", "cy"]) await server.accounts.put(id);
  await server.as("ada").follows.add("bo");
});

function Probe({ shown, use }) {
  Object.assign(shown, use(), { viewer: hooks.useViewer(), publish: hooks.usePublish().mutateAsync });
  return null;
}

const clientOf = (account) =>
  createClient({
    url: fanline.url,
    token: fanline.token({ account, tenant, scopes: ["post", "react", "follow", "profile"] }),
    retries: 0,
    fetch: async (...request) => (failing ? new Response("", { status: 502 }) : network(...request)),
  });

/**
 * Renders as ada. Gives an object that always holds what `use` last returned, once its reads have arrived. Its `again`
 * renders with another client, or mounts afresh under another key.
 */
async function render(use) {
  const ada = clientOf("ada");
  const shown = {};
  const root = createRoot(
    Object.assign(new EventTarget(), { nodeType: 1, tagName: "DIV", ownerDocument: new EventTarget() }),
  );
  shown.again = ({ client = ada, key }) =>
    root.render(createElement(hooks.FanlineProvider, { client }, createElement(Probe, { shown, use, key })));
  shown.again({});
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

test("a write that waits is sent as the account that made it, and its result is not shown to the next", async () => {
  const shown = await render(() => ({
    mute: hooks.useMute(),
    profile: hooks.useUpdateProfile(),
    post: hooks.usePublish(),
  }));
  await shown.post.mutateAsync({ text: "Ada's" });
  onlineManager.setOnline(false);
  onTestFinished(() => onlineManager.setOnline(true));
  const writes = [shown.mute.mutateAsync({ id: "cy", active: true }), shown.profile.mutateAsync({ name: "Ada" })];
  shown.again({ client: clientOf("bo") });
  await expect.poll(() => shown.viewer.isPaused).toBe(true);
  onlineManager.setOnline(true);
  await Promise.all(writes);

  expect((await server.as("ada").mutes.list()).items).toMatchObject([{ id: "cy" }]);
  expect((await server.accounts.get("ada")).name).toBe("Ada");
  expect(shown.post.data).toBeUndefined();
});

test("a slow mute lands before the unmute that follows it", async () => {
  const shown = await render(() => ({ mute: hooks.useMute() }));
  network = (url, init) => sleep(init.method === "PUT" ? 200 : 0).then(() => fetch(url, init));
  await Promise.all([true, false].map((active) => shown.mute.mutateAsync({ id: "bo", active })));
  expect((await server.as("ada").mutes.list()).items).toEqual([]);
});

test("a post whose answer was lost is published once, after other posts and a remount too", async () => {
  const shown = await render(() => ({ mount: useState(Math.random)[0] }));
  const lose = async (text) => {
    network = (...request) => fetch(...request).then(() => new Response("", { status: 502 }));
    await expect(shown.publish({ text })).rejects.toMatchObject({ status: 502 });
    network = fetch;
  };
  const saved = async () => (await server.accounts.posts("ada")).items;
  await lose("Lost");
  await lose("Deleted");
  await server.admin.deletePost((await saved())[0].id);
  const { mount } = shown;
  shown.again({ key: "remounted" });
  await expect.poll(() => shown.mount).not.toBe(mount);

  await expect(shown.publish({ text: "Deleted" })).rejects.toMatchObject({ code: "key_deleted" });
  for (const text of ["Deleted", "Lost", "Lost"]) await shown.publish({ text });
  expect((await saved()).map(({ text }) => text)).toEqual(["Lost", "Deleted", "Lost"]);
});

test("a replayed post keeps its place, and a replayed reply is counted once", async () => {
  const old = { text: "Old", key: "old" };
  await server.as("ada").posts.create(old);
  const { id } = await write("Root");
  const shown = await render(() => ({ feed: hooks.useFeed({ limit: 1 }) }));
  const reply = { text: "Reply", key: "reply", replyTo: id };
  for (const input of [old, reply, reply, { text: "New" }]) await shown.publish(input);

  await texts(() => shown.feed).toEqual(["New", "Root"]);
  expect(shown.feed.items[1].counts.replies).toBe(1);
});

test.for(["useRepost", "useDeletePost"])("a repost, and its undoing by %s, outdate the feeds", async (undoer) => {
  const post = await write("Original");
  await server.as("ada").posts.create({ text: "Mine" });
  const shown = await render(() => {
    const original = hooks.usePost(post.id);
    const feeds = { home: hooks.useFeed(), profile: hooks.useProfileFeed("ada") };
    return { ...feeds, original, repost: hooks.useRepost(original.data ?? post), remove: hooks.useDeletePost() };
  });
  const outdated = () => expect.poll(() => [shown.home.outdated, shown.profile.outdated]);
  shown.repost.toggle();
  await outdated().toEqual([true, true]);
  await Promise.all([shown.home.refresh(), shown.profile.refresh()]);
  await outdated().toEqual([false, false]);
  await texts(() => shown.home).toEqual(["", "Mine"]);

  if (undoer === "useRepost") shown.repost.toggle();
  else shown.remove.mutate(shown.home.items[0]);
  await outdated().toEqual([true, true]);
  await texts(() => shown.home).toEqual(["Mine"]);
  await expect.poll(() => shown.repost).toMatchObject({ active: false, count: 0 });
});

test("the viewer's own counts keep up with a follow, a removal and a block", async () => {
  for (const id of ["bo", "cy"]) await server.as(id).follows.add("ada");
  const cy = await server.as("ada").accounts.get("cy");
  const shown = await render(() => ({
    account: hooks.useAccount("ada"),
    follow: hooks.useFollow(cy),
    follower: hooks.useFollower(),
    block: hooks.useBlock(),
  }));
  const counts = (expected) =>
    expect.poll(() => [shown.viewer.data.counts, shown.account.data.counts]).toEqual([expected, expected]);
  shown.follow.toggle();
  await counts({ followers: 2, following: 2 });
  shown.follower.mutate({ id: "cy", active: false });
  await counts({ followers: 1, following: 2 });
  shown.block.mutate({ id: "bo", active: true });
  await counts({ followers: 0, following: 1 });
});

test.for([
  ["mute", hooks.useMute],
  ["block", hooks.useBlock],
])("new posts are counted again after a %s", async ([, useSetter]) => {
  // A stream would count again on its own when it opens.
  network = (url, init) => (url.includes("/events") ? new Promise(() => {}) : fetch(url, init));
  const { head } = await server.as("ada").feed.get();
  await write("New");
  const shown = await render(() => ({ news: hooks.useNewPosts({ head, filters: {} }), setter: useSetter() }));
  await expect.poll(() => shown.news.count).toBe(1);
  shown.setter.mutate({ id: "bo", active: true });
  await expect.poll(() => shown.news.count).toBe(0);
});

test("a post and replies that a block took away come back when it is lifted", async () => {
  const { id } = await server.as("cy").posts.create({ text: "First" });
  const reply = await write("Bo's", { replyTo: id });
  await server.as("cy").posts.create({ text: "Cy's", replyTo: id });
  const shown = await render(() => ({
    post: hooks.usePost(reply.id),
    replies: hooks.useReplies(id),
    block: hooks.useBlock(),
  }));
  const seen = () => [shown.post.data?.text, shown.replies.items.length];
  await shown.block.mutateAsync({ id: "bo", active: true });
  await expect.poll(seen).toEqual([undefined, 1]);
  await shown.block.mutateAsync({ id: "bo", active: false });
  await expect.poll(seen).toEqual(["Bo's", 2]);
});

test("only Fanline's own 404 means that something doesn't exist", async () => {
  network = (url, init) => (url.endsWith("/bo") ? new Response("<html>", { status: 404 }) : fetch(url, init));
  const shown = await render(() => ({
    bo: hooks.useAccount("bo"),
    nobody: hooks.useAccount("nobody"),
    post: hooks.usePost("1"),
  }));
  expect([shown.bo.error?.code, shown.nobody.data, shown.post.data]).toEqual(["unexpected_response", null, null]);
});
