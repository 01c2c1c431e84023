/**
 * Keeps accounts packed. Nearly every page has a few popular authors, so some accounts are kept as objects too, each in
 * the one place that its number gives it.
 */
import type { AccountFacts } from "../core/facts.js";
import { bytesOf } from "../core/json-bytes.js";
import { BLANK_AUTHOR } from "../core/present.js";
import { Endings } from "./endings.js";
import { PackedRecords } from "./packed-records.js";
import type { Store } from "./store.js";

/** A record's fixed fields. Then come its JSON up to its ending, and its id. */
const JSON_BYTES = 0;
const ID_BYTES = 4;
const FLAGS = 6;
const ENDING = 7;
const TEXT = 8;

const PRIVATE = 1;
const OPEN = 2;
const ERASED = 4;

const USUAL_BYTES = 96;
const ENDINGS = new Endings(BLANK_AUTHOR);

const BYTES_PER_PLACE = 1024;
const LARGEST_PLACED_BYTES = 512;
/** An object that is kept and then dropped is left for a full collection, so only popular accounts take a place over. */
const READS_PER_TAKEOVER = 32;

export class AccountStore implements Store<number, AccountFacts> {
  readonly #records: PackedRecords;
  readonly #placed: (AccountFacts | undefined)[];
  #reads = 0;

  constructor(maxBytes: number) {
    this.#records = new PackedRecords(maxBytes, USUAL_BYTES);
    this.#placed = Array(Math.ceil(this.#records.memory.length / BYTES_PER_PLACE)).fill(undefined);
  }

  get bytes(): number {
    return this.#records.bytes;
  }

  has(number: number): boolean {
    return this.get(number) !== undefined;
  }

  get(number: number): AccountFacts | undefined {
    const place = number % this.#placed.length;
    const placed = this.#placed[place];
    if (placed?.number === number) return placed;
    const account = this.#unpack(number);
    if (!account || account.json.length > LARGEST_PLACED_BYTES) return account;
    if (!placed || ++this.#reads % READS_PER_TAKEOVER === 0) this.#placed[place] = account;
    return account;
  }

  set(number: number, account: AccountFacts): void {
    this.#unplace(number);
    const ending = ENDINGS.of(account.json);
    const json = account.json.slice(0, account.json.length - ending);
    const id = bytesOf(account.id);
    const at = this.#records.add(0, BigInt(number), TEXT + json.length + id.length);
    if (at === undefined) return;
    const { memory } = this.#records;
    memory.writeInt32LE(json.length, at + JSON_BYTES);
    memory.writeUInt16LE(id.length, at + ID_BYTES);
    memory[at + FLAGS] = (account.private ? PRIVATE : 0) | (account.open ? OPEN : 0) | (account.erased ? ERASED : 0);
    memory[at + ENDING] = ending;
    memory.write(json + id, at + TEXT, "latin1");
  }

  delete(number: number): void {
    this.#unplace(number);
    this.#records.delete(0, BigInt(number));
  }

  clear(): void {
    this.#placed.fill(undefined);
    this.#records.clear();
  }

  #unplace(number: number): void {
    const place = number % this.#placed.length;
    if (this.#placed[place]?.number === number) this.#placed[place] = undefined;
  }

  #unpack(number: number): AccountFacts | undefined {
    const at = this.#records.find(0, BigInt(number));
    if (at === undefined) return undefined;
    const { memory } = this.#records;
    const flags = memory.readUInt8(at + FLAGS);
    const idAt = at + TEXT + memory.readInt32LE(at + JSON_BYTES);
    return {
      number,
      id: memory.toString("utf8", idAt, idAt + memory.readUInt16LE(at + ID_BYTES)),
      private: (flags & PRIVATE) !== 0,
      open: (flags & OPEN) !== 0,
      erased: (flags & ERASED) !== 0,
      // Sending a page costs by the piece, and joining makes this one.
      json: [memory.toString("latin1", at + TEXT, idAt), ENDINGS.byLength[memory.readUInt8(at + ENDING)]].join(""),
    };
  }
}
