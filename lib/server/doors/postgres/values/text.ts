// Values in the protocol's text format.
import { isValid } from "../../../../arrow/bitmap.js";
import {
  type BytesColumn,
  type Column,
  childTypes,
  dataView,
  type FixedColumn,
  type ListColumn,
} from "../../../../arrow/column.js";
import { formatUuid } from "../../../../arrow/value-text.js";
import { offsetsOf, UTC, type Zone } from "../../../../base/time-zone.js";
import { travelsAsJson } from "../../../../frontend/binder/pg-types.js";
import { opaqueName } from "../../../../plan/opaque.js";
import { isBinary, isNumeric, type Type } from "../../../../plan/types.js";
import { asBuffer } from "../../../../transport/sizes.js";
import type { Sink } from "../wire/sink.js";
import { exactWriter, floatText } from "./numbers.js";
import { rangeInZone } from "./opaque.js";
import { writeDate, writeInterval, writeTime, writeTimestamp } from "./times.js";
import { microsReader, stringWriter, type Writer } from "./writer.js";

function fixedWriter(type: Type, column: FixedColumn, zone: Zone): Writer {
  const { data } = column;
  const view = dataView(data);
  const micros = microsReader(type, column);
  switch (type.kind) {
    case "bool":
      return (out, row) => out.ascii(data[row] ? "t" : "f");
    case "fp32":
      return (out, row) => out.ascii(floatText(view.getFloat32(4 * row, true), true));
    case "fp64":
      return (out, row) => out.ascii(floatText(view.getFloat64(8 * row, true), false));
    case "date":
      return (out, row) => writeDate(out, view.getInt32(4 * row, true));
    case "time":
      return (out, row) => writeTime(out, micros(row));
    case "timestamp":
    case "timestamp_tz": {
      const offsets = type.kind === "timestamp" ? undefined : offsetsOf(zone);
      return (out, row) => writeTimestamp(out, micros(row), offsets);
    }
    case "interval_year":
    case "interval_day":
    case "interval_compound":
      return (out, row) => {
        const at = 16 * row;
        writeInterval(out, view.getInt32(at, true), view.getInt32(at + 4, true), view.getBigInt64(at + 8, true));
      };
    case "uuid":
      return (out, row) => out.ascii(formatUuid(data.subarray(16 * row, 16 * row + 16)));
    default:
      return exactWriter(column, type.kind === "decimal" ? type.scale : 0);
  }
}

/** Gives the text that `write` writes. The end of `out` serves as scratch space. */
export const printed = (write: Writer, out: Sink, row: number): string => {
  const start = out.at;
  write(out, row);
  return out.takeText(start);
};

function variableWriter(type: Type, column: BytesColumn, zone: Zone): Writer {
  const { data, offsets } = column;
  const bytes = asBuffer(data);
  if (isBinary(type)) return (out, row) => out.ascii("\\x").text(bytes.toString("hex", offsets[row], offsets[row + 1]));
  const write = stringWriter(column);
  if (opaqueName(type) !== "tstzrange" || zone === UTC) return write;
  return (out, row) => out.text(rangeInZone(printed(write, out, row), zone));
}

const asElement = (text: string): string =>
  /^(null)?$|[{},"\\ \t-\r]/i.test(text) ? `"${text.replace(/["\\]/g, "\\$&")}"` : text;

const asField = (text: string): string =>
  /^$|[(),"\\ \t-\r]/.test(text) ? `"${text.replace(/["\\]/g, "$&$&")}"` : text;

function within(type: Type, column: Column, zone: Zone, quote: (text: string) => string, nullText: string): Writer {
  const write = textWriter(type, column, zone);
  return (out, row) => out.text(isValid(column.validity, row) ? quote(printed(write, out, row)) : nullText);
}

const itemsWriter =
  ({ offsets }: ListColumn, write: Writer, [open = "", close = ""]: string): Writer =>
  (out, row) => {
    const [from, to] = [offsets[row] as number, offsets[row + 1] as number];
    out.ascii(open);
    for (let item = from; item < to; item++) write(item > from ? out.ascii(",") : out, item);
    out.ascii(close);
  };

const fieldsWriter =
  (writers: readonly Writer[], [open = "", close = ""]: string): Writer =>
  (out, row) => {
    out.ascii(open);
    for (const [i, write] of writers.entries()) write(i > 0 ? out.ascii(",") : out, row);
    out.ascii(close);
  };

function presentJsonWriter(type: Type, column: Column, zone: Zone): Writer {
  const types = childTypes(type);
  if (column.layout === "struct") {
    const members = column.children.map((child, i): Writer => {
      const name = JSON.stringify((type.kind === "struct" && type.names?.[i]) || `f${i + 1}`);
      const write = jsonWriter(types[i] as Type, child, zone);
      return (out, row) => write(out.text(`${name}:`), row);
    });
    return fieldsWriter(members, "{}");
  }
  if (column.layout === "list") {
    if (type.kind !== "map" || column.child.layout !== "struct")
      return itemsWriter(column, jsonWriter(types[0] as Type, column.child, zone), "[]");
    const [keys, values] = column.child.children as [Column, Column];
    const [key, value] = [within(type.key, keys, zone, JSON.stringify, ""), jsonWriter(type.value, values, zone)];
    const entry: Writer = (out, row) => {
      key(out, row);
      value(out.ascii(":"), row);
    };
    return itemsWriter(column, entry, "{}");
  }
  const quote = (text: string): string => {
    if (type.kind === "bool") return String(text === "t");
    return (isNumeric(type) && /\d$/.test(text)) || opaqueName(type)?.startsWith("json") ? text : JSON.stringify(text);
  };
  return within(type, column, zone, quote, "null");
}

function jsonWriter(type: Type, column: Column, zone: Zone): Writer {
  const write = presentJsonWriter(type, column, zone);
  return (out, row) => (isValid(column.validity, row) ? write(out, row) : out.ascii("null"));
}

export function textWriter(type: Type, column: Column, zone: Zone): Writer {
  if (column.layout === "fixed") return fixedWriter(type, column, zone);
  if (column.layout === "bytes") return variableWriter(type, column, zone);
  if (travelsAsJson(type)) return jsonWriter(type, column, zone);
  const types = childTypes(type);
  if (column.layout === "list")
    return itemsWriter(column, within(types[0] as Type, column.child, zone, asElement, "NULL"), "{}");
  return fieldsWriter(
    column.children.map((child, i) => within(types[i] as Type, child, zone, asField, "")),
    "()",
  );
}
