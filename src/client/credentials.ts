/** A token, or a function that fetches one from your backend: it is called at first, and again after a 401. */
export type TokenSource = string | (() => string | Promise<string>);

export interface Credentials {
  bearer(): Promise<string>;
  /** Forgets a bearer that the server refused. False when there can be no other. */
  renew(refused: Promise<string>): boolean;
}

/** Requests that run together share one call for a token. */
export function credentialsOf(source: TokenSource): Credentials {
  let current: Promise<string> | undefined;
  const load = async (): Promise<string> => (typeof source === "string" ? source : source());
  return {
    bearer() {
      current ??= load().catch((error: unknown) => {
        current = undefined;
        throw error;
      });
      return current;
    },
    renew(refused) {
      if (current === refused) current = undefined;
      return typeof source !== "string";
    },
  };
}

/** The account that a user token names, or null for a guest's. */
export function subjectOf(token: string): string | null {
  const base64 = (token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/");
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return JSON.parse(new TextDecoder().decode(bytes)).sub ?? null;
}
