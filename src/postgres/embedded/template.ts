/** An empty PostgreSQL cluster, as an archive. Making one takes seconds, so the build makes it once for all. */
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";

const require = createRequire(import.meta.url);
const { version } = require(join(require.resolve("@electric-sql/pglite"), "../../package.json"));

/** PGlite opens only folders made by its own major and minor version. */
export const ENGINE_VERSION: string = version.split(".").slice(0, 2).join(".");

const SAVED = join(import.meta.dirname, `empty-${version}.tar.gz`);

async function makeTemplate(): Promise<Blob> {
  const engine = await PGlite.create({ initDbStartParams: ["--wal-segsize=4"] });
  // They are two thirds of the files, and their old transaction ids could never be vacuumed.
  for (const name of ["template0", "template1"]) {
    await engine.exec(`alter database ${name} is_template false`);
    await engine.exec(`drop database ${name}`);
  }
  const archive = await engine.dumpDataDir("gzip");
  await engine.close();
  return archive;
}

export async function saveTemplate(): Promise<void> {
  if (existsSync(SAVED)) return;
  const draft = `${SAVED}.${process.pid}`;
  await writeFile(draft, Buffer.from(await (await makeTemplate()).arrayBuffer()));
  await rename(draft, SAVED);
}

export async function loadTemplate(): Promise<Blob> {
  return existsSync(SAVED) ? new Blob([await readFile(SAVED)], { type: "application/gzip" }) : makeTemplate();
}
