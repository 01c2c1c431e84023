import { LIMITS } from "../contract/limits.js";
import type { PageQuery } from "../contract/schemas.js";
import type { CursorScope } from "../core/cursors.js";
import type { Engine } from "../engine.js";
import type { Statement } from "../postgres/database.js";
import type { ListRow } from "../postgres/lists.js";

export interface List<Row, Item> {
  scope: CursorScope;
  rows: Statement<Row>;
  /** The statement's first parameters. */
  of: unknown[];
  /** In order, with undefined for each row that the caller is not shown. */
  select(rows: Row[]): Promise<(Item | undefined)[]>;
}

export interface ListPage<Item> {
  items: Item[];
  nextCursor: string | null;
}

const SCAN_ROUNDS = 20;
const LATER_ROUND_ROWS = 250;

/** Pages a list that is not a feed. As in a feed, hidden rows neither shorten a page nor end the list. */
export async function listPage<Row extends ListRow, Item>(
  { cursors, database }: Engine,
  list: List<Row, Item>,
  query: PageQuery,
): Promise<ListPage<Item>> {
  const limit = query.limit ?? LIMITS.defaultPageItems;
  const items: Item[] = [];
  let place = query.cursor === undefined ? [] : cursors.open(list.scope, query.cursor);
  const unfinished = (): ListPage<Item> => ({ items, nextCursor: cursors.seal(list.scope, place) });

  for (let round = 0, count = limit + 1; round < SCAN_ROUNDS; round++, count = LATER_ROUND_ROWS) {
    const rows = await database.run(list.rows, [...list.of, place[0] ?? null, place[1] ?? null, count]);
    const selected = await list.select(rows);
    for (const [index, row] of rows.entries()) {
      const item = selected[index];
      if (item !== undefined && items.length === limit) return unfinished();
      if (item !== undefined) items.push(item);
      place = row.place;
    }
    if (rows.length < count) return { items, nextCursor: null };
  }
  return unfinished();
}
