/** An erasure holds from the next read. No worker runs, so nothing is purged, and every row is still there to leak. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { BEST_MODE, createDeployment } from "./support/fanline.ts";

const idsOf = (posts) => posts.map(({ id }) => id);
const statusOf = async (api, path) => (await api.send("GET", path)).status;

let deployment;
let servers;

beforeAll(async () => {
  deployment = await createDeployment();
  const start = async () => (await deployment.start({ worker: false })).api;
  servers = BEST_MODE === "embedded" ? [await start()] : [await start(), await start()];
});
afterAll(() => deployment?.stop());

test("sealed: an erased tenant is gone from every server, and its name starts an empty world", async () => {
  const apis = servers.map((api) => api.tenant("gone"));
  const [a, b] = await apis[0].cast("a", "b");
  await a.put("/v1/following/b");
  const { id } = await b.post("/v1/posts", { text: "Before", key: "k" });
  const paths = ["/v1/feed", "/v1/accounts/b", "/v1/accounts/b/posts", "/v1/accounts/b/posts/k", `/v1/posts/${id}`];
  async function expectStatuses(expected) {
    for (const api of apis)
      expect(await Promise.all(paths.map((path) => statusOf(api.as("a"), path)))).toEqual(expected);
  }
  await expectStatuses([200, 200, 200, 200, 200]);
  const streams = await Promise.all(apis.map((api) => fetch(`${api.url}/v1/feed/events`, { headers: a.headers })));
  expect(streams).toMatchObject(apis.map(() => ({ status: 200 })));

  await servers[0].delete("/v1/admin/tenants/gone");
  await expectStatuses([404, 404, 404, 404, 404]);
  await Promise.all(streams.map((stream) => stream.text()));

  await apis[0].cast("a", "b");
  await expectStatuses([200, 200, 200, 404, 404]);
  for (const api of apis) {
    expect([await api.as("a").walk(), await api.walk("/v1/accounts/b/posts")]).toEqual([[], []]);
    expect(await api.as("a").get("/v1/accounts/b")).toMatchObject({
      counts: { followers: 0 },
      viewer: { following: null },
    });
  }
  expect(await b.post("/v1/posts", { text: "After", key: "k" })).toMatchObject({ text: "After" });
});

test("exact: an erased account has no followers, and stays as private as it last was", async () => {
  const [api] = servers;
  const [a, b] = await api.cast("a", "b", "club", "topic");
  for (const id of ["club", "topic"]) await a.put(`/v1/following/${id}`);
  await api.put("/v1/accounts/club", { private: true });
  const inClub = await b.post("/v1/posts", { text: "For members", to: ["club"] });
  const onTopic = await b.post("/v1/posts", { text: "For all", to: ["topic"] });
  async function expectViews(view) {
    for (const server of servers) {
      const statuses = [inClub, onTopic].map(({ id }) => statusOf(server.as("a"), `/v1/posts/${id}`));
      expect({ statuses: await Promise.all(statuses), home: idsOf(await server.as("a").walk()) }).toEqual(view);
    }
  }
  await expectViews({ statuses: [200, 200], home: idsOf([onTopic, inClub]) });

  for (const id of ["club", "topic"]) await api.delete(`/v1/accounts/${id}`);
  await expectViews({ statuses: [404, 200], home: [] });
});
