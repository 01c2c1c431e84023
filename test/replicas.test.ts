import { describe, expect, test } from "vitest";
import { putAccount } from "../dist/postgres/accounts.js";
import { createCommitter } from "../dist/postgres/committer.js";
import { connectPostgres } from "../dist/postgres/connect.js";
import { statement } from "../dist/postgres/database.js";
import { readBounds } from "../dist/postgres/log.js";
import { migrate } from "../dist/postgres/migrate.js";
import { connectReplicas } from "../dist/postgres/replicas.js";
import { createDeployment } from "./support/fanline.ts";
import { hasPostgres, startPostgres, startStandby } from "./support/servers.ts";
import { closing, recordLogs, silent, stopping } from "./support/storage.ts";

const accounts = statement(
  `select pg_is_in_recovery() replica, array(select id from fanline.accounts order by id) ids`,
);

async function startPair() {
  const primary = stopping(await startPostgres());
  const database = closing(await connectPostgres(primary.url, silent));
  await migrate(database, [putAccount]);
  const standby = stopping(await startStandby(primary));
  return { primary, database, standby };
}

const addAccount = (database, id) => createCommitter(database)(putAccount, { tenant: "default", id, fields: {} });

/** Reads as a process does that has just caught up with `database`. */
function readerOf(database, urls) {
  const replicas = closing(connectReplicas(urls, database, silent));
  return async () => {
    const { head, epoch } = await readBounds(database);
    return (await replicas.readerAt(head, epoch).run(accounts, []))[0];
  };
}

describe.skipIf(!hasPostgres)("a read replica", () => {
  test("exact: answers when it has caught up, and never when stalled, frozen or dead", async () => {
    const { database, standby } = await startPair();
    await expect(connectPostgres(standby.url, silent)).rejects.toThrow("FANLINE_REPLICA_URLS");
    const read = readerOf(database, [standby.url]);
    const faults = [
      [() => standby.query("select pg_wal_replay_pause()"), () => standby.query("select pg_wal_replay_resume()")],
      [standby.freeze, standby.thaw],
      [standby.kill, standby.restart],
    ];
    const ids = [];
    for (const [fault, mend] of faults) {
      await expect.poll(read).toEqual({ replica: true, ids });
      await fault();
      expect((await read()).ids).toEqual(ids);
      ids.push(`account${ids.length}`);
      await addAccount(database, ids.at(-1));
      expect(await read()).toEqual({ replica: false, ids });
      await mend();
    }
    await expect.poll(read).toEqual({ replica: true, ids });
  });

  test("exact: is not used when it is ahead in a history that the primary has lost", async () => {
    const { primary, database, standby } = await startPair();
    const promoted = stopping(await startStandby(primary));
    await promoted.query("select pg_promote()");
    await addAccount(database, "lost");
    await expect.poll(readerOf(database, [standby.url])).toEqual({ replica: true, ids: ["lost"] });

    const read = readerOf(closing(await connectPostgres(promoted.url, silent)), [standby.url]);
    expect(await read()).toEqual({ replica: false, ids: [] });
  });

  test("exact: is not used once it has gone back, after it was seen to have caught up", async () => {
    const { database, standby } = await startPair();
    const read = readerOf(database, [standby.url]);
    await addAccount(database, "ada");
    await expect.poll(read).toEqual({ replica: true, ids: ["ada"] });
    await standby.query("select pg_promote()");
    await standby.query("delete from fanline.accounts; delete from fanline.log where previous > 0");
    expect((await read()).ids).toEqual(["ada"]);
  });

  test("exact: serves a deployment's reads, each straight after a write", async () => {
    const { primary, standby } = await startPair();
    const deployment = stopping(
      await createDeployment("postgres", { databaseUrl: primary.url, replicaUrls: standby.url }),
    );
    const { logger, lines } = recordLogs();
    const [ada, bo] = await (await deployment.start({ logger })).api.cast("ada", "bo");
    await bo.put("/v1/following/ada");
    const texts = [];
    for (let n = 0; n < 40; n++) {
      if (n === 30) await standby.query("select pg_wal_replay_pause()");
      texts.unshift((await ada.post("/v1/posts", { text: `post ${n}` })).text);
      expect((await bo.walk("/v1/feed", { limit: 15 })).map(({ text }) => text)).toEqual(texts);
    }
    expect(await standby.query("select from pg_stat_activity where application_name = 'fanline'")).not.toEqual([]);
    expect(lines.filter((line) => line.includes("passed over") && !line.includes("too long"))).toEqual([]);
  });
});
