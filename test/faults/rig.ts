/** Two API processes and two workers, on servers of their own that the faults may ruin. */
import { createDeployment } from "../support/fanline.ts";
import { startCluster, startPgBouncer, startPostgres, startRedis, startStandby } from "../support/servers.ts";
import { SETTINGS } from "./workload.ts";

/** `replica` has one Redis and a PostgreSQL standby. `cluster` has a Redis Cluster, and PgBouncer. */
export type Layout = "replica" | "cluster";
export type Rig = Awaited<ReturnType<typeof startRig>>;

export async function startRig(layout: Layout) {
  const postgres = await startPostgres();
  const databaseUrl = await postgres.createDatabase();
  const [redis, standby] = layout === "replica" ? await Promise.all([startRedis(), startStandby(postgres)]) : [];
  const [cluster, pooler] =
    layout === "cluster" ? await Promise.all([startCluster(), startPgBouncer(databaseUrl)]) : [];
  const standbyUrl = standby && new URL(new URL(databaseUrl).pathname, standby.url).href;
  const deployment = await createDeployment("postgres+redis", {
    ...SETTINGS,
    databaseUrl: pooler?.url ?? databaseUrl,
    replicaUrls: standbyUrl,
    redisUrl: (redis ?? cluster).url,
  });

  const processes: Awaited<ReturnType<typeof deployment.spawn>>[] = [];
  async function spawn(args: string[], settings = {}) {
    const started = await deployment.spawn(args, settings);
    processes.push(started);
    return started;
  }
  // One process forgets quickly, so that its caches are being filled whenever a fault strikes.
  const startServer = (index: number) => spawn(["serve", "--no-worker"], index === 0 ? { cacheMegabytes: 1 } : {});
  const startWorker = () => spawn(["worker"]);
  const [servers, workers] = await Promise.all([
    Promise.all([startServer(0), startServer(1)]),
    Promise.all([startWorker(), startWorker()]),
  ]);

  return {
    ...{ postgres, databaseUrl, standby, standbyUrl, redis, cluster, servers, workers, startServer, startWorker },
    /** What each process that ended by itself last wrote. */
    crashes: () => processes.filter(({ child }) => child.exitCode).map(({ output }) => output.stderr.slice(-2000)),
    async stop() {
      await deployment.stop();
      await Promise.all([pooler, standby, postgres, redis, cluster].map((server) => server?.stop()));
    },
  };
}
