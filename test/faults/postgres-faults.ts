import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../support/processes.ts";
import { eventually, type PostgresServer, postgresProgram, queryOnce } from "../support/servers.ts";
import type { Fault, Stage } from "./stage.ts";

const run = (program: string, ...args: string[]) => runProgram(postgresProgram(program), args);
const headOf = async (url: string) => BigInt((await queryOnce(url, "select max(position) from fanline.log"))[0].max);

function outage(strike: "shutDown" | "kill" | "freeze", mend: "restart" | "thaw"): Fault {
  return async ({ postgres, witness }) => {
    await postgres[strike]();
    await witness("failed");
    await postgres[mend]();
  };
}

/** The steps that the manual gives. */
export function dumpOf(postgres: PostgresServer, databaseUrl: string) {
  const file = join(postgres.dir, "dump");
  const nameIn = (url: string) => new URL(url).pathname.slice(1);
  return {
    backUp: () => run("pg_dump", "--format=custom", "--schema=fanline", "--file", file, databaseUrl),
    async restore() {
      const restored = await postgres.createDatabase();
      await run("pg_restore", "--single-transaction", "--dbname", restored, file);
      await postgres.query(`drop database ${nameIn(databaseUrl)} with (force)`);
      await postgres.query(`alter database ${nameIn(restored)} rename to ${nameIn(databaseUrl)}`);
    },
  };
}

function copyData(from: PostgresServer, to: PostgresServer, ...flags: string[]) {
  return run("pg_basebackup", "-d", from.url, "-D", join(to.dir, "copy"), "--checkpoint=fast", "--no-sync", ...flags);
}

async function restartOnCopy(server: PostgresServer) {
  await server.shutDown();
  rmSync(join(server.dir, "data"), { recursive: true });
  renameSync(join(server.dir, "copy"), join(server.dir, "data"));
  await server.restart();
}

/** Redis and the processes run on throughout, so they remember posts that the database has lost. */
async function goBack(stage: Stage, backUp: () => Promise<unknown>, restore: () => Promise<unknown>) {
  const { workload, databaseUrl, traffic, deliveries } = stage;
  const backup = await workload.timed(backUp);
  await traffic();
  const [{ newest }] = await queryOnce(databaseUrl, "select max(id) newest from fanline.posts");
  await deliveries();
  await workload.restoring(backup, restore);
  assert.deepEqual(await queryOnce(databaseUrl, "select from fanline.posts where id = $1", [newest]), []);
}

export const POSTGRES_FAULTS: Record<string, Fault> = {
  "restart PostgreSQL": outage("shutDown", "restart"),
  "kill PostgreSQL": outage("kill", "restart"),
  "freeze PostgreSQL": outage("freeze", "thaw"),

  async "restore PostgreSQL from a dump"(stage) {
    const { backUp, restore } = dumpOf(stage.postgres, stage.databaseUrl);
    await goBack(stage, backUp, restore);
  },

  async "restore PostgreSQL from a base backup"(stage) {
    const { postgres, standby } = stage;
    await goBack(
      stage,
      () => copyData(postgres, postgres),
      () => restartOnCopy(postgres),
    );
    if (!standby) return;
    // For a while the standby still has the lost writes.
    await stage.recovery();
    await copyData(postgres, standby, "--write-recovery-conf");
    await restartOnCopy(standby);
  },
};

async function replicaInUse({ standbyUrl }: Stage) {
  const sql = "select idx_scan::int from pg_stat_user_tables where relname = 'source_posts'";
  const scans = async () => (await queryOnce(standbyUrl, sql))[0].idx_scan;
  const before = await eventually(scans);
  await eventually(async () => assert((await scans()) > before, "The replica is not being read."));
}

export const REPLICA_FAULTS: Record<string, Fault> = {
  async "stall the replica"(stage) {
    const { standby, standbyUrl, databaseUrl, traffic } = stage;
    await replicaInUse(stage);
    await standby.query("select pg_wal_replay_pause()");
    await traffic();
    const head = await headOf(databaseUrl);
    await traffic();
    assert((await headOf(standbyUrl)) < head);
    await standby.query("select pg_wal_replay_resume()");
  },

  async "freeze the replica"(stage) {
    await replicaInUse(stage);
    stage.standby.freeze();
    await stage.traffic();
    stage.standby.thaw();
  },
};
