import {
  commonType,
  exactDigits,
  holdsOpaque,
  innerTypes,
  isFloat,
  isText,
  OPAQUE_COMPARISONS,
  type Operand,
  onlyIf,
  opaqueName,
  type SqlFlavor,
  type Type,
} from "../../../lib/connector/index.js";
import { postgresCasts } from "./casts.js";
import { lambda } from "./functions/arrays.js";
import { postgresFunctions } from "./functions/index.js";
import { printed } from "./functions/opaque.js";
import { array, postgresLiteral, raise, textRows } from "./literals.js";
import { cast, storageType } from "./types.js";

const scalarOf = (type: Type): Type => innerTypes(type)[0] ?? type;

/** In UTF-8, the order of bytes is that of code points. */
const ordered = ({ sql, type }: Operand): string => (isText(scalarOf(type)) ? `(${sql} COLLATE "C")` : sql);

/** The type to compare two values in, where PostgreSQL has no operator for the pair, or a wrong one. */
function comparedAs(a: Type, b: Type): string | undefined {
  if (storageType(a) === storageType(b)) return undefined;
  const list = a.kind === "list" ? "[]" : "";
  if (isFloat(scalarOf(a)) || isFloat(scalarOf(b))) return `double precision${list}`;
  if (!list) return undefined;
  return exactDigits(scalarOf(a)) ? "numeric[]" : storageType(commonType(a, b) ?? a);
}

/** Equality needs no collation, since the catalog leaves only those under which equal text has equal bytes. */
const compare: SqlFlavor["compare"] = (_, a, operator, b) => {
  const common = comparedAs(a.type, b.type);
  const side = ({ sql, type }: Operand): string => {
    const value = { sql: common ? cast(sql, common) : sql, type };
    return /^[<>]=?$/.test(operator) ? ordered(value) : value.sql;
  };
  return `${side(a)} ${operator} ${side(b)}`;
};

/** The planner merges no query that has an OFFSET, and pushes no condition into it. */
const fence = (query: string): string => `${query} OFFSET 0`;

const mapNested: SqlFlavor["mapNested"] = ({ sql, type }, convert, newName) => {
  const item = newName();
  const place = newName();
  const items = `unnest(${sql}) WITH ORDINALITY AS items(${item}, ${place})`;
  const converted = convert({ sql: item, type: scalarOf(type) }, 0);
  return onlyIf(`${sql} IS NOT NULL`, `ARRAY(SELECT ${converted} FROM ${items} ORDER BY ${place})`);
};

const sent: SqlFlavor["sent"] = (value, newName) =>
  opaqueName(value.type) ? printed(value) : holdsOpaque(value.type) ? mapNested(value, printed, newName) : value.sql;

export const postgresFlavor: SqlFlavor = {
  name: "postgres",
  functions: postgresFunctions,
  casts: postgresCasts,
  // A read-only transaction cannot make a temporary table.
  lacks: ["inputs", "files", "temporary tables"],
  restrictions: [
    "depth:100",
    "expression_depth:200",
    "width:1600",
    "keyed_outer_join",
    "unsorted_distinct",
    "plain_window",
    "text_without_nul",
  ],
  semiJoins: false,
  textRows,
  storageType,
  literal: postgresLiteral,
  compare,
  ordered,
  // The strings in a jsonb sort by the database's collation, which no query can change.
  comparisons: (name) => OPAQUE_COMPARISONS.filter((one) => one !== "ORDER" || name !== "jsonb"),
  sent,
  fence,
  bind: (names, values, body) =>
    `(SELECT ${body} FROM (${fence(`SELECT ${values.join(", ")}`)}) AS bound(${names.join(", ")}))`,
  // A query with a volatile item is not merged, and no condition on that item is pushed into it.
  pin: (sql) => `(${onlyIf("clock_timestamp() IS NOT NULL", sql)})`,
  raise,
  construct: (type, items) => array(items, type),
  partOf: ({ sql }, offset) => `(${sql})[${Number(offset) < 0 ? `cardinality(${sql}) + ` : ""}${offset} + 1]`,
  mapNested,
  lambda,
  repeat: (query, { count, number }, newName) =>
    `SELECT *, generate_series(1, ${count}) AS ${number} FROM (${query}) AS ${newName()}`,
  // The two terms must agree in their types' modifiers and in their collations.
  recursiveColumn: ({ sql, type }) => `${cast(sql, type)}${isText(scalarOf(type)) ? ' COLLATE "default"' : ""}`,
  unnest: ({ sql }, first) => ({
    items: [`unnest(${sql})`],
    position: `generate_series(${cast(`${first}`, "bigint")}, cardinality(${sql}) + ${first} - 1)`,
    present: `coalesce(cardinality(${sql}) > 0, false)`,
    atLeastOnce: "unnest(ARRAY[true])",
  }),
};
