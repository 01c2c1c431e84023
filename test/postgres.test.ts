import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connectPostgres } from "../dist/postgres/connect.js";
import { type Database, statement, type Transaction } from "../dist/postgres/database.js";
import { openEmbedded } from "../dist/postgres/embedded/open.js";
import { checkSchema, migrate } from "../dist/postgres/migrate.js";
import { MIGRATIONS } from "../dist/postgres/migrations/index.js";
import { write } from "../dist/postgres/write.js";
import {
  createDatabase,
  eventually,
  freePort,
  hasPgBouncer,
  hasPostgres,
  type PostgresServer,
  queryOnce,
  startPgBouncer,
  startPostgres,
  withDatabase,
} from "./support/servers.ts";
import {
  blockEventLoop,
  closing,
  exitOf,
  makeFolder,
  recordLogs,
  removeFolder,
  silent,
  spawnModule,
} from "./support/storage.ts";

const one = statement("select 1 as one");
const noop = write({ name: "noop", fields: "a int", body: "result := to_json(w.a);" });
const unavailable = { name: "Problem", code: "unavailable" };

const engines = {
  embedded: {
    available: true,
    async open(later) {
      const folder = makeFolder();
      later.push(() => removeFolder(folder));
      return openEmbedded(folder, silent);
    },
  },
  "a server": { available: hasPostgres, open: async () => connectPostgres(await createDatabase(), silent) },
  PgBouncer: {
    available: hasPgBouncer,
    async open(later) {
      const pooler = await startPgBouncer(await createDatabase());
      later.push(pooler.stop);
      return connectPostgres(pooler.url, silent);
    },
  },
};

for (const [name, { available, open }] of Object.entries(engines)) {
  describe.skipIf(!available)(`the driver, on ${name}`, () => {
    const later = [];
    let database: Database;
    beforeAll(async () => {
      database = await open(later);
      await database.query("create table notes (id int primary key, body text)");
    });
    afterAll(async () => {
      await database.close();
      for (const undo of later) await undo();
    });
    const bodyOf = async (id) => (await database.query("select body from notes where id = $1", [id]))[0]?.body;

    test("gives exact bigints, Buffers and parsed JSON, and leaves pg's own parsers alone", async () => {
      const big = 2n ** 62n + 1n;
      const text = `select $1::bigint id, $2::bigint[] ids, $3::bytea bytes, '{"a":[1]}'::json data`;
      const values = [big, [big, null, -big], Buffer.from([0, 255])];
      const rows = [{ id: big, ids: values[1], bytes: values[2], data: { a: [1] } }];
      expect(await database.run(statement(text), values)).toEqual(rows);
      expect(await database.query(text, values)).toEqual(rows);
      expect(pg.types.getTypeParser(20)("5")).toBe("5");
    });

    test("gives each of many concurrent calls its own answer or error", async () => {
      const divide = statement("select 1000 / $1::int as quotient");
      const divisors = Array.from({ length: 300 }, (_, index) => index % 7);
      const answers = divisors.map((by) =>
        database.run(divide, [by]).then(
          ([row]) => row.quotient,
          (error) => error.code,
        ),
      );
      expect(await Promise.all(answers)).toEqual(divisors.map((by) => (by === 0 ? "22012" : Math.floor(1000 / by))));
    });

    test("plans requests for index scans, and keeps that from all other work", async () => {
      const text = "select current_setting('enable_seqscan') seqscan";
      expect(await database.run(statement(text), [])).toEqual([{ seqscan: name === "PgBouncer" ? "on" : "off" }]);
      expect(await database.query(text)).toEqual([{ seqscan: "on" }]);
    });

    test("a rollback takes no other caller's write with it", async () => {
      let other: unknown;
      const failed = database.transaction(async (sql) => {
        await sql.query("insert into notes values (1, 'undone')");
        other = database.run(statement("insert into notes values (2, 'kept')"), []);
        await sleep(50);
        throw new Error("changed my mind");
      });
      await expect(failed).rejects.toThrow("changed my mind");
      await other;
      expect([await bodyOf(1), await bodyOf(2)]).toEqual([undefined, "kept"]);
    });

    test("never reports a commit that was a rollback, nor runs a statement after the end", async () => {
      let leaked: Transaction;
      const swallowing = database.transaction(async (sql) => {
        leaked = sql;
        await sql.query("select 1 / 0").catch(() => {});
      });
      await expect(swallowing).rejects.toThrow("rolled back");
      await expect(leaked.query("select")).rejects.toThrow("has ended");
    });

    test("a snapshot is read-only", async () => {
      const writing = database.transaction((sql) => sql.query("delete from notes"), { snapshot: true });
      await expect(writing).rejects.toThrow("read-only");
    });

    test("copies rows in, and survives a bad row or table", async () => {
      const copy = (target, rows) => database.transaction((sql) => sql.copy(target, Buffer.from(rows)));
      const rows = Array.from({ length: 50_000 }, (_, index) => `${1000 + index}\tnote ✓\\t${index}\n`).join("");
      await expect(copy("notes", `bad\trow\n${rows}`)).rejects.toMatchObject({ code: "22P02" });
      await expect(copy("missing", rows)).rejects.toMatchObject({ code: "42P01" });
      await copy("notes", "");
      await copy("notes (id, body)", rows);
      expect(await bodyOf(50_999)).toBe("note ✓\t49999");
    });

    test("migrates once, and installs a write that is new", async () => {
      await database.query("drop schema if exists fanline cascade");
      await expect(checkSchema(database, [])).rejects.toThrow("fanline migrate");
      expect(await migrate(database, [])).toBe(MIGRATIONS.length);
      await expect(checkSchema(database, [noop])).rejects.toThrow("fanline migrate");
      expect(await migrate(database, [noop])).toBe(0);
      await checkSchema(database, [noop]);
      expect(await database.run(noop.call, ['[{"a":7}]', 1])).toEqual([{ results: [7] }]);
    });
  });
}

describe.skipIf(!hasPostgres)("migrations", () => {
  test("several processes may start at once, and all that they make is in the schema fanline", async () => {
    const url = await createDatabase();
    const source = `
      const { connectPostgres } = await load("postgres/connect.js");
      const { migrate } = await load("postgres/migrate.js");
      const database = await connectPostgres(${JSON.stringify(url)}, console);
      console.log(await migrate(database, []));
      await database.close();`;
    const outputs = await Promise.all([1, 2, 3, 4].map(() => exitOf(spawnModule(source))));
    expect(outputs.sort()).toEqual(["0\n", "0\n", "0\n", `${MIGRATIONS.length}\n`]);
    expect(await queryOnce(url, "select relname from pg_class where relnamespace = 'public'::regnamespace")).toEqual(
      [],
    );
  });

  test("a failure leaves nothing half-made, and a newer database is refused", async () => {
    const database = closing(await connectPostgres(await createDatabase(), silent));
    await expect(migrate(database, [{ ...noop, definition: "not sql" }])).rejects.toThrow("syntax");
    expect(await database.query("select from pg_namespace where nspname = 'fanline'")).toEqual([]);
    await migrate(database, []);
    await database.query("update fanline.version set version = 1");
    await expect(migrate(database, [])).rejects.toThrow("queue's tables are version 1,");
    await database.query("insert into fanline.migrations values (9999)");
    await expect(migrate(database, [])).rejects.toThrow("Upgrade Fanline");
    await expect(checkSchema(database, [])).rejects.toThrow("Upgrade Fanline");
  });

  test("a role needs no more than to own the schema", async () => {
    const url = await createDatabase();
    const role = `role_${new URL(url).pathname.slice(1)}`;
    await queryOnce(url, `create role ${role} login`);
    const database = closing(await connectPostgres(url.replace("//postgres", `//${role}`), silent));
    await expect(migrate(database, [])).rejects.toMatchObject({
      name: "SetupError",
      message: expect.stringContaining("permission denied"),
    });
    await queryOnce(url, `create schema fanline authorization ${role}`);
    expect(await migrate(database, [noop])).toBe(MIGRATIONS.length);
  });
});

describe.skipIf(!hasPostgres)("a server that fails", () => {
  const password = "sample-secret";
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres({ password });
  });
  afterAll(() => server.stop());
  const recovers = (database) => expect.poll(() => database.run(one, [])).toEqual([{ one: 1 }]);

  test("is named at start-up, with the cause and without the password", async () => {
    await server.query("create database latin encoding 'LATIN1' template template0");
    const causes = {
      "was refused": server.url.replace(String(server.port), String(await freePort())),
      "password authentication failed": server.url.replace(password, `${password}-wrong`),
      "asks for a password": server.url.replace(`:${password}`, ""),
      '"missing" does not exist': withDatabase(server.url, "missing"),
      "this one's is LATIN1": withDatabase(server.url, "latin"),
      "no such file": `${server.url}?sslrootcert=${server.dir}/missing.pem`,
    };
    for (const [cause, url] of Object.entries(causes)) {
      const error = await connectPostgres(url, silent).catch((refusal) => refusal);
      expect(error).toMatchObject({ name: "SetupError", message: expect.stringContaining(cause) });
      expect(error.message).not.toContain(password);
    }
  });

  for (const [fault, mend] of [
    ["kill", "restart"],
    ["shutDown", "restart"],
    ["freeze", "thaw"],
  ]) {
    test(`available: after ${fault}, every kind of call is refused, and all work again after ${mend}`, async () => {
      const { logger, lines } = recordLogs();
      const database = closing(await connectPostgres(server.url, logger));
      const slow = "select pg_sleep(100)";
      const calls = [
        database.run(statement(slow), []),
        database.query(slow),
        database.transaction((sql) => sql.query(slow)),
      ].map((call) => call.catch((error) => error));
      await expect.poll(() => server.query("select from pg_stat_activity where query = $1", [slow])).toHaveLength(3);

      await server[fault]();
      for (const error of await Promise.all(calls)) expect(error).toMatchObject(unavailable);
      for (const call of Array.from({ length: 50 }, () => database.run(one, []).catch((error) => error))) {
        expect(await call).toMatchObject(unavailable);
      }
      await expect.poll(() => lines.join()).toContain("PostgreSQL is out of reach");

      await server[mend]();
      await recovers(database);
      expect(await database.transaction((sql) => sql.query(one.text))).toEqual([{ one: 1 }]);
      expect(lines.join()).toContain("PostgreSQL is back");
    });
  }

  test("is told from one that is only slow, and from a blocked event loop", async () => {
    const { logger, lines } = recordLogs();
    const database = closing(await connectPostgres(server.url, logger));
    const slow = Array.from({ length: 10 }, () => database.run(statement("select 1 one from pg_sleep(4)"), []));
    const queued = database.run(one, []);
    await sleep(2000);
    blockEventLoop(1700);
    expect((await Promise.all([...slow, queued])).flat()).toEqual(Array(11).fill({ one: 1 }));
    expect(lines).toEqual([]);
  });

  test("may end idle sessions, even inside a transaction", async () => {
    const database = closing(await connectPostgres(server.url, silent));
    await database.run(one, []);
    const cut = database.transaction(async (sql) => {
      await server.query(
        "select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name = 'fanline'",
      );
      await sql.query(one.text);
    });
    await expect(cut).rejects.toMatchObject(unavailable);
    await recovers(database);
  });

  test("that is out of connections refuses new calls, says why, and serves the sessions that it has", async () => {
    await server.query(`create role limited login password '${password}' connection limit 1`);
    const { logger, lines } = recordLogs();
    const url = server.url.replace("//postgres", "//limited");
    const database = closing(await eventually(() => connectPostgres(url, logger)));
    await recovers(database);
    await expect(database.query(one.text)).rejects.toMatchObject(unavailable);
    expect(await database.run(statement("select 1 one from pg_sleep(0.6)"), [])).toEqual([{ one: 1 }]);
    expect(lines.join()).toContain("too many connections");
  });

  test("can be closed while frozen", async () => {
    const database = await connectPostgres(server.url, silent);
    await database.run(one, []);
    server.freeze();
    onTestFinished(server.thaw);
    const waiting = database.query(one.text).catch((error) => error);
    await database.close();
    expect(await waiting).toMatchObject(unavailable);
    await expect(database.run(one, [])).rejects.toMatchObject(unavailable);
  });
});
