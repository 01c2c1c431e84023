import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { createClient } from "../client/index.js";
import { SETTINGS, type SettingOptions, SetupError, variableOf } from "../core/settings.js";
import { CLUSTER, serverKeyOf } from "../postgres/embedded/data-folder.js";
import { createFanline, type Fanline } from "../server.js";
import { importRecords } from "../transfer/import.js";
import { startActivity } from "./activity.js";
import { sampleCommunity } from "./community.js";
import { addDemoRoutes } from "./routes.js";

/** The demo hands out tokens to anyone, so it never uses a real deployment's storage, or its keys. */
export const FOREIGN_SETTINGS = ["databaseUrl", "replicaUrls", "redisUrl", "serverKey", "metricsKey"];

/** Marks a data folder as the demo's. It is empty until the sample community is whole. */
const MARK = "demo";
/** Low enough that the sample celebrity's posts are pulled. */
const PULL_THRESHOLD = "2000";

export interface DemoOptions {
  settings: SettingOptions;
  environment: NodeJS.ProcessEnv;
  /** Whether sample accounts go on posting. */
  activity: boolean;
  /** Called before the slow part of a first start. */
  onBuild?(): void;
}

export async function startDemo({ settings, environment, activity, onBuild }: DemoOptions): Promise<Fanline> {
  const dataDir = settings.dataDir || `${resolve(environment.FANLINE_DATA_DIR || SETTINGS.dataDir.fallback)}-demo`;
  const mark = join(dataDir, MARK);
  if (existsSync(join(dataDir, CLUSTER)) && !existsSync(mark)) {
    throw new SetupError(`${resolve(dataDir)} holds data that is not the demo's. Name another with --data-dir.`);
  }
  const serverKey = await serverKeyOf(dataDir);
  const isBuilt = (await readFile(mark, { flag: "a+" })).length > 0;
  if (!isBuilt) onBuild?.();

  const built = Promise.withResolvers<void>();
  const ignored = Object.fromEntries(FOREIGN_SETTINGS.map((name) => [variableOf(name), undefined]));
  const fanline = await createFanline({
    ...settings,
    dataDir,
    environment: { FANLINE_PULL_THRESHOLD: PULL_THRESHOLD, FANLINE_LOG_LEVEL: "warn", ...environment, ...ignored },
    extend: (app) => addDemoRoutes(app, serverKey, built.promise),
  });
  const { url, engine } = fanline;

  try {
    if (!isBuilt) {
      await importRecords(engine, sampleCommunity(Date.now(), url));
      await writeFile(mark, "The sample community is built. Remove this folder to start afresh.\n");
    }
  } catch (error) {
    await fanline.close();
    throw error;
  }
  built.resolve();

  const running = activity
    ? startActivity(createClient({ url, serverKey, retries: 0 }), url, engine.logger)
    : undefined;
  return {
    ...fanline,
    async close() {
      await running?.stop();
      await fanline.close();
    },
  };
}
