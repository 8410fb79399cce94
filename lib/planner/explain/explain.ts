import { FerryError, type Reason } from "../../base/error.js";
import { formatPath } from "../../base/plan-path.js";
import { memoized } from "../../plan/expr-walk.js";
import type { Fragment, Output, Read, Rel } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import type { TableInfo } from "../../plan/table.js";
import { relText, type TextStyle } from "../../plan/text.js";
import { expressionsOf, inputsOf, subqueriesIn } from "../../plan/uses.js";
import { Estimator } from "../joins/estimate.js";
import type { Split } from "../split/split.js";
import type { Obstacle } from "../support/obstacles.js";

/** One line of a split plan's tree, as `ferry.v1.PlanNode` holds it. */
export interface ExplainedNode {
  readonly depth: number;
  readonly operator: string;
  readonly detail: string;
  readonly path: string;
  readonly fragment: string;
  readonly sourceId: string;
  readonly reasons: number[];
  readonly rule: string;
  readonly estimatedRows?: bigint | undefined;
}

export type TableOfRead = (read: Read) => TableInfo | undefined;

export interface Reasons {
  readonly all: Reason[];
  /** Indexes into `all`. */
  readonly byRelation: ReadonlyMap<Rel, number[]>;
}

/** Why each relation of the residual was not run. A relation that stays only because an input stays has no reason. */
export function reasonsFor({ roots }: Split, obstaclesOf: (rel: Rel) => readonly Obstacle[]): Reasons {
  const all: Reason[] = [];
  const byRelation = new Map<Rel, number[]>();
  const visit = (rel: Rel): boolean => {
    if (rel.kind === "fragment") return false;
    const said = new Map<string, number>();
    for (const { path, code, message } of obstaclesOf(rel)) {
      if (!said.has(message)) said.set(message, all.push({ path: formatPath(path), code, message }) - 1);
    }
    byRelation.set(rel, [...said.values()]);
    return true;
  };
  visitShared(
    roots.map(({ rel }) => rel),
    visit,
  );
  return { all, byRelation };
}

/** Each join's estimate looks at all the joins below it, which would take long in a larger plan. */
const MAX_ESTIMATED_NODES = 1000;

/** Estimates rows only where table sizes are known. The planner's guess for an unknown size would mislead a reader. */
function rowEstimates(tableOf: TableOfRead): (rel: Rel) => bigint | undefined {
  const estimator = new Estimator(tableOf);
  const hasSize = (table: TableInfo | undefined): boolean => (table?.rows ?? table?.bytes) !== undefined;
  const isKnown: (rel: Rel) => boolean = memoized((rel) => {
    if (rel.kind === "read") return hasSize(tableOf(rel));
    if (rel.kind === "reference") return isKnown(rel.target.rel);
    if (rel.kind === "values") return true;
    const inputs = inputsOf(rel);
    return rel.kind !== "kept" && inputs.length > 0 && inputs.every(isKnown);
  });
  return (rel) => {
    const rows = isKnown(rel) ? Math.ceil(estimator.rows(rel)) : undefined;
    // The estimator caps its estimates at this value.
    return rows !== undefined && rows < Number.MAX_SAFE_INTEGER ? BigInt(rows) : undefined;
  };
}

export interface ExplainOptions {
  /** Without it, no rows are estimated. */
  readonly tableOf?: TableOfRead;
  readonly style?: TextStyle;
  /** No relation is begun once there are this many nodes. */
  readonly maxNodes?: number;
}

/** The split plan, depth first. A relation's subqueries follow its inputs, and a shared subtree its first use. */
export function explainSplit(
  { roots, complete }: Split,
  reasons: Reasons,
  options: ExplainOptions = {},
): ExplainedNode[] {
  const { tableOf, style, maxNodes = Number.POSITIVE_INFINITY } = options;
  const nodes: ExplainedNode[] = [];
  const relations = new Map<number, Rel>();
  const shown = new Set<Output>();
  const add = (
    rel: Rel,
    [operator, detail]: [string, string],
    depth: number,
    within: Fragment | undefined,
    rule = "",
  ): void => {
    const place = { fragment: within?.name ?? "", sourceId: within?.source ?? "" };
    nodes.push({ depth, operator, detail, path: formatPath(rel.path), ...place, reasons: [], rule });
  };
  const visit = (node: Rel, start: number, outside: Fragment | undefined): void => {
    if (nodes.length >= maxNodes) return;
    let rel = node;
    let around = outside;
    let depth = start;
    for (; rel.kind === "fragment"; rel = rel.input) {
      around = rel;
      const filters = rel.keyFilters?.map(({ column, keys }) => `${column.name} IN (the values of ${keys.name})`);
      if (filters) add(rel, ["Filter", filters.join(" AND ")], depth++, around, "join-keys");
    }
    relations.set(nodes.length, rel);
    add(rel, relText(rel, style), depth, around, rel.rule);
    nodes.at(-1)?.reasons.push(...((!complete && reasons.byRelation.get(rel)) || []));
    if (rel.kind === "reference" && !shown.has(rel.target)) {
      shown.add(rel.target);
      visit(rel.target.rel, depth + 1, around);
    }
    for (const input of inputsOf(rel)) visit(input, depth + 1, around);
    for (const inner of subqueriesIn(expressionsOf(rel))) {
      if (nodes.length >= maxNodes) return;
      add(inner, ["Subquery", ""], depth + 1, around);
      visit(inner, depth + 2, around);
    }
  };
  for (const { rel } of roots) visit(rel, 0, undefined);
  if (tableOf === undefined || nodes.length > MAX_ESTIMATED_NODES) return nodes;
  const estimate = rowEstimates(tableOf);
  return nodes.map((node, i) => {
    const rel = relations.get(i);
    return { ...node, estimatedRows: rel && estimate(rel) };
  });
}

/** Whether the node changes data when it runs. */
export const isChange = ({ operator }: Pick<ExplainedNode, "operator">): boolean =>
  ["Write", "Update", "DDL"].includes(operator);

/** The error for a caller that set `require_complete` on a plan that leaves a residual. */
export function incompleteError(reasons: readonly Reason[]): FerryError {
  const [first] = reasons;
  const more =
    reasons.length > 1 ? `, and for ${reasons.length - 1} more ${reasons.length > 2 ? "reasons" : "reason"}` : "";
  return new FerryError({
    code: "failed_precondition",
    path: first?.path,
    problem: `the plan cannot run completely${first ? `: ${first.message}${more}` : ""}`,
    remedy: "change the plan, or leave require_complete unset and finish the residual",
    reasons,
  });
}
