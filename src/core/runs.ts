import { later, type Position } from "./positions.js";

/**
 * Post ids, newest first, that are complete above `floor`: nothing that belongs there is missing. What lies at or below
 * the floor is unknown, unless the floor is 0. Every store of ids answers in this form, so a partial cache can never
 * pass for a whole feed.
 */
export interface Run {
  ids: readonly Position[];
  floor: Position;
}

const EMPTY_RUN: Run = { ids: [], floor: 0n };

/** The newest `count` ids of two runs, up to and including `upTo`, without repeats. */
export function merge(a: Run, b: Run, upTo: Position, count: number): Run {
  const floor = later(a.floor, b.floor);
  const ids: Position[] = [];
  let inA = 0;
  let inB = 0;
  for (;;) {
    const fromA = a.ids[inA] ?? 0n;
    const fromB = b.ids[inB] ?? 0n;
    const id = later(fromA, fromB);
    if (id <= floor) return { ids, floor };
    if (id === fromA) inA++;
    if (id === fromB) inB++;
    if (id > upTo) continue;
    if (ids.length === count) return { ids, floor: id };
    ids.push(id);
  }
}

export function clip(run: Run, upTo: Position, count: number): Run {
  return merge(run, EMPTY_RUN, upTo, count);
}
