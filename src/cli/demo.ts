import type { Command } from "commander";
import { flagOf, SetupError } from "../core/settings.js";
import { READER } from "../demo/cast.js";
import { FOREIGN_SETTINGS, startDemo } from "../demo/demo.js";
import type { Fanline } from "../server.js";
import { settingsIn, withSettings } from "./settings.js";
import { closeOnSignal } from "./signals.js";

const TOKEN_SECONDS = 7 * 86_400;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

export function addDemo(program: Command): void {
  const command = withSettings(program.command("demo"))
    .description("run a sample community and the web app, embedded, in the folder .fanline-demo")
    .option("--no-activity", "keep the sample accounts from posting")
    .action(async (flags: { activity: boolean }) => {
      const foreign = FOREIGN_SETTINGS.find((name) => name in flags);
      if (foreign) throw new SetupError(`The demo has its own storage and key, so it takes no ${flagOf(foreign)}.`);
      const demo = await startDemo({
        settings: settingsIn(flags),
        environment: process.env,
        activity: flags.activity,
        onBuild: () => console.error("Building the sample community. This happens only once."),
      });
      closeOnSignal(demo.close);
      console.log(welcome(demo));
      if (!LOOPBACK.test(demo.engine.settings.host)) {
        console.error("Anyone who can reach this address can sign in as a sample account.");
      }
    });
  for (const option of command.options) option.hideHelp(FOREIGN_SETTINGS.includes(option.attributeName()));
}

function welcome({ url, token, engine }: Fanline): string {
  return `The Fanline demo is at ${url}

  API reference  ${url}/docs
  Console        ${url}/console
  Server key     in the file server-key, in ${engine.settings.dataDir}

Read a feed as ${READER}:

  curl -H "Authorization: Bearer ${token({ account: READER, expiresIn: TOKEN_SECONDS })}" "${url}/v1/feed?limit=2"
`;
}
