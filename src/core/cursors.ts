import { createHmac, createSecretKey, type KeyObject, timingSafeEqual } from "node:crypto";
import { Problem } from "../contract/problems.js";
import { type Position, packPositions, unpackPositions } from "./positions.js";

/** All that a cursor is bound to: the tenant, the viewer, the feed and its filters. It is signed, and not carried. */
export type CursorScope = readonly (string | undefined)[];

const SIGNATURE_BYTES = 16;

export class Cursors {
  readonly #keys: KeyObject[];

  /** The first key signs, and all of them verify. */
  constructor(serverKeys: readonly string[]) {
    this.#keys = serverKeys.map((key) => createSecretKey(Buffer.from(key)));
  }

  seal(scope: CursorScope, payload: Buffer): string {
    return sign(this.#keys[0] as KeyObject, scope, payload);
  }

  open(scope: CursorScope, cursor: string): Buffer {
    const payload = Buffer.from(cursor, "base64url").subarray(SIGNATURE_BYTES);
    const given = Buffer.from(cursor);
    for (const key of this.#keys) {
      const expected = Buffer.from(sign(key, scope, payload));
      if (expected.length === given.length && timingSafeEqual(expected, given)) return payload;
    }
    throw new Problem("invalid_cursor", "The cursor is damaged, or belongs to another viewer, feed or filter.");
  }

  sealPositions(scope: CursorScope, positions: readonly Position[]): string {
    return this.seal(scope, packPositions(positions));
  }

  openPositions(scope: CursorScope, cursor: string): Position[] {
    return unpackPositions(this.open(scope, cursor));
  }
}

/** The signed text starts with "[", which no token's does, so a cursor's signature is never a token's. */
function sign(key: KeyObject, scope: CursorScope, payload: Buffer): string {
  const signature = createHmac("sha256", key).update(JSON.stringify(scope)).update(payload).digest();
  return Buffer.concat([signature.subarray(0, SIGNATURE_BYTES), payload]).toString("base64url");
}
