// A parameter's value as text, which is how the binder takes all of them.

import { formatUuid } from "../../../../arrow/value-text.js";
import { offsetsOf, UTC } from "../../../../base/time-zone.js";
import { type PgType, pgTypeNamed, pgTypeWithOid, RANGE_ELEMENTS } from "../../../../frontend/binder/pg-types.js";
import { MAX_PARAMETER_BYTES } from "../../../statements/parameters.js";
import { refusal } from "../sqlstate.js";
import { Fields, utf8 } from "../wire/fields.js";
import { Sink } from "../wire/sink.js";
import { readNumeric } from "./numbers.js";
import { FAMILIES, JSONB_VERSION, RANGE_FLAGS } from "./opaque.js";
import {
  DAYS_TO_2000,
  MICROS_TO_2000,
  writeDate,
  writeInterval,
  writeOffset,
  writeTime,
  writeTimestamp,
} from "./times.js";

const UNKNOWN_OID = 705;

/** Undefined if the client leaves the type to be inferred. */
export function declaredType(oid: number): PgType | undefined {
  const type = pgTypeWithOid(oid);
  if (type || oid === 0 || oid === UNKNOWN_OID) return type;
  throw refusal("0A000", `a parameter of the type with the OID ${oid >>> 0} is not supported`, "send it as text");
}

const STAND_INS: Readonly<Record<string, string>> = { oid: "int8", name: "text", char: "text" };

/** The type's name for the binder. */
export const sqlNameOf = ({ name, element }: PgType): string =>
  element ? `${sqlNameOf(element)}[]` : (STAND_INS[name] ?? name);

export const tooManyValueBytes = (): Error =>
  refusal(
    "54000",
    `the values of a statement's parameters take more than ${MAX_PARAMETER_BYTES} bytes`,
    "send fewer or shorter ones, or serve them as a table",
  );

function textOf(write: (out: Sink) => unknown): string {
  const out = new Sink(64);
  write(out);
  return out.takeText(0);
}

const hex = (bytes: Buffer, digits: number, mark: string): string =>
  (bytes.toString("hex").match(RegExp(`.{${digits}}`, "g")) ?? []).join(mark);

const floatAsText = (value: number): string => (Object.is(value, -0) ? "-0" : String(value));

function readClock(fields: Fields): bigint {
  const micros = fields.int64();
  fields.check(micros >= 0n);
  return micros;
}

function readNetwork(fields: Fields): string {
  const [family, prefix, , length] = [fields.byte(), fields.byte(), fields.byte(), fields.byte()];
  const address = fields.bytes(length);
  fields.check(family === FAMILIES.v4 ? length === 4 : family === FAMILIES.v6 && length === 16);
  return `${length === 4 ? address.join(".") : hex(address, 4, ":")}/${prefix}`;
}

function readBits(fields: Fields): string {
  const count = fields.int32();
  fields.check(count >= 0);
  const bytes = fields.bytes(Math.ceil(count / 8));
  return Array.from(bytes, (byte) => byte.toString(2).padStart(8, "0"))
    .join("")
    .slice(0, count);
}

function readScalar(name: string, fields: Fields): string {
  switch (name) {
    case "bool":
      return String(fields.byte() !== 0);
    case "int2":
      return String(fields.int16());
    case "int4":
      return String(fields.int32());
    case "oid":
      return String(fields.int32() >>> 0);
    case "int8":
      return String(fields.int64());
    case "float4":
      return floatAsText(fields.bytes(4).readFloatBE());
    case "float8":
      return floatAsText(fields.bytes(8).readDoubleBE());
    case "numeric":
      return readNumeric(fields);
    case "bytea":
      return `\\x${fields.rest().toString("hex")}`;
    case "uuid":
      return formatUuid(fields.bytes(16));
    case "date":
      return textOf((out) => writeDate(out, fields.int32() + DAYS_TO_2000));
    case "time":
      return textOf((out) => writeTime(out, readClock(fields)));
    case "timetz":
      return textOf((out) => [writeTime(out, readClock(fields)), writeOffset(out, -fields.int32())]);
    case "timestamp":
      return textOf((out) => writeTimestamp(out, fields.int64() + MICROS_TO_2000));
    case "timestamptz":
      return textOf((out) => writeTimestamp(out, fields.int64() + MICROS_TO_2000, offsetsOf(UTC)));
    case "interval": {
      const [micros, days, months] = [fields.int64(), fields.int32(), fields.int32()];
      return textOf((out) => writeInterval(out, months, days, micros));
    }
    case "inet":
    case "cidr":
      return readNetwork(fields);
    case "macaddr":
    case "macaddr8":
      return hex(fields.bytes(name === "macaddr" ? 6 : 8), 2, ":");
    case "varbit":
      return readBits(fields);
    case "jsonb":
      fields.check(fields.byte() === JSONB_VERSION);
      return utf8(fields.rest());
    case "money":
    case "record":
      throw refusal("0A000", `a binary parameter of the type ${name} is not supported`, "send it as another type");
    default:
      return utf8(fields.rest());
  }
}

type ReadInner = (type: PgType) => string | null;

function readRange(element: PgType, fields: Fields, inner: ReadInner): string {
  const flags = fields.byte();
  const { empty, holdsLower, holdsUpper, noLower, noUpper } = RANGE_FLAGS;
  if (flags & empty) return "empty";
  const bounds = [noLower, noUpper].map((lacks) => (flags & lacks ? "" : `"${inner(element)}"`));
  return `${flags & holdsLower ? "[" : "("}${bounds.join()}${flags & holdsUpper ? "]" : ")"}`;
}

function readArray(element: PgType, fields: Fields, inner: ReadInner): string {
  const [dimensions, , oid] = [fields.int32(), fields.int32(), fields.int32()];
  fields.check(oid === element.oid);
  if (dimensions === 0) return "{}";
  const [count, first] = [fields.int32(), fields.int32()];
  if (dimensions !== 1 || (first !== 1 && count > 0))
    throw refusal("0A000", "an array of several dimensions or with stated bounds is not supported", "send a flat one");
  let length = 0;
  const items = fields.list(() => {
    const text = inner(element);
    // A numeric of ten bytes can have a hundred thousand digits.
    length += text?.length ?? 0;
    if (length > MAX_PARAMETER_BYTES) throw tooManyValueBytes();
    return text === null ? "NULL" : `"${text.replace(/["\\]/g, "\\$&")}"`;
  }, count);
  return `{${items.join()}}`;
}

/** `position` counts from 1. */
export function binaryParameter(type: PgType, bytes: Buffer, position: number): string {
  const malformed = (): Error =>
    refusal(
      "22P03",
      `parameter ${position} is not a binary ${sqlNameOf(type)}`,
      "declare its type, or send it as text",
    );
  const fields = new Fields(bytes, malformed);
  const inner: ReadInner = (element) => {
    const value = fields.value();
    return value && binaryParameter(element, value, position);
  };
  if (type.element) return fields.end(readArray(type.element, fields, inner));
  const bound = RANGE_ELEMENTS[type.name as keyof typeof RANGE_ELEMENTS];
  return fields.end(bound ? readRange(pgTypeNamed(bound), fields, inner) : readScalar(type.name, fields));
}
