import { JOIN_SIDES, makeAggregate, makeProject } from "../../plan/build.js";
import { hasUnknownCall, mayFail } from "../../plan/effects.js";
import { type Column, columnRef, type Expr, isExpr } from "../../plan/expr.js";
import { childrenOf, memoized } from "../../plan/expr-walk.js";
import type { Aggregate, Cross, Join, Measure, Project, Rel, SetRel } from "../../plan/rel.js";
import { mapRel, substitute } from "../../plan/rel-walk.js";
import { hasLooseEquality, sameValues } from "../../plan/types.js";
import { expressionsOf, hasWindow, isLateral, provides, usedColumns } from "../../plan/uses.js";
import type { Estimator } from "../joins/estimate.js";
import { type FederatedContext, type Rule, type RuleContext, rewriteResidual, tryInside } from "./context.js";
import { twoPhase } from "./two-phase.js";

/** Grouping by a join key helps only if the other side is much smaller, which implies few distinct keys. */
const MIN_ROWS_PER_KEY = 4;

/** A partial aggregate on its way down. */
interface Partial {
  /** The columns that relations above read. Those that the input provides become the grouping keys. */
  readonly needed: ReadonlySet<number>;
  readonly measures: readonly Measure[];
}

const expressionsIn = ({ measures }: Pick<Partial, "measures">): Expr[] =>
  measures.flatMap(({ call, filter }) => [...call.args.filter(isExpr), ...(filter ? [filter] : [])]);

const alsoNeeding = (partial: Partial, exprs: readonly Expr[]): Partial => ({
  ...partial,
  needed: new Set([...partial.needed, ...usedColumns(exprs)]),
});

const replacing = (measures: readonly Measure[], mapping: ReadonlyMap<number, Expr>): Measure[] =>
  measures.map(({ column, call, filter }) => ({
    column,
    call: { ...call, args: call.args.map((arg) => (isExpr(arg) ? substitute(arg, mapping) : arg)) },
    filter: filter && substitute(filter, mapping),
  }));

class Descent {
  constructor(
    readonly whole: Aggregate,
    readonly context: RuleContext,
    readonly estimator: Estimator,
  ) {}

  /** `rel` with the needed columns and the partial measures, if those can be computed inside a fragment below it. */
  into(rel: Rel, partial: Partial): Rel | undefined {
    if (!provides(rel, usedColumns(expressionsIn(partial))) || expressionsOf(rel).some(hasUnknownCall))
      return undefined;
    if (rel.kind === "fragment") {
      const body = this.#over(rel.input, partial);
      return body && tryInside(this.context, rel, body);
    }
    if (rel.kind === "project") return this.#intoProject(rel, partial);
    if (rel.kind === "set") return this.#intoUnion(rel, partial);
    // Below a join or a filter, the measures see rows that the original plan would have removed first.
    if (expressionsIn(partial).some(mayFail)) return undefined;
    if (rel.kind === "join" || rel.kind === "cross") return this.#intoJoin(rel, partial);
    const input = rel.kind === "filter" ? this.into(rel.input, alsoNeeding(partial, rel.conditions)) : undefined;
    return input && mapRel(rel, { input: () => input });
  }

  #over(input: Rel, { needed, measures }: Partial): Rel | undefined {
    const { path } = this.whole;
    const keys = input.output
      .filter(({ id }) => needed.has(id))
      .map((column) => ({ column, expr: columnRef(column, path) }));
    // An aggregate without keys returns a row even for empty input, which would create a group that does not exist.
    if ((keys.length === 0 && this.whole.keys.length > 0) || keys.some(({ column }) => hasLooseEquality(column.type)))
      return undefined;
    return makeAggregate(
      { path, rule: partialAggregates.name },
      { input, keys, sets: [keys.map((_, i) => i)], measures, setIndex: undefined },
    );
  }

  #intoProject(rel: Project, partial: Partial): Rel | undefined {
    if (rel.computed.some(({ expr }) => hasWindow(expr))) return undefined;
    const kept = rel.computed.filter(({ column }) => partial.needed.has(column.id));
    const mapping = new Map(rel.computed.map(({ column, expr }) => [column.id, expr]));
    const { needed } = alsoNeeding(
      partial,
      kept.map(({ expr }) => expr),
    );
    const input = this.into(rel.input, { needed, measures: replacing(partial.measures, mapping) });
    return input && kept.length > 0
      ? makeProject(rel, input, kept, [...input.output, ...kept.map(({ column }) => column)])
      : input;
  }

  #intoJoin(rel: Join | Cross, partial: Partial): Rel | undefined {
    if (isLateral(rel)) return undefined;
    const below = alsoNeeding(partial, expressionsOf(rel));
    const sides = [rel.left, rel.right];
    for (const [i, side] of sides.entries()) {
      const isWorthwhile =
        this.estimator.unfilteredRows(side) >= MIN_ROWS_PER_KEY * this.estimator.unfilteredRows(sides[1 - i] as Rel);
      const grouped =
        isWorthwhile && (rel.kind === "cross" || JOIN_SIDES[rel.type][i] === "shown")
          ? this.into(side, below)
          : undefined;
      if (grouped) return mapRel(rel, { input: (input, j) => (j === i ? grouped : input) });
    }
    return undefined;
  }

  #intoUnion(rel: SetRel, { needed, measures }: Partial): Rel | undefined {
    const alike = rel.inputs.every(({ columns }) =>
      columns.every(({ type }, i) => sameValues(type, (rel.output[i] as Column).type)),
    );
    if (rel.operation !== "UNION_ALL" || !alike) return undefined;
    const keysOf = (columns: readonly Column[]): Column[] =>
      columns.filter((_, i) => needed.has((rel.output[i] as Column).id));
    let reachesSource = false;
    const inputs = rel.inputs.flatMap(({ rel: input, columns }) => {
      const mapping = new Map(rel.output.map(({ id }, i) => [id, columnRef(columns[i] as Column, rel.path)]));
      const own = replacing(measures, mapping).map((measure) => ({
        ...measure,
        column: this.context.newColumn(columnRef(measure.column, rel.path)),
      }));
      const partial = { needed: new Set(keysOf(columns).map(({ id }) => id)), measures: own };
      const atSource = this.into(input, partial);
      reachesSource ||= atSource !== undefined;
      const grouped = atSource ?? this.#over(input, partial);
      return grouped ? [{ rel: grouped, columns: [...keysOf(columns), ...own.map(({ column }) => column)] }] : [];
    });
    if (!reachesSource || inputs.length < rel.inputs.length) return undefined;
    return { ...rel, inputs, output: [...keysOf(rel.output), ...measures.map(({ column }) => column)] };
  }
}

/** Producers compute a measure's argument in a projection, and put that in another for each enclosing query. */
const MAX_FOLDED_PROJECTIONS = 4;
/** Folding copies an expression into each of its uses, so sizes multiply. */
const MAX_FOLDED_NODES = 1000;

const nodesIn: (expr: Expr) => number = memoized((expr) =>
  childrenOf(expr).reduce((sum, child) => sum + nodesIn(child), 1),
);

/** The aggregate with the projections below it folded into its keys and measures. */
function folded(rel: Aggregate, depth: number = MAX_FOLDED_PROJECTIONS): Aggregate {
  const { input } = rel;
  if (depth === 0 || input.kind !== "project") return rel;
  if (input.computed.some(({ expr }) => hasWindow(expr) || hasUnknownCall(expr))) return rel;
  const mapping = new Map(input.computed.map(({ column, expr }) => [column.id, expr]));
  const keys = rel.keys.map(({ column, expr }) => ({ column, expr: substitute(expr, mapping) }));
  const next = { ...rel, input: input.input, keys, measures: replacing(rel.measures, mapping) };
  return expressionsOf(next).some((expr) => nodesIn(expr) > MAX_FOLDED_NODES) ? rel : folded(next, depth - 1);
}

function largestJoined(rel: Rel, estimator: Estimator): Rel {
  if (rel.kind === "filter" || rel.kind === "project") return largestJoined(rel.input, estimator);
  if (rel.kind !== "join" && rel.kind !== "cross") return rel;
  return largestJoined(estimator.rows(rel.left) >= estimator.rows(rel.right) ? rel.left : rel.right, estimator);
}

/**
 * Pushes a partial aggregate into a fragment, so that the source sends one row per group. Aggregate sum(s.x) by p.c
 * over Fragment[s] ⋈ p on s.k = p.k → Aggregate sum(t) by p.c over Fragment[t := sum(s.x) by s.k] ⋈ p on s.k = p.k
 *
 * The partial aggregate groups by every column that is read above it, so all rows of a group are filtered and joined
 * alike, and a partial row that is joined three times counts three times. An average is sent as a sum and a count, and
 * counts are merged with `sum0`.
 *
 * It would be wrong for DISTINCT, for the null-padded side of an outer join, and for measures that read both sides,
 * except sums that can be factored. The merge needs functions that the producer may lack, so the rule applies only to
 * plans that leave no residual.
 */
function pushPartialAggregates(root: Rel, context: FederatedContext): Rel {
  const { estimator } = context;
  const pushed = (rel: Aggregate, large?: Rel): Rel | undefined => {
    const phases = twoPhase(rel, context, large);
    if (phases === undefined) return undefined;
    const above = [...rel.keys.map(({ expr }) => expr), ...expressionsIn({ measures: phases.merges })];
    if (above.some(hasUnknownCall)) return undefined;
    const partial = { needed: usedColumns(above), measures: phases.partials };
    const input = new Descent(rel, context, estimator).into(rel.input, partial);
    return input && phases.merge(input);
  };
  const factored = (rel: Aggregate): Rel | undefined => pushed(rel, largestJoined(rel.input, estimator));
  return rewriteResidual(root, (rel) =>
    rel.kind !== "aggregate" || rel.rule !== undefined ? rel : (pushed(rel) ?? factored(folded(rel)) ?? rel),
  );
}

export const partialAggregates: Rule = {
  name: "partial-aggregate",
  stage: "if-complete",
  apply: pushPartialAggregates,
};
