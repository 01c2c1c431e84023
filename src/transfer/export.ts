import { PassThrough } from "node:stream";
import Type from "typebox";
import { accountNotFound, Problem } from "../contract/problems.js";
import type { FanlineRecord } from "../contract/records.js";
import { Exact, Id } from "../contract/schemas.js";
import { checker } from "../contract/validate.js";
import { DEFAULT_TENANT } from "../core/tokens.js";
import type { Engine } from "../engine.js";
import { findScope, readRecords } from "../postgres/export.js";

export interface ExportOptions {
  tenant?: string;
  /** Only what this account made. */
  account?: string;
}

type Storage = Pick<Engine, "database" | "mode">;

const checkOptions = checker(Exact({ tenant: Id, account: Type.Optional(Id) }), "the export");

/** An account's null name stays, so that an import with `update` clears a name too. */
function withoutNulls(record: Record<string, unknown>): FanlineRecord {
  return Object.fromEntries(
    Object.entries(record).filter(([field, value]) => value !== null || field === "name"),
  ) as FanlineRecord;
}

async function* exportBatches({ database, mode }: Storage, options: ExportOptions): AsyncGenerator<FanlineRecord[]> {
  const { tenant, account } = checkOptions({ tenant: options.tenant ?? DEFAULT_TENANT, account: options.account });
  const scope = await findScope(database, tenant, account);
  if (!scope) {
    if (account !== undefined) throw accountNotFound(account);
    // A mistyped name must not pass for an empty backup.
    if (tenant !== DEFAULT_TENANT) throw new Problem("not_found", `There is no tenant ${JSON.stringify(tenant)}.`);
    return;
  }
  const batches = new PassThrough({ objectMode: true, highWaterMark: 1 });
  // A destroyed stream never finishes the write that was waiting, so that write must be told.
  let abandon: (reason: Error) => void = () => {};
  const reading = readRecords(
    database,
    scope,
    { embedded: mode === "embedded" },
    (records) =>
      new Promise((resolve, reject) => {
        abandon = reject;
        batches.write(records.map(withoutNulls), (error) => (error ? reject(error) : resolve()));
      }),
  ).then(
    () => batches.end(),
    (error) => batches.destroy(error),
  );
  try {
    yield* batches;
  } finally {
    abandon(new Error("The export was abandoned."));
    await reading;
  }
}

/** From one snapshot, which is held until the last record is taken or the loop is left. */
export async function* exportRecords(storage: Storage, options: ExportOptions = {}): AsyncGenerator<FanlineRecord> {
  for await (const batch of exportBatches(storage, options)) yield* batch;
}

/** The same as JSON Lines, many lines at a time. */
export async function* exportText(storage: Storage, options: ExportOptions): AsyncGenerator<string> {
  for await (const batch of exportBatches(storage, options)) {
    yield batch.map((record) => `${JSON.stringify(record)}\n`).join("");
  }
}
