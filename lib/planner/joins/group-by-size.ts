import { makeFilter } from "../../plan/build.js";
import type { Call, ColumnRef } from "../../plan/expr.js";
import type { Rel } from "../../plan/rel.js";
import { withNullable } from "../../plan/types.js";
import { equatedColumns } from "../rules/implied.js";
import type { Support } from "../support/support.js";
import { columnsIn } from "./column-facts.js";
import type { Estimator } from "./estimate.js";
import type { LocalJoins } from "./group-joins.js";
import { type JoinTree, sharingColumns } from "./join-graph.js";
import { isSelectiveLink, type Link, linksAmong, type Part } from "./join-region.js";
import { buildJoins } from "./order-joins.js";

/** A fragment of no rows takes about as long as moving this many bytes. */
export const FRAGMENT_BYTES = 64 * 1024;
/** A join may make its sides this much larger, since keys and partial aggregates can shrink it as a whole. */
const MAX_GROWTH = 1.5;
/** The pairs of a set of equal columns grow with its square. */
const MAX_EQUAL_COLUMNS = 8;

/** Equalities that the site could join on, and that the plan states only by way of another site's table. */
function impliedLinks({ leaves, conditions, local }: LocalJoins, support: Support): Link[] {
  const refsOf = ({ condition }: Link): ColumnRef[] => equatedColumns(condition) ?? [];
  const idsOf = (link: Link): number[] => refsOf(link).map(({ column }) => column.id);
  const equalities = conditions.filter((link) => link.leaves.length === 2 && refsOf(link).length > 0);
  const implied = sharingColumns(equalities, idsOf).flatMap((group) => {
    const all = [...new Map(group.flatMap(refsOf).map((ref) => [ref.column.id, ref])).values()];
    const here = all.filter(({ column }) => local.has(column.id));
    if (here.length === all.length || all.length > MAX_EQUAL_COLUMNS) return [];
    const model = group[0]?.condition as Call;
    const isStated = (a: ColumnRef, b: ColumnRef): boolean =>
      group.some((link) => [a, b].every(({ column }) => idsOf(link).includes(column.id)));
    const equal = (a: ColumnRef, b: ColumnRef): Call => ({
      ...model,
      args: [a, b],
      type: withNullable(model.type, a.type.nullable || b.type.nullable),
    });
    return here.flatMap((a, i) => here.slice(i + 1).flatMap((b) => (isStated(a, b) ? [] : equal(a, b))));
  });
  return linksAmong(leaves, implied.filter(support.runsExpr)).filter((link) => link.leaves.length === 2);
}

export interface SizeContext {
  readonly support: Support;
  readonly estimator: Estimator;
  /** The ids of the columns that relations above the region read. */
  readonly needed: ReadonlySet<number>;
}

/**
 * Like `groupJoins`, but joins two of a site's tables only if that leaves about as few bytes to send. So neither a
 * many-to-many join nor the text of a dimension beside each fact is sent. The `groups` are then joined, the smallest
 * join first. Undefined if the plan's own order serves.
 */
export function groupBySize(
  joins: LocalJoins,
  { support, estimator, needed }: SizeContext,
): { readonly rel: Rel; readonly groups: readonly Rel[] } | undefined {
  const { leaves, conditions, own, runnable, outerForm } = joins;
  const implied = impliedLinks(joins, support);
  const graph = estimator.graph({ leaves, conditions: [...conditions, ...implied] });
  const inner = new Set([...own, ...implied]);
  const isInside = (link: Link, tree: JoinTree): boolean =>
    inner.has(link) && link.leaves.every((leaf) => tree.leaves.has(leaf));
  const bytes = (tree: JoinTree): number => {
    const keys = new Set(conditions.flatMap((link) => (isInside(link, tree) ? [] : columnsIn(link.condition))));
    const columns = [...tree.leaves].flatMap((leaf) => leaves[leaf]?.output ?? []);
    return FRAGMENT_BYTES + tree.rows * estimator.width(columns.filter(({ id }) => needed.has(id) || keys.has(id)));
  };
  const growth = (joined: JoinTree): number => {
    const times = bytes(joined) / (joined.sides ?? []).reduce((sum, side) => sum + bytes(side), 0);
    return times <= MAX_GROWTH ? times : Number.POSITIVE_INFINITY;
  };
  const trees = graph.joinWhile(graph.leaves, [...inner].filter(isSelectiveLink), growth);
  if (trees.length === 2 && leaves.length === 2) return undefined;

  const outer = new Set(conditions.filter((link) => !trees.some((tree) => tree.sides && isInside(link, tree))));
  const leafPart = (tree: JoinTree): Part | undefined =>
    tree.sides ? undefined : { rel: leaves[graph.leaves.indexOf(tree)] as Rel, leaves: tree.leaves };
  const groups = new Map(
    trees.map((tree) => [tree, buildJoins(tree, { partOf: leafPart, links: inner, like: runnable })]),
  );
  const partOf = (tree: JoinTree): Part | undefined => groups.get(tree);
  const { rel } = buildJoins(graph.joinAll(trees, [...outer]), { partOf, links: outer, like: outerForm });
  // With one group there is no join to take the conditions that the site cannot run.
  const rest = [...outer].map(({ condition }) => condition);
  return { rel: makeFilter({ path: outerForm.path }, rel, rest), groups: [...groups.values()].map((part) => part.rel) };
}
