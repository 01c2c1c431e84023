import { readdirSync } from "node:fs";
import { join, parse } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createDeployment, SERVER_KEY } from "./support/fanline.ts";
import { codeOf, createProject, ROOT } from "./support/project.ts";

const GUIDES = readdirSync(join(ROOT, "docs/guides")).map((file) => parse(file).name);
const project = createProject({
  module: "nodenext",
  types: ["node"],
  rootDir: "src",
  outDir: "out",
  skipLibCheck: true,
});
let deployment, fanline;

/** Each line that is expected to be an error proves that a type is the server's own, and has not decayed to `any`. */
const TYPES = `
import { createClient } from "fanline/client";
const client = createClient<{ price: number }>({ url: "", token: "" });
for await (const post of client.feed.get()) post.repostOf?.data.price.toFixed(post.counts.replies);
// @ts-expect-error
client.feed.get({ order: "oldest" });
// @ts-expect-error
client.posts.create({ data: { price: "free" } });
// @ts-expect-error
client.posts.create({ txet: "Hello" });
// @ts-expect-error
(await client.accounts.get("")).counts.likes;
// @ts-expect-error
client.admin;
`;

beforeAll(async () => {
  project.borrow("fanline", ROOT);
  project.borrow("@types/node");
  for (const guide of GUIDES) project.write(`src/${guide}.ts`, codeOf(`guides/${guide}.md`));
  project.write("src/client.ts", codeOf("client.md"));
  project.write("src/types.ts", TYPES);
  deployment = await createDeployment();
  [fanline] = await Promise.all([deployment.start(), project.compile()]);
});

afterAll(async () => {
  await deployment.stop();
  project.remove();
});

test.each(GUIDES)("the guide %s type-checks, and prints what it says", async (guide) => {
  const promised = [...codeOf(`guides/${guide}.md`).matchAll(/\/\/ → (.*)/g)].map(([, line]) => line);
  const env = { FANLINE_URL: fanline.url, FANLINE_SERVER_KEY: SERVER_KEY, FORCE_COLOR: "0" };
  const printed = await project.run(process.execPath, [`out/${guide}.js`], env);
  expect(printed.trimEnd().split("\n")).toEqual(promised);
});
