import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createDeployment } from "./support/fanline.ts";
import { hasPromtool, promtool } from "./support/metrics.ts";
import { hasPostgres, hasRedis } from "./support/servers.ts";
import { stopping } from "./support/storage.ts";

const at = (path) => join(import.meta.dirname, "..", path);
const found = (text, pattern) => new Set(text.match(pattern));
const METRIC = /\bfanline_[a-z_]+/g;
const ALERT = /\bFanline[A-Z]\w+/g;

const alerts = readFileSync(at("deploy/alerts.yml"), "utf8");
const manual = readFileSync(at("docs/operations.md"), "utf8");

describe("the alert rules", () => {
  test.skipIf(!hasPromtool)("are valid, and fire only when they should", () => {
    expect(promtool(["check", "rules", at("deploy/alerts.yml")])).toMatchObject({ status: 0, stderr: "" });
    expect(promtool(["test", "rules", at("deploy/alerts.test.yml")])).toMatchObject({ status: 0, stderr: "" });
  });

  test("are each tested, and explained in the manual", () => {
    expect(found(readFileSync(at("deploy/alerts.test.yml"), "utf8"), ALERT)).toEqual(found(alerts, ALERT));
    expect(found(manual, ALERT)).toEqual(found(alerts, ALERT));
  });

  test.skipIf(!hasPostgres || !hasRedis)("name only metrics and routes that exist, as does the manual", async () => {
    const { api } = await stopping(await createDeployment("postgres+redis")).start();
    await api.get("/readyz");
    const metrics = await api.get("/metrics");
    expect([...found(metrics, METRIC)]).toEqual(expect.arrayContaining([...found(alerts, METRIC)]));
    for (const route of found(alerts, /(?<=route!?=)"\w+"/g)) expect(metrics).toContain(`route=${route}`);
    expect(found(manual, METRIC)).toEqual(found(metrics, /(?<=^# TYPE )fanline_\w+/gm));
  });
});
