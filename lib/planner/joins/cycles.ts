import { isOperation } from "../../functions/traits.js";
import type { Rel } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import { type ColumnFacts, columnsIn } from "./column-facts.js";
import type { Estimator } from "./estimate.js";
import { sharingColumns } from "./join-graph.js";
import { connectedGroups, type Link } from "./join-region.js";

/**
 * Whether the equalities under `root`, stated or implied, connect some tables in more than one way. An engine then
 * chooses among them, and without statistics may start with one that is many-to-many.
 */
export function hasJoinCycle(root: Rel, estimator: Estimator): boolean {
  const tables = new Map<ColumnFacts["origin"], number>();
  const tableOf = (id: number): number => {
    const origin = estimator.origin(id);
    return tables.get(origin) ?? tables.set(origin, tables.size).size - 1;
  };
  const links: Link[] = [];
  visitShared([root], (rel) => {
    estimator.rows(rel);
    for (const condition of "conditions" in rel ? rel.conditions : []) {
      if (!isOperation(condition, "equal", "is_not_distinct_from")) continue;
      const leaves = [...new Set(columnsIn(condition).map(tableOf))].sort((a, b) => a - b);
      if (leaves.length === 2) links.push({ condition, leaves });
    }
    return true;
  });
  const pairs = new Set(links.map(({ leaves }) => leaves.join()));
  return (
    pairs.size > tables.size - connectedGroups(tables.size, links).length ||
    sharingColumns(links, ({ condition }) => columnsIn(condition)).some(
      (group) => new Set(group.flatMap(({ leaves }) => leaves)).size > 2,
    )
  );
}
