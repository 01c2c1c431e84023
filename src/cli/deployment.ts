import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { resolveSettings, type Settings, SetupError } from "../core/settings.js";
import type { Engine } from "../engine.js";
import { CLUSTER, startOrFindServer } from "../postgres/embedded/data-folder.js";
import { hasSchema } from "../postgres/migrate.js";
import { createFanline, createLogger, type Fanline, openDatabase, withServerKey } from "../server.js";
import { settingsIn } from "./settings.js";

export interface Deployment {
  url: string;
  serverKey: string;
  /** Present when the server is the command's own. */
  engine?: Engine;
}

/**
 * What a command may do to the schema: nothing, create it where there is none, or also upgrade it. An upgrade can't be
 * undone, and older versions refuse the result, so it must never be the side effect of a look.
 */
type SchemaRight = "none" | "create" | "upgrade";

/**
 * Gives a command an API to work through: the server that holds the embedded data folder if there is one, and
 * otherwise one of the command's own, on loopback, for as long as it takes.
 */
export async function withDeployment<Result>(
  flags: object,
  work: (deployment: Deployment) => Promise<Result>,
  right: SchemaRight = "none",
): Promise<Result> {
  const given = settingsIn(flags);
  const settings = resolveSettings(given, process.env);
  const { databaseUrl, dataDir } = settings;
  if (right === "none" && !databaseUrl && (await isBlank(settings))) {
    throw new SetupError(
      `There is no Fanline data in ${resolve(dataDir)}. Set FANLINE_DATA_DIR or FANLINE_DATABASE_URL to where it is.`,
    );
  }

  async function start(): Promise<Fanline> {
    const migrate = right === "upgrade" || (right === "create" && (await isBlank(settings)));
    const logLevel = settings.logLevel === "info" ? "warn" : settings.logLevel;
    // It ends with this command, which would cut off any other that worked through it.
    const unshared = { host: "127.0.0.1", port: 0, announce: false };
    return createFanline({ ...given, ...unshared, worker: false, migrate, logLevel });
  }

  const server = await (databaseUrl ? start() : startOrFindServer(dataDir, start, console.error));
  if (typeof server === "string")
    return work({ url: server, serverKey: (await withServerKey(settings)).serverKey[0] as string });
  try {
    return await work(server);
  } finally {
    await server.close();
  }
}

/** Whether Fanline has never stored anything here. Asking creates nothing. */
async function isBlank(settings: Settings): Promise<boolean> {
  if (!settings.databaseUrl) return !existsSync(join(settings.dataDir, CLUSTER));
  const database = await openDatabase(settings, createLogger(settings));
  return !(await hasSchema(database).finally(database.close));
}
