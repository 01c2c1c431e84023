import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { adminRoutes } from "../contract/admin-routes.js";
import { SCOPES } from "../contract/schemas.js";
import { resolveSettings } from "../core/settings.js";
import { DEFAULT_TOKEN_SECONDS, signToken } from "../core/tokens.js";
import { KEY, runningServer } from "../postgres/embedded/data-folder.js";
import { keyFor } from "./deployment.js";
import { flagsOf } from "./flags.js";
import { settingsIn, withSettings } from "./settings.js";

export function addToken(program: Command): void {
  withSettings(program.command("token"))
    .description("print a user token")
    .argument("<account>", "the account's id")
    .option("--tenant <tenant>", "its tenant")
    .option("--scopes <list>", `a comma list of ${SCOPES.join(", ")} (default: all but profile)`)
    .option("--expires-in <seconds>", `how long it lasts (default: ${DEFAULT_TOKEN_SECONDS})`)
    .action(async (account: string, flags: { tenant?: string; scopes?: string; expiresIn?: string }) => {
      const scopes = flags.scopes?.split(",").filter(Boolean);
      const request = flagsOf(adminRoutes.createToken.body, { ...flags, account, scopes });
      const settings = resolveSettings(settingsIn(flags), process.env);
      const keyPath = resolve(settings.dataDir, KEY);
      const usesFolder = settings.serverKey.length === 0;
      const isNewKey = usesFolder && !existsSync(keyPath);
      // A key that is given may be meant for any server.
      const serverKey = await keyFor(settings, usesFolder ? await runningServer(settings.dataDir) : undefined);
      if (isNewKey)
        console.error(`Made a new server key, ${keyPath}. Only a server on that folder will take this token.`);
      console.log(signToken(serverKey, { ...request, tenant: flags.tenant }).token);
    });
}
