import koffi from "koffi";
import { c } from "./api.js";
import { type FetchJob, fetchInWorker } from "./fetchers.js";
import { addressOf, offThread, type Pointer } from "./library.js";
import { type LogicalType, takeType } from "./logical-type.js";
import { Owned } from "./owned.js";
import { RESULT } from "./result-struct.js";

const RESULT_BYTES = koffi.sizeof(RESULT);

/** The rows of a statement, as chunks of flat vectors. A chunk is its taker's to close. */
export class NativeResult {
  /** Whether a streamed query has given its last chunk. */
  isOver = false;
  readonly #result: Owned<Uint8Array>;
  #fetched: Owned[] = [];

  private constructor(connection: Owned) {
    this.#result = new Owned<Uint8Array>(new Uint8Array(new ArrayBuffer(RESULT_BYTES)), c.destroyResult, connection);
  }

  /** Runs a statement to its end, or throws its error. */
  static ofQuery(connection: Owned, sql: string): Promise<NativeResult> {
    return connection.use((handle) =>
      new NativeResult(connection).#filled(async (made) => {
        const result = made.#result.value;
        if ((await offThread(c.query, handle, sql, result)) !== 0)
          throw new Error(c.resultError(result) ?? "the statement failed");
      }),
    );
  }

  /** Starts a prepared query and fetches its first chunks, or throws its error. */
  static ofStream(connection: Owned, prepared: Owned): Promise<NativeResult> {
    return prepared.use((statement) => new NativeResult(connection).#filled((made) => made.#fetch({ statement })));
  }

  get rowsChanged(): number {
    return c.rowsChanged(this.#result.value);
  }

  get types(): LogicalType[] {
    const result = this.#result.value;
    return Array.from({ length: c.columnCount(result) }, (_, i) => takeType(c.columnType(result, i)));
  }

  get hasFetched(): boolean {
    return this.#fetched.length > 0;
  }

  /** Fetches further chunks of a streamed query. */
  fetch(): Promise<void> {
    return this.#fetch({});
  }

  takeFetched(): Owned[] {
    return this.#fetched.splice(0);
  }

  /** The next chunk of a statement that has run to its end, or undefined after its last. */
  fetchReady(): Owned | undefined {
    const chunk = c.fetchChunk(koffi.decode(this.#result.value, RESULT));
    if (chunk !== null) return ownedChunk(chunk);
    throwErrorOf(this.#result.value);
    return undefined;
  }

  close(): void {
    for (const chunk of this.takeFetched()) chunk.close();
    this.#result.close();
  }

  async #filled(fill: (made: this) => Promise<void>): Promise<this> {
    try {
      await fill(this);
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  #fetch(start: Pick<FetchJob, "statement">): Promise<void> {
    return this.#result.use(async (result) => {
      const { chunks, isOver } = await fetchInWorker({ ...start, result: addressOf(result) });
      this.#fetched.push(...chunks.map(ownedChunk));
      if (isOver) throwErrorOf(result);
      this.isOver = isOver;
    });
  }
}

export const ownedChunk = (chunk: Pointer): Owned => new Owned(chunk, () => c.destroyChunk([chunk]));

/** A query that fails midway gives no chunk, just as one that has ended. */
function throwErrorOf(result: Uint8Array): void {
  const error = c.resultError(result);
  if (error !== null) throw new Error(error);
}
