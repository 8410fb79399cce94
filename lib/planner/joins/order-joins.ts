import { makeFilter } from "../../plan/build.js";
import { mayFail } from "../../plan/effects.js";
import type { Expr } from "../../plan/expr.js";
import type { Cross, Join, Rel } from "../../plan/rel.js";
import { mapInner, mapRel, mapSubqueries } from "../../plan/rel-walk.js";
import { outerColumns, subqueriesOf } from "../../plan/uses.js";
import { columnsIn } from "./column-facts.js";
import type { Estimator } from "./estimate.js";
import { type JoinTree, MAX_ORDERED_LEAVES } from "./join-graph.js";
import { allSafe, connectedGroups, isInnerJoin, joinParts, type Link, type Part, regionOf } from "./join-region.js";

/** The `rule` of a join whose place the engine need not reconsider. */
export const JOIN_ORDER = "join-order";

export interface TreeOptions {
  /** The relation of a tree that is not to be taken apart. */
  readonly partOf: (tree: JoinTree) => Part | undefined;
  /** As for `joinParts`. */
  readonly links: Set<Link>;
  readonly like: Cross | Join;
  /** Puts the smaller side of each join on the right, of which an engine without statistics builds its hash table. */
  readonly smallerRight?: boolean;
}

export function buildJoins(tree: JoinTree, options: TreeOptions): Part {
  const part = options.partOf(tree);
  if (part) return part;
  const sides = options.smallerRight ? tree.sides?.toSorted((a, b) => b.rows - a.rows) : tree.sides;
  const parts = (sides ?? []).map((side) => buildJoins(side, options));
  return joinParts(parts, options.links, options.like);
}

/** An engine may take references to an outer row only in a filter above all joins. */
const mustStayAbove = ({ condition, leaves }: Link, outer: ReadonlySet<number>): boolean =>
  leaves.length === 0 ||
  mayFail(condition) ||
  subqueriesOf(condition).length > 0 ||
  columnsIn(condition).some((id) => outer.has(id));

/**
 * Orders the inner joins of each region that `needsOrder`, the smallest first, with each condition on the lowest join
 * that has its tables. Filter a.k = b.k AND b.j = c.j over (a × c) × b → (a ⋈ b) ⋈ c
 *
 * Engines search all orders of a few tables only, and past that may start with a product. Inner joins commute. It would
 * be wrong to move a condition that may fail, so the topmost stay in their order above all joins, and a lower one ends
 * the region.
 */
export function orderJoins(root: Rel, estimator: Estimator, needsOrder: (leaves: readonly Rel[]) => boolean): Rel {
  const inSubqueries = (expr: Expr): Expr => mapSubqueries(expr, visit);
  const visit = (top: Rel): Rel => {
    if (!isInnerJoin(top.kind === "filter" ? top.input : top)) return mapInner(top, visit);
    const region = regionOf(top, [], (own, rel) => allSafe(own) || (rel === top && rel.kind === "filter"));
    const { leaves, conditions, nodes } = region;
    const like = nodes.find(isInnerJoin);
    if (like === undefined) return mapInner(top, visit);
    if (leaves.length > MAX_ORDERED_LEAVES || !needsOrder(leaves)) {
      const inside = new Set(nodes);
      const keep = (rel: Rel): Rel => (inside.has(rel) ? mapRel(rel, { input: keep, expr: inSubqueries }) : visit(rel));
      return keep(top);
    }
    const graph = estimator.graph(region);
    const staysAbove = (link: Link): boolean => mustStayAbove(link, outerColumns(top));
    const links = new Set(conditions.filter((link) => !staysAbove(link)));
    const parts = new Map(
      graph.leaves.map((tree, i) => {
        const own = [...links].filter((link) => link.leaves.length === 1 && link.leaves[0] === i && links.delete(link));
        const rel = makeFilter(
          { path: top.path },
          visit(leaves[i] as Rel),
          own.map(({ condition }) => condition),
        );
        return [tree, { rel, leaves: tree.leaves }];
      }),
    );
    // A key that stays above has to go down to its join, which the engine can do only if it may move them.
    const isConnected = connectedGroups(leaves.length, [...links]).length === 1;
    const isSettled = isConnected && outerColumns(top).size === 0;
    const { rel } = buildJoins(graph.joinAll(graph.leaves, isConnected ? [...links] : conditions), {
      partOf: (tree) => parts.get(tree),
      links,
      like: { ...like, kind: "join", form: undefined, rule: isSettled ? JOIN_ORDER : undefined } as Join,
      smallerRight: true,
    });
    const above = conditions.filter(staysAbove).map(({ condition }) => inSubqueries(condition));
    return makeFilter({ path: top.path }, rel, above);
  };
  return visit(root);
}
