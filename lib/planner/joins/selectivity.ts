// The share of rows that conditions keep.

import { isOperation, operationOf } from "../../functions/traits.js";
import { isConstant } from "../../plan/effects.js";
import { type Column, type Expr, type Literal, valuesAmong } from "../../plan/expr.js";
import { type ColumnFacts, columnsIn, isDiscrete, type PlanFacts, uncast } from "./column-facts.js";

/** Where no statistic tells. A bound on a measure mostly asks for the few groups that stand out. */
export const KEEPS = { equal: 0.1, range: 1 / 3, measureRange: 0.02, other: 0.5 } as const;
/** Statistics age, so a range that they show to be empty still keeps this much. */
const KEEPS_AT_LEAST = 1e-4;
const DAY_SECONDS = 86_400;
const MONTH_DAYS = 30.44;

export interface Selectivity {
  readonly share: number;
  /** By column id, the share of a column's values that the conditions on it alone keep. */
  readonly byColumn: ReadonlyMap<number, number>;
}

function literalNumber({ value, type }: Literal): number {
  if (value !== null && typeof value === "object" && "months" in value)
    return MONTH_DAYS * Number(value.months) + Number(value.days) + Number(value.seconds) / DAY_SECONDS;
  if (typeof value === "string")
    return /^\d{4}-\d\d-\d\d/.test(value) ? Date.parse(value.slice(0, 10)) / 1000 / DAY_SECONDS : Number(value);
  if (typeof value !== "bigint") return typeof value === "number" ? value : Number.NaN;
  if (type.kind === "decimal") return Number(value) / 10 ** type.scale;
  return "precision" in type ? Number(value) / 10 ** type.precision / DAY_SECONDS : Number(value);
}

/** About the value of a constant, in the units of `ColumnStatistics`, or NaN. */
function numberOf(given: Expr): number {
  const expr = uncast(given);
  if (expr.kind === "literal") return literalNumber(expr);
  if (expr.kind !== "call") return Number.NaN;
  const [a = Number.NaN, b = Number.NaN] = valuesAmong(expr.args).map(numberOf);
  if (expr.fn.name.startsWith("add:")) return a + b;
  return expr.fn.name.startsWith("subtract:") ? a - b : Number.NaN;
}

function columnOf(expr: Expr | undefined): Column | undefined {
  const plain = expr && uncast(expr);
  return plain?.kind === "column" ? plain.column : undefined;
}

/** The distance between neighbouring values of a column. */
function stepOf({ type }: Column, { range, distinct }: ColumnFacts): number {
  if (range && distinct && distinct > 1) return (range[1] - range[0]) / (distinct - 1);
  return isDiscrete(type) ? 1 : 0;
}

interface Interval {
  readonly column: Column;
  readonly from: number;
  readonly to: number;
}

/** The values that a comparison with constants keeps of a column whose range is known. */
function intervalOf(condition: Expr, facts: PlanFacts): Interval | undefined {
  if (condition.kind !== "call" || !isOperation(condition, "lt", "lte", "gt", "gte", "between")) return undefined;
  const args = valuesAmong(condition.args);
  const isSwapped = args.length === 2 && columnOf(args[0]) === undefined;
  const [subject, ...bounds] = isSwapped ? args.toReversed() : args;
  const column = columnOf(subject);
  const [first = Number.NaN, second = first] = bounds.map(numberOf);
  if (!column || !facts.of(column.id).range || Number.isNaN(first + second)) return undefined;
  if (bounds.length === 2) return { column, from: first, to: second };
  const margin = isOperation(condition, "lt", "gt") ? stepOf(column, facts.of(column.id)) : 0;
  return isOperation(condition, "lt", "lte") !== isSwapped
    ? { column, from: Number.NEGATIVE_INFINITY, to: first - margin }
    : { column, from: first + margin, to: Number.POSITIVE_INFINITY };
}

function intervalShare({ column, from, to }: Interval, facts: ColumnFacts): number {
  const [least, greatest] = facts.range ?? [from, to];
  const step = stepOf(column, facts) || Number.MIN_VALUE;
  const share = (Math.min(to, greatest) - Math.max(from, least) + step) / (greatest - least + step);
  return Number.isNaN(share) ? KEEPS.range : Math.max(KEEPS_AT_LEAST, share) * (1 - (facts.nullShare ?? 0));
}

/** The share of rows in which an expression has one of `count` given values. */
function equalShare(subject: Expr | undefined, count: number, facts: PlanFacts): number {
  const column = columnOf(subject);
  const values = column && facts.values(column);
  if (column === undefined || values === undefined) return Math.min(KEEPS.other, KEEPS.equal * count);
  return Math.min(1, count / values) * (1 - (facts.of(column.id).nullShare ?? 0));
}

function nullShareOf(subject: Expr | undefined, facts: PlanFacts): number {
  const column = columnOf(subject);
  return (column && facts.of(column.id).nullShare) ?? KEEPS.equal;
}

function shareOf(condition: Expr, facts: PlanFacts): number {
  if (condition.kind === "literal") return condition.value === true ? 1 : 0;
  if (condition.kind === "in_list") return equalShare(condition.values[0], condition.rows.length, facts);
  if (condition.kind !== "call") return KEEPS.other;
  const args = valuesAmong(condition.args);
  const equal = (): number =>
    args.some(isConstant)
      ? equalShare(
          args.find((arg) => !isConstant(arg)),
          1,
          facts,
        )
      : KEEPS.equal;
  switch (operationOf(condition)) {
    case "and":
      return selectivityOf(args, facts).share;
    case "or":
      return 1 - args.reduce((none, arg) => none * (1 - selectivityOf([arg], facts).share), 1);
    case "not":
      return Math.max(KEEPS_AT_LEAST, 1 - selectivityOf(args, facts).share);
    case "equal":
    case "is_not_distinct_from":
      return equal();
    case "not_equal":
    case "is_distinct_from":
      return Math.max(KEEPS_AT_LEAST, 1 - equal());
    // An outer join adds NULLs that no statistic shows.
    case "is_null":
      return Math.max(KEEPS.equal, nullShareOf(args[0], facts));
    case "is_not_null":
      return Math.max(KEEPS_AT_LEAST, 1 - nullShareOf(args[0], facts));
    default: {
      if (!isOperation(condition, "lt", "lte", "gt", "gte", "between", "like")) return KEEPS.other;
      const [subject, other] = args.filter((arg) => !isConstant(arg)).map(columnOf);
      return subject && !other && facts.of(subject.id).isMeasure ? KEEPS.measureRange : KEEPS.range;
    }
  }
}

/** Conditions count as independent, except the bounds on one column. */
export function selectivityOf(conditions: readonly Expr[], facts: PlanFacts): Selectivity {
  const intervals = new Map<number, Interval>();
  const byColumn = new Map<number, number>();
  let share = 1;
  const keep = (kept: number, id: number | undefined): void => {
    share *= kept;
    if (id !== undefined) byColumn.set(id, (byColumn.get(id) ?? 1) * kept);
  };
  for (const condition of conditions) {
    const interval = intervalOf(condition, facts);
    if (interval) {
      const { from, to, column } = intervals.get(interval.column.id) ?? interval;
      intervals.set(column.id, { column, from: Math.max(from, interval.from), to: Math.min(to, interval.to) });
      continue;
    }
    // The parts of AND and OR come here too, and finding their columns at every level would take quadratic time.
    const [id, other] = isOperation(condition, "and", "or") ? [] : columnsIn(condition);
    keep(shareOf(condition, facts), other === undefined && !isOperation(condition, "is_not_null") ? id : undefined);
  }
  for (const [id, interval] of intervals) keep(intervalShare(interval, facts.of(id)), id);
  return { share, byColumn };
}
