// Lets a filter on a few constant keys use an index, even if the read converts the key column.
import { widens } from "../../plan/conversion.js";
import { isConstant } from "../../plan/effects.js";
import type { Column, Expr } from "../../plan/expr.js";
import { childrenOf } from "../../plan/expr-walk.js";
import { isEquality } from "../../plan/join-keys.js";
import type { Filter, Read, Rel } from "../../plan/rel.js";
import { isFloat, type Type } from "../../plan/types.js";
import { hasColumn, hasWindow, inputsOf } from "../../plan/uses.js";
import { isInnerJoin } from "../../planner/joins/join-region.js";
import { bindColumns, type TableUse } from "../../planner/support/site.js";
import type { Compilation } from "./compilation.js";
import type { SqlColumn, SqlTable } from "./driver.js";
import { compileExpr } from "./expressions.js";

function columnIn(expr: Expr): Column | undefined {
  if (expr.kind === "cast" && widens(expr.input.type, expr.type)) return columnIn(expr.input);
  return expr.kind === "column" ? expr.column : undefined;
}

/** The ways to read a condition as `expr IN (values)`. */
function equalities(condition: Expr): (readonly [Expr, readonly Expr[]])[] {
  if (condition.kind === "in_list" && condition.values.length === 1)
    return [[condition.values[0] as Expr, childrenOf(condition).slice(1)]];
  if (!isEquality(condition)) return [];
  const [a, b] = condition.args as [Expr, Expr];
  return [
    [a, [b]],
    [b, [a]],
  ];
}

/** Whether dropping a row at the column's read drops only those rows of `rel` that are made from it. */
function canFilterAtRead(rel: Rel, id: number): boolean {
  if (!hasColumn(rel, id)) return false;
  if (rel.kind === "read") return true;
  const passes =
    rel.kind === "project"
      ? !rel.computed.some(({ expr }) => hasWindow(expr))
      : rel.kind === "filter" || rel.kind === "sort" || isInnerJoin(rel);
  return passes && inputsOf(rel).some((input) => canFilterAtRead(input, id));
}

/** Records the filter's constant keys for the reads below. Call it before the filter's input is compiled. */
export function noteKeys(c: Compilation, { input, conditions }: Filter): void {
  for (const [subject, keys] of conditions.flatMap(equalities)) {
    const column = columnIn(subject);
    // Floats are left out, since one float can equal several different exact numbers.
    const isExact = keys.length > 0 && [subject, ...keys].every(({ type }) => !isFloat(type));
    if (column && isExact && keys.every(isConstant) && canFilterAtRead(input, column.id)) c.keys.set(column.id, keys);
  }
}

function isConverted(c: Compilation, { type, sqlType = type }: SqlColumn, declared: Type): boolean {
  if (sqlType === undefined || isFloat(sqlType)) return false;
  return (
    !widens(sqlType, declared) || c.storage(sqlType) !== c.storage(declared) || (sqlType.nullable && !declared.nullable)
  );
}

/** The read's WHERE clause with a leading space, or "". It only helps an index; the filter above is still applied. */
export function lookups(c: Compilation, use: TableUse & Pick<Read, "output">, table: SqlTable): string {
  const conditions = use.output.flatMap(({ id, type }) => {
    const keys = c.keys.get(id);
    c.keys.delete(id);
    const stored = keys && bindColumns(use, table).get(id);
    if (!keys || !stored?.lookup || !(stored.lookup.always || isConverted(c, stored, type))) return [];
    return [`${stored.lookup.before}${keys.map((key) => compileExpr(c, key)).join(", ")}${stored.lookup.after}`];
  });
  return conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : "";
}
