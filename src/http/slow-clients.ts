/**
 * Bounds the memory that a user token can hold by stalling. The server has no deadlines of its own, since an import or
 * an export may take hours.
 */
import type { IncomingMessage, ServerResponse } from "node:http";
import { Problem } from "../contract/problems.js";

const BODY_MS = 15_000;
const RESPONSE_MS = 60_000;
/** A smaller response fits in the system's own buffers. */
const LARGE_BYTES = 64 * 1024;
const UNREAD_BYTES = 64 * 2 ** 20;

export function limitBodyTime(request: IncomingMessage, response: ServerResponse): void {
  if (!Number(request.headers["content-length"]) && !request.headers["transfer-encoding"]) return;
  const timer = setTimeout(() => request.complete || request.destroy(), BODY_MS);
  response.once("close", () => clearTimeout(timer));
}

/** The large responses that each caller has yet to read. */
export class UnreadResponses {
  readonly #bytes = new Map<string, number>();

  /** Throws if the caller has too much unread already. */
  add(caller: string, response: ServerResponse, bytes: number): void {
    if (bytes < LARGE_BYTES || response.destroyed) return;
    if ((this.#bytes.get(caller) ?? 0) >= UNREAD_BYTES) {
      throw new Problem("rate_limited", "Too many of this caller's earlier responses are still unread.");
    }
    const timer = setTimeout(() => response.destroy(), RESPONSE_MS);
    this.#change(caller, bytes);
    response.once("close", () => {
      clearTimeout(timer);
      this.#change(caller, -bytes);
    });
  }

  #change(caller: string, bytes: number): void {
    const total = (this.#bytes.get(caller) ?? 0) + bytes;
    if (total === 0) this.#bytes.delete(caller);
    else this.#bytes.set(caller, total);
  }
}
