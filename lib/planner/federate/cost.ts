// What a placement costs, in bytes that move.
import type { Fragment, Rel } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import { expressionsOf, isLateral, outerColumns, subqueriesIn } from "../../plan/uses.js";
import type { Estimator } from "../joins/estimate.js";

/** A byte that goes into a statement is also printed, parsed and planned. */
const INLINE_WEIGHT = 4;
/** An aggregate that a rule adds is work too: each row that it reads counts as this many bytes. */
const GROUPED_ROW_BYTES = 1;
/** An engine that has the whole join skips rows by the other sides' conditions, and one that sends a part cannot. */
const UNSKIPPED_ROW_BYTES = 0.1;

export interface CostContext {
  readonly estimator: Estimator;
  /** The most bytes of inputs that a source takes inside its statement. Undefined for one that stores them. */
  readonly inputLimitOf: (source: string) => number | undefined;
}

/** Calls `visit` on the relations of a fragment's body, and on the fragments that it reads. */
const visitBody = ({ input }: Fragment, visit: (rel: Rel) => void): void =>
  visitShared([input], (rel) => {
    visit(rel);
    return rel.kind !== "fragment";
  });

/** Infinite if the source cannot take its inputs, or would run a subquery for each row, which no index of an input serves. */
function inlineCost(fragment: Fragment, limit: number, estimator: Estimator): number {
  let bytes: number | undefined;
  let loops = false;
  visitBody(fragment, (rel) => {
    if (rel.kind === "fragment") bytes = (bytes ?? 0) + estimator.bytes(rel);
    loops ||= isLateral(rel) || subqueriesIn(expressionsOf(rel)).some((inner) => outerColumns(inner).size > 0);
  });
  if (bytes === undefined) return 0;
  return bytes > limit || loops ? Number.POSITIVE_INFINITY : (INLINE_WEIGHT - 1) * bytes;
}

/** No condition passes a fetch, so the rows below one do not count. */
function rowsRead({ input }: Fragment, estimator: Estimator): number {
  let rows = 0;
  visitShared([input], (rel) => {
    if (rel.kind === "read") rows += estimator.rows(rel);
    return rel.kind !== "fragment" && rel.kind !== "fetch";
  });
  return rows;
}

/** The bytes of all fragments but the `results`, which reach the caller in any placement. */
export function costOf(
  rels: readonly Rel[],
  results: readonly Rel[],
  { estimator, inputLimitOf }: CostContext,
): number {
  let cost = 0;
  visitShared(rels, (rel) => {
    if (rel.kind === "aggregate" && rel.rule !== undefined) cost += GROUPED_ROW_BYTES * estimator.rows(rel.input);
    if (rel.kind !== "fragment") return true;
    if (!results.includes(rel)) cost += estimator.bytes(rel) + UNSKIPPED_ROW_BYTES * rowsRead(rel, estimator);
    const limit = inputLimitOf(rel.source);
    if (limit !== undefined) cost += inlineCost(rel, limit, estimator);
    return true;
  });
  return cost;
}
