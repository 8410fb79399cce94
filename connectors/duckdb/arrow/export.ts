// Has DuckDB turn chunks into Arrow arrays, and reads those in place as columns.
import koffi from "koffi";
import {
  bitmapBytes,
  bug,
  type ArrowColumn as Column,
  childTypes,
  type Field,
  forEachNull,
  inColumn,
  intersect,
  isValid,
  simpleType,
  type Type,
  unfitValue,
  type Validity,
  valueGetter,
  valueWidth,
  viewAs,
} from "../../../lib/connector/index.js";
import { c, takeError } from "../native/api.js";
import { addressOf, memoryAt, type Pointer, pointerAt } from "../native/library.js";
import { Owned } from "../native/owned.js";
import { ownedChunk } from "../native/result.js";
import { ARRAY, ARRAY_FIELDS } from "./c-data.js";
import { type ChunkSlice, chunkSlices } from "./chunk-size.js";
import { holdsInfinity } from "./unfit-values.js";

const RELEASE = koffi.proto("void", ["void *"]);

/** Columns that lie in DuckDB's memory until they are closed. */
export type Exported = Owned<readonly Column[]>;

export interface ChunkSource {
  /** Its vectors must be flat, and have the storage types of `fields`. */
  readonly chunk: Owned;
  readonly fields: readonly Field[];
  readonly options: Owned;
}

/** On this thread: a slice takes less time to export than to hand to another. */
export function exportSlice({ chunk, fields, options }: ChunkSource, slice: ChunkSlice): Exported {
  const array = new Uint8Array(8 * ARRAY_FIELDS);
  const part = partOf(chunk.value, slice);
  try {
    return opened(array, c.chunkToArrow(options.value, (part ?? chunk).value, array), fields);
  } finally {
    part?.close();
  }
}

const TEXT = simpleType("string", true);

/** Calls `visit` for each row of a chunk of VARCHAR columns. */
export function forEachTextRow(
  { chunk, options }: Omit<ChunkSource, "fields">,
  visit: (values: (string | null)[], row: number) => void,
): void {
  const types = Array<Type>(c.chunkColumns(chunk.value)).fill(TEXT);
  const fields = types.map((type) => ({ name: "", type }));
  for (const slice of chunkSlices(chunk.value, types, 0)) {
    const exported = exportSlice({ chunk, fields, options }, slice);
    try {
      const getters = exported.value.map((column) => valueGetter(TEXT, column));
      for (let row = slice.from; row < slice.to; row++) {
        visit(
          getters.map((get) => get(row - slice.from) as string | null),
          row,
        );
      }
    } finally {
      exported.close();
    }
  }
}

/** A chunk that refers to some rows of another. Undefined if those are all of them. */
function partOf(chunk: Pointer, { from, to }: ChunkSlice): Owned | undefined {
  const rows = to - from;
  if (rows === c.chunkRows(chunk)) return undefined;
  const vectors = Array.from({ length: c.chunkColumns(chunk) }, (_, i) => c.chunkVector(chunk, i));
  const types = BigUint64Array.from(vectors, (vector) => c.vectorType(vector));
  const part = c.createChunk(types, types.length);
  for (const type of types) c.destroyType([type]);
  if (part === null) throw bug("DuckDB made no chunk");
  c.setChunkRows(part, rows);
  const selection = c.createSelection(rows);
  const picks = viewAs(Uint32Array, memoryAt(c.selectionData(selection), 4 * rows));
  for (let i = 0; i < rows; i++) picks[i] = from + i;
  for (const [i, vector] of vectors.entries()) {
    c.referenceVector(c.chunkVector(part, i), vector);
    c.sliceVector(c.chunkVector(part, i), selection, rows);
  }
  // The vectors share its memory.
  c.destroySelection(selection);
  return ownedChunk(part);
}

function opened(array: Uint8Array, error: Pointer | null, fields: readonly Field[]): Exported {
  if (error !== null) throw takeError(error);
  const root = addressOf(array);
  const release = (): void => koffi.call(pointerAt(root, ARRAY.release), RELEASE, array);
  try {
    const columns = fields.map(({ name, type }, i) =>
      inColumn(name, () => columnAt(childAt(root, i), type, undefined)),
    );
    return new Owned<readonly Column[]>(columns, release);
  } catch (failure) {
    release();
    throw failure;
  }
}

const childAt = (array: Pointer, index: number): Pointer => pointerAt(pointerAt(array, ARRAY.children), index);

/** `visible` is the validity of the struct that holds the column. */
function columnAt(array: Pointer, type: Type, visible: Validity): Column {
  const length = Number(pointerAt(array, ARRAY.length));
  const buffers = pointerAt(array, ARRAY.buffers);
  const buffer = (index: number, bytes: number): Uint8Array => memoryAt(pointerAt(buffers, index), bytes);
  const own = pointerAt(array, ARRAY.nulls) === 0n ? undefined : buffer(0, bitmapBytes(length));
  const validity = visible ? intersect(own, visible, length) : own;
  const types = childTypes(type);
  if (type.kind === "struct") {
    const children = types.map((field, i) => columnAt(childAt(array, i), field, validity));
    return { layout: "struct", length, validity, children };
  }
  if (valueWidth(type) > 0) {
    // A decimal keeps Arrow's width, which is the one that is sent.
    const width = type.kind === "decimal" ? 16 : valueWidth(type);
    return { layout: "fixed", length, validity, width, data: fixedValues(type, { length, validity, width }, buffer) };
  }
  // Without rows, DuckDB may leave even the one offset unwritten.
  const offsets = length === 0 ? new Int32Array(1) : viewAs(Int32Array, buffer(1, 4 * (length + 1)));
  if (types[0])
    return { layout: "list", length, validity, offsets, child: columnAt(childAt(array, 0), types[0], undefined) };
  return { layout: "bytes", length, validity, offsets, data: buffer(2, offsets[length] as number) };
}

interface FixedRows {
  readonly length: number;
  readonly validity: Validity;
  readonly width: number;
}

type Buffers = (index: number, bytes: number) => Uint8Array;

function fixedValues(type: Type, rows: FixedRows, buffer: Buffers): Uint8Array {
  const { length, validity, width } = rows;
  if (length === 0) return new Uint8Array();
  const data =
    type.kind === "bool"
      ? unpackBits(buffer(1, bitmapBytes(length)), length)
      : type.kind === "uuid"
        ? parseUuids(length, buffer)
        : buffer(1, length * width);
  // DuckDB copies whatever lies under a NULL.
  forEachNull(validity, 0, length, (row) => {
    for (let at = row * width, end = at + width; at < end; at++) data[at] = 0;
  });
  if (type.kind.startsWith("interval")) {
    const times = viewAs(BigInt64Array, data);
    for (let at = 1; at < times.length; at += 2) times[at] = (times[at] as bigint) / 1000n;
  }
  if (!holdsInfinity(type, data)) return data;
  throw unfitValue("Arrow cannot hold an infinite date or timestamp", "filter such values out, or replace them");
}

function unpackBits(bits: Uint8Array, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  for (let row = 0; row < length; row++) bytes[row] = Number(isValid(bits, row));
  return bytes;
}

/** Where each byte's two digits stand in a UUID's text. */
const UUID_DIGITS = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
const hexDigit = (code: number): number => (code & 15) + 9 * (code >> 6);

/** DuckDB exports UUIDs as bytes only in a mode in which it gets the booleans inside lists wrong. */
function parseUuids(length: number, buffer: Buffers): Uint8Array {
  const offsets = viewAs(Int32Array, buffer(1, 4 * (length + 1)));
  const text = buffer(2, offsets[length] as number);
  const bytes = new Uint8Array(16 * length);
  for (let row = 0; row < length; row++) {
    const start = offsets[row] as number;
    for (let i = 0; i < 16 && start < (offsets[row + 1] as number); i++) {
      const at = start + (UUID_DIGITS[i] as number);
      bytes[16 * row + i] = 16 * hexDigit(text[at] as number) + hexDigit(text[at + 1] as number);
    }
  }
  return bytes;
}
