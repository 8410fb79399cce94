import type { Expr } from "../../plan/expr.js";
import type { Cross, Join, Rel } from "../../plan/rel.js";
import { columnIds, inputsOf } from "../../plan/uses.js";
import type { Support } from "../support/support.js";
import { columnsIn } from "./column-facts.js";
import { MAX_ORDERED_LEAVES } from "./join-graph.js";
import {
  allSafe,
  connectedGroups,
  isInnerJoin,
  isSelectiveLink,
  joinParts,
  type Link,
  type Part,
  type Region,
  regionOf,
} from "./join-region.js";

/** A region of inner joins as one site sees it. */
export interface LocalJoins extends Region {
  /** The ids of the columns of the leaves that run at the site. */
  readonly local: ReadonlySet<number>;
  /** The conditions that run at the site, and read only those. */
  readonly own: readonly Link[];
  /** Joins are rebuilt in forms that the producer sent, since they may end up in the residual. */
  readonly runnable: Cross | Join;
  readonly outerForm: Cross | Join;
}

/**
 * The region under `root`, with the conditions `above`. Undefined if the site can join none of it. Every join that was
 * examined is added to `settled`.
 */
export function localJoins(
  root: Cross | Join,
  above: readonly Expr[],
  support: Support,
  settled: WeakSet<Rel>,
): LocalJoins | undefined {
  const opens = (conditions: readonly Expr[], rel: Rel): boolean =>
    allSafe(conditions) && (rel.kind !== "filter" || conditions.every(support.runsExpr));
  const region = regionOf(root, above, opens);
  const { leaves, conditions, nodes } = region;
  for (const node of nodes) settled.add(node);
  if (leaves.length < 2 || leaves.length > MAX_ORDERED_LEAVES) return undefined;

  const forms = nodes.filter(isInnerJoin).sort((a, b) => Number(b.kind === "join") - Number(a.kind === "join"));
  const runnable = forms.find(
    (form) => support.runsNode({ ...form, conditions: [] } as Rel) && (form.kind === "join" || support.has("FILTER")),
  );
  const local = columnIds(leaves.flatMap((leaf) => (support.completes(leaf) ? leaf.output : [])));
  const own = conditions.filter(
    ({ condition, leaves: read }) =>
      read.length > 0 && support.runsExpr(condition) && columnsIn(condition).every((id) => local.has(id)),
  );
  return runnable && { ...region, local, own, runnable, outerForm: forms[0] ?? root };
}

/** Adds the relations of a tree to a set, down to those in `ends`. */
export function addNodes(nodes: WeakSet<Rel>, rel: Rel, ends: readonly Rel[]): void {
  if (ends.includes(rel)) return;
  nodes.add(rel);
  for (const input of inputsOf(rel)) addNodes(nodes, input, ends);
}

/**
 * Reorders inner joins so that the tables which one site can join are adjacent. (a ⋈ x) ⋈ b, with a and b at this site
 * and a condition between them → (a ⋈ b) ⋈ x
 *
 * Inner joins commute, so this is safe for conditions that cannot fail. It would be wrong across an outer join, and
 * wasteful for two tables that no condition connects. Undefined if there is nothing to group.
 */
export function groupJoins({ leaves, conditions, own, runnable, outerForm }: LocalJoins): Rel | undefined {
  const inner = new Set(own.filter((link) => link.leaves.length === 1 || isSelectiveLink(link)));
  const groups = connectedGroups(leaves.length, [...inner]);
  if (groups.length === leaves.length) return undefined;
  const outer = new Set(conditions.filter((link) => !inner.has(link)));
  const part = (leaf: number): Part => ({ rel: leaves[leaf] as Rel, leaves: new Set([leaf]) });
  return joinParts(
    groups.map((group) => joinParts(group.map(part), inner, runnable)),
    outer,
    outerForm,
  ).rel;
}
