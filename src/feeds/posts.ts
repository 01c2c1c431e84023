/** Posts that are read one by one. */
import { postNotFound } from "../contract/problems.js";
import type { Caller } from "../core/caller.js";
import type { Entry, PostFacts } from "../core/facts.js";
import { type Position, parsePosition } from "../core/positions.js";
import { maySee } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { findByKey } from "../postgres/posts.js";
import { requireAccount } from "./directory.js";
import { loadScene } from "./scene.js";

/** A post as a request names it: by its id, or by its author's id and its key. */
export interface PostAddress {
  id: string;
  key?: string;
}

/** In order, with undefined for what the caller may not see. */
export async function visiblePosts(
  engine: Engine,
  caller: Caller,
  ids: readonly Position[],
): Promise<(Entry | undefined)[]> {
  const { viewer, entries } = await loadScene(engine, caller, ids);
  return entries.map((entry) => (maySee(viewer, entry) ? entry : undefined));
}

export async function requirePost(engine: Engine, caller: Caller, address: PostAddress): Promise<Entry> {
  const [entry] = await visiblePosts(engine, caller, [await idAt(engine, caller, address)]);
  if (!entry) throw noPostAt(address);
  return entry;
}

/** What a reply, a reaction or a repost acts on: the post, or for a repost its original. */
export async function requireSubject(engine: Engine, caller: Caller, id: string): Promise<PostFacts> {
  const { viewer, entries } = await loadScene(engine, caller, [parsePosition(id)], { withMarks: false });
  const [entry] = entries;
  if (!maySee(viewer, entry)) throw postNotFound(id);
  return (entry.original ?? entry).post;
}

/** The id may be of a post that is deleted, or that the caller may not see. */
export async function idAt(engine: Engine, caller: Caller, address: PostAddress): Promise<Position> {
  if (address.key === undefined) return parsePosition(address.id);
  const author = await requireAccount(engine, caller.tenant, address.id);
  const post = await findByKey(engine.database, author.number, address.key);
  if (!post) throw noPostAt(address);
  return post.id;
}

function noPostAt({ id, key }: PostAddress): Error {
  return postNotFound(key === undefined ? id : `with the key ${JSON.stringify(key)}`);
}
