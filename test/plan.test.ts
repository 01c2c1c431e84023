import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { resolveSettings } from "../dist/core/settings.js";
import { readEdgeList, readHistogram } from "../dist/planning/files.js";
import { plan } from "../dist/planning/plan.js";
import { Graph, paretoPopulation } from "../dist/planning/population.js";
import { createDeployment, launchCli } from "./support/fanline.ts";
import { stopping } from "./support/storage.ts";

const settings = resolveSettings({}, {});
/** star has 3 followers and bo 2. The last two rows are a repeat and a self-follow. */
const EDGES = "follower,followee\nada,star\nbo,star\ncy,star\nada,bo\ncy,bo\nada,cy\nada,star\nbo,bo\n";

function run(args, input = "") {
  const { child, exited } = launchCli(["plan", ...args]);
  child.stdin.on("error", () => {}).end(input);
  return exited;
}

test("a histogram gives the totals and each threshold's figures", async () => {
  const population = await readHistogram("h", [Buffer.from("Accounts;Followers\r\n90;10\r\n9;100\r\n1;1000\r\n")], {});
  expect(plan(population, { thresholds: [100, 0, 99], active: 0.5 }, settings)).toMatchObject({
    accounts: 100,
    pushWritesPerDay: 1400,
    pullReadsPerDay: 28_000,
    thresholds: [
      { threshold: 0, pulledAccounts: 100, pushWritesPerDay: 0, timelineWritesPerDay: 0, pulledListsPerRead: 28 },
      { threshold: 99, pulledAccounts: 10, pushWritesPerDay: 450, largestBurst: 10, pulledListsPerRead: 19 },
      { threshold: 100, pulledAccounts: 1, timelineWritesPerDay: (1800 + 99) / 4, pulledListsPerReader: null },
    ],
  });
});

test("a graph's figures are those of a plain count, reader by reader", async () => {
  const id = fc.integer({ min: 0, max: 60 }).map(String);
  const property = fc.property(
    fc.array(fc.tuple(id, id), { maxLength: 1500, size: "max" }),
    fc.nat(20),
    (rows, threshold) => {
      const graph = new Graph();
      for (const row of rows) graph.addFollow(...row);
      const edges = [...new Map(rows.filter(([a, b]) => a !== b).map((row) => [String(row), row])).values()];
      fc.pre(edges.length > 0);
      const accounts = [...new Set(edges.flat())];
      const pulled = accounts.filter(
        (a) => threshold === 0 || edges.filter((edge) => edge[1] === a).length > threshold,
      );
      const lists = accounts.map((a) => edges.filter(([from, to]) => from === a && pulled.includes(to)).length);
      lists.sort((a, b) => a - b);

      const result = plan(graph.population(), { thresholds: [threshold] }, settings);
      expect(result.follows).toBe(edges.length);
      expect(result.distribution.reduce((sum, band) => sum + band.accounts, 0)).toBe(accounts.length);
      expect(result.thresholds[0]).toMatchObject({
        pulledAccounts: pulled.length,
        pulledListsPerRead: lists.reduce((a, b) => a + b) / accounts.length,
        pulledListsPerReader: { median: lists[Math.ceil(lists.length / 2) - 1], max: lists.at(-1) },
      });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([1, 7, 1000, 1e6, 1e10])("the Pareto model of %d accounts has that many, on the curve", (accounts) => {
  const result = plan(paretoPopulation(accounts), { thresholds: [99] }, settings);
  expect(result.accounts).toBe(accounts);
  expect(result.thresholds[0].pulledAccounts).toBe(accounts < 200 ? 0 : Math.round(accounts * (5 / 100) ** 1.1));
});

test("no plan has more Redis shards than timelines can spread over", () => {
  const shardsFor = (accounts) =>
    plan({ histogram: [[100, accounts]] }, { thresholds: [1000] }, settings).thresholds[0].redisShards;
  expect([1e7, 1e9].map(shardsFor)).toEqual([5, 64]);
});

test("the recommendation avoids a long burst, and changes the setting only for a real saving", () => {
  const population = {
    histogram: [
      [20, 1e6],
      [5000, 10_000],
      [900_000, 5],
    ],
  };
  const recommended = (thresholds, pullThreshold) =>
    plan(population, { thresholds }, { ...settings, pullThreshold }).recommended.threshold;
  expect(recommended([0, 10_000, 1e6], 0)).toBe(10_000);
  expect(recommended([0, 10_000, 1e6], 1e6)).toBe(10_000);
  expect(recommended([10_000, 20_000], 20_000)).toBe(20_000);
  expect(recommended([1e6, 2e6], 2e6)).toBe(1e6);
});

test("a file that can't be read in full is refused, with the line", async () => {
  const bytes = (text) => [Buffer.from(text)];
  await expect(readHistogram("h", bytes("followers,accounts\n5,1\n1e3,2\n"), {})).rejects.toThrow(/Line 3: .*whole/);
  await expect(readHistogram("h", bytes("followers,accounts\n"), {})).rejects.toThrow("holds no accounts");
  await expect(readEdgeList("e", bytes(`${EDGES}ada\n`), {})).rejects.toThrow("e:10: ");
  await expect(readEdgeList("e", bytes('{"record":"follows"}'), {})).rejects.toThrow('e:1: "record" must be one of');
  await expect(readEdgeList("e", bytes("1 2\n2 3\n"), {})).rejects.toThrow("--columns follower,followee");
});

test("the command plans alike from a file and from the database, and refuses bad flags", async () => {
  const deployment = stopping(await createDeployment());
  const { api, url } = await deployment.start({ worker: false });
  expect(await api.post("/v1/admin/plan")).toMatchObject({ accounts: 0, recommended: { threshold: 10_000 } });
  await fetch(`${url}/v1/admin/import`, { method: "POST", headers: api.headers, body: EDGES });

  const flags = ["--thresholds", "1,2", "--posts-per-day", "2", "--json"];
  const [fromFile, fromDatabase, report, ...refusals] = await Promise.all([
    run(["-", ...flags], gzipSync(EDGES)),
    deployment.run(["plan", ...flags]),
    run(["--accounts", "1000000"]),
    run(["--accounts", "10", "--active", "2"]),
    run(["--accounts", "10", "--histogram", "h.csv"]),
  ]);
  expect(JSON.parse(fromDatabase.stdout)).toEqual(JSON.parse(fromFile.stdout));
  expect(JSON.parse(fromFile.stdout).thresholds).toMatchObject([
    { pulledAccounts: 2, pushWritesPerDay: 2, pulledListsPerReader: { median: 1, max: 2 } },
    { pulledAccounts: 1, pushWritesPerDay: 6, pulledListsPerRead: 0.75 },
  ]);
  expect(report.stdout).toMatch(/ 10,000 +234 .*█.*Recommended: FANLINE_PULL_THRESHOLD=\d+.*One primary runs out/s);
  expect(refusals.map(({ code, stderr }) => [code, stderr])).toEqual([
    [1, 'fanline: "active" in the command must be <= 1.\n'],
    [1, "fanline: Give only one of an edge list, --histogram and --accounts.\n"],
  ]);
});

test("the command's settings apply in place of a running server's, which otherwise stand", async () => {
  const deployment = stopping(await createDeployment("embedded"));
  const { api, url } = await deployment.start({ worker: false, pullThreshold: 7 });
  await fetch(`${url}/v1/admin/import`, { method: "POST", headers: api.headers, body: EDGES });
  const flags = ["--timeline-length", "50", "--pull-threshold", "0", "--json"];
  const plans = await Promise.all([
    run(["-", ...flags], EDGES),
    deployment.run(["plan", ...flags]),
    deployment.run(["plan", "--json"]),
  ]);
  const [fromFile, fromServer, plain] = plans.map(({ stdout }) => JSON.parse(stdout));

  expect(fromServer).toEqual(fromFile);
  expect([fromServer.current, plain.current]).toEqual([0, 7]);
});
