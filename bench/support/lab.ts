/** The servers of a run. Every contender uses the same PostgreSQL, and each scenario gets fresh copies of the data. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { SettingOptions } from "../../dist/core/settings.js";
import { Api, CLI, environmentOf, SERVER_KEY } from "../../test/support/fanline.ts";
import { type PostgresServer, type RedisServer, startRedis, withDatabase } from "../../test/support/servers.ts";
import type { Contender } from "./measure.ts";
import { seed } from "./seed.ts";
import type { Workload } from "./workloads.ts";

export interface Options {
  /** Multiplies every size, and every fixed rate. */
  scale: number;
  seconds: number;
  rounds: number;
  minutes: number;
  /** A folder for CPU profiles of Fanline's processes. */
  profile?: string;
  slashdot?: string;
  reed98?: string;
  peerDir: string;
}

export interface Program extends Contender {
  child: ChildProcess;
  pid: number;
  stop(): Promise<void>;
}

export interface Server extends Program {
  api: Api;
  site: Site;
  /** After a full collection. */
  heapBytes(): Promise<number>;
}

/** One deployment's storage. */
export interface Site {
  databaseUrl: string;
  redis: RedisServer | undefined;
  settings: SettingOptions;
  /** `fanline serve` or `fanline worker`, once it is ready. */
  start(args?: string[], settings?: SettingOptions): Promise<Server>;
  /** Runs a command, which must succeed. */
  run(args: string[]): Promise<{ output: string; peakMegabytes: number }>;
}

/** Durability and all else is as PostgreSQL ships. */
export const POSTGRES_SETTINGS = {
  shared_buffers: "4GB",
  effective_cache_size: "12GB",
  work_mem: "16MB",
  max_wal_size: "16GB",
  checkpoint_timeout: "30min",
  random_page_cost: 1.1,
  jit: "off",
  max_connections: 300,
};

const STOP_MS = 15_000;
const HEAP_PROBE = [
  "--expose-gc",
  "--import=data:text/javascript,process.on('SIGUSR2', () => { gc(); console.log(process.memoryUsage().heapUsed) })",
];
const PEAK_PROBE =
  "--import=data:text/javascript,process.on('exit', () => console.error('', process.resourceUsage().maxRSS))";

export class Lab {
  readonly #seeded = new Set<string>();
  #cleanUps = new AsyncDisposableStack();
  #copies = 0;
  readonly options: Options;
  readonly postgres: PostgresServer;

  constructor(options: Options, postgres: PostgresServer) {
    this.options = options;
    this.postgres = postgres;
  }

  /** A count or a rate, at this run's scale. */
  sized(usual: number): number {
    return Math.ceil(usual * this.options.scale);
  }

  /** Runs when the scenario ends, last first. */
  defer(cleanUp: () => unknown): void {
    this.#cleanUps.defer(async () => void (await cleanUp()));
  }

  async cleanUp(): Promise<void> {
    const cleanUps = this.#cleanUps;
    this.#cleanUps = new AsyncDisposableStack();
    await cleanUps.disposeAsync();
  }

  folder(): string {
    const path = mkdtempSync(join(tmpdir(), "fanline-bench-"));
    this.defer(() => rmSync(path, { recursive: true, force: true }));
    return path;
  }

  async redis(): Promise<RedisServer> {
    const redis = await startRedis();
    this.defer(redis.stop);
    return redis;
  }

  /** A database that lasts as long as the scenario. */
  async database(template = "template0"): Promise<string> {
    const name = `copy_${this.#copies++}`;
    await this.postgres.query(`create database ${name} template ${template} strategy file_copy`);
    this.defer(() => this.postgres.query(`drop database ${name} with (force)`));
    return withDatabase(this.postgres.url, name);
  }

  /** PostgreSQL and Redis, with a copy of a workload, or empty. */
  async site(workload?: Workload, settings: SettingOptions = {}): Promise<Site> {
    if (workload && !this.#seeded.has(workload.name)) {
      await this.postgres.query(`create database ${workload.name}`);
      await this.fill(withDatabase(this.postgres.url, workload.name), workload);
      this.#seeded.add(workload.name);
    }
    const databaseUrl = await this.database(workload?.name);
    const redis = await this.redis();
    return this.#siteOf({ databaseUrl, redisUrl: redis.url, ...settings }, redis);
  }

  embedded(settings: SettingOptions = {}): Site {
    return this.#siteOf({ dataDir: this.folder(), ...settings }, undefined);
  }

  /** Seeds an empty database, and leaves PostgreSQL with nothing to write during a measurement. */
  async fill(databaseUrl: string, workload: Workload): Promise<void> {
    await this.#siteOf({ databaseUrl }, undefined).run(["migrate"]);
    await seed(databaseUrl, workload);
    await this.postgres.query("checkpoint");
  }

  /** Starts Node, and waits for its first line, which has its URL. `helpers` are the processes that work for it. */
  async launch(args: string[], env: NodeJS.ProcessEnv, helpers: number[]): Promise<Program> {
    const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
    const kill = (): boolean => child.kill("SIGKILL");
    process.on("exit", kill);
    const exited = once(child, "exit").finally(() => process.off("exit", kill));
    async function stop(): Promise<void> {
      child.kill("SIGCONT");
      child.kill("SIGTERM");
      const timer = setTimeout(kill, STOP_MS);
      await exited.finally(() => clearTimeout(timer));
    }
    this.defer(stop);
    const line = await Promise.race([once(child.stdout, "data").then(String), exited.then(() => undefined)]);
    if (line === undefined) throw new Error(`node ${args.join(" ")} did not start.`);
    const pid = child.pid as number;
    return { child, pid, stop, url: /http:\/\/\S+/.exec(line)?.[0] ?? "", pids: [pid, ...helpers] };
  }

  #siteOf(given: SettingOptions, redis: RedisServer | undefined): Site {
    const settings = { serverKey: SERVER_KEY, port: 0, logLevel: "error", ...given };
    const { profile } = this.options;
    const profiling = profile ? ["--cpu-prof", `--cpu-prof-dir=${profile}`] : [];
    const site: Site = {
      databaseUrl: given.databaseUrl ?? "",
      redis,
      settings,
      start: async (args = ["serve"], more = {}) => {
        const storage = redis ? [this.postgres.pid, redis.pid] : [];
        const environment = environmentOf({ ...settings, ...more });
        const program = await this.launch([...profiling, ...HEAP_PROBE, CLI, ...args], environment, storage);
        async function heapBytes(): Promise<number> {
          program.child.kill("SIGUSR2");
          return Number.parseInt(String(await once(program.child.stdout as Readable, "data")), 10);
        }
        return { ...program, api: new Api(program.url), site, heapBytes };
      },
      async run(args) {
        const env = environmentOf(settings);
        const child = spawn(process.execPath, [PEAK_PROBE, CLI, ...args], { env, stdio: ["ignore", "pipe", "pipe"] });
        const [output, errors, [code]] = await Promise.all([
          text(child.stdout),
          text(child.stderr),
          once(child, "exit"),
        ]);
        if (code !== 0) throw new Error(`fanline ${args.join(" ")} exited with ${code}: ${errors}`);
        return { output, peakMegabytes: Number(/\d+$/.exec(errors.trim())) / 1024 };
      },
    };
    return site;
  }
}
