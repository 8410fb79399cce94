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

/** Turns the chunks of a streamed query into Arrow messages. DuckDB fetches one while it exports the one before. */
export class OpenResult {
  done = false;
  readonly #result: NativeResult;
  readonly #encoding: Encoding;
  /** The chunk after `unread`, if it has been fetched. Null at the end. */
  #fetched: Owned | null | undefined;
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
      const unread = this.#unread ?? (await this.#nextChunk());
      if (unread === undefined) {
        const last = this.#encoding.writer.finish();
        this.done = true;
        this.close();
        return last;
      }
      const pieces = await this.#nextSlice(unread);
      if (pieces.length > 0) return pieces;
    }
  }

  async #fetch(): Promise<void> {
    this.#fetched = (await this.#result.fetch()) ?? null;
  }

  async #nextChunk(): Promise<Unread | undefined> {
    if (this.#fetched === undefined) await this.#fetch();
    const chunk = this.#fetched;
    if (!chunk) return undefined;
    const { fields, maxPieceBytes } = this.#encoding.query;
    const types = fields.map(({ type }) => type);
    this.#fetched = undefined;
    this.#unread = { chunk, slices: chunkSlices(chunk.value, types, maxRowBytes(maxPieceBytes)) };
    return this.#unread;
  }

  async #nextSlice({ chunk, slices }: Unread): Promise<ArrowPiece[]> {
    const slice: ChunkSlice | undefined = slices.next().value;
    const isLast = slice === undefined || slice.to === c.chunkRows(chunk.value);
    // A wide chunk is the only one in memory until its last slice.
    const fetching = isLast && this.#fetch();
    const [fetched, encoded] = await Promise.allSettled([fetching, slice ? this.#encode(chunk, slice) : []]);
    if (encoded.status === "rejected") throw encoded.reason;
    if (fetched.status === "rejected") throw fetched.reason;
    if (isLast) {
      chunk.close();
      this.#unread = undefined;
    }
    return encoded.value;
  }

  async #encode(chunk: Owned, slice: ChunkSlice): Promise<ArrowPiece[]> {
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
    this.#fetched?.close();
    this.#result.close();
  }
}
