/** A fresh Vite + React project, on the packed tarball, whose App is the one in docs/react.md. */
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import react from "@vitejs/plugin-react";
import { build, preview } from "vite";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { hasChromium, launchBrowser, openPage } from "./support/browser.ts";
import { createDeployment } from "./support/fanline.ts";
import { codeOf, createProject, ROOT } from "./support/project.ts";
import { button } from "./support/web-app.ts";

const MAIN = `
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import App from "./App";
createRoot(document.getElementById("root")!).render(<StrictMode><App /></StrictMode>);
`;

const project = createProject({
  module: "esnext",
  moduleResolution: "bundler",
  jsx: "react-jsx",
  types: ["vite/client"],
  skipLibCheck: true,
  noEmit: true,
});
const config = { root: project.dir, configFile: false, logLevel: "silent", plugins: [react()] };
let deployment, fanline, bundle;

/** Packs a copy without its scripts, since `prepare` would rebuild the files that other tests are running. */
async function installTarball() {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  project.write("copy/package.json", JSON.stringify(manifest));
  for (const path of manifest.files.filter((path) => !path.startsWith("!"))) {
    cpSync(join(ROOT, path), join(project.dir, "copy", path), { recursive: true });
  }
  const tarball = (await project.run("npm", ["pack", "./copy", "--silent", "--offline"])).trim();
  mkdirSync(join(project.dir, "node_modules/fanline"), { recursive: true });
  await project.run("tar", ["-xzf", tarball, "-C", "node_modules/fanline", "--strip-components=1"]);
  for (const name of Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })) project.borrow(name);
}

beforeAll(async () => {
  deployment = await createDeployment();
  [fanline] = await Promise.all([deployment.start(), installTarball()]);
  for (const name of ["vite", "react-dom", "@types/react", "@types/react-dom"]) project.borrow(name);
  project.write("index.html", '<div id="root"></div><script type="module" src="/src/main.tsx"></script>');
  project.write("src/main.tsx", MAIN);
  project.write("src/App.tsx", codeOf("react.md"));
  project.write(
    ".env.local",
    `VITE_FANLINE_URL=${fanline.url}\nVITE_FANLINE_TOKEN=${fanline.token({ account: "ada" })}`,
  );
  bundle = await build(config);
});

afterAll(async () => {
  await deployment.stop();
  project.remove();
});

test("it type-checks", async () => {
  expect(await project.compile()).toBe("");
});

test("its bundle holds the client and the hooks, and no server code", () => {
  const origins = bundle.output
    .flatMap(({ moduleIds = [] }) => moduleIds)
    .flatMap((id) => /.*node_modules\/(fanline\/dist\/[^/]+|@[^/]+\/[^/]+|[^/]+)/.exec(id)?.[1] ?? []);
  expect([...new Set(origins)].sort()).toEqual([
    "@tanstack/query-core",
    "@tanstack/react-query",
    "fanline/dist/client",
    "fanline/dist/react",
    "react",
    "react-dom",
    "scheduler",
  ]);
});

test.skipIf(!hasChromium)("from another origin, it shows a live feed, posts and likes", async () => {
  const [ada, bo] = await fanline.api.cast("ada", "bo");
  await ada.put("/v1/following/bo");
  await bo.post("/v1/posts", { text: "First" });
  const [site, browser] = await Promise.all([
    preview({ ...config, preview: { host: "127.0.0.1", port: 0 } }),
    launchBrowser(),
  ]);
  onTestFinished(() => browser.close().then(() => site.close()));
  const { page, faults } = await openPage(browser);
  await page.goto(site.resolvedUrls.local[0]);

  await button(page, "Like 0").click();
  await bo.post("/v1/posts", { text: "Second" });
  await button(page, "Show 1 new").click();
  await page.getByText("Second").waitFor();
  await button(page, "Say hello").click();

  await expect
    .poll(() => page.locator("article p").allTextContents())
    .toEqual(["Hello from my app", "Second", "First"]);
  await expect.poll(async () => (await ada.walk()).map(({ viewer }) => viewer.reactions)).toEqual([[], [], ["like"]]);
  expect(faults).toEqual([]);
});
