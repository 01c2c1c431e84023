import type { Command } from "commander";
import { withDeployment } from "./deployment.js";
import { withSettings } from "./settings.js";

export function addMigrate(program: Command): void {
  withSettings(program.command("migrate"))
    .description("create or upgrade the schema")
    // Starting is what migrates, and a server that is running has done so.
    .action((flags: object) => withDeployment(flags, async () => console.log("The schema is up to date.")));
}
