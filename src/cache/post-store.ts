/** Keeps posts packed, and makes each anew when it is read. */
import { NO_TARGETS, type PostFacts } from "../core/facts.js";
import { bytesOf } from "../core/json-bytes.js";
import { POSITION_BYTES, type Position, viewOf } from "../core/positions.js";
import { BLANK_POST } from "../core/present.js";
import { defaultType } from "../core/type-filter.js";
import { type PostKey, partsOf } from "../postgres/facts.js";
import { Endings } from "./endings.js";
import { PackedRecords } from "./packed-records.js";
import type { Store } from "./store.js";

/** A record's fixed fields. Then come its JSON up to its ending, a custom type, its links if it has any, and its targets. */
const REVISION = 0;
const AUTHOR = 4;
const JSON_BYTES = 8;
const TYPE_BYTES = 12;
const TARGETS = 14;
const FLAGS = 15;
const ENDING = 16;
const TEXT = 17;

const HAS_MEDIA = 1;
const DELETED = 2;
const LINKED = 4;

const LINKS = ["replyTo", "thread", "repostOf"] as const;
const LINKS_BYTES = LINKS.length * POSITION_BYTES;
const NO_LINK = -1n;
const TARGET_BYTES = 4;

const USUAL_BYTES = 320;
/** They are up to a third of a short post. */
const ENDINGS = new Endings(BLANK_POST);

export class PostStore implements Store<PostKey, PostFacts> {
  readonly #records: PackedRecords;
  readonly #view: DataView;

  constructor(maxBytes: number) {
    this.#records = new PackedRecords(maxBytes, USUAL_BYTES);
    this.#view = viewOf(this.#records.memory);
  }

  get bytes(): number {
    return this.#records.bytes;
  }

  has(key: PostKey): boolean {
    return this.#records.find(...partsOf(key)) !== undefined;
  }

  get(key: PostKey): PostFacts | undefined {
    return this.find(...partsOf(key));
  }

  prefetch(tenant: number, ids: readonly Position[]): void {
    this.#records.prefetch(tenant, ids);
  }

  /** Like `get`, and quicker by a third for needing no key. */
  find(tenant: number, id: Position): PostFacts | undefined {
    const at = this.#records.find(tenant, id);
    if (at === undefined) return undefined;
    const view = this.#view;
    const { memory } = this.#records;
    const flags = view.getUint8(at + FLAGS);
    const typeAt = at + TEXT + view.getInt32(at + JSON_BYTES);
    const linksAt = typeAt + view.getUint16(at + TYPE_BYTES);
    const linked = (flags & LINKED) !== 0;
    const replyTo = linked ? this.#link(linksAt, 0) : null;
    const repostOf = linked ? this.#link(linksAt, 2) : null;
    return {
      id,
      revision: view.getInt32(at + REVISION),
      author: view.getInt32(at + AUTHOR),
      targets: this.#targets(linked ? linksAt + LINKS_BYTES : linksAt, view.getUint8(at + TARGETS)),
      type: linksAt === typeAt ? defaultType({ replyTo, repostOf }) : memory.toString("utf8", typeAt, linksAt),
      hasMedia: (flags & HAS_MEDIA) !== 0,
      deleted: (flags & DELETED) !== 0,
      replyTo,
      thread: linked ? this.#link(linksAt, 1) : null,
      repostOf,
      json: memory.toString("latin1", at + TEXT, typeAt) + ENDINGS.byLength[view.getUint8(at + ENDING)],
    };
  }

  set(key: PostKey, post: PostFacts): void {
    const { targets } = post;
    const ending = ENDINGS.of(post.json);
    const json = post.json.slice(0, post.json.length - ending);
    const type = post.type === defaultType(post) ? "" : bytesOf(post.type);
    const text = json + type;
    const linked = LINKS.some((link) => post[link] !== null);
    const size = TEXT + text.length + (linked ? LINKS_BYTES : 0) + TARGET_BYTES * targets.length;
    const at = this.#records.add(...partsOf(key), size);
    if (at === undefined) return;
    const view = this.#view;
    const { memory } = this.#records;
    view.setInt32(at + REVISION, post.revision);
    view.setInt32(at + AUTHOR, post.author);
    view.setInt32(at + JSON_BYTES, json.length);
    view.setUint16(at + TYPE_BYTES, type.length);
    view.setUint8(at + TARGETS, targets.length);
    view.setUint8(at + FLAGS, (post.hasMedia ? HAS_MEDIA : 0) | (post.deleted ? DELETED : 0) | (linked ? LINKED : 0));
    view.setUint8(at + ENDING, ending);
    let next = at + TEXT + memory.write(text, at + TEXT, "latin1");
    if (linked) for (const link of LINKS) next = memory.writeBigInt64BE(post[link] ?? NO_LINK, next);
    for (const target of targets) next = memory.writeInt32BE(target, next);
  }

  delete(key: PostKey): void {
    this.#records.delete(...partsOf(key));
  }

  clear(): void {
    this.#records.clear();
  }

  #link(linksAt: number, index: number): Position | null {
    const link = this.#view.getBigInt64(linksAt + index * POSITION_BYTES);
    return link === NO_LINK ? null : link;
  }

  #targets(at: number, count: number): readonly number[] {
    if (count === 0) return NO_TARGETS;
    return Array.from({ length: count }, (_, index) => this.#view.getInt32(at + index * TARGET_BYTES));
  }
}
