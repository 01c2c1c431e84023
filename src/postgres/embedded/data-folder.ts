/** The embedded data folder: its lock, its server key, and the address of the server that holds it. */
import { randomBytes, randomUUID } from "node:crypto";
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { link, mkdir, open, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "fs-native-extensions";
import { causeOf } from "../../core/breaker.js";
import { SetupError } from "../../core/settings.js";

export const CLUSTER = "postgres";
const LOCK = "lock";
export const KEY = "server-key";
const ADDRESS = "server-url";
const IGNORE = ".gitignore";
const IGNORE_ALL = "*\n";

/** `holderOf` holds the lock for an instant, which must not turn a starting server away. */
const LOCK_ATTEMPTS = 5;
const LOCK_RETRY_MS = 20;
const TURN_SECONDS = 60;
const TURN_RETRY_MS = 100;
const KEY_BYTES = 32;

export class FolderInUse extends SetupError {
  constructor(dataDir: string) {
    super(
      `Another Fanline process is using the data folder ${resolve(dataDir)}. To run several, set FANLINE_DATABASE_URL.`,
    );
  }
}

function unless(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
    return undefined;
  };
}

function unusable(dataDir: string): (error: unknown) => never {
  return (error) => {
    throw new SetupError(`Can't use the data folder ${resolve(dataDir)} (FANLINE_DATA_DIR): ${causeOf(error)}.`);
  };
}

/** Synchronous, so that callers that race don't each add the same lines. */
function hide(dataDir: string): void {
  // A folder that holds other things too, such as a project's root, is not Fanline's to hide: only its own files are.
  const isEmpty = readdirSync(dataDir).length === 0;
  const path = join(dataDir, IGNORE);
  if (isEmpty) {
    chmodSync(dataDir, 0o700);
    appendFileSync(path, IGNORE_ALL);
    return;
  }
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  const lines = text.split(/\r?\n/);
  const missing = [CLUSTER, LOCK, KEY, ADDRESS].map((name) => `/${name}`).filter((line) => !lines.includes(line));
  if (text === IGNORE_ALL || missing.length === 0) return;
  appendFileSync(path, `${text && "\n"}# Fanline's data and its secret key\n${missing.join("\n")}\n`);
}

async function prepare(dataDir: string): Promise<void> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  hide(dataDir);
}

/** Writes `text` under a name of its own first, so that no reader ever sees a part of it. */
async function publish(path: string, text: string, place: (from: string, to: string) => Promise<void>): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, `${text}\n`, { mode: 0o600, flush: true });
    await place(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Gives the function that frees the folder. The system frees it too, when the process dies. */
export async function lockFolder(dataDir: string): Promise<() => Promise<void>> {
  const file = await prepare(dataDir)
    .then(() => open(join(dataDir, LOCK), "a+", 0o600))
    .catch(unusable(dataDir));
  const forgetAddress = (): Promise<void> => rm(join(dataDir, ADDRESS), { force: true });
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    if (tryLock(file.fd)) {
      await forgetAddress();
      return () => forgetAddress().finally(() => file.close());
    }
    await sleep(LOCK_RETRY_MS);
  }
  await file.close();
  throw new FolderInUse(dataDir);
}

export function randomKey(): string {
  return randomBytes(KEY_BYTES).toString("hex");
}

/** Whether the folder has data and no key, as when its server is given one. A key made now would not be that server's. */
export function isKeyedElsewhere(dataDir: string): boolean {
  // In this order, since a starting server makes its key before its data.
  return existsSync(join(dataDir, CLUSTER)) && !existsSync(join(dataDir, KEY));
}

/** Made on first use. When several processes race to make it, `link` lets exactly one of them win. */
export async function serverKeyOf(dataDir: string): Promise<string> {
  const path = join(dataDir, KEY);
  if (!existsSync(path)) {
    await prepare(dataDir)
      .then(() => publish(path, randomKey(), link).catch(unless("EEXIST")))
      .catch(unusable(dataDir));
  }
  const key = (await readFile(path, "utf8").catch(unusable(dataDir))).trim();
  if (key.length < KEY_BYTES)
    throw new SetupError(`The key in ${resolve(path)} is too short. Remove it to get a new one.`);
  return key;
}

/** For the process that holds the folder. */
export function announceServer(dataDir: string, url: string): Promise<void> {
  return publish(join(dataDir, ADDRESS), url, rename);
}

/** What the live process that holds the folder has announced. One that was killed has left its address, but not its lock. */
async function holderOf(dataDir: string): Promise<{ url: string | undefined } | undefined> {
  const file = await open(join(dataDir, LOCK), "r").catch(unless("ENOENT")).catch(unusable(dataDir));
  if (!file) return undefined;
  const isFree = tryLock(file.fd, { shared: true });
  await file.close();
  if (isFree) return undefined;
  return { url: (await readFile(join(dataDir, ADDRESS), "utf8").catch(unless("ENOENT")))?.trim() };
}

/** The URL of the server that holds the folder. */
export async function runningServer(dataDir: string): Promise<string | undefined> {
  return (await holderOf(dataDir))?.url;
}

/**
 * Gives what `start` made once the folder is free, or else the URL of the server that holds it. A holder with no address
 * is a server that will soon have one, or a command that will end, so it is waited for.
 */
export async function startOrFindServer<Started extends object>(
  dataDir: string,
  start: () => Promise<Started>,
  say: (message: string) => void,
): Promise<Started | string> {
  const deadline = Date.now() + 1000 * TURN_SECONDS;
  for (let attempt = 0; Date.now() < deadline; attempt++) {
    const holder = await holderOf(dataDir);
    if (holder?.url) return holder.url;
    try {
      if (!holder) return await start();
    } catch (error) {
      // Another process found the folder free at the same moment.
      if (!(error instanceof FolderInUse)) throw error;
    }
    if (attempt === 0)
      say(`Waiting up to ${TURN_SECONDS} s for another Fanline process that is using ${resolve(dataDir)}.`);
    await sleep(TURN_RETRY_MS);
  }
  throw new FolderInUse(dataDir);
}
