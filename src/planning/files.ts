/** Populations from the bytes of files. A row that can't be read refuses the file, since a plan would not show the gap. */
import { Problem } from "../contract/problems.js";
import { isRecordKind, type ReadOptions, UNKNOWN_KIND } from "../contract/records.js";
import { invalid } from "../contract/validate.js";
import { fileSource } from "../transfer/files.js";
import { type Bytes, readLines } from "../transfer/lines.js";
import { readTable, sampleLines } from "../transfer/table.js";
import { Graph, type Histogram, type Population } from "./population.js";

const HISTOGRAM_COLUMNS = ["followers", "accounts"];
const COUNT = /^\d{1,10}$/;

/** Reads whatever an import does, an export included, and takes its accounts and approved follows. */
export async function readEdgeList(name: string, bytes: Bytes, options: ReadOptions): Promise<Population> {
  const graph = new Graph();
  for await (const rows of fileSource(name, bytes, options).batches) {
    for (const { line, fault, record: given } of rows) {
      if (fault) throw invalid(`${name}:${line}: ${fault}`);
      const { record, id, erased, deleted, follower, followee, state } = (given ?? {}) as Record<string, unknown>;
      if (!isRecordKind(record)) throw invalid(`${name}:${line}: ${UNKNOWN_KIND}`);
      if (record === "account" && typeof id === "string" && !erased && !deleted) graph.addAccount(id);
      if (record !== "follow" || state === "pending") continue;
      if (typeof follower !== "string" || typeof followee !== "string") {
        throw invalid(`${name}:${line}: A follow needs a "follower" and a "followee", as text.`);
      }
      graph.addFollow(follower, followee);
    }
  }
  return unlessEmpty(name, graph.population());
}

export async function readHistogram(name: string, bytes: Bytes, options: ReadOptions): Promise<Population> {
  const shapes = { histogram: { fields: HISTOGRAM_COLUMNS, required: HISTOGRAM_COLUMNS } };
  const histogram: Histogram = [];
  try {
    for await (const rows of readTable(await sampleLines(readLines(bytes), options), shapes, options)) {
      for (const { line, fault, record } of rows) {
        const { followers = "", accounts = "" } = (record ?? {}) as Record<string, string>;
        if (fault || !COUNT.test(followers) || !COUNT.test(accounts)) {
          throw invalid(
            `Line ${line}: ${fault ?? '"followers" and "accounts" must be whole numbers, in plain digits.'}`,
          );
        }
        histogram.push([Number(followers), Number(accounts)]);
      }
    }
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(error.code, `${name}, as a table of ${HISTOGRAM_COLUMNS}: ${error.message}`);
  }
  return unlessEmpty(name, { histogram });
}

function unlessEmpty(name: string, population: Population): Population {
  if (population.histogram.some(([, accounts]) => accounts > 0)) return population;
  throw invalid(`${name} holds no accounts to plan for.`);
}
