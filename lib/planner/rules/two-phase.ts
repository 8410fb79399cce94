// Splits an aggregate into a partial phase and a merging phase.

import { baseName } from "../../functions/definition.js";
import { decompose } from "../../functions/phases.js";
import { DECIMAL } from "../../functions/standard/decimal.js";
import { traitsOf } from "../../functions/traits.js";
import { makeAggregate, makeProject } from "../../plan/build.js";
import { type Aggregation, castTo, columnRef, type Expr, isExpr, literal } from "../../plan/expr.js";
import type { Aggregate, Measure, Rel, Root } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import { decimalType, INTEGER_DIGITS, sameValues } from "../../plan/types.js";
import type { FederatedContext } from "./context.js";
import { factorSum, raisesOnOverflow } from "./factored-sums.js";

/** Leaves 12 of a decimal's 38 digits free, enough to add up 10^12 rows. */
const MAX_SAFE_DIGITS = 26;
/** A product of two prices has about 31 digits. Only a million values near the type's limit overflow such a sum. */
const MAX_WIDE_DIGITS = 32;

const isWide = ({ type }: Expr): boolean =>
  type.kind === "decimal" && type.precision > MAX_SAFE_DIGITS && type.precision <= MAX_WIDE_DIGITS;

/** Whether a rule has added a sum that might overflow where the plan's own would not. */
export function hasWideSum(roots: readonly Root[]): boolean {
  let found = false;
  visitShared(
    roots.map(({ rel }) => rel),
    (rel) => {
      const measures = rel.kind === "aggregate" && rel.rule !== undefined ? rel.measures : [];
      found ||= measures.some(({ call }) => traitsOf(call).addsUp && call.args.filter(isExpr).some(isWide));
      return !found;
    },
  );
  return found;
}

/**
 * The same call in a form whose partial sums do not overflow, since those may hold rows that a join then drops. With
 * `triesWideSums`, they need only be very unlikely to.
 */
function overflowFree(call: Aggregation, triesWideSums = false): Aggregation | undefined {
  const { isMergeable, addsUp } = traitsOf(call);
  if (!isMergeable || call.distinct || call.phase !== "INITIAL_TO_RESULT") return undefined;
  const name = baseName(call.fn.name);
  const [arg] = call.args.filter(isExpr);
  if (!raisesOnOverflow(call)) return undefined;
  const plain = { ...call, options: [] };
  if (arg === undefined || !addsUp) return plain;
  // No wider type takes a sum of unsigned integers.
  if (arg.type.alias) return undefined;
  if (triesWideSums && isWide(arg)) return call;
  if (arg.type.kind === "decimal") return arg.type.precision <= MAX_SAFE_DIGITS ? plain : undefined;
  if (arg.type.kind !== "i64") return plain;
  // An average of integers is truncated, and one of decimals rounded.
  if (name === "avg") return undefined;
  return {
    ...plain,
    fn: { extension: DECIMAL, name: `${name}:dec` },
    args: [castTo(arg, decimalType(INTEGER_DIGITS.i64, 0))],
  };
}

export interface TwoPhase {
  readonly partials: readonly Measure[];
  /** The measures of the merging phase. They may read other columns besides those of `partials`. */
  readonly merges: readonly Measure[];
  /**
   * Builds the merging phase over an input that has the key columns and the `partials`. Its output is the original
   * aggregate's.
   */
  readonly merge: (input: Rel) => Rel;
}

/** With a `large` side, sums that also read other columns are factored, so that the partials read that side alone. */
export function twoPhase(rel: Aggregate, context: FederatedContext, large?: Rel): TwoPhase | undefined {
  const { newColumn, triesWideSums } = context;
  const { path } = rel;
  const partials: Measure[] = [];
  const merges: Measure[] = [];
  const add = (list: Measure[], call: Aggregation, filter?: Expr): Expr => {
    const column = newColumn(literal(null, call.type, path));
    list.push({ column, call, filter });
    return columnRef(column, call.path);
  };
  const inPhases = ({ column, call: whole, filter }: Measure): Expr | undefined => {
    const call = overflowFree(whole, triesWideSums);
    const first = call && decompose({ ...call, phase: "INITIAL_TO_INTERMEDIATE" });
    if (call === undefined || first === undefined) return undefined;
    const intermediate = first.finish(first.parts.map((part) => add(partials, part, filter)));
    const last = decompose({ ...call, args: [intermediate], phase: "INTERMEDIATE_TO_RESULT" }, column.type);
    return last?.finish(last.parts.map((part) => add(merges, part)));
  };
  const factored = ({ call, filter }: Measure): Expr | undefined => {
    const sum = large && factorSum(call, large);
    if (!sum?.parts.every((part) => overflowFree(part))) return undefined;
    return add(merges, sum.total(sum.parts.map((part) => add(partials, part, filter))));
  };
  const computed = rel.measures.map((measure) => {
    const { column } = measure;
    const value = factored(measure) ?? inPhases(measure);
    const fits = value && sameValues(value.type, column.type) && value.type.nullable === column.type.nullable;
    return value && { column, expr: fits ? value : { ...castTo(value, column.type), type: column.type } };
  });
  const finished = computed.filter((item) => item !== undefined);
  if (finished.length < computed.length) return undefined;
  return {
    partials,
    merges,
    merge(input) {
      const merged = makeAggregate({ path, rule: "partial-aggregate" }, { ...rel, input, measures: merges });
      return finished.length > 0 ? makeProject({ path }, merged, finished, rel.output) : merged;
    },
  };
}
