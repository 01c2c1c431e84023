/** Real follow graphs, as edge lists of accounts numbered from 0. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Lab, Site } from "./lab.ts";
import { needed } from "./scenario.ts";
import type { Follow, Workload } from "./workloads.ts";

const SLASHDOT_ACCOUNTS = 82_168;

function edgesIn(text: string): Follow[] {
  const edges = Array.from(text.matchAll(/^(\d+)\s+(\d+)/gm), ([, from, to]): Follow => [Number(from), Number(to)]);
  return edges.filter(([from, to]) => from !== to);
}

/** At a smaller scale, the graph among its first accounts. */
export function slashdotGraph(lab: Lab, postsPerAccount: number): Workload {
  const accounts = Math.min(SLASHDOT_ACCOUNTS, lab.sized(SLASHDOT_ACCOUNTS));
  const all = edgesIn(gunzipSync(readFileSync(needed(lab.options.slashdot, "--slashdot"))).toString());
  const edges = all.filter(([from, to]) => from < accounts && to < accounts);
  return { name: `slashdot_${postsPerAccount}`, accounts, posts: accounts * postsPerAccount, follows: () => edges };
}

/** Its edges are friendships, so each is a follow both ways. */
export function reed98Graph(lab: Lab): Workload {
  const friends = edgesIn(readFileSync(needed(lab.options.reed98, "--reed98"), "utf8"));
  const edges = friends.flatMap(([one, other]): Follow[] => [
    [one, other],
    [other, one],
  ]);
  return { name: "reed98", accounts: new Set(friends.flat()).size, posts: 0, follows: () => edges };
}

/** `prefix` makes the accounts new ones. */
export function writeEdgeList(lab: Lab, { follows }: Workload, prefix = ""): string {
  const path = join(lab.folder(), "follows.txt");
  writeFileSync(path, Array.from(follows(), ([from, to]) => `${prefix}${from} ${prefix}${to}\n`).join(""));
  return path;
}

export async function importEdgeList(site: Site, path: string): Promise<void> {
  await site.run(["import", path, "--columns", "follower,followee"]);
}
