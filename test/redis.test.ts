import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connectRedis } from "../dist/redis/connect.js";
import { joinableScript, script } from "../dist/redis/redis.js";
import { slotOf } from "../dist/redis/topology.js";
import { type Cluster, hasRedis, startCluster, startRedis } from "./support/servers.ts";
import { blockEventLoop, closing, recordLogs, silent, stopping } from "./support/storage.ts";

const echo = script("return { KEYS[1], ARGV[1], 7 }");
const increment = script(
  "for _, key in ipairs(KEYS) do redis.call('INCR', key) end return redis.call('GET', KEYS[1]) + 0",
);
const addTo = joinableScript({
  keys: ["key"],
  args: ["step"],
  body: "if step ~= '0' then return redis.call('INCRBY', key, step) end",
});
const unavailable = { name: "Problem", code: "unavailable" };

describe.skipIf(!hasRedis)("one Redis server", () => {
  test("runs a script from the first moment, and again once Redis has forgotten it", async () => {
    const server = stopping(await startRedis());
    const redis = closing(connectRedis(`${server.url}/3`, silent));
    const bytes = Buffer.from([0, 255, 128]);
    expect(await redis.run(echo, ["key"], [bytes])).toEqual([Buffer.from("key"), bytes, 7]);
    await server.command("SCRIPT", "FLUSH");
    expect(await redis.run(increment, ["key"], [])).toBe(1);
    expect(await server.command("INFO", "keyspace")).toContain("db3:keys=1");
    await expect(redis.run(script("return redis.call('NOPE')"), ["key"], [])).rejects.toMatchObject({ name: "Error" });
  });

  test("joins the calls of one turn, a hundred at a time, and gives each its own reply", async () => {
    const server = stopping(await startRedis());
    const redis = closing(connectRedis(server.url, silent));
    await redis.run(addTo, ["key"], ["1"]);
    await server.command("CONFIG", "RESETSTAT");
    const steps = Array.from({ length: 250 }, (_, step) => step);
    const replies = await Promise.all(steps.map((step) => redis.run(addTo, [`key ${step}`], [String(step)])));
    expect(replies).toEqual([null, ...steps.slice(1)]);
    expect(await server.command("INFO", "commandstats")).toContain("cmdstat_evalsha:calls=3,");
  });

  for (const [fault, mend] of [
    ["kill", "restart"],
    ["freeze", "thaw"],
  ]) {
    test(`available: after ${fault}, calls are refused, on old and new connections, until ${mend}`, async () => {
      const server = stopping(await startRedis());
      const { logger, lines } = recordLogs();
      const early = closing(connectRedis(server.url, logger));
      await early.run(increment, ["key"], []);
      await server[fault]();
      const late = closing(connectRedis(server.url, silent));
      for (const redis of [early, late])
        await expect(redis.run(echo, ["key"], [""])).rejects.toMatchObject(unavailable);
      await expect.poll(() => lines.join()).toContain("Redis is out of reach");
      await server[mend]();
      for (const redis of [early, late]) await expect.poll(() => redis.run(increment, ["key"], [])).toBeGreaterThan(0);
    });
  }

  test("a blocked event loop is not taken for a frozen server", async () => {
    const redis = closing(connectRedis(stopping(await startRedis()).url, silent));
    await redis.run(increment, ["key"], []);
    const call = redis.run(increment, ["key"], []);
    blockEventLoop(1000);
    expect(await call).toBe(2);
  });

  test("a wrong or missing password is named in the log, and never shown", async () => {
    const { url } = stopping(await startRedis({ requirepass: "sample-secret" }));
    for (const wrong of [url.replace("secret", "secret-2"), url.replace(":sample-secret@", "")]) {
      const { logger, lines } = recordLogs();
      await expect(closing(connectRedis(wrong, logger)).run(echo, ["key"], [""])).rejects.toMatchObject(unavailable);
      await expect.poll(() => lines.join()).toContain("password in FANLINE_REDIS_URL");
      expect(lines.join()).not.toContain("sample-secret");
    }
    expect(await closing(connectRedis(url, silent)).run(increment, ["key"], [])).toBe(1);
  });
});

describe.skipIf(!hasRedis)("a Redis Cluster", () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster.stop());

  const keys = Array.from({ length: 30 }, (_, index) => `fanline:{${index}}:count`);
  const incrementAll = (redis) => Promise.all(keys.map((key) => redis.run(increment, [key], [])));

  test("puts keys in the same slots as Redis does", async () => {
    for (const key of ["plain", "a{tag}b", "{}{tag}", "a{{b}}", "a{b", "}{é}", ""]) {
      expect(slotOf(key)).toBe(await cluster.nodes[0].command("CLUSTER", "KEYSLOT", key));
    }
  });

  test("joins only the calls that share a slot, and runs each once", async () => {
    const redis = closing(connectRedis(cluster.url, silent));
    const twice = keys.flatMap((key) => [`${key}:joined`, `${key}:joined`]);
    const addToAll = () => Promise.all(twice.map((key) => redis.run(addTo, [key], ["1"])));
    expect(await addToAll()).toEqual(keys.flatMap(() => [1, 2]));
    expect(await addToAll()).toEqual(keys.flatMap(() => [3, 4]));
  });

  test("is reached through any one node", async () => {
    for (const [index, { url }] of cluster.nodes.entries()) {
      expect(await incrementAll(closing(connectRedis(url, silent)))).toEqual(keys.map(() => index + 1));
    }
  });

  test("runs each script once while its slot moves", async () => {
    const redis = closing(connectRedis(cluster.url, silent));
    const pair = ["{moving}a", "{moving}b"];
    const slot = slotOf(pair[0]);
    const from = await cluster.ownerOf(slot);
    await redis.run(increment, pair, []);
    let straddling: unknown;
    await cluster.moveSlot(
      slot,
      cluster.nodes.find((node) => node !== from),
      async () => {
        for (const key of pair) expect(await redis.run(increment, [key], [])).toBe(2);
        straddling = redis.run(increment, pair, []).catch(() => redis.run(increment, pair, []));
        await expect
          .poll(async () => (await Promise.all(cluster.nodes.map((node) => node.command("INFO", "errorstats")))).join())
          .toContain("TRYAGAIN");
      },
    );
    expect(await straddling).toBe(3);
    expect(await redis.run(increment, pair.toReversed(), [])).toBe(4);
  });

  for (const [shard, fault, mend] of [
    [0, "kill", "restart"],
    [1, "freeze", "thaw"],
  ]) {
    test(`available: after ${fault} of the master in the URL, other shards go on, and its replica takes over`, async () => {
      const master = cluster.nodes[shard];
      const owners = await Promise.all(keys.map((key) => cluster.ownerOf(slotOf(key))));
      const redis = closing(connectRedis(master.url, silent));
      await incrementAll(redis);
      await master[fault]();
      const outcomes = await Promise.allSettled(keys.map((key) => redis.run(increment, [key], [])));
      expect(outcomes.map(({ status }) => status)).toEqual(
        owners.map((owner) => (owner === master ? "rejected" : "fulfilled")),
      );
      await expect.poll(() => incrementAll(redis)).toHaveLength(keys.length);
      await master[mend]();
      await expect.poll(() => master.command("INFO", "replication")).toContain("role:slave");
    });
  }
});
