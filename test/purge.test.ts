import { describe, expect, test } from "vitest";
import { createDeployment, MODES } from "./support/fanline.ts";
import { stopping } from "./support/storage.ts";

/** More than two batches. */
const MANY = 1100;

async function rowsByTable(database) {
  const tables = await database.query("select tablename from pg_tables where schemaname = 'fanline' order by 1");
  const rows = {};
  for (const { tablename } of tables) {
    rows[tablename] = (await database.query(`select t::text as row from fanline.${tablename} t order by 1`)).map(
      ({ row }) => row,
    );
  }
  return rows;
}

/** Gives `eve` a row of every kind, each holding `secret` wherever it can hold anything. */
async function populate(api, database, secret) {
  const [eve, ada, bo] = await api.cast("eve", "ada", "bo", "cy", "di");
  await api.put("/v1/accounts/eve", { name: secret, kind: secret, data: { secret } });
  await Promise.all([eve.put("/v1/following/ada"), ada.put("/v1/following/eve"), bo.put("/v1/following/ada")]);
  await Promise.all([
    eve.put("/v1/blocks/cy"),
    api.as("di").put("/v1/blocks/eve"),
    eve.put("/v1/mutes/di"),
    bo.put("/v1/mutes/eve"),
  ]);

  const root = await ada.post("/v1/posts", { text: "root" });
  const content = {
    text: secret,
    type: secret,
    data: { secret },
    media: [{ url: `https://${secret}.test/a.png`, alt: secret }],
  };
  const reply = await eve.post("/v1/posts", { ...content, key: secret, replyTo: root.id });
  const nested = await bo.post("/v1/posts", { text: "nested", replyTo: reply.id });
  await eve.post("/v1/posts", { repostOf: root.id });
  await eve.delete(`/v1/posts/${(await eve.post("/v1/posts", { ...content, key: `${secret}-deleted` })).id}`);
  for (const [who, kind] of [
    [eve, "like"],
    [eve, secret],
    [bo, "like"],
  ])
    await who.put(`/v1/posts/${root.id}/reactions/${kind}`);
  await eve.put(`/v1/hidden/${root.id}`);
  await eve.put(`/v1/feed/markers/${secret}`, { head: (await eve.get("/v1/feed")).head });

  for (const half of [0, 1]) {
    const posts = Array.from({ length: MANY / 2 }, (_, n) => ({
      author: "eve",
      to: ["ada"],
      ...content,
      key: `${secret}${half}-${n}`,
    }));
    await api.post("/v1/batch", { posts });
  }
  await database.query(`
    with eve as (select number, tenant from fanline.accounts where name = '${secret}'),
    fans as (
      insert into fanline.accounts (tenant, id, created)
      select tenant, 'fan' || n, 1 from eve, generate_series(1, ${MANY}) n returning number
    ),
    signalled as (insert into fanline.signals (subject, created, account, day, kind) select ${root.id}, ${root.id}, number, 0, 'click' from eve),
    counted as (insert into fanline.post_signals (tenant, post, impressions, clicks) select tenant, ${reply.id}, 1, 1 from eve),
    imported as (insert into fanline.imported_posts (post, account, digest) select ${reply.id}, number, gen_random_uuid() from eve),
    pulled as (insert into fanline.pulled_sources select number, 1 from eve on conflict do nothing),
    tuned as (insert into fanline.ranking_settings select tenant, false, false, '{}' from eve),
    trained as (insert into fanline.ranking_models select tenant, 1, 1, false, '{}', '{}' from eve)
    insert into fanline.follows select fans.number, eve.number, 1, true from fans, eve`);
  return { ada, root, nested };
}

for (const { mode, available } of MODES.slice(0, 2)) {
  describe.skipIf(!available)(`purges, ${mode}`, () => {
    test("an erased account leaves no text, name or data in any table, and other people's counts are corrected", async () => {
      const { api, engine } = await stopping(await createDeployment(mode)).start();
      const { ada, root, nested } = await populate(api, engine.database, "zebra");
      expect((await ada.get(`/v1/posts/${root.id}`)).counts).toEqual({
        replies: 1,
        reposts: 1,
        reactions: { like: 2, zebra: 1 },
      });

      await engine.database.query("analyze fanline.posts, fanline.accounts");
      await api.delete("/v1/accounts/eve");
      await api.idle();

      expect((await ada.get(`/v1/posts/${root.id}`)).counts).toEqual({
        replies: 0,
        reposts: 0,
        reactions: { like: 1 },
      });
      expect((await ada.get("/v1/accounts/ada")).counts).toEqual({ followers: 1, following: 0 });
      expect((await ada.walk(`/v1/posts/${root.id}/replies`, { depth: "all" })).map(({ id }) => id)).toEqual([
        nested.id,
      ]);
      expect((await ada.walk()).map(({ id }) => id)).toEqual([root.id]);
      expect((await api.send("PUT", "/v1/accounts/eve", {})).status).toBe(409);

      const { log, ...tables } = await rowsByTable(engine.database);
      expect(Object.keys(tables).filter((name) => tables[name].join().includes("zebra"))).toEqual([]);
      // Until it is pruned, the log names the reactions that were given and counted.
      const reactions = /\[""(count""|reacted"", \[\d+\])[^\]]*\]/g;
      expect(log.filter((row) => row.replaceAll(reactions, "").includes("zebra"))).toEqual([]);
      const samples = await engine.database.query(`select attname from pg_stats s
        where schemaname = 'fanline' and s::text like '%zebra%' and attname not in ('key', 'type', 'kind', 'counter')`);
      expect(samples).toEqual([]);
      expect(
        await engine.database.query(
          "select from fanline.posts where repost_of > 0 or type = 'repost' or targets <> '{}'",
        ),
      ).toEqual([]);
      const left = {
        follows: 1,
        reactions: 1,
        source_posts: 1,
        blocks: 0,
        mutes: 0,
        hidden: 0,
        markers: 0,
        signals: 0,
        imported_posts: 0,
        pulled_sources: 1,
        post_signals: 0,
      };
      for (const [name, count] of Object.entries(left)) expect(tables[name], name).toHaveLength(count);
    });

    test("sealed: an erased tenant leaves no row, and takes none of another's", async () => {
      const { api, engine } = await stopping(await createDeployment(mode)).start();
      await populate(api.tenant("kept"), engine.database, "okapi");
      await api.idle();
      const before = await rowsByTable(engine.database);
      // A new table must be given a row in `populate`, which shows whether the purge knows of it.
      const owned = await engine.database.query(`select table_name from information_schema.columns
        where table_schema = 'fanline' and column_name in ('tenant', 'account', 'source', 'post')`);
      expect(owned.filter(({ table_name }) => before[table_name].length === 0)).toEqual([]);
      await populate(api.tenant("gone"), engine.database, "zebra");

      await api.delete("/v1/admin/tenants/gone");
      await api.idle();

      const after = await rowsByTable(engine.database);
      const bookkeeping = /^(log|workers|fanout_progress|job|job_common|queue|version|schedule)$/;
      for (const name of Object.keys(after).filter((table) => !bookkeeping.test(table)))
        expect(after[name], name).toEqual(before[name]);
      expect(after.log.at(-1)).not.toContain("gone");
    });
  });
}
