/** The only place that opens connections and wires the parts together. */
import type { RequestListener } from "node:http";
import type { FastifyInstance } from "fastify";
import { type Logger, pino } from "pino";
import { Caches } from "./cache/caches.js";
import { LogFollower } from "./cache/log-follower.js";
import type { FanlineRecord, ImportCounts } from "./contract/records.js";
import { Cursors } from "./core/cursors.js";
import { FairQueue } from "./core/fair-queue.js";
import { resolveSettings, type SettingOptions, type Settings } from "./core/settings.js";
import { signToken, type TokenRequest } from "./core/tokens.js";
import { type Engine, Tally } from "./engine.js";
import { startLive } from "./feeds/live.js";
import { createRanker } from "./feeds/ranked/ranker.js";
import { listen } from "./http/listener.js";
import { startWorker } from "./jobs/worker.js";
import { createCommitter } from "./postgres/committer.js";
import { connectPostgres } from "./postgres/connect.js";
import type { Database } from "./postgres/database.js";
import { announceServer, serverKeyOf } from "./postgres/embedded/data-folder.js";
import { openEmbedded } from "./postgres/embedded/open.js";
import { checkSchema, migrate } from "./postgres/migrate.js";
import { connectReplicas } from "./postgres/replicas.js";
import { WRITES } from "./postgres/writes.js";
import type { Scorer } from "./ranking/scorers.js";
import { createMemoryStore } from "./timelines/memory-store.js";
import { createRedisStore } from "./timelines/redis-store.js";
import { type ExportOptions, exportRecords } from "./transfer/export.js";
import { type ImportOptions, importRecords } from "./transfer/import.js";

export interface FanlineOptions extends SettingOptions {
  /** With false, no port is opened: pass requests to `handler` from a server of your own. */
  listen?: boolean;
  /** With false, fan-out and jobs are left to other processes. */
  worker?: boolean;
  /** With false, a schema that is out of date is an error. */
  migrate?: boolean;
  /** Where settings that are not given here come from. By default, `process.env`. */
  environment?: NodeJS.ProcessEnv;
  logger?: Logger;
  /** Orders the ranked feed in place of the formula and the learned model. */
  scorer?: Scorer;
  /** Adds routes or hooks of your own. */
  extend?(app: FastifyInstance): void | Promise<void>;
  /** @internal With false, commands on the same data folder don't work through this server. */
  announce?: boolean;
}

export interface Fanline extends AsyncDisposable {
  /** Empty with `listen: false`. */
  url: string;
  serverKey: string;
  handler: RequestListener;
  /** Signs a user token. */
  token(request: TokenRequest): string;
  /** Adds records in the import format. */
  import(records: Iterable<unknown> | AsyncIterable<unknown>, options?: ImportOptions): Promise<ImportCounts>;
  export(options?: ExportOptions): AsyncIterable<FanlineRecord>;
  /** Finishes the requests in progress, and then closes everything. `await using` does the same. */
  close(): Promise<void>;
  /** @internal */
  engine: Engine;
}

/** Feeds from SQL take only part of the connections, so that the log and the writes always have some. */
const SCAN_LIMITS = { running: 6, waiting: 2000, waitingPerOwner: 256 };

export async function createFanline(options: FanlineOptions = {}): Promise<Fanline> {
  const {
    listen: listens = true,
    worker = true,
    migrate: migrates = true,
    environment = process.env,
    logger: givenLogger,
    scorer,
    extend,
    announce = true,
    ...given
  } = options;
  const settings = await withServerKey(resolveSettings(given, environment));
  const logger = givenLogger ?? createLogger(settings);

  // If the start fails, this closes what it had opened.
  await using opening = new AsyncDisposableStack();
  const listener = listens ? await listen(settings) : undefined;
  if (listener) opening.defer(listener.drain);
  // The HTTP libraries load while the database opens, which takes the embedded engine about as long.
  const [engine, { createApp }] = await Promise.all([
    openEngine(settings, logger, migrates, opening),
    import("./http/app.js"),
  ]);
  if (worker) opening.defer(startWorker(engine).stop);
  const ranker = createRanker(engine, { scorer });
  opening.defer(ranker.close);
  const live = startLive(engine);
  // Streams never finish by themselves, so they are ended for the drain.
  opening.defer(async () => void (await Promise.all([listener?.drain(), live.stop()])));

  const app = await createApp(engine, { live, ranker });
  await extend?.(app);
  await app.ready();
  listener?.serve(app.routing);
  if (announce && listener && engine.mode === "embedded") await announceServer(settings.dataDir, listener.url);

  const opened = opening.move();
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= opened.disposeAsync());
  const serverKey = settings.serverKey[0] as string;
  return {
    url: listener?.url ?? "",
    serverKey,
    handler: app.routing,
    token: (request) => signToken(serverKey, request).token,
    import: (records, importOptions) => importRecords(engine, records, importOptions),
    export: (exportOptions) => exportRecords(engine, exportOptions),
    close,
    [Symbol.asyncDispose]: close,
    engine,
  };
}

/** An embedded data folder keeps its own key, unless one is given. */
export async function withServerKey(settings: Settings): Promise<Settings> {
  return settings.serverKey.length > 0 ? settings : { ...settings, serverKey: [await serverKeyOf(settings.dataDir)] };
}

/** To standard error, since some commands print their result. */
export function createLogger({ logLevel }: Settings): Logger {
  return pino(
    {
      level: logLevel,
      formatters: { level: (level) => ({ level }) },
      timestamp: pino.stdTimeFunctions.isoTime,
      // A database error's other fields may quote users' text.
      serializers: { err: (error) => ({ message: error?.message, code: error?.code, stack: error?.stack }) },
    },
    process.stderr,
  );
}

export function openDatabase({ databaseUrl, dataDir }: Settings, logger: Logger): Promise<Database> {
  return databaseUrl ? connectPostgres(databaseUrl, logger) : openEmbedded(dataDir, logger);
}

async function openEngine(
  settings: Settings,
  logger: Logger,
  migrates: boolean,
  opening: AsyncDisposableStack,
): Promise<Engine> {
  const { databaseUrl, redisUrl } = settings;
  // The Redis client is slow to load, so it is loaded only where it is used.
  const redis = redisUrl ? (await import("./redis/connect.js")).connectRedis(redisUrl, logger) : undefined;
  opening.defer(() => redis?.close());
  const database = await openDatabase(settings, logger);
  opening.defer(() => database.close());
  await (migrates ? migrate : checkSchema)(database, WRITES);

  const replicas = connectReplicas(settings.replicaUrls, database, logger);
  opening.defer(replicas.close);

  const log = new LogFollower(database);
  const readerAt: Engine["readerAt"] = (position) => replicas.readerAt(position, log.epoch);
  const caches = new Caches(log, readerAt, settings.cacheMegabytes);
  await log.catchUp();

  return {
    mode: redis ? "postgres+redis" : databaseUrl ? "postgres" : "embedded",
    settings,
    logger,
    database,
    readerAt,
    commit: createCommitter(database),
    log,
    caches,
    redis,
    timelines: redis ? createRedisStore(redis, settings) : databaseUrl ? undefined : createMemoryStore(settings),
    scans: new FairQueue(SCAN_LIMITS),
    cursors: new Cursors(settings.serverKey),
    tally: new Tally(),
  };
}
