import { describe, expect, test } from "vitest";
import { createDeployment } from "./support/fanline.ts";
import { hasPostgres, hasRedis } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

/** One account's user token, on each of some processes. */
async function usersOf(processes, settings) {
  const deployment = stopping(await createDeployment("postgres+redis", settings));
  const users = [];
  while (users.length < processes) {
    const { api } = await deployment.start({ worker: false });
    await api.cast("a");
    users.push(await api.user("a"));
  }
  return { users, redis: deployment.redis };
}

/** How many requests, sent to the processes in turn, pass before the first is refused. */
async function allowedOf(users, path = "/v1/accounts/a") {
  let allowed = 0;
  while (allowed < 1000 && (await users[allowed % users.length].send("GET", path)).status !== 429) allowed++;
  return allowed;
}

describe.skipIf(!hasPostgres || !hasRedis)("a rate limit", () => {
  test("is not taken to Redis until a hundredth of it is spent, and that part counts too", async () => {
    const { users, redis } = await usersOf(1, { limitReads: 300 });
    for (let n = 0; n < 3; n++) await users[0].get("/v1/accounts/a");
    expect(await redis.command("KEYS", "fanline:limit:*")).toEqual([]);
    expect(await allowedOf(users)).toBe(297);
  });

  test("is overrun by at most that hundredth on each other process", async () => {
    const { users } = await usersOf(2, { limitReads: 300 });
    expect([await allowedOf([users[0]]), await allowedOf([users[1]])]).toEqual([300, 3]);
  });

  test("is not used up by processes that have each seen a single request", async () => {
    const { users } = await usersOf(4, { limitReads: 99 });
    for (const user of users.slice(1)) await user.get("/v1/accounts/a");
    expect(await allowedOf([users[0]])).toBe(96);
  });

  test("counts requests that are refused as invalid", async () => {
    const { users } = await usersOf(1, { limitReads: 5 });
    expect(await allowedOf(users, "/v1/feed?limit=0")).toBe(5);
  });
});
