import type { JsonBytes } from "../core/json-bytes.js";

/** What a value's JSON has at its end in common with a blank one's, which a store need not keep for each. */
export class Endings {
  readonly #blank: JsonBytes;
  /** Their lengths fit in a byte. */
  readonly byLength: readonly JsonBytes[];

  constructor(blank: JsonBytes) {
    this.#blank = blank;
    this.byLength = Array.from(blank.slice(-256), (_, length) => blank.slice(blank.length - length));
  }

  /** The length of the ending that this JSON has. */
  of(json: JsonBytes): number {
    const blank = this.#blank;
    const isShared = (back: number): boolean =>
      json.charCodeAt(json.length - back) === blank.charCodeAt(blank.length - back);
    let length = 0;
    while (length < this.byLength.length - 1 && isShared(length + 1)) length++;
    return length;
  }
}
