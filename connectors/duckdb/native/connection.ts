import { bug, LruCache, type Query } from "../../../lib/connector/index.js";
import { c } from "./api.js";
import { offThread, type Pointer, type Slot } from "./library.js";
import { Owned } from "./owned.js";
import { NativeResult } from "./result.js";

const MAX_STATEMENTS = 64;
/** A parsed statement takes some dozen times the memory of its text. */
const MAX_SQL_LENGTH = 32 * 1024;

/** What a connection sets for itself, although the configuration is locked, with DuckDB's defaults. */
export const OWN_SETTINGS = {
  streaming_buffer_size: "10MiB",
  preserve_insertion_order: true,
  parquet_metadata_cache: false,
} as const;

type Settings = Partial<Record<keyof typeof OWN_SETTINGS, string | boolean>>;

export interface Streamed extends Pick<Query, "sql" | "anyOrder"> {
  /** Whether DuckDB may keep the footers of the query's Parquet files, and use those that it has kept. */
  readonly keepsFooters: boolean;
  /** The text for $1, $2 and so on. */
  readonly parameters: readonly string[];
}

/** A native connection with the statements that it has parsed. DuckDB binds and plans each anew for every run. */
export class NativeConnection {
  /** What DuckDB's Arrow export is given. */
  readonly arrowOptions: Owned;
  readonly #statements = new LruCache<Owned>(MAX_STATEMENTS, (statement) => statement.close());
  readonly #settings = new Map<string, string | boolean>(Object.entries(OWN_SETTINGS));

  constructor(readonly handle: Owned) {
    const options: Slot = [null];
    c.arrowOptions(handle.value, options);
    this.arrowOptions = new Owned(options[0] as Pointer, () => c.destroyArrowOptions(options), handle);
  }

  /** Runs a statement to its end. */
  async query(sql: string, keepsFooters: boolean): Promise<NativeResult> {
    await this.#use({ preserve_insertion_order: true, parquet_metadata_cache: keepsFooters });
    return NativeResult.ofQuery(this.handle, sql);
  }

  /** Runs a statement whose result does not matter, under whatever settings the connection has. */
  async run(sql: string): Promise<void> {
    (await NativeResult.ofQuery(this.handle, sql)).close();
  }

  /** Starts a query whose rows are fetched as they are needed. */
  async stream({ sql, anyOrder, keepsFooters, parameters }: Streamed, stop: AbortSignal): Promise<NativeResult> {
    await this.#use({
      // Room for the next few chunks, which DuckDB makes while the last are encoded. A caller that stalls keeps it.
      streaming_buffer_size: "2MiB",
      // A stream that keeps its order runs its last pipeline on one thread. One that does not ignores even ORDER BY.
      preserve_insertion_order: !anyOrder,
      parquet_metadata_cache: keepsFooters,
    });
    const statement = this.#statements.get(sql) ?? (await this.#prepare(sql));
    const isKept = sql.length <= MAX_SQL_LENGTH;
    if (isKept) this.#statements.add(sql, statement);
    try {
      stop.throwIfAborted();
      for (const [i, text] of parameters.entries()) {
        if (c.bindText(statement.value, i + 1, text) !== 0) throw bug(`the statement has no parameter ${i + 1}`);
      }
      return await NativeResult.ofStream(this.handle, statement);
    } finally {
      if (!isKept) statement.close();
    }
  }

  interrupt(): void {
    if (!this.handle.isClosed) c.interrupt(this.handle.value);
  }

  close(): void {
    this.#statements.shrinkTo(0);
    this.arrowOptions.close();
    this.handle.close();
  }

  #prepare(sql: string): Promise<Owned> {
    return this.handle.use(async (connection) => {
      const slot: Slot = [null];
      const state = await offThread(c.prepare, connection, sql, slot);
      const statement = new Owned(slot[0] as Pointer, () => c.destroyPrepared(slot), this.handle);
      if (state === 0 && !this.handle.isClosed) return statement;
      const message = c.prepareError(statement.value) ?? "the statement was not prepared";
      statement.close();
      throw new Error(message);
    });
  }

  async #use(settings: Settings): Promise<void> {
    for (const [name, value] of Object.entries(settings)) {
      if (this.#settings.get(name) === value) continue;
      // An interrupt may come before or after the change.
      this.#settings.delete(name);
      await this.run(`SET SESSION ${name} = '${value}'`);
      this.#settings.set(name, value);
    }
  }
}
