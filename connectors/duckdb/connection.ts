import type { Field } from "../../lib/connector/index.js";
import { forEachTextRow } from "./arrow/export.js";
import { Importer } from "./arrow/import.js";
import { lanes } from "./lanes.js";
import { Appender } from "./native/appender.js";
import type { NativeConnection, Streamed } from "./native/connection.js";
import type { NativeDatabase } from "./native/database.js";
import type { LogicalType } from "./native/logical-type.js";
import type { Owned } from "./native/owned.js";
import type { NativeResult } from "./native/result.js";
import { returnConnection, takeConnection } from "./spare-connections.js";
import { withStatementRoom } from "./statement-room.js";

const INTERRUPT_EVERY_MS = 10;
/** Dropping more tables takes longer than making a new connection. */
const MAX_DROPPED = 32;

/** A DuckDB connection whose work waits for a lane and stops when `signal` aborts. It throws DuckDB's own errors. */
export class Connection {
  readonly #database: NativeDatabase;
  readonly #native: NativeConnection;
  #inTransaction = false;
  /** Whether it has only streamed queries and filled `temporary`, without failing. Anything else may have left state. */
  #isClean = true;
  readonly #temporary: string[] = [];
  #isClosed = false;

  private constructor(
    database: NativeDatabase,
    native: NativeConnection,
    readonly signal: AbortSignal,
  ) {
    this.#database = database;
    this.#native = native;
  }

  static async open(database: NativeDatabase, signal: AbortSignal): Promise<Connection> {
    return new Connection(database, await takeConnection(database), signal);
  }

  /** Using it marks the connection as not reusable by another call. */
  get native(): NativeConnection {
    this.retire();
    return this.#native;
  }

  get arrowOptions(): Owned {
    return this.#native.arrowOptions;
  }

  /** Marks the connection as not reusable by another call. */
  retire(): void {
    this.#isClean = false;
  }

  /** Starts a query, within a `turn`. */
  stream(query: Streamed, stop: AbortSignal): Promise<NativeResult> {
    return withStatementRoom(query.sql, () => this.#native.stream(query, stop));
  }

  /** Ends the query that is being streamed, on a pool thread: DuckDB does so when it is given another. */
  async stopStreaming(): Promise<void> {
    this.native.interrupt();
    await this.native.run("SELECT 1").catch(() => {});
  }

  #query(sql: string): Promise<NativeResult> {
    this.retire();
    return withStatementRoom(sql, () => this.#native.query(sql, false));
  }

  /** Runs a statement whose only effect is a temporary table, with a name that needs no quotes. */
  async createTemporary(table: string, sql: string, keepsFooters: boolean): Promise<void> {
    this.#temporary.push(table);
    const create = (): Promise<NativeResult> => this.#native.query(sql, keepsFooters);
    await this.turn(async () => (await withStatementRoom(sql, create)).close(), { repeatable: true });
  }

  /** Makes the connection reusable, with the statements that it has parsed, if only its temporary tables stood in the way. */
  async dropTemporary(): Promise<void> {
    if (!this.#isClean || this.#temporary.length === 0 || this.#temporary.length > MAX_DROPPED) return;
    const drops = this.#temporary.splice(0).map((table) => `DROP TABLE temp.main.${table}`);
    await this.#native.run(drops.join("; ")).catch(() => this.retire());
  }

  importer(fields: readonly Field[]): Importer {
    return new Importer(this.#native, fields);
  }

  /** It must be closed before the connection. */
  appender(catalog: string, table: string): Appender {
    return new Appender(this.#native, catalog, table);
  }

  /**
   * Runs `work` in a lane, and interrupts it when `stop` or the connection's signal aborts. Work that is `repeatable`
   * is told if it has run out of its trial, and must then undo itself or have finished.
   */
  turn<T>(
    work: (trial?: AbortSignal) => Promise<T>,
    options: { readonly repeatable: boolean; readonly stop?: AbortSignal },
  ): Promise<T> {
    const signal = options.stop ?? this.signal;
    const guarded = async (trial?: AbortSignal): Promise<T> => {
      let timer: NodeJS.Timeout | undefined;
      // DuckDB forgets an interrupt whenever it starts a step, so one is not enough.
      const interrupt = (): void => {
        this.native.interrupt();
        timer ??= setInterval(() => this.native.interrupt(), INTERRUPT_EVERY_MS);
      };
      for (const source of [signal, trial]) source?.addEventListener("abort", interrupt);
      try {
        return await work(trial);
      } catch (error) {
        this.retire();
        throw signal.aborted ? signal.reason : error;
      } finally {
        clearInterval(timer);
        for (const source of [signal, trial]) source?.removeEventListener("abort", interrupt);
      }
    };
    // An interrupt undoes a whole transaction, not one statement of it.
    return lanes.run(guarded, { signal, repeatable: options.repeatable && !this.#inTransaction });
  }

  get inTransaction(): boolean {
    return this.#inTransaction;
  }

  async begin(): Promise<void> {
    this.#inTransaction = true;
    await this.run("BEGIN");
  }

  /** Ends the transaction, if one is open. Nothing interrupts this, so that its outcome is known. */
  async end(how: "COMMIT" | "ROLLBACK"): Promise<void> {
    if (!this.#inTransaction) return;
    this.#inTransaction = false;
    await this.native.run(how);
  }

  /** Runs an INSERT, DELETE or UPDATE, and counts its rows. */
  change(sql: string): Promise<number> {
    const work = async (): Promise<number> => {
      const result = await this.#query(sql);
      const rows = result.rowsChanged;
      result.close();
      return rows;
    };
    return this.turn(work, { repeatable: false });
  }

  /** Runs one statement. An interrupted one rolls back, so it may start over. */
  async run(sql: string): Promise<void> {
    await this.turn(async () => (await this.#query(sql)).close(), { repeatable: true });
  }

  /** The rows of a small query, as JSON objects. */
  rows<Row>(sql: string): Promise<Row[]> {
    const work = async (): Promise<Row[]> => {
      const result = await this.#query(`SELECT CAST(to_json(found) AS VARCHAR) FROM (${sql}) found`);
      try {
        const rows: Row[] = [];
        for (let chunk = result.fetchReady(); chunk; chunk = result.fetchReady()) {
          try {
            forEachTextRow({ chunk, options: this.arrowOptions }, ([json]) => rows.push(JSON.parse(String(json))));
          } finally {
            chunk.close();
          }
        }
        return rows;
      } finally {
        result.close();
      }
    };
    return this.turn(work, { repeatable: true });
  }

  /** The types of a query's columns, without running it. */
  columnTypes(sql: string): Promise<LogicalType[]> {
    const work = async (): Promise<LogicalType[]> => {
      const result = await this.#query(`SELECT * FROM (${sql}) LIMIT 0`);
      const { types } = result;
      result.close();
      return types;
    };
    return this.turn(work, { repeatable: true });
  }

  /** Nothing may be running. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    if (this.#isClean && this.#temporary.length === 0) returnConnection(this.#database, this.#native);
    else this.#native.close();
  }
}
