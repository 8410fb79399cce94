// Values in the protocol's binary format.
import { countNulls } from "../../../../arrow/bitmap.js";
import {
  type Column,
  childTypes,
  dataView,
  type FixedColumn,
  type ListColumn,
  type StructColumn,
} from "../../../../arrow/column.js";
import { bug } from "../../../../base/error.js";
import type { Zone } from "../../../../base/time-zone.js";
import { type PgType, pgTypeOf } from "../../../../frontend/binder/pg-types.js";
import type { Type } from "../../../../plan/types.js";
import { refusal } from "../sqlstate.js";
import { numericWriter } from "./numbers.js";
import { BINARY_FROM_TEXT, JSONB_VERSION } from "./opaque.js";
import { printed, textWriter } from "./text.js";
import { DAYS_TO_2000, MICROS_TO_2000 } from "./times.js";
import { bytesWriter, microsReader, type Writer, writeSized } from "./writer.js";

const tooEarly = (): Error =>
  refusal("22008", "a date or a timestamp lies before all of PostgreSQL's", "cast it to text, or filter it out");

function bigEndian({ data, width }: FixedColumn): Writer {
  const view = dataView(data);
  if (width === 1) return (out, row) => out.byte(view.getUint8(row));
  if (width === 2) return (out, row) => out.int16(view.getInt16(2 * row, true));
  if (width === 4) return (out, row) => out.int32(view.getInt32(4 * row, true));
  return (out, row) => out.int32(view.getInt32(8 * row + 4, true)).int32(view.getInt32(8 * row, true));
}

function fixedWriter(type: Type, column: FixedColumn): Writer {
  const view = dataView(column.data);
  const micros = microsReader(type, column);
  switch (type.kind) {
    case "i8":
      return (out, row) => out.int16(view.getInt8(row));
    case "date":
      return (out, row) => {
        const days = view.getInt32(4 * row, true) - DAYS_TO_2000;
        if (days <= -(2 ** 31)) throw tooEarly();
        out.int32(days);
      };
    case "time":
      return (out, row) => out.int64(micros(row));
    case "timestamp":
    case "timestamp_tz":
      return (out, row) => {
        const since2000 = micros(row) - MICROS_TO_2000;
        if (since2000 <= -(2n ** 63n)) throw tooEarly();
        out.int64(since2000);
      };
    case "interval_year":
    case "interval_day":
    case "interval_compound":
      return (out, row) => {
        const at = 16 * row;
        out.int64(view.getBigInt64(at + 8, true));
        out.int32(view.getInt32(at + 4, true)).int32(view.getInt32(at, true));
      };
    case "uuid":
      return (out, row) => out.copy(column.data, 16 * row, 16 * row + 16);
    default:
      return bigEndian(column);
  }
}

function oidWriter({ data }: FixedColumn): Writer {
  const view = dataView(data);
  return (out, row) => {
    if (view.getInt32(8 * row + 4, true) !== 0) throw refusal("22003", "an OID is out of range", "cast it to bigint");
    out.int32(view.getInt32(8 * row, true));
  };
}

function arrayWriter(element: PgType, type: Type, { offsets, child }: ListColumn, zone: Zone): Writer {
  const write = binaryWriter(element, childTypes(type)[0] as Type, child, zone);
  return (out, row) => {
    const [from, to] = [offsets[row] as number, offsets[row + 1] as number];
    // An empty array has no dimension. Any other has one, which counts from 1.
    out.int32(Number(to > from)).int32(Number(countNulls(child.validity, from, to) > 0));
    out.int32(element.oid);
    if (to > from) out.int32(to - from).int32(1);
    for (let item = from; item < to; item++) writeSized(out, write, child.validity, item);
  };
}

function recordWriter(type: Type, { children }: StructColumn, zone: Zone): Writer {
  const fields = childTypes(type).map((field, i) => {
    const [as, column] = [pgTypeOf(field), children[i] as Column];
    return { oid: as.oid, write: binaryWriter(as, field, column, zone), validity: column.validity };
  });
  return (out, row) => {
    out.int32(fields.length);
    for (const { oid, write, validity } of fields) writeSized(out.int32(oid), write, validity, row);
  };
}

/** `as` is what the client was told that the column is, and `type` what it holds. */
export function binaryWriter(as: PgType, type: Type, column: Column, zone: Zone): Writer {
  if (as.element && column.layout === "list") return arrayWriter(as.element, type, column, zone);
  if (as.name === "record" && column.layout === "struct") return recordWriter(type, column, zone);
  if (as.name === "bytea" && column.layout === "bytes") return bytesWriter(column);
  if (as.name === "oid" && column.layout === "fixed") return oidWriter(column);
  const text = textWriter(type, column, zone);
  if (/^(text|varchar|bpchar|name|char|json)$/.test(as.name)) return text;
  if (as.name === "jsonb") return (out, row) => text(out.byte(JSONB_VERSION), row);
  if (as.name === "numeric") return numericWriter(text);
  const fromText = BINARY_FROM_TEXT.get(as.name);
  if (fromText) return (out, row) => fromText(out, printed(text, out, row));
  if (column.layout === "fixed" && pgTypeOf(type) === as) return fixedWriter(type, column);
  throw bug(`a column of ${as.name} holds values of ${type.kind}`);
}
