import {
  formatDate,
  formatDecimal,
  formatTime,
  formatTimestamp,
  formatUuid,
  heldDigits,
  type Interval,
  innerTypes,
  precisionOf,
  type TextRows,
  type Type,
  type Value,
} from "../../../lib/connector/index.js";
import { construct } from "./nested.js";
import { cast, quoteText } from "./storage.js";

/** An interval as it is stored. */
export const intervalLength = ({ months, days, seconds, subseconds }: Interval, type: Type): bigint =>
  type.kind === "interval_year"
    ? months
    : (days * 86_400n + seconds) * 1_000_000n + subseconds * 10n ** BigInt(6 - precisionOf(type));

function ticksLiteral(value: bigint, type: Type): string {
  if (type.kind === "decimal") return `DECIMAL '${formatDecimal(value, type.scale)}'`;
  if (type.kind === "date") return `DATE '${formatDate(Number(value))}'`;
  if (!("precision" in type)) return `BIGINT '${value}'`;
  const digits = heldDigits(type.precision);
  const ticks = value * 10n ** BigInt(digits - type.precision);
  if (type.kind === "time") return `TIME '${formatTime(ticks, digits)}'`;
  return `TIMESTAMP '${formatTimestamp(ticks, digits).replace("T", " ")}${type.kind === "timestamp_tz" ? " UTC" : ""}'`;
}

function untyped(value: Value, type: Type): string {
  if (value === null || typeof value === "boolean") return String(value);
  if (typeof value === "string") return quoteText(value);
  if (typeof value === "bigint") return ticksLiteral(value, type);
  if (typeof value === "number") {
    return Object.is(value, -0) ? "'-0.0'" : `'${type.kind === "fp32" ? Math.fround(value) : value}'`;
  }
  if (value instanceof Uint8Array) {
    return type.kind === "uuid" ? `'${formatUuid(value)}'` : `X'${Buffer.from(value).toString("hex")}'`;
  }
  if ("months" in value) return `'${intervalLength(value, type)}'`;
  const inner = innerTypes(type);
  const items = type.kind === "map" ? (value as readonly Value[][]).flat() : value;
  return construct(
    type,
    items.map((item, i) => trinoLiteral(item, inner[i % inner.length] as Type)),
  );
}

export const textRows: TextRows = {
  query(columns) {
    const arrays = columns.map(({ texts }) =>
      cast(`json_parse(${quoteText(JSON.stringify(texts))})`, "ARRAY(VARCHAR)"),
    );
    const items = columns.map(({ name, type }) => `${cast(name, type)} AS ${name}`);
    return `SELECT ${items.join(", ")} FROM UNNEST(${arrays.join(", ")}) AS given(${columns.map(({ name }) => name)})`;
  },
  // A shorter list stays one, since connectors use it to skip partitions.
  longList: 1000,
  // By default a query has at most a million characters.
  inputs: { bytes: 384 * 1024, characters: 800_000 },
};

export function trinoLiteral(value: Value, type: Type): string {
  const sql = untyped(value, type);
  // Each cast costs Trino planning time, which shows in a list of a thousand keys.
  const isTyped = value !== null && (type.kind === "i64" || type.kind === "date" || type.kind === "bool");
  if (type.kind === "i32" && typeof value === "bigint" && value > -(2n ** 31n)) return `(${value})`;
  return isTyped ? sql : cast(sql, type);
}
