/** Redis as the rest of Fanline sees it: one server or a Cluster, reached through scripts. */
import { createHash } from "node:crypto";

export interface Script {
  source: string;
  sha: string;
}

export function script(source: string): Script {
  return { source, sha: createHash("sha1").update(source).digest("hex") };
}

export interface Redis {
  /**
   * Runs a script whose keys share a slot. Strings in the reply are Buffers. It rejects quickly when the server that
   * holds the keys is down or frozen; a script that timed out may still run.
   */
  run<Reply>(script: Script, keys: string[], args: (string | Buffer)[]): Promise<Reply>;
  close(): Promise<void>;
}
