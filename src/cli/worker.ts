import type { Command } from "commander";
import { resolveSettings, SetupError } from "../core/settings.js";
import { createFanline } from "../server.js";
import { settingsIn, withSettings } from "./settings.js";
import { closeOnSignal } from "./signals.js";

export function addWorker(program: Command): void {
  withSettings(program.command("worker"))
    .description("run fan-out and jobs alone")
    .option("--no-migrate", "fail if the schema is out of date")
    .action(async (flags: { migrate: boolean }) => {
      const given = settingsIn(flags);
      if (!resolveSettings(given, process.env).databaseUrl) {
        throw new SetupError("A worker of its own needs FANLINE_DATABASE_URL. Embedded, `fanline serve` runs one.");
      }
      const { engine, close } = await createFanline({ ...given, listen: false, migrate: flags.migrate });
      closeOnSignal(close);
      console.log(`Fanline's worker (${engine.mode}) is running`);
    });
}
