/**
 * Which server holds which key. Until a Cluster says otherwise, that is the one in the URL, so a lone server needs no
 * case of its own. The map may be stale: a wrong guess is redirected, and a failure refreshes it.
 */
import type { Logger } from "pino";
import { ErrorReply } from "redis";
import { openNode, type RedisNode } from "./node.js";

export interface Topology {
  ownerOf(key: string): RedisNode;
  /** The node at `host:port`, as `from` named it in a redirection. */
  nodeAt(address: string, from: RedisNode): RedisNode;
  assign(slot: number, owner: RedisNode): void;
  /** Asks the Cluster for its map, in the background. */
  refresh(): void;
  close(): void;
}

type Endpoint = [host: Buffer | null, port: number];
type SlotRange = [first: number, last: number, master: Endpoint, ...replicas: Endpoint[]];

const SLOTS = 16_384;
const REFRESH_GAP_MS = 200;

/** CRC-16/XMODEM of the key's {tag}, or else of the whole key. */
export function slotOf(key: string): number {
  let crc = 0;
  for (const byte of Buffer.from(/\{([^}]*)\}/.exec(key)?.[1] || key)) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc % SLOTS;
}

export function createTopology(url: string, logger: Logger): Topology {
  const seed = openNode(url, logger);
  const nodes = new Map([[new URL(url).host, seed]]);
  let owners: RedisNode[] | undefined;
  let refreshing = false;
  let refreshedAtMs = Number.NEGATIVE_INFINITY;
  let turn = 0;
  let closed = false;

  function nodeAt(address: string, from: RedisNode): RedisNode {
    if (closed) return seed;
    const colon = address.lastIndexOf(":");
    const host = address.slice(0, colon);
    const target = new URL(url);
    // An empty host means that of the node which answered.
    const [fromHost] = nodes.entries().find(([, node]) => node === from) ?? [target.host];
    target.host = host === "" ? fromHost : host.includes(":") ? `[${host}]` : host;
    target.port = address.slice(colon + 1);
    const node = nodes.get(target.host) ?? openNode(target.href, logger);
    nodes.set(target.host, node);
    return node;
  }

  function adopt(ranges: SlotRange[], from: RedisNode): void {
    const members = new Set([seed]);
    owners = new Array<RedisNode>(SLOTS).fill(from);
    for (const [first, last, ...endpoints] of ranges) {
      const shard = endpoints.map(([host, port]) => nodeAt(`${host ?? ""}:${port}`, from));
      owners.fill(shard[0] ?? from, first, last + 1);
      for (const node of shard) members.add(node);
    }
    for (const [address, node] of nodes) {
      if (members.has(node) || node === from) continue;
      node.close();
      nodes.delete(address);
    }
  }

  async function refresh(): Promise<void> {
    if (refreshing || performance.now() - refreshedAtMs < REFRESH_GAP_MS) return;
    // Nodes take turns, since one that is cut off from the rest would give the old map for ever.
    const up = [...nodes.values()].filter((node) => !node.isDown);
    const from = up[turn++ % up.length];
    if (!from) return;
    refreshing = true;
    try {
      adopt(await from.send<SlotRange[]>(["CLUSTER", "SLOTS"]), from);
    } catch (error) {
      // A lone server refuses the command. After any other failure, the next call that fails asks another node.
      if (error instanceof ErrorReply) logger.debug(`Redis gave no Cluster map: ${error.message}`);
    } finally {
      refreshing = false;
      refreshedAtMs = performance.now();
    }
  }

  void refresh();
  return {
    ownerOf: (key) => owners?.[slotOf(key)] ?? seed,
    nodeAt,
    assign(slot, owner) {
      owners ??= new Array<RedisNode>(SLOTS).fill(seed);
      owners[slot] = owner;
    },
    refresh: () => void refresh(),
    close() {
      closed = true;
      for (const node of nodes.values()) node.close();
    },
  };
}
