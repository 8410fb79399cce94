import { allOf } from "../../functions/standard/boolean.js";
import { mayFail } from "../../plan/effects.js";
import type { Column, Expr } from "../../plan/expr.js";
import { isEquality } from "../../plan/join-keys.js";
import type { Join, Rel } from "../../plan/rel.js";
import { simpleType } from "../../plan/types.js";
import { hasColumn, isLateral, provides, usedColumns } from "../../plan/uses.js";
import { JOIN_ORDER } from "../../planner/joins/order-joins.js";
import { type Compilation, columnList, columnName, selectList } from "./compilation.js";
import { compileExpr, operandOf } from "./expressions.js";
import { conjunction, filterInPlace, inTurn, openConditions } from "./filter.js";
import { compileFrom } from "./relations.js";
import { reductionFilter, semiJoinReduction } from "./semi-join-reduction.js";
import { compareWithAny, holdsForAny } from "./subqueries.js";

/** A join with its preserved side first, so that RIGHT joins compile like LEFT ones. */
interface Sides {
  readonly rel: Join;
  readonly kept: Rel;
  readonly other: Rel;
  /** The two as items of a FROM clause. */
  readonly left: string;
  readonly right: string;
}

function openConditionsOf({ conditions, left, right }: Join): [open: Expr[], hidden: Expr[]] {
  const connects = (condition: Expr): boolean => {
    const used = [...usedColumns([condition])];
    return [left, right].every((side) => used.some((id) => hasColumn(side, id)));
  };
  const connected = conditions.some((condition) => !mayFail(condition) && connects(condition));
  return openConditions(conditions, (condition) => !connected && connects(condition));
}

/**
 * The join condition. Open conditions are also listed outside the pinned part, so that the engine can find join keys.
 */
function matching(c: Compilation, rel: Join): string {
  const [open, hidden] = openConditionsOf(rel);
  const guarded = rel.conditions.slice(0, rel.conditions.indexOf(hidden.at(-1) as Expr) + 1);
  return hidden.length > 0 ? `${conjunction(c, open)} AND ${c.flavor.pin(inTurn(c, guarded))}` : conjunction(c, open);
}

/** The operands of an equality between the two sides, with the preserved side's first. */
function keyPair(condition: Expr, other: Rel): [kept: Expr, other: Expr] | undefined {
  if (!isEquality(condition)) return undefined;
  const [a, b] = condition.args as [Expr, Expr];
  const avoids = (expr: Expr): boolean => ![...usedColumns([expr])].some((id) => hasColumn(other, id));
  const reads = (expr: Expr): boolean => provides(other, usedColumns([expr]));
  if (avoids(a) && reads(b)) return [a, b];
  return avoids(b) && reads(a) ? [b, a] : undefined;
}

/** The first two forms can be hash joins. The last compares every pair. */
function markOf(c: Compilation, { rel, other, right }: Sides): string {
  const { conditions } = rel;
  if (conditions.every(({ type }) => !type.nullable)) {
    return `EXISTS (SELECT 1 FROM ${right} WHERE ${matching(c, rel)})`;
  }
  const pairs = conditions.map((condition) => keyPair(condition, other)).filter((pair) => pair !== undefined);
  if (pairs.length < conditions.length || conditions.some(mayFail))
    return holdsForAny(c, compileExpr(c, allOf(conditions)), right);
  const side = (index: 0 | 1) => pairs.map((pair) => operandOf(c, pair[index]));
  return compareWithAny(c, side(0), "=", side(1), right);
}

/** A left join that numbers its left rows, and fails if one comes out twice. */
function compileSingle(c: Compilation, { rel, kept, left, right }: Sides): string {
  const row = c.newName();
  const matches = c.newName();
  const names = (columns: readonly Column[], extra: string): string => [...columns.map(columnName), extra].join(", ");
  const numbered = c.from(`SELECT ${names(kept.output, `row_number() OVER () AS ${row}`)} FROM ${left}`);
  const joined = `${numbered} LEFT JOIN ${right} ON ${matching(c, rel)}`;
  const counted = c.from(
    `SELECT ${names(rel.output, `count(*) OVER (PARTITION BY ${row}) AS ${matches}`)} FROM ${joined}`,
  );
  const problem = "a row has more than one match in a single join";
  const remedy = "make the other side's keys unique, or use an outer join";
  const failure = c.fail(rel.path, { code: "out_of_range", problem, remedy }, simpleType("bool"));
  return `SELECT ${columnList(rel.output)} FROM ${counted} WHERE CASE WHEN ${matches} > 1 THEN ${failure} ELSE true END`;
}

/** The two sides as items of a FROM clause. */
function compileSides(c: Compilation, rel: Join, kept: Rel, other: Rel): [string, string] {
  const reduction = semiJoinReduction(c, rel);
  if (reduction === undefined) return [compileFrom(c, kept), compileFrom(c, other)];
  const table = c.materialize(`SELECT * FROM ${compileFrom(c, reduction.smallSide)}`);
  c.semiJoinReduction.set(reduction.aggregate, reductionFilter(reduction, table));
  return reduction.smallSide === kept ? [table, compileFrom(c, other)] : [compileFrom(c, kept), table];
}

/** Keeps a join that Ferry has ordered in its place. */
function fencedSelect(c: Compilation, rel: Join, left: string): string | undefined {
  const { orderFence } = c.flavor;
  if (orderFence === undefined || rel.rule !== JOIN_ORDER) return undefined;
  return `SELECT ${columnList(rel.output)}, ${orderFence} AS ${c.newName()} FROM ${left}`;
}

export function compileJoin(c: Compilation, rel: Join): string {
  const [kept, other] = rel.type.startsWith("RIGHT") ? [rel.right, rel.left] : [rel.left, rel.right];
  const [left, right] = compileSides(c, rel, kept, other);
  const joined = isLateral(rel) ? `LATERAL ${right}` : right;
  const sides = { rel, kept, other, left, right };
  const select = `SELECT ${columnList(rel.output)} FROM ${left}`;
  const on = (): string => matching(c, rel);
  switch (rel.type) {
    case "INNER": {
      const [open, hidden] = openConditionsOf(rel);
      const query = `${fencedSelect(c, rel, left) ?? select} JOIN ${joined} ON ${conjunction(c, open)}`;
      return hidden.length > 0 ? filterInPlace(c, c.from(query), hidden, rel.output) : query;
    }
    case "OUTER":
      return `${select} FULL JOIN ${right} ON ${on()}`;
    case "LEFT":
    case "RIGHT":
      return `${select} LEFT JOIN ${joined} ON ${on()}`;
    case "LEFT_SEMI":
    case "RIGHT_SEMI":
    case "LEFT_ANTI":
    case "RIGHT_ANTI": {
      const anti = rel.type.endsWith("ANTI");
      return c.flavor.semiJoins && !isLateral(rel)
        ? `${select} ${anti ? "ANTI" : "SEMI"} JOIN ${right} ON ${on()}`
        : `${select} WHERE ${anti ? "NOT " : ""}EXISTS (SELECT 1 FROM ${right} WHERE ${on()})`;
    }
    case "LEFT_SINGLE":
    case "RIGHT_SINGLE":
      return compileSingle(c, { ...sides, right: joined });
    case "LEFT_MARK":
    case "RIGHT_MARK": {
      const mark = `${markOf(c, sides)} AS ${columnName(rel.mark as Column)}`;
      return `SELECT ${selectList([...kept.output.map(columnName), mark])} FROM ${left}`;
    }
  }
}
