/** Who is calling, and whether they may call a route at all. It needs no database, so refusals are quick. */
import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import Type from "typebox";
import { HeapStore } from "../cache/store.js";
import { Problem } from "../contract/problems.js";
import type { Route } from "../contract/route.js";
import { DEFAULT_SCOPES, Id, type Scope } from "../contract/schemas.js";
import { checker, invalid } from "../contract/validate.js";
import type { Settings } from "../core/settings.js";
import { DEFAULT_TENANT, tokenReader } from "../core/tokens.js";

export interface Credentials {
  holds: "server key" | "metrics key" | "token";
  tenant: string;
  account: string | undefined;
  scopes: readonly Scope[];
  expiresAtMs: number;
}

export type Authenticate = (headers: IncomingHttpHeaders) => Credentials;

const REMEMBERED_TOKEN_BYTES = 48 * 2 ** 20;
const BYTES_PER_TOKEN = 180;
const HEADERS = ["Fanline-Account", "Fanline-Tenant"] as const;
const checkHeaders = checker(
  Type.Object(Object.fromEntries(HEADERS.map((name) => [name, Type.Optional(Id)]))),
  "the headers",
);

export function createAuthenticator({ serverKey, metricsKey }: Settings): Authenticate {
  const readToken = tokenReader(serverKey);
  const serverDigests = serverKey.map(digestOf);
  const metricsDigest = metricsKey === undefined ? undefined : digestOf(metricsKey);
  const tokens = new HeapStore<string, Credentials>(
    REMEMBERED_TOKEN_BYTES,
    (_, header) => BYTES_PER_TOKEN + header.length,
  );

  function identify(authorization: string, headers: IncomingHttpHeaders): Credentials {
    const secret = /^bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!secret) throw new Problem("unauthorized", "Send the server key or a user token as `Authorization: Bearer …`.");
    const digest = digestOf(secret);
    if (serverDigests.some((known) => timingSafeEqual(known, digest))) return withKey("server key", headers);
    if (metricsDigest && timingSafeEqual(metricsDigest, digest)) return withKey("metrics key", {});

    const { sub, exp, tenant = DEFAULT_TENANT, scopes = DEFAULT_SCOPES } = readToken(secret);
    const credentials: Credentials = { holds: "token", tenant, account: sub, scopes, expiresAtMs: exp * 1000 };
    tokens.set(authorization, credentials);
    return credentials;
  }

  return (headers) => {
    const { authorization = "" } = headers;
    const credentials = tokens.get(authorization) ?? identify(authorization, headers);
    if (credentials.holds !== "token") return credentials;
    if (credentials.expiresAtMs <= Date.now()) throw new Problem("token_expired", "The token has expired.");
    if (headers["fanline-account"] !== undefined || headers["fanline-tenant"] !== undefined) {
      throw new Problem(
        "forbidden",
        "A user token names its own account and tenant: only the server key sends those headers.",
      );
    }
    return credentials;
  };
}

export function authorize({ access, scope }: Route, { holds, account, scopes }: Credentials): void {
  if (holds === "token") {
    if (access === "server" || access === "monitor") throw new Problem("forbidden", "This route needs the server key.");
    if (account === undefined && (access === "account" || scope)) {
      throw new Problem("forbidden", "A guest's token can only read what is public.");
    }
    if (scope && !scopes.includes(scope)) throw new Problem("missing_scope", `This route needs the scope "${scope}".`);
  } else if (holds === "metrics key") {
    if (access !== "monitor") throw new Problem("forbidden", "The metrics key opens only the metrics and the status.");
  } else if (access === "account" && account === undefined) {
    throw new Problem("account_required", "This route acts as an account. Name it in the `Fanline-Account` header.");
  }
}

function withKey(holds: Credentials["holds"], headers: IncomingHttpHeaders): Credentials {
  const [account, tenant] = HEADERS.map((name) =>
    decodeHeader(name, headers[name.toLowerCase()] as string | undefined),
  );
  checkHeaders({ [HEADERS[0]]: account, [HEADERS[1]]: tenant });
  return { holds, tenant: tenant ?? DEFAULT_TENANT, account, scopes: [], expiresAtMs: Number.POSITIVE_INFINITY };
}

function decodeHeader(name: string, value: string | undefined): string | undefined {
  if (value === undefined) return undefined;
  try {
    if (/^[ -~]*$/.test(value)) return decodeURIComponent(value);
  } catch {
    // Refused below, like any other value that is not percent-encoded.
  }
  throw invalid(`The ${name} header must be percent-encoded UTF-8.`);
}

function digestOf(secret: string): Buffer {
  return hash("sha256", secret, "buffer");
}
