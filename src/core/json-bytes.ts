/**
 * Finished JSON, as UTF-8 with one byte in each character. Such strings are compact to cache and cheap to splice,
 * and sending one is a plain copy. JSON that is all ASCII is already in this form.
 */
export type JsonBytes = string;

export function bytesOf(json: string): JsonBytes {
  return Buffer.from(json).toString("latin1");
}

export function stringify(value: unknown): JsonBytes {
  return bytesOf(JSON.stringify(value));
}

export function parse<Value>(json: JsonBytes): Value {
  return JSON.parse(Buffer.from(json, "latin1").toString());
}
