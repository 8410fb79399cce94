import { innerTypes, isFloat, type Operand, type SqlFlavor } from "../../../lib/connector/index.js";
import { trinoCasts } from "./casts.js";
import { inUtc } from "./clock.js";
import { comparable, compare, ordered } from "./compare.js";
import { trinoFunctions } from "./functions/index.js";
import { textRows, trinoLiteral } from "./literals.js";
import { construct, mapNested, mapParts, partOf } from "./nested.js";
import { cast, quoteText, storageType, textOf } from "./storage.js";

/** Sends 64-bit integers and times as text, since JSON numbers cannot hold them. `values.ts` reads the result. */
function sent(value: Operand, newName: () => string): string {
  const { sql, type } = value;
  if (innerTypes(type).length > 0) return mapParts(value, (part) => sent(part, newName), newName);
  if (isFloat(type)) return cast(sql, "DOUBLE");
  return type.kind.startsWith("time") || storageType(type) === "BIGINT" ? textOf(inUtc(value)) : sql;
}

export const trinoFlavor: SqlFlavor = {
  name: "trino",
  functions: trinoFunctions,
  casts: trinoCasts,
  lacks: ["inputs", "files", "temporary tables", "lateral joins"],
  restrictions: [
    // Trino's defaults allow a query 150 stages, and it compiles each stage to methods of at most 64 KiB.
    "depth:48",
    "expression_depth:48",
    "width:1000",
    "literal_fetch",
    "plain_join",
    "plain_measures",
    "plain_subquery",
    "plain_window",
    "rows_window",
    "scalar_keys",
    "scalar_operands",
    "decimals_in_38_digits",
  ],
  semiJoins: false,
  textRows,
  storageType,
  literal: trinoLiteral,
  compare,
  ordered,
  comparable,
  sent,
  // Trino does not move a nondeterministic expression. A LIMIT would also work, but gathers all rows on one node.
  pin: (sql) => `IF(random() < 2, ${sql})`,
  // A lambda cannot hold a subquery.
  bind: (names, values, body) =>
    body.includes("(SELECT ")
      ? undefined
      : names.reduceRight((inner, name, i) => `(transform(ARRAY[${values[i]}], ${name} -> ${inner})[1])`, body),
  raise: (text, type) => cast(`fail(${quoteText(text)})`, type),
  construct,
  partOf,
  mapNested,
};
