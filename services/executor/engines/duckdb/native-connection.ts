import duckdb from "@duckdb/node-bindings";
import { Recent } from "../../../../lib/plan/recent.js";
import type { Query } from "../engine.js";

const MAX_STATEMENTS = 64;
/** A parsed statement takes some dozen times the memory of its text. */
const MAX_SQL_LENGTH = 32 * 1024;

/** A fetch spins until the buffer is full. With a small one, DuckDB makes the next chunk while this one is encoded. */
const STREAM_BUFFER = "128KiB";

/** What a connection sets for itself, although the configuration is locked. */
export const OWN_SETTINGS: readonly string[] = ["max_streaming_buffer_size", "preserve_insertion_order"];

/** A native connection with the statements that it has parsed. DuckDB binds and plans each anew for every run. */
export class NativeConnection {
  readonly #statements = new Recent<duckdb.PreparedStatement>(MAX_STATEMENTS, duckdb.destroy_prepare_sync);
  #hasSmallBuffer = false;
  /** Undefined after an interrupt, which may have come before or after the change. */
  #keepsOrder: boolean | undefined = true;

  constructor(readonly handle: duckdb.Connection) {}

  /** Runs a statement to its end. */
  async query(sql: string): Promise<duckdb.Result> {
    if (this.#keepsOrder !== true) await this.#keepOrder(true);
    return duckdb.query(this.handle, sql);
  }

  /** Starts a query whose rows are fetched as they are needed. */
  async stream({ sql, anyOrder }: Query, stop: AbortSignal): Promise<duckdb.Result> {
    if (!this.#hasSmallBuffer) await this.#set(`max_streaming_buffer_size = '${STREAM_BUFFER}'`);
    this.#hasSmallBuffer = true;
    if (this.#keepsOrder !== !anyOrder) await this.#keepOrder(!anyOrder);
    const statement = this.#statements.get(sql) ?? (await duckdb.prepare(this.handle, sql));
    const isKept = sql.length <= MAX_SQL_LENGTH;
    if (isKept) this.#statements.add(sql, statement);
    try {
      stop.throwIfAborted();
      return await duckdb.execute_prepared_streaming(statement);
    } finally {
      if (!isKept) duckdb.destroy_prepare_sync(statement);
    }
  }

  close(): void {
    this.#statements.shrinkTo(0);
    duckdb.disconnect_sync(this.handle);
  }

  /** A stream that keeps its order runs its last pipeline on one thread. One that does not ignores even ORDER BY. */
  async #keepOrder(wanted: boolean): Promise<void> {
    this.#keepsOrder = undefined;
    await this.#set(`preserve_insertion_order = ${wanted}`);
    this.#keepsOrder = wanted;
  }

  async #set(assignment: string): Promise<void> {
    duckdb.destroy_result_sync(await duckdb.query(this.handle, `SET SESSION ${assignment}`));
  }
}
