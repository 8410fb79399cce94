// Whole rows, as the messages of a query's result.
import type { Column } from "../../../../arrow/column.js";
import type { Zone } from "../../../../base/time-zone.js";
import type { Type } from "../../../../plan/types.js";
import { isBinaryAt, type ResultColumn } from "../wire/replies.js";
import { binaryWriter } from "./binary.js";
import { textWriter } from "./text.js";
import { type Writer, writeSized } from "./writer.js";

export interface ResultBatch {
  readonly rows: number;
  readonly columns: readonly { readonly type: Type; readonly column: Column }[];
}

/** Gives the writer of a batch's rows, each as one message. */
export type RowFormat = (batch: ResultBatch) => Writer;

export const NO_OUTPUT: RowFormat = () => () => {};

/** A count and then each value after its length, which is a DataRow, and with another type a row of a binary COPY. */
export const valueRows =
  (messageType: string, described: readonly ResultColumn[], formats: readonly boolean[], zone: Zone): RowFormat =>
  ({ columns }) => {
    const writers = columns.map(({ type, column }, i) => {
      const { type: as } = described[i] as ResultColumn;
      const write = isBinaryAt(formats, i) ? binaryWriter(as, type, column, zone) : textWriter(type, column, zone);
      return { write, validity: column.validity };
    });
    return (out, row) => {
      const start = out.beginMessage(messageType);
      out.int16(writers.length);
      for (const { write, validity } of writers) writeSized(out, write, validity, row);
      out.endMessage(start);
    };
  };
