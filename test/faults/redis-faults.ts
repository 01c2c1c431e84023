import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { slotOf } from "../../dist/redis/topology.js";
import { eventually, type RedisServer } from "../support/servers.ts";
import type { Fault, Stage } from "./stage.ts";

const EVICTIONS = 6;
const SLOT_MOVES = 3;

const timelinesOn = (node: RedisServer) => node.command<string[]>("KEYS", "fanline:*:timeline:*");

export const REDIS_FAULTS: Record<string, Fault> = {
  async "kill Redis"({ redis, witness }) {
    await redis.kill();
    await witness("degraded", "writes", "pages");
    await redis.restart();
  },

  async "freeze Redis"({ redis, witness }) {
    redis.freeze();
    await witness("degraded", "writes", "pages");
    redis.thaw();
  },

  async "flush Redis"({ redis }) {
    assert((await timelinesOn(redis)).length > 0);
    await redis.command("FLUSHALL");
  },

  async "rewind Redis to a snapshot"({ redis, traffic, deliveries }) {
    await redis.command("SET", "moment", "snapshot");
    await redis.command("SAVE");
    await redis.command("SET", "moment", "later");
    await Promise.all([traffic(), deliveries()]);
    await redis.kill();
    await redis.restart();
    assert.equal(await redis.command("GETDEL", "moment"), "snapshot");
    rmSync(join(redis.dir, "dump.rdb"));
  },

  async "evict random keys"({ redis, random, traffic }) {
    for (const pattern of ["fanline:*:bucket", "fanline:*"]) {
      const keys = await redis.command<string[]>("KEYS", pattern);
      assert(await redis.command("DEL", ...Array.from({ length: EVICTIONS }, () => random.pick(keys))));
      await traffic();
    }
  },

  async "fill Redis, so that it refuses writes"({ redis, traffic }) {
    await redis.command("CONFIG", "RESETSTAT");
    await redis.command("CONFIG", "SET", "maxmemory", 1);
    await traffic();
    await eventually(async () => assert.match(await redis.command("INFO", "errorstats"), /errorstat_OOM/));
    await redis.command("CONFIG", "SET", "maxmemory", 0);
  },
};

/** A slot that holds a timeline, once every replica is ready to take over. */
async function busySlot({ cluster, random }: Stage) {
  for (const node of cluster.nodes) {
    await eventually(async () => {
      const members = await node.command("CLUSTER", "NODES");
      assert.equal(members.match(/slave/g)?.length, cluster.nodes.length / 2);
      assert.doesNotMatch(members + (await node.command("INFO", "replication")), /fail[? ]|master_link_status:down/);
    });
  }
  return slotOf(random.pick((await Promise.all(cluster.nodes.map(timelinesOn))).flat()));
}

function failOver(strike: "kill" | "freeze", mend: "restart" | "thaw"): Fault {
  return async (stage) => {
    const slot = await busySlot(stage);
    const master = await stage.cluster.ownerOf(slot);
    await master[strike]();
    await eventually(async () => assert.notEqual(await stage.cluster.ownerOf(slot), master));
    await stage.recovery();
    await master[mend]();
  };
}

export const CLUSTER_FAULTS: Record<string, Fault> = {
  "kill a Cluster master": failOver("kill", "restart"),
  "freeze a Cluster master until it is replaced": failOver("freeze", "thaw"),

  async "move slots"(stage) {
    const { cluster, traffic } = stage;
    for (let moves = 0; moves < SLOT_MOVES; moves++) {
      const slot = await busySlot(stage);
      const from = await cluster.ownerOf(slot);
      const roles = await Promise.all(cluster.nodes.map((node) => node.command<string[]>("ROLE")));
      const to = cluster.nodes.find((node, index) => roles[index][0] === "master" && node !== from);
      await cluster.moveSlot(slot, to, traffic);
      assert((await to.command<number>("CLUSTER", "COUNTKEYSINSLOT", slot)) > 0);
    }
  },
};
