// Comparisons, three-valued logic and the choices between values.

import { PLAN_ROOT } from "../../base/plan-path.js";
import { exactDigits, widens } from "../../plan/conversion.js";
import type { Expr } from "../../plan/expr.js";
import { opaqueName } from "../../plan/opaque.js";
import { isFloat, isInteger, sameValues, withNullable } from "../../plan/types.js";
import { toText } from "./casts.js";
import { asNumeric, beside, condition, convert, losslessly, meet, unify, withoutTrailingSpaces } from "./coercion.js";
import { untyped } from "./constants.js";
import { enumFromKey, enumKey } from "./enums.js";
import { comparableIntervals, intervalKey } from "./intervals.js";
import { asOids } from "./object-ids.js";
import { comparedAs } from "./opaque-values.js";
import { call, constant, type Operand, typed, typeOf, wrongTypes } from "./operand.js";
import { isRecord, recordNullTest } from "./records.js";
import { fieldsOf } from "./rows.js";
import { enumOf, inheritCollation, isChar, isCitext, isVarchar } from "./text-traits.js";
import { BOOLEAN, category, checkOrdered, checkRanked, DOUBLE, isInterval, TEXT } from "./types.js";
import { isUnbounded } from "./unbounded.js";

export const COMPARISONS = {
  "=": "equal",
  "<>": "not_equal",
  "<": "lt",
  "<=": "lte",
  ">": "gt",
  ">=": "gte",
  "IS DISTINCT FROM": "is_distinct_from",
  "IS NOT DISTINCT FROM": "is_not_distinct_from",
} as const;
export type ComparisonOperator = keyof typeof COMPARISONS;

export const isComparison = (operator: string): operator is ComparisonOperator => Object.hasOwn(COMPARISONS, operator);

/** A value that Substrait orders as PostgreSQL orders `expr`. */
export function orderKey(expr: Expr): Expr {
  const enumeration = enumOf(expr.type);
  if (enumeration) return enumKey(expr, enumeration);
  if (expr.type.kind === "interval_compound") return intervalKey(expr);
  return isCitext(expr.type) ? call("lower", [expr]) : comparedAs(expr);
}

/** Two values in one type. A constant takes the other's type where it can, which keeps the column bare for pushdown. */
export function comparable(operator: string, left: Operand, right: Operand): [Expr, Expr] {
  const oids = asOids(left, right);
  if (oids) return comparable(operator, ...oids);
  const side = (own: Operand, other: Operand): Expr => comparedAs(typed(beside(own, typeOf(other)), typeOf(other)));
  const a = side(left, right);
  const b = side(right, left);
  const type = meet(a.type, b.type);
  if (type === undefined) throw wrongTypes(`the operator ${operator}`, [a, b]);
  if (isInterval(type)) return comparableIntervals(a, b);
  if (isCitext(type) || (enumOf(type) && /^[<>]=?$/.test(operator))) return [orderKey(a), orderKey(b)];
  checkOrdered(type, "comparing", { onlyEquality: !/^[<>]=?$/.test(operator) });
  if (/^[<>]=?$/.test(operator)) checkRanked(inheritCollation(type, [a.type, b.type]), `${operator} of`);
  if ([a.type, b.type].some(isChar) && [a.type, b.type].some(isVarchar)) {
    return [withoutTrailingSpaces(a), withoutTrailingSpaces(b)];
  }
  if (sameValues(a.type, b.type)) return [a, b];
  if (isFloat(type)) return [convert(a, DOUBLE), convert(b, DOUBLE)];
  if (opaqueName(type)) return [convert(a, type), convert(b, type)];
  const fittedRight = b.kind === "literal" && losslessly(b, a.type);
  if (fittedRight) return [a, fittedRight];
  const fittedLeft = a.kind === "literal" && losslessly(a, b.type);
  if (fittedLeft) return [fittedLeft, b];
  // Ferry compares exact numbers of any two types, also where no decimal holds both.
  if (exactDigits(type) && !(widens(a.type, type) && widens(b.type, type))) return [a, b];
  return [convert(a, type), convert(b, type)];
}

export const compare = (operator: ComparisonOperator, left: Operand, right: Operand): Expr =>
  call(COMPARISONS[operator], comparable(operator, left, right));

const termsOf = (name: string, expr: Expr): readonly Expr[] =>
  expr.kind === "call" && expr.fn.name === `${name}:bool` ? (expr.args as readonly Expr[]) : [expr];

/** A condition cut at its ANDs, as filters and joins hold it. */
export const conjuncts = (expr: Expr): readonly Expr[] => termsOf("and", expr);

export function connect(name: "and" | "or", operands: readonly Operand[]): Expr {
  const terms = operands.flatMap((operand) => termsOf(name, condition(operand, name.toUpperCase())));
  return terms.length > 1 ? call(name, terms) : (terms[0] ?? constant(name === "and", BOOLEAN));
}

export const not = (operand: Operand): Expr => call("not", [condition(operand, "NOT")]);

/** IS NULL does not fix a parameter's type, so that in `$1 IS NULL OR x = $1` it gets the type of `x`. */
export function nullTest(operand: Operand, isNull: boolean): Expr {
  if (operand.kind === "untyped") return constant((operand.text === null) === isNull, BOOLEAN);
  if (isRecord(operand.type)) return recordNullTest(operand, isNull);
  // A row is NULL if all its fields are, and is not NULL if none is.
  const values = operand.type.kind === "struct" ? fieldsOf(operand).map(({ expr }) => expr) : [operand];
  return connect(
    "and",
    values.map((value) => call(isNull ? "is_null" : "is_not_null", [value])),
  );
}

/** Not Substrait's `between`, which is NULL if a bound is NULL, even when the other bound decides the answer. */
export const between = (value: Operand, low: Operand, high: Operand, valueAgain: Operand = value): Expr =>
  connect("and", [compare(">=", value, low), compare("<=", valueAgain, high)]);

export function inList(value: Operand, items: readonly Operand[]): Expr {
  const oneByOne = (): Expr =>
    connect(
      "or",
      items.map((item) => compare("=", value, item)),
    );
  const type = typeOf(value);
  const alike = (item: Operand): boolean =>
    item.kind === "untyped" || (item.kind === "literal" && category(item.type) === category(type ?? TEXT));
  if (items.length < 2 || type === undefined || !items.every(alike)) return oneByOne();
  // IN converts the value and its constants to one type, so a real is compared as a real here, but as a double by `=`.
  const pairs = isFloat(type) ? undefined : items.map((item) => comparable("=", value, item));
  if (pairs?.some(([side]) => side !== value)) return oneByOne();
  const [needle, ...rest] = pairs
    ? [typed(value), ...pairs.map(([, item]) => item)]
    : unify([value, ...items], "IN").exprs;
  const nullable = type.nullable || rest.some((item) => item.type.nullable);
  const rows = rest.map((item) => [item]);
  return { kind: "in_list", values: [needle as Expr], rows, type: withNullable(BOOLEAN, nullable), path: PLAN_ROOT };
}

/** Compares two rows of one length, field by field. */
export function compareRows(operator: ComparisonOperator, left: readonly Operand[], right: readonly Operand[]): Expr {
  const field = (operator: ComparisonOperator, i: number): Expr =>
    compare(operator, left[i] as Operand, right[i] as Operand);
  const all = (): Expr[] => left.map((_, i) => field(operator, i));
  if (operator === "=" || operator === "IS NOT DISTINCT FROM") return connect("and", all());
  if (operator === "<>" || operator === "IS DISTINCT FROM") return connect("or", all());
  // The first pair that is unequal or NULL decides.
  const last = left.length - 1;
  const branches = left.slice(0, last).map((_, i) => ({
    when: call("is_not_true", [field("=", i)]),
    result: field(operator, i),
  }));
  return last === 0 ? field(operator, 0) : choose(branches, field(operator, last));
}

export function choose(
  branches: readonly { when: Operand; result: Operand }[],
  otherwise: Operand = untyped(null),
): Expr {
  // PostgreSQL looks at the ELSE first when it picks the type.
  const { exprs, type } = unify([otherwise, ...branches.map(({ result }) => result)], "CASE");
  return {
    kind: "case",
    subject: undefined,
    branches: branches.map(({ when }, i) => ({ when: condition(when, "WHEN"), result: exprs[i + 1] as Expr })),
    otherwise: exprs[0],
    type,
    path: PLAN_ROOT,
  };
}

export function oneOf(name: "coalesce" | "least" | "greatest", operands: readonly Operand[]): Expr {
  if (operands.length === 0) throw wrongTypes(name, operands);
  const { exprs, type } = unify(name === "coalesce" ? operands : operands.map(comparedAs), name.toUpperCase());
  if (name !== "coalesce" && type.kind === "interval_compound") {
    const wins = (a: Expr, b: Expr): Expr =>
      connect("or", [nullTest(b, true), compare(name === "least" ? "<" : ">", a, b)]);
    return exprs.reduce((best, next) => choose([{ when: wins(next, best), result: next }], best));
  }
  if (name !== "coalesce") for (const check of [checkOrdered, checkRanked]) check(type, `${name} of`);
  const enumeration = enumOf(type);
  if (enumeration && name !== "coalesce") return enumFromKey(oneOf(name, exprs.map(orderKey)), enumeration);
  return exprs.length === 1
    ? (exprs[0] as Expr)
    : call(name === "coalesce" ? name : `${name}_skip_null`, exprs, { type });
}

export function nullIf(left: Operand, right: Operand): Expr {
  const first = typed(beside(left, typeOf(right)), typeOf(right));
  const given = isVarchar(first.type) && !isChar(typeOf(right) ?? TEXT) ? toText(first) : first;
  const other = typed(right, given.type);
  // The result has the type that `=` takes on its left.
  const promoted =
    isInteger(given.type) && (other.type.kind === "decimal" || isUnbounded(other.type)) ? asNumeric(given) : given;
  const value =
    isFloat(other.type) && (exactDigits(given.type) || isUnbounded(given.type)) ? convert(given, DOUBLE) : promoted;
  const [a, b] = comparable("=", value, other);
  if (a === value) return call("nullif", [a, b], enumOf(a.type) ? { type: a.type } : {});
  return choose([{ when: call("equal", [a, b]), result: untyped(null) }], value);
}
