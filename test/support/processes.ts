/** Throw-away server processes, on loopback, each in a folder of its own. */
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, closeSync, existsSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export interface Server {
  url: string;
  port: number;
  readonly pid: number;
  /** Its data, and its output in `server.log`. */
  dir: string;
  /** SIGKILL, with its children. The data stays. */
  kill(): Promise<void>;
  /** SIGSTOP, with its children. */
  freeze(): void;
  thaw(): void;
  /** Shuts it down cleanly. The data stays. */
  shutDown(): Promise<void>;
  /** Starts it again on the same port and data, after a clean shutdown if it still runs. */
  restart(): Promise<void>;
  /** Ends it for good, and removes its data. */
  stop(): Promise<void>;
}

interface Launch extends Pick<Server, "url" | "port" | "dir"> {
  program: string;
  args: string[];
  /** Rejects until the server answers. */
  ping(): Promise<unknown>;
}

/** For Node. Optimising the embedded engine as eagerly as V8 would costs more than a test's use of it. */
export const SHORT_LIVED = "--wasm-tiering-budget=200000000";

const WAIT_MS = 60_000;
const POLL_MS = 25;
const DEBIAN_POSTGRES = "/usr/lib/postgresql";

/** PostgreSQL and PgBouncer refuse to run as root. */
const idOfNobody = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
const user = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;

/** Looks in the folders of FANLINE_TEST_PATH if that is set, and otherwise on PATH and where Debian puts servers. */
export function findProgram(...names: string[]): string | undefined {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort().reverse() : [];
  const folders = process.env.FANLINE_TEST_PATH?.split(delimiter) ?? [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.map((version) => join(DEBIAN_POSTGRES, version, "bin")),
    "/usr/sbin",
  ];
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).find((path) => existsSync(path));
}

export function required(program: string | undefined, name: string): string {
  if (!program) throw new Error(`${name} is not installed.`);
  return program;
}

export function makeServerDir(name: string): string {
  const dir = mkdtempSync(join(tmpdir(), `fanline-${name}-`));
  if (user) chownSync(dir, user.uid, user.gid);
  return dir;
}

export async function runProgram(program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { ...user, cwd: tmpdir() })).stdout;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Repeats `attempt` until it resolves, and gives its last error if it never does. */
export async function eventually<Value>(attempt: () => Promise<Value>): Promise<Value> {
  const deadline = Date.now() + WAIT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(POLL_MS);
    }
  }
}

/** PostgreSQL's children each start a process group of their own, so they are found by their parent. */
function signalFamily(pid: number, signal: NodeJS.Signals): void {
  process.kill(pid, "SIGSTOP");
  const family = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number))
    .filter(([, parent]) => parent === pid);
  // A stopped parent reaps no child, so each of these ids is still that child's.
  for (const [child] of family) process.kill(child as number, signal);
  process.kill(pid, signal);
}

const leftovers = new Set<() => void>();
process.on("exit", () => {
  for (const remove of leftovers) remove();
});

export async function launch({ program, args, ping, ...place }: Launch): Promise<Server> {
  const logPath = join(place.dir, "server.log");
  let child: ChildProcess;
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;

  function signal(name: NodeJS.Signals): void {
    if (isRunning()) signalFamily(child.pid as number, name);
  }

  /** After a kill, the old server's children may hold its memory a moment longer, so a start can need another try. */
  async function start(): Promise<void> {
    let started = false;
    await eventually(async () => {
      if (!started || !isRunning()) {
        const log = openSync(logPath, "a");
        child = spawn(program, args, { ...user, cwd: place.dir, stdio: ["ignore", log, log] });
        closeSync(log);
        started = true;
      }
      await ping();
    }).catch((cause) => {
      throw new Error(`${program} did not start:\n${readFileSync(logPath, "utf8").slice(-2000)}`, { cause });
    });
  }

  async function end(how: () => void): Promise<void> {
    if (!isRunning()) return;
    const exited = once(child, "exit");
    how();
    await exited;
  }

  const shutDown = (): Promise<void> =>
    end(() => {
      signal("SIGCONT");
      child.kill("SIGINT");
    });

  const removeDir = (): void => rmSync(place.dir, { recursive: true, force: true, maxRetries: 5 });
  /** Unlike SIGKILL, SIGQUIT lets PostgreSQL give back its shared memory. */
  const quit = (): void => {
    signal("SIGCONT");
    child.kill(program.endsWith("postgres") ? "SIGQUIT" : "SIGKILL");
  };
  const remove = (): void => {
    quit();
    removeDir();
  };

  leftovers.add(remove);
  await start();
  return {
    ...place,
    get pid(): number {
      return child.pid as number;
    },
    kill: () => end(() => signal("SIGKILL")),
    freeze: () => signal("SIGSTOP"),
    thaw: () => signal("SIGCONT"),
    shutDown,
    restart: () => shutDown().then(start),
    async stop() {
      await end(quit);
      leftovers.delete(remove);
      removeDir();
    },
  };
}
