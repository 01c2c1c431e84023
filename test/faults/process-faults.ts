import assert from "node:assert/strict";
import { MAX_POSITION } from "../../dist/core/positions.js";
import { pruneLog } from "../../dist/postgres/log.js";
import { eventually, queryOnce } from "../support/servers.ts";
import type { Fault, Stage } from "./stage.ts";

/** A frozen process answers nothing, so this also shows that it was frozen. */
async function whileServerIsFrozen({ servers }: Stage, index: number, work: () => Promise<void>) {
  const { child, api } = servers[index];
  child.kill("SIGSTOP");
  let answered = false;
  const asked = api
    .get("/readyz")
    .catch(() => {})
    .then(() => {
      answered = true;
    });
  await work();
  assert(!answered, "The frozen process answered.");
  child.kill("SIGCONT");
  await asked;
}

export const PROCESS_FAULTS: Record<string, Fault> = {
  async "kill an API process"({ servers, startServer, random, witness }) {
    const index = random.below(servers.length);
    await servers[index].kill();
    await witness("failed", "writes", "pages");
    servers[index] = await startServer(index);
  },

  "freeze an API process": (stage) =>
    whileServerIsFrozen(stage, stage.random.below(stage.servers.length), stage.traffic),

  async "kill every worker"({ servers, workers, startWorker, traffic }) {
    await Promise.all(workers.map((worker) => worker.kill()));
    await traffic();
    assert((await servers[0].api.get("/v1/admin/status")).queue.pending > 0);
    workers.splice(0, 2, ...(await Promise.all([startWorker(), startWorker()])));
  },

  async "freeze a worker until the other takes over"({ servers, workers, random, deliveries }) {
    const heard = (count: number) =>
      eventually(async () => assert.equal((await servers[0].api.get("/v1/admin/status")).workers, count));
    await heard(2);
    const { child } = random.pick(workers);
    child.kill("SIGSTOP");
    await heard(1);
    await deliveries();
    child.kill("SIGCONT");
  },

  async "prune the log under a frozen API process and frozen workers"(stage) {
    const { workers, databaseUrl, traffic } = stage;
    const sql = { query: (text, values) => queryOnce(databaseUrl, text, values) };
    for (const { child } of workers) child.kill("SIGSTOP");
    await whileServerIsFrozen(stage, 1, async () => {
      await traffic();
      assert((await pruneLog(sql, MAX_POSITION, 1_000_000)) > 0);
    });
    await traffic();
    for (const { child } of workers) child.kill("SIGCONT");
  },
};
