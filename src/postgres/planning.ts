import type { Histogram, Population } from "../planning/population.js";
import type { Sql } from "./database.js";

/** A larger graph gives an even sample of its readers, of about this many accounts and follows together. */
const SAMPLE_ROWS = 500_000;

const PRESENT = "not a.erased and a.tenant in (select number from fanline.tenants where name is not null)";

/** Of every tenant, since they share one threshold and one set of servers. */
export async function readPopulation(sql: Sql): Promise<Population> {
  const rows = await sql.query<{ followers: number; accounts: number }>(
    `select followers, count(*)::int accounts from fanline.accounts a where ${PRESENT} group by followers`,
  );
  const histogram: Histogram = rows.map(({ followers, accounts }) => [followers, accounts]);
  const size = histogram.reduce((sum, [followers, accounts]) => sum + (followers + 1) * accounts, 0);
  const readers = await sql.query<{ followees: number[] }>(
    `select to_json(array(
      select (select followers from fanline.accounts where number = followee)
      from fanline.follows where follower = a.number and active
    )) followees
    from fanline.accounts a where ${PRESENT} and hashint4(number) % $1 = 0`,
    [Math.max(1, Math.ceil(size / SAMPLE_ROWS))],
  );
  return { histogram, readers: readers.map(({ followees }) => followees) };
}
