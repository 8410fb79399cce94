// Whether an expression may fail or have side effects, which decides where it may be moved.
import { isSmallConstant } from "./constants.js";
import { exactDigits, widens } from "./conversion.js";
import type { Expr } from "./expr.js";
import { childrenOf, memoized, memoizedExpr } from "./expr-walk.js";
import type { Rel } from "./rel.js";
import { isNumeric, isText, type Type } from "./types.js";
import { expressionsOf, inputsOf } from "./uses.js";

interface Search {
  readonly inExpr: (expr: Expr) => boolean;
  readonly inRel: (rel: Rel) => boolean;
}

/** Whether `test` holds for a node of an expression or a relation, subqueries included. */
function anywhere(test: (expr: Expr) => boolean, testRel: (rel: Rel) => boolean): Search {
  const inRel: (rel: Rel) => boolean = memoized(
    (rel) =>
      testRel(rel) ||
      expressionsOf(rel).some(inExpr) ||
      (rel.kind === "reference" ? inRel(rel.target.rel) : inputsOf(rel).some(inRel)),
  );
  const inExpr: (expr: Expr) => boolean = memoizedExpr(
    (expr) => test(expr) || childrenOf(expr).some(inExpr) || (expr.kind === "subquery" && inRel(expr.rows.rel)),
  );
  return { inExpr, inRel };
}

export const isVolatile = (expr: Expr): boolean => expr.kind === "call" && expr.traits?.isVolatile === true;

const volatileCalls = anywhere(isVolatile, () => false);
export const hasVolatileCall: (expr: Expr) => boolean = volatileCalls.inExpr;
export const relHasVolatileCall: (rel: Rel) => boolean = volatileCalls.inRel;

const isUnknown = (expr: Expr): boolean => ("traits" in expr && expr.traits === undefined) || isVolatile(expr);

const unknownCalls = anywhere(
  isUnknown,
  (rel) => rel.kind === "aggregate" && rel.measures.some(({ call }) => call.traits === undefined),
);

/** An unknown function may be volatile, or be called for its effect, so it stays where it is, as `random` does. */
export const hasUnknownCall: (expr: Expr) => boolean = unknownCalls.inExpr;
export const relHasUnknownCall: (rel: Rel) => boolean = unknownCalls.inRel;

const VARYING_KINDS: ReadonlySet<Expr["kind"]> = new Set([
  "column",
  "subquery",
  "window",
  "lambda",
  "parameter",
  "variable",
] as const);

/** Whether an expression has one value for all rows. */
export const isConstant: (expr: Expr) => boolean = memoizedExpr(
  (expr) => !VARYING_KINDS.has(expr.kind) && !isUnknown(expr) && childrenOf(expr).every(isConstant),
);

/** Whether a cast between these types has no result for some value. */
export function castCanFail(from: Type, to: Type): boolean {
  if (widens(from, to)) return false;
  if (isText(to)) return !isText(from) && !(to.kind === "string" && isNumeric(from));
  if (to.kind === "fp64") return !isNumeric(from);
  const source = exactDigits(from);
  const target = exactDigits(to);
  // Rounding may carry into one more digit.
  return !(source && target && to.kind === "decimal" && source.whole < target.whole);
}

/**
 * Whether some rows make an expression raise an error. Such an expression is never evaluated on a row that the plan
 * would not have given it.
 */
export const mayFail: (expr: Expr) => boolean = anywhere(
  (expr) => {
    if (expr.kind === "subquery") return expr.test.kind === "scalar";
    // A map's keys must be distinct, and not NULL.
    if (expr.kind === "nested") return expr.type.kind === "map";
    const fails =
      expr.kind === "cast"
        ? expr.onFailure !== "RETURN_NULL" && castCanFail(expr.input.type, expr.type)
        : "traits" in expr && (expr.traits?.mayFail ?? true);
    return fails && !isSmallConstant(expr);
  },
  (rel) =>
    (rel.kind === "join" && rel.type.endsWith("SINGLE")) ||
    (rel.kind === "aggregate" && rel.measures.some(({ call }) => call.traits?.mayFail ?? true)),
).inExpr;

export const CHANGING_KINDS: readonly string[] = ["write", "update", "ddl"];

/** Whether a relation, or one below it, writes to a table. */
export const changesData: (rel: Rel) => boolean = memoized(
  (rel) =>
    CHANGING_KINDS.includes(rel.kind === "kept" ? rel.label : rel.kind) ||
    (rel.kind === "reference" ? changesData(rel.target.rel) : inputsOf(rel).some(changesData)),
);
