import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { openWorkspace, sweepImports } from "../dist/postgres/import/workspace.js";
import { importRecords } from "../dist/transfer/import.js";
import { createDeployment, MODES } from "./support/fanline.ts";

const account = (id, fields = {}) => ({ record: "account", id, ...fields });
const follow = (follower, followee, fields = {}) => ({ record: "follow", follower, followee, ...fields });
const post = (author, key, fields = {}) => ({ record: "post", author, key, text: key, ...fields });
const reply = (author, key, to) => post(author, key, { replyTo: to });
const repost = (author, key, of) => ({ record: "post", author, key, repostOf: of });
const like = (by, of, kind = "like") => ({ record: "reaction", account: by, post: of, kind });
const ref = (author, key) => ({ author, key });
const day = (number) => ({ createdAt: new Date(Date.UTC(2024, 0, number)).toISOString() });
const range = (length) => [...Array(length).keys()];
const keys = async (viewer, path = "/v1/feed") => (await viewer.walk(path, { limit: 100 })).map(({ key }) => key);

function suite(mode) {
  let deployment, server, api, tenant, notices;
  let tenants = 0;

  beforeAll(async () => {
    deployment = await createDeployment(mode, { timelineLength: 4 });
    server = await deployment.start();
  });
  afterAll(() => deployment.stop());
  beforeEach(() => {
    tenant = `tenant ${++tenants}`;
    api = server.api.tenant(tenant);
  });

  function load(records, options = {}) {
    notices = [];
    return server.import(records, { tenant, onNotice: (notice) => void notices.push(notice), ...options });
  }
  const failures = () =>
    notices.filter(({ outcome }) => outcome === "failed").map(({ line, reason }) => [line, reason]);
  const byKey = (author, key) => api.get(`/v1/accounts/${author}/posts/${key}`);

  /** Runs `meanwhile` between the plan for `step` and its first chunk. */
  function loadRacing(records, step, meanwhile) {
    const { engine } = server;
    let raced;
    async function run(statement, values) {
      if (statement.text.includes(`import_${step}`)) {
        raced ??= meanwhile();
        await raced;
      }
      return engine.database.run(statement, values);
    }
    return importRecords({ ...engine, database: { ...engine.database, run } }, records, { tenant });
  }

  const world = [
    like("bo", ref("cy", "again")),
    { record: "hide", account: "di", post: ref("ada", "p1") },
    reply("ada", "deeper", ref("bo", "answer")),
    reply("bo", "answer", ref("cy", "again")),
    { ...repost("cy", "again", ref("bo", "shared")), ...day(4) },
    { ...repost("bo", "shared", ref("ada", "p1")), ...day(3) },
    repost("bo", "twice", ref("ada", "p1")),
    post("ada", "p1", { ...day(1), to: ["bikes", "ada", "bikes"], data: { price: null } }),
    post("ada", "p2", day(2)),
    post("ada", "p2", day(9)),
    follow("di", "ada"),
    follow("eve", "ada"),
    follow("di", "cy", { state: "pending" }),
    follow("di", "gone"),
    reply("bo", "lost", ref("nobody", "p1")),
    reply("bo", "hen", ref("bo", "egg")),
    reply("bo", "egg", ref("bo", "hen")),
    like("bo", ref("bo", "lost")),
    { record: "marker", account: "di", name: "home", head: "17" },
    { record: "mute", account: "di", target: "eve" },
    { record: "block", account: "ada", target: "eve" },
    account("cy", { name: "Cy", private: true }),
    account("gone", { erased: true }),
  ];

  test("takes every kind of record in any order; a dry run foretells it, and a second run changes nothing", async () => {
    const counts = { imported: 15, skipped: 4, failed: 4 };
    expect(await load(world, { dryRun: true })).toEqual(counts);
    const foretold = notices;
    expect((await server.api.walk("/v1/admin/tenants")).map(({ id }) => id)).not.toContain(tenant);
    expect(await load(world)).toEqual(counts);
    expect(notices).toEqual(foretold);
    expect(failures().map(([line]) => line)).toEqual([15, 16, 17, 18]);

    const first = await byKey("ada", "p1");
    expect(first).toMatchObject({ ...day(1), to: ["bikes"], data: { price: null } });
    expect(first.counts).toEqual({ replies: 1, reposts: 2, reactions: { like: 1 } });
    expect(await keys(api, `/v1/posts/${first.id}/replies`)).toEqual(["answer"]);
    expect((await api.get(`/v1/posts/${first.id}/replies`, { depth: "all" })).items).toHaveLength(2);
    expect(await keys(api, "/v1/accounts/bikes/posts")).toEqual(["p1"]);
    const di = api.as("di");
    expect(await keys(di)).toEqual(["p2"]);
    expect((await di.get("/v1/accounts/cy")).viewer.following).toBe("pending");
    expect(await di.get("/v1/feed/markers/home")).toEqual({ head: "17" });
    expect((await api.get("/v1/accounts/ada")).counts).toEqual({ followers: 1, following: 0 });
    expect((await api.send("PUT", "/v1/accounts/gone", {})).status).toBe(409);
    expect((await api.send("GET", "/v1/accounts/nobody")).status).toBe(404);

    expect(await load(world)).toEqual({ imported: 0, skipped: 19, failed: 4 });
  });

  test("exact: old posts sit at their dates in a warm feed, and are not new", async () => {
    const [a, b] = await api.cast("a", "b");
    await a.put("/v1/following/b");
    const recent = await b.post("/v1/posts", { key: "recent", text: "recent" });
    const { head } = await a.get("/v1/feed");
    await api.idle();

    const old = range(8).map((n) => post(n % 2 ? "b" : "c", `old${n}`, day(n + 1)));
    await load([...old, follow("a", "c"), like("a", { id: recent.id })]);
    expect(await keys(a)).toEqual(["recent", ...old.map(({ key }) => key).reverse()]);
    expect((await a.get("/v1/feed")).items[0]).toMatchObject({
      counts: { reactions: { like: 1 } },
      viewer: { reactions: ["like"] },
    });
    expect((await a.get("/v1/feed/new", { since: head })).count).toBe(0);
  });

  test("posts of one millisecond keep the order of their files, and undated ones come before later live ones", async () => {
    await load([..."zam"].map((author) => post(author, author, { ...day(1), to: ["all"] })));
    await load([post("b", "b", { ...day(1), to: ["all"] }), ...[..."yc"].map((by) => post(by, by, { to: ["all"] }))]);
    await api.as("all").post("/v1/posts", { key: "live", text: "live" });
    expect(await keys(api, "/v1/accounts/all/posts")).toEqual(["live", ..."cybmaz"]);
  });

  test("once: a post with neither id nor key is not doubled, nor brought back", async () => {
    const keyless = [post("a", undefined, { text: "one" }), post("a", undefined, { text: "two", ...day(1) })];
    await load(keyless);
    const [one] = await api.walk("/v1/accounts/a/posts");
    await api.as("a").delete(`/v1/posts/${one.id}`);
    expect(await load(keyless)).toEqual({ imported: 0, skipped: 2, failed: 0 });
    expect(await api.walk("/v1/accounts/a/posts")).toMatchObject([{ text: "two" }]);
  });

  test("keeps ids above 2^53 apart, and refuses ids that are taken or not Fanline's", async () => {
    const ids = range(3).map((n) => String(1792404357120000001n + BigInt(n)));
    const counts = await load([
      ...ids.map((id, n) => post("a", `p${n}`, { id })),
      reply("b", "re", { id: ids[1] }),
      post("b", "thief", { id: ids[0] }),
      post("b", "own", { id: "7" }),
      post("b", "misdated", { id: "1792404357120000009", ...day(1) }),
    ]);
    expect(counts).toEqual({ imported: 4, skipped: 0, failed: 3 });
    expect((await api.walk("/v1/accounts/a/posts")).map(({ id }) => id)).toEqual(ids.toReversed());
    expect((await byKey("b", "re")).replyTo).toBe(ids[1]);
    await load([post("c", "thief", { id: ids[0] }), like("c", { id: ids[0] })]);
    expect(failures().map(([line]) => line)).toEqual([1, 2]);
  });

  test("a bad record fails alone, with its reason", async () => {
    const bad = [
      [post("a", "k", { createdAt: new Date(Date.now() + 365 * 86_400_000) }), /in the future/],
      [post("a", "k", { createdAt: "1969-01-01T00:00:00Z" }), /before 1970/],
      [post("a", "k", { text: " " }), /needs/],
      [post("a", "k", { text: "\0" }), /NUL/],
      [post("a", "k", { text: "x".repeat(10_001) }), /10000/],
      [post("a", "k", { repostOf: { id: "1" } }), /repost has no/],
      [post("a", "k", { replyTo: { key: "k" } }), /either/],
      [follow("a", "\ud800"), /surrogate/],
      [follow("a", 7), /"followee".*must be string/],
      [account("b", { "colour\ud800": "red" }), /unknown field/],
      [{ record: "constructor" }, /must be one of/],
      [account("a", { data: { big: 1n } }), /not JSON/],
      [null, /JSON object/],
    ];
    const counts = await load([...bad.map(([record]) => record), post("a", "good", { text: "\\N\t\\\r\n" })]);
    expect(counts).toEqual({ imported: 1, skipped: 0, failed: bad.length });
    expect(failures()).toEqual(bad.map(([, reason], at) => [at + 1, expect.stringMatching(reason)]));
    expect((await byKey("a", "good")).text).toBe("\\N\t\\\r\n");
  });

  test("a private account whose record fails does not become public through its posts", async () => {
    await load([account("a", { private: "yes" }), account("b", { name: 7 }), post("a", "p"), post("b", "p")]);
    expect([await keys(api, "/v1/accounts/a/posts"), await keys(api, "/v1/accounts/b/posts")]).toEqual([[], ["p"]]);
  });

  test("nor does one that already exists, wherever the failed record could have made it private", async () => {
    const ids = ["named", "unnamed", "described", "bystander"];
    await load([follow("named", "unnamed"), account("described"), account("bystander")]);
    const privacies = () => Promise.all(ids.map(async (id) => (await api.get(`/v1/accounts/${id}`)).private));
    expect(await privacies()).toEqual([false, false, false, false]);
    const records = [
      ...ids.slice(0, 3).map((id) => account(id, { private: true, createdAt: "soon" })),
      account("bystander", { colour: "red" }),
      account("bystander", { private: 0 }),
      account("bystander", { name: "Sample Bystander" }),
      account("absent", { colour: "red" }),
      post("named", "p"),
    ];
    await load(records);
    expect(failures()[0]).toEqual([1, expect.stringContaining('private until a record gives it "private": false')]);
    expect(await privacies()).toEqual([true, true, false, false]);
    await load(records, { update: true });
    expect(await privacies()).toEqual([true, true, true, false]);
    expect((await api.send("GET", "/v1/accounts/absent")).status).toBe(404);
  });

  test("nor one whose posts come in a later import", async () => {
    const ids = ["a", 7, "no\ud800"];
    await load(ids.map((id) => account(id, { private: true, createdAt: "soon" })));
    await load(["a", "7", "b"].map((id) => post(id, "p")));
    const shown = await Promise.all(["a", "7", "b"].map((id) => keys(api, `/v1/accounts/${id}/posts`)));
    expect(shown).toEqual([[], [], ["p"]]);
    await load([account("a", { private: false })]);
    expect(await keys(api, "/v1/accounts/a/posts")).toEqual(["p"]);
  });

  test.each([false, true])(
    "a placeholder's record adds only its privacy to a real one (update: %s)",
    async (update) => {
      await load(
        [
          account("a", { name: "Sample A", private: true }),
          account("a", { name: null, private: false, placeholder: true }),
          account("b", { private: true, placeholder: true }),
          account("b", { name: "Sample B" }),
          account("c", { name: "Sample C", private: false }),
          account("c", { private: true, placeholder: true }),
        ],
        { update },
      );
      expect((await api.post("/v1/lookup", { accounts: ["a", "b", "c"] })).accounts).toMatchObject([
        { name: "Sample A", private: true },
        { name: "Sample B", private: true },
        { name: "Sample C", private: false },
      ]);
    },
  );

  test("nor one whose `private` is in a second record, skipped or failed", async () => {
    await load([follow("fan", "c")]);
    await load([
      account("a", { name: "Sample A" }),
      account("a", { private: true }),
      account("b"),
      account("b", { private: "yes" }),
      account("c", { private: true, placeholder: true }),
      ...["a", "b", "c"].map((id) => post(id, "p")),
    ]);
    expect(await api.get("/v1/accounts/a")).toMatchObject({ name: "Sample A", private: true });
    for (const id of ["a", "b", "c"]) expect(await keys(api, `/v1/accounts/${id}/posts`)).toEqual([]);
  });

  test("never overrides a block, an erasure or a deleted key, even with update", async () => {
    const [a, b] = await api.cast("a", "b", "gone");
    await a.put("/v1/blocks/b");
    await b.post("/v1/posts", { key: "regret", text: "oops" });
    await b.delete("/v1/accounts/b/posts/regret");
    await api.delete("/v1/accounts/gone");
    const records = [follow("a", "b"), follow("b", "a"), post("b", "regret"), account("gone"), post("gone", "p")];
    expect(await load(records, { update: true })).toEqual({ imported: 0, skipped: 5, failed: 0 });
  });

  test("erases a placeholder, which may be in use by now, only with update", async () => {
    await load([follow("bo", "ada")]);
    await api.as("ada").post("/v1/posts", { key: "live", text: "live" });
    const erasure = [account("ada", { deleted: true, private: true })];
    const others = [
      post("ada", "past"),
      like("bo", ref("ada", "past")),
      { record: "block", account: "cy", target: "ada" },
    ];
    expect(await load([...erasure, ...others])).toEqual({ imported: 1, skipped: 3, failed: 0 });
    expect([await keys(api.as("bo")), await keys(api, "/v1/accounts/ada/posts")]).toEqual([["live"], []]);
    await load(erasure, { update: true });
    expect(await keys(api.as("bo"))).toEqual([]);
  });

  test("an imported block ends follows, and named accounts stay private until a record says otherwise", async () => {
    await load([follow("a", "b"), follow("b", "a"), follow("c", "b", { state: "pending" }), post("b", "p")], {
      private: true,
    });
    expect([await keys(api.as("a")), await keys(api.as("c"))]).toEqual([["p"], []]);
    await load([{ record: "block", account: "a", target: "b" }, account("b", { private: false }), account("a")]);
    expect([await keys(api.as("a")), await keys(api.as("c"))]).toEqual([[], ["p"]]);
    expect(await api.get("/v1/accounts/a")).toMatchObject({ private: true, counts: { followers: 0, following: 0 } });
    expect(await load([account("a", { private: false })])).toMatchObject({ imported: 0 });
  });

  test("update overwrites, moves, deletes and erases; without it nothing changes", async () => {
    await load([
      ...["a", "b", "c"].map((id) => account(id)),
      follow("reader", "old"),
      follow("other", "new"),
      post("a", "p", { to: ["old"], data: { kept: 1 }, ...day(1) }),
      repost("b", "shared", ref("a", "p")),
      reply("b", "re", ref("a", "p")),
      like("c", ref("a", "p")),
    ]);
    expect([await keys(api.as("reader")), await keys(api.as("other"))]).toEqual([["p"], []]);
    const changes = [
      account("a", { name: "First", open: true }),
      account("a", { name: "Last" }),
      account("c", { erased: true }),
      post("a", "p", { text: "mended", type: "note", to: ["new"] }),
      repost("b", "shared again", ref("a", "p")),
      ...["shared", "re"].map((key) => ({ record: "post", author: "b", key, deleted: true })),
    ];
    expect(await load(changes)).toMatchObject({ imported: 0 });
    expect(await load(changes, { update: true, dryRun: true })).toEqual({ imported: 6, skipped: 1, failed: 0 });
    expect(await load(changes, { update: true })).toEqual({ imported: 6, skipped: 1, failed: 0 });
    await api.idle();

    expect(await keys(api.as("reader"))).toEqual([]);
    const [mended] = await api.as("other").walk("/v1/feed", { types: "note" });
    expect(mended).toMatchObject({ text: "mended", data: { kept: 1 }, ...day(1), editedAt: expect.any(String) });
    expect(mended.counts).toEqual({ replies: 0, reposts: 1, reactions: {} });
    expect(await api.get("/v1/accounts/a")).toMatchObject({ name: "Last", open: true });
    expect(await keys(api, "/v1/accounts/b/posts")).toEqual(["shared again"]);
    expect(await load(changes, { update: true })).toMatchObject({ imported: 0 });
  });

  test("fails the last rows past each limit", async () => {
    const reactions = range(21).map((n) => like("a", ref("a", "p"), `kind${n}`));
    const markers = range(101).map((n) => ({ record: "marker", account: "a", name: `m${n}`, head: "1" }));
    await load([post("a", "p"), ...reactions, ...markers]);
    expect(failures()).toEqual([
      [22, expect.stringContaining("20 kinds")],
      [123, expect.stringContaining("100 markers")],
    ]);
  });

  test("fails the reactions of a kind for which a post has no room", async () => {
    const reaction = (n, by = `fan${n % 10}`) => like(by, ref("a", "p"), `kind${n}`);
    await load([post("a", "p"), reply("a", "r", ref("a", "p")), ...range(98).map((n) => reaction(n))]);
    await load([
      reaction(0, "b"),
      like("b", ref("a", "p")),
      ...[99, 98, 100].map((n) => reaction(n)),
      reaction(100, "b"),
    ]);
    expect(failures()).toEqual([5, 6].map((line) => [line, expect.stringContaining("100 kinds")]));
    expect(Object.keys((await byKey("a", "p")).counts.reactions)).toHaveLength(101);
  });

  test("follows a long thread from its end", async () => {
    const replies = range(500).map((n) => reply("a", `r${n + 1}`, ref("a", `r${n}`)));
    await load([...replies.reverse(), post("a", "r0")]);
    const { id } = await byKey("a", "r0");
    expect(await api.walk(`/v1/posts/${id}/replies`, { depth: "all", limit: 100 })).toHaveLength(500);
  });

  test("yields to blocks, erasures and follows that come after its plan", async () => {
    const [a] = await api.cast("a", "b", "c", "d", "e");
    const counts = await loadRacing(
      [..."bcde"].map((id) => follow("a", id)),
      "follows",
      async () => {
        await Promise.all([api.as("b").put("/v1/blocks/a"), api.delete("/v1/accounts/c"), a.put("/v1/following/d")]);
      },
    );
    expect(counts).toEqual({ imported: 1, skipped: 3, failed: 0 });
    expect((await api.get("/v1/accounts/a")).counts.following).toBe(2);
  });

  test("plans again when a key or an id is taken meanwhile", async () => {
    const [a] = await api.cast("a");
    const records = [post("a", "p"), reply("b", "re", ref("a", "p")), post("a", "mine", day(1))];
    const counts = await loadRacing(records, "posts", async () => {
      await a.post("/v1/posts", { key: "p", text: "live" });
      await load([post("a", "theirs", day(1))]);
    });
    expect(counts).toEqual({ imported: 2, skipped: 1, failed: 0 });
    expect(await byKey("a", "p")).toMatchObject({ text: "live", counts: { replies: 1 } });
    expect(await keys(a)).toEqual(["p", "mine", "theirs"]);
  });

  test("once: a post without a key or a date that another import brings meanwhile", async () => {
    const records = [{ record: "post", author: "a", text: "Sample" }];
    const counts = await loadRacing(records, "posts", () => load(records));
    expect(counts).toEqual({ imported: 0, skipped: 1, failed: 0 });
    expect(await keys(api.as("a"))).toHaveLength(1);
  });

  test("keeps to the limit on follows, counting those made meanwhile", async () => {
    const [a] = await api.cast("a", "live");
    const records = range(20_001).map((n) => follow("a", `u${n}`));
    const counts = await loadRacing(records, "follows", () => a.put("/v1/following/live"));
    expect(counts).toEqual({ imported: 19_999, skipped: 0, failed: 2 });
    expect((await api.get("/v1/accounts/a")).counts.following).toBe(20_000);
  });

  test.each([1, 2])(
    "exact: chunks from %i imports of the same rows, beside live traffic, lose nothing",
    async (imports) => {
      const people = range(120).map((number) => `person ${number}`);
      const rounds = range(30);
      const records = people.flatMap((id, place) => [
        ...people.filter((other) => other !== id).map((other) => follow(id, other)),
        ...rounds.map((round) => post(id, `${round} ${place}`, { createdAt: new Date(1e12 + 1000 * round + place) })),
      ]);
      const [live, ...readers] = await api.cast("live", ...people.slice(0, 8));
      const { head } = await live.get("/v1/feed");
      // Slow commits leave room for another chunk to get in between a chunk's log entry and its commit.
      const { query } = server.engine.database;
      await query(`
        create function linger() returns trigger language plpgsql as 'begin perform pg_sleep(0.02); return null; end';
        create trigger linger after insert on fanline.log execute function linger()`);
      onTestFinished(() => query("drop function linger cascade"));
      let done = false;
      const loading = Promise.all(range(imports).map(() => load(records))).finally(() => {
        done = true;
      });
      while (!done) {
        await Promise.all([live.post("/v1/posts", { text: "live" }), ...readers.map((each) => each.get("/v1/feed"))]);
      }

      expect((await loading).reduce((sum, { imported }) => sum + imported, 0)).toBe(records.length);
      const newestFirst = rounds.flatMap((round) => people.map((_, place) => `${round} ${place}`)).reverse();
      for (const reader of readers) {
        expect((await reader.get("/v1/feed", { limit: 100 })).items.map(({ key }) => key)).toEqual(
          newestFirst.slice(0, 100),
        );
      }
      expect(await keys(readers[0])).toEqual(newestFirst);
      for (const id of people) {
        expect((await api.get(`/v1/accounts/${id}`)).counts).toEqual({ followers: 119, following: 119 });
      }
      const log = await query("select previous, position from fanline.log where position > $1 order by position", [
        head,
      ]);
      expect(log.slice(1).map(({ previous }) => previous)).toEqual(log.slice(0, -1).map(({ position }) => position));
    },
  );

  test("stops when its tenant is erased", async () => {
    const erase = () => server.api.delete(`/v1/admin/tenants/${encodeURIComponent(tenant)}`);
    await expect(loadRacing([follow("a", "b")], "follows", erase)).rejects.toThrow(/tenant was erased/);
  });

  test("leaves no tables, and a sweep drops those of an import that fell silent", async () => {
    const { database } = server.engine;
    const tables = () => database.query("select from pg_tables where tablename ~ '^import_[0-9]'");
    expect(await tables()).toEqual([]);
    const workspace = await openWorkspace(database);
    await sweepImports(database);
    expect(await tables()).toHaveLength(1);
    await database.query("update fanline.imports set heard = now() - interval '1 hour'");
    await sweepImports(database);
    expect(await tables()).toEqual([]);
    await workspace.close();
  });
}

for (const { mode, available } of MODES.filter(({ mode }) => mode !== "postgres")) {
  describe.skipIf(!available)(`import: ${mode}`, () => suite(mode));
}
