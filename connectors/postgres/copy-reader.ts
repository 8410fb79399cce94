// PostgreSQL's binary COPY format, straight into Arrow columns: a header, rows of length-prefixed fields, and a trailer.
import {
  type ArrowPiece,
  about,
  bug,
  type ColumnBuilder,
  dataView,
  formatType,
  maxRowBytes,
  type Query,
  quoted,
  RowWriter,
  rowTooLarge,
  type Type,
  type TypeOf,
  unfitValue,
} from "../../lib/connector/index.js";

/** Some of the output. Numbers are read through the view, which is far faster than a Buffer's methods. */
interface Copied {
  readonly bytes: Uint8Array;
  readonly view: DataView;
}

/** Adds the value that lies from `at` up to `end`. */
type Decode = (copied: Copied, at: number, end: number) => void;

/** The signature, the flags, and the length of a header extension, which is empty in every release. */
const HEADER_BYTES = 19;
/** PostgreSQL counts from the year 2000. */
const EPOCH_DAYS = 10_957;
const EPOCH_MICROS = BigInt(EPOCH_DAYS) * 86_400_000_000n;

const noValue = (what: string, type: Type): Error =>
  unfitValue(`${what} is not a value of ${formatType(type)}`, "filter it out, or replace it in a view");

/** Groups of four decimal digits, after their count, the weight of the first, a sign and a scale. */
function decimalDecoder(column: ColumnBuilder, type: TypeOf<"decimal">): Decode {
  return ({ view }, at, end) => {
    const sign = view.getUint16(at + 4);
    if (sign > 0x4000) throw noValue(sign === 0xc000 ? "NaN" : "infinity", type);
    const groups = (end - at - 8) / 2;
    const shift = type.scale + 4 * (view.getInt16(at + 2) + 1 - groups);
    let small = 0;
    for (let i = at + 8; i < end; i += 2) small = small * 10_000 + view.getUint16(i);
    const scaled = shift < 0 ? small / 10 ** -shift : small * 10 ** shift;
    if (Math.max(small, scaled) <= Number.MAX_SAFE_INTEGER) return column.addSmallInteger(sign ? -scaled : scaled);
    let large = 0n;
    for (let i = at + 8; i < end; i += 2) large = large * 10_000n + BigInt(view.getUint16(i));
    large = shift < 0 ? large / 10n ** BigInt(-shift) : large * 10n ** BigInt(shift);
    return column.addInteger(sign ? -large : large);
  };
}

/**
 * An array is its dimension count, a flag and its element type, then each dimension's length and lower bound, then the
 * elements.
 */
function listDecoder(column: ColumnBuilder): Decode {
  const elements = column.children[0] as ColumnBuilder;
  const decode = decoderOf(elements);
  return (copied, start, end) => {
    for (let at = start + 12 + 8 * copied.view.getInt32(start); at < end; )
      at = readField(copied, at, elements, decode);
    column.endNested();
  };
}

/** Converts a value of the width that PostgreSQL sends into the column's place `to`. */
function convertFixed(column: ColumnBuilder, view: DataView, at: number, to: number): void {
  const { type, width, view: target } = column;
  switch (type.kind) {
    case "i8":
      target.setInt8(to, view.getInt16(at));
      break;
    case "uuid":
      for (let i = 0; i < width; i += 4) target.setInt32(to + i, view.getInt32(at + i));
      break;
    case "date": {
      const days = view.getInt32(at);
      if (Math.abs(days) >= 2 ** 31 - 1) throw noValue("infinity", type);
      target.setInt32(to, days + EPOCH_DAYS, true);
      break;
    }
    case "timestamp":
    case "timestamp_tz": {
      const micros = view.getBigInt64(at);
      if (micros === -(2n ** 63n) || micros + EPOCH_MICROS >= 2n ** 63n) throw noValue("infinity", type);
      target.setBigInt64(to, micros + EPOCH_MICROS, true);
      break;
    }
    default:
      // This also handles intervals: PostgreSQL sends microseconds, days and months in the reverse of Ferry's order.
      if (width < 4) for (let i = 0; i < width; i++) target.setUint8(to + i, view.getUint8(at + width - 1 - i));
      else for (let i = 0; i < width; i += 4) target.setInt32(to + i, view.getInt32(at + width - 4 - i), true);
  }
}

function decoderOf(column: ColumnBuilder): Decode {
  const { type, width } = column;
  if (type.kind === "decimal") return decimalDecoder(column, type);
  if (type.kind === "list") return listDecoder(column);
  if (width === 0) return ({ bytes }, at, end) => column.addBytes(bytes, at, end);
  const sent = type.kind === "i8" ? 2 : width;
  return ({ view }, at, end) => {
    if (end - at !== sent) throw bug(`PostgreSQL sent ${end - at} bytes for a value of ${formatType(type)}`);
    convertFixed(column, view, at, column.addFixed());
  };
}

/** Reads one field, and returns where the next one starts. */
function readField(copied: Copied, at: number, column: ColumnBuilder, decode: Decode): number {
  const length = copied.view.getInt32(at);
  if (length < 0) column.addNull();
  else decode(copied, at + 4, at + 4 + length);
  return at + 4 + Math.max(length, 0);
}

/** Where the row at `start` ends. If the row is incomplete, how many bytes are needed to read further. */
function rowEnd({ bytes, view }: Copied, start: number): number {
  let at = start + 2;
  if (at > bytes.length) return at;
  for (let left = view.getInt16(start); left > 0; left--) {
    if (at + 4 > bytes.length) return at + 4;
    at += 4 + Math.max(view.getInt32(at), 0);
  }
  return at;
}

/** Takes the output of one COPY in chunks that may be cut anywhere. */
export class CopyReader {
  readonly #names: readonly string[];
  readonly #writer: RowWriter;
  readonly #decoders: readonly Decode[];
  readonly #maxPieceBytes: number;
  #waiting: Buffer[] = [];
  #missing = HEADER_BYTES;
  #skip = HEADER_BYTES;
  #ended = false;

  constructor(query: Omit<Query, "sql">) {
    this.#names = query.fields.map(({ name }) => name);
    this.#maxPieceBytes = query.maxPieceBytes;
    this.#writer = new RowWriter(query);
    this.#decoders = this.#writer.columns.map(decoderOf);
  }

  push(chunk: Buffer): ArrowPiece[] {
    this.#waiting.push(chunk);
    this.#missing -= chunk.length;
    if (this.#missing > 0) return [];
    const bytes = Buffer.concat(this.#waiting);
    const copied = { bytes: new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length), view: dataView(bytes) };
    let at = this.#skip;
    let end = rowEnd(copied, this.#skip);
    for (; end <= bytes.length; at = end, end = rowEnd(copied, at)) {
      if (copied.view.getInt16(at) < 0) this.#ended = true;
      else this.#readRow(copied, at + 2);
    }
    // A field's length comes first, so an oversized row is rejected before it is buffered.
    if (end - at > maxRowBytes(this.#maxPieceBytes)) throw rowTooLarge(end - at, this.#maxPieceBytes);
    [this.#waiting, this.#missing, this.#skip] = [[bytes.subarray(at)], end - bytes.length, 0];
    return this.#writer.ready();
  }

  finish(): ArrowPiece[] {
    if (!this.#ended) throw new Error("the rows ended early");
    return this.#writer.finish();
  }

  #readRow(copied: Copied, start: number): void {
    const { columns } = this.#writer;
    let i = 0;
    try {
      for (let at = start; i < columns.length; i++)
        at = readField(copied, at, columns[i] as ColumnBuilder, this.#decoders[i] as Decode);
    } catch (error) {
      throw about(`column ${quoted(this.#names[i] ?? "")}`, error);
    }
    this.#writer.endRow();
  }
}
