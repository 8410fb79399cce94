import { FerryError } from "../base/error.js";
import { MEMORY } from "../base/memory.js";
import type { Field, Type } from "../plan/types.js";
import { arrowBytes, type Column, childTypes, fittingEnd } from "./column.js";
import { type Allocate, endOfStream } from "./messages.js";
import { batchMessage, type RowRange, rowCount } from "./write-batch.js";
import { schemaMessage } from "./write-schema.js";

/** A whole IPC message, and the rows in it. */
export interface WrittenPiece {
  readonly ipc: Uint8Array;
  readonly rows: number;
}

const TARGET_BATCH_BYTES = 2 ** 20;
const SPARE_SHARE = 1 / 25;

/** A column has up to three buffers, each padded to 8 bytes. */
const paddingBytes = (type: Type): number => childTypes(type).reduce((sum, child) => sum + paddingBytes(child), 24);

function noRoomInMessage(what: string, bytes: number, maxPieceBytes: number): FerryError {
  // The limit covers the message around the piece too, so the advice leaves room for that.
  const advised = Math.ceil((bytes + 2 ** 16) / 2 ** 20) * 2 ** 20;
  return new FerryError({
    code: "resource_exhausted",
    problem: `${what} ${bytes} bytes, and a message has room for ${maxPieceBytes}`,
    remedy: `set producer.limits.max_message_bytes, and the client's own receive limit, to ${advised} or more`,
  });
}

/** A row is copied a few times on its way out. */
const MAX_ROW_BYTES = MEMORY.call / 4;

/** Rows past this size are not read at all. One that is only a little too large is read, to report its exact size. */
export const maxRowBytes = (maxPieceBytes: number): number => Math.min(MAX_ROW_BYTES, maxPieceBytes + 8 * 2 ** 20);

/** For a row that is known to pass `maxRowBytes` before all of it is read. */
export function rowTooLarge(bytes: number, maxPieceBytes: number): FerryError {
  if (bytes <= MAX_ROW_BYTES) return noRoomInMessage("one row of the result takes at least", bytes, maxPieceBytes);
  return new FerryError({
    code: "resource_exhausted",
    problem: `one row of the result takes at least ${bytes} bytes, and the server has memory for ${MAX_ROW_BYTES}`,
    remedy: "ask for shorter values, or give the server more memory",
  });
}

/** Joins and cuts columns into the messages of one IPC stream, with batches near 1 MiB. */
export class ArrowWriter {
  readonly #fields: readonly Field[];
  readonly #maxPieceBytes: number;
  readonly #allocate: Allocate | undefined;
  /** The bytes of values that a batch may hold. */
  readonly #capacity: number;
  #waiting: RowRange[] = [];
  #waitingBytes = 0;

  constructor(fields: readonly Field[], options: { readonly maxPieceBytes: number }, allocate?: Allocate) {
    this.#fields = fields;
    this.#allocate = allocate;
    this.#maxPieceBytes = options.maxPieceBytes;
    const overhead = fields.reduce((sum, { type }) => sum + paddingBytes(type), batchMessage(fields, []).length);
    this.#capacity = Math.min(TARGET_BATCH_BYTES, options.maxPieceBytes - overhead);
  }

  /** The first piece of the stream. */
  schema(): WrittenPiece {
    return this.#checked("the result's schema", { ipc: schemaMessage(this.#fields), rows: 0 });
  }

  /**
   * Returns the batches that are now full. The remaining rows are buffered without a copy, so the columns must not
   * change until the next batch is returned.
   */
  write(columns: readonly Column[], rows: number): WrittenPiece[] {
    const pieces: WrittenPiece[] = [];
    for (let from = 0; from < rows; ) {
      const bytesUpTo = (to: number): number => this.#bytes({ columns, from, to });
      const room = this.#capacity - this.#waitingBytes;
      // Finding where to cut costs more than the last few bytes of a batch are worth.
      const isFull = room < SPARE_SHARE * this.#capacity && bytesUpTo(rows) > room;
      let to = isFull ? from : fittingEnd(from, rows, room, bytesUpTo);
      // A row that no batch has room for goes alone.
      if (to === from && this.#waiting.length === 0) to++;
      if (to > from) {
        this.#waiting.push({ columns, from, to });
        this.#waitingBytes += bytesUpTo(to);
      }
      if (to < rows || this.#waitingBytes >= this.#capacity) pieces.push(this.#flush());
      from = to;
    }
    return pieces;
  }

  /** Whether rows of the columns that were last given are still buffered. */
  get hasWaitingRows(): boolean {
    return this.#waiting.length > 0;
  }

  /** A batch of the rows that wait, if any do. */
  flush(): WrittenPiece[] {
    return this.#waiting.length > 0 ? [this.#flush()] : [];
  }

  /** The last batch, if rows wait, and the end marker. */
  finish(): WrittenPiece[] {
    return [...this.flush(), { ipc: endOfStream(), rows: 0 }];
  }

  /** A row counts as at least a byte, so that batches without columns end too. */
  #bytes({ columns, from, to }: RowRange): number {
    const sizes = this.#fields.map(({ type }, i) =>
      columns[i] ? arrowBytes(type, { column: columns[i], from, to }) : 0,
    );
    return Math.max(
      to - from,
      sizes.reduce((sum, size) => sum + size, 0),
    );
  }

  #flush(): WrittenPiece {
    const ranges = this.#waiting;
    this.#waiting = [];
    this.#waitingBytes = 0;
    return this.#checked("one row of the result", {
      ipc: batchMessage(this.#fields, ranges, this.#allocate),
      rows: rowCount(ranges),
    });
  }

  #checked(what: string, piece: WrittenPiece): WrittenPiece {
    if (piece.ipc.length <= this.#maxPieceBytes) return piece;
    throw noRoomInMessage(`${what} takes`, piece.ipc.length, this.#maxPieceBytes);
  }
}
