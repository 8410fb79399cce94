// Many rows of a vector may point to one string or list, so a small chunk can be gigabytes of Arrow.
import {
  carryLongTime,
  childTypes,
  dataView,
  fittingEnd,
  isValid,
  type Type,
  type Validity,
  valueWidth,
  viewAs,
} from "../../../lib/connector/index.js";
import { c } from "../native/api.js";
import type { Pointer } from "../native/library.js";
import { SLOT_BYTES, vectorData, vectorValidity } from "../native/vectors.js";

/** The most that is exported at once, unless it is a single row. */
const SLICE_BYTES = 2 * 2 ** 20;
/** DuckDB exports a UUID as text. */
const UUID_BYTES = 4 + 36;

export interface ChunkSlice {
  readonly from: number;
  readonly to: number;
  /** About what they take in Arrow. For a single row past its limit, at least that. */
  readonly bytes: number;
}

/** The bytes of some rows in Arrow. It may stop counting once they pass `limit`. */
type Measure = (from: number, to: number, limit: number) => number;

const sumOf =
  (parts: readonly Measure[]): Measure =>
  (from, to, limit) => {
    let bytes = 0;
    for (const part of parts) bytes += part(from, to, limit - bytes);
    return bytes;
  };

function stringBytes(slots: Uint32Array, validity: Validity, from: number, to: number): number {
  let bytes = 4 * (to - from);
  for (let row = from; row < to; row++) if (isValid(validity, row)) bytes += slots[4 * row] as number;
  return bytes;
}

function measureOf(vector: Pointer, type: Type, rows: number): Measure {
  if (type.kind.startsWith("interval")) carryLongTimes(vector, rows);
  const width = type.kind === "uuid" ? UUID_BYTES : type.kind === "decimal" ? 16 : valueWidth(type);
  if (width > 0) return (from, to) => width * (to - from);
  if (type.kind === "struct")
    return sumOf(type.fields.map((field, i) => measureOf(c.structField(vector, i), field, rows)));
  const slots = viewAs(Uint32Array, vectorData(vector, rows * SLOT_BYTES));
  const validity = vectorValidity(vector, rows);
  const [entry] = childTypes(type);
  if (entry === undefined) return (from, to) => stringBytes(slots, validity, from, to);
  const items = measureOf(c.listItems(vector), entry, c.listItemCount(vector));
  return (from, to, limit) => {
    let bytes = 4 * (to - from);
    for (let row = from; row < to && bytes <= limit; row++) {
      const start = slots[4 * row] as number;
      if (isValid(validity, row)) bytes += items(start, start + (slots[4 * row + 2] as number), limit - bytes);
    }
    return bytes;
  };
}

/** DuckDB's export would overflow in silence. */
function carryLongTimes(vector: Pointer, rows: number): void {
  const intervals = dataView(vectorData(vector, rows * 16));
  const validity = vectorValidity(vector, rows);
  for (let row = 0; row < rows; row++) if (isValid(validity, row)) carryLongTime(intervals, row * 16);
}

/**
 * Cuts a chunk of flat vectors, whose types are the storage types of `types`, into slices that are safe to export. The
 * chunk must outlive the iteration. A row is measured up to `maxRowBytes`.
 */
export function* chunkSlices(chunk: Pointer, types: readonly Type[], maxRowBytes: number): Generator<ChunkSlice, void> {
  const rows = c.chunkRows(chunk);
  const measure = sumOf(types.map((type, i) => measureOf(c.chunkVector(chunk, i), type, rows)));
  const whole = measure(0, rows, SLICE_BYTES);
  if (whole <= SLICE_BYTES) {
    if (rows > 0) yield { from: 0, to: rows, bytes: whole };
    return;
  }
  for (let from = 0; from < rows; ) {
    const to = Math.max(
      from + 1,
      fittingEnd(from, rows, SLICE_BYTES, (end) => measure(from, end, SLICE_BYTES)),
    );
    yield { from, to, bytes: measure(from, to, Math.max(maxRowBytes, SLICE_BYTES)) };
    from = to;
  }
}
