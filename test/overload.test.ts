import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { FairQueue } from "../dist/core/fair-queue.js";
import { importRecords } from "../dist/transfer/import.js";
import { createDeployment } from "./support/fanline.ts";
import { holdScans } from "./support/locks.ts";
import { hasPostgres } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

describe("the queue for SQL scans", () => {
  test("lets viewers take turns, however many scans one of them has waiting", async () => {
    const queue = new FairQueue({ running: 1, waiting: 10, waitingPerOwner: 10 });
    const order = [];
    const scan = (name) => queue.run(name[0], name, () => nextTurn().then(() => order.push(name)));
    await Promise.all(["a1", "a2", "a3", "a4", "b1", "c1", "b2"].map(scan));
    expect(order).toEqual(["a1", "a2", "b1", "c1", "a3", "b2", "a4"]);
  });

  test("sheds a storm of many viewers, and is whole again after it, failures included", async () => {
    const queue = new FairQueue({ running: 2, waiting: 3, waitingPerOwner: 3 });
    const failing = () => nextTurn().then(() => Promise.reject({ code: "failed" }));
    const storm = () =>
      Promise.all([..."abcdefg"].map((owner) => queue.run(owner, owner, failing).catch(({ code }) => code)));
    const expected = [...Array(5).fill("failed"), "overloaded", "overloaded"];
    expect([await storm(), await storm()]).toEqual([expected, expected]);
  });
});

describe.skipIf(!hasPostgres)("while PostgreSQL is slow to read feeds", () => {
  async function setUp() {
    const deployment = stopping(await createDeployment("postgres"));
    const { api, engine } = await deployment.start({ worker: false });
    const [a, b] = await api.cast("a", "b");
    await b.post("/v1/posts", { text: "Sample" });
    const { running, waitingPerOwner } = engine.scans.limits;
    const scans = vi.spyOn(engine.scans, "run");
    const { release } = await holdScans(deployment.settings.databaseUrl);
    const asked = (count) => expect.poll(() => scans.mock.calls.length).toBe(count);
    return { api, a, b, room: running + waitingPerOwner, asked, release };
  }

  test("a viewer who asks too much is shed with 503, and nobody else is", async () => {
    const { api, a, b, room, asked, release } = await setUp();
    const greedy = Array.from({ length: room + 3 }, (_, n) => a.send("GET", `/v1/feed?excludeTypes=type${n}`));
    await asked(greedy.length);
    const { status, headers, body } = await Promise.race(greedy);
    expect([status, headers.get("retry-after"), body.code]).toEqual([503, "1", "overloaded"]);

    const modest = b.get("/v1/feed");
    await asked(greedy.length + 1);
    await api.put("/v1/accounts/c", { name: "Writes go on" });
    await release();
    expect((await modest).items).toHaveLength(1);
    expect((await Promise.all(greedy)).filter((answer) => answer.status === 200)).toHaveLength(room);
  });

  test("identical reads share one scan, so none is shed", async () => {
    const { b, room, asked, release } = await setUp();
    const reads = Array.from({ length: room + 3 }, () => b.get("/v1/feed"));
    await asked(reads.length);
    await release();
    for (const page of await Promise.all(reads)) expect(page.items).toHaveLength(1);
  });
});

test.skipIf(!hasPostgres)("of a crowd of new viewers, only those who find no room to wait go unranked", async () => {
  const deployment = stopping(await createDeployment("postgres"));
  const { api, engine } = await deployment.start({ worker: false });
  const ids = Array.from({ length: 510 }, (_, n) => `${n}`);
  await importRecords(
    engine,
    ids.map((id) => ({ record: "account", id })),
  );
  const { release } = await holdScans(deployment.settings.databaseUrl, "signals");
  const pages = [];
  const reading = Promise.all(ids.map(async (id) => pages.push(await api.as(id).get("/v1/feed?order=top"))));
  // Two load, and 500 wait.
  await expect.poll(() => pages.length, { timeout: 8000 }).toBe(8);
  await release();
  await reading;
  expect(pages.filter(({ degraded }) => degraded)).toHaveLength(8);
});
