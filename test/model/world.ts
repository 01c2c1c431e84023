/**
 * What one tenant should hold and show, worked out the slow and obvious way from the documented definition of a feed.
 * It shares no code with the server. A viewer of `undefined` is a guest.
 */

const REMEMBERED_REPOSTS = 50;

const byId = (a, b) => (BigInt(a.id) < BigInt(b.id) ? -1 : 1);

/** Pairs in the order in which they were made, each with a value. */
class Pairs {
  rows = [];
  get = (from, to) => this.rows.find((row) => row.from === from && row.to === to)?.value;
  has = (from, to) => this.get(from, to) !== undefined;
  from = (from, value = true) =>
    this.rows.filter((row) => row.from === from && row.value === value).map(({ to }) => to);
  to = (to, value = true) => this.rows.filter((row) => row.to === to && row.value === value).map(({ from }) => from);

  set(from, to, value = true) {
    const row = this.rows.find((row) => row.from === from && row.to === to);
    if (row) row.value = value;
    else this.rows.push({ from, to, value });
  }

  delete(from, to) {
    this.rows = this.rows.filter((row) => row.from !== from || row.to !== to);
  }

  forget(id) {
    this.rows = this.rows.filter(({ from, to }) => from !== id && to !== id);
  }
}

function passes(type, { types, excludeTypes }) {
  const isIn = (list) =>
    list.split(",").some((item) => (item.endsWith("*") ? type.startsWith(item.slice(0, -1)) : type === item));
  return (!types || isIn(types)) && !(excludeTypes && isIn(excludeTypes));
}

export class World {
  accounts = new Map();
  /** By id. `replyTo` and `repostOf` are ids. */
  posts = new Map();
  follows = new Pairs();
  blocks = new Pairs();
  mutes = new Pairs();
  hides = new Pairs();
  markers = new Pairs();
  /** `{account, post, kind}` */
  reactions = [];
  /** Every `head` that a first page has given. */
  heads = [];
  serial = 0;

  isLive = (id) => this.accounts.has(id) && !this.accounts.get(id).erased;
  liveAccounts = () => [...this.accounts.keys()].filter(this.isLive);
  exists = (post) => !post.deleted && this.isLive(post.author);
  isFollowing = (viewer, id) => this.follows.get(viewer, id) === "active";
  eitherBlocks = (a, b) => this.blocks.has(a, b) || this.blocks.has(b, a);
  isInsider = (viewer, id) => !this.accounts.get(id).private || viewer === id || this.isFollowing(viewer, id);
  originalOf = (post) => this.posts.get(post.repostOf) ?? post;
  rootOf = (post) => (post.replyTo ? this.rootOf(this.posts.get(post.replyTo)) : post);
  sourcesOf = (post) => [post.author, ...post.to];
  oldestFirst = () => [...this.posts.values()].sort(byId);
  keyed = (author, key) => [...this.posts.values()].find((post) => post.author === author && post.key === key);
  repostsOf = (id) => [...this.posts.values()].filter((post) => post.repostOf === id && this.exists(post));

  putAccount(id, fields) {
    const before = this.accounts.get(id) ?? { id, name: null, kind: "person", private: false, open: false, data: {} };
    const given = Object.entries(fields).filter(([, value]) => value !== undefined);
    this.accounts.set(id, { ...before, ...Object.fromEntries(given) });
    if (fields.private !== false) return;
    for (const follower of this.follows.to(id, "pending")) this.follows.set(follower, id, "active");
  }

  erase(id) {
    this.accounts.get(id).erased = true;
    for (const pairs of [this.follows, this.blocks, this.mutes]) pairs.forget(id);
    this.reactions = this.reactions.filter(({ account }) => account !== id);
  }

  block(account, target) {
    this.blocks.set(account, target);
    this.follows.delete(account, target);
    this.follows.delete(target, account);
  }

  addPost({ id, author, createdAt, key, type, text = "", media = [], data = {}, to = [], replyTo, repostOf }) {
    const target = (reference) => (reference ? this.originalOf(this.posts.get(reference)).id : null);
    this.posts.set(id, {
      ...{ id, author, createdAt, text, media, data, to, editedAt: null },
      key: key ?? null,
      type: type ?? (repostOf ? "repost" : replyTo ? "reply" : "post"),
      replyTo: target(replyTo),
      repostOf: target(repostOf),
    });
  }

  maySee(viewer, post) {
    return (
      this.exists(post) &&
      !this.eitherBlocks(viewer, post.author) &&
      this.sourcesOf(post).every((source) => this.isInsider(viewer, source)) &&
      (!post.repostOf || this.maySee(viewer, this.originalOf(post))) &&
      (!post.replyTo || this.maySee(viewer, this.rootOf(post)))
    );
  }

  #listed(viewer, filters) {
    return this.oldestFirst()
      .reverse()
      .filter((post) => !post.replyTo && passes(post.type, filters) && this.maySee(viewer, post));
  }

  /** `filters` are the query's `types`, `excludeTypes` and `since`. */
  homeFeed(viewer, filters = {}) {
    const isWanted = (source) =>
      source === viewer || (this.isFollowing(viewer, source) && !this.mutes.has(viewer, source));
    const isLeftOut = (post) => this.mutes.has(viewer, post.author) || this.hides.has(viewer, post.id);
    const shownAsRepost = [];
    return this.#listed(viewer, filters).filter((post) => {
      const original = this.originalOf(post);
      if (BigInt(post.id) <= BigInt(filters.since ?? -1)) return false;
      if (!this.sourcesOf(post).some(isWanted) || isLeftOut(post) || isLeftOut(original)) return false;
      if (shownAsRepost.slice(-REMEMBERED_REPOSTS).includes(original.id)) return false;
      if (post.repostOf) shownAsRepost.push(original.id);
      return true;
    });
  }

  profileFeed(viewer, account, filters = {}) {
    return this.#listed(viewer, filters).filter((post) => this.sourcesOf(post).includes(account));
  }

  replies(viewer, id, depth = "direct") {
    const isBelow = (post) =>
      post.replyTo === id || (depth === "all" && post.replyTo !== null && isBelow(this.posts.get(post.replyTo)));
    return this.oldestFirst().filter((post) => isBelow(post) && this.maySee(viewer, post));
  }

  newCount(viewer, filters) {
    const authors = this.homeFeed(viewer, filters)
      .map(({ author }) => author)
      .filter((author) => author !== viewer);
    return { count: authors.length, accounts: new Set(authors).size, capped: false };
  }

  /** A post as the API gives it. */
  showPost(viewer, post) {
    const { id, key, type, to, text, media, data, createdAt, editedAt, replyTo } = post;
    const { open, erased, ...author } = this.accounts.get(post.author);
    const reactions = this.reactions.filter((reaction) => reaction.post === id);
    const reposts = this.repostsOf(id);
    const byKind = {};
    for (const { kind } of reactions) byKind[kind] = (byKind[kind] ?? 0) + 1;
    return {
      ...{ id, key, type, author, text, media, data, createdAt, editedAt, replyTo },
      to: to.filter(this.isLive),
      repostOf: post.repostOf && this.showPost(viewer, this.originalOf(post)),
      counts: {
        replies: [...this.posts.values()].filter((other) => other.replyTo === id && this.exists(other)).length,
        reposts: reposts.length,
        reactions: byKind,
      },
      viewer: {
        reactions: reactions
          .filter(({ account }) => account === viewer)
          .map(({ kind }) => kind)
          .sort(),
        repost: reposts.find(({ author }) => author === viewer)?.id ?? null,
      },
    };
  }

  /** An account as the API gives it to a user token, less its `createdAt`. */
  showAccount(viewer, id) {
    const { erased, ...account } = this.accounts.get(id);
    return {
      ...account,
      data: this.isInsider(viewer, id) ? account.data : {},
      counts: { followers: this.follows.to(id, "active").length, following: this.follows.from(id, "active").length },
      viewer: {
        following: this.follows.get(viewer, id) ?? null,
        followedBy: this.isFollowing(id, viewer),
        blocking: this.blocks.has(viewer, id),
        muting: this.mutes.has(viewer, id),
      },
    };
  }

  /** Whom `followers` or `following` lists. */
  followList(viewer, owner, list) {
    const all = list === "followers" ? this.follows.to(owner, "active") : this.follows.from(owner, "active");
    return all.filter((id) => viewer === owner || this.isInsider(viewer, id));
  }
}
