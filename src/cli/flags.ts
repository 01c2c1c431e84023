import type { Command } from "commander";
import type { Static, TObject } from "typebox";
import { checker } from "../contract/validate.js";

/** The flags that a schema names, checked by it. */
export function flagsOf<Schema extends TObject>(schema: Schema, flags: object): Static<Schema> {
  const named = Object.entries(flags).filter(([name]) => name in schema.properties);
  return checker(schema, "the command", { fromStrings: true })(Object.fromEntries(named));
}

/** Gives a command the flags that say how to read a table. Flags added after them join their group in the help. */
export function withTableFlags(command: Command): Command {
  const joined = (value: string, earlier?: string): string => (earlier ? `${earlier},${value}` : value);
  return command
    .optionsGroup("Reading tables:")
    .option("--columns <list>", "the columns of a table with no header, such as follower,followee")
    .option("--map <column=field>", "rename a column, or with column= leave it out; can be repeated", joined)
    .option("--separator <character>", "what separates cells: a character, tab or space")
    .option("--format <format>", "tab-separated, with plain backslashes (tsv) or PostgreSQL's escapes (copy)")
    .option("--skip <lines>", "leave out this many lines at the top");
}
