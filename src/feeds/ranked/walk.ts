/**
 * A ranked walk, all of which travels in its signed cursor. So any process can serve the next page, with or without
 * Redis, and a first page writes nothing. The cursor is under 5 KB, and shrinks as the walk goes on.
 */
import type { Ranking } from "../../contract/schemas.js";
import type { Position } from "../../core/positions.js";

export type Reason = NonNullable<Ranking["reason"]>;

export interface Walk {
  /** When the snapshot was made. */
  made: Position;
  /** What is left of the snapshot, in order. */
  queue: Position[];
  /** Every recommendation of the snapshot, shown or not. */
  liked: Position[];
  popular: Position[];
  /** After the snapshot, the home feed goes on from here down; 0 once that is done. */
  older: Position;
  /** Last comes the range that the candidates came from, for the seen posts that it passed over; empty if none. */
  passedAfter: Position;
  passedUpTo: Position;
  /** The snapshot's posts that have been shown, while a range is left that holds them. */
  shown: Position[];
  /** The memory of `ShownReposts`. */
  originals: Position[];
}

const MARKS = ["made", "older", "passedAfter", "passedUpTo"] as const;
const LISTS = ["queue", "liked", "popular", "shown", "originals"] as const;

/** A walk with no snapshot is the chronological feed. */
export function chronologicalWalk(upTo: Position): Walk {
  return {
    made: 0n,
    queue: [],
    liked: [],
    popular: [],
    older: upTo,
    passedAfter: 0n,
    passedUpTo: 0n,
    shown: [],
    originals: [],
  };
}

export function hasPassedOver(walk: Walk): boolean {
  return walk.passedUpTo > walk.passedAfter;
}

export function hasEnded(walk: Walk): boolean {
  return walk.queue.length === 0 && walk.older === 0n && !hasPassedOver(walk);
}

export function reasonFor(walk: Walk, id: Position): Reason | undefined {
  if (walk.liked.includes(id)) return "liked-by-following";
  return walk.popular.includes(id) ? "popular" : undefined;
}

export function positionsOf(walk: Walk): Position[] {
  const header = [...MARKS.map((name) => walk[name]), ...LISTS.map((name) => BigInt(walk[name].length))];
  return header.concat(...LISTS.map((name) => walk[name]));
}

export function walkOf(positions: Position[]): Walk {
  const walk = chronologicalWalk(0n);
  for (const [index, name] of MARKS.entries()) walk[name] = positions[index] as Position;
  let start = MARKS.length + LISTS.length;
  for (const [index, name] of LISTS.entries()) {
    walk[name] = positions.slice(start, start + Number(positions[MARKS.length + index]));
    start += walk[name].length;
  }
  return walk;
}
