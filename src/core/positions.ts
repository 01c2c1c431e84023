/**
 * A position is a place in the log: Unix milliseconds above a 20-bit sequence. A live post's id is its position, so
 * ids sort both by time and by commit. Positions exceed 2^53: they are bigints here, and strings in JSON.
 */
export type Position = bigint;

export const SEQUENCE_BITS = 20n;
export const MAX_POSITION: Position = 2n ** 63n - 1n;

/** The first position of a millisecond. */
export function positionAt(timeMs: number): Position {
  return BigInt(Math.floor(timeMs)) << SEQUENCE_BITS;
}

export function timeMsOf(position: Position): number {
  return Number(position >> SEQUENCE_BITS);
}

export function isoTimeOf(position: Position): string {
  return new Date(timeMsOf(position)).toISOString();
}

/** Reads decimal digits. A number too large to be a position becomes one that nothing has. */
export function parsePosition(digits: string): Position {
  return earlier(BigInt(digits), MAX_POSITION);
}

export function later(a: Position, b: Position): Position {
  return a > b ? a : b;
}

export function earlier(a: Position, b: Position): Position {
  return a < b ? a : b;
}

export function newestFirst(a: Position, b: Position): number {
  return a > b ? -1 : a < b ? 1 : 0;
}

export const POSITION_BYTES = 8;

export function packPositions(positions: ArrayLike<Position>): Buffer {
  const packed = Buffer.allocUnsafe(positions.length * POSITION_BYTES);
  const view = viewOf(packed);
  for (let at = 0; at < positions.length; at++) view.setBigUint64(at * POSITION_BYTES, positions[at] as Position);
  return packed;
}

export function unpackPositions(packed: Buffer): Position[] {
  const view = viewOf(packed);
  const positions: Position[] = [];
  for (let offset = 0; offset < packed.length; offset += POSITION_BYTES) positions.push(view.getBigUint64(offset));
  return positions;
}

export function viewOf(buffer: Buffer): DataView {
  return new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
}
