import { extend, makeFilter, makeFragment, makeProject } from "../../plan/build.js";
import { isConstant, mayFail } from "../../plan/effects.js";
import type { Expr } from "../../plan/expr.js";
import type { Cross, Filter, Fragment, Join, Origin, Output, Project, Rel } from "../../plan/rel.js";
import { mapRel, mapSubqueries } from "../../plan/rel-walk.js";
import { sharedRewriter } from "../../plan/shared.js";
import { expressionsOf, hasWindow, inputsOf } from "../../plan/uses.js";
import { columnsIn } from "../joins/column-facts.js";
import type { Estimator } from "../joins/estimate.js";
import { groupBySize } from "../joins/group-by-size.js";
import { addNodes, groupJoins, localJoins } from "../joins/group-joins.js";
import { isInnerJoin, isProduct, isSelectiveLink } from "../joins/join-region.js";
import type { Support } from "../support/support.js";
import { over, partition, passFilters } from "./pass-filters.js";

/**
 * Cuts out the largest parts of a plan that one site can run. Going down, it pushes the conditions that the site can
 * evaluate towards their tables. Coming up, it merges a relation with its inputs' fragments if the site can run it.
 */
export class Placer {
  readonly #settledJoins = new WeakSet<Rel>();
  /** Joins that the site could run, and whose sides are cheaper to send apart. */
  readonly #keptApart = new WeakSet<Rel>();
  /** The ids of the columns that the relations so far read. Kept only for the estimator. */
  readonly #needed = new Set<number>();
  readonly #placeShared = sharedRewriter((target) => this.placeOutput(target));

  constructor(
    readonly support: Support,
    readonly estimator?: Estimator,
  ) {}

  placeOutput({ rel, columns }: Output): Rel {
    for (const { id } of columns) this.#needed.add(id);
    return this.#place(rel);
  }

  /** `conditions` are to be applied to `rel`'s rows. They run at the site and cannot fail. */
  #place(rel: Rel, conditions: readonly Expr[] = []): Rel {
    const { support } = this;
    const origin = { path: conditions[0]?.path ?? rel.path };
    if (rel.kind === "fragment" && (this.#isOwn(rel) || !support.runs(rel)))
      return this.#filter(origin, rel, conditions);
    const isApart = this.#keptApart.has(rel);
    if (!isApart && support.completes(rel)) {
      const whole = makeFilter(origin, rel, conditions);
      if (!isProduct(whole, isSelectiveLink)) return this.#cut(whole);
    }
    if (rel.kind === "reference") return this.#filter(origin, this.#placeShared(rel), conditions);
    if (rel.kind === "filter") return this.#placeFilter(rel, conditions);
    if (isInnerJoin(rel) && !this.#settledJoins.has(rel)) {
      const grouped = this.#grouped(rel, conditions);
      if (grouped) return this.#place(grouped);
    }
    const passage = passFilters(
      rel,
      conditions,
      (condition, side) => this.#isMovable(condition) && this.#reachesFragments(condition, side),
    );
    this.#noteNeeded([...expressionsOf(passage.rel), ...passage.above]);
    if ("inputs" in rel) for (const { id } of rel.inputs.flatMap(({ columns }) => columns)) this.#needed.add(id);
    const placed = mapRel(passage.rel, { input: (input, i) => this.#place(input, passage.down[i]) });
    if (placed.kind === "project") return this.#placeProject(placed, passage.above);
    const whole = isApart ? undefined : this.#absorb(placed, passage.above);
    return whole ?? this.#filter(origin, this.#leaveInResidual(placed), passage.above);
  }

  #noteNeeded(exprs: readonly Expr[]): void {
    if (this.estimator) for (const id of exprs.flatMap(columnsIn)) this.#needed.add(id);
  }

  /** The joins under `rel` in an order that suits the site, with the conditions applied. */
  #grouped(rel: Cross | Join, conditions: readonly Expr[]): Rel | undefined {
    const { support, estimator } = this;
    const joins = localJoins(rel, conditions, support, this.#settledJoins);
    if (joins === undefined) return undefined;
    const sized = estimator && groupBySize(joins, { support, estimator, needed: this.#needed });
    if (sized) addNodes(this.#keptApart, sized.rel, sized.groups);
    const grouped = estimator ? sized?.rel : groupJoins(joins);
    if (grouped) addNodes(this.#settledJoins, grouped, joins.leaves);
    return grouped;
  }

  #isOwn(rel: Rel): rel is Fragment {
    return rel.kind === "fragment" && rel.source === this.support.site.sourceId;
  }

  #cut(rel: Rel): Fragment {
    return makeFragment(rel, this.support.site.sourceId);
  }

  #isMovable(condition: Expr): boolean {
    return this.support.has("FILTER") && this.support.runsExpr(condition) && !mayFail(condition);
  }

  /**
   * Whether a pushed condition would end up inside fragments. A join's condition is moved only then: stuck halfway, it
   * would become a filter relation, which the producer may not support.
   */
  #reachesFragments(condition: Expr, rel: Rel): boolean {
    if (
      this.#isOwn(rel) ||
      (this.support.completes(rel) && !isProduct(makeFilter(rel, rel, [condition]), isSelectiveLink))
    )
      return true;
    if (rel.kind === "filter") return this.#reachesFragments(condition, rel.input);
    const { above, down } = passFilters(rel, [condition], () => false);
    return (
      above.length === 0 &&
      inputsOf(rel).every((input, i) => down[i]?.every((one) => this.#reachesFragments(one, input)))
    );
  }

  /** One fragment for a relation, its conditions and the fragments that are its inputs, if the site runs that. */
  #absorb(rel: Rel, conditions: readonly Expr[]): Fragment | undefined {
    const inputs = inputsOf(rel);
    if (inputs.length === 0 || !inputs.every((input) => this.#isOwn(input)) || !this.support.runsNode(rel))
      return undefined;
    const inlined = mapRel(rel, { input: (input) => (input as Fragment).input });
    const whole = makeFilter({ path: conditions[0]?.path ?? rel.path }, inlined, conditions);
    return this.support.completes(whole) && !(isInnerJoin(rel) && isProduct(whole, isSelectiveLink))
      ? this.#cut(whole)
      : undefined;
  }

  /** Leaves a relation in the residual, but still places fragments inside its subqueries. */
  #leaveInResidual(rel: Rel): Rel {
    return mapRel(rel, {
      expr: (expr) => mapSubqueries(expr, (inner) => this.placeOutput({ rel: inner, columns: inner.output })),
    });
  }

  /**
   * Pushes into a fragment the conditions that it can run. A condition that may fail never moves ahead of an earlier
   * one that stays.
   */
  #filter(origin: Origin, input: Rel, conditions: readonly Expr[]): Rel {
    if (conditions.length === 0) return input;
    let inOrder = true;
    const [pushed, left] = partition(conditions, (condition) => {
      const runs =
        this.#isOwn(input) && this.support.has("FILTER") && this.support.runsExpr(condition) && over(input)(condition);
      const fits = (): boolean =>
        this.support.hasRoomFor("FILTER", () => makeFilter(origin, (input as Fragment).input, [condition]));
      const goes = runs && fits() && (inOrder || !mayFail(condition));
      inOrder &&= goes;
      return goes;
    });
    const below = this.#isOwn(input) && pushed.length > 0 ? this.#cut(makeFilter(origin, input.input, pushed)) : input;
    return left.length === 0 ? below : this.#leaveInResidual(makeFilter(origin, below, left));
  }

  #placeFilter(rel: Filter, conditions: readonly Expr[]): Rel {
    // A filter that was sent as part of a join or a read can be written back there only if it stays in place.
    const mayBePart = rel.path.field === "post_join_filter" || inputsOf(rel.input).length === 0;
    const [moving, staying] = partition(
      rel.conditions,
      (condition) =>
        this.#isMovable(condition) &&
        over(rel.input)(condition) &&
        (!mayBePart || this.#reachesFragments(condition, rel.input)),
    );
    this.#noteNeeded(staying);
    return this.#filter(rel, this.#place(rel.input, [...moving, ...conditions]), staying);
  }

  /** The columns that the site can compute go into the fragment, and so may the conditions on them. */
  #placeProject(rel: Project, conditions: readonly Expr[]): Rel {
    const origin = { path: conditions[0]?.path ?? rel.path };
    const whole = this.#absorb(rel, conditions);
    if (whole) return whole;
    const { input } = rel;
    const divisible = this.support.has("PROJECT") && rel.form !== "window";
    if (!this.#isOwn(input) || !divisible) return this.#filter(origin, this.#leaveInResidual(rel), conditions);
    const [pushed, left] = partition(
      rel.computed,
      ({ expr }) => this.support.runsExpr(expr) && over(input)(expr) && !isConstant(expr),
    );
    const extended = extend({ path: rel.path }, input.input, pushed);
    if (!this.support.hasRoomFor("PROJECT", () => extended))
      return this.#filter(origin, this.#leaveInResidual(rel), conditions);
    const below = this.#cut(extended);
    const windows = left.some(({ expr }) => hasWindow(expr));
    const [early, late] = partition(conditions, (condition) => !windows && over(below)(condition));
    return this.#filter(
      origin,
      this.#leaveInResidual(makeProject(rel, this.#filter(origin, below, early), left, rel.output)),
      late,
    );
  }
}
