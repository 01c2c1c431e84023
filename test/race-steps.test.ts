/** The interleavings that chance seldom finds, one step at a time. `a` reads and follows `b`. No worker runs. */
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { fanOut } from "../dist/jobs/fan-out.js";
import { pruneLog } from "../dist/postgres/log.js";
import { bucketOf } from "../dist/timelines/store.js";
import { importRecords } from "../dist/transfer/import.js";
import { hold, holdQuery } from "./model/hold.ts";
import { ALL_BUCKETS } from "./model/rig.ts";
import { createDeployment, MODES } from "./support/fanline.ts";
import { queryOnce, withDatabase } from "./support/postgres-servers.ts";

const SETTINGS = { timelineLength: 4, pullThreshold: 2 };
const LOG_STRETCH = /from fanline\.log where position > /;

const feedOf = async (viewer, path = "/v1/feed") => (await viewer.walk(path)).map(({ text }) => text).join(" ");
const deliverOn = (engine) => fanOut(engine, engine.timelines, ALL_BUCKETS);

async function publish(author, texts) {
  for (const text of texts.split(" ")) await author.post("/v1/posts", { text, key: text });
}

for (const { mode, available } of MODES.filter(({ mode }) => mode !== "postgres")) {
  describe.skipIf(!available)(`step by step, ${mode}`, () => {
    let deployment;
    let root;
    let engine;
    let store;
    let tenant;
    let a;
    let b;
    let c;
    let reader;
    const deliver = () => deliverOn(engine);
    const prune = () => engine.log.catchUp().then(() => pruneLog(engine.database, engine.log.position, 10_000));

    beforeAll(async () => {
      deployment = await createDeployment(mode, SETTINGS);
      ({ api: root, engine } = await deployment.start({ worker: false }));
      store = engine.timelines;
    });
    afterAll(() => deployment?.stop());

    /** Leaves `a` with a timeline that holds post 0. */
    beforeEach(async ({ task }) => {
      tenant = task.id;
      [a, b, c] = await root.tenant(tenant).cast("a", "b", "c");
      await a.put("/v1/following/b");
      await publish(b, "0");
      const install = hold(store, "install", "after", (account) => {
        reader = account;
        return true;
      });
      await feedOf(a);
      await install.release();
    });

    test("exact: a rebuild that lands after fan-out has passed it leaves no hole", async () => {
      await store.drop(reader);
      const install = hold(store, "install", "before");
      await feedOf(a);
      await publish(b, "1");
      await deliver();
      await install.release();
      expect(await feedOf(a)).toBe("1 0");
    });

    test("exact: a stalled worker's append doesn't land on top of its successor's", async () => {
      await publish(b, "1");
      const append = hold(store, "append", "before", (bucket) => bucket === bucketOf(reader));
      const stalled = deliver();
      await append.reached;
      await publish(b, "2");
      await deliver();
      await append.release();
      await stalled;
      expect(await feedOf(a)).toBe("2 1 0");
    });

    test("exact: a post that a rebuild has seen is not delivered again", async () => {
      await publish(b, "1 2");
      await store.drop(reader);
      await feedOf(a);
      await deliver();
      expect(await feedOf(a)).toBe("2 1 0");
    });

    /** Another reader's rebuild starts a new generation of the bucket, with its ceiling at `upTo`. */
    async function replaceBucket(upTo) {
      await store.dropBucket(bucketOf(reader));
      const neighbour = reader + 1000 * ALL_BUCKETS.length;
      await store.install(neighbour, { epoch: engine.log.epoch, version: 0n, upTo, run: { ids: [], floor: 0n } });
    }

    test("exact: a timeline that outlives its bucket misses nothing that the new one has passed", async () => {
      await publish(b, "1");
      await engine.log.catchUp();
      await replaceBucket(engine.log.position);
      expect(await feedOf(a)).toBe("1 0");
    });

    test("exact: a timeline that outlives its bucket gets nothing twice from a new one that starts lower", async () => {
      const before = engine.log.position;
      await publish(b, "1");
      await deliver();
      await replaceBucket(before);
      await deliver();
      expect(await feedOf(a)).toBe("1 0");
    });

    test("exact: a timeline that is trimmed while a deep read extends it keeps its floor", async () => {
      await publish(b, "1 2 3 4 5");
      await deliver();
      const extend = hold(store, "extend", "before");
      expect(await feedOf(a)).toBe("5 4 3 2 1 0");
      await publish(b, "6 7");
      await deliver();
      await extend.release();
      expect(await feedOf(a)).toBe("7 6 5 4 3 2 1 0");
    });

    test("exact: a read that races an unfollow shows the feed before it or after it, never a mixture", async () => {
      await publish(b, "1");
      const fetch = hold(store, "fetch", "before");
      const read = feedOf(a);
      await fetch.reached;
      await a.delete("/v1/following/b");
      await deliver();
      await fetch.release();
      expect(["1 0", ""]).toContain(await read);
    });

    test("exact: fan-out doesn't step over a stretch that is pruned under it", async () => {
      await publish(b, "1 2");
      const database = { run: (...args) => engine.database.run(...args), query: engine.database.query };
      const stretch = holdQuery(database, "before", LOG_STRETCH);
      const pass = deliverOn({ ...engine, database });
      await stretch.reached;
      await prune();
      await stretch.release();
      await pass;
      expect(await feedOf(a)).toBe("2 1 0");
    });

    test("exact: relations that were loaded before a block are not kept after it", async () => {
      const load = holdQuery(engine.database, "after", /\) blocked/);
      const racing = feedOf(c, "/v1/accounts/b/posts");
      await load.reached;
      await b.put("/v1/blocks/c");
      await engine.log.catchUp();
      await load.release();
      await racing;
      expect(await feedOf(c, "/v1/accounts/b/posts")).toBe("");
    });

    test("exact: relations that came with a viewer's number are not kept after a block", async () => {
      await importRecords(engine, [{ record: "account", id: "d" }], { tenant });
      const d = root.tenant(tenant).as("d");
      const load = holdQuery(engine.database, "after", /cells,.*\) blocked/s);
      const racing = feedOf(d, "/v1/accounts/b/posts");
      await load.reached;
      await importRecords(engine, [{ record: "block", account: "b", target: "d" }], { tenant });
      await engine.log.catchUp();
      await load.release();
      await racing;
      expect(await feedOf(d, "/v1/accounts/b/posts")).toBe("");
    });

    test("exact: an author who was loaded with a post is not kept after being erased", async () => {
      // A batch's posts are not cached until they are read.
      await root.tenant(tenant).post("/v1/batch", { posts: [{ author: "b", text: "1" }] });
      const load = holdQuery(engine.database, "after", /from fanline\.posts where tenant = wanted/);
      const racing = feedOf(a);
      await load.reached;
      await root.tenant(tenant).delete("/v1/accounts/b");
      await engine.log.catchUp();
      await load.release();
      await racing;
      expect(await feedOf(a)).toBe("");
    });

    test("exact: a new post that is deleted before its writer hears of the commit is not cached", async () => {
      const commit = hold(engine, "commit", "after");
      const racing = publish(b, "1");
      await commit.reached;
      await b.delete("/v1/accounts/b/posts/1");
      await engine.log.catchUp();
      await commit.release();
      await racing;
      expect(await feedOf(a)).toBe("0");
    });

    test("exact: marks that were loaded before a reaction gain it", async () => {
      const [{ id }] = await a.walk("/v1/feed");
      await a.put(`/v1/hidden/${id}`);
      const load = holdQuery(engine.database, "after", /marks from unnest/);
      const racing = a.get(`/v1/posts/${id}`);
      await load.reached;
      await a.put(`/v1/posts/${id}/reactions/like`);
      await engine.log.catchUp();
      await load.release();
      await racing;
      expect((await a.get(`/v1/posts/${id}`)).viewer.reactions).toEqual(["like"]);
    });

    /** Gives the answer to a write during which something else happens, "before" or "after" its commit. */
    async function around(when, write, meanwhile) {
      const commit = hold(engine, "commit", when);
      const racing = write();
      await commit.reached;
      await meanwhile();
      await engine.log.catchUp();
      await commit.release();
      return (await racing).status;
    }

    test("a user's edit doesn't land on a post that has just been given a custom type", async () => {
      const path = "/v1/accounts/b/posts/0";
      const user = await root.tenant(tenant).user("b");
      const edit = () => user.send("PATCH", path, { text: "Anything" });
      expect(await around("before", edit, () => b.patch(path, { type: "approved" }))).toBe(403);
      expect(await b.get(path)).toMatchObject({ type: "approved", text: "0" });
    });

    test("neither an edit nor a replay answers with a post that a delete has just emptied", async () => {
      await publish(b, "1");
      const edit = () => b.send("PATCH", "/v1/accounts/b/posts/0", { text: "New" });
      expect(await around("after", edit, () => b.delete("/v1/accounts/b/posts/0"))).toBe(404);
      const replay = () => b.send("POST", "/v1/posts", { text: "1", key: "1" });
      expect(await around("after", replay, () => b.delete("/v1/accounts/b/posts/1"))).toBe(409);
    });

    test("a user's update of their profile doesn't bring back a tenant that has just been erased", async () => {
      const user = await root.tenant(tenant).user("a", { scopes: ["profile"] });
      const update = () => user.send("PUT", "/v1/accounts/a", { name: "Sample" });
      expect(await around("before", update, () => root.delete(`/v1/admin/tenants/${tenant}`))).toBe(404);
      expect((await root.tenant(tenant).send("GET", "/v1/accounts/a")).status).toBe(404);
    });

    test("exact: a source's list that was loaded before a post gains it", async () => {
      const load = holdQuery(engine.database, "after", /wanted source/);
      const racing = feedOf(a, "/v1/accounts/b/posts");
      await load.reached;
      await publish(b, "1");
      await engine.log.catchUp();
      await load.release();
      await racing;
      expect(await feedOf(a, "/v1/accounts/b/posts")).toBe("1 0");
    });

    test("available: a page is not called degraded because an early load of its viewer failed", async () => {
      await importRecords(engine, [{ record: "follow", follower: "d", followee: "b" }], { tenant });
      const { run } = engine.database;
      const spy = vi.spyOn(engine.database, "run").mockImplementation(async (statement, values) => {
        if (!/cells,.*\) blocked/s.test(statement.text)) return run(statement, values);
        spy.mockRestore();
        throw new Error("A session was lost.");
      });
      const page = await root.tenant(tenant).as("d").get("/v1/feed");
      expect(page).toMatchObject({ items: [{ text: "0" }], degraded: false });
    });

    // The embedded mode has only one.
    if (mode === "embedded") return;
    describe("with a second server", () => {
      async function startOther() {
        const other = await deployment.start({ worker: false });
        onTestFinished(other.close);
        return other.api.tenant(tenant);
      }

      test("exact: an edit made after a block is never shown beside the old 'not blocked'", async () => {
        const author = (await startOther()).as("b");
        await publish(author, "1");
        const load = holdQuery(engine.database, "before", /from fanline\.posts where tenant = wanted/);
        const read = feedOf(a);
        await load.reached;
        await author.put("/v1/blocks/a");
        await author.patch("/v1/accounts/b/posts/1", { text: "secret" });
        await load.release();
        expect(["1 0", ""]).toContain(await read);
      });

      test("exact: a new post that a restore loses is not cached, however late its writer hears of the commit", async () => {
        const author = (await startOther()).as("b");
        const commit = hold(engine, "commit", "after");
        const racing = b.post("/v1/posts", { text: "lost" });
        await commit.reached;
        // Rewriting the log's table starts a new epoch, as a restore does.
        await engine.database.query(`
          delete from fanline.posts where text = 'lost';
          delete from fanline.log where position = (select max(position) from fanline.log)`);
        await engine.database.query("vacuum full fanline.log");
        await engine.log.catchUp();
        await publish(author, "1");
        await commit.release();
        expect((await a.send("GET", `/v1/posts/${(await racing).id}`)).status).toBe(404);
      });

      test("exact: a server that starts while fan-out is behind misses nothing", async () => {
        await publish(b, "1");
        expect(await feedOf((await startOther()).as("a"))).toBe("1 0");
      });

      test("exact: a server that falls behind the pruned end of the log forgets what it knew", async () => {
        const viewer = (await startOther()).as("a");
        expect(await feedOf(viewer)).toBe("0");
        await b.delete("/v1/accounts/b/posts/0");
        await publish(b, "1");
        await prune();
        expect(await feedOf(viewer)).toBe("1");
      });

      test("exact: a database that is restored under a newer Redis doesn't trust it", async () => {
        const own = await createDeployment(mode, SETTINGS);
        onTestFinished(own.stop);
        const { databaseUrl } = own.settings;
        const name = new URL(databaseUrl).pathname.slice(1);
        let server = await own.start({ worker: false });
        const [viewer, author] = await server.api.cast("a", "b");
        await viewer.put("/v1/following/b");
        await feedOf(viewer);
        await publish(author, "1");
        await server.close();
        await queryOnce(withDatabase(databaseUrl, "postgres"), `create database ${name}_old template ${name}`);

        server = await own.start({ worker: false });
        await server.api.as("a").delete("/v1/following/b");
        await deliverOn(server.engine);
        await server.close();

        server = await own.start({ worker: false, databaseUrl: withDatabase(databaseUrl, `${name}_old`) });
        expect(await feedOf(server.api.as("a"))).toBe("1");
      });
    });
  });
}
