import koffi from "koffi";
import { c, RESULT, type ResultValue } from "./api.js";
import { offThread, type Pointer } from "./library.js";
import { type LogicalType, takeType } from "./logical-type.js";
import { Owned } from "./owned.js";

const RESULT_BYTES = koffi.sizeof(RESULT);

/** The rows of a statement, as chunks of flat vectors. A chunk is its taker's to close. */
export class NativeResult {
  readonly #result: Owned<Uint8Array>;
  readonly #value: ResultValue;

  private constructor(result: Owned<Uint8Array>) {
    this.#result = result;
    this.#value = koffi.decode(result.value, RESULT);
  }

  /** `execute` fills a `duckdb_result`, and gives DuckDB's state. It throws the statement's error. */
  static async of(connection: Owned, execute: (result: Uint8Array) => Promise<number>): Promise<NativeResult> {
    const result = new Owned<Uint8Array>(new Uint8Array(new ArrayBuffer(RESULT_BYTES)), c.destroyResult, connection);
    try {
      if ((await execute(result.value)) === 0) return new NativeResult(result);
      throw new Error(c.resultError(result.value) ?? "the statement failed");
    } catch (error) {
      result.close();
      throw error;
    }
  }

  get rowsChanged(): number {
    return c.rowsChanged(this.#result.value);
  }

  get types(): LogicalType[] {
    const result = this.#result.value;
    return Array.from({ length: c.columnCount(result) }, (_, i) => takeType(c.columnType(result, i)));
  }

  /** The next chunk of a streamed query, or undefined after its last. */
  fetch(): Promise<Owned | undefined> {
    return this.#result.use(async (result) => chunkOf(await offThread(c.fetchChunk, this.#value), result));
  }

  /** The same for a statement that has run to its end. */
  fetchReady(): Owned | undefined {
    const result = this.#result.value;
    return chunkOf(c.fetchChunk(this.#value), result);
  }

  close(): void {
    this.#result.close();
  }
}

export const ownedChunk = (chunk: Pointer): Owned => new Owned(chunk, () => c.destroyChunk([chunk]));

/** A query that fails midway gives no chunk, just as one that has ended. */
function chunkOf(chunk: Pointer | null, result: Uint8Array): Owned | undefined {
  if (chunk !== null) return ownedChunk(chunk);
  const error = c.resultError(result);
  if (error !== null) throw new Error(error);
  return undefined;
}
