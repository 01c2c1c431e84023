import { resolveSettings } from "../core/settings.js";
import type { Engine } from "../engine.js";
import { runningServer } from "../postgres/embedded/data-folder.js";
import { createFanline, withServerKey } from "../server.js";
import { settingsIn } from "./settings.js";

export interface Deployment {
  url: string;
  serverKey: string;
  /** Present when the server is the command's own. */
  engine?: Engine;
}

/**
 * Gives a command an API to work through: the server that holds the embedded data folder if there is one, and
 * otherwise one of the command's own, on loopback, for as long as it takes.
 */
export async function withDeployment<Result>(
  flags: object,
  work: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  const given = settingsIn(flags);
  const settings = await withServerKey(resolveSettings(given, process.env));
  const url = settings.databaseUrl ? undefined : await runningServer(settings.dataDir);
  if (url) return work({ url, serverKey: settings.serverKey[0] as string });

  const logLevel = settings.logLevel === "info" ? "warn" : settings.logLevel;
  const own = await createFanline({ ...given, host: "127.0.0.1", port: 0, worker: false, logLevel });
  try {
    return await work(own);
  } finally {
    await own.close();
  }
}
