/**
 * A cursor is a signature, and then the payload encrypted with that signature as its IV, as in SIV mode. It is encrypted
 * because the last place that was scanned may be a post, or a follow, that the viewer may not see.
 *
 * Setting up an HMAC and a cipher would cost a tenth of a page. So the signature is half of one keyed SHA-256, which
 * needs no HMAC since half a hash can't be extended, and counter mode runs on one long-lived block cipher.
 */
import { type Cipheriv, createCipheriv, hash, hkdfSync, timingSafeEqual } from "node:crypto";
import { Problem } from "../contract/problems.js";
import { POSITION_BYTES, type Position, packPositions, unpackPositions, viewOf } from "./positions.js";

/** All that a cursor is bound to: the tenant, the viewer, the feed and its filters. It is signed, and not carried. */
export type CursorScope = readonly (string | undefined)[];

interface Keys {
  signing: string;
  blocks: Cipheriv;
}

const BLOCK_BYTES = 16;
const ROOM_FOR_SIGNATURE: Position[] = Array(BLOCK_BYTES / POSITION_BYTES).fill(0n);

export class Cursors {
  readonly #keys: Keys[];

  /** The first key seals, and all of them open. */
  constructor(serverKeys: readonly string[]) {
    this.#keys = serverKeys.map((key) => ({
      signing: derive(key, "signing").toString("base64"),
      blocks: createCipheriv("aes-256-ecb", derive(key, "cipher"), null),
    }));
  }

  seal(scope: CursorScope, positions: readonly Position[]): string {
    const keys = this.#keys[0] as Keys;
    const bytes = packPositions([...ROOM_FOR_SIGNATURE, ...positions]);
    bytes.write(sign(keys, scope, bytes), 0, BLOCK_BYTES, "latin1");
    crypt(keys, viewOf(bytes));
    return bytes.toString("base64url");
  }

  open(scope: CursorScope, cursor: string): Position[] {
    const sealed = Buffer.from(cursor, "base64url");
    // Decoding skips what is not base64, so only a round trip shows that nothing was added.
    if (
      sealed.length >= BLOCK_BYTES &&
      sealed.length % POSITION_BYTES === 0 &&
      sealed.toString("base64url") === cursor
    ) {
      const signature = sealed.subarray(0, BLOCK_BYTES);
      for (const keys of this.#keys) {
        const bytes = Buffer.from(sealed);
        crypt(keys, viewOf(bytes));
        const expected = Buffer.from(sign(keys, scope, bytes), "latin1").subarray(0, BLOCK_BYTES);
        if (timingSafeEqual(signature, expected)) return unpackPositions(bytes.subarray(BLOCK_BYTES));
      }
    }
    throw new Problem("invalid_cursor", "The cursor is damaged, or belongs to another viewer, feed or filter.");
  }
}

function derive(serverKey: string, use: string): Buffer {
  return Buffer.from(hkdfSync("sha256", serverKey, "", `fanline cursor ${use}`, 32));
}

/** Hashes the payload, which follows the cursor's first block. */
function sign({ signing }: Keys, scope: CursorScope, cursor: Buffer): string {
  return hash("sha256", signing + JSON.stringify(scope) + cursor.toString("base64", BLOCK_BYTES), "binary");
}

/** In place, with the first block as the IV. In counter mode, decrypting is the same as encrypting. */
function crypt({ blocks }: Keys, cursor: DataView): void {
  const length = cursor.byteLength - BLOCK_BYTES;
  const counters = Buffer.allocUnsafe(BLOCK_BYTES * Math.ceil(length / BLOCK_BYTES));
  for (let at = 0; at < counters.length; at += 4) {
    counters.writeInt32BE(cursor.getInt32(at % BLOCK_BYTES) ^ (at % BLOCK_BYTES === 0 ? at : 0), at);
  }
  const stream = blocks.update(counters);
  for (let at = 0; at < length; at += 4) {
    cursor.setInt32(BLOCK_BYTES + at, cursor.getInt32(BLOCK_BYTES + at) ^ stream.readInt32BE(at));
  }
}
