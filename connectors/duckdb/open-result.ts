import {
  type ArrowPiece,
  type ArrowWriter,
  bug,
  formatType,
  maxRowBytes,
  type Query,
  quoted,
  rowTooLarge,
} from "../../lib/connector/index.js";
import { type ChunkSlice, chunkSlices } from "./arrow/chunk-size.js";
import { type Exported, exportSlice } from "./arrow/export.js";
import { c } from "./native/api.js";
import type { Owned } from "./native/owned.js";
import type { NativeResult } from "./native/result.js";
import { spellNativeType } from "./native-types.js";
import { storageType } from "./storage.js";

const PIECES_AT_ONCE = 2;

interface Encoding {
  readonly query: Query;
  readonly writer: ArrowWriter;
  /** The connection's options for Arrow. */
  readonly options: Owned;
}

/** A chunk, and the slices of it that are still to be exported. */
interface Unread {
  readonly chunk: Owned;
  readonly slices: Iterator<ChunkSlice>;
}

/** Turns the chunks of a streamed query into Arrow messages. Some are fetched while those before are encoded. */
export class OpenResult {
  done = false;
  readonly #result: NativeResult;
  readonly #encoding: Encoding;
  /** The chunks after `unread` that have been taken from the result. */
  #chunks: Owned[] = [];
  #unread: Unread | undefined;
  /** What the writer's waiting rows point into. */
  readonly #lent: Exported[] = [];

  constructor(result: NativeResult, encoding: Encoding) {
    this.#result = result;
    this.#encoding = encoding;
  }

  /** Vectors and arrays are read as raw memory, so a wrong type must never get that far. */
  checkTypes(): void {
    const { fields } = this.#encoding.query;
    const given = this.#result.types.map(spellNativeType);
    if (given.length !== Math.max(fields.length, 1)) {
      throw bug(`the SQL gives ${given.length} columns for ${fields.length} fields`);
    }
    fields.forEach(({ name, type }, i) => {
      if (given[i] !== storageType(type))
        throw bug(`the SQL gives ${given[i]} for column ${quoted(name)} of ${formatType(type)}`);
    });
  }

  /** At least one more piece. No native call is in flight when this settles. */
  async next(stop: AbortSignal): Promise<ArrowPiece[]> {
    for (;;) {
      stop.throwIfAborted();
      if (this.#unread === undefined && this.#chunks.length === 0) await this.#takeChunks();
      const pieces = await this.#encodeWhileFetching();
      if (this.#isExhausted) return [...pieces, ...this.#finish()];
      if (pieces.length > 0) return pieces;
    }
  }

  get #isExhausted(): boolean {
    return this.#result.isOver && !this.#result.hasFetched && this.#chunks.length === 0 && this.#unread === undefined;
  }

  get #mayFetch(): boolean {
    return !this.#result.isOver && !this.#result.hasFetched;
  }

  async #takeChunks(): Promise<void> {
    if (this.#mayFetch) await this.#result.fetch();
    this.#chunks = this.#result.takeFetched();
  }

  #finish(): ArrowPiece[] {
    const last = this.#encoding.writer.finish();
    this.done = true;
    this.close();
    return last;
  }

  /** Encodes the chunks that have been taken, or as much of them as makes a few pieces. */
  async #encodeWhileFetching(): Promise<ArrowPiece[]> {
    const pieces: ArrowPiece[] = [];
    let fetching: Promise<void> | undefined;
    try {
      for (let unread = this.#nextUnread(); unread; unread = this.#nextUnread()) {
        const { chunk, slices } = unread;
        const slice: ChunkSlice | undefined = slices.next().value;
        const isLast = slice === undefined || slice.to === c.chunkRows(chunk.value);
        // Nothing is fetched beside a wide chunk until its last slice.
        if (isLast && this.#mayFetch) fetching ??= this.#result.fetch();
        if (slice) pieces.push(...this.#encode(chunk, slice));
        if (isLast) {
          chunk.close();
          this.#unread = undefined;
        }
        if (!isLast || pieces.length >= PIECES_AT_ONCE) break;
      }
    } catch (error) {
      await fetching?.catch(() => {});
      throw error;
    }
    await fetching;
    return pieces;
  }

  #nextUnread(): Unread | undefined {
    const chunk = this.#unread ? undefined : this.#chunks.shift();
    if (chunk) {
      const { fields, maxPieceBytes } = this.#encoding.query;
      const types = fields.map(({ type }) => type);
      this.#unread = { chunk, slices: chunkSlices(chunk.value, types, maxRowBytes(maxPieceBytes)) };
    }
    return this.#unread;
  }

  #encode(chunk: Owned, slice: ChunkSlice): ArrowPiece[] {
    const { query, writer, options } = this.#encoding;
    const rows = slice.to - slice.from;
    if (rows === 1 && slice.bytes > maxRowBytes(query.maxPieceBytes))
      throw rowTooLarge(slice.bytes, query.maxPieceBytes);
    const exported = exportSlice({ chunk, fields: query.fields, options }, slice);
    this.#lent.push(exported);
    const pieces = writer.write(exported.value, rows);
    if (pieces.length > 0) this.#release(writer.hasWaitingRows ? 1 : 0);
    return pieces;
  }

  /** Frees all but the last `kept` of the exports. */
  #release(kept: number): void {
    for (const exported of this.#lent.splice(0, this.#lent.length - kept)) exported.close();
  }

  /** The writer must not be used again. */
  close(): void {
    this.#release(0);
    this.#unread?.chunk.close();
    for (const chunk of this.#chunks.splice(0)) chunk.close();
    this.#result.close();
  }
}
