import { FanlineError } from "./errors.js";
import { whenAborted } from "./waiting.js";

/** A token, or a function that fetches one from your backend: it is called at first, and again after a 401. */
export type TokenSource = string | (() => string | Promise<string>);

export interface Credentials {
  bearer(signal?: AbortSignal): Promise<string>;
  /** Forgets a bearer that the server refused. False when there can be no other. */
  renew(refused: string): boolean;
}

interface Viewer {
  account: string | null;
  tenant: string;
}

const JWT = /^[\w-]+\.([\w-]+)\.[\w-]+$/;

/** Whom a user token names; a guest's has no account. Undefined for anything else, such as a server key. */
export function viewerOf(token: string): Viewer | undefined {
  const base64 = (JWT.exec(token)?.[1] ?? "").replaceAll("-", "+").replaceAll("_", "/");
  try {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const { sub = null, tenant = "default" } = JSON.parse(new TextDecoder().decode(bytes));
    return { account: sub, tenant };
  } catch {
    return undefined;
  }
}

export function fixedCredentials(bearer: string): Credentials {
  return { bearer: async () => bearer, renew: () => false };
}

/** No error quotes what it refuses, since that may be a secret. */
export function tokenCredentials(source: TokenSource): Credentials {
  if (typeof source === "function") return renewingCredentials(source);
  const token = String(source).trim();
  if (!viewerOf(token)) throw new TypeError("The token is not a user token. Make one with tokens.create on a backend.");
  return fixedCredentials(token);
}

/** Requests that run together share one call for a token. A call that fails, or is given up on, is not shared again. */
function renewingCredentials(source: () => string | Promise<string>): Credentials {
  let token: string | undefined;
  let loading: Promise<string> | undefined;
  let first: Viewer | undefined;

  const load = async (): Promise<string> => {
    const given = String(await source()).trim();
    const viewer = viewerOf(given);
    if (!viewer) throw new Error("It gave something that is not a token.");
    first ??= viewer;
    // Otherwise a write that met a 401 would be sent again as whoever has signed in since.
    if (viewer.account !== first.account || viewer.tenant !== first.tenant) {
      throw new Error("It gave a token for another account or tenant, which needs a client of its own.");
    }
    return given;
  };

  return {
    async bearer(signal) {
      if (token) return token;
      loading ??= load();
      const shared = loading;
      try {
        const loaded = await Promise.race([shared, whenAborted(signal)]);
        if (!loaded) throw new Error("It did not answer in time.");
        token = loaded;
        return loaded;
      } catch (cause) {
        const detail = `The token function failed. ${cause instanceof Error ? cause.message : cause}`;
        throw new FanlineError("token_error", 0, detail, undefined, cause);
      } finally {
        if (loading === shared) loading = undefined;
      }
    },
    renew(refused) {
      if (token === refused) token = undefined;
      return true;
    },
  };
}
