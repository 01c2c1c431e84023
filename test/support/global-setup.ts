import { hasPostgres, startPostgres } from "./postgres-servers.js";

/** Starts the PostgreSQL that `createDatabase` uses. Workers inherit its URL. */
export default async function setup(): Promise<(() => Promise<void>) | undefined> {
  if (!hasPostgres) return undefined;
  const server = await startPostgres();
  process.env.FANLINE_TEST_POSTGRES = server.url;
  return server.stop;
}
