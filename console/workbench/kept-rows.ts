// The part of an answer that the tab holds. What comes after its limit is only counted.
import { ArrowReader } from "../../lib/arrow/reader.js";
import type { Value } from "../../lib/arrow/values.js";
import { type RowBatch, rowBatch } from "../../lib/client/formats/batches.js";
import type { Batch, Header } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { Field } from "../../lib/plan/types.js";

export const MAX_KEPT_BYTES: number = 64 * 2 ** 20;

export class KeptFragment {
  /** Its Arrow stream, as it came. */
  readonly pieces: Uint8Array[] = [];
  rows = 0;
  /** Whether the call has ended well, and all of its rows are here. */
  isWhole = false;
  readonly #reader = new ArrowReader();
  readonly #batches: RowBatch[] = [];

  get fields(): readonly Field[] {
    return this.#reader.fields ?? [];
  }

  /** Gives the bytes that this may have taken beyond the piece's own: a boolean is a bit on the wire, and a byte here. */
  decode(piece: Uint8Array): number {
    let bytes = 0;
    for (const batch of this.#reader.push(piece)) {
      const fields = this.#reader.fields ?? [];
      this.#batches.push(rowBatch(fields, batch));
      this.rows += batch.rows;
      bytes += batch.rows * fields.length;
    }
    return bytes;
  }

  /** Throws if the stream stopped short. */
  finish(): void {
    this.#reader.finish();
    this.isWhole = true;
  }

  page(start: number, size: number): Value[][] {
    const rows: Value[][] = [];
    let first = 0;
    for (const batch of this.#batches) {
      for (let i = Math.max(0, start - first); i < batch.length && rows.length < size; i++) rows.push(batch.row(i));
      first += batch.length;
    }
    return rows;
  }
}

export class KeptAnswer {
  readonly header: Header;
  readonly fragments: ReadonlyMap<string, KeptFragment>;
  /** Whether nothing has been dropped so far. */
  holdsAll = true;
  #bytes = 0;

  constructor(header: Header) {
    this.header = header;
    this.fragments = new Map(header.fragments.map(({ name }) => [name, new KeptFragment()]));
  }

  add({ fragment, arrowIpc }: Batch): void {
    this.#bytes += arrowIpc.length;
    this.holdsAll &&= this.#bytes <= MAX_KEPT_BYTES;
    const kept = this.fragments.get(fragment);
    if (!this.holdsAll || kept === undefined) return;
    kept.pieces.push(arrowIpc);
    // Beside a residual these rows are its inputs, so they are never shown.
    if (this.header.residual === undefined) this.#bytes += kept.decode(arrowIpc);
  }

  finish(): void {
    if (!this.holdsAll || this.header.residual) return;
    for (const kept of this.fragments.values()) kept.finish();
  }
}
