import { describe, expect, test } from "vitest";
import { check } from "./faults/checker.ts";
import { NEVER } from "./faults/history.ts";

/** `a` follows `b` and the topic `t` from the start. The post `p7` has the id 7. */
function judge(...parts) {
  const all = [set("a follows b", 1, 2), set("a follows t", 1, 2), ...parts];
  const gather = (kind) => all.flatMap((part) => part[kind] ?? []);
  const writes = gather("write").sort((one, other) => one.began - other.began);
  const { violations } = check({ posts: gather("post"), writes, walks: gather("walk"), restores: gather("restore") });
  return violations.map(({ kind, key }) => `${kind} ${key}`);
}

const set = (fact, began, acknowledged, { value = true, settled = acknowledged } = {}) => ({
  write: { sets: { [fact]: value }, began, acknowledged, settled },
});
const post = (id, began, acknowledged, { sources = ["b"], ...options } = {}) => ({
  ...set(`posted p${id}`, began, acknowledged, options),
  post: { key: `p${id}`, author: sources[0], sources, id: acknowledged === NEVER ? undefined : BigInt(id) },
});
/** Each page takes ten ticks. An item is an id, or a key and an id. */
function walk(began, pages, options = {}) {
  const itemOf = (item) => (Array.isArray(item) ? { key: item[0], id: BigInt(item[1]) } : itemOf([`p${item}`, item]));
  const timed = pages.map((items, n) => ({
    began: began + 10 * n,
    ended: began + 10 * n + 9,
    items: items.map(itemOf),
  }));
  const head = timed[0].items[0]?.id ?? 0n;
  return { walk: { account: "a", feed: "home", since: 0n, head, pages: timed, reachedEnd: true, ...options } };
}

const THREE = [post(1, 10, 11), post(2, 12, 13), post(3, 14, 15)];
const PROFILE = { account: "b", feed: "profile" };
const OFF = { value: false };
const ALL = [[3, 2, 1]];

describe("the checker", () => {
  test.for([
    ["a post is missing from its profile", [walk(50, [[3, 1]], PROFILE)], ["lost p2"]],
    ["the newest post is missing", [walk(50, [[2, 1]])], ["gap p3"]],
    ["a post falls between pages", [walk(50, [[3], [1]], { reachedEnd: false })], ["gap p2"]],
    ["the feed ends early", [walk(50, [[3, 2]])], ["gap p1"]],
    ["a head passes a post that raced the read", [post(4, 55, 70), walk(50, ALL, { head: 4n })], ["gap p4"]],
    [
      "a post is on two pages",
      [
        walk(50, [
          [3, 2],
          [2, 1],
        ]),
      ],
      ["repeat p2"],
    ],
    ["a poll gives an old post again", [walk(50, [[3, 2]], { since: 2n })], ["repeat p2"]],
    ["a retry made a second post", [walk(50, [[["p3", 9]]], { reachedEnd: false })], ["repeat p3"]],
    ["posts are swapped", [walk(50, [[3, 1, 2]])], ["out of order p2"]],
    ["a deleted post is shown", [set("deleted p2", 20, 21), walk(50, ALL)], ["deleted p2"]],
    [
      "a later page shows what was deleted before it",
      [set("deleted p1", 52, 53), walk(50, [[3, 2], [1]])],
      ["deleted p1"],
    ],
    [
      "a blocked author is shown through a topic",
      [post(4, 16, 17, { sources: ["c", "t"] }), set("a blocks c", 20, 21), walk(50, [[4, 3, 2, 1]])],
      ["blocked p4"],
    ],
    ["an unfollowed source is shown", [set("a follows b", 20, 21, OFF), walk(50, [[3]])], ["not followed p3"]],
    [
      "an unblocked author stays hidden",
      [set("a blocks b", 20, 21), set("a blocks b", 22, 23, OFF), walk(50, [[3, 2]])],
      ["gap p1"],
    ],
    ["a post that nobody made is shown", [walk(50, [[4, 3, 2, 1]])], ["ghost p4"]],
  ])("objects when %s", ([, parts, expected]) => {
    expect(judge(...THREE, ...parts)).toEqual(expected);
  });

  test.for([
    ["a walk that stops early", [walk(50, [[3], [2]], { reachedEnd: false })]],
    ["a poll of only what is new", [walk(50, [[3]], { since: 2n })]],
    ["either outcome of a post that races the read", [post(4, 45, 55), walk(50, ALL), walk(50, [[4, 3, 2, 1]])]],
    ["either outcome of a delete that races the read", [set("deleted p2", 55, 56), walk(50, ALL), walk(50, [[3, 1]])]],
    ["either outcome of a post with no answer", [post(4, 20, NEVER), walk(50, ALL), walk(70, [[4, 3, 2, 1]])]],
    [
      "either order of two writes at once",
      [set("a blocks b", 20, 23), set("a blocks b", 21, 22, OFF), walk(50, ALL), walk(50, [[]])],
    ],
    [
      "a failed attempt that takes effect late",
      [set("a follows b", 20, 21, { ...OFF, settled: NEVER }), set("a follows b", 22, 23), walk(50, [[]])],
    ],
  ])("accepts %s", ([, parts]) => {
    expect(judge(...THREE, ...parts)).toEqual([]);
  });
});

describe("the checker, with a restore", () => {
  const RESTORE = { restore: { backup: { began: 20, ended: 25 }, began: 60, ended: 70 } };

  test.for([
    ["writes after the backup may be lost", [post(4, 30, 31), walk(80, ALL, { head: 9n })], []],
    ["and must be", [post(4, 30, 31), walk(80, [[4, 3, 2, 1]])], ["ghost p4"]],
    ["but not before the restore", [post(4, 30, 31), walk(40, ALL)], ["gap p4"]],
    ["a read during it may go either way", [post(4, 30, 31), walk(55, ALL), walk(65, [[4, 3, 2, 1]])], []],
    ["so may a write during the backup", [post(4, 21, 22), walk(80, ALL), walk(80, [[4, 3, 2, 1]])], []],
    ["writes before the backup must survive", [walk(80, [[3, 2]], PROFILE)], ["lost p1"]],
    ["so must writes after the restore", [post(4, 71, 72), walk(80, ALL)], ["gap p4"]],
    ["a lost delete brings the post back", [set("deleted p2", 30, 31), walk(80, ALL), walk(80, [[3, 1]])], ["gap p2"]],
    ["a delete before the backup holds", [set("deleted p2", 16, 17), walk(80, ALL)], ["deleted p2"]],
    ["a retry across it gets a new id", [post(9, 30, 75), walk(40, [[["p9", 4], 3, 2, 1]])], []],
  ])("%s", ([, parts, expected]) => {
    expect(judge(...THREE, RESTORE, ...parts)).toEqual(expected);
  });
});
