/** Redis as the rest of Fanline sees it: one server or a Cluster, reached through scripts. */
import { createHash } from "node:crypto";

export interface Script {
  source: string;
  sha: string;
  /** It takes the keys and arguments of any number of calls, and gives a reply for each. */
  joinable?: boolean;
}

export type Argument = string | Buffer;

export function script(source: string): Script {
  return { source, sha: createHash("sha1").update(source).digest("hex") };
}

interface JoinableSource {
  prelude?: string;
  /** The names by which the body knows one call's keys and arguments. */
  keys: string[];
  args?: string[];
  body: string;
}

/** A short script that is called often. Calls that are made together reach Redis as one. */
export function joinableScript({ prelude = "", keys, args = [], body }: JoinableSource): Script {
  const ofCall = (list: string, names: string[]): string[] =>
    names.map((_, index) => `${list}[${names.length} * n + ${index + 1}]`);
  const source = /* lua */ `${prelude}
    local function answer(${[...keys, ...args]}) ${body} end
    local replies = {}
    for n = 0, #KEYS / ${keys.length} - 1 do
      replies[n + 1] = answer(${[...ofCall("KEYS", keys), ...ofCall("ARGV", args)]}) or false
    end
    return replies`;
  return { ...script(source), joinable: true };
}

export interface Redis {
  /**
   * Runs a script whose keys share a slot. Strings in the reply are Buffers. It rejects quickly when the server that
   * holds the keys is down or frozen; a script that timed out may still run.
   */
  run<Reply>(script: Script, keys: string[], args: Argument[]): Promise<Reply>;
  close(): Promise<void>;
}
