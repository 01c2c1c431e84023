import { fileURLToPath } from "node:url";
import { environmentOf } from "../../test/support/fanline.js";
import type { Lab, Program, Site } from "../support/lab.js";

/** Arguments that make Node run one of this folder's files. */
export function script(name: string): string[] {
  return ["--import", import.meta.resolve("tsx"), fileURLToPath(new URL(name, import.meta.url))];
}

export function startPlainSql(lab: Lab, { settings }: Site, query: "usual" | "pruned" = "pruned"): Promise<Program> {
  return lab.launch([...script("plain-sql-server.ts"), query], environmentOf(settings), [lab.postgres.pid]);
}

export function startFixedBuffer(lab: Lab, page: object): Promise<Program> {
  return lab.launch([...script("fixed-buffer-server.ts"), JSON.stringify(page)], process.env, []);
}
