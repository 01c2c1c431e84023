import type { Command } from "commander";
import { adminRoutes } from "../contract/admin-routes.js";
import { SCOPES } from "../contract/schemas.js";
import { checker } from "../contract/validate.js";
import { resolveSettings } from "../core/settings.js";
import { DEFAULT_TOKEN_SECONDS, signToken } from "../core/tokens.js";
import { withServerKey } from "../server.js";
import { settingsIn, withSettings } from "./settings.js";

const checkRequest = checker(adminRoutes.createToken.body, "the command", { fromStrings: true });

export function addToken(program: Command): void {
  withSettings(program.command("token"))
    .description("print a user token")
    .argument("<account>", "the account's id")
    .option("--tenant <tenant>", "its tenant")
    .option("--scopes <list>", `a comma list of ${SCOPES.join(", ")} (default: all but profile)`)
    .option("--expires-in <seconds>", `how long it lasts (default: ${DEFAULT_TOKEN_SECONDS})`)
    .action(async (account: string, flags: { tenant?: string; scopes?: string; expiresIn?: string }) => {
      const request = checkRequest({
        account,
        expiresIn: flags.expiresIn,
        scopes: flags.scopes?.split(",").filter(Boolean),
      });
      const { serverKey } = await withServerKey(resolveSettings(settingsIn(flags), process.env));
      console.log(signToken(serverKey[0] as string, { ...request, tenant: flags.tenant }).token);
    });
}
