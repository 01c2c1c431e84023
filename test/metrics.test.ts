import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { Api, createDeployment, MODES, SERVER_KEY } from "./support/fanline.ts";
import { hasPromtool, promtool, scrape } from "./support/metrics.ts";
import { hasPostgres, hasRedis, queryOnce, startCluster, startPostgres } from "./support/servers.ts";

const METRICS_KEY = "sample-metrics-key-for-tests-0123456789";

describe.for(MODES)("metrics, $mode", ({ mode, available }) => {
  describe.skipIf(!available)("of one server", () => {
    let deployment;
    let api;
    beforeAll(async () => {
      deployment = await createDeployment(mode, { pullThreshold: 1, metricsKey: METRICS_KEY });
      ({ api } = await deployment.start());
    });
    afterAll(() => deployment.stop());

    test("count what was done", async () => {
      const [a, b, c] = await api.cast("a", "b", "c");
      await Promise.all([a.put("/v1/following/b"), a.put("/v1/following/c"), b.put("/v1/following/c")]);
      await a.get("/v1/feed");
      await b.post("/v1/posts", { text: "Pushed" });
      await c.post("/v1/posts", { text: "Pulled" });
      await api.idle();
      await a.get("/v1/feed");
      await a.send("GET", "/v1/feed?limit=0");

      const hasTimelines = mode !== "postgres";
      const metrics = await scrape(api);
      expect(metrics).toMatchObject({
        'fanline_http_requests_total{route="getFeed",status="200"}': 2,
        'fanline_http_requests_total{route="getFeed",status="400"}': 1,
        'fanline_http_request_duration_seconds_count{route="getFeed"}': 3,
        fanline_home_reads_total: 2,
        'fanline_home_reads_using_total{path="sql"}': hasTimelines ? 1 : 2,
        'fanline_home_reads_using_total{path="pulled"}': hasTimelines ? 1 : 0,
        fanline_deliveries_total: hasTimelines ? 1 : 0,
        fanline_queue_pending: 0,
        fanline_postgres_up: 1,
      });
      expect(metrics.fanline_redis_up).toBe(mode === "postgres+redis" ? 1 : undefined);
      expect(metrics['fanline_cache_hits_total{cache="accounts"}']).toBeGreaterThan(0);
      expect(metrics.process_resident_memory_bytes).toBeGreaterThan(0);
      expect(memoryIn(metrics).map(Math.sign)).toEqual(hasTimelines ? [1] : []);
      expect((await scrape(api))['fanline_http_requests_total{route="getFeed",status="200"}']).toBe(2);

      await b.get("/v1/feed", { order: "top" });
      expect(await scrape(api)).toMatchObject({
        fanline_home_reads_total: 3,
        'fanline_home_reads_using_total{path="sql"}': hasTimelines ? 2 : 3,
      });
    });

    test("count open streams", async () => {
      const [reader] = await api.cast("reader");
      const stream = await fetch(`${api.url}/v1/feed/events`, { headers: reader.headers });
      expect((await scrape(api)).fanline_streams).toBe(1);
      await stream.body.cancel();
      await expect.poll(async () => (await scrape(api)).fanline_streams).toBe(0);
    });

    test("need the server key or the metrics key", async () => {
      const callers = [
        new Api(api.url, {}),
        await api.user(),
        new Api(api.url, { authorization: `Bearer ${METRICS_KEY}` }),
      ];
      const answers = await Promise.all(callers.map((caller) => caller.send("GET", "/metrics")));
      expect(answers.map(({ status }) => status)).toEqual([401, 403, 200]);
      expect(answers[2].headers.get("content-type")).toBe("text/plain; version=0.0.4; charset=utf-8");
    });

    test.skipIf(!hasPromtool)("pass promtool's lint", async () => {
      expect(promtool(["check", "metrics"], await api.get("/metrics"))).toMatchObject({ status: 0, stderr: "" });
    });
  });
});

function memoryIn(metrics) {
  return Object.keys(metrics).flatMap((name) =>
    name.startsWith("fanline_timeline_memory_bytes") ? [metrics[name]] : [],
  );
}

describe.skipIf(!hasPostgres || !hasRedis)("a deployment of several processes", () => {
  const started = [];
  const keep = (part) => started.unshift(part) && part;
  afterEach(async () => {
    for (const part of started.splice(0)) await part.stop();
  });

  test("any process reports the backlog and a separate worker's deliveries, but only its own requests", async () => {
    const deployment = keep(await createDeployment("postgres+redis"));
    const [one, other] = [await deployment.start({ worker: false }), await deployment.start({ worker: false })];
    const [a] = await one.api.cast("a");
    await a.get("/v1/feed");
    await a.post("/v1/posts", { text: "Waiting" });
    expect(await scrape(other.api)).toMatchObject({
      fanline_queue_pending: 1,
      fanline_workers: 0,
      fanline_home_reads_total: 0,
    });
    await expect.poll(async () => (await scrape(other.api)).fanline_fanout_lag_seconds).toBeGreaterThan(0);

    await deployment.spawn(["worker"]);
    await one.api.idle();
    expect(await scrape(other.api)).toMatchObject({
      fanline_deliveries_total: 1,
      fanline_workers: 1,
      fanline_fanout_lag_seconds: 0,
    });
  });

  test("memory is reported for each master of a Cluster", async () => {
    const cluster = keep(await startCluster());
    const { api } = await keep(await createDeployment("postgres+redis", { redisUrl: cluster.url })).start();
    await expect.poll(async () => memoryIn(await scrape(api))).toHaveLength(3);
  });

  test.for(["kill", "freeze"])("a scrape answers after a %s of Redis, and of PostgreSQL", async (fault) => {
    const postgres = keep(await startPostgres());
    const deployment = keep(
      await createDeployment("postgres+redis", { databaseUrl: postgres.url, logLevel: "silent" }),
    );
    const { api } = await deployment.start({ worker: false });

    await deployment.redis[fault]();
    expect(await scrape(api)).toMatchObject({ fanline_postgres_up: 1, fanline_redis_up: 0, fanline_queue_pending: 0 });
    await postgres[fault]();
    const metrics = await scrape(api);
    expect(metrics).toMatchObject({ fanline_postgres_up: 0, fanline_redis_up: 0, fanline_home_reads_total: 0 });
    expect(metrics).not.toHaveProperty("fanline_queue_pending");
  });

  test("logs are JSON lines with request ids, and hold no secret and nothing that a user wrote", async () => {
    const postgres = keep(await startPostgres({ password: "sample-password" }));
    const deployment = keep(await createDeployment("postgres+redis", { databaseUrl: postgres.url, logLevel: "debug" }));
    const { api, output, stop } = await deployment.spawn();
    await api.cast("private-name");
    const user = await api.user("private-name");
    const answers = [
      await user.send("POST", "/v1/posts", { text: "private-text", key: "private-key" }),
      await user.send("GET", "/v1/accounts/private-name/posts/private-key"),
      await user.send("GET", "/v1/feed?cursor=private-cursor"),
      await new Api(api.url, { authorization: "Bearer private-guess" }).send("GET", "/v1/feed"),
    ];
    // PostgreSQL quotes the whole row that breaks a constraint.
    await queryOnce(postgres.url, "alter table fanline.posts add check (false) not valid");
    answers.push(await user.send("POST", "/v1/posts", { text: "private-text" }));
    await postgres.kill();
    answers.push(await user.send("GET", "/v1/feed"));
    await stop();

    const lines = output.stderr
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const linesOf = ({ headers }) => lines.filter(({ reqId }) => reqId === headers.get("x-request-id"));
    expect(answers.map((answer) => linesOf(answer).at(-1).status)).toEqual([201, 200, 400, 401, 500, 503]);
    expect(linesOf(answers[4])[0]).toMatchObject({ level: "error", code: "23514" });
    for (const secret of ["private-", "sample-password", SERVER_KEY, user.headers.authorization.slice(-20)]) {
      expect(output.stderr + output.stdout).not.toContain(secret);
    }
  });
});
