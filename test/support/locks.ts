import pg from "pg";
import { expect, onTestFinished } from "vitest";

/** Holds up every feed that is read from SQL, and nothing else that a read needs. */
export async function holdScans(databaseUrl: string) {
  const client = new pg.Client(databaseUrl);
  onTestFinished(() => client.end());
  await client.connect();
  await client.query("begin; lock fanline.source_posts");
  const sql = "select from pg_locks where not granted and relation = 'fanline.source_posts'::regclass";
  return {
    someoneWaits: () => expect.poll(async () => (await client.query(sql)).rowCount).toBeGreaterThan(0),
    release: () => client.query("rollback"),
  };
}
