import { isValid, type Validity } from "../../../../arrow/bitmap.js";
import { type BytesColumn, dataView, type FixedColumn, heldDigits } from "../../../../arrow/column.js";
import type { Type } from "../../../../plan/types.js";
import { asBuffer } from "../../../../transport/sizes.js";
import { refusal } from "../sqlstate.js";
import type { Sink } from "../wire/sink.js";

/** Writes one row's value of the column that it was made for. The value is not NULL. */
export type Writer = (out: Sink, row: number) => void;

/** Writes a value after its length, which is -1 for NULL. */
export function writeSized(out: Sink, write: Writer, validity: Validity, row: number): void {
  if (isValid(validity, row)) {
    const start = out.claim(4);
    write(out, row);
    out.endValue(start);
  } else out.int32(-1);
}

const FEW_BYTES = 128;

export function bytesWriter({ data, offsets }: BytesColumn): Writer {
  const view = dataView(data);
  return (out, row) => {
    const from = offsets[row] as number;
    const to = offsets[row + 1] as number;
    if (to - from <= FEW_BYTES) out.copyFew(view, from, to);
    else out.copy(data, from, to);
  };
}

/** Clients in C would cut a value at a NUL. */
export function stringWriter(column: BytesColumn): Writer {
  const { data, offsets } = column;
  const write = bytesWriter(column);
  if (!asBuffer(data).includes(0)) return write;
  return (out, row) => {
    if (data.subarray(offsets[row], offsets[row + 1]).includes(0))
      throw refusal("22021", "a value holds a NUL, which PostgreSQL's text cannot", "select convert_to(x, 'UTF8')");
    write(out, row);
  };
}

/** A time or a timestamp, in the microseconds at which PostgreSQL's end. */
export function microsReader(type: Type, { data }: FixedColumn): (row: number) => bigint {
  const view = dataView(data);
  if (!("precision" in type) || heldDigits(type.precision) === 6) return (row) => view.getBigInt64(8 * row, true);
  return (row) => {
    const nanos = view.getBigInt64(8 * row, true);
    if (nanos % 1000n === 0n) return nanos / 1000n;
    const problem = "a time has digits past the microsecond, which PostgreSQL's types cannot hold";
    throw refusal("22008", problem, "cast it to text, or to timestamp to drop them");
  };
}
