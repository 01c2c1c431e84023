/** Pools of connections, with Fanline's value types. */
import pg from "pg";

const INT8 = 20;
const INT8_ARRAY = 1016 as Parameters<typeof pg.types.getTypeParser>[0];

const parseTextArray: (text: string) => unknown = pg.types.getTypeParser(INT8_ARRAY);

function toBigints(value: unknown): unknown {
  return Array.isArray(value) ? value.map(toBigints) : value === null ? null : BigInt(value as string);
}

// Kept apart from pg's global parsers, which belong to the application that embeds Fanline.
const types = new pg.TypeOverrides();
types.setTypeParser(INT8, BigInt);
types.setTypeParser(INT8_ARRAY, (text) => toBigints(parseTextArray(text)));

interface CopyConnection extends pg.Connection {
  sendCopyFromChunk(chunk: Buffer): void;
  endCopyFrom(): void;
}

/** Sends the rows with the statement, without waiting to be asked: the embedded engine can't pause for them. */
class CopyIn extends pg.Query {
  constructor(target: string, rows: Buffer) {
    super("");
    this.submit = (connection) => {
      const copying = connection as CopyConnection;
      copying.stream.cork();
      copying.query(`copy ${target} from stdin`);
      copying.sendCopyFromChunk(rows);
      copying.endCopyFrom();
      copying.stream.uncork();
    };
  }

  handleCopyInResponse(): void {}
}

export class Session extends pg.Client {
  declare readonly processID: number;
  declare release: pg.PoolClient["release"];
  /** Behind a pooler, each transaction may get another backend, so nothing can be prepared or set. */
  behindPooler = false;
  /** The `set` statements last run. */
  settings = "";
  lost = false;

  constructor(config?: pg.ClientConfig) {
    super(config);
    this.on("error", () => {
      this.lost = true;
    });
  }

  /** Prepares the statement if it has a name. Given options, `query` would copy them at the cost of a short answer. */
  send(name: string | undefined, text: string, values: unknown[] | undefined): Promise<pg.QueryResult> {
    return new Promise((resolve, reject) => {
      const query = new pg.Query(text, values, (error, result) => (error ? reject(error) : resolve(result)));
      this.query(Object.assign(query, { name }));
    });
  }

  copy(target: string, rows: Buffer): Promise<void> {
    return new Promise((resolve, reject) => {
      this.query(new CopyIn(target, rows).on("end", () => resolve()).on("error", reject));
    });
  }
}

export interface SessionPool {
  acquire(): Promise<Session>;
  end(): Promise<void>;
}

export function createPool(config: pg.PoolConfig): SessionPool {
  const pool = new pg.Pool({ ...config, types, Client: Session });
  // The pool has already dropped the idle session that failed, and the next call finds out whether it matters.
  pool.on("error", () => {});
  return { acquire: () => pool.connect() as Promise<unknown> as Promise<Session>, end: () => pool.end() };
}
