import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BEST_MODE, createDeployment, launchCli } from "./support/fanline.ts";
import { hasPostgres } from "./support/servers.ts";
import { stopping, testFolder } from "./support/storage.ts";

function files(contents) {
  const folder = testFolder();
  return Object.entries(contents).map(([name, content]) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  });
}

/** With an embedded server running, the commands work through it. With PostgreSQL they work directly. */
function suite(mode) {
  let deployment, server;
  beforeAll(async () => {
    deployment = await createDeployment(mode);
    server = await deployment.start();
  });
  afterAll(() => deployment.stop());

  test("a bad row fails alone, with its line and reason, and can be mended and run again", async () => {
    const [list, failed] = files({ "follows.csv": "follower,followee\na,b\na,a\nbroken\na,c\n", "failed.jsonl": "" });
    const first = await deployment.run(["import", list, "--json", "--failed", failed]);
    expect(first, first.stderr).toMatchObject({ code: 1, stdout: '{"imported":2,"skipped":1,"failed":1}\n' });
    expect(first.stderr).toContain(`${list}:3: skipped: An account can't follow`);
    expect(first.stderr).toContain(`${list}:4: failed: The row has only 1 of the table's 2 columns.`);
    expect((await server.api.get("/v1/accounts/a")).counts.following).toBe(2);

    const input = readFileSync(failed, "utf8").replace('"unread":"broken"', '"followee":"a"');
    expect(await deployment.run(["import", "-"], { input })).toMatchObject({
      code: 0,
      stdout: "1 imported, 0 skipped, 0 failed.\n",
    });
  });

  test("a row with a rounded or damaged id fails again until it is mended", async () => {
    const [table, lines, failed] = files({
      "follows.csv": "follower,followee\n1.23457E+17,b\n",
      "accounts.jsonl": Buffer.from('{"record":"account","id":"zo\xeb"}', "latin1"),
      "failed.jsonl": "",
    });
    const none = { code: 1, stdout: "0 imported, 0 skipped, 2 failed.\n" };
    expect(await deployment.run(["import", table, lines, "--failed", failed])).toMatchObject(none);
    expect(await deployment.run(["import", failed])).toMatchObject(none);
  });

  test("an account whose row can't even be read is not made public by its posts", async () => {
    const lines = [
      '{"record":"account","id":"comma","private":true,}',
      '{"data":{"id":7},"id":"l\\u0061tin","name":"\xe9","private":true,"record":"account"}',
      '{"id":"flagged","private":true,}',
      '{"record":"account","id":"open","private":false,}',
      '{"record":"post","id":"other","private":true,}',
      ...["comma", "latin", "flagged", "cut", "open", "other"].map((author) =>
        JSON.stringify({ record: "post", author, text: author }),
      ),
      '{"record":"account","id":"cut","na',
    ];
    const paths = files({ "all.jsonl": Buffer.from(lines.join("\n"), "latin1") });
    const { stdout } = await deployment.run([
      "import",
      ...paths,
      "--tenant",
      "unread",
      "--record",
      "account",
      "--json",
    ]);
    expect(JSON.parse(stdout)).toEqual({ imported: 6, skipped: 0, failed: 6 });
    const accounts = ["comma", "latin", "flagged", "cut", "open", "other"];
    const found = await server.api.tenant("unread").post("/v1/lookup", { accounts });
    expect(found.accounts.map((each) => each.private)).toEqual([true, true, true, true, false, false]);
  });

  test("several files are one import, and export gives it back", async () => {
    const paths = files({
      "likes.csv.gz": gzipSync("account,post_author,post_key,kind\nbo,ada,p1,like\n"),
      "posts.tsv": "user\tkey\ttext\tcreated_at\nada\tp1\tHello\t03/04/2024\n",
    });
    const flags = ["--tenant", "zoë", "--map", "user=author", "--date-order", "dmy"];
    expect(await deployment.run(["import", ...paths, ...flags])).toMatchObject({ code: 0, stderr: "" });
    const { stdout } = await deployment.run(["export", "--tenant", "zoë"]);
    expect(stdout.trim().split("\n").map(JSON.parse).slice(2)).toMatchObject([
      { record: "post", key: "p1", createdAt: "2024-04-03T00:00:00.000Z" },
      { record: "reaction", account: "bo" },
    ]);
  });

  test("a truncated file changes nothing, not even by the good file before it", async () => {
    const paths = files({ "good.csv": "id\nada\n", "cut.gz": gzipSync("id\nbo\n").subarray(0, -4) });
    const { code, stderr } = await deployment.run(["import", ...paths, "--tenant", "cut"]);
    expect([code, stderr]).toEqual([1, `fanline: ${paths[1]}: The file is truncated: its gzip data ends early.\n`]);
    expect((await server.api.tenant("cut").send("GET", "/v1/accounts/ada")).status).toBe(404);
  });

  test("over HTTP, the body is the file, and only the server key may send one", async () => {
    const send = async (query, body, { headers } = server.api.tenant("http")) => {
      const response = await fetch(`${server.url}/v1/admin/import?${query}`, { method: "POST", headers, body });
      return [response.status, await response.json()];
    };
    expect(await send("columns=follower,followee", gzipSync("1 2\n3\n"))).toMatchObject([
      200,
      { imported: 1, skipped: 0, failed: 1, notices: [{ line: 2, outcome: "failed" }] },
    ]);
    expect(await send("", "")).toMatchObject([200, { imported: 0, skipped: 0, failed: 0 }]);
    expect(await send("", "1 2\n".repeat(500_000))).toMatchObject([
      400,
      { detail: expect.stringContaining("--columns") },
    ]);
    expect(await send("", "x".repeat(20_000_000))).toMatchObject([413, { code: "body_too_large" }]);
    expect(await send("bundle=true", "{}\n")).toMatchObject([400, { detail: expect.stringContaining("bundle") }]);
    expect(await send("", "id\nada\n", await server.api.user())).toMatchObject([403, {}]);
  });
}

describe("commands, through an embedded server", () => suite("embedded"));
describe.skipIf(!hasPostgres)("commands, on PostgreSQL", () => suite("postgres"));

test("refuses what can't work before it starts", async () => {
  const [list] = files({ "list.csv": "id\nada\n" });
  const settings = { dataDir: join(testFolder(), "data") };
  const refusals = [
    [[`${list}.missing`], /there is no such file/],
    [[list, "--failed", list], /would overwrite/],
    [[list, "--record", "friend"], /must be one of/],
  ];
  for (const [args, message] of refusals) {
    const outcome = await launchCli(["import", ...args], settings).exited;
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  }
  expect(readFileSync(list, "utf8")).toBe("id\nada\n");
});

test.skipIf(!hasPostgres)("once: an import that is killed half-way finishes when it is run again", async () => {
  const deployment = stopping(await createDeployment(BEST_MODE));
  const { api, engine } = await deployment.start();
  const POSTS = 20_000;
  const records = Array.from({ length: POSTS }, (_, n) => [
    { record: "follow", follower: `u${n % 200}`, followee: `v${Math.floor(n / 200)}` },
    { record: "post", author: `v${n % 100}`, text: `${n}`, key: n % 2 ? `p${n}` : undefined, to: ["all"] },
  ]).flat();
  const [file] = files({ "big.jsonl": records.map((record) => JSON.stringify(record)).join("\n") });
  const count = async (table) => (await engine.database.query(`select count(*)::int from fanline.${table}`))[0].count;

  const { child, exited } = launchCli(["import", file], deployment.settings);
  await expect.poll(() => count("posts"), { interval: 5, timeout: 90_000 }).toBeGreaterThan(0);
  child.kill("SIGKILL");
  await exited;
  expect(await count("posts")).toBeLessThan(POSTS);

  const { imported, skipped, failed } = JSON.parse((await deployment.run(["import", file, "--json"])).stdout);
  expect([imported + skipped, failed]).toEqual([records.length, 0]);
  expect([await count("posts"), await count("follows")]).toEqual([POSTS, POSTS]);
  expect((await api.get("/v1/accounts/v7")).counts.followers).toBe(200);
  const { items } = await api.get("/v1/accounts/all/posts", { limit: 3 });
  expect(items.map(({ text }) => text)).toEqual(["19999", "19998", "19997"]);
});
