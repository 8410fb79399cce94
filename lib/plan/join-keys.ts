import type { Call, Expr } from "./expr.js";
import type { Join, Rel } from "./rel.js";
import { provides } from "./uses.js";

/** A condition that compares a field of a join's left input with one of its right. */
export interface JoinKey {
  readonly left: Expr;
  readonly right: Expr;
  readonly comparison: Call;
  /** The comparison is `equal`, and a NULL on either side matches too. */
  readonly nullMatches: boolean;
}

const isFieldOf = (side: Rel, expr: Expr): boolean =>
  expr.kind === "access" ? isFieldOf(side, expr.input) : expr.kind === "column" && provides(side, [expr.column.id]);

const COMPARISON = "extension:io.substrait:functions_comparison";

const isKnown = (expr: Expr, signature: string): expr is Call =>
  expr.kind === "call" && expr.traits !== undefined && expr.fn.extension === COMPARISON && expr.fn.name === signature;

/** Whether an expression is the standard `equal`. */
export const isEquality = (expr: Expr): expr is Call => isKnown(expr, "equal:any_any");

export function joinKeyOf(join: Join, condition: Expr): JoinKey | undefined {
  const inner = isKnown(condition, "is_not_false:bool") ? (condition.args[0] as Expr) : undefined;
  const nullMatches = inner !== undefined && isEquality(inner);
  const comparison = nullMatches ? (inner as Expr) : condition;
  if (comparison.kind !== "call" || comparison.args.length !== 2 || comparison.options.length > 0) return undefined;
  const [left, right] = comparison.args as [Expr, Expr];
  return isFieldOf(join.left, left) && isFieldOf(join.right, right)
    ? { left, right, comparison, nullMatches }
    : undefined;
}
