import type { A_Expr, Node } from "libpg-query";
import { hasVolatileCall } from "../../plan/effects.js";
import type { Expr } from "../../plan/expr.js";
import { againstArray } from "../binder/arrays.js";
import {
  between,
  type ComparisonOperator,
  compare,
  compareRows,
  connect,
  inList,
  isComparison,
  not,
  nullIf,
} from "../binder/logic.js";
import { mistake } from "../binder/mistakes.js";
import type { Operand } from "../binder/operand.js";
import { binary, unary } from "../binder/operators.js";
import { rowSubquery } from "../binder/subqueries.js";
import { like } from "../binder/text.js";
import { as, builtInName, itemsOf } from "./ast.js";
import { bindCall } from "./bind-call.js";
import { exactOperation } from "./exact-numerics.js";
import { bind, bindRow } from "./expressions.js";
import { queryIn } from "./parse.js";
import { bindQuery } from "./query.js";
import { inside, type Scope } from "./scope.js";

function bindComparison(
  operator: ComparisonOperator,
  left: Node | undefined,
  right: Node | undefined,
  scope: Scope,
): Expr {
  const { subLinkType, subselect } = as("SubLink", right) ?? {};
  const isRowSubquery = subLinkType === "EXPR_SUBLINK";
  if (!as("RowExpr", left) || !(as("RowExpr", right) || isRowSubquery))
    return compare(operator, bind(left, scope), bind(right, scope));
  const a = bindRow(left, scope);
  const b = isRowSubquery ? rowSubquery(bindQuery(queryIn(subselect), inside(scope))) : bindRow(right, scope);
  if (a.length === b.length && a.length > 0) return compareRows(operator, a, b);
  throw mistake(`rows of ${a.length} and ${b.length} values cannot be compared`, "give both the same number");
}

const LIKE = /^!?~~\*?$/;

function applyLike(operator: string, value: Operand, pattern: Operand, mark?: Operand): Expr {
  const matches = like(value, pattern, { ignoreCase: operator.endsWith("*"), escape: mark });
  return operator.startsWith("!") ? not(matches) : matches;
}

function bindLike(operator: string, { lexpr, rexpr }: A_Expr, scope: Scope): Expr {
  const escaping = as("FuncCall", rexpr);
  const [pattern, mark] = builtInName(escaping?.funcname) === "like_escape" ? (escaping?.args ?? []) : [rexpr];
  return applyLike(operator, bind(lexpr, scope), bind(pattern, scope), mark && bind(mark, scope));
}

function bindIn({ lexpr, rexpr }: A_Expr, scope: Scope): Expr {
  const items = itemsOf(rexpr);
  if (as("RowExpr", lexpr))
    return connect(
      "or",
      items.map((item) => bindComparison("=", lexpr, item, scope)),
    );
  return inList(
    bind(lexpr, scope),
    items.map((item) => bind(item, scope)),
  );
}

function bindAgainstArray(operator: string, { kind, lexpr, rexpr }: A_Expr, scope: Scope): Expr {
  const quantifier = kind === "AEXPR_OP_ANY" ? "any" : "all";
  const apply = LIKE.test(operator) ? applyLike : binary;
  return againstArray(bind(lexpr, scope), bind(rexpr, scope), { operator, quantifier, apply });
}

type Use = () => Operand;

/** PostgreSQL computes an operand of BETWEEN for each comparison, so `random()` draws anew in each. */
function eachUse(node: Node | undefined, scope: Scope): Use {
  const first = bind(node, scope);
  if (first.kind === "untyped" || !hasVolatileCall(first)) return () => first;
  const unused = [first];
  return () => unused.pop() ?? bind(node, scope);
}

function bindBetween({ kind = "AEXPR_BETWEEN", lexpr, rexpr }: A_Expr, scope: Scope): Expr {
  const [value, low, high] = [lexpr, ...itemsOf(rexpr)].map((node) => eachUse(node, scope)) as [Use, Use, Use];
  const inRange = (from: Use, to: Use): Expr => between(value(), from(), to(), value());
  const within = kind.endsWith("_SYM") ? connect("or", [inRange(low, high), inRange(high, low)]) : inRange(low, high);
  return kind.includes("_NOT_") ? not(within) : within;
}

function bindBinary(operator: string, { lexpr, rexpr }: A_Expr, scope: Scope): Expr {
  const value = binary(operator, bind(lexpr, scope), bind(rexpr, scope));
  return scope.isForEngine ? value : exactOperation(operator, value);
}

export function bindOperator(node: A_Expr, scope: Scope): Expr {
  const { kind = "AEXPR_OP", lexpr, rexpr } = node;
  const operator = builtInName(node.name);
  switch (kind) {
    case "AEXPR_OP":
    case "AEXPR_LIKE":
    case "AEXPR_ILIKE":
      if (lexpr === undefined) return unary(operator, bind(rexpr, scope));
      if (LIKE.test(operator)) return bindLike(operator, node, scope);
      if (isComparison(operator)) return bindComparison(operator, lexpr, rexpr, scope);
      if (operator === "^")
        return bindCall({ funcname: [{ String: { sval: "power" } }], args: [lexpr, rexpr as Node] }, scope);
      return bindBinary(operator, node, scope);
    case "AEXPR_DISTINCT":
      return bindComparison("IS DISTINCT FROM", lexpr, rexpr, scope);
    case "AEXPR_NOT_DISTINCT":
      return bindComparison("IS NOT DISTINCT FROM", lexpr, rexpr, scope);
    case "AEXPR_NULLIF":
      return nullIf(bind(lexpr, scope), bind(rexpr, scope));
    case "AEXPR_IN":
      return operator === "=" ? bindIn(node, scope) : not(bindIn(node, scope));
    case "AEXPR_OP_ANY":
    case "AEXPR_OP_ALL":
      return bindAgainstArray(operator, node, scope);
    case "AEXPR_BETWEEN":
    case "AEXPR_NOT_BETWEEN":
    case "AEXPR_BETWEEN_SYM":
    case "AEXPR_NOT_BETWEEN_SYM":
      return bindBetween(node, scope);
    case "AEXPR_SIMILAR":
      // The parser has made the right side a call that gives the regular expression.
      return bindBinary(operator, node, scope);
  }
}
