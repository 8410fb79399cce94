import { type ArrowPiece, ArrowWriter, bug, lendMemory, type Query, sizeOf } from "../../lib/connector/index.js";
import type { Connection } from "./connection.js";
import type { Streamed } from "./native/connection.js";
import { OpenResult } from "./open-result.js";

/** Shared, since every query needs it and capturing a stack trace is slow. */
const CLOSED = bug("a query was read after it was closed");

/** Below this, a copy costs less than a message of its own. */
const SMALL_BYTES = 64 * 1024;

function joinedIfSmall(pieces: readonly ArrowPiece[], { maxPieceBytes }: Query): readonly ArrowPiece[] {
  const parts = pieces.map(({ ipc }) => ipc);
  if (parts.length === 1 || sizeOf(parts) > Math.min(SMALL_BYTES, maxPieceBytes)) return pieces;
  return [{ ipc: Buffer.concat(parts), rows: pieces.reduce((sum, { rows }) => sum + rows, 0) }];
}

/** A running query that is turned into Arrow a batch at a time, at most one batch ahead of its reader. */
export class Cursor {
  readonly #connection: Connection;
  readonly #query: Query & Streamed;
  readonly #confirm: () => Promise<void>;
  readonly #stop = new AbortController();
  #open: OpenResult | undefined;
  #ahead: Promise<ArrowPiece[]> | undefined;

  /** `confirm` runs before the last piece is given, and may fail the query. */
  constructor(connection: Connection, query: Query & Streamed, confirm: () => Promise<void>) {
    this.#confirm = confirm;
    this.#connection = connection;
    this.#query = query;
    connection.signal.addEventListener("abort", this.#abort);
  }

  readonly #abort = (): void => this.#stop.abort(this.#connection.signal.reason);

  async *pieces(): AsyncGenerator<ArrowPiece, void> {
    const stop = this.#stop.signal;
    this.#connection.signal.throwIfAborted();
    this.#ahead = this.#connection.turn((trial) => this.#start(trial), { repeatable: true, stop });
    while (this.#ahead) {
      const pieces: ArrowPiece[] = await this.#ahead;
      const open = this.#open;
      this.#ahead =
        open?.done === false ? this.#connection.turn(() => open.next(stop), { repeatable: false, stop }) : undefined;
      // Its failure is thrown when the reader gets there.
      this.#ahead?.catch(() => {});
      if (this.#ahead === undefined) await this.#confirm();
      for (const piece of joinedIfSmall(pieces, this.#query)) {
        stop.throwIfAborted();
        yield piece;
      }
    }
  }

  /** Stops the query and frees its connection. */
  async close(): Promise<void> {
    this.#connection.signal.removeEventListener("abort", this.#abort);
    this.#stop.abort(CLOSED);
    await this.#ahead?.catch(() => {});
    if (this.#open?.done === false) await this.#abandon(this.#open);
  }

  async #abandon(open: OpenResult): Promise<void> {
    // Closing blocks until DuckDB's threads stop. They may have missed the interrupt, or be waiting for this thread.
    await this.#connection.stopStreaming();
    open.close();
  }

  async #start(trial: AbortSignal | undefined): Promise<ArrowPiece[]> {
    const writer = new ArrowWriter(this.#query.fields, this.#query, lendMemory);
    const schema = writer.schema();
    const result = await this.#connection.stream(this.#query, this.#stop.signal);
    const open = new OpenResult(result, { query: this.#query, writer, options: this.#connection.arrowOptions });
    try {
      open.checkTypes();
      const pieces = await open.next(this.#stop.signal);
      // The interrupt that ended the trial would fail the next fetch.
      if (!open.done) trial?.throwIfAborted();
      this.#open = open;
      return [schema, ...pieces];
    } catch (error) {
      await this.#abandon(open);
      throw error;
    }
  }
}
