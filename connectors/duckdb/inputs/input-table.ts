import { type Batch, type IncomingField, type SqlTable, shareEventLoop } from "../../../lib/connector/index.js";
import { type ArrowRows, arrowRowsOf } from "../arrow/arrays.js";
import type { Connection } from "../connection.js";
import { TableFacts } from "../table-facts.js";
import { type Destination, TableSink, tableSql } from "../table-loader.js";
import { HeldRows, type HoldingRoom } from "./held-rows.js";

/** The rows of one input. They are held while there is `room` for them, and then all go to a temporary table. */
export class InputTable {
  readonly #connection: Connection;
  readonly #destination: Destination;
  readonly #facts: TableFacts;
  #held: HeldRows | undefined;
  #sink: TableSink | undefined;

  constructor(connection: Connection, table: string, fields: readonly IncomingField[], room: HoldingRoom | undefined) {
    this.#connection = connection;
    this.#destination = { catalog: "temp", table };
    this.#facts = new TableFacts(fields);
    this.#held = room && this.#facts.stored.length > 0 ? new HeldRows(room, this.#facts.stored) : undefined;
  }

  /** Undefined if the rows are stored, or there are none. */
  get held(): HeldRows | undefined {
    return this.#held?.isEmpty === false ? this.#held : undefined;
  }

  async append(batch: Batch): Promise<void> {
    for (const rows of arrowRowsOf(this.#facts.stored, this.#facts.add(batch), batch.rows)) {
      if (!this.#held?.add(rows)) await this.#storeRows(rows).finally(() => rows.block.close());
      await shareEventLoop();
      this.#connection.signal.throwIfAborted();
    }
  }

  async #storeRows(rows: ArrowRows): Promise<void> {
    await (await this.#startStoring()).append(rows);
  }

  async #startStoring(): Promise<TableSink> {
    if (this.#sink) return this.#sink;
    const sink = await TableSink.create(this.#connection, this.#destination, this.#facts.stored);
    this.#sink = sink;
    await this.#held?.drain((rows) => sink.append(rows));
    this.#held?.close();
    this.#held = undefined;
    return sink;
  }

  /** Has all rows in the table, and gives its name. */
  async store(): Promise<string> {
    await (await this.#startStoring()).finish();
    return tableSql(this.#destination);
  }

  describe(name: string, from: string): SqlTable {
    return this.#facts.describe([name], from);
  }

  close(): void {
    this.#held?.close();
    this.#sink?.close();
  }
}
