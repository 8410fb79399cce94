// Storing an input costs DuckDB several times as much as reading it. So while there is room, its batches stay as they
// were checked, and DuckDB reads them where they lie.
import type { Field } from "../../../lib/connector/index.js";
import type { ArrowRows } from "../arrow/arrays.js";
import { Importer } from "../arrow/import.js";
import type { NativeConnection } from "../native/connection.js";
import type { NativeDatabase } from "../native/database.js";
import { ChunkFunction } from "../native/table-function.js";
import type { StoredField } from "../table-facts.js";

/** As in a scan of a table, so a small input is read by one thread, in order. */
const ROWS_PER_THREAD = 122_880;
/** A batch's objects in JavaScript. */
const OBJECT_BYTES = 1024;

/** What all calls of one database share for the inputs that they hold. */
export class HoldingRoom {
  readonly chunks: ChunkFunction;
  freeBytes: number;

  /** `connection` must run no query that waits for the main thread. DuckDB's memory limit does not count held rows. */
  constructor(
    database: NativeDatabase,
    readonly connection: NativeConnection,
    memoryLimit: number,
  ) {
    this.chunks = new ChunkFunction(database, connection, "ferry_held");
    this.freeBytes = Math.min(memoryLimit / 8, 2 ** 30);
  }
}

/** Puts text into a statement, as a literal or a parameter. */
export type TextInSql = (text: string) => string;

const listOf = ({ name, type }: Field): Field => ({ name, type: { kind: "list", element: type, nullable: false } });

/** The batches of one input. DuckDB is given each as one row of lists, so that it waits once a batch, not once a chunk. */
export class HeldRows {
  readonly #room: HoldingRoom;
  readonly #fields: readonly StoredField[];
  readonly #importer: Importer;
  readonly #batches: ArrowRows[] = [];
  #offer: ReturnType<ChunkFunction["offer"]> | undefined;

  constructor(room: HoldingRoom, fields: readonly StoredField[]) {
    this.#room = room;
    this.#fields = fields;
    this.#importer = new Importer(room.connection, fields.map(listOf));
  }

  get isEmpty(): boolean {
    return this.#batches.length === 0;
  }

  /** Takes the batch over, unless there is no room for it. */
  add(batch: ArrowRows): boolean {
    if (batch.bytes + OBJECT_BYTES > this.#room.freeBytes) return false;
    this.#room.freeBytes -= batch.bytes + OBJECT_BYTES;
    this.#batches.push(batch);
    return true;
  }

  /** What follows FROM. No batch may be added after this. */
  scanSql(sqlOf: TextInSql): string {
    const rows = this.#batches.reduce((sum, batch) => sum + batch.rows, 0);
    this.#offer ??= this.#room.chunks.offer({
      chunkCount: this.#batches.length,
      estimatedRows: rows,
      maxThreads: Math.ceil(rows / ROWS_PER_THREAD),
      chunkAt: (index) => this.#importer.listsOf(this.#batches[index] as ArrowRows),
    });
    const items = this.#fields.map(({ index }, i) => `unnest(held.c${i}) AS c${index}`);
    return `(SELECT ${items.join(", ")} FROM ${this.#room.chunks.name}(${sqlOf(this.#offer.key)}) AS held)`;
  }

  /** Passes on each batch in order, and frees it. No statement that reads them may be running. */
  async drain(store: (batch: ArrowRows) => Promise<void>): Promise<void> {
    this.#offer?.withdraw();
    for (const batch of this.#batches) {
      await store(batch);
      this.#free(batch);
    }
  }

  /** No statement that reads them may be running. */
  close(): void {
    this.#offer?.withdraw();
    for (const batch of this.#batches.splice(0)) this.#free(batch);
    this.#importer.close();
  }

  #free({ block, bytes }: ArrowRows): void {
    if (!block.isClosed) this.#room.freeBytes += bytes + OBJECT_BYTES;
    block.close();
  }
}
