import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { adminRoutes } from "../contract/admin-routes.js";
import { Problem } from "../contract/problems.js";
import { resolveSettings, type Settings, SetupError } from "../core/settings.js";
import type { Engine } from "../engine.js";
import { CLUSTER, isKeyedElsewhere, KEY, randomKey, startOrFindServer } from "../postgres/embedded/data-folder.js";
import { hasSchema } from "../postgres/migrate.js";
import { createFanline, createLogger, type Fanline, openDatabase, withServerKey } from "../server.js";
import { callRoute } from "./call-route.js";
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
    // A key that was left in the folder would pass for the server's.
    const needsKey = settings.serverKey.length === 0 && isKeyedElsewhere(dataDir);
    const key = needsKey ? { serverKey: randomKey() } : {};
    return createFanline({ ...given, ...unshared, ...key, worker: false, migrate, logLevel });
  }

  const server = await (databaseUrl ? start() : startOrFindServer(dataDir, start, console.error));
  if (typeof server === "string") return work({ url: server, serverKey: await keyFor(settings, server) });
  await using own = server;
  return await work(own);
}

/** The key that was given, or else the data folder's own. With `url`, the server there must not refuse it. */
export async function keyFor(settings: Settings, url: string | undefined): Promise<string> {
  const { dataDir } = settings;
  const isGiven = settings.serverKey.length > 0;
  const remedy = "Set FANLINE_SERVER_KEY (--server-key) to the key that the server was started with.";
  if (!isGiven && isKeyedElsewhere(dataDir)) {
    throw new SetupError(`The data folder ${resolve(dataDir)} keeps no server key. ${remedy}`);
  }
  const serverKey = (await withServerKey(settings)).serverKey[0] as string;
  if (url && (await refusesKey({ url, serverKey }))) {
    const key = isGiven ? "the key that was given" : `the key in ${resolve(dataDir, KEY)}`;
    throw new SetupError(`The server at ${url}, which holds the data folder, doesn't take ${key}. ${remedy}`);
  }
  return serverKey;
}

/** Any other failure says nothing about the key. */
function refusesKey(deployment: Deployment): Promise<boolean> {
  return callRoute(deployment, adminRoutes.getStatus).then(
    () => false,
    (error: unknown) => error instanceof Problem && error.status === 401,
  );
}

/** Whether Fanline has never stored anything here. Asking creates nothing. */
async function isBlank(settings: Settings): Promise<boolean> {
  if (!settings.databaseUrl) return !existsSync(join(settings.dataDir, CLUSTER));
  const database = await openDatabase(settings, createLogger(settings));
  return !(await hasSchema(database).finally(database.close));
}
