import { spawnSync } from "node:child_process";
import type { Api } from "./fanline.ts";
import { findProgram } from "./servers.ts";

const program = findProgram("promtool");
export const hasPromtool = program !== undefined;

export function promtool(args: string[], input = "") {
  const { status, stdout, stderr } = spawnSync(program as string, args, { input, encoding: "utf8" });
  return { status, stdout, stderr };
}

/** Each sample's value, by its name and labels as they are printed. */
export async function scrape(api: Api): Promise<Record<string, number>> {
  const samples = (await api.get("/metrics")).matchAll(/^([^#\n].*) (\S+)$/gm);
  return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
}
