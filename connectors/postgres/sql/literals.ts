import {
  formatDate,
  formatDecimal,
  formatTime,
  formatTimestamp,
  formatUuid,
  type Interval,
  innerTypes,
  precisionOf,
  type TextRows,
  type Type,
  type Value,
} from "../../../lib/connector/index.js";
import { cast } from "./types.js";

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Reads the same whatever `standard_conforming_strings` is. Text with U+0000 is handed back before it gets here. */
export function quoteText(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return text.includes("\\") ? `E${quoted.replaceAll("\\", "\\\\")}` : quoted;
}

const inMicros = (ticks: bigint, type: Type): bigint => (ticks * 1_000_000n) / 10n ** BigInt(precisionOf(type));

/** PostgreSQL has no year 0, and no sign before a year. */
const withEra = (iso: string): string =>
  iso.replace(/^([+-]?\d+)(.*)$/, (_, digits: string, rest: string) => {
    const year = Number(digits);
    return `${String(year > 0 ? year : 1 - year).padStart(4, "0")}${rest.replace("T", " ")}${year > 0 ? "" : " BC"}`;
  });

function intervalText({ months, days, seconds, subseconds }: Interval, type: Type): string {
  const micros = seconds * 1_000_000n + inMicros(subseconds, type);
  return `${months} months ${days} days ${micros / 60_000_000n} minutes ${micros % 60_000_000n} microseconds`;
}

function integerText(value: bigint, type: Type): string {
  if (type.kind === "decimal") return formatDecimal(value, type.scale);
  if (type.kind === "date") return withEra(formatDate(Number(value)));
  if (type.kind === "time") return formatTime(inMicros(value, type), 6);
  return "precision" in type ? withEra(formatTimestamp(inMicros(value, type), 6)) : String(value);
}

function textOf(value: number | bigint | string | Uint8Array | Interval, type: Type): string {
  if (typeof value === "string") return value;
  if (typeof value === "bigint") return integerText(value, type);
  if (typeof value === "number")
    return Object.is(value, -0) ? "-0" : `${type.kind === "fp32" ? Math.fround(value) : value}`;
  if (!(value instanceof Uint8Array)) return intervalText(value, type);
  return type.kind === "uuid" ? formatUuid(value) : `\\x${Buffer.from(value).toString("hex")}`;
}

export const array = (items: readonly string[], type: Type): string => cast(`ARRAY[${items.join(", ")}]`, type);

/** The parser makes a constant of each, which an index can look up. */
export function postgresLiteral(value: Value, type: Type): string {
  if (value === null) return cast("NULL", type);
  if (typeof value === "boolean") return String(value);
  if (type.kind !== "list") return cast(quoteText(textOf(value as Parameters<typeof textOf>[0], type)), type);
  const items = (value as readonly Value[]).map((item) => postgresLiteral(item, innerTypes(type)[0] as Type));
  return array(items, type);
}

const arrayItem = (text: string | null): string => (text === null ? "NULL" : `"${text.replace(/["\\]/g, "\\$&")}"`);

/** COPY takes no parameters. The planner counts the items of a constant array, and so knows the number of rows. */
export const textRows: TextRows = {
  query(columns) {
    const arrays = columns.map(({ type, texts }) =>
      cast(quoteText(`{${texts.map(arrayItem).join(",")}}`), { kind: "list", element: type, nullable: false }),
    );
    return `SELECT * FROM unnest(${arrays.join(", ")}) AS given(${columns.map(({ name }) => name).join(", ")})`;
  },
  inputs: { bytes: 2 * 2 ** 20, characters: 32 * 2 ** 20 },
};

/**
 * SQL cannot raise an error from an expression, so a cast of the text fails instead. The clock makes it volatile, which
 * stops the planner from evaluating it early and, unlike `random()`, still allows parallel plans.
 */
export function raise(text: string, type: Type): string {
  const failing = cast(`${quoteText(text)} || left(${cast("clock_timestamp()", "text")}, 0)`, "boolean");
  return `CASE WHEN ${failing} THEN ${cast("NULL", type)} END`;
}
