/** Every setting, with its default. Each is a library option, an environment variable and a flag. */

export interface Settings {
  databaseUrl: string | undefined;
  replicaUrls: string[];
  redisUrl: string | undefined;
  /** The first key signs; all of them verify. Empty when the embedded data folder keeps the key. */
  serverKey: string[];
  metricsKey: string | undefined;
  dataDir: string;
  host: string;
  port: number;
  corsOrigins: string[];
  trustProxy: string[];
  staleSeconds: number;
  pullThreshold: number;
  pullPostsPerHour: number;
  timelineLength: number;
  dormantSeconds: number;
  fanoutRate: number;
  cacheMegabytes: number;
  limitReads: number;
  limitPosts: number;
  limitFollows: number;
  limitWrites: number;
  logLevel: string;
}

/** Settings as a caller gives them: each typed, or as the text of its environment variable. */
export type SettingOptions = { [Name in keyof Settings]?: Settings[Name] | string };

/** Something that the operator must mend. Its message names the cause, and is shown without a stack trace. */
export class SetupError extends Error {
  override readonly name = "SetupError";
}

interface Reader<Value> {
  /** Follows "must be" in an error. */
  expected: string;
  /** Undefined for a bad value. */
  read(text: string): Value | undefined;
}

interface Setting<Value> extends Reader<Value> {
  help: string;
  fallback: Value;
}

const MAX_INTEGER = 2 ** 31 - 1;
const MIN_KEY_LENGTH = 32;
/** It signs nothing, so it can only be guessed one request at a time. */
const MIN_METRICS_KEY_LENGTH = 8;
const LOG_LEVELS = ["silent", "error", "warn", "info", "debug"];

function integer(least: number, most: number = MAX_INTEGER): Reader<number> {
  return {
    expected: `a whole number from ${least} to ${most}`,
    read: (text) => (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined),
  };
}

function text(expected: string, holds: (text: string) => boolean): Reader<string> {
  return { expected, read: (given) => (holds(given) ? given : undefined) };
}

function listOf(item: Reader<string>): Reader<string[]> {
  return {
    expected: `${item.expected}, or a comma list of them`,
    read(given) {
      const items = given.split(",").map((part) => part.trim());
      return items.every((part) => item.read(part) !== undefined) ? items : undefined;
    },
  };
}

function url(...schemes: string[]): Reader<string> {
  return text(
    `a URL that starts with ${schemes.join(" or ")}`,
    // A URL for a Unix socket has no host, which the WHATWG parser allows only without a user name.
    (given) => schemes.some((scheme) => given.startsWith(scheme)) && URL.canParse(given.replace("@/", "@socket/")),
  );
}

const postgresUrl = url("postgres://", "postgresql://");
const key = (length: number): Reader<string> =>
  text(
    `${length} or more ASCII characters without spaces`,
    (given) => given.length >= length && /^[!-~]+$/.test(given),
  );
const origin = text(
  "* or an origin such as https://app.example",
  (given) => given === "*" || /^[a-z][a-z0-9+.-]*:\/\/[^/\s*]+$/.test(given),
);
const proxy = text("an IP address or a range such as 10.0.0.0/8", (given) => /^[0-9a-f.:]+(\/\d{1,3})?$/i.test(given));

export const SETTINGS: { [Name in keyof Settings]: Setting<Settings[Name]> } = {
  databaseUrl: { ...postgresUrl, fallback: undefined, help: "PostgreSQL 15+; without it, Fanline runs embedded" },
  replicaUrls: { ...listOf(postgresUrl), fallback: [], help: "PostgreSQL read replicas" },
  redisUrl: {
    ...url("redis://", "rediss://"),
    fallback: undefined,
    help: "Redis 7+, Valkey, or any node of a Cluster",
  },
  serverKey: {
    ...listOf(key(MIN_KEY_LENGTH)),
    fallback: [],
    help: "the secret of your backends; a comma list rotates keys",
  },
  metricsKey: {
    ...key(MIN_METRICS_KEY_LENGTH),
    fallback: undefined,
    help: "a key that opens only the metrics and the status",
  },
  dataDir: {
    ...text("a path", (given) => !given.includes("\0")),
    fallback: ".fanline",
    help: "the folder for embedded data",
  },
  host: {
    ...text("a host name or an IP address", (given) => /^[\w.:%-]+$/.test(given)),
    fallback: "127.0.0.1",
    help: "the address to listen on",
  },
  port: { ...integer(0, 65_535), fallback: 4100, help: "the port to listen on" },
  corsOrigins: { ...listOf(origin), fallback: ["*"], help: "origins whose pages may call the API" },
  trustProxy: { ...listOf(proxy), fallback: [], help: "proxies whose X-Forwarded-For gives a guest's address" },
  staleSeconds: { ...integer(0), fallback: 0, help: "how long to serve what is cached without PostgreSQL" },
  pullThreshold: { ...integer(0), fallback: 10_000, help: "a source with more followers is pulled; 0 pulls all" },
  pullPostsPerHour: { ...integer(0), fallback: 600, help: "a source that posts faster is pulled" },
  timelineLength: { ...integer(4), fallback: 800, help: "the most ids in a timeline" },
  dormantSeconds: { ...integer(1), fallback: 30 * 86_400, help: "a timeline unread for this long is dropped" },
  fanoutRate: { ...integer(1), fallback: 5_000_000, help: "the most deliveries a second from one worker" },
  cacheMegabytes: { ...integer(1), fallback: 512, help: "the size of one process's caches" },
  limitReads: { ...integer(1), fallback: 1200, help: "reads a minute, per account, for user tokens" },
  limitPosts: { ...integer(1), fallback: 60, help: "posts a minute, per account, for user tokens" },
  limitFollows: { ...integer(1), fallback: 120, help: "follows a minute, per account, for user tokens" },
  limitWrites: { ...integer(1), fallback: 600, help: "other writes a minute, per account, for user tokens" },
  logLevel: {
    ...text(`one of ${LOG_LEVELS.join(", ")}`, (given) => LOG_LEVELS.includes(given)),
    fallback: "info",
    help: "the least level that is logged",
  },
};

export function variableOf(name: string): string {
  return `FANLINE_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

/** Options win over the environment. A bad value is never repeated in the error, since it may be a secret. */
export function resolveSettings(options: SettingOptions, environment: NodeJS.ProcessEnv): Settings {
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(SETTINGS, name));
  if (unknown) throw new SetupError(`There is no setting called "${unknown}".`);

  const given = (name: string): string =>
    String(options[name as keyof Settings] ?? environment[variableOf(name)] ?? "");
  const entries = Object.entries(SETTINGS).map(([name, setting]) => {
    if (given(name) === "") return [name, setting.fallback];
    const value = setting.read(given(name));
    if (value === undefined) throw new SetupError(`${variableOf(name)} (${flagOf(name)}) must be ${setting.expected}.`);
    return [name, value];
  });
  const settings = Object.fromEntries(entries) as Settings;

  if (settings.databaseUrl) {
    if (settings.serverKey.length === 0) {
      throw new SetupError("FANLINE_SERVER_KEY is required with PostgreSQL. Make one with: openssl rand -hex 32");
    }
  } else if (settings.redisUrl || settings.replicaUrls.length > 0) {
    throw new SetupError(
      `${variableOf(settings.redisUrl ? "redisUrl" : "replicaUrls")} needs FANLINE_DATABASE_URL too.`,
    );
  } else if (environment.NODE_ENV === "production" && given("dataDir") === "") {
    throw new SetupError("With NODE_ENV=production, set FANLINE_DATABASE_URL, or FANLINE_DATA_DIR to run embedded.");
  }
  return settings;
}
