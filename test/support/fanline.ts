/** Real deployments for tests and benchmarks, and a plain way to call them. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createFanline, type FanlineOptions } from "fanline";
import { variableOf } from "../../dist/core/settings.js";
import { SHORT_LIVED } from "./processes.ts";
import { createDatabase, hasPostgres, hasRedis, startRedis } from "./servers.ts";

export const SERVER_KEY = "sample-server-key-for-tests-0123456789";
export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** For `describe.skipIf(!available)`. */
export const MODES = [
  { mode: "embedded", available: true },
  { mode: "postgres", available: hasPostgres },
  { mode: "postgres+redis", available: hasPostgres && hasRedis },
];

/** For suites that don't depend on the mode: the fullest one that this machine can run. */
export const BEST_MODE = MODES.findLast(({ available }) => available)?.mode as string;

const IDLE_WITHIN_MS = 60_000;

/** Calls an API with some credentials. `get`, `put` and the like give the body, and throw unless the call succeeds. */
export class Api {
  url: string;
  headers: Record<string, string>;

  constructor(url: string, headers: Record<string, string> = { authorization: `Bearer ${SERVER_KEY}` }) {
    this.url = url;
    this.headers = headers;
  }

  as(account: string) {
    return new Api(this.url, { ...this.headers, "fanline-account": encodeURIComponent(account) });
  }

  tenant(name: string) {
    return new Api(this.url, { ...this.headers, "fanline-tenant": encodeURIComponent(name) });
  }

  /** With a user token; without an account, a guest's. */
  async user(account?: string, options = {}) {
    const { token } = await this.post("/v1/tokens", { account, ...options });
    return new Api(this.url, { authorization: `Bearer ${token}` });
  }

  async send(method: string, path: string, body?: unknown) {
    const json = body === undefined ? "" : JSON.stringify(body);
    const content = json && { "content-type": "application/json", "content-length": Buffer.byteLength(json) };
    // `fetch` would take more time than the server does.
    const outgoing = request(this.url + path, { method, headers: { ...content, ...this.headers } }).end(json);
    // An error after the answer has begun also breaks the answer.
    const [response] = await once(
      outgoing.on("error", () => {}),
      "response",
    );
    const answer = await text(response);
    const isJson = /^application\/(problem\+)?json/.test(response.headers["content-type"] ?? "");
    return {
      status: response.statusCode,
      headers: new Map(Object.entries(response.headers)),
      body: isJson ? JSON.parse(answer) : answer,
    };
  }

  async ok(method: string, path: string, body?: unknown) {
    const answer = await this.send(method, path, body);
    if (answer.status >= 300)
      throw new Error(`${method} ${path} gave ${answer.status}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  get = (path: string, query = {}) => this.ok("GET", withQuery(path, query));
  put = (path: string, body?: unknown) => this.ok("PUT", path, body);
  post = (path: string, body?: unknown) => this.ok("POST", path, body);
  patch = (path: string, body?: unknown) => this.ok("PATCH", path, body);
  delete = (path: string) => this.ok("DELETE", path);

  /** Every page of a list. */
  async pages(path = "/v1/feed", query = {}) {
    const pages = [await this.get(path, query)];
    while (pages.at(-1).nextCursor !== null)
      pages.push(await this.get(path, { ...query, cursor: pages.at(-1).nextCursor }));
    return pages;
  }

  /** Every item of a list. */
  async walk(path = "/v1/feed", query = {}) {
    return (await this.pages(path, query)).flatMap(({ items }) => items);
  }

  /** Creates accounts, and gives an Api that acts as each. */
  async cast(...ids: string[]) {
    await Promise.all(ids.map((id) => this.put(`/v1/accounts/${encodeURIComponent(id)}`, {})));
    return ids.map((id) => this.as(id));
  }

  /** Waits until all background work for acknowledged writes is done. */
  async idle() {
    for (const deadline = Date.now() + IDLE_WITHIN_MS; Date.now() < deadline; await sleep(20)) {
      if ((await this.get("/v1/admin/status")).queue.pending === 0) return;
    }
    throw new Error("The queue did not drain.");
  }
}

export function withQuery(path: string, query: object) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}

export function environmentOf(settings: object) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("FANLINE_"));
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries([...inherited, ...given.map(([name, value]) => [variableOf(name), String(value)])]);
}

/** Starts the `fanline` command. `exited` gives its exit code and all that it printed. */
export function launchCli(args: string[], settings = {}, options = {}) {
  const child = spawn(process.execPath, [SHORT_LIVED, CLI, ...args], { env: environmentOf(settings), ...options });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk: string) => {
      output[name] += chunk;
    });
  }
  const exited = once(child, "close").then(([code]) => ({ code, ...output }));
  return { child, output, exited };
}

/**
 * The storage of one deployment, on which any number of processes can be started. `settings` apply to all of them;
 * a `databaseUrl` or `redisUrl` among them is used in place of a new one.
 */
export async function createDeployment(mode = BEST_MODE, given: FanlineOptions = {}) {
  const dataDir = mode === "embedded" ? mkdtempSync(join(tmpdir(), "fanline-data-")) : undefined;
  const databaseUrl = mode === "embedded" ? undefined : (given.databaseUrl ?? (await createDatabase()));
  const redis = mode === "postgres+redis" && !given.redisUrl ? await startRedis() : undefined;
  const settings = {
    serverKey: SERVER_KEY,
    port: 0,
    logLevel: "error",
    dataDir,
    databaseUrl,
    redisUrl: redis?.url,
    ...given,
  };
  const stops: (() => unknown)[] = [];

  return {
    mode,
    settings,
    redis,

    /** A server in this process. */
    async start(options = {}) {
      const fanline = await createFanline({ environment: {}, ...settings, ...options });
      stops.push(fanline.close);
      return { ...fanline, api: new Api(fanline.url) };
    },

    /** `fanline serve` or `fanline worker` in a process of its own, once it is ready. */
    async spawn(args = ["serve"], overrides = {}) {
      const { child, output, exited } = launchCli(args, { ...settings, ...overrides });
      const signal = (name: NodeJS.Signals) => {
        child.kill(name);
        return exited;
      };
      stops.push(() => signal("SIGKILL"));
      const failure = await Promise.race([once(child.stdout, "data").then(() => undefined), exited]);
      if (failure) throw new Error(`fanline ${args.join(" ")} exited with ${failure.code}: ${failure.stderr}`);
      const url = /http:\/\/\S+/.exec(output.stdout)?.[0] ?? "";
      return { child, output, url, api: new Api(url), kill: () => signal("SIGKILL"), stop: () => signal("SIGTERM") };
    },

    /** Runs a command to its end. */
    run(args: string[], { input = "", ...overrides } = {}) {
      const { child, exited } = launchCli(args, { ...settings, ...overrides });
      child.stdin.on("error", () => {}).end(input);
      return exited;
    },

    async stop() {
      await Promise.all(stops.map((stop) => stop()));
      await redis?.stop();
      if (dataDir) rmSync(dataDir, { recursive: true, force: true });
    },
  };
}
