import type { Sql } from "../database.js";
import { FIND_OR_MAKE_TENANT } from "../tenants.js";
import { write } from "../write.js";
import { accounts, names } from "./accounts.js";
import { hides, markers, reactions } from "./marks.js";
import { posts } from "./posts.js";
import { blocks, follows, mutes } from "./relations.js";

export const STEPS = { accounts, names, blocks, mutes, follows, posts, reactions, hides, markers };

export const createTenant = write<{ tenant: string }, number>({
  name: "import_tenant",
  fields: "tenant text",
  declare: "of_tenant int;",
  body: `${FIND_OR_MAKE_TENANT} result := to_json(of_tenant);`,
});

export const IMPORT_WRITES = [createTenant, ...Object.values(STEPS).map((step) => step.write)];

export async function findTenant(sql: Sql, name: string): Promise<number | undefined> {
  const [tenant] = await sql.query<{ number: number }>("select number from fanline.tenants where name = $1", [name]);
  return tenant?.number;
}

/** The tables that an import of each kind of record fills. */
const FILLED: Record<string, string> = {
  account: "accounts",
  name: "accounts",
  block: "blocks",
  mute: "mutes",
  follow: "follows",
  post: "posts, fanline.source_posts, fanline.post_counts",
  reaction: "reactions, fanline.post_counts",
  hide: "hidden",
  marker: "markers",
};

/** Brings the planner's statistics up to date. */
export async function analyze(sql: Sql, step: string): Promise<void> {
  await sql.query(`analyze (skip_locked) fanline.${FILLED[step]}`);
}
