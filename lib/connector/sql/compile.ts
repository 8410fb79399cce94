import type { Rel } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import type { Field } from "../../plan/types.js";
import { hasJoinCycle } from "../../planner/joins/cycles.js";
import { liftSubqueries } from "../../planner/split/lift-subqueries.js";
import { dropSpentColumns } from "../../planner/split/spent-columns.js";
import type { Cut } from "../../planner/split/split.js";
import { tableFor } from "../../planner/support/site.js";
import { type Compilation, columnName, selectList } from "./compilation.js";
import { orderBy } from "./expressions.js";
import { withOrderedJoins } from "./join-order.js";
import { orderedForWindow } from "./layer.js";
import { compileFrom, prepared } from "./relations.js";

export interface CompiledFragment {
  readonly name: string;
  /** To run first, in order. */
  readonly statements: readonly string[];
  readonly sql: string;
  readonly fields: readonly Field[];
  /** See `Query.anyOrder`. */
  readonly anyOrder: boolean;
  /** See `Query.needsStatistics`. */
  readonly needsStatistics: boolean;
  /** As in `Query`, for the statements and the query together. */
  readonly snapshots: readonly string[];
}

export interface FragmentOptions {
  /** Whether the rows must be returned in the relation's order. */
  readonly ordered: boolean;
  /** Whether to store the rows in a temporary table first, so that the call's write does not affect them. */
  readonly stored: boolean;
}

/** A parallel scan divides a table into row groups of about this size. */
const ROWS_PER_THREAD = 122_880;

/** Relations that do enough work per row to gain from parallelism. */
const PARALLEL_KINDS: ReadonlySet<Rel["kind"]> = new Set(["filter", "join", "cross", "aggregate"]);

/**
 * Whether to give up a repeatable row order for a parallel scan, where the plan asks for no order. A plain scan or
 * projection keeps the order of its files, work on inputs keeps their order, and a fetch takes the same rows each time.
 */
function gainsFromThreads({ site }: Compilation, root: Rel): boolean {
  let isLarge = false;
  let isWork = false;
  let needsStableOrder = false;
  visitShared([root], (rel) => {
    const table = rel.kind === "read" ? tableFor(site, rel) : undefined;
    if (table && !("unavailable" in table) && !site.inputs?.includes(table)) {
      // A table without a row count may be a view, with an order or a limit of its own.
      needsStableOrder ||= table.rows === undefined;
      isLarge ||= (table.rows ?? 0) > ROWS_PER_THREAD;
    }
    isWork ||= PARALLEL_KINDS.has(rel.kind);
    needsStableOrder ||= rel.kind === "fetch";
    return !needsStableOrder;
  });
  return isLarge && isWork && !needsStableOrder;
}

/** An aggregate reads its input in parallel in any case, and this one leaves a single row. */
const isTotal = (rel: Rel): boolean =>
  rel.kind === "project" ? isTotal(rel.input) : rel.kind === "aggregate" && rel.keys.length === 0;

export function compileFragment(
  c: Compilation,
  { name, rel: sent, columns, fields }: Cut,
  options: FragmentOptions,
): CompiledFragment {
  const lifted = liftSubqueries(dropSpentColumns({ rel: withOrderedJoins(c, sent), columns }), c.estimator);
  const { rel } = prepared(c, { rel: lifted, columns });
  c.statements = [];
  c.tables.clear();
  c.height = 0;
  const row = columns.map((column) => ({ sql: columnName(column), type: column.type }));
  const items = row.map((value, i) => `${c.flavor.sent?.(value, c.newName, row) ?? value.sql} AS r${i}`);
  const keys = options.ordered ? rel.order : [];
  const rows = compileFrom(c, rel);
  const needsStatistics = (c.site.inputs?.length ?? 0) > 0 && hasJoinCycle(sent, c.estimator);
  if (!options.stored) {
    const sql = `SELECT ${selectList(items)} FROM ${rows}${orderBy(c, keys)}`;
    const anyOrder = keys.length === 0 && !isTotal(rel) && gainsFromThreads(c, rel);
    return { name, statements: c.statements, sql, fields, anyOrder, needsStatistics, snapshots: c.snapshots };
  }

  const { order, from } = orderedForWindow(c, { ...rel, order: keys }, rows);
  const table = c.materialize(`SELECT ${[...items, `row_number() OVER (${order}) AS place`].join(", ")} FROM ${from}`);
  const sql = `SELECT ${selectList(columns.map((_, i) => `r${i}`))} FROM ${table} ORDER BY place`;
  return { name, statements: c.statements, sql, fields, anyOrder: false, needsStatistics, snapshots: c.snapshots };
}
