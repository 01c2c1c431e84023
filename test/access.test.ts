/** Every route, as every kind of caller. Each route gets a tenant of its own, and aims at an account and its post. */
import { subscribe } from "node:diagnostics_channel";
import { Ajv } from "ajv";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bearer, userOf } from "./model/callers.ts";
import { Api, BEST_MODE, createDeployment } from "./support/fanline.ts";

const METRICS_KEY = "sample-metrics-key-for-tests-0123456789";
const SECRET = "only-for-followers";
const scopes = ["post", "react", "follow", "profile"];

/** The columns of the table. The target is private, except for `blocked`. `unscoped` and `follower` follow it. */
const CALLERS = {
  nobody: (api) => new Api(api.url, {}),
  metrics: (api) => bearer(api, METRICS_KEY),
  guest: (api) => userOf(api),
  foreigner: (api) => userOf(api.tenant("elsewhere"), "follower", { scopes }),
  blocked: (api) => userOf(api, "blocked", { scopes }),
  outsider: (api) => userOf(api, "outsider", { scopes }),
  unscoped: (api) => userOf(api, "follower", { scopes: [] }),
  follower: (api) => userOf(api, "follower", { scopes }),
  target: (api) => userOf(api, "target", { scopes }),
  server: (api) => api,
};
const INSIDERS = ["unscoped", "follower", "target", "server"];

const OPEN = "200 200 200 200 200 200 200 200 200 200";
const MONITOR = "401 200 403 403 403 403 403 403 403 200";
const OWN = "401 403 403 200 200 200 200 200 200 400";
const READ_ANY = "401 403 200 404 200 200 200 200 200 200";
const READ_POST = "401 403 404 404 404 404 200 200 200 404";
const READ_LIST = "401 403 404 404 200 404 200 200 200 404";
const EDIT = "401 403 403 404 404 404 403 403 200 400";
const DELETE = "401 403 403 404 404 404 403 403 204 400";
const SHUN = "401 403 403 404 204 204 204 204 400 400";
const UNFOLLOW = "401 403 403 404 204 204 403 204 400 400";
const server = (status) => `401 403 403 403 403 403 403 403 403 ${status}`;

/** For each route: the statuses, and the body and query if it needs them. */
const TABLE = {
  "PUT /v1/accounts/{id}": ["401 403 403 403 403 403 403 403 200 200", () => ({ name: "Sample" })],
  "GET /v1/accounts/{id}": [READ_ANY],
  "DELETE /v1/accounts/{id}": [server(204)],
  "GET /v1/accounts/{id}/posts": [READ_ANY],
  "GET /v1/accounts/{id}/followers": [READ_LIST],
  "GET /v1/accounts/{id}/following": [READ_LIST],
  "PUT /v1/following/{id}": ["401 403 403 404 403 200 403 200 400 400"],
  "DELETE /v1/following/{id}": [UNFOLLOW],
  "GET /v1/follow-requests": [OWN],
  "PUT /v1/followers/{id}": ["401 403 403 404 404 404 403 404 400 400"],
  "DELETE /v1/followers/{id}": [UNFOLLOW],
  "PUT /v1/blocks/{id}": [SHUN],
  "DELETE /v1/blocks/{id}": [SHUN],
  "GET /v1/blocks": [OWN],
  "PUT /v1/mutes/{id}": [SHUN],
  "DELETE /v1/mutes/{id}": [SHUN],
  "GET /v1/mutes": [OWN],
  "POST /v1/posts": ["401 403 403 404 404 404 403 201 201 400", ({ post }) => ({ repostOf: post })],
  "POST /v1/batch": [server(200), () => ({ posts: [{ author: "target", text: "x" }, {}] })],
  "GET /v1/posts/{id}": [READ_POST],
  "PATCH /v1/posts/{id}": [EDIT, () => ({ text: "x" })],
  "DELETE /v1/posts/{id}": [DELETE],
  "GET /v1/accounts/{id}/posts/{key}": [READ_POST],
  "PATCH /v1/accounts/{id}/posts/{key}": [EDIT, () => ({ text: "x" })],
  "DELETE /v1/accounts/{id}/posts/{key}": [DELETE],
  "GET /v1/posts/{id}/replies": [READ_POST],
  "GET /v1/posts/{id}/reposts": [READ_POST],
  "GET /v1/posts/{id}/reactions": [READ_POST],
  "PUT /v1/posts/{id}/reactions/{kind}": ["401 403 403 404 404 404 403 204 204 400"],
  "DELETE /v1/posts/{id}/reactions/{kind}": ["401 403 403 204 204 204 403 204 204 400"],
  "POST /v1/lookup": ["401 403 200 200 200 200 200 200 200 200", ({ id, post }) => ({ accounts: [id], posts: [post] })],
  "PUT /v1/hidden/{postId}": ["401 403 403 404 404 404 204 204 204 400"],
  "DELETE /v1/hidden/{postId}": ["401 403 403 204 204 204 204 204 204 400"],
  "GET /v1/feed": [OWN],
  "GET /v1/feed/new": [OWN, undefined, "?since=0"],
  "GET /v1/feed/markers/{name}": [OWN],
  "PUT /v1/feed/markers/{name}": [OWN, ({ post }) => ({ head: post })],
  "GET /v1/feed/events": [OWN],
  "POST /v1/signals": [
    "401 403 403 204 204 204 204 204 204 400",
    ({ post }) => ({ signals: [{ kind: "click", post }] }),
  ],
  "POST /v1/tokens": [server(200), () => ({ account: "target" })],
  "GET /v1/admin/status": [MONITOR],
  "GET /metrics": [MONITOR],
  "DELETE /v1/admin/posts/{id}": [server(204)],
  "GET /v1/admin/tenants": [server(200)],
  "DELETE /v1/admin/tenants/{id}": [server(204)],
  "GET /v1/admin/jobs": [server(200)],
  "POST /v1/admin/jobs/retry": [server(200)],
  "GET /v1/admin/ranking": [server(200)],
  "PUT /v1/admin/ranking": [server(200)],
  "POST /v1/admin/ranking/train": [server(200)],
  "POST /v1/admin/ranking/evaluate": [server(200)],
  "POST /v1/admin/import": [server(200), () => ({ record: "account", id: "imported" })],
  "GET /v1/admin/export": [server(200)],
  "POST /v1/admin/check": [server(200)],
  "POST /v1/admin/plan": [server(200)],
  "GET /v1/admin/feeds/{id}": [server(200)],
  "GET /v1/admin/feeds/{id}/posts/{post}": [server(200)],
  "GET /healthz": [OPEN],
  "GET /readyz": [OPEN],
};

/** Files and pages that are the same for everyone. */
const STATIC = /^(GET|HEAD) \/(openapi\.json|console\/?|assets\/\*|docs(\/.*)?)$/;
const WITHOUT_CONTENT = ["HEAD /healthz", "HEAD /readyz", "OPTIONS *"];

/** Every route that is given to Fastify, whether or not it is documented. */
const served = [];
subscribe("fastify.initialization", ({ fastify }) =>
  fastify.addHook("onRoute", ({ method, url }) => {
    for (const one of [method].flat()) served.push(`${one} ${url.replace(/:(\w+)/g, "{$1}")}`);
  }),
);

const ajv = new Ajv({ strict: false, validateFormats: false });
let deployment;
let root;
let paths;

beforeAll(async () => {
  deployment = await createDeployment(BEST_MODE, { metricsKey: METRICS_KEY });
  ({ api: root } = await deployment.start({ worker: false }));
  await root.tenant("elsewhere").cast("follower");
  ({ paths } = await new Api(root.url, {}).get("/openapi.json"));
});
afterAll(() => deployment?.stop());

async function populate(api) {
  const [follower] = await api.cast("follower", "outsider", "blocked", "target", "blocker");
  await follower.put("/v1/following/target");
  await api.as("blocker").put("/v1/blocks/blocked");
  await api.put("/v1/accounts/target", { private: true, data: { note: SECRET } });
  const aimAt = async (id) => ({ id, post: (await api.as(id).post("/v1/posts", { text: SECRET, key: "k" })).id });
  const aims = { target: await aimAt("target"), blocker: await aimAt("blocker") };
  await follower.post("/v1/posts", { text: SECRET, replyTo: aims.target.post });
  await follower.put(`/v1/posts/${aims.target.post}/reactions/like`);
  return aims;
}

/** A stream is left as soon as it has begun. */
async function call({ url, headers }, method, path, body) {
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const type = response.headers.get("content-type")?.split(";")[0];
  const text = type === "text/event-stream" ? await response.body.cancel().then(() => "") : await response.text();
  return { status: response.status, type, text };
}

function schemaFaults({ responses }, { status, type, text }) {
  if (status === 204) return responses[204] && text === "" ? null : "204 is not documented";
  const content = Object.entries(responses[status < 300 ? status : "default"]?.content ?? {});
  const schema = content.find(([documented]) => documented.split(";")[0] === type)?.[1].schema;
  if (!schema) return `${status} ${type} is not documented`;
  return ajv.validate(schema, /[/+]json$/.test(type) ? JSON.parse(text) : text) ? null : ajv.errorsText();
}

test("the table has every route of the OpenAPI document", () => {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(Object.keys(TABLE).sort()).toEqual(routes.sort());
});

test("the table has every route that is served, but for the static pages", () => {
  expect(served.filter((route) => !STATIC.test(route)).sort()).toEqual(
    [...Object.keys(TABLE), ...WITHOUT_CONTENT].sort(),
  );
});

/** `tenant` is for the route that names one. */
function callRoute(caller, route, aim, tenant) {
  const [, bodyOf, query = ""] = TABLE[route];
  const [method, template] = route.split(" ");
  const values = { ...aim, postId: aim.post, key: "k", kind: "like", name: "phone" };
  const path = template
    .replace("posts/{id}", `posts/${aim.post}`)
    .replace("tenants/{id}", `tenants/${encodeURIComponent(tenant)}`)
    .replace(/\{(\w+)\}/g, (_, parameter) => values[parameter]);
  return call(caller, method, path + query, bodyOf?.(aim));
}

test.for(Object.keys(TABLE))("sealed: %s answers each caller as it should, and as documented", async (route) => {
  const [method, template] = route.split(" ");
  const api = root.tenant(route);
  const aims = await populate(api);

  const statuses = [];
  for (const [name, callerOf] of Object.entries(CALLERS)) {
    const answer = await callRoute(callerOf(api), route, name === "blocked" ? aims.blocker : aims.target, route);
    statuses.push(answer.status);
    expect(schemaFaults(paths[template][method.toLowerCase()], answer), name).toBeNull();
    if (!INSIDERS.includes(name)) expect(answer.text, name).not.toContain(SECRET);
  }
  expect(statuses.join(" ")).toBe(TABLE[route][0]);
});

test("sealed: on every route, the server key in another tenant reads nothing and changes nothing", async () => {
  const api = root.tenant("home");
  // Its post is public, so nothing but the tenant keeps it from a caller.
  const { blocker } = await populate(api);
  const before = await api.get("/v1/admin/export");

  async function callFromBeside(route) {
    const tenant = `beside ${route}`;
    const foreign = root.tenant(tenant);
    for (const caller of [...(await foreign.cast("follower", blocker.id)), foreign]) {
      const { status, text } = await callRoute(caller, route, blocker, tenant);
      expect(status, route).toBeLessThan(500);
      expect(text, route).not.toContain(SECRET);
    }
  }
  await Promise.all(Object.keys(TABLE).map(callFromBeside));
  expect(await api.get("/v1/admin/export")).toBe(before);
});
