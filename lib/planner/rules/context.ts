import type { Column, Expr } from "../../plan/expr.js";
import type { Fragment, Rel } from "../../plan/rel.js";
import { mapInner, mapRel } from "../../plan/rel-walk.js";
import type { Estimator } from "../joins/estimate.js";
import { over, passFilters } from "../split/pass-filters.js";
import type { Support } from "../support/support.js";

/** A rule runs after fragments are placed, and pushes more work into them so that sources send fewer rows. */
export interface RuleContext {
  /** What the source of a fragment runs. */
  readonly supportOf: (fragment: Fragment) => Support;
  readonly newColumn: (expr: Expr) => Column;
}

/** The context in a negotiator, which also has size estimates. */
export interface FederatedContext extends RuleContext {
  readonly estimator: Estimator;
  /**
   * Adds key filters to this source's fragments whatever the sizes, and to no others, so that no two wait for each
   * other.
   */
  readonly alwaysByKeys?: string | undefined;
  /** Allows partial sums that might overflow. Whoever runs the plan must then be ready to plan again without them. */
  readonly triesWideSums?: boolean | undefined;
}

interface RuleAt<Stage extends string, Context> {
  /** Marks the relations that the rule adds, in explanations. */
  readonly name: string;
  readonly stage: Stage;
  apply(root: Rel, context: Context): Rel;
}

export type Rule =
  /** Changes nothing outside the fragments, so an executor and a producer use it too. */
  | RuleAt<"always", RuleContext>
  /** Changes the rest of the plan as well. Its result is kept only if it leaves no residual, and moves fewer bytes. */
  | RuleAt<"if-complete", FederatedContext>
  /** Runs once every relation has its source. */
  | RuleAt<"after-placement", FederatedContext>;

/** Rewrites the relations outside the fragments, parents first. */
export function rewriteResidual(root: Rel, rewrite: (rel: Rel) => Rel): Rel {
  const visit = (sent: Rel): Rel => {
    if (sent.kind === "fragment") return sent;
    const rel = rewrite(sent);
    return rel.kind === "fragment" ? rel : mapInner(rel, visit);
  };
  return visit(root);
}

/** The fragment with `body` instead of its own, if its source runs that. */
export const tryInside = ({ supportOf }: RuleContext, fragment: Fragment, body: Rel): Fragment | undefined =>
  supportOf(fragment).completes(body) ? { ...fragment, input: body, output: body.output } : undefined;

/** Follows a condition on `rel`'s rows down the tree, and calls `rewrite` on each fragment that it can be pushed to. */
export function mapReached(rel: Rel, condition: Expr, rewrite: (fragment: Fragment, condition: Expr) => Rel): Rel {
  if (!over(rel)(condition)) return rel;
  if (rel.kind === "fragment") return rewrite(rel, condition);
  const down = rel.kind === "filter" ? [[condition]] : passFilters(rel, [condition], () => false).down;
  return mapRel(rel, {
    input: (input, i) => (down[i] ?? []).reduce((below, passed) => mapReached(below, passed, rewrite), input),
  });
}
