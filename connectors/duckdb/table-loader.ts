import { type Batch, bug, type IncomingField, MEMORY, type SqlTable } from "../../lib/connector/index.js";
import { type ArrowRows, arrowRowsOf } from "./arrow/arrays.js";
import type { Importer } from "./arrow/import.js";
import type { Connection } from "./connection.js";
import { loadingLane } from "./lanes.js";
import type { Appender } from "./native/appender.js";
import { storageType } from "./storage.js";
import { type StoredField, TableFacts } from "./table-facts.js";

/** As many as the appender holds. DuckDB shares them out to its threads, and copies small shares once more. */
const FLUSH_ROWS = 204_800;
/** The appender holds its rows outside the memory limit, so wide ones go sooner. */
const FLUSH_BYTES = 24 * 2 ** 20;

/** What the appenders of all calls hold. */
let unflushedInAll = 0;

/** Where loaded rows go: `temp` for one connection, `memory` for all. Both spill. */
export interface Destination {
  readonly catalog: "temp" | "memory";
  /** A generated name that needs no quotes. */
  readonly table: string;
}

export const tableSql = ({ catalog, table }: Destination): string => `${catalog}.main.${table}`;

interface NativeSink {
  readonly importer: Importer;
  readonly appender: Appender;
}

/** Makes a table, and copies rows into it on a pool thread. It must be finished or closed. */
export class TableSink {
  readonly #signal: AbortSignal;
  /** Undefined without fields, since there is no table then, and once it is closed. */
  #native: NativeSink | undefined;
  #unflushed = { rows: 0, bytes: 0 };

  private constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  static async create(connection: Connection, to: Destination, fields: readonly StoredField[]): Promise<TableSink> {
    const sink = new TableSink(connection.signal);
    if (fields.length === 0) return sink;
    const columns = fields.map(({ index, type }) => `c${index} ${storageType(type)}`);
    const table = `TABLE ${tableSql(to)} (${columns.join(", ")})`;
    if (to.catalog === "temp") await connection.createTemporary(to.table, `CREATE TEMP ${table}`, true);
    else await connection.run(`CREATE ${table}`);
    const importer = connection.importer(fields);
    try {
      sink.#native = { importer, appender: connection.appender(to.catalog, to.table) };
    } catch (error) {
      importer.close();
      throw error;
    }
    return sink;
  }

  /** DuckDB has copied the rows when this resolves. */
  async append(rows: ArrowRows): Promise<void> {
    const native = this.#native;
    if (native === undefined) throw bug("rows came for a table that takes none");
    await this.#inLane(() => this.#copy(native, rows));
  }

  /** Commits the last rows. */
  async finish(): Promise<void> {
    const appender = this.#native?.appender;
    if (appender) await this.#inLane(() => appender.flush());
    this.close();
  }

  /** Drops the rows that were not committed. */
  close(): void {
    this.#forgetUnflushed();
    this.#native?.appender.close();
    this.#native?.importer.close();
    this.#native = undefined;
  }

  async #copy({ importer, appender }: NativeSink, part: ArrowRows): Promise<void> {
    const chunk = await importer.rowsOf(part);
    await appender.append(chunk).finally(() => chunk.close());
    this.#unflushed.rows += part.rows;
    this.#unflushed.bytes += part.bytes;
    unflushedInAll += part.bytes;
    const isFull = this.#unflushed.rows >= FLUSH_ROWS || this.#unflushed.bytes >= FLUSH_BYTES;
    const isCrowded = unflushedInAll > MEMORY.rows;
    if (isFull || isCrowded) await appender.flush().finally(() => this.#forgetUnflushed());
  }

  #inLane(work: () => Promise<void>): Promise<void> {
    return loadingLane.run(work, { signal: this.#signal, repeatable: false });
  }

  #forgetUnflushed(): void {
    unflushedInAll -= this.#unflushed.bytes;
    this.#unflushed = { rows: 0, bytes: 0 };
  }
}

/** Fills a new table with Arrow batches, and describes it. It must be finished or closed. */
export class TableLoader {
  readonly #facts: TableFacts;
  readonly #sink: TableSink;
  readonly #destination: Destination;

  private constructor(facts: TableFacts, sink: TableSink, destination: Destination) {
    this.#facts = facts;
    this.#sink = sink;
    this.#destination = destination;
  }

  static async create(connection: Connection, to: Destination, fields: readonly IncomingField[]): Promise<TableLoader> {
    const facts = new TableFacts(fields);
    return new TableLoader(facts, await TableSink.create(connection, to, facts.stored), to);
  }

  async append(batch: Batch): Promise<void> {
    for (const rows of arrowRowsOf(this.#facts.stored, this.#facts.add(batch), batch.rows)) {
      await this.#sink.append(rows).finally(() => rows.block.close());
    }
  }

  async finish(name: readonly string[]): Promise<SqlTable> {
    await this.#sink.finish();
    return this.#facts.describe(name, tableSql(this.#destination));
  }

  close(): void {
    this.#sink.close();
  }
}
