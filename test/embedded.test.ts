import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { timeMsOf } from "../dist/core/positions.js";
import {
  announceServer,
  lockFolder,
  runningServer,
  serverKeyOf,
  startOrFindServer,
} from "../dist/postgres/embedded/data-folder.js";
import { openEmbedded } from "../dist/postgres/embedded/open.js";
import { keepUp } from "../dist/postgres/embedded/upkeep.js";
import { readBounds } from "../dist/postgres/log.js";
import { checkSchema } from "../dist/postgres/migrate.js";
import { closing, exitOf, killed, recordLogs, silent, spawnModule, testFolder } from "./support/storage.ts";

const modeOf = (path) => statSync(path).mode & 0o777;

const opening = (folder) => `
  const { openEmbedded } = await load("postgres/embedded/open.js");
  const database = await openEmbedded(${JSON.stringify(folder)}, console);`;

describe("the embedded engine", () => {
  test("durable: kill -9 loses no acknowledged write, and frees the folder", async () => {
    const folder = testFolder();
    const child = spawnModule(`${opening(folder)}
      await (await load("postgres/embedded/data-folder.js")).announceServer(${JSON.stringify(folder)}, "http://sample.test");
      await database.query("create table numbers (n int)");
      for (let n = 1; ; n++) console.log((await database.query("insert into numbers values ($1) returning n", [n]))[0].n);`);
    let acknowledged = 0;
    const lines = createInterface(child.stdout).on("line", (line) => {
      acknowledged = Number(line);
    });
    await expect.poll(() => acknowledged).toBeGreaterThan(200);
    await expect(openEmbedded(folder, silent)).rejects.toThrow(/Another Fanline process/);
    expect(await runningServer(folder)).toBe("http://sample.test");

    await Promise.all([once(lines, "close"), killed(child)]);
    expect(await runningServer(folder)).toBeUndefined();
    const database = closing(await openEmbedded(folder, silent));
    expect(await runningServer(folder)).toBeUndefined();
    expect(await database.query("select from numbers where n <= $1", [acknowledged])).toHaveLength(acknowledged);
  });

  test("durable: each commit syncs the write-ahead log, and a failed sync is never acknowledged", async () => {
    const folder = testFolder();
    const output = await exitOf(
      spawnModule(`
      import fs from "node:fs";
      import { syncBuiltinESMExports } from "node:module";
      const { openSync, fsyncSync } = fs;
      const paths = new Map();
      let walSyncs = 0;
      let broken = false;
      fs.openSync = (path, ...rest) => { const fd = openSync(path, ...rest); paths.set(fd, path); return fd; };
      fs.fsyncSync = (fd) => {
        if (broken) throw Object.assign(new Error("the disk failed"), { code: "EIO" });
        if (paths.get(fd).includes("pg_wal")) walSyncs++;
        fsyncSync(fd);
      };
      syncBuiltinESMExports();
      const { startEngine } = await load("postgres/embedded/engine.js");
      const engine = await startEngine(${JSON.stringify(join(folder, "postgres"))}, (reason) => {
        console.log(reason);
        process.exit(0);
      });
      await engine.exec("create table numbers (n int)");
      walSyncs = 0;
      for (let n = 0; n < 20; n++) await engine.exec("insert into numbers values (1)");
      console.log(walSyncs);
      broken = true;
      await engine.exec("insert into numbers values (2)");
      console.log("acknowledged");`),
    );
    expect(output).toMatch(/^20\n.*PANIC: +could not fsync.*\n$/);
  });

  test("starts again by itself after a fatal error", async () => {
    const { logger, lines } = recordLogs();
    const database = closing(await openEmbedded(testFolder(), logger));
    await database.query("create table numbers as select 1 n");
    const fatal = database.query("set exit_on_error = on; select 1 / 0");
    await expect(fatal).rejects.toMatchObject({ code: "unavailable" });
    expect(await database.query("select n from numbers")).toEqual([{ n: 1 }]);
    expect(lines.join()).toContain("will start again");
  });

  test("a first start that is killed half-way is made again", async () => {
    const folder = testFolder();
    const child = spawnModule(opening(folder));
    await expect.poll(() => existsSync(join(folder, "postgres/base")), { interval: 1 }).toBe(true);
    await killed(child);
    expect(readdirSync(folder)).toContain("postgres.unfinished");
    expect(await closing(await openEmbedded(folder, silent)).query("select 1 one")).toEqual([{ one: 1 }]);
  });

  test("a new folder has the schema, and a log that begins now", async () => {
    const beforeMs = Date.now();
    const database = closing(await openEmbedded(testFolder(), silent));
    await checkSchema(database, []);
    expect(timeMsOf((await readBounds(database)).head)).toBeGreaterThanOrEqual(beforeMs);
  });

  test("refuses a statement that comes while it closes, and logs nothing", async () => {
    const { logger, lines } = recordLogs();
    const database = await openEmbedded(testFolder(), logger);
    const closed = database.close();
    await expect(database.query("select")).rejects.toMatchObject({ code: "unavailable" });
    await closed;
    expect(lines).toEqual([]);
  });

  test("refuses data from another PGlite, and leaves it as it was", async () => {
    const folder = testFolder();
    const first = await openEmbedded(folder, silent);
    await first.query("create table numbers as select 1 n");
    await first.close();
    const versionFile = join(folder, "postgres/PGLITE_VERSION");
    const version = readFileSync(versionFile);
    writeFileSync(versionFile, "0.5\n");
    const refusal = { name: "SetupError", message: expect.stringMatching(/PGlite 0\.5.*fanline export/) };
    await expect(openEmbedded(folder, silent)).rejects.toMatchObject(refusal);
    writeFileSync(versionFile, version);
    expect(await closing(await openEmbedded(folder, silent)).query("select n from numbers")).toEqual([{ n: 1 }]);
  });

  test("leaves the event loop free while it works", async () => {
    const database = closing(await openEmbedded(testFolder(), silent));
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    await database.query("select count(*) from generate_series(1, 2000000)");
    clearInterval(timer);
    expect(turns).toBeGreaterThan(5);
  });

  test("vacuums and analyzes by itself, and keeps the disk flat under churn", async () => {
    const folder = testFolder();
    const database = closing(await openEmbedded(folder, silent));
    await database.query("create table churn as select n, repeat('x', 1500) body from generate_series(1, 8000) n");
    const tended = "select from pg_stat_user_tables where relname = 'churn' and vacuum_count > 0 and analyze_count > 0";
    await expect.poll(() => database.query(tended)).toHaveLength(1);
    // Each round writes 12 MB of rows, and as much to the write-ahead log: 360 MB in all.
    for (let round = 0; round < 15; round++) {
      await database.query(`update churn set body = repeat('${round % 10}', 1500); select pg_stat_force_next_flush()`);
      await keepUp(database);
    }
    const kilobytes = Number.parseInt(execFileSync("du", ["-sk", folder], { encoding: "utf8" }), 10);
    expect(kilobytes).toBeLessThan(160_000);
  });
});

describe("the data folder", () => {
  test("is private and ignored by git, and racing callers all get one key", async () => {
    const folder = join(testFolder(), "nested", "data");
    const keys = await Promise.all(Array.from({ length: 20 }, () => serverKeyOf(folder)));
    expect([...new Set(keys)]).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);
    expect([modeOf(folder), modeOf(join(folder, "server-key"))]).toEqual([0o700, 0o600]);
    expect(readdirSync(folder).sort()).toEqual([".gitignore", "server-key"]);
    expect(readFileSync(join(folder, ".gitignore"), "utf8")).toBe("*\n");
  });

  test.for([
    ["no .gitignore", undefined, "build.log\nnotes.txt\n"],
    ["a .gitignore of its own", "*.log", "notes.txt\n"],
  ])("in a project with %s keeps its mode, and git misses only Fanline's files", async ([, ignored, seen]) => {
    const folder = testFolder();
    chmodSync(folder, 0o755);
    const git = (...args) => execFileSync("git", args, { cwd: folder, encoding: "utf8" });
    git("init", "--quiet");
    mkdirSync(join(folder, "postgres"));
    for (const name of ["notes.txt", "build.log", "postgres/PG_VERSION"]) writeFileSync(join(folder, name), "");
    const ignoreFile = join(folder, ".gitignore");
    if (ignored) writeFileSync(ignoreFile, ignored);

    await serverKeyOf(folder);
    const text = readFileSync(ignoreFile, "utf8");
    onTestFinished(await lockFolder(folder));
    await announceServer(folder, "http://sample.test");
    expect(git("ls-files", "--others", "--exclude-per-directory=.gitignore")).toBe(`.gitignore\n${seen}`);
    expect([modeOf(folder), readFileSync(ignoreFile, "utf8")]).toEqual([0o755, text]);
  });

  test("names no server unless one holds it", async () => {
    const folder = testFolder();
    expect(await runningServer(folder)).toBeUndefined();
    await announceServer(folder, "http://sample.test");
    expect(await runningServer(folder)).toBeUndefined();
  });

  test("is waited for by the loser of a race for it, but not for ever", async () => {
    const folder = testFolder();
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    async function loseRace() {
      onTestFinished(await lockFolder(folder));
      return lockFolder(folder);
    }
    const letTimePass = vi.fn(() => vi.setSystemTime(Date.now() + 60_000));
    await expect(startOrFindServer(folder, loseRace, letTimePass)).rejects.toThrow(/Another Fanline process/);
    expect(letTimePass).toHaveBeenCalledOnce();
  });

  test("that can't be made is named", async () => {
    const file = join(testFolder(), "file");
    writeFileSync(file, "");
    const refusal = { name: "SetupError", message: expect.stringContaining("FANLINE_DATA_DIR") };
    await expect(openEmbedded(file, silent)).rejects.toMatchObject(refusal);
    await expect(serverKeyOf(file)).rejects.toMatchObject(refusal);
  });
});
