import pg from "pg";
import { expect, onTestFinished } from "vitest";

/** Holds up every feed that is read from SQL, and nothing else that a read needs; or whatever reads another table. */
export async function holdScans(databaseUrl: string, table = "source_posts") {
  const client = new pg.Client(databaseUrl);
  onTestFinished(() => client.end());
  await client.connect();
  await client.query(`begin; lock fanline.${table}`);
  const sql = `select from pg_locks where not granted and relation = 'fanline.${table}'::regclass`;
  return {
    someoneWaits: () => expect.poll(async () => (await client.query(sql)).rowCount).toBeGreaterThan(0),
    release: () => client.query("rollback"),
  };
}
