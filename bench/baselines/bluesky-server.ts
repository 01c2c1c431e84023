/**
 * One half of Bluesky's AppView, on loopback: `FOLDER data DATABASE_URL` is the data plane, and
 * `FOLDER view DATA_PLANE_URL PASSWORD` the API. The package is loaded from the folder where it was installed.
 */
import { once } from "node:events";
import type { Server } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [folder = "", half, url, password] = process.argv.slice(2);
const entry = createRequire(join(folder, "package.json")).resolve("@atproto/bsky");
const { BskyAppView, Database, DataPlaneServer, ServerConfig } = await import(pathToFileURL(entry).href);
const LOOPBACK = { host: "127.0.0.1", port: 0 };

async function startDataPlane(): Promise<Server> {
  const database = new Database({ url, poolSize: 10, poolIdleTimeoutMs: 0 });
  await database.migrateToLatestOrThrow();
  // The port goes to `listen` as it is. No identity is ever looked up, and none could be.
  const refuse = (): Promise<never> => Promise.reject(new Error("The benchmark has no identity directory."));
  return (await DataPlaneServer.create(database, LOOPBACK, "http://directory.invalid", refuse)).server;
}

async function startView(): Promise<Server> {
  // The services that it insists on naming play no part in a timeline, so they all point at the data plane.
  Object.assign(process.env, {
    BSKY_DATAPLANE_URLS: url,
    BSKY_DATAPLANE_HTTP_VERSION: "1.1",
    BSKY_BSYNC_URL: url,
    BSKY_DID_PLC_URL: url,
    BSKY_PUBLIC_URL: url,
    BSKY_ADMIN_PASSWORDS: password,
    MOD_SERVICE_DID: "did:example:moderation",
  });
  const server = BskyAppView.create({ config: ServerConfig.readEnv() }).app.listen(LOOPBACK);
  await once(server, "listening");
  return server;
}

const { address, port } = (await (half === "data" ? startDataPlane() : startView())).address() as AddressInfo;
console.log(`http://${address}:${port}`);
