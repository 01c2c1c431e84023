/**
 * What the hooks keep in TanStack Query, and how a write changes it in place. Lists are edited rather than read again,
 * because reading again would move what is on the screen. Every edit must be safe to apply twice: see `edit`.
 */
import type { InfiniteData, Query, QueryClient, QueryKey } from "@tanstack/react-query";
import type { Account, Page, Post } from "../client/index.js";
import { randomKey } from "../client/posts.js";

/** The first part of a key tells the shape of its data: pages of posts, a post, pages of accounts, an account. */
type Kind = "posts" | "post" | "accounts" | "account" | "other";
export type Key = readonly [Kind, ...unknown[]];

/** The counts of new posts, which follow whatever changes the home feed. */
export const NEW_COUNTS: Key = ["other", "new"];

/** A list's first page carries `outdated`, which so lasts until the list is read from the top again. */
export type Pages<Item> = InfiniteData<Page<Item> & { head?: string; outdated?: true }, string | undefined>;

/** Gives the item as it should be, or null to take it out of lists. */
export type Change<Item> = (item: Item) => Item | null;

export interface Cache {
  queryClient: QueryClient;
  /** Keys are unique to one client, so that a change of user never shows the last user's view. */
  keyOf(key: Key): QueryKey;
  edit<Data>(key: Key, change: (data: Data) => Data): void;
  /** Changes a post wherever it appears, also as the original of a repost. `within` narrows it to some lists. */
  changePosts(change: Change<Post>, within?: Key): void;
  /** Every copy of the posts that pass a test. */
  findPosts(test: (post: Post) => boolean): Post[];
  changeAccount(id: string, change: Change<Account>, within?: Key): void;
  /** Reads these again now. */
  reload(key: Key): void;
  /** Marks these lists as outdated. They are read again when next shown, and now only if they show nothing. */
  outdate(key: Key): void;
}

export function createCache(queryClient: QueryClient): Cache {
  const clientKey = randomKey();
  const keyOf = (key: Key): QueryKey => ["fanline", clientKey, ...key];

  function edit<Data>(key: Key, change: (data: Data) => Data): void {
    for (const query of queryClient.getQueryCache().findAll({ queryKey: keyOf(key) })) {
      const apply = (): void => {
        const data = query.state.data as Data | undefined;
        const changed = data ? change(data) : data;
        if (changed === data) return;
        const { isInvalidated } = query.state;
        queryClient.setQueryData(query.queryKey, changed);
        if (isInvalidated) query.invalidate();
      };
      apply();
      // A read in flight will overwrite the edit, even one for the next page, which keeps the pages that it began with.
      if (query.state.fetchStatus !== "idle") query.promise?.then(apply, () => {});
    }
  }

  function changePosts(change: Change<Post>, within?: Key): void {
    const deeply: Change<Post> = (post) => {
      const repostOf = post.repostOf && change(post.repostOf);
      return repostOf === post.repostOf ? change(post) : repostOf && change({ ...post, repostOf });
    };
    edit<Pages<Post>>(within ?? ["posts"], (data) => changePages(data, deeply));
    if (!within) edit<Post | null>(["post"], (post) => post && deeply(post));
  }

  function findPosts(test: (post: Post) => boolean): Post[] {
    const found: Post[] = [];
    changePosts((post) => {
      if (test(post)) found.push(post);
      return post;
    });
    return found;
  }

  function changeAccount(id: string, change: Change<Account>, within?: Key): void {
    const ifSame: Change<Account> = (account) => (account.id === id ? change(account) : account);
    edit<Pages<Account>>(within ?? ["accounts"], (data) => changePages(data, ifSame));
    if (!within) edit<Account | null>(["account"], (account) => account && ifSame(account));
  }

  function outdate(key: Key): void {
    const queryKey = keyOf(key);
    const isEmpty = ({ state }: Query): boolean => !(state.data as Pages<unknown> | undefined)?.pages[0]?.items.length;
    queryClient.removeQueries({ queryKey, type: "inactive" });
    edit<Pages<unknown>>(key, (data) => ({
      ...data,
      pages: data.pages.map((page, index) => (index === 0 ? { ...page, outdated: true } : page)),
    }));
    void queryClient.invalidateQueries({ queryKey, refetchType: "none" });
    void queryClient.refetchQueries({ queryKey, predicate: isEmpty });
  }

  const reload = (key: Key): void => void queryClient.invalidateQueries({ queryKey: keyOf(key) });
  return { queryClient, keyOf, edit, changePosts, findPosts, changeAccount, reload, outdate };
}

/** Whatever doesn't change keeps its identity, so that React skips it. */
export function changePages<Item>(data: Pages<Item>, change: Change<Item>): Pages<Item> {
  const pages = data.pages.map((page) => {
    const items = page.items.map(change);
    const same = items.every((item, index) => item === page.items[index]);
    return same ? page : { ...page, items: items.filter((item) => item !== null) };
  });
  return pages.every((page, index) => page === data.pages[index]) ? data : { ...data, pages };
}
