/** The engine's thread. Each message is whole requests of PostgreSQL's wire protocol, and gets their replies. */
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { startEngine } from "./engine.js";
import type { FromThread, ToThread } from "./thread-socket.js";

const port = parentPort as MessagePort;

// Ends only this thread. What was committed is recovered by the next one.
function giveUp(reason: string): never {
  port.postMessage(reason satisfies FromThread);
  process.exit(1);
}

const engine = await startEngine(workerData, giveUp);

port.on("message", async (request: ToThread) => {
  if (request === "close") {
    await engine.close();
    process.exit(0);
  }
  const chunks: Uint8Array[] = [];
  await engine.execProtocolRawStream(request, { syncToFs: false, onRawData: (chunk) => chunks.push(chunk.slice()) });
  if (chunks.length > 0) port.postMessage(chunks satisfies FromThread);
});
