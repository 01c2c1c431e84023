/** A request that failed may still have arrived. Sending the same input again reuses its key, so it can't post twice. */
import { FanlineError } from "../client/index.js";
import { randomKey } from "../client/posts.js";

const MOST_FAILURES = 100;

/** Calls `send` with the key for this input. */
export type WithPostKey = <Result>(input: object, send: (key: string) => Promise<Result>) => Promise<Result>;

export function createPostKeys(): WithPostKey {
  const failed = new Map<string, string>();
  return async (input, send) => {
    const json = JSON.stringify(input);
    const key = failed.get(json) ?? randomKey();
    try {
      const result = await send(key);
      failed.delete(json);
      return result;
    } catch (error) {
      failed.delete(json);
      if (!(error instanceof FanlineError && error.code === "key_deleted")) failed.set(json, key);
      if (failed.size > MOST_FAILURES) failed.delete(failed.keys().next().value as string);
      throw error;
    }
  };
}
