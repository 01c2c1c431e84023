/** Installs the committed package as users do. It needs the npm registry, so it is a command of its own. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { ROOT } from "./support/project.ts";

const scratch = mkdtempSync(join(tmpdir(), "fanline-install-"));
after(() => rmSync(scratch, { recursive: true, force: true }));

const USE_AS_LIBRARY = `
  import { createFanline } from "fanline";
  import { createClient } from "fanline/client";

  const fanline = await createFanline({ port: 0, environment: {} });
  const client = createClient({ url: fanline.url, token: fanline.token({ account: "sample-reader" }) });
  const { items } = await client.feed.get();
  const page = await fetch(fanline.url + "/console");
  console.log(JSON.stringify({ texts: items.map(({ text }) => text), console: page.status }));
  await fanline.close();`;

const RECORDS = [
  { record: "follow", follower: "sample-reader", followee: "sample-author" },
  { record: "post", author: "sample-author", key: "1", text: "Hello" },
];

function run(cwd: string, program: string, ...args: string[]) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("FANLINE_")));
  return execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

function installAndUse(name: string, source: string) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ name, private: true, type: "module" }));
  writeFileSync(join(project, "records.jsonl"), RECORDS.map((record) => JSON.stringify(record)).join("\n"));
  writeFileSync(join(project, "use.js"), USE_AS_LIBRARY);
  run(project, "npm", "install", "--prefer-offline", source);

  const imported = run(project, "node_modules/.bin/fanline", "import", "records.jsonl", "--json");
  assert.deepEqual(JSON.parse(imported), { imported: 2, skipped: 0, failed: 0 });
  assert.deepEqual(JSON.parse(run(project, process.execPath, "use.js")), { texts: ["Hello"], console: 200 });
}

test("works from a git URL", () => installAndUse("from-git", `git+${pathToFileURL(ROOT)}`));

test("works from the tarball of `npm pack`", () => {
  const tarball = run(ROOT, "npm", "pack", "--silent", "--pack-destination", scratch).trim().split("\n").at(-1);
  installAndUse("from-tarball", join(scratch, tarball));
});
