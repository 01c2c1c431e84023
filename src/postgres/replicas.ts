/**
 * Read replicas. One is used only when its newest log entry is at or past the position asked for, and is also in the
 * primary's log: a replica that has gone on in a history which the primary has since lost is ahead, and wrong.
 * Whatever goes wrong with a replica, the primary answers instead.
 */
import type { Logger } from "pino";
import { causeOf } from "../core/breaker.js";
import { withDeadline } from "../core/deadline.js";
import type { Position } from "../core/positions.js";
import { openPostgres } from "./connect.js";
import { type Reader, type Statement, statement } from "./database.js";
import { readHead } from "./log.js";

export interface Replicas {
  /** `epoch` names the history that `position` belongs to. */
  readerAt(position: Position, epoch: bigint): Reader;
  close(): Promise<void>;
}

interface Replica {
  isResting(): boolean;
  /** Undefined when this replica can't answer. */
  tryRun<Row>(query: Statement<Row>, values: unknown[], position: Position, epoch: bigint): Promise<Row[] | undefined>;
  close(): Promise<void>;
}

const PATIENCE_MS = 400;
/** A replica can be up and still make a read wait, as when it has replayed a lock. */
const DEADLINE_MS = 700;
const REST_WHEN_BEHIND_MS = 50;
const REST_AFTER_FAILURE_MS = 1000;

const entryAt = statement("select from fanline.log where position = $1");

/**
 * The same query, made to fail, by a division by zero, unless its own snapshot holds the log entry in one more
 * parameter. A replica can go back when it restarts, and one URL can lead to several.
 */
function guarded<Row>({ name, text }: Statement<Row>, parameters: number): Statement<Row> {
  return {
    name: `${name}_replica`,
    text: `select * from (${text}) answer
      where (select 1 / count(*) from fanline.log where position = $${parameters + 1}) = 1`,
  };
}

function openReplica(url: string, name: string, primary: Reader, logger: Logger): Replica {
  const database = openPostgres(url, logger, { name, patienceMs: PATIENCE_MS });
  let known = { epoch: -1n, head: -1n };
  let checking: Promise<void> | undefined;
  let restsUntilMs = 0;
  let failing = false;

  async function check(position: Position, epoch: bigint): Promise<void> {
    const head = await readHead(database);
    if (head < position) {
      restsUntilMs = performance.now() + REST_WHEN_BEHIND_MS;
    } else if (head === position || (await primary.run(entryAt, [head])).length > 0) {
      known = { epoch, head };
    } else {
      throw new Error("its log has entries that the primary's has not");
    }
  }

  const run: Replica["tryRun"] = async (query, values, position, epoch) => {
    const hasReached = (): boolean => known.epoch === epoch && known.head >= position;
    if (!hasReached()) {
      checking ??= check(position, epoch).finally(() => {
        checking = undefined;
      });
      await checking;
      if (!hasReached()) return undefined;
    }
    const rows = await database.run(guarded(query, values.length), [...values, known.head]);
    failing = false;
    return rows;
  };

  return {
    isResting: () => performance.now() < restsUntilMs,
    async tryRun(...call) {
      try {
        return await withDeadline(run(...call), DEADLINE_MS, () => new Error("it took too long"));
      } catch (error) {
        if (!failing) logger.warn(`${name} is passed over for now: ${causeOf(error)}`);
        failing = true;
        known = { epoch: -1n, head: -1n };
        restsUntilMs = performance.now() + REST_AFTER_FAILURE_MS;
        return undefined;
      }
    },
    close: database.close,
  };
}

/** Returns at once, whether or not the replicas are there. */
export function connectReplicas(urls: string[], primary: Reader, logger: Logger): Replicas {
  const replicas = urls.map((url, index) => openReplica(url, `PostgreSQL replica ${index + 1}`, primary, logger));
  let turn = 0;
  return {
    readerAt(position, epoch) {
      const ready = replicas.filter((replica) => !replica.isResting());
      const replica = ready[turn++ % ready.length];
      if (!replica) return primary;
      return {
        run: async (query, values) =>
          (await replica.tryRun(query, values, position, epoch)) ?? primary.run(query, values),
      };
    },
    close: async () => void (await Promise.all(replicas.map((replica) => replica.close()))),
  };
}
