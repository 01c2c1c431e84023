import type { Command } from "commander";
import { type Deployment, withDeployment } from "./deployment.js";
import { withSettings } from "./settings.js";

/** Starting the command's own server is what migrates. One that was already running may be of another version. */
async function report({ engine, url }: Deployment): Promise<void> {
  console.log(
    engine
      ? "The schema is up to date."
      : `Nothing was done: the server at ${url} holds the data folder, and keeps the schema at its own version. ` +
          "To upgrade, stop it and start this version.",
  );
}

export function addMigrate(program: Command): void {
  withSettings(program.command("migrate"))
    .description("create or upgrade the schema")
    .action((flags: object) => withDeployment(flags, report, "upgrade"));
}
