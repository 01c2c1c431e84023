import { accountNotFound, Problem } from "../contract/problems.js";
import { BatchPost, type PostInput, type ProblemBody } from "../contract/schemas.js";
import { checker, invalid } from "../contract/validate.js";
import type { Actor, Caller } from "../core/caller.js";
import { checkContent } from "../core/content.js";
import { UNMARKED } from "../core/facts.js";
import type { JsonBytes } from "../core/json-bytes.js";
import type { Position } from "../core/positions.js";
import { presentPost } from "../core/present.js";
import { defaultType } from "../core/type-filter.js";
import { isBlocked, isClosedTo } from "../core/visibility.js";
import type { Engine } from "../engine.js";
import { requireAccount } from "../feeds/directory.js";
import { requireSubject } from "../feeds/posts.js";
import { postKey } from "../postgres/facts.js";
import { findByKey } from "../postgres/posts.js";
import { freshPost, type NewPost, publish as publishWrite } from "../postgres/publish.js";
import { blocks } from "../postgres/relations.js";
import { presentOwn } from "./posts.js";

interface Outcome {
  id: Position;
  /** False for a replay of a key, or a repeat of a repost. */
  created: boolean;
}

export interface BatchResult {
  status: number;
  id?: string;
  error?: ProblemBody;
}

/** A post that has passed the rules, or the earlier one that its key names. */
type Prepared = NewPost | Outcome;

const checkBatchPost = checker(BatchPost, "the post");

export async function publish(engine: Engine, actor: Actor, input: PostInput): Promise<Outcome & { json: JsonBytes }> {
  const post = await prepare(engine, actor, input);
  const { caches, log } = engine;
  const { epoch } = log;
  const { id, created } = await commit(engine, actor.account.id, post);
  // All that there is to a new post is at hand, so neither this answer nor its first reader has to load it.
  const fresh = created && !("created" in post) ? freshPost(id, post) : undefined;
  const reached = log.reach(id).then(() => {
    if (fresh && log.epoch === epoch) caches.posts.offer(postKey(actor.tenant.number, id), id, () => fresh);
  });
  if (!fresh || fresh.repostOf !== null) {
    await reached;
    return { id, created, json: await presentOwn(engine, actor, id, () => keyDeleted(input.key)) };
  }
  reached.catch(() => {});
  const accounts = await caches.accounts.getMany(fresh.targets);
  const to = fresh.targets.flatMap((target) => accounts.get(target) ?? []);
  return { id, created, json: presentPost({ post: fresh, author: actor.account, to, mark: UNMARKED }) };
}

/** Each post succeeds or fails alone. Those that succeed get their ids in the order given. */
export async function publishBatch(engine: Engine, caller: Caller, posts: unknown[]): Promise<BatchResult[]> {
  const prepared = await Promise.all(
    posts.map(async (post) => {
      try {
        const input = checkBatchPost(post);
        const account = await requireAccount(engine, caller.tenant, input.author);
        return { author: input.author, post: await prepare(engine, { ...caller, account }, input) };
      } catch (error) {
        return refusal(error);
      }
    }),
  );
  return Promise.all(
    prepared.map((each) =>
      "status" in each
        ? each
        : commit(engine, each.author, each.post).then(
            ({ id, created }) => ({ status: created ? 201 : 200, id: String(id) }),
            refusal,
          ),
    ),
  );
}

/** What is wrong with one post is its result. What is wrong with the server fails the request. */
function refusal(error: unknown): BatchResult {
  if (error instanceof Problem && error.status < 500) return { status: error.status, error: error.toJSON() };
  throw error;
}

async function prepare(engine: Engine, actor: Actor, input: PostInput): Promise<Prepared> {
  try {
    return await applyRules(engine, actor, input);
  } catch (error) {
    // A retry gets its first answer, even if the world has since changed so that the post would now be refused.
    const refused = error instanceof Problem && error.status < 500;
    const first =
      refused && input.key !== undefined && (await findByKey(engine.database, actor.account.number, input.key));
    if (!first) throw error;
    if (first.deleted) throw keyDeleted(input.key);
    return { id: first.id, created: false };
  }
}

async function applyRules(engine: Engine, actor: Actor, input: PostInput): Promise<NewPost> {
  const { text = "", media = [], data = {}, to = [], type = defaultType(input), key, replyTo, repostOf } = input;
  if (replyTo !== undefined && repostOf !== undefined)
    throw invalid("A post can't have both `replyTo` and `repostOf`.");
  if (type !== defaultType(input) && !actor.server)
    throw new Problem("forbidden", "Only the server key sets a custom `type`.");
  checkContent(input, repostOf !== undefined);

  const parent = replyTo === undefined ? undefined : await requireSubject(engine, actor, replyTo);
  const original = repostOf === undefined ? undefined : await requireSubject(engine, actor, repostOf);
  const targets: number[] = [];
  for (const id of new Set(to)) if (id !== actor.account.id) targets.push(await target(engine, actor, id));

  const { pullThreshold, pullPostsPerHour } = engine.settings;
  return {
    tenant: actor.tenant.number,
    author: actor.account.number,
    targets,
    key,
    type,
    text,
    media,
    data,
    reply_to: parent?.id.toString(),
    thread: (parent?.thread ?? parent?.id)?.toString(),
    repost_of: original?.id.toString(),
    pull_above: pullThreshold === 0 ? -1 : pullThreshold,
    pull_rate: pullPostsPerHour,
  };
}

async function target(engine: Engine, actor: Actor, id: string): Promise<number> {
  const account = await requireAccount(engine, actor.tenant, id);
  if (actor.server) return account.number;
  const author = await engine.caches.relations.get(actor.account.number);
  const name = JSON.stringify(id);
  if (!account.open) throw new Problem("forbidden", `${name} is not open, so only the server key may post to it.`);
  if (isBlocked(author, account.number) && (await blocks(engine.database, account.number, actor.account.number))) {
    throw new Problem("blocked", `A block prevents posting to ${name}.`);
  }
  if (isClosedTo(author, account))
    throw new Problem("forbidden", `${name} is private, so only its followers may post to it.`);
  return account.number;
}

async function commit(engine: Engine, author: string, post: Prepared): Promise<Outcome> {
  if ("created" in post) return post;
  const published = await engine.commit(publishWrite, post);
  if (!published) throw accountNotFound(author);
  const [outcome, id] = published;
  if (outcome === "deleted") throw keyDeleted(post.key);
  return { id: BigInt(id), created: outcome === "created" };
}

function keyDeleted(key: string | undefined): Problem {
  return new Problem(
    "key_deleted",
    `The post with the key ${JSON.stringify(key)} was deleted, and a key is never used again.`,
  );
}
