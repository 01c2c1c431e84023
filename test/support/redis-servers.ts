import assert from "node:assert/strict";
import { createClient } from "redis";
import { eventually, findProgram, freePort, launch, makeServerDir, required, type Server } from "./processes.ts";

export interface RedisServer extends Server {
  /** Sends one command on a new connection. Nothing is saved unless you send SAVE, which a restart then loads. */
  command<Reply = string>(...args: (string | number)[]): Promise<Reply>;
}

export interface Cluster {
  /** Of one node. */
  url: string;
  /** Three that start as masters, then a replica of each. */
  nodes: RedisServer[];
  /** The master of a slot, as the first node that answers sees it. */
  ownerOf(slot: number): Promise<RedisServer>;
  /** Moves a slot and its keys. `midway` runs when the move has begun and half of the keys have gone. */
  moveSlot(slot: number, to: RedisServer, midway?: () => Promise<void>): Promise<void>;
  stop(): Promise<void>;
}

const program = findProgram("redis-server", "valkey-server");
export const hasRedis = program !== undefined;

const original = createClient({ RESP: 2 });

const SLOTS = 16_384;
const MASTERS = 3;
const COMMAND_MS = 5000;

export async function startRedis(settings: Record<string, string | number> = {}): Promise<RedisServer> {
  const dir = makeServerDir("redis");
  const port = await freePort();
  const url = `redis://${settings.requirepass ? `:${settings.requirepass}@` : ""}127.0.0.1:${port}`;

  async function command<Reply>(...args: (string | number)[]): Promise<Reply> {
    const socket = { reconnectStrategy: false, socketTimeout: COMMAND_MS } as const;
    const client = original.duplicate({ url, socket }).on("error", () => {});
    try {
      await client.connect();
      return await client.sendCommand<Reply>(args.map(String));
    } finally {
      client.destroy();
    }
  }

  const all = { port, bind: "127.0.0.1", save: "", dir, ...settings };
  const args = Object.entries(all).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const server = await launch({
    url,
    port,
    dir,
    program: required(program, "Redis"),
    args,
    ping: () => command("PING"),
  });
  return Object.assign(server, { command });
}

export async function startCluster(): Promise<Cluster> {
  const nodes: RedisServer[] = [];
  for (let index = 0; index < 2 * MASTERS; index++) {
    const busPort = await freePort();
    const node = await startRedis({
      "cluster-enabled": "yes",
      "cluster-port": busPort,
      "cluster-node-timeout": 1500,
      "cluster-require-full-coverage": "no",
      "cluster-replica-validity-factor": 0,
      "cluster-allow-replica-migration": "no",
      "repl-diskless-sync-delay": 0,
    });
    await node.command("CLUSTER", "SET-CONFIG-EPOCH", index + 1);
    for (const other of nodes) await other.command("CLUSTER", "MEET", "127.0.0.1", node.port, busPort);
    nodes.push(node);
  }
  const idOf = (node: RedisServer): Promise<string> => node.command("CLUSTER", "MYID");
  const firstSlot = (shard: number): number => Math.floor((shard * SLOTS) / MASTERS);

  for (const [shard, master] of nodes.slice(0, MASTERS).entries()) {
    const replica = nodes[MASTERS + shard] as RedisServer;
    await master.command("CLUSTER", "ADDSLOTSRANGE", firstSlot(shard), firstSlot(shard + 1) - 1);
    await eventually(async () => replica.command("CLUSTER", "REPLICATE", await idOf(master)));
  }
  for (const node of nodes) {
    await eventually(async () => {
      assert.match(await node.command("CLUSTER", "INFO"), /cluster_state:ok\s+cluster_slots_assigned:16384/);
      assert.equal((await node.command("CLUSTER", "NODES")).match(/slave/g)?.length, MASTERS);
      assert.doesNotMatch(await node.command("INFO", "replication"), /master_link_status:down/);
    });
  }

  async function ownerOf(slot: number): Promise<RedisServer> {
    type Range = [first: number, last: number, master: [host: string, port: number]];
    const ranges = await Promise.any(nodes.map((node) => node.command<Range[]>("CLUSTER", "SLOTS")));
    const port = ranges.find(([first, last]) => first <= slot && slot <= last)?.[2][1];
    return nodes.find((node) => node.port === port) ?? assert.fail(`Slot ${slot} has no master.`);
  }

  async function moveSlot(slot: number, to: RedisServer, midway?: () => Promise<void>): Promise<void> {
    const from = await ownerOf(slot);
    if (from === to) return;
    const countKeys = (): Promise<number> => from.command("CLUSTER", "COUNTKEYSINSLOT", slot);
    async function moveKeys(count: number): Promise<void> {
      const keys = await from.command<string[]>("CLUSTER", "GETKEYSINSLOT", slot, count);
      if (keys.length > 0) await from.command("MIGRATE", "127.0.0.1", to.port, "", 0, COMMAND_MS, "KEYS", ...keys);
    }
    await to.command("CLUSTER", "SETSLOT", slot, "IMPORTING", await idOf(from));
    await from.command("CLUSTER", "SETSLOT", slot, "MIGRATING", await idOf(to));
    await moveKeys(Math.floor((await countKeys()) / 2));
    await midway?.();
    await moveKeys(await countKeys());
    for (const node of [to, from]) await node.command("CLUSTER", "SETSLOT", slot, "NODE", await idOf(to));
  }

  return {
    url: (nodes[0] as RedisServer).url,
    nodes,
    ownerOf,
    moveSlot,
    stop: async () => void (await Promise.all(nodes.map((node) => node.stop()))),
  };
}
