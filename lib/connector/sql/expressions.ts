import { bug } from "../../base/error.js";
import { daysOf, isSmallConstant } from "../../plan/constants.js";
import { isConstant, mayFail } from "../../plan/effects.js";
import {
  type Case,
  type Column,
  type Expr,
  type InList,
  type Invoke,
  type Lambda,
  type SortKey,
  valuesAmong,
  type WindowCall,
} from "../../plan/expr.js";
import { memoized } from "../../plan/expr-walk.js";
import { innerTypes, type Type } from "../../plan/types.js";
import { type Compilation, columnName } from "./compilation.js";
import { coerce, sharedType, strictCast, tryCast } from "./conversions.js";
import type { Operand } from "./flavor.js";
import { compileLongList } from "./long-lists.js";
import { renderAccess, renderNested } from "./nested.js";
import { renderScalarCall } from "./render-call.js";
import { compileSubquery } from "./subqueries.js";
import { withoutWidening } from "./widening.js";

/** Gives a window function's value, which the projection computes in a query of its own. */
export type Windows = (call: WindowCall) => string;

const noWindows: Windows = () => {
  throw bug("a window function stands outside a projection");
};

export const operandOf = (c: Compilation, expr: Expr, windows?: Windows): Operand => ({
  sql: compileExpr(c, expr, windows),
  type: expr.type,
});

/** An expression in a type that it shares with others, such as the other branches of its CASE. */
export const compileAs = (c: Compilation, expr: Expr, type: Type, windows?: Windows): string =>
  coerce(c, operandOf(c, expr, windows), type, { path: expr.path, constant: isConstant(expr) });

function compileCase(c: Compilation, { subject, branches, otherwise, type }: Case, windows: Windows): string {
  const clauses = branches.map(({ when, result }) => ({
    when: operandOf(c, when, windows),
    result: compileAs(c, result, type, windows),
  }));
  const rest = otherwise ? ` ELSE ${compileAs(c, otherwise, type, windows)}` : "";
  const render = (test: (when: Operand) => string): string =>
    `CASE ${clauses.map(({ when, result }) => `WHEN ${test(when)} THEN ${result}`).join(" ")}${rest} END`;
  if (subject === undefined) return `(${render(({ sql }) => sql)})`;
  return c.once([compileExpr(c, subject, windows)], (sql) =>
    render((when) => c.flavor.compare(c, { sql, type: subject.type }, "=", when)),
  );
}

/** Whether two rows are equal, in three-valued logic. */
export const rowsEqual = (c: Compilation, a: readonly Operand[], b: readonly Operand[], operator = "="): string =>
  `(${a.map((value, i) => `(${c.flavor.compare(c, value, operator, b[i] as Operand)})`).join(" AND ")})`;

function compileInList(c: Compilation, expr: InList, windows: Windows): string {
  if (expr.rows.length === 0) return "false";
  const operands = (exprs: readonly Expr[]): Operand[] => exprs.map((item) => operandOf(c, item, windows));
  const values = operands(expr.values);
  const long = compileLongList(c, expr, values[0] as Operand);
  if (long !== undefined) return long;
  const rows = expr.rows.map(operands);
  const all = [...values, ...rows.flat()];
  const type = values.length === 1 ? sharedType(all.map((item) => item.type)) : undefined;
  if (type) {
    const [value, ...items] = all
      .map((item) => tryCast(c, item, type))
      .map((sql) => c.flavor.comparable?.(c, { sql, type }) ?? sql);
    return `(${value} IN (${items.join(", ")}))`;
  }
  return c.once(
    values.map(({ sql }) => sql),
    (...names) => {
      const bound = values.map((value, i) => ({ ...value, sql: names[i] as string }));
      return rows.map((row) => rowsEqual(c, bound, row)).join(" OR ");
    },
  );
}

function bound(c: Compilation, parameters: readonly Column[], values: readonly string[], body: string): string {
  const names = parameters.map(columnName);
  const items = values.map((value, i) => `${value} AS ${names[i]}`).join(", ");
  return c.flavor.bind(names, values, body) ?? `(SELECT ${body} FROM ${c.from(`SELECT ${items}`)})`;
}

/**
 * `given` are the argument types that the function passes, which may be narrower than those that the lambda declares.
 */
function compileLambda(c: Compilation, { parameters, body, path }: Lambda, given: readonly Type[]): string {
  if (c.flavor.lambda === undefined) throw bug("a lambda was advertised, and has no SQL");
  const sql = compileExpr(c, body);
  const names = parameters.map(() => c.newName());
  const values = parameters.map(({ type }, i) =>
    coerce(c, { sql: names[i] as string, type: given[i] ?? type }, type, { path }),
  );
  if (values.every((value, i) => value === names[i])) return c.flavor.lambda(parameters.map(columnName), sql);
  return c.flavor.lambda(names, bound(c, parameters, values, sql));
}

/** By parameter id, the SQL that stands for an argument of an invoked lambda. */
const invocationArguments = memoized((_: Compilation) => new Map<number, string>());

function compileInvocation(c: Compilation, { lambda: { parameters, body }, args }: Invoke, windows: Windows): string {
  const values = args.map((arg, i) => compileAs(c, arg, (parameters[i] as Column).type, windows));
  // An engine would fold a constant into the body, and fail there even in a branch that no row takes.
  if (args.some(isConstant)) return bound(c, parameters, values, compileExpr(c, body));
  return c.once(values, (...names) => {
    for (const [i, { id }] of parameters.entries()) invocationArguments(c).set(id, names[i] as string);
    return compileExpr(c, body);
  });
}

/** Returns an atom or a parenthesized expression, whose SQL type is the storage type of `expr.type`. */
export function compileExpr(c: Compilation, expr: Expr, windows: Windows = noWindows): string {
  switch (expr.kind) {
    case "column":
      return columnName(expr.column);
    case "parameter":
      return invocationArguments(c).get(expr.column.id) ?? columnName(expr.column);
    case "access":
      // A part of a constant NULL has no type of its own.
      return `CAST(${renderAccess(c, expr, operandOf(c, expr.input, windows))} AS ${c.storage(expr.type)})`;
    case "nested":
      return renderNested(
        c,
        expr,
        expr.items.map((item) => operandOf(c, item, windows)),
      );
    case "lambda":
      return compileLambda(c, expr, []);
    case "invoke":
      return compileInvocation(c, expr, windows);
    case "variable":
      throw bug("a variable without a value was taken to run");
    case "literal":
      return c.flavor.literal(expr.value, expr.type);
    case "call": {
      const call = withoutWidening(expr);
      const values = valuesAmong(call.args);
      const args = values.map((arg, i) =>
        arg.kind === "lambda"
          ? compileLambda(c, arg, values[i - 1]?.type.kind === "list" ? innerTypes((values[i - 1] as Expr).type) : [])
          : compileExpr(c, arg, windows),
      );
      // An engine that merges queries also folds constants while planning, and would fail even if no row reaches this
      // call.
      const pinsArguments = c.flavor.fence !== undefined && expr.traits?.mayFail && isConstant(expr) && mayFail(expr);
      return renderScalarCall(c, call, pinsArguments ? args.map(c.flavor.pin) : args);
    }
    case "window":
      return windows(expr);
    case "cast": {
      const { input, type, onFailure, path } = expr;
      if (input.kind === "literal" && input.value === null) return c.flavor.literal(null, type);
      // A date in quotes becomes a literal, so that the engine need not parse and fold the guards of a cast.
      const text = type.kind === "date" && input.kind === "literal" ? input.value : undefined;
      const days = typeof text === "string" ? daysOf(text) : undefined;
      if (days !== undefined) return c.flavor.literal(BigInt(days), type);
      const value = operandOf(c, input, windows);
      return onFailure === "RETURN_NULL" || isSmallConstant(expr)
        ? tryCast(c, value, type)
        : strictCast(c, value, type, { path, constant: isConstant(input) });
    }
    case "case":
      return compileCase(c, expr, windows);
    case "in_list":
      return compileInList(c, expr, windows);
    case "subquery":
      return compileSubquery(
        c,
        expr,
        expr.needles.map((needle) => operandOf(c, needle, windows)),
      );
  }
}

/** The clause with a space before it, or nothing. The null order is always spelt out, since engines differ on it. */
export function orderBy(
  c: Compilation,
  keys: readonly SortKey[],
  compile = (expr: Expr): string => compileExpr(c, expr),
): string {
  const items = keys
    .filter(({ expr }) => !isConstant(expr))
    .map(({ expr, descending, nullsFirst }) => {
      const key = c.ordered({ sql: compile(expr), type: expr.type });
      return `${key} ${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
    });
  return items.length > 0 ? ` ORDER BY ${items.join(", ")}` : "";
}
