/** Looks into a site's Redis. */
import assert from "node:assert/strict";
import { pino } from "pino";
import { MAX_POSITION } from "../../dist/core/positions.js";
import { resolveSettings } from "../../dist/core/settings.js";
import { connectRedis } from "../../dist/redis/connect.js";
import { createRedisStore } from "../../dist/timelines/redis-store.js";
import { eventually, queryOnce, type RedisServer } from "../../test/support/servers.ts";
import type { Site } from "./lab.ts";

/** The ids in each reader's timeline, newest first. It is an error if one has no timeline. */
export async function storedTimelines({ databaseUrl, redis, settings }: Site, readers: string[]): Promise<string[][]> {
  const limits = resolveSettings(settings, {});
  const connection = connectRedis(redis?.url as string, pino({ level: "silent" }));
  const store = createRedisStore(connection, limits);
  try {
    await eventually(() => store.bucket(0));
    const timelines: string[][] = [];
    for (const reader of readers) {
      const [account] = await queryOnce(
        databaseUrl,
        "select number from fanline.accounts where tenant = 1 and id = $1",
        [reader],
      );
      const timeline = await store.fetch(account?.number, MAX_POSITION, limits.timelineLength, { peek: true });
      assert(timeline, `Account ${reader} has no timeline in Redis.`);
      timelines.push(timeline.run.ids.map(String));
    }
    return timelines;
  } finally {
    await connection.close();
  }
}

/** All that Redis has allocated since it started, keys and tables included. */
export async function redisBytes(redis: RedisServer | undefined): Promise<number> {
  const info = (await redis?.command("INFO", "memory")) ?? "";
  const bytesIn = (field: string): number => Number(new RegExp(`^${field}:(\\d+)`, "m").exec(info)?.[1] ?? 0);
  return bytesIn("used_memory") - bytesIn("used_memory_startup") - bytesIn("mem_clients_normal");
}
