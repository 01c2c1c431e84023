import { afterAll, beforeAll, expect, test } from "vitest";
import { packPositions } from "../dist/core/positions.js";
import { createDeployment } from "./support/fanline.ts";

let deployment;
let server;
beforeAll(async () => {
  deployment = await createDeployment();
  server = await deployment.start();
});
afterAll(() => deployment.stop());

test("a cursor doesn't give away a row that the viewer may not see", async () => {
  const api = server.api.tenant("cursors");
  const [author, closed, outsider] = await api.cast("author", "closed", "outsider");
  await api.put("/v1/accounts/closed", { private: true });
  const { id } = await author.post("/v1/posts", { text: "First" });
  await author.post("/v1/posts", { text: "Seen", replyTo: id });
  const hidden = await closed.post("/v1/posts", { text: "Unseen", replyTo: id });
  await author.post("/v1/posts", { text: "Seen too", replyTo: id });

  const pages = await outsider.pages(`/v1/posts/${id}/replies`, { limit: 1 });
  expect(pages.map(({ items }) => items.map(({ text }) => text))).toEqual([["Seen"], ["Seen too"]]);
  expect(Buffer.from(pages[0].nextCursor, "base64url").includes(packPositions([BigInt(hidden.id)]))).toBe(false);
});

test("posts that reach the viewer through many sources are all counted as new", async () => {
  const api = server.api.tenant("sources");
  const to = ["t1", "t2", "t3", "t4", "t5", "t6"];
  const [viewer] = await api.cast("viewer", "author", ...to);
  for (const id of ["author", ...to]) await viewer.put(`/v1/following/${id}`);
  await api.post("/v1/batch", { posts: Array.from({ length: 900 }, () => ({ author: "author", text: "News", to })) });
  expect(await viewer.get("/v1/feed/new", { marker: "unset", types: "*" })).toEqual({
    count: 900,
    accounts: 1,
    capped: false,
  });
});

test("exact: a muted account's flood neither shortens a page nor hides what is new", async () => {
  const api = server.api.tenant("flood");
  const [viewer, quiet] = await api.cast("viewer", "quiet", "noisy");
  for (const path of ["following/quiet", "following/noisy", "mutes/noisy"]) await viewer.put(`/v1/${path}`);
  const { head } = await viewer.get("/v1/feed");
  const { id } = await quiet.post("/v1/posts", { text: "Worth reading" });
  const posts = Array(1000).fill({ author: "noisy", text: "Noise" });
  for (let batch = 0; batch < 6; batch++) await api.post("/v1/batch", { posts });
  expect(await viewer.get("/v1/feed")).toMatchObject({ items: [{ id }], nextCursor: null });
  expect(await viewer.get("/v1/feed/new", { since: head })).toEqual({ count: 1, accounts: 1, capped: false });
  expect(await viewer.get("/v1/feed/new", { since: id })).toEqual({ count: 0, accounts: 0, capped: false });
});

test("reactions can be listed by kind, and one that is taken back leaves no counter", async () => {
  const api = server.api.tenant("kinds");
  const [a, b] = await api.cast("a", "b");
  const { id } = await a.post("/v1/posts", { text: "Post" });
  for (const [who, kind] of [
    [a, "like"],
    [b, "like"],
    [b, "rare"],
    [a, "wow"],
  ])
    await who.put(`/v1/posts/${id}/reactions/${kind}`);
  expect(await a.walk(`/v1/posts/${id}/reactions`, { kind: "rare" })).toMatchObject([
    { id: "b", reactions: ["like", "rare"] },
  ]);
  expect(await a.walk(`/v1/posts/${id}/reactions`, { kind: "like", limit: 1 })).toMatchObject([
    { id: "a", reactions: ["like", "wow"] },
    { id: "b" },
  ]);

  await a.delete(`/v1/posts/${id}/reactions/wow`);
  await b.delete(`/v1/posts/${id}/reactions/rare`);
  const counters = await server.engine.database.query("select counter from fanline.post_counts where post = $1", [id]);
  expect(counters).toEqual([{ counter: "like" }]);
});

test("an account that becomes public has approved every request by the time it hears so, however many", async () => {
  const api = server.api.tenant("requests");
  const requests = Array.from({ length: 2500 }, (_, n) => `sender${n}`).map((follower) => ({
    record: "follow",
    follower,
    followee: "closed",
    state: "pending",
  }));
  await server.import([{ record: "account", id: "closed", private: true }, ...requests], { tenant: "requests" });
  const post = await api.as("closed").post("/v1/posts", { text: "Soon public" });
  const senders = [0, 1200, 2499].map((n) => api.as(`sender${n}`));
  for (const sender of senders) expect((await sender.get("/v1/feed")).items).toEqual([]);

  expect((await api.put("/v1/accounts/closed", { private: false })).counts.followers).toBe(2500);
  expect((await api.as("closed").get("/v1/follow-requests")).items).toEqual([]);
  for (const sender of senders) expect((await sender.get("/v1/feed")).items).toMatchObject([{ id: post.id }]);
});

test("a user may post to an open account that they block, but not to one that blocks them", async () => {
  const api = server.api.tenant("targets");
  await api.cast("blocker", "blocked");
  await api.put("/v1/accounts/topic", { open: true });
  await api.as("blocker").put("/v1/blocks/topic");
  await api.as("topic").put("/v1/blocks/blocked");
  const postAs = async (author) => (await api.user(author)).send("POST", "/v1/posts", { text: "Hello", to: ["topic"] });
  expect((await postAs("blocker")).status).toBe(201);
  expect(await postAs("blocked")).toMatchObject({ status: 403, body: { code: "blocked" } });
});
