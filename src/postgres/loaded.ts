import type { Position } from "../core/positions.js";
import type { AccountCells, RelationsRow } from "./facts.js";
import type { MarksRow } from "./marks.js";

/** What a cache's load gives. */
export interface Loaded<Key, Value> {
  /** The values are as they were at this position. It may be 0 when there are none. */
  head: Position;
  values: Map<Key, Value>;
  /** Rows for other caches, from the same state. */
  accounts?: AccountCells[] | undefined;
  relations?: RelationsRow[];
  marks?: MarksRow[];
}

export function loadedFrom<Row extends { head: Position }, Key, Value>(
  rows: Row[],
  entryOf: (row: Row) => [Key, Value],
): Loaded<Key, Value> {
  return { head: rows[0]?.head ?? 0n, values: new Map(rows.map(entryOf)) };
}
