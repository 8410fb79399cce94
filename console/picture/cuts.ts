// What a split's tree says about its cuts, and about the place of an error.
import type { PlanNode } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { Card } from "../../lib/planner/explain/cards.js";

export const placeOf = (node: PlanNode | undefined): string => (node?.fragment ? node.sourceId : "caller");

/** The sources whose tables are read below a node. */
function sourcesBelow(node: PlanNode, nodes: readonly PlanNode[]): string[] {
  const later = nodes.slice(nodes.indexOf(node) + 1);
  const end = later.findIndex(({ depth }) => depth <= node.depth);
  const reads = later.slice(0, end < 0 ? undefined : end).filter(({ operator }) => operator === "Read");
  return [...new Set(reads.flatMap(({ fragment, sourceId }) => (fragment ? [sourceId] : [])))];
}

/** Why a fragment ends where it does. The server's reasons for a residual stand on the residual's own nodes. */
export function cutReason({ top, reader }: Card, nodes: readonly PlanNode[]): string {
  const next = reader?.rows.at(-1);
  if (top === undefined || next === undefined || !("operator" in next)) return "";
  if (!next.fragment) return `The ${next.operator} above is handed back`;
  if (next.sourceId === top.sourceId) return `The ${next.operator} above runs in a call of its own`;
  const others = sourcesBelow(next, nodes).filter((source) => source !== top.sourceId);
  return others.length > 0
    ? `The ${next.operator} also needs rows from ${others.join(", ")}`
    : `${top.sourceId} does not run the rest, so ${next.sourceId} does`;
}

/** The innermost node that holds this path of the plan. */
export function nodeAt(path: string, nodes: readonly PlanNode[]): PlanNode | undefined {
  const around = nodes.filter((node) => node.path !== "" && `${path}.`.startsWith(`${node.path}.`));
  return around.sort((a, b) => b.path.length - a.path.length)[0];
}
