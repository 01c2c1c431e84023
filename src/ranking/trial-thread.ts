/** Runs one trial, on a thread of its own so that the server goes on serving. */
import { parentPort, workerData } from "node:worker_threads";
import { runTrial } from "./evaluation.js";
import { historyOf } from "./history.js";

parentPort?.postMessage(runTrial(historyOf(workerData.pages), workerData.weights));
