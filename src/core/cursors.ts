/**
 * A cursor is a signature, and then the payload encrypted with that signature as its IV. It is encrypted because the
 * last place that was scanned may be a post, or a follow, that the viewer may not see.
 */
import { createCipheriv, createHmac, createSecretKey, hkdfSync, type KeyObject, timingSafeEqual } from "node:crypto";
import { Problem } from "../contract/problems.js";
import { type Position, packPositions, unpackPositions } from "./positions.js";

/** All that a cursor is bound to: the tenant, the viewer, the feed and its filters. It is signed, and not carried. */
export type CursorScope = readonly (string | undefined)[];

interface Keys {
  signing: KeyObject;
  cipher: KeyObject;
}

const SIGNATURE_BYTES = 16;

export class Cursors {
  readonly #keys: Keys[];

  /** The first key seals, and all of them open. */
  constructor(serverKeys: readonly string[]) {
    this.#keys = serverKeys.map((key) => ({ signing: derive(key, "signing"), cipher: derive(key, "cipher") }));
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
    if (bytes.length >= SIGNATURE_BYTES && bytes.toString("base64url") === cursor) {
      const signature = bytes.subarray(0, SIGNATURE_BYTES);
      for (const keys of this.#keys) {
        const payload = crypt(keys, signature, bytes.subarray(SIGNATURE_BYTES));
        if (timingSafeEqual(signature, sign(keys, scope, payload))) return unpackPositions(payload);
      }
    }
    throw new Problem("invalid_cursor", "The cursor is damaged, or belongs to another viewer, feed or filter.");
  }
}

function derive(serverKey: string, use: string): KeyObject {
  return createSecretKey(Buffer.from(hkdfSync("sha256", serverKey, "", `fanline cursor ${use}`, 32)));
}

function sign({ signing }: Keys, scope: CursorScope, payload: Buffer): Buffer {
  const digest = createHmac("sha256", signing).update(JSON.stringify(scope)).update(payload).digest();
  return digest.subarray(0, SIGNATURE_BYTES);
}

/** In counter mode, decrypting is the same as encrypting. */
function crypt({ cipher }: Keys, iv: Buffer, bytes: Buffer): Buffer {
  return createCipheriv("aes-256-ctr", cipher, iv).update(bytes);
}
