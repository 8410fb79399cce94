import { isOperation } from "../../functions/traits.js";
import { makeCross, makeFilter, makeJoin } from "../../plan/build.js";
import { mayFail } from "../../plan/effects.js";
import type { Expr } from "../../plan/expr.js";
import type { Cross, Join, Rel } from "../../plan/rel.js";
import { columnsIn } from "./column-facts.js";

/**
 * A tree of adjacent inner and cross joins, flattened to its leaves and conditions. Any join order gives the same rows.
 */
export interface Region {
  readonly leaves: readonly Rel[];
  readonly conditions: readonly Link[];
  /** Its joins, and the filters between them. */
  readonly nodes: readonly Rel[];
}

/** A condition, with the positions of the leaves that it reads. */
export interface Link {
  readonly condition: Expr;
  readonly leaves: readonly number[];
}

/** Hash, merge and lateral joins are left out, since they cannot take arbitrary conditions or be reordered. */
export const isInnerJoin = (rel: Rel): rel is Cross | Join =>
  rel.kind === "cross" ||
  (rel.kind === "join" && rel.type === "INNER" && (rel.form ?? "nested_loop_join") === "nested_loop_join");

/** Whether a relation is an inner join, or filters over one. */
export const isFilteredInnerJoin = (rel: Rel): boolean =>
  rel.kind === "filter" ? isFilteredInnerJoin(rel.input) : isInnerJoin(rel);

/** Flattens a join tree. A join or a filter that `opens` rejects is not taken apart, and becomes a leaf. */
export function regionOf(
  root: Rel,
  above: readonly Expr[],
  opens: (conditions: readonly Expr[], rel: Rel) => boolean,
): Region {
  const leaves: Rel[] = [];
  const nodes: Rel[] = [];
  const conditions: Expr[] = [];
  const visit = (rel: Rel, onJoin = isFilteredInnerJoin(rel)): void => {
    const own = "conditions" in rel ? rel.conditions : [];
    if (!onJoin || !opens(own, rel)) return void leaves.push(rel);
    nodes.push(rel);
    if (rel.kind === "filter") visit(rel.input, true);
    else if (isInnerJoin(rel)) for (const side of [rel.left, rel.right]) visit(side);
    for (const condition of own) conditions.push(condition);
  };
  visit(root);
  return { leaves, nodes, conditions: linksAmong(leaves, [...conditions, ...above]) };
}

export function linksAmong(leaves: readonly Rel[], conditions: readonly Expr[]): Link[] {
  const leafOf = new Map(leaves.flatMap((leaf, i) => leaf.output.map(({ id }) => [id, i] as const)));
  return conditions.map((condition) => ({
    condition,
    leaves: [...new Set(columnsIn(condition).flatMap((id) => leafOf.get(id) ?? []))],
  }));
}

/** Groups the leaves that `links` connect. */
export function connectedGroups(count: number, links: readonly Link[]): number[][] {
  const parent = Array.from({ length: count }, (_, i) => i);
  const find = (leaf: number): number => {
    let at = leaf;
    while (parent[at] !== at) at = parent[at] = parent[parent[at] as number] as number;
    return at;
  };
  for (const { leaves } of links) for (const leaf of leaves) parent[find(leaf)] = find(leaves[0] as number);
  const groups = new Map<number, number[]>();
  for (let leaf = 0; leaf < count; leaf++) groups.set(find(leaf), [...(groups.get(find(leaf)) ?? []), leaf]);
  return [...groups.values()];
}

/** `a <> b` keeps nearly all pairs, so a join on that alone is as large as a product. */
export const isSelectiveLink = ({ condition }: Link): boolean =>
  !isOperation(condition, "not_equal", "is_distinct_from");

/**
 * Whether a relation is a cross product of inputs that no condition connects, ignoring projections and sorts on top.
 */
export function isProduct(rel: Rel, connects = (_link: Link): boolean => true): boolean {
  let top = rel;
  const above: Expr[] = [];
  for (; top.kind === "project" || top.kind === "sort" || top.kind === "filter"; top = top.input) {
    if (top.kind === "filter") for (const condition of top.conditions) above.push(condition);
  }
  if (!isInnerJoin(top)) return false;
  const { leaves, conditions } = regionOf(top, above, () => true);
  return connectedGroups(leaves.length, conditions.filter(connects)).length > 1;
}

/** A relation made of some of a region's leaves. */
export interface Part {
  readonly rel: Rel;
  readonly leaves: ReadonlySet<number>;
}

/**
 * Joins the parts, each time picking one that a condition connects to those joined so far, if there is one. Each of
 * `links` is applied as soon as all its leaves are joined, and is removed from the set.
 */
export function joinParts(parts: readonly Part[], links: Set<Link>, like: Cross | Join): Part {
  const ready = (leaves: ReadonlySet<number>): Link[] =>
    [...links].filter((link) => link.leaves.every((leaf) => leaves.has(leaf)));
  const take = (leaves: ReadonlySet<number>): Expr[] =>
    ready(leaves).flatMap((link) => (links.delete(link) ? [link.condition] : []));
  const origin = { path: like.path, form: like.form, rule: like.rule };
  // If the producer sent joins, a part's own conditions go into the join, so that no filter relation is needed.
  const waiting = parts.map(({ rel, leaves }) =>
    like.kind === "join" && parts.length > 1
      ? { leaves, rel, own: take(leaves) }
      : { leaves, rel: makeFilter(origin, rel, take(leaves)), own: [] },
  );
  type Waiting = (typeof waiting)[number];
  let joined = waiting.shift() as Waiting;
  while (waiting.length > 0) {
    const together = (part: Part): Set<number> => new Set([...joined.leaves, ...part.leaves]);
    const [next] = waiting.splice(
      Math.max(
        0,
        waiting.findIndex((part) => ready(together(part)).length > 0),
      ),
      1,
    ) as [Waiting];
    const leaves = together(next);
    const left = joined.rel;
    const right = next.rel;
    const conditions = [...take(leaves), ...joined.own, ...next.own];
    const rel =
      like.kind === "join"
        ? makeJoin(origin, { type: "INNER", left, right, conditions, mark: undefined })
        : makeFilter(origin, makeCross(origin, left, right), conditions);
    joined = { rel, leaves, own: [] };
  }
  return joined;
}

export const allSafe = (conditions: readonly Expr[]): boolean => !conditions.some(mayFail);
