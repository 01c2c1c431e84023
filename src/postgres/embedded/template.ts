/** A PostgreSQL cluster with Fanline's empty tables, as an archive. Making one takes seconds, so the build makes it once for all. */
import { existsSync } from "node:fs";
import { readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { fingerprint, type Transaction } from "../database.js";
import { MIGRATIONS } from "../migrations/index.js";

const require = createRequire(import.meta.url);
const { version } = require(join(require.resolve("@electric-sql/pglite"), "../../package.json"));

/** PGlite opens only folders made by its own major and minor version. */
export const ENGINE_VERSION: string = version.split(".").slice(0, 2).join(".");

/** Named for all that it is made from, so that a stale one is never used. */
const SAVED = join(
  import.meta.dirname,
  `empty-${fingerprint([version, require("pg-boss/package.json").version, ...MIGRATIONS].join())}.tar.gz`,
);

/** Leaves a copy as if it had been migrated just now. */
export const AFTER_LOADING = "update fanline.log set position = fanline.clock_position()";

async function makeTemplate(): Promise<Blob> {
  const engine = await PGlite.create({ initDbStartParams: ["--wal-segsize=4"] });
  // They are two thirds of the files, and their old transaction ids could never be vacuumed.
  for (const name of ["template0", "template1"]) {
    await engine.exec(`alter database ${name} is_template false`);
    await engine.exec(`drop database ${name}`);
  }
  const { applyMissing } = await import("../migrate.js");
  const sql: Omit<Transaction, "copy"> = {
    query: async (text, values) => (await engine.query<never>(text, values)).rows,
    script: async (text) => void (await engine.exec(text)),
  };
  await applyMissing(sql, []);
  const archive = await engine.dumpDataDir("gzip");
  await engine.close();
  return archive;
}

export async function saveTemplate(): Promise<void> {
  if (existsSync(SAVED)) return;
  for (const name of await readdir(import.meta.dirname)) {
    const path = join(import.meta.dirname, name);
    if (name.endsWith(".tar.gz") && path !== SAVED) await rm(path, { force: true });
  }
  const draft = `${SAVED}.${process.pid}`;
  await writeFile(draft, Buffer.from(await (await makeTemplate()).arrayBuffer()));
  await rename(draft, SAVED);
}

export async function loadTemplate(): Promise<Blob> {
  return existsSync(SAVED) ? new Blob([await readFile(SAVED)], { type: "application/gzip" }) : makeTemplate();
}
