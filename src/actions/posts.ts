/** What can be done to a post once it is published. */
import { Problem, postNotFound } from "../contract/problems.js";
import type { PostEdit } from "../contract/schemas.js";
import { invalid } from "../contract/validate.js";
import type { Actor, Caller } from "../core/caller.js";
import { checkContent, noContent } from "../core/content.js";
import type { PostFacts } from "../core/facts.js";
import { type JsonBytes, parse } from "../core/json-bytes.js";
import { type Position, parsePosition } from "../core/positions.js";
import { presentPost } from "../core/present.js";
import { defaultType } from "../core/type-filter.js";
import { maySee } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { idAt, type PostAddress, requirePost, requireSubject } from "../feeds/posts.js";
import { loadScene } from "../feeds/scene.js";
import { postKey } from "../postgres/facts.js";
import * as posts from "../postgres/posts.js";
import * as reactions from "../postgres/reactions.js";

/**
 * The answer to an author's own write. They get it even if they posted to a private account that they don't follow,
 * but never with an original that they may no longer see. A delete that has since taken its content gives `gone`.
 */
export async function presentOwn(
  engine: Engine,
  actor: Actor,
  id: Position,
  gone: (id: Position) => Problem,
): Promise<JsonBytes> {
  const { viewer, entries } = await loadScene(engine, actor, [id]);
  const [entry] = entries;
  if (entry?.author.number !== actor.account.number) throw postNotFound(id);
  if (entry.post.deleted && entry.post.repostOf === null) throw gone(id);
  return presentPost(maySee(viewer, entry.original) ? entry : { ...entry, original: undefined });
}

export async function editPost(engine: Engine, actor: Actor, address: PostAddress, edit: PostEdit): Promise<JsonBytes> {
  const entry = await requirePost(engine, actor, address);
  const { post } = entry;
  if (post.author !== actor.account.number) throw new Problem("forbidden", "Only its author edits a post.");
  const only_type = actor.server ? undefined : defaultType(post);
  if (only_type && (edit.type !== undefined || post.type !== only_type)) throw customType();
  if (Object.keys(edit).length === 0) throw invalid("An edit needs `text`, `media`, `data` or `type`.");
  checkContent({ ...parse<PostEdit>(presentPost(entry)), ...edit }, post.repostOf !== null);

  const input = { ...edit, tenant: actor.tenant.number, id: String(post.id), only_type };
  const outcome = await engine.commit(posts.editPost, input);
  if (outcome === "deleted") throw postNotFound(post.id);
  if (outcome !== "edited") throw outcome === "retyped" ? customType() : noContent();
  await engine.log.catchUp();
  return presentOwn(engine, actor, post.id, postNotFound);
}

function customType(): Problem {
  return new Problem("forbidden", "Only the server key sets `type`, or edits a post that has a custom one.");
}

export async function deletePost(engine: Engine, actor: Actor, address: PostAddress): Promise<void> {
  const post = await anyPost(engine, actor, await idAt(engine, actor, address));
  if (post?.author !== actor.account.number) {
    await requirePost(engine, actor, address);
    throw new Problem("forbidden", "Only its author deletes a post.");
  }
  await engine.commit(posts.deletePost, { tenant: actor.tenant.number, id: String(post.id) });
}

export async function moderatePost(engine: Engine, caller: Caller, id: string): Promise<void> {
  const post = await anyPost(engine, caller, parsePosition(id));
  if (!post) throw postNotFound(id);
  await engine.commit(posts.deletePost, { tenant: caller.tenant.number, id: String(post.id) });
}

export async function hidePost(engine: Engine, actor: Actor, id: string): Promise<void> {
  const { post } = await requirePost(engine, actor, { id });
  await engine.commit(posts.hidePost, { account: actor.account.number, post: String(post.id) });
}

export async function unhidePost(engine: Engine, actor: Actor, id: string): Promise<void> {
  await engine.commit(posts.unhidePost, { account: actor.account.number, post: String(parsePosition(id)) });
}

export async function react(engine: Engine, actor: Actor, id: string, kind: string): Promise<void> {
  const post = await requireSubject(engine, actor, id);
  const passed = await engine.commit(reactions.react, reactionOf(actor, post.id, kind));
  if (passed) throw new Problem("limit_exceeded", reactions.REFUSALS[passed]);
}

/** Succeeds for any id, so that it works on a post that has gone out of sight, and gives away nothing about it. */
export async function unreact(engine: Engine, actor: Actor, id: string, kind: string): Promise<void> {
  const post = await anyPost(engine, actor, parsePosition(id));
  if (post) await engine.commit(reactions.unreact, reactionOf(actor, post.repostOf ?? post.id, kind));
}

function reactionOf({ tenant, account }: Actor, post: Position, kind: string): reactions.Reaction {
  return { tenant: tenant.number, account: account.number, post: String(post), kind };
}

/** A post of the caller's tenant, whether or not they may see it. */
function anyPost({ caches }: Engine, { tenant }: Caller, id: Position): Promise<PostFacts | undefined> {
  return caches.posts.get(postKey(tenant.number, id));
}
