/** Reads from a server, and fails unless it shows what the model does. */
import assert from "node:assert/strict";
import { type Api, withQuery } from "../support/fanline.ts";
import { userOf } from "./callers.ts";
import { pickPost } from "./operations.ts";
import type { Random } from "./random.ts";
import type { World } from "./world.ts";

const MOST_PAGES = 6;
const TYPE_LISTS = ["post", "budget.*", "budget*", "alert,repost", "repost", "budget.low,post", "none", "*"];

const idsOf = (items) => items.map(({ id }) => id);

export class Comparison {
  private apis: Api[];
  private world: World;
  private random: Random;
  private isIdle: boolean;

  /** Each request goes to any of `apis`, which hold the server key and the tenant. Counts are due only when idle. */
  constructor(apis: Api[], world: World, random: Random, isIdle = false) {
    this.apis = apis;
    this.world = world;
    this.random = random;
    this.isIdle = isIdle;
  }

  #send(viewer, method, path, body?) {
    return userOf(this.random.pick(this.apis), viewer).send(method, path, body);
  }

  async #get(viewer, path, query = {}) {
    const { status, body } = await this.#send(viewer, "GET", withQuery(path, query));
    assert.equal(status, 200, `${viewer} read ${withQuery(path, query)}: ${JSON.stringify(body)}`);
    return body;
  }

  async #isMissing(viewer, path) {
    assert.equal((await this.#send(viewer, "GET", path)).status, 404, `${viewer} read ${path}`);
  }

  /** With a new `limit` for each page. */
  async #walk(viewer, path, query, length) {
    const items = [];
    let cursor;
    do {
      const limit = Math.min(
        100,
        1 + this.random.below(this.random.pick([3, 8, 100])) + Math.floor(length / MOST_PAGES),
      );
      const page = await this.#get(viewer, path, { ...query, limit, cursor });
      if (page.head) this.world.heads.push(page.head);
      cursor = page.nextCursor;
      items.push(...page.items);
      assert.ok(cursor === null ? page.items.length <= limit : page.items.length === limit, `A short page of ${path}`);
    } while (cursor !== null && items.length <= length);
    return items;
  }

  #postOnWire(post) {
    if (!post) return post;
    const known = this.world.posts.get(post.id);
    // A batch doesn't tell when its posts were made.
    if (known) known.createdAt ??= post.createdAt;
    return {
      ...post,
      createdAt: post.createdAt ?? known.createdAt,
      counts: this.isIdle && post.counts,
      viewer: { ...post.viewer, reactions: post.viewer.reactions.toSorted() },
      repostOf: this.#postOnWire(post.repostOf),
    };
  }

  #samePosts(viewer, actual, expected, what) {
    const ids = (posts) => posts.map((post) => post?.id);
    same(ids(actual), ids(expected), `${viewer} read ${what}`);
    for (const [index, post] of expected.entries()) {
      const shown = this.#postOnWire(actual[index]);
      same(shown, this.#postOnWire(post && this.world.showPost(viewer, post)), `${viewer} read ${what}`);
    }
  }

  #sameAccounts(viewer, actual, ids, what) {
    const plain = ({ createdAt, reactions, counts, ...account }) => ({ ...account, counts: this.isIdle && counts });
    same(
      actual.map((account) => account && plain(account)),
      ids.map((id) => id && plain(this.world.showAccount(viewer, id))),
      `${viewer} read ${what}`,
    );
  }

  async #postList(viewer, path, query, expected) {
    this.#samePosts(viewer, await this.#walk(viewer, path, query, expected.length), expected, withQuery(path, query));
  }

  async #accountList(viewer, path, ids) {
    const items = (await this.#walk(viewer, path, {}, ids.length)).sort((a, b) => (a.id < b.id ? -1 : 1));
    this.#sameAccounts(viewer, items, ids.toSorted(), path);
    return items;
  }

  #filters() {
    const list = (probability) => this.random.maybe(probability, this.random.pick(TYPE_LISTS));
    return { types: list(0.3), excludeTypes: list(0.2) };
  }

  #oldHead() {
    const { heads } = this.world;
    return this.random.pick(this.random.chance(0.7) ? heads.slice(-40) : heads);
  }

  home(viewer, query = {}) {
    return this.#postList(viewer, "/v1/feed", query, this.world.homeFeed(viewer, query));
  }

  filteredHome(viewer) {
    return this.home(viewer, { ...this.#filters(), since: this.random.maybe(0.5, this.#oldHead()) });
  }

  async newCount(viewer) {
    const filters = this.#filters();
    const given = this.random.maybe(0.7, this.#oldHead());
    const since = given ?? this.world.markers.get(viewer, "phone");
    const query = { ...filters, ...(given ? { since } : { marker: "phone" }) };
    const expected = this.world.newCount(viewer, { ...filters, since });
    same(await this.#get(viewer, "/v1/feed/new", query), expected, `${viewer} counted ${JSON.stringify(query)}`);
  }

  profile(viewer, account = this.random.pick([...this.world.accounts.keys()])) {
    const path = `/v1/accounts/${encodeURIComponent(account)}/posts`;
    if (!this.world.isLive(account)) return this.#isMissing(viewer, path);
    const filters = this.#filters();
    return this.#postList(viewer, path, filters, this.world.profileFeed(viewer, account, filters));
  }

  /** A post, and everything that hangs from it. */
  async post(viewer, post = pickPost(this.world, this.random)) {
    if (!post) return;
    const { world } = this;
    const path = `/v1/posts/${post.id}`;
    const own = post.key
      ? `/v1/accounts/${encodeURIComponent(post.author)}/posts/${encodeURIComponent(post.key)}`
      : path;
    if (!world.maySee(viewer, post)) {
      return this.#isMissing(
        viewer,
        this.random.pick([own, `${path}/replies`, `${path}/reactions`, `${path}/reposts`]),
      );
    }
    this.#samePosts(viewer, [await this.#get(viewer, own)], [post], own);

    const { id, author } = world.originalOf(post);
    const depth = this.random.pick(["direct", "all"]);
    await this.#postList(viewer, `${path}/replies`, { depth }, world.replies(viewer, id, depth));
    const reposters = world.repostsOf(id).filter((repost) => world.maySee(viewer, repost));
    await this.#accountList(
      viewer,
      `${path}/reposts`,
      reposters.map(({ author }) => author),
    );
    const isListed = (account) =>
      (viewer === author || world.isInsider(viewer, account)) && !world.eitherBlocks(viewer, account);
    const reactions = world.reactions.filter(({ post, account }) => post === id && isListed(account));
    const reactors = [...new Set(reactions.map(({ account }) => account))];
    for (const reactor of await this.#accountList(viewer, `${path}/reactions`, reactors)) {
      const kinds = reactions.filter(({ account }) => account === reactor.id).map(({ kind }) => kind);
      same(reactor.reactions.toSorted(), kinds.sort(), `${viewer} read ${path}/reactions`);
    }
  }

  async lookup(viewer, count = 25) {
    const { world, random } = this;
    const posts = random.some([...world.posts.values()].slice(-2 * count), count);
    const accounts = random.some([...world.accounts.keys()], count);
    const { body } = await this.#send(viewer, "POST", "/v1/lookup", { accounts, posts: idsOf(posts) });
    const visible = posts.map((post) => (world.maySee(viewer, post) ? post : null));
    this.#samePosts(viewer, body.posts, visible, "a lookup");
    const live = accounts.map((id) => (world.isLive(id) ? id : null));
    this.#sameAccounts(viewer, body.accounts, live, "a lookup");
  }

  async followLists(viewer, owner = this.random.pick(this.world.liveAccounts())) {
    for (const list of ["followers", "following"]) {
      const path = `/v1/accounts/${encodeURIComponent(owner)}/${list}`;
      if (!this.world.isInsider(viewer, owner)) await this.#isMissing(viewer, path);
      else await this.#accountList(viewer, path, this.world.followList(viewer, owner, list));
    }
  }

  async ownLists(viewer) {
    await this.#accountList(viewer, "/v1/follow-requests", this.world.follows.to(viewer, "pending"));
    await this.#accountList(viewer, "/v1/blocks", this.world.blocks.from(viewer));
    await this.#accountList(viewer, "/v1/mutes", this.world.mutes.from(viewer));
  }

  /** A few reads, first among them the home feed of `actor`. */
  async sample(actor?: string) {
    const { world, random } = this;
    const anyone = () => random.pick(world.liveAccounts());
    const anyoneOrGuest = () => random.maybe(0.85, anyone());
    await this.home(world.isLive(actor) ? actor : anyone());
    await this.home(anyone());
    const reads = [
      () => this.filteredHome(anyone()),
      () => this.filteredHome(anyone()),
      () => this.newCount(anyone()),
      () => this.profile(anyoneOrGuest()),
      () => this.post(anyoneOrGuest()),
      () => this.lookup(anyoneOrGuest()),
      () => (random.chance(0.7) ? this.followLists(anyoneOrGuest()) : this.ownLists(anyone())),
    ];
    for (const read of random.some(reads, 2)) await read();
  }

  /** Every kind of read, as every account. */
  async everything() {
    for (const viewer of this.world.liveAccounts()) {
      await this.home(viewer);
      await this.newCount(viewer);
      await this.profile(viewer, viewer);
      await this.post(viewer);
      await this.lookup(viewer, 100);
      await this.followLists(viewer, viewer);
      await this.ownLists(viewer);
    }
  }
}

function same(actual, expected, what) {
  try {
    assert.deepEqual(actual, expected);
  } catch (error) {
    throw new Error(`${what}, which differs from the model.\n${error.message}`);
  }
}
