// An engine parses, binds and folds each item of an IN list as an expression. A long list is sent as one text instead.
import { formatDate } from "../../arrow/value-text.js";
import { formatDecimal } from "../../plan/decimal-text.js";
import type { Expr, InList, Value } from "../../plan/expr.js";
import { childrenOf } from "../../plan/expr-walk.js";
import type { Filter, Project } from "../../plan/rel.js";
import { isInteger, isText, type Type } from "../../plan/types.js";
import { expressionsOf, outerColumns } from "../../plan/uses.js";
import type { Compilation } from "./compilation.js";
import { sharedType } from "./conversions.js";
import type { Operand } from "./flavor.js";
import { PLAIN_YEAR } from "./inline-inputs.js";
import { compareWithAny } from "./subqueries.js";

/** Marks the long lists that may become subqueries: those outside lambdas, in a relation that reads no outer row. */
export function noteLongLists(c: Compilation, rel: Filter | Project): void {
  const least = c.flavor.textRows?.longList;
  if (least === undefined) return;
  const visit = (expr: Expr): void => {
    if (expr.kind === "lambda" || expr.kind === "window") return;
    if (expr.kind !== "in_list" || expr.rows.length < least) childrenOf(expr).forEach(visit);
    else if (expr.values.length === 1 && outerColumns(rel).size === 0) c.longLists.add(expr);
  };
  expressionsOf(rel).forEach(visit);
}

/** Undefined for a value that needs more than its text. */
function textOf(value: Value, type: Type): string | null | undefined {
  if (value === null) return null;
  if (isText(type)) return value as string;
  if (isInteger(type)) return String(value);
  if (type.kind === "decimal") return formatDecimal(value as bigint, type.scale);
  const date = type.kind === "date" ? formatDate(Number(value)) : "";
  return PLAIN_YEAR.test(date) ? date : undefined;
}

/** The test as an IN subquery, which treats NULL alike. Undefined unless the list is marked, and all plain literals. */
export function compileLongList(c: Compilation, list: InList, needle: Operand): string | undefined {
  const { textRows } = c.flavor;
  if (textRows === undefined || !c.longLists.has(list)) return undefined;
  const types = new Set<Type>();
  const texts: (string | null)[] = [];
  for (const [item] of list.rows) {
    const text = item?.kind === "literal" && !item.type.alias ? textOf(item.value, item.type) : undefined;
    if (item === undefined || text === undefined) return undefined;
    types.add(item.type);
    texts.push(text);
  }
  const type = sharedType([...types]);
  if (type === undefined || !(isText(type) || isInteger(type) || type.kind === "decimal" || type.kind === "date"))
    return undefined;
  const name = c.newName();
  const rows = c.from(textRows.query([{ name, type, texts }]));
  return compareWithAny(c, [needle], "=", [{ sql: name, type: { ...type, nullable: true } }], rows);
}
