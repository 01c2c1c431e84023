import { LIMITS } from "../contract/limits.js";
import { accountNotFound, Problem } from "../contract/problems.js";
import type { FollowState } from "../contract/schemas.js";
import { invalid } from "../contract/validate.js";
import type { Actor } from "../core/caller.js";
import type { Engine } from "../engine.js";
import { requireAccount } from "../feeds/directory.js";
import * as relations from "../postgres/relations.js";

export async function follow(engine: Engine, actor: Actor, id: string, approved: boolean): Promise<FollowState> {
  if (approved && !actor.server) throw new Problem("forbidden", "Only the server key sets `approved`.");
  const followee = await another(engine, actor, id);
  const outcome = await engine.commit(relations.follow, { follower: actor.account.number, followee, approved });
  switch (outcome) {
    case "erased":
      throw accountNotFound(id);
    case "blocked":
      throw new Problem("blocked", `A block prevents following ${JSON.stringify(id)}.`);
    case "full":
      throw new Problem("limit_exceeded", `An account may follow at most ${LIMITS.follows} others.`);
    default:
      return outcome;
  }
}

export async function unfollow(engine: Engine, actor: Actor, id: string): Promise<void> {
  const followee = await another(engine, actor, id, { evenErased: true });
  await engine.commit(relations.unfollow, { follower: actor.account.number, followee });
}

export async function approveFollower(engine: Engine, actor: Actor, id: string): Promise<void> {
  const follower = await another(engine, actor, id);
  if (!(await engine.commit(relations.approve, { follower, followee: actor.account.number }))) {
    throw new Problem("not_found", `${JSON.stringify(id)} has not asked to follow this account.`);
  }
}

export async function removeFollower(engine: Engine, actor: Actor, id: string): Promise<void> {
  const follower = await another(engine, actor, id, { evenErased: true });
  await engine.commit(relations.unfollow, { follower, followee: actor.account.number });
}

export async function addTo(engine: Engine, actor: Actor, list: "blocks" | "mutes", id: string): Promise<void> {
  await engine.commit(relations.ties[list].add, {
    account: actor.account.number,
    target: await another(engine, actor, id),
  });
}

export async function removeFrom(engine: Engine, actor: Actor, list: "blocks" | "mutes", id: string): Promise<void> {
  const target = await another(engine, actor, id, { evenErased: true });
  await engine.commit(relations.ties[list].remove, { account: actor.account.number, target });
}

async function another(engine: Engine, actor: Actor, id: string, options?: { evenErased: boolean }): Promise<number> {
  if (id === actor.account.id) throw invalid("An account can't follow, block or mute itself.");
  return (await requireAccount(engine, actor.tenant, id, options)).number;
}
