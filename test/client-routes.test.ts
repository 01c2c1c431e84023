import { gzipSync } from "node:zlib";
import { createClient } from "fanline/client";
import { build } from "vite";
import { expect, test } from "vitest";

const tables = import.meta.glob("../src/contract/*-routes.ts", { eager: true });
const routes = Object.values(tables)
  .flatMap((module) => Object.entries(module))
  .filter(([name]) => name.endsWith("Routes"))
  .flatMap(([, table]) => Object.values(table));

function methodsOf(object) {
  return Object.values(object).flatMap((value) => (typeof value === "function" ? [value] : methodsOf(value)));
}

test("every route has a method, and every method a route", async () => {
  const requested = new Set();
  const fetch = async (url, { method }) => {
    requested.add(`${method} ${new URL(url).pathname}`);
    return Response.json({ code: "forbidden", detail: "No." }, { status: 403 });
  };
  const { as: _, tenant: __, ...client } = createClient({ url: "http://127.0.0.1", serverKey: "key", fetch });

  for (const method of methodsOf(client)) {
    for (const args of [["id", "id"], [{ author: "id", key: "id", since: "0", onNew() {} }], [[]]]) {
      // Arguments of the wrong shape for this method are refused before any request.
      const result = await (async () => method(...args))().catch(() => {});
      if (typeof result === "function") result();
    }
  }

  const declared = routes.map(({ method, path }) => `${method} ${path.replace(/:\w+/g, "id")}`);
  await expect.poll(() => [...requested].sort(), { timeout: 2000 }).toEqual(declared.sort());
});

test("the client is under 6 KB gzipped, and holds nothing but itself", async () => {
  const { output } = await build({
    configFile: false,
    logLevel: "silent",
    build: { write: false, rolldownOptions: { input: "dist/client/index.js", preserveEntrySignatures: "strict" } },
  });

  expect(output).toHaveLength(1);
  expect(output[0].exports.toSorted()).toEqual(["FanlineError", "createClient"]);
  expect(output[0].imports).toEqual([]);
  expect(output[0].moduleIds.filter((id) => !id.includes("/dist/client/"))).toEqual([]);
  expect(gzipSync(output[0].code).length).toBeLessThan(6000);
});
