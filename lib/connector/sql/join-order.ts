import type { Rel } from "../../plan/rel.js";
import { orderJoins } from "../../planner/joins/order-joins.js";
import type { Compilation } from "./compilation.js";

/** An engine finds a good order for this many tables, from statistics that are better than Ferry's. */
const FEW_TABLES = 8;

export function withOrderedJoins({ flavor, site, estimator }: Compilation, rel: Rel): Rel {
  // An engine has no statistics of rows that are text in its statement.
  const hasInlineInputs = flavor.textRows?.inputs !== undefined && (site.inputs?.length ?? 0) > 0;
  return orderJoins(rel, estimator, (leaves) => hasInlineInputs || leaves.length > FEW_TABLES);
}
