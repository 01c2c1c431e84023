import { saveTemplate } from "../../dist/postgres/embedded/template.js";
import { hasPostgres, startPostgres } from "./postgres-servers.ts";

/** Starts the PostgreSQL that `createDatabase` uses. Workers inherit its URL. */
export default async function setup(): Promise<(() => Promise<void>) | undefined> {
  await saveTemplate();
  if (!hasPostgres) return undefined;
  const server = await startPostgres();
  process.env.FANLINE_TEST_POSTGRES = server.url;
  return server.stop;
}
