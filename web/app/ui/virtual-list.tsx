import { useWindowVirtualizer, type VirtualItem } from "@tanstack/react-virtual";
import type { List } from "fanline/react";
import { type ReactNode, useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useRoute } from "../router";
import { ListState } from "./states";

const ESTIMATED_ROW_PX = 140;
const SPARE_ROWS = 5;
const LOAD_AHEAD_ROWS = 10;
const MAX_PLACES = 30;

/** Where the list of each recent entry in the browser's history was left. */
const places = new Map<string, { firstId?: string; offset: number; margin: number; rows: VirtualItem[] }>();

interface VirtualListProps<Item> {
  list: List<Item>;
  empty: ReactNode;
  end?: ReactNode;
  children(item: Item, index: number): ReactNode;
}

/** An endless list that keeps in the page only the rows near the screen, so that its length costs nothing. */
export function VirtualList<Item extends { id: string }>(props: VirtualListProps<Item>): ReactNode {
  const { list, empty, end, children } = props;
  const { items, hasMore, isFetching, error, loadMore } = list;
  const firstId = items[0]?.id;
  const [entry] = useState(useRoute().entry);
  const [place] = useState(() => (places.get(entry)?.firstId === firstId ? places.get(entry) : undefined));
  const [margin, setMargin] = useState(place?.margin ?? 0);
  const container = useRef<HTMLDivElement>(null);

  const virtualizer = useWindowVirtualizer({
    count: items.length,
    getItemKey: useCallback((index: number) => items[index]?.id ?? index, [items]),
    estimateSize: () => ESTIMATED_ROW_PX,
    overscan: SPARE_ROWS,
    scrollMargin: margin,
    initialOffset: () => place?.offset ?? scrollY,
    initialMeasurementsCache: place?.rows,
  });
  const rows = virtualizer.getVirtualItems();

  useLayoutEffect(() => {
    setMargin(container.current?.offsetTop ?? 0);
    return () => {
      const { scrollOffset, options } = virtualizer;
      const rows = virtualizer.takeSnapshot();
      places.set(entry, { firstId, offset: scrollOffset ?? 0, margin: options.scrollMargin, rows });
      for (const old of [...places.keys()].slice(0, -MAX_PLACES)) places.delete(old);
    };
  }, [entry, firstId, virtualizer]);

  const nearEnd = (rows.at(-1)?.index ?? 0) >= items.length - LOAD_AHEAD_ROWS;
  useEffect(() => {
    if (nearEnd && hasMore && !isFetching && !error) loadMore();
  });

  return (
    <>
      <div ref={container} className="virtual" style={{ height: virtualizer.getTotalSize() }}>
        <ol style={{ translate: `0 ${(rows[0]?.start ?? margin) - margin}px` }}>
          {rows.map(({ key, index }) => (
            <li key={key} ref={virtualizer.measureElement} data-index={index}>
              {children(items[index] as Item, index)}
            </li>
          ))}
        </ol>
      </div>
      <ListState list={list} empty={empty} end={end} />
    </>
  );
}
