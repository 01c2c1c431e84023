/** Keeps the sample community gently busy, through the API like any backend. */
import type { Logger } from "pino";
import { FanlineError, type ServerClient } from "../client/index.js";
import type { BatchPost } from "../contract/schemas.js";
import { type Running, repeat } from "../core/repeat.js";
import { CAMPAIGN, CAST, READER } from "./cast.js";
import { Writer } from "./writer.js";

const MEAN_PAUSE_MS = 3000;
const RECENT_POSTS = 10;
const MOST_TREES = 30;

export function startActivity(server: ServerClient, origin: string, logger: Logger): Running {
  const writer = new Writer(Math.random, origin);
  const publish = ({ author, ...post }: BatchPost): Promise<unknown> => server.as(author).posts.create(post);

  /** A recent post, often the newest of an account that a visitor may be signed in as. */
  async function respond(how: (member: ServerClient, postId: string) => Promise<unknown>): Promise<void> {
    const { items } = await (writer.chance(0.4)
      ? server.accounts.posts(writer.pick(CAST).id, { limit: 1 })
      : server.as(READER).feed.get({ limit: RECENT_POSTS }));
    if (items.length > 0) await how(server.as(writer.member(1).id), writer.pick(items).id);
  }

  async function plantTrees(): Promise<void> {
    const { items } = await server.accounts.posts(CAMPAIGN, { limit: 1, types: "campaign.*" });
    const before = Number(items[0]?.data.planted) || 0;
    await publish(writer.campaignEvent(before, before + 1 + writer.below(MOST_TREES)));
  }

  const weighted: [weight: number, act: () => Promise<unknown>][] = [
    [62, () => respond((member, id) => member.reactions.add(id))],
    [25, () => publish(writer.post(writer.author()))],
    [8, () => respond((member, replyTo) => member.posts.create({ replyTo, text: writer.reply() }))],
    [3, () => respond((member, repostOf) => member.posts.create({ repostOf }))],
    [1, () => publish(writer.announcement())],
    [1, plantTrees],
  ];
  const acts = weighted.flatMap(([weight, act]) => Array.from({ length: weight }, () => act));

  return repeat("The sample activity", logger, async () => {
    await writer
      .pick(acts)()
      .catch((error: unknown) => {
        // A visitor may have blocked the member, deleted the post or gone private.
        if (!(error instanceof FanlineError && [403, 404].includes(error.status))) throw error;
      });
    return MEAN_PAUSE_MS * (0.5 + writer.random());
  });
}
