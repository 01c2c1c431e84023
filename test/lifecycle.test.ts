import { once } from "node:events";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { lockFolder, runningServer } from "../dist/postgres/embedded/data-folder.js";
import { WRITES } from "../dist/postgres/writes.js";
import { Api, createDeployment, launchCli, SERVER_KEY } from "./support/fanline.ts";
import { holdScans } from "./support/locks.ts";
import { freePort, hasPostgres } from "./support/servers.ts";
import { killed, stopping } from "./support/storage.ts";

const statusOf = (api, path) =>
  api.send("GET", path).then(
    ({ status }) => status,
    () => "no answer",
  );

test("/readyz is 503 while starting, and /healthz is 200", async () => {
  const port = await freePort();
  const api = new Api(`http://127.0.0.1:${port}`, {});
  const probe = async () => [await statusOf(api, "/readyz"), await statusOf(api, "/healthz")];
  let whileStarting;
  await stopping(await createDeployment()).start({
    port,
    async extend() {
      whileStarting = await probe();
    },
  });
  expect([whileStarting, await probe()]).toEqual([
    [503, 200],
    [200, 200],
  ]);
});

test("closing doesn't wait for a connection that has sent nothing", async () => {
  const { url, api, close } = await stopping(await createDeployment()).start();
  const spare = connect(new URL(url).port, "127.0.0.1");
  await once(spare, "connect");
  // By this answer the server has accepted it.
  await api.get("/healthz");
  // With the clock stopped, the wait would never run out.
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  await Promise.all([close(), once(spare.resume(), "close")]);
  expect(await statusOf(api, "/healthz")).toBe("no answer");
});

const LOOKS = [["export"], ["check"], ["jobs"], ["plan"], ["ranking", "evaluate"]];
const DRY_RUN = [["import", "-", "--dry-run"], { input: "id\nada\n" }];
const refusedWith = (text) => ({ code: 1, stdout: "", stderr: expect.stringContaining(text) });

test("commands that need data refuse a folder that has none, and leave it empty", async () => {
  const { run, settings } = stopping(await createDeployment("embedded", { serverKey: undefined }));
  for (const args of LOOKS)
    expect(await run(args)).toMatchObject(refusedWith(`no Fanline data in ${settings.dataDir}.`));
  expect(readdirSync(settings.dataDir)).toEqual([]);

  expect(await run(...DRY_RUN)).toMatchObject({ code: 0, stdout: expect.stringContaining("1") });
  expect(await run(["export"])).toMatchObject({ code: 0, stdout: "" });
});

test("token says when it has made a key", async () => {
  const { run } = stopping(await createDeployment("embedded", { serverKey: undefined }));
  expect(await run(["token", "ada"])).toMatchObject({ code: 0, stderr: expect.stringContaining("new server key") });
  expect(await run(["token", "ada"])).toMatchObject({ code: 0, stderr: "" });
});

test("commands that lack the key that a server was given say so, and make none", async () => {
  const { run, start, settings } = stopping(await createDeployment("embedded", { serverKey: undefined }));
  const keyPath = join(settings.dataDir, "server-key");
  const bothRefuse = async (text) =>
    expect(await Promise.all([run(["export"]), run(["token", "ada"])])).toMatchObject(Array(2).fill(refusedWith(text)));
  const server = await start({ serverKey: SERVER_KEY });
  await bothRefuse("keeps no server key. Set FANLINE_SERVER_KEY");
  expect(existsSync(keyPath)).toBe(false);

  writeFileSync(keyPath, "sample-key-from-an-earlier-start-0123456789");
  await bothRefuse(`doesn't take the key in ${keyPath}. Set FANLINE_SERVER_KEY`);
  rmSync(keyPath);

  await server.close();
  expect(await run(["export"])).toMatchObject({ code: 0 });
  expect(existsSync(keyPath)).toBe(false);
});

test("migrate does not vouch for a folder that a server holds", async () => {
  const { run, start } = stopping(await createDeployment("embedded"));
  const { url } = await start();
  expect(await run(["migrate"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`Nothing was done: the server at ${url} holds`),
  });
});

describe("on one data folder", () => {
  const WAITING = "Waiting up to 60 s for another Fanline process";
  const saysItWaits = ({ output }) => expect.poll(() => output.stderr).toContain(WAITING);

  function launch(args, settings) {
    const command = launchCli(args, settings);
    onTestFinished(() => killed(command.child));
    return command;
  }

  test("a command and a server wait for a command, and all three do their work", async () => {
    const { settings } = stopping(await createDeployment("embedded"));
    const first = launch(["import", "-"], settings);
    await expect.poll(() => existsSync(join(settings.dataDir, "postgres"))).toBe(true);
    const [second, server] = [launch(["import", "-"], settings), launch(["serve"], settings)];
    await Promise.all([second, server].map(saysItWaits));
    // More than a pipe holds, so that it is taken only once the first command's own server is up.
    await new Promise((taken) => first.child.stdin.write(`id\n${`#${"x".repeat(999)}\n`.repeat(2000)}`, taken));
    expect(await runningServer(settings.dataDir)).toBeUndefined();

    first.child.stdin.end("ada\n");
    second.child.stdin.end("id\nbo\n");
    expect(await Promise.all([first.exited, second.exited])).toMatchObject([{ code: 0 }, { code: 0 }]);
    await expect.poll(() => server.output.stdout).toContain("listening");
    const api = new Api(await runningServer(settings.dataDir));
    expect(await api.post("/v1/lookup", { accounts: ["ada", "bo"] })).toMatchObject({
      accounts: [{ id: "ada" }, { id: "bo" }],
    });
  });

  test("Ctrl-C ends an import that is waiting", async () => {
    const { settings } = stopping(await createDeployment("embedded"));
    onTestFinished(await lockFolder(settings.dataDir));
    const command = launch(["import", "-"], settings);
    await saysItWaits(command);
    command.child.kill("SIGINT");
    await command.exited;
    expect(command.child.signalCode).toBe("SIGINT");
  });

  test("a command waits for a server that is starting, and a second server is refused", async () => {
    const { settings, start, run } = stopping(await createDeployment("embedded"));
    let command;
    const { api } = await start({
      async extend() {
        command = launch(["import", "-"], settings);
        command.child.stdin.end("id\nada\n");
        await saysItWaits(command);
      },
    });
    expect(await command.exited).toMatchObject({ code: 0 });
    expect(await api.get("/v1/accounts/ada")).toMatchObject({ id: "ada" });
    expect(await run(["serve"])).toMatchObject(refusedWith("fanline: Another Fanline process"));
  });
});

test.skipIf(!hasPostgres)("a dry run may create a schema, but only migrate and a real import upgrade one", async () => {
  const { run, start } = stopping(await createDeployment("postgres"));
  const refused = refusedWith("Run `fanline migrate`");
  expect(await run(["check"])).toMatchObject(refused);
  expect(await run(...DRY_RUN)).toMatchObject({ code: 0 });
  const { database } = (await start({ worker: false, migrate: false })).engine;
  const age = () => database.query(`drop function fanline.${WRITES[0].name}`);

  await age();
  for (const args of LOOKS) expect(await run(args)).toMatchObject(refused);
  expect(await run(...DRY_RUN)).toMatchObject(refused);
  expect(await run(["migrate"])).toMatchObject({ code: 0, stdout: "The schema is up to date.\n" });
  await age();
  expect(await run(["import", "-"], DRY_RUN[1])).toMatchObject({ code: 0 });
});

describe.skipIf(!hasPostgres)("on SIGTERM", () => {
  async function terminateDuringRead() {
    const deployment = stopping(await createDeployment("postgres"));
    const server = await deployment.spawn();
    const [a] = await server.api.cast("a");
    await a.post("/v1/posts", { text: "Sample" });
    const stream = await fetch(`${server.url}/v1/feed/events`, { headers: a.headers });
    const { someoneWaits, release } = await holdScans(deployment.settings.databaseUrl);
    const read = a.send("GET", "/v1/feed").catch(() => "no answer");
    await someoneWaits();
    const exited = server.stop();
    // The stream's end shows that the drain has begun. It would reject if the connection were cut.
    await stream.text();
    return { server, read, exited, release };
  }

  test("streams are ended, requests in progress are finished, and the process exits cleanly", async () => {
    const { read, exited, release } = await terminateDuringRead();
    await release();
    expect(await read).toMatchObject({ status: 200, body: { items: [{ text: "Sample" }] } });
    expect(await exited).toMatchObject({ code: 0, stderr: "" });
  });

  test("/readyz is 503 while draining", async () => {
    const { server } = await terminateDuringRead();
    expect(await statusOf(server.api, "/readyz")).toBe(503);
  });

  test("a second signal ends the process at once", async () => {
    const { server, read } = await terminateDuringRead();
    await server.stop();
    expect([server.child.signalCode, await read]).toEqual(["SIGTERM", "no answer"]);
  });
});
