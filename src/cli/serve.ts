import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { resolveSettings } from "../core/settings.js";
import { FolderInUse, startOrFindServer } from "../postgres/embedded/data-folder.js";
import { createFanline, type Fanline } from "../server.js";
import { settingsIn, withSettings } from "./settings.js";
import { closeOnSignal } from "./signals.js";

export function addServe(program: Command): void {
  withSettings(program.command("serve"))
    .description("run the API, the console and a worker")
    .option("--no-worker", "leave fan-out and jobs to other processes")
    .option("--no-migrate", "fail if the schema is out of date")
    .action(async (flags: { worker: boolean; migrate: boolean }) => {
      // Left to itself, V8 lets the heap grow to four times what is live, which with full caches is over a gigabyte.
      setFlagsFromString("--heap-growing-percent=40");
      // While the caches fill, a page's objects live long enough for V8 to make all later ones as old objects. That
      // keeps each page's garbage until a full collection, and costs a third of the speed.
      setFlagsFromString("--no-allocation-site-pretenuring");
      const given = settingsIn(flags);
      const { databaseUrl, dataDir } = resolveSettings(given, process.env);
      const start = (): Promise<Fanline> => createFanline({ ...given, worker: flags.worker, migrate: flags.migrate });
      const server = await (databaseUrl ? start() : startOrFindServer(dataDir, start, console.error));
      if (typeof server === "string") throw new FolderInUse(dataDir);
      const { url, engine, close } = server;
      closeOnSignal(close);
      console.log(`Fanline (${engine.mode}) is listening on ${url}`);
    });
}
