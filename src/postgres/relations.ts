/** Follows, blocks and mutes. Triggers on `follows` keep the counts and the follower's version. */
import { LIMITS } from "../contract/limits.js";
import type { FollowState } from "../contract/schemas.js";
import { isLive } from "./accounts.js";
import { type Reader, statement } from "./database.js";
import { logChange, type Write, write } from "./write.js";

interface Follow {
  follower: number;
  followee: number;
}

export interface Tie {
  account: number;
  target: number;
}

const FOLLOW = "follower int, followee int";
const THIS_FOLLOW = "follower = w.follower and followee = w.followee";
const followerChanged = logChange("'relations', array[w.follower]");

export const follow = write<Follow & { approved: boolean }, FollowState | "erased" | "blocked" | "full">({
  name: "follow",
  fields: `${FOLLOW}, approved boolean`,
  declare: "allowed boolean; held int; was_active boolean;",
  body: /* sql */ `
    select w.approved or not private into allowed from fanline.accounts where number = w.followee and not erased;
    select following + requested into held from fanline.accounts where number = w.follower and not erased;
    select active into was_active from fanline.follows where ${THIS_FOLLOW};
    if allowed is null or held is null then
      result := '"erased"';
    elsif exists (select from fanline.blocks where account = w.follower and target = w.followee)
      or exists (select from fanline.blocks where account = w.followee and target = w.follower) then
      result := '"blocked"';
    elsif was_active is null and held >= ${LIMITS.follows} then
      result := '"full"';
    else
      if was_active is null then
        insert into fanline.follows (follower, followee, created, active) values (w.follower, w.followee, w.at, allowed);
        ${followerChanged}
      elsif allowed and not was_active then
        update fanline.follows set active = true where ${THIS_FOLLOW};
        ${followerChanged}
      end if;
      result := to_json(case when allowed or was_active then 'active' else 'pending' end);
    end if;`,
});

/** Gives false when there is neither a request nor a follow. */
export const approve = write<Follow, boolean>({
  name: "approve",
  fields: FOLLOW,
  body: /* sql */ `
    update fanline.follows set active = true where ${THIS_FOLLOW} and not active;
    if found then ${followerChanged} end if;
    result := to_json(exists (select from fanline.follows where ${THIS_FOLLOW}));`,
});

export const unfollow = write<Follow>({
  name: "unfollow",
  fields: FOLLOW,
  body: /* sql */ `
    delete from fanline.follows where ${THIS_FOLLOW};
    if found then ${followerChanged} end if;`,
});

function tie(
  table: string,
  affected: string,
  consequence: string = "",
): { add: Write<Tie, null>; remove: Write<Tie, null> } {
  const fields = "account int, target int";
  const logIfChanged = `exit write when not found; ${logChange(`'relations', array[${affected}]`)}`;
  return {
    add: write({
      name: `add_to_${table}`,
      fields,
      body: /* sql */ `
        insert into fanline.${table} (account, target, created)
        select w.account, w.target, w.at where ${isLive("w.account")} and ${isLive("w.target")} on conflict do nothing;
        ${logIfChanged} ${consequence}`,
    }),
    remove: write({
      name: `remove_from_${table}`,
      fields,
      body: `delete from fanline.${table} where account = w.account and target = w.target; ${logIfChanged}`,
    }),
  };
}

const blocking = tie(
  "blocks",
  "w.account, w.target",
  /* sql */ `
    delete from fanline.follows where follower = w.account and followee = w.target;
    delete from fanline.follows where follower = w.target and followee = w.account;`,
);

export const ties = { blocks: blocking, mutes: tie("mutes", "w.account") };

const oneBlock = statement("select from fanline.blocks where account = $1 and target = $2");

/** A viewer's cached relations don't say which way a block goes. */
export async function blocks(reader: Reader, account: number, target: number): Promise<boolean> {
  return (await reader.run(oneBlock, [account, target])).length > 0;
}
