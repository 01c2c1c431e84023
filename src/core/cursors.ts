/**
 * A cursor is a signature, and then the payload encrypted with that signature as its IV, as in SIV mode. It is encrypted
 * because the last place that was scanned may be a post, or a follow, that the viewer may not see.
 *
 * Setting up an HMAC and a cipher would cost a tenth of a page. So the signature is half of one keyed SHA-256, which
 * needs no HMAC since half a hash can't be extended, and counter mode runs on one long-lived block cipher.
 */
import { type Cipher, createCipheriv, hash, hkdfSync, timingSafeEqual } from "node:crypto";
import { Problem } from "../contract/problems.js";
import { type Position, packPositions, unpackPositions, viewOf } from "./positions.js";

/** All that a cursor is bound to: the tenant, the viewer, the feed and its filters. It is signed, and not carried. */
export type CursorScope = readonly (string | undefined)[];

interface Keys {
  signing: string;
  blocks: Cipher;
}

const BLOCK_BYTES = 16;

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
    const payload = packPositions(positions);
    const signature = sign(keys, scope, payload);
    return Buffer.concat([signature, crypt(keys, signature, payload)]).toString("base64url");
  }

  open(scope: CursorScope, cursor: string): Position[] {
    const bytes = Buffer.from(cursor, "base64url");
    // Decoding skips what is not base64, so only a round trip shows that nothing was added.
    if (bytes.length >= BLOCK_BYTES && bytes.toString("base64url") === cursor) {
      const signature = bytes.subarray(0, BLOCK_BYTES);
      for (const keys of this.#keys) {
        const payload = crypt(keys, signature, bytes.subarray(BLOCK_BYTES));
        if (timingSafeEqual(signature, sign(keys, scope, payload))) return unpackPositions(payload);
      }
    }
    throw new Problem("invalid_cursor", "The cursor is damaged, or belongs to another viewer, feed or filter.");
  }
}

function derive(serverKey: string, use: string): Buffer {
  return Buffer.from(hkdfSync("sha256", serverKey, "", `fanline cursor ${use}`, 32));
}

function sign({ signing }: Keys, scope: CursorScope, payload: Buffer): Buffer {
  const digest = hash("sha256", signing + JSON.stringify(scope) + payload.toString("base64"), "binary");
  return Buffer.from(digest.slice(0, BLOCK_BYTES), "binary");
}

/** In counter mode, decrypting is the same as encrypting. */
function crypt({ blocks }: Keys, iv: Buffer, bytes: Buffer): Buffer {
  const buffer = Buffer.allocUnsafe(BLOCK_BYTES * Math.ceil(bytes.length / BLOCK_BYTES)).fill(iv);
  const words = viewOf(buffer);
  for (let at = 0; at < buffer.length; at += BLOCK_BYTES) words.setInt32(at, words.getInt32(at) ^ at);
  const stream = viewOf(blocks.update(buffer));
  buffer.set(bytes);
  for (let at = 0; at < bytes.length; at += 4) words.setInt32(at, words.getInt32(at) ^ stream.getInt32(at));
  return buffer.subarray(0, bytes.length);
}
