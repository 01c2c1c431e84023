/** Starts PGlite on a folder so that a commit is really on disk, which it isn't as PGlite comes. */
import { existsSync, fsyncSync } from "node:fs";
import { mkdir, open, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Extension, PGlite } from "@electric-sql/pglite";
import { AFTER_LOADING, ENGINE_VERSION, loadTemplate } from "./template.js";

/** The parts of Emscripten's file system that its types leave out. */
interface NodeFs {
  stream_ops: { fsync?(stream: { nfd: number; node: { isFolder: boolean } }): number };
  tryFSOperation(operation: () => void): void;
}

const VERSION_FILE = "PGLITE_VERSION";
const SYNCS_AT_ONCE = 16;
/** Windows can't sync a folder, and needn't. */
const SYNCS_FOLDERS = process.platform !== "win32";

const SETTINGS = [
  "fsync=on",
  // Emscripten's fdatasync does nothing at all.
  "wal_sync_method=fsync",
  "max_wal_size=128MB",
  "min_wal_size=32MB",
  "log_min_messages=fatal",
  "log_min_error_statement=panic",
];

const realSync: Extension = {
  name: "real-sync",
  async setup(_engine, options) {
    function addSync(module: { NODEFS: NodeFs }): void {
      module.NODEFS.stream_ops.fsync = ({ nfd, node }) => {
        if (SYNCS_FOLDERS || !node.isFolder) module.NODEFS.tryFSOperation(() => fsyncSync(nfd));
        return 0;
      };
    }
    return { emscriptenOpts: { ...options, preRun: [...options.preRun, addSync] } };
  },
};

async function sync(path: string): Promise<void> {
  const file = await open(path, SYNCS_FOLDERS ? "r" : "r+");
  try {
    if (SYNCS_FOLDERS || (await file.stat()).isFile()) await file.sync();
  } finally {
    await file.close();
  }
}

async function syncTree(folder: string): Promise<void> {
  const names = [".", ...(await readdir(folder, { recursive: true }))].values();
  await Promise.all(
    Array.from({ length: SYNCS_AT_ONCE }, async () => {
      for (const name of names) await sync(join(folder, name));
    }),
  );
}

/** `onFatal` hears of an error that PGlite would swallow, and after which it must not be used. */
export async function startEngine(folder: string, onFatal: (message: string) => void): Promise<PGlite> {
  const start = (loadDataDir?: Blob): Promise<PGlite> =>
    PGlite.create({
      dataDir: folder,
      loadDataDir,
      extensions: { realSync },
      startParams: [
        ...PGlite.defaultStartParams.filter((parameter) => parameter !== "-F"),
        ...SETTINGS.flatMap((setting) => ["-c", setting]),
      ],
      onStderr(line) {
        if (/\b(FATAL|PANIC): |^Aborted\(/.test(line)) onFatal(line);
        return false;
      },
    });

  // While this file exists, the cluster has never been used. Nothing else is ever a reason to remove one.
  const unfinished = `${folder}.unfinished`;
  if (existsSync(folder) && !existsSync(unfinished)) {
    const found = (await readFile(join(folder, VERSION_FILE), "utf8").catch(() => "of an unknown version")).trim();
    if (found === ENGINE_VERSION) return start();
    throw new Error(
      `its data is from PGlite ${found}, and this Fanline has PGlite ${ENGINE_VERSION}. ` +
        "Run `fanline export` with the Fanline that made it, and import that into a new folder",
    );
  }

  await writeFile(unfinished, "");
  await sync(dirname(folder));
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { mode: 0o700 });
  await writeFile(join(folder, VERSION_FILE), `${ENGINE_VERSION}\n`);
  const engine = await start(await loadTemplate());
  await engine.exec(AFTER_LOADING);
  await syncTree(folder);
  await rm(unfinished);
  await sync(dirname(folder));
  return engine;
}
