import type { Type } from "../plan/types.js";
import { forEachNull, type Validity } from "./bitmap.js";

/**
 * The values of one Substrait type in the one layout that readers, writers and engines share.
 * Where a struct is NULL, so are its fields.
 */
export type Column = FixedColumn | BytesColumn | ListColumn | StructColumn;

interface Rows {
  readonly length: number;
  readonly validity: Validity;
}

/**
 * Little-endian values of `valueWidth` bytes, aligned for typed arrays, and zero under NULL.
 * A boolean is a byte. Times count microseconds, or nanoseconds above precision 6. An interval is
 * 32-bit months, 32-bit days and 64-bit microseconds. A UUID is its 16 bytes as written.
 * The writer also takes decimals of Arrow's 16 bytes.
 */
export interface FixedColumn extends Rows {
  readonly layout: "fixed";
  readonly width: number;
  readonly data: Uint8Array;
}

/** Row `i` is `data` from `offsets[i]` up to `offsets[i + 1]`. */
export interface BytesColumn extends Rows {
  readonly layout: "bytes";
  readonly offsets: Int32Array;
  readonly data: Uint8Array;
}

/** A list, or a map as a list of key and value structs. */
export interface ListColumn extends Rows {
  readonly layout: "list";
  readonly offsets: Int32Array;
  readonly child: Column;
}

export interface StructColumn extends Rows {
  readonly layout: "struct";
  readonly children: readonly Column[];
}

/** The rows from `from` up to `to` of a column. */
export interface Slice<C extends Column = Column> {
  readonly column: C;
  readonly from: number;
  readonly to: number;
}

export const MAX_OFFSET = 2 ** 31 - 1;
export const MICROS_PER_DAY = 86_400_000_000n;

const WIDTHS: Partial<Record<Type["kind"], number>> = {
  bool: 1,
  i8: 1,
  i16: 2,
  i32: 4,
  i64: 8,
  fp32: 4,
  fp64: 8,
  date: 4,
  time: 8,
  timestamp: 8,
  timestamp_tz: 8,
  interval_year: 16,
  interval_day: 16,
  interval_compound: 16,
  uuid: 16,
};

/** The bytes of one value in a `FixedColumn`, or 0 if the type has another layout. */
export function valueWidth(type: Type): number {
  if (type.kind !== "decimal") return WIDTHS[type.kind] ?? 0;
  return type.precision <= 4 ? 2 : type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
}

/** The fraction digits that a `FixedColumn` holds for a time of this precision. */
export const heldDigits = (precision: number): number => (precision <= 6 ? 6 : 9);

/** The type of a list column's child: a list's element, or a map's entry. */
export function entryType(type: Type): Type | undefined {
  if (type.kind === "list") return type.element;
  if (type.kind !== "map") return undefined;
  const fields = [{ ...type.key, nullable: false }, type.value];
  return { kind: "struct", nullable: false, fields, names: ["key", "value"] };
}

/** The types of a column's children, in order. */
export function childTypes(type: Type): readonly Type[] {
  const entry = entryType(type);
  return entry ? [entry] : type.kind === "struct" ? type.fields : [];
}

export function emptyColumn(type: Type): Column {
  const none = { length: 0, validity: undefined };
  const width = valueWidth(type);
  const entry = entryType(type);
  const offsets = new Int32Array(1);
  const data = new Uint8Array();
  if (width > 0) return { layout: "fixed", ...none, width, data };
  if (type.kind === "struct") return { layout: "struct", ...none, children: type.fields.map(emptyColumn) };
  return entry
    ? { layout: "list", ...none, offsets, child: emptyColumn(entry) }
    : { layout: "bytes", ...none, offsets, data };
}

/** The parts of its children that a slice of a nested column covers. */
export function childSlices({ column, from, to }: Slice): Slice[] {
  if (column.layout === "struct") return column.children.map((child) => ({ column: child, from, to }));
  if (column.layout !== "list") return [];
  return [{ column: column.child, from: column.offsets[from] ?? 0, to: column.offsets[to] ?? 0 }];
}

/** At least the bytes that a slice takes in an Arrow body, padding aside. */
export function arrowBytes(type: Type, slice: Slice): number {
  const { column, from, to } = slice;
  const rows = to - from;
  const validity = type.nullable ? rows / 8 : 0;
  if (column.layout === "fixed") return validity + rows * (type.kind === "decimal" ? 16 : column.width);
  if (column.layout === "bytes") {
    if (type.kind === "fixed_binary") return validity + rows * type.length;
    return validity + rows * 4 + (column.offsets[to] ?? 0) - (column.offsets[from] ?? 0);
  }
  const types = childTypes(type);
  const own = validity + (column.layout === "list" ? rows * 4 : 0);
  return childSlices(slice).reduce((sum, child, i) => sum + arrowBytes(types[i] ?? type, child), own);
}

/** The largest `to`, at most `end`, for which `bytesUpTo(to)` is within `room`. `from` if no row fits. */
export function fittingEnd(from: number, end: number, room: number, bytesUpTo: (to: number) => number): number {
  if (bytesUpTo(end) <= room) return end;
  let fits = from;
  let tooMany = end;
  while (tooMany - fits > 1) {
    const middle = Math.floor((fits + tooMany) / 2);
    if (bytesUpTo(middle) <= room) fits = middle;
    else tooMany = middle;
  }
  return fits;
}

/** `data` with zeros under NULL, so that stale memory never travels and conversions need not ask. */
export function zeroNulls(data: Uint8Array, width: number, validity: Validity): Uint8Array {
  if (validity === undefined || width === 0) return data;
  const copy = new Uint8Array(data);
  forEachNull(validity, 0, data.length / width, (row) => {
    for (let at = row * width, end = at + width; at < end; at++) copy[at] = 0;
  });
  return copy;
}

interface TypedArrayClass<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

/** The same memory as another kind of array. */
export const viewAs = <T>(Kind: TypedArrayClass<T>, data: ArrayBufferView): T =>
  new Kind(data.buffer as ArrayBuffer, data.byteOffset, Math.floor(data.byteLength / Kind.BYTES_PER_ELEMENT));

export const dataView = (data: ArrayBufferView): DataView =>
  new DataView(data.buffer, data.byteOffset, data.byteLength);
