/**
 * Random writes, allowed and not. Each says what to send, how the server may answer, and what success does to the
 * model. `refusals` holds the status of each rule that the write breaks: with none, it must succeed.
 */
import assert from "node:assert/strict";
import type { Api } from "../support/fanline.ts";
import { importLines, userOf } from "./callers.ts";
import type { Random } from "./random.ts";
import type { World } from "./world.ts";

const FEWEST_ACCOUNTS = 7;
const TYPES = ["post", "budget.low", "budget.spent", "budgets", "alert"];
const KEYS = ["k1", "k2", "k/3", "k 4%", "k5", "ключ"];
const KINDS = ["like", "wow", "👍"];
const ODD_PREFIXES = ["a", "shop:", "topic/", "50% ", "é🙂"];

const path = (strings, ...parts) => String.raw(strings, ...parts.map(encodeURIComponent));

/** Mostly recent, so that rules pile up on the same few posts. */
export function pickPost(world: World, random: Random, suits = (_post) => true) {
  const posts = [...world.posts.values()].filter(suits);
  return random.pick(random.chance(0.6) ? posts.slice(-8) : posts);
}

/** Mostly one that the actor may see. */
const pickTarget = (world, random, actor) =>
  pickPost(world, random, random.chance(0.85) ? (post) => world.maySee(actor, post) : undefined);

const pickAccount = (world, random) =>
  random.pick(random.chance(0.95) ? world.liveAccounts() : [...world.accounts.keys()]);

const pickOthers = (world, random, actor, count) =>
  random.some(
    world.liveAccounts().filter((id) => id !== actor),
    count,
  );

function content(world, random) {
  const serial = ++world.serial;
  return {
    text: `"${serial}" \\ é🙂`,
    media: random.maybe(0.1, [{ url: `https://example.test/${serial}.png`, alt: "A sample" }]),
    data: random.maybe(0.2, { serial, nested: { list: [1, null, "x"] } }),
  };
}

function createAccount(world, random) {
  const id = `${random.pick(ODD_PREFIXES)}${++world.serial}`;
  const body = { name: `Sample ${id}`, private: random.chance(0.15), open: random.chance(0.5), data: { id } };
  return { send: ["PUT", path`/v1/accounts/${id}`, body], apply: () => world.putAccount(id, body) };
}

function updateAccount(world, random) {
  const id = pickAccount(world, random);
  const body = {
    private: random.maybe(0.8, random.chance(0.3)),
    open: random.maybe(0.3, random.chance(0.7)),
    name: random.maybe(0.3, `Sample ${++world.serial}`),
    kind: random.maybe(0.1, "topic"),
    data: random.maybe(0.3, { serial: world.serial }),
  };
  return {
    send: ["PUT", path`/v1/accounts/${id}`, body],
    refusals: [!world.isLive(id) && 409],
    apply: () => world.putAccount(id, body),
  };
}

function eraseAccount(world, _random, actor) {
  return { send: ["DELETE", path`/v1/accounts/${actor}`], apply: () => world.erase(actor) };
}

const targetRefusals = (world, actor, target) => [target === actor && 400, !world.isLive(target) && 404];

function follow(world, random, actor) {
  const target = pickAccount(world, random);
  const approved = random.maybe(0.3, true);
  const state = approved || world.isInsider(actor, target) ? "active" : "pending";
  return {
    actor,
    needsServerKey: approved,
    send: ["PUT", path`/v1/following/${target}`, { approved }],
    refusals: [...targetRefusals(world, actor, target), world.eitherBlocks(actor, target) && 403],
    apply(body) {
      assert.deepEqual(body, { state });
      world.follows.set(actor, target, state);
    },
  };
}

function approve(world, random, actor) {
  const request = random.pick(world.follows.rows.filter(({ value }) => value === "pending"));
  const { from, to } = request ?? { from: pickOthers(world, random, actor, 1)[0], to: actor };
  return {
    actor: to,
    send: ["PUT", path`/v1/followers/${from}`],
    refusals: [!world.follows.has(from, to) && 404],
    apply: () => world.follows.set(from, to, "active"),
  };
}

const shun = (list) => (world, random, actor) => {
  const target = pickAccount(world, random);
  return {
    actor,
    send: ["PUT", path`/v1/${list}/${target}`],
    refusals: targetRefusals(world, actor, target),
    apply: () => (list === "blocks" ? world.block(actor, target) : world.mutes.set(actor, target)),
  };
};

/** Takes back one of a kind of pair. Under `followers`, it is the second of the pair that acts. */
const undo = (pairs, route) => (world, random) => {
  const row = random.pick(world[pairs].rows.filter(({ from }) => world.isLive(from)));
  if (!row) return undefined;
  const [actor, target] = route === "followers" ? [row.to, row.from] : [row.from, row.to];
  return { actor, send: ["DELETE", path`/v1/${route}/${target}`], apply: () => world[pairs].delete(row.from, row.to) };
};

function hide(world, random, actor) {
  const post = pickPost(world, random, (post) => world.maySee(actor, post));
  return post && { actor, send: ["PUT", `/v1/hidden/${post.id}`], apply: () => world.hides.set(actor, post.id) };
}

function publishing(world, random, author, input, target?) {
  const isUser = input.type === undefined && random.chance(0.5);
  const mayAddress = (id) =>
    world.accounts.get(id).open && !world.blocks.has(id, author) && world.isInsider(author, id);
  const first = input.key && world.keyed(author, input.key);
  const repeated =
    input.repostOf && world.repostsOf(world.originalOf(target).id).find((repost) => repost.author === author);
  const replayed = first || repeated;
  const broken = [target && !world.maySee(author, target) && 404, isUser && !(input.to ?? []).every(mayAddress) && 403];
  return {
    actor: author,
    needsServerKey: !isUser,
    needsUserToken: isUser,
    send: ["POST", "/v1/posts", input],
    refusals: first?.deleted ? [409] : first ? [] : broken,
    apply(body, status) {
      assert.equal(status, replayed ? 200 : 201);
      if (replayed) return assert.equal(body.id, replayed.id);
      assert.ok(BigInt(body.id) > BigInt(world.oldestFirst().at(-1)?.id ?? 0), "A new post has the highest id.");
      world.addPost({ ...input, author, id: body.id, createdAt: body.createdAt });
    },
  };
}

const pickTo = (world, random, actor, probability) =>
  random.maybe(probability, pickOthers(world, random, actor, 1 + random.below(2)));

function post(world, random, actor) {
  return publishing(world, random, actor, {
    ...content(world, random),
    type: random.maybe(0.4, random.pick(TYPES)),
    key: random.maybe(0.2, random.pick(KEYS)),
    to: pickTo(world, random, actor, 0.25),
  });
}

function repost(world, random, actor) {
  const target = pickTarget(world, random, actor);
  const to = pickTo(world, random, actor, 0.1);
  return target && publishing(world, random, actor, { repostOf: target.id, to }, target);
}

function reply(world, random, actor) {
  const target = pickTarget(world, random, actor);
  const input = { ...content(world, random), key: random.maybe(0.1, random.pick(KEYS)), replyTo: target?.id };
  return target && publishing(world, random, actor, input, target);
}

function batch(world, random) {
  const posts = Array.from({ length: 2 + random.below(7) }, () => ({
    author: pickAccount(world, random),
    ...content(world, random),
    type: random.pick(TYPES),
  }));
  return {
    send: ["POST", "/v1/batch", { posts }],
    apply({ results }) {
      assert.deepEqual(
        results.map(({ status }) => status),
        posts.map(({ author }) => (world.isLive(author) ? 201 : 404)),
      );
      for (const [index, { id }] of results.entries()) if (id) world.addPost({ ...posts[index], id });
    },
  };
}

/** By its author as a rule, and by its key where it has one. */
function aimAt(world, random, post, other) {
  const actor = random.chance(0.9) && world.isLive(post.author) ? post.author : other;
  const byKey = post.key && actor === post.author && random.chance(0.7);
  return {
    actor,
    route: byKey ? path`/v1/accounts/${post.author}/posts/${post.key}` : `/v1/posts/${post.id}`,
    notAuthor: actor !== post.author && (world.maySee(actor, post) ? 403 : 404),
  };
}

function edit(world, random, other) {
  const post = pickPost(world, random, ({ repostOf }) => !repostOf);
  if (!post) return undefined;
  const { actor, route, notAuthor } = aimAt(world, random, post, other);
  const fields = JSON.parse(JSON.stringify(random.chance(0.5) ? { type: random.pick(TYPES) } : content(world, random)));
  return {
    actor,
    needsServerKey: true,
    send: ["PATCH", route, fields],
    refusals: [notAuthor, !world.maySee(actor, post) && 404],
    apply: ({ editedAt }) => Object.assign(post, fields, { editedAt: editedAt ?? assert.fail("No editedAt.") }),
  };
}

function remove(world, random, other) {
  const post = pickPost(world, random, (post) => world.isLive(post.author));
  if (!post) return undefined;
  const apply = () => Object.assign(post, { deleted: true });
  if (random.chance(0.25)) return { send: ["DELETE", `/v1/admin/posts/${post.id}`], apply };
  const { actor, route, notAuthor } = aimAt(world, random, post, other);
  return { actor, send: ["DELETE", route], refusals: [notAuthor], apply };
}

const isSame = (a) => (b) => a.account === b.account && a.post === b.post && a.kind === b.kind;

function react(world, random, actor) {
  const post = pickTarget(world, random, actor);
  if (!post) return undefined;
  const reaction = { account: actor, post: world.originalOf(post).id, kind: random.pick(KINDS) };
  return {
    actor,
    send: ["PUT", path`/v1/posts/${post.id}/reactions/${reaction.kind}`],
    refusals: [!world.maySee(actor, post) && 404],
    apply: () => world.reactions.some(isSame(reaction)) || world.reactions.push(reaction),
  };
}

function unreact(world, random) {
  const reaction = random.pick(world.reactions);
  if (!reaction) return undefined;
  const through = random.pick([...world.repostsOf(reaction.post).map(({ id }) => id), reaction.post]);
  return {
    actor: reaction.account,
    send: ["DELETE", path`/v1/posts/${through}/reactions/${reaction.kind}`],
    apply: () => world.reactions.splice(world.reactions.indexOf(reaction), 1),
  };
}

function setMarker(world, random, actor) {
  const head = random.pick(world.heads.slice(-60));
  const before = world.markers.get(actor, "phone");
  if (!head) return undefined;
  const after = BigInt(before ?? 0) > BigInt(head) ? before : head;
  return {
    actor,
    send: ["PUT", "/v1/feed/markers/phone", { head }],
    apply(body) {
      assert.deepEqual(body, { head: after });
      world.markers.set(actor, "phone", after);
    },
  };
}

/** Puts posts and a relation in among those that are there, inside ranges that timelines claim to be complete for. */
function importPast(world, random, actor) {
  const dates = [...world.posts.values()].map(({ createdAt }) => Date.parse(createdAt)).filter(Boolean);
  const [target] = pickOthers(world, random, actor, 1);
  const posts = Array.from({ length: random.below(5) }, () => ({
    record: "post",
    author: actor,
    key: `imported-${++world.serial}`,
    text: "From the past",
    type: random.pick(TYPES),
    to: pickTo(world, random, actor, 0.2),
    createdAt: new Date((random.pick(dates.slice(-12)) ?? Date.UTC(2020)) - 1 - random.below(5)).toISOString(),
  }));
  const relation = random.weighted([
    [3, undefined],
    [3, { record: "follow", follower: actor, followee: target }],
    [1, { record: "block", account: actor, target }],
    [1, { record: "mute", account: actor, target }],
  ]);
  if (posts.length === 0 && !relation) return undefined;
  return {
    send: ["POST", "/v1/admin/import", relation ? [...posts, relation] : posts],
    async apply({ failed }, _status, api) {
      assert.equal(failed, 0);
      if (relation?.record === "block") world.block(actor, target);
      if (relation?.record === "mute") world.mutes.set(actor, target);
      if (relation?.record === "follow" && !world.eitherBlocks(actor, target) && !world.follows.has(actor, target)) {
        world.follows.set(actor, target, "active");
      }
      // The author may be unable to see a post, so its id comes from an export.
      const exported = (await api.get("/v1/admin/export", { account: actor })).trim().split("\n").map(JSON.parse);
      for (const post of posts) world.addPost({ ...post, id: exported.find(({ key }) => key === post.key).id });
    },
  };
}

const OPERATIONS = [
  [40, post],
  [14, repost],
  [10, reply],
  [5, batch],
  [8, edit],
  [7, remove],
  [9, react],
  [3, unreact],
  [22, follow],
  [4, undo("follows", "following")],
  [2, undo("follows", "followers")],
  [3, approve],
  [2, shun("blocks")],
  [3, undo("blocks", "blocks")],
  [3, shun("mutes")],
  [3, undo("mutes", "mutes")],
  [4, hide],
  [2, undo("hides", "hidden")],
  [7, updateAccount],
  [1, eraseAccount],
  [3, setMarker],
  [3, importPast],
];

function choose(world, random) {
  if (world.liveAccounts().length < FEWEST_ACCOUNTS) return createAccount(world, random);
  return random.weighted(OPERATIONS)(world, random, random.pick(world.liveAccounts())) ?? choose(world, random);
}

/**
 * Makes one random write through `api`, which holds the server key and the tenant, checks the answer, and applies it
 * to the model. Gives who acted, and a line that describes the write.
 */
export async function write(api: Api, world: World, random: Random) {
  const { actor, needsServerKey, needsUserToken, send, refusals = [], apply } = choose(world, random);
  const asUser = random.chance(0.5) ? !needsServerKey : needsUserToken;
  const caller = actor === undefined ? api : asUser ? userOf(api, actor) : api.as(actor);
  const { status, body } = Array.isArray(send[2]) ? await importLines(api, send[2]) : await caller.send(...send);
  const line = `${actor ?? "server"}${actor && asUser ? " (token)" : ""}: ${JSON.stringify(send)} gave ${status}`;
  const broken = refusals.filter(Boolean);
  try {
    if (status < 300 && broken.length === 0) await apply(body, status, api);
    else assert.ok(broken.includes(status), `Expected ${broken.join(" or ") || "success"}.`);
  } catch (cause) {
    throw new Error(`${line} ${JSON.stringify(body)}`, { cause });
  }
  return { actor, line: `${line} ${body.id ?? ""}` };
}
