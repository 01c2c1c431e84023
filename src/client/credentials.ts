import { FanlineError } from "./errors.js";
import { whenAborted } from "./waiting.js";

/** A token, or a function that fetches one from your backend: it is called at first, and again after a 401. */
export type TokenSource = string | (() => string | Promise<string>);

export interface Credentials {
  bearer(signal?: AbortSignal): Promise<string>;
  /** Forgets a bearer that the server refused. False when there can be no other. */
  renew(refused: string): boolean;
}

const JWT = /^[\w-]+\.[\w-]+\.[\w-]+$/;

/** Requests that run together share one call for a token. A call that fails, or is given up on, is not shared again. */
export function credentialsOf(source: TokenSource): Credentials {
  if (typeof source === "string") return { bearer: async () => source, renew: () => false };
  let token: string | undefined;
  let loading: Promise<string> | undefined;

  const load = async (): Promise<string> => {
    const given = String(await source()).trim();
    // What it gave is not quoted, since it may hold a secret.
    if (!JWT.test(given)) throw new Error("It gave something that is not a token.");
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

/** The account that a user token names, or null for a guest's. */
export function subjectOf(token: string): string | null {
  const base64 = (token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/");
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return JSON.parse(new TextDecoder().decode(bytes)).sub ?? null;
}
