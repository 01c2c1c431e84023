/** The tables that hold an import's rows as they were given, and the COPY that fills them. */
import type { RecordKind } from "../../contract/records.js";
import type { Workspace } from "./workspace.js";

export type StagedTable = RecordKind | "notice" | "doubt";
export type Cell = string | number | bigint | boolean | null | undefined;

const ID = 'text collate "C"';
const RELATION = `account ${ID}, target ${ID}, created bigint`;
const REFERENCE = `ref_id bigint, ref_author ${ID}, ref_key ${ID}`;

/** Each table begins with `line`. An absent field is null, and `given` is the record, for one that may yet fail. */
const COLUMNS: Record<StagedTable, string> = {
  account: `id ${ID}, name json, kind text, private boolean, open boolean, data json, created bigint,
    erased boolean, placeholder boolean`,
  follow: `follower ${ID}, followee ${ID}, created bigint, active boolean`,
  block: RELATION,
  mute: RELATION,
  post: `author ${ID}, key ${ID}, id bigint, digest uuid, ms bigint, edited bigint, deleted boolean,
    type text, text text, media json, data json, targets json, link text, ${REFERENCE}, given text`,
  reaction: `account ${ID}, kind ${ID}, created bigint, ${REFERENCE}, given text`,
  hide: `account ${ID}, created bigint, ${REFERENCE}, given text`,
  marker: `account ${ID}, name ${ID}, head bigint, given text`,
  doubt: `id ${ID}, stated boolean`,
  notice: "failed boolean, reason text, given text",
};

const COPY_CHARACTERS = 1_000_000;
const SPECIAL = /[\\\t\n\r]/;
const EVERY_SPECIAL = new RegExp(SPECIAL, "g");
const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

export interface Staging {
  rows: Record<StagedTable, number>;
  add(table: StagedTable, line: number, cells: Cell[]): void;
  /** Sends what has gathered, if that is enough for a COPY. One COPY runs while the next gathers. */
  keepUp(): Promise<void>;
  finish(): Promise<void>;
}

function copyText(cell: Cell): string {
  if (typeof cell !== "string") return cell === null || cell === undefined ? "\\N" : String(cell);
  return SPECIAL.test(cell) ? cell.replace(EVERY_SPECIAL, (character) => ESCAPES[character] as string) : cell;
}

export async function createStaging(workspace: Workspace): Promise<Staging> {
  const tables = Object.keys(COLUMNS) as StagedTable[];
  await workspace.run([
    tables
      .map((t) => `create unlogged table work.${t} (line bigint, ${COLUMNS[t]}) with (autovacuum_enabled = off);`)
      .join(""),
  ]);
  const rows = Object.fromEntries(tables.map((table) => [table, 0])) as Staging["rows"];
  /** Rows as text since the last `keepUp`, and then as bytes, which the garbage collector need not copy. */
  const added = new Map<StagedTable, string>();
  let gathered = new Map<StagedTable, Buffer[]>();
  let characters = 0;
  let sending: Promise<void> = Promise.resolve();

  async function copyAll(batches: Map<StagedTable, Buffer[]>): Promise<void> {
    for (const [table, parts] of batches) await workspace.copy(table, Buffer.concat(parts));
  }

  function gather(): void {
    for (const [table, text] of added) gathered.getOrInsert(table, []).push(Buffer.from(text));
    added.clear();
  }

  async function send(): Promise<void> {
    await sending;
    sending = copyAll(gathered);
    // Its failure surfaces when it is next awaited.
    sending.catch(() => {});
    gathered = new Map();
    characters = 0;
  }

  return {
    rows,
    add(table, line, cells) {
      let text = String(line);
      for (const cell of cells) text += `\t${copyText(cell)}`;
      added.set(table, `${added.get(table) ?? ""}${text}\n`);
      characters += text.length;
      rows[table]++;
    },
    async keepUp() {
      gather();
      if (characters >= COPY_CHARACTERS) await send();
    },
    async finish() {
      gather();
      await send();
      await sending;
      await workspace.run([`analyze ${tables.map((table) => `work.${table}`).join()}`]);
    },
  };
}
