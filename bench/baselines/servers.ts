import { join } from "node:path";
import { environmentOf } from "../../test/support/fanline.ts";
import { checkFirstPages, checkSamePages } from "../support/checks.ts";
import type { Lab, Program, Server, Site } from "../support/lab.ts";
import type { Speed } from "../support/measure.ts";

/** The path of one of this folder's programs. */
export function script(name: string): string {
  return join(import.meta.dirname, name);
}

export type PlainSql = Record<"Plain SQL" | "Plain SQL, unpruned", Program>;

/** Which of the two queries is faster depends on the graph, so both run, and Fanline is held against the better. */
export async function startPlainSql(lab: Lab, { settings }: Site): Promise<PlainSql> {
  const start = (query: string): Promise<Program> =>
    lab.launch([script("plain-sql-server.ts"), query], environmentOf(settings), [lab.postgres.pid]);
  return { "Plain SQL": await start("pruned"), "Plain SQL, unpruned": await start("unpruned") };
}

export function timesPlainSql(rows: Record<"Fanline" | keyof PlainSql, Speed>): number {
  return rows.Fanline.perSecond / Math.max(rows["Plain SQL"].perSecond, rows["Plain SQL, unpruned"].perSecond);
}

export async function checkAgainstPlainSql(fanline: Server, plain: PlainSql, readers: string[]): Promise<void> {
  await checkFirstPages(fanline, readers);
  for (const { url } of Object.values(plain)) await checkSamePages([fanline.url, url], readers);
}

export function startFixedBuffer(lab: Lab, page: object): Promise<Program> {
  return lab.launch([script("fixed-buffer-server.ts"), JSON.stringify(page)], process.env, []);
}
