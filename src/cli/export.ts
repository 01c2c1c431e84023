import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { SetupError } from "../core/settings.js";
import { type ExportOptions, exportText } from "../transfer/export.js";
import { peek } from "../transfer/peek.js";
import { withDeployment } from "./deployment.js";
import { withSettings } from "./settings.js";
import { exportThrough } from "./transfer-client.js";

export function addExport(program: Command): void {
  withSettings(program.command("export"))
    .description("write a tenant's records to standard output, as JSON Lines")
    .option("--tenant <tenant>", "the tenant to export")
    .option("--account <id>", "only this account's own data")
    .action((flags: ExportOptions) =>
      withDeployment(flags, async (deployment) => {
        const { engine } = deployment;
        try {
          const text = engine ? exportText(engine, flags) : exportThrough(deployment, flags);
          const [start, all] = await peek(text, (taken) => taken.length > 0);
          if (start.length === 0)
            console.error("There is nothing to export. Is this the right database or data folder?");
          await pipeline(all, process.stdout);
        } catch (error) {
          const { code, syscall, message } = error as NodeJS.ErrnoException;
          // The reader has had enough, as `head` does.
          if (code === "EPIPE") return;
          throw syscall ? new SetupError(`Can't write the export: ${message}.`) : error;
        }
      }),
    );
}
