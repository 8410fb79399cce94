// Copies checked columns into Arrow's C structs for DuckDB, which reads them where they lie and checks next to nothing.
import {
  allValid,
  arrowBytes,
  bitmapBytes,
  bug,
  type ArrowColumn as Column,
  childSlices,
  childTypes,
  clearBit,
  type Field,
  fittingEnd,
  forEachNull,
  inColumn,
  type Slice,
  type Type,
  valueWidth,
  viewAs,
} from "../../../lib/connector/index.js";
import { BlockLayout, type Place, type Word } from "../native/block.js";
import type { Owned } from "../native/owned.js";
import { ARRAY, ARRAY_FIELDS } from "./c-data.js";
import { checkValues } from "./unfit-values.js";

/** The most that is imported at once, unless it is a single row. */
const MAX_IMPORT_BYTES = 4 * 2 ** 20;

/** Some rows in a block of native memory, which is their taker's to close. */
export interface ArrowRows {
  readonly rows: number;
  readonly bytes: number;
  readonly block: Owned;
  /** The `ArrowArray` of the rows. */
  readonly asRows: Place;
  /** That of one row, which has each column as a list. */
  readonly asLists: Place;
}

/** Arrow's narrowest decimal has 4 bytes. */
export const importedWidth = (type: Type): number => Math.max(valueWidth(type), type.kind === "decimal" ? 4 : 0);

interface ArrayParts {
  readonly length: number;
  readonly nulls?: number;
  readonly buffers: readonly (Place | undefined)[];
  readonly children: readonly Place[];
}

/** It has no `release`, so DuckDB leaves the memory to us. */
function arrayStruct(layout: BlockLayout, { length, nulls, buffers, children }: ArrayParts): Place {
  const array = Array<Word>(ARRAY_FIELDS);
  array[ARRAY.length] = length;
  array[ARRAY.nulls] = nulls;
  array[ARRAY.bufferCount] = buffers.length;
  array[ARRAY.buffers] = layout.words(buffers);
  array[ARRAY.childCount] = children.length;
  array[ARRAY.children] = layout.words(children);
  return layout.words(array);
}

/** Every array starts at its first row and item, since DuckDB reads past a bitmap that starts inside a byte. */
function arrayOf(layout: BlockLayout, type: Type, slice: Slice): Place {
  const { column, from, to } = slice;
  if (to > column.length) throw bug("a column is shorter than its batch");
  checkValues(type, slice);
  let validity: Uint8Array | undefined;
  let nulls = 0;
  forEachNull(column.validity, from, to, (row) => {
    validity ??= allValid(to - from);
    clearBit(validity, row - from);
    nulls++;
  });
  const types = childTypes(type);
  const children = childSlices(slice).map((child, i) => arrayOf(layout, types[i] as Type, child));
  const buffers = [validity, ...buffersOf(type, slice)].map((view) => view && layout.buffer(view));
  return arrayStruct(layout, { length: to - from, nulls, buffers, children });
}

function buffersOf(type: Type, { column, from, to }: Slice): ArrayBufferView[] {
  if (column.layout === "struct") return [];
  if (column.layout === "fixed") {
    if (column.width !== valueWidth(type)) throw bug("a column does not have the width of its type");
    return [fixedValues(type, column.data.subarray(from * column.width, to * column.width))];
  }
  const offsets = fromZero(column.offsets.subarray(from, to + 1));
  return column.layout === "list"
    ? [offsets]
    : [offsets, column.data.subarray(column.offsets[from], column.offsets[to])];
}

function fromZero(offsets: Int32Array): Int32Array {
  const first = offsets[0] as number;
  if (first === 0) return offsets;
  const moved = new Int32Array(offsets.length);
  for (let i = 0; i < moved.length; i++) moved[i] = (offsets[i] as number) - first;
  return moved;
}

function fixedValues(type: Type, data: Uint8Array): ArrayBufferView {
  if (type.kind === "bool") {
    const bits = new Uint8Array(bitmapBytes(data.length));
    for (let row = 0; row < data.length; row++) (bits[row >>> 3] as number) |= (data[row] as number) << (row & 7);
    return bits;
  }
  // These times came from nanoseconds, or are shorter than a month.
  if (type.kind.startsWith("interval"))
    return viewAs(BigInt64Array, data).map((word, i) => (i & 1 ? word * 1000n : word));
  return importedWidth(type) > valueWidth(type) ? new Int32Array(viewAs(Int16Array, data)) : data;
}

/**
 * The rows of one column a field, in blocks of a bounded size, each made when it is asked for. Throws if a value is one
 * that DuckDB would misread.
 */
export function* arrowRowsOf(fields: readonly Field[], columns: readonly Column[], rows: number): Generator<ArrowRows> {
  for (let from = 0; from < rows && fields.length > 0; ) {
    const sliceOf = (index: number, to: number): Slice => ({ column: columns[index] as Column, from, to });
    const bytesUpTo = (to: number): number =>
      fields.reduce((sum, { type }, i) => sum + arrowBytes(type, sliceOf(i, to)), 0);
    const to = Math.max(from + 1, fittingEnd(from, rows, MAX_IMPORT_BYTES, bytesUpTo));
    const layout = new BlockLayout();
    const children = fields.map(({ name, type }, i) => inColumn(name, () => arrayOf(layout, type, sliceOf(i, to))));
    const asRows = arrayStruct(layout, { length: to - from, buffers: [undefined], children });
    const buffers = [undefined, layout.buffer(Int32Array.of(0, to - from))];
    const lists = children.map((child) => arrayStruct(layout, { length: 1, buffers, children: [child] }));
    const asLists = arrayStruct(layout, { length: 1, buffers: [undefined], children: lists });
    yield { rows: to - from, bytes: layout.bytes, block: layout.build(), asRows, asLists };
    from = to;
  }
}
