import { innerTypes, type SqlFlavor, type TextRows, type Type } from "../../../lib/connector/index.js";
import { quoteText } from "../quote.js";
import { storageType } from "../storage.js";
import { duckdbCasts } from "./casts.js";
import { withoutStatistics } from "./functions/aggregates.js";
import { compare } from "./functions/comparison.js";
import { duckdbFunctions } from "./functions/index.js";
import { duckdbLiteral } from "./literals.js";
import { comparisons, identity, ordered } from "./opaque.js";
import { checkedResult } from "./size-checks.js";
import { repeat, unnest } from "./unnest.js";

const mapNested: SqlFlavor["mapNested"] = ({ sql, type }, convert, newName) => {
  const part = (value: string, index: number): string =>
    convert({ sql: value, type: innerTypes(type)[index] as Type }, index);
  if (type.kind === "struct") {
    const fields = type.fields.map((_, i) => `f${i} := ${part(`struct_extract(${sql}, 'f${i}')`, i)}`);
    return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${fields.join(", ")}) END`;
  }
  const item = newName();
  if (type.kind === "list") return `list_transform(${sql}, lambda ${item}: ${part(item, 0)})`;
  const [key, value] = ["key", "value"].map((name, i) => part(`struct_extract(${item}, '${name}')`, i));
  return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: struct_pack(k := ${key}, v := ${value})))`;
};

const construct: SqlFlavor["construct"] = (type, items) => {
  if (type.kind === "struct") return `struct_pack(${items.map((item, i) => `f${i} := ${item}`).join(", ")})`;
  const list = (values: readonly string[]): string => `[${values.join(", ")}]`;
  if (type.kind === "list") return list(items);
  return `map(${[0, 1].map((parity) => list(items.filter((_, i) => i % 2 === parity))).join(", ")})`;
};

const partOf: SqlFlavor["partOf"] = ({ sql, type }, where) => {
  if (typeof where === "string") return `map_extract_value(${sql}, ${where})`;
  return type.kind === "struct"
    ? `struct_extract(${sql}, 'f${where}')`
    : `list_extract(${sql}, ${where < 0 ? where : where + 1})`;
};

const lambda: NonNullable<SqlFlavor["lambda"]> = (parameters, body) => `lambda ${parameters.join(", ")}: ${body}`;

/** Several `unnest`s in one select list go in step. */
const textRows: TextRows = {
  query(columns) {
    const items = columns.map(({ name, type, texts }) => {
      const values = `unnest(from_json(${quoteText(JSON.stringify(texts))}, '["VARCHAR"]'))`;
      return `CAST(${values} AS ${storageType(type)}) AS ${name}`;
    });
    return `SELECT ${items.join(", ")}`;
  },
  longList: 100,
};

export const duckdbFlavor: SqlFlavor = {
  name: "duckdb",
  functions: duckdbFunctions,
  casts: duckdbCasts,
  semiJoins: true,
  textRows,
  readsIceberg: true,
  needsDecorrelation: true,
  withoutStatistics,
  storageType,
  literal: duckdbLiteral,
  compare,
  comparisons,
  ordered,
  identity,
  comparable: (_, value) => ordered(value),
  // A lambda cannot hold a subquery.
  bind: (names, values, body) =>
    body.includes("(SELECT ") ? undefined : `invoke(${lambda(names, body)}, ${values.join(", ")})`,
  // No condition passes a volatile item. The call is made only for a NULL.
  pin: (sql) => `coalesce(${sql}, CASE WHEN random() < 0 THEN NULL END)`,
  orderFence: "random()",
  raise: (text) => `error(${quoteText(text)})`,
  sent: checkedResult,
  lambda,
  construct,
  partOf,
  mapNested,
  unnest,
  repeat,
  recursiveColumn: ({ sql }) => sql,
};
