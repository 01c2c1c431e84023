import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createServer } from "node:tls";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createDeployment } from "./support/fanline.ts";
import { freePort, makeServerDir, runProgram } from "./support/processes.ts";
import { hasPostgres, hasRedis, startPostgres, startRedis } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

describe.skipIf(!hasPostgres || !hasRedis)("TLS to the stores", () => {
  let dir;
  let key;
  let certificate;
  let postgres;
  let redis;
  let settings;

  beforeAll(async () => {
    dir = makeServerDir("tls");
    [key, certificate] = [join(dir, "key.pem"), join(dir, "certificate.pem")];
    await runProgram("openssl", [
      ..."req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost".split(" "),
      ...["-keyout", key, "-out", certificate],
    ]);
    postgres = await startPostgres({ settings: { ssl: "on", ssl_key_file: key, ssl_cert_file: certificate } });
    const port = await freePort();
    const files = { "tls-key-file": key, "tls-cert-file": certificate };
    redis = await startRedis({ "tls-port": port, "tls-auth-clients": "no", ...files });
    settings = {
      databaseUrl: `postgres://postgres@localhost:${postgres.port}/postgres?sslmode=verify-full`,
      redisUrl: `rediss://localhost:${port}`,
    };
  });
  afterAll(async () => {
    await Promise.all([postgres?.stop(), redis?.stop()]);
    rmSync(dir, { recursive: true, force: true });
  });

  async function serve(overrides) {
    return stopping(await createDeployment("postgres+redis", { ...settings, ...overrides })).spawn();
  }

  async function firstPage({ api }, name) {
    const [viewer] = await api.cast(name);
    await viewer.post("/v1/posts", { text: name });
    return viewer.get("/v1/feed");
  }

  test("is used for both, with certificates that Node is told to trust", async () => {
    vi.stubEnv("NODE_EXTRA_CA_CERTS", certificate);
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await firstPage(await serve(), "a")).toMatchObject({ items: [{ text: "a" }], degraded: false });
    const sessions = "pg_stat_ssl join pg_stat_activity using (pid) where application_name = 'fanline'";
    expect(await postgres.query(`select distinct ssl from ${sessions}`)).toEqual([{ ssl: true }]);
  });

  test("refuses a certificate that it has no reason to trust, and says so", async () => {
    await expect(serve()).rejects.toThrow(/FANLINE_DATABASE_URL.*self.signed certificate/);
    const server = await serve({ databaseUrl: `${settings.databaseUrl}&sslrootcert=${certificate}` });
    expect(await firstPage(server, "b")).toMatchObject({ items: [{ text: "b" }], degraded: true });
    await expect.poll(() => server.output.stderr).toMatch(/Redis.*self.signed certificate/);
  });

  test("names the Redis host in the handshake, since a hosted one may be routed by it", async () => {
    const names = new Set();
    const SNICallback = (name, done) => done(null, void names.add(name));
    const proxy = createServer({ key: readFileSync(key), cert: readFileSync(certificate), SNICallback });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    await serve({ databaseUrl: postgres.url, redisUrl: `rediss://localhost:${proxy.address().port}` });
    await expect.poll(() => [...names], { timeout: 5000 }).toEqual(["localhost"]);
  });
});
