import { ArrowReader, type Batch, type IncomingField } from "../../arrow/reader.js";
import { type Value, valueGetter } from "../../arrow/values.js";
import { FerryError, quoted } from "../../base/error.js";
import type { Field } from "../../plan/types.js";

export interface TextOutput {
  readonly isTerminal: boolean;
  /** Resolves once the text is taken. */
  write(text: string): Promise<void>;
}

export interface RowBatch {
  readonly fields: readonly Field[];
  readonly length: number;
  /** Values are made on demand, so rows that are only counted cost little. */
  row(index: number): Value[];
}

export function rowBatch(fields: readonly IncomingField[], { rows, columns }: Batch): RowBatch {
  const getters = fields.map(({ name, type, arrowType }, i) => {
    if (columns[i]) return valueGetter(type, columns[i]);
    throw new FerryError({
      code: "unimplemented",
      problem: `column ${quoted(name)} has the Arrow type ${arrowType}, which cannot be printed`,
      remedy: "use --format arrow",
    });
  });
  return { fields, length: rows, row: (index) => getters.map((get) => get(index)) };
}

/** The batches of one IPC stream, then an empty one, so that a result without rows still shows its fields. */
export async function* rowBatches(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<RowBatch, void> {
  const reader = new ArrowReader();
  for await (const piece of pieces) {
    for (const batch of reader.push(piece)) yield rowBatch(reader.fields ?? [], batch);
  }
  yield { fields: reader.finish(), length: 0, row: () => [] };
}

export const mapRows = <T>(batch: RowBatch, each: (row: Value[]) => T, length: number = batch.length): T[] =>
  Array.from({ length }, (_, index) => each(batch.row(index)));
