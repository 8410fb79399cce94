// How much a relation puts out, from the statistics that sources report. It chooses among plans that are all correct,
// so a wrong guess costs time and never changes an answer.

import type { Column, Expr } from "../../plan/expr.js";
import { memoized } from "../../plan/expr-walk.js";
import type { Aggregate, Fetch, Join, Project, Read, Rel, SetRel } from "../../plan/rel.js";
import type { TableInfo } from "../../plan/table.js";
import { inputsOf, visitRel } from "../../plan/uses.js";
import { type ColumnFacts, PlanFacts, tableRows, UNKNOWN_ROWS, uncast } from "./column-facts.js";
import { type Estimate, JoinGraph, MAX_ORDERED_LEAVES, type Size } from "./join-graph.js";
import { isInnerJoin, linksAmong, type Region, regionOf } from "./join-region.js";
import { KEEPS, selectivityOf } from "./selectivity.js";

/** A column without a distinct count is taken to have a value for this many rows, or FEW_GROUPS if that is more. */
const ROWS_PER_GROUP = 10;
const FEW_GROUPS = 100;

const NOT_NARROWED: Estimate["narrowed"] = new Map();

const whole = (rows: number): Estimate => ({ rows, unfiltered: rows, narrowed: NOT_NARROWED });
const keeping = (estimate: Estimate, share: number): Estimate => ({ ...estimate, rows: estimate.rows * share });
const shareKept = ({ rows, unfiltered }: Size): number => (unfiltered > 0 ? rows / unfiltered : 0);

/** Names a fragment in all placements of one plan, by the reads that it holds and how often it groups them. */
export const fragmentKey: (body: Rel) => string = memoized((body) => {
  const reads: number[] = [];
  let aggregates = 0;
  visitRel(body, (rel) => {
    if (rel.kind === "read") reads.push(rel.schema[0]?.id ?? -1);
    if (rel.kind === "aggregate") aggregates++;
    return true;
  });
  return `${reads.sort((a, b) => a - b)}/${aggregates}`;
});

/** By `fragmentKey`, the rows that fragments have proved to have. */
export type KnownRows = Readonly<Record<string, number>>;

export class Estimator {
  readonly #tableOf: (read: Read) => TableInfo | undefined;
  readonly #knownRows: KnownRows | undefined;
  readonly #facts = new PlanFacts();

  constructor(tableOf: (read: Read) => TableInfo | undefined, knownRows?: KnownRows) {
    this.#tableOf = tableOf;
    this.#knownRows = knownRows;
  }

  rows(rel: Rel): number {
    return this.#estimate(rel).rows;
  }

  /** The rows that it would have without its conditions. */
  unfilteredRows(rel: Rel): number {
    return this.#estimate(rel).unfiltered;
  }

  /** The size of these columns of the relation, as Arrow. */
  bytes(rel: Rel, columns: readonly Column[] = rel.output): number {
    return this.rows(rel) * this.width(columns);
  }

  /** The size of one row of these columns, which come from relations that have been estimated. */
  width(columns: readonly Column[]): number {
    return this.#facts.width(columns);
  }

  /** How many values a column of an estimated relation has before any condition, if statistics tell. */
  values(column: Column): number | undefined {
    return this.#facts.values(column);
  }

  /** One object for all columns that come from the same read, once that has been estimated. */
  origin(columnId: number): ColumnFacts["origin"] {
    return this.#facts.of(columnId).origin;
  }

  graph(region: Pick<Region, "leaves" | "conditions">): JoinGraph {
    return new JoinGraph(region, this.#sides(region), this.#facts);
  }

  readonly #estimate: (rel: Rel) => Estimate = memoized((rel) => {
    const estimate = this.#derive(rel);
    const rows = this.#knownRows?.[fragmentKey(rel)];
    return rows === undefined ? estimate : { ...estimate, rows, unfiltered: Math.max(rows, estimate.unfiltered) };
  });

  #derive(rel: Rel): Estimate {
    if (isInnerJoin(rel.kind === "filter" ? rel.input : rel)) return this.#joined(regionOf(rel, [], () => true));
    const [first = whole(UNKNOWN_ROWS)] = inputsOf(rel).map(this.#estimate);
    switch (rel.kind) {
      case "read":
        this.#facts.addRead(rel, this.#tableOf(rel));
        return whole(tableRows(this.#tableOf(rel)));
      case "values":
        this.#facts.addMade(rel.output, rel.rows.length);
        return whole(rel.rows.length);
      case "reference": {
        const target = this.#estimate(rel.target.rel);
        this.#facts.addUnion(rel.schema, [rel.target.columns], target.unfiltered);
        return target;
      }
      case "filter":
        return this.#filtered(first, rel.conditions);
      case "project":
        return this.#projected(rel, first);
      case "join":
        return this.#otherJoin(rel);
      case "aggregate":
        return this.#grouped(rel, first);
      case "fetch":
        return fetched(rel, first);
      case "set":
        return this.#combined(rel, first);
      default:
        return first;
    }
  }

  #filtered(input: Estimate, conditions: readonly Expr[]): Estimate {
    if (conditions.length === 0) return input;
    const { share, byColumn } = selectivityOf(conditions, this.#facts);
    return { ...keeping(input, share), narrowed: new Map([...input.narrowed, ...byColumn]) };
  }

  #projected({ computed }: Pick<Project, "computed">, input: Estimate): Estimate {
    const renamed = computed.flatMap(({ column, expr }) => {
      this.#facts.addComputed(column, expr, input.unfiltered);
      const plain = uncast(expr);
      const share = plain.kind === "column" ? input.narrowed.get(plain.column.id) : undefined;
      return share === undefined ? [] : [[column.id, share] as const];
    });
    return renamed.length === 0 ? input : { ...input, narrowed: new Map([...input.narrowed, ...renamed]) };
  }

  /** Each leaf, after the conditions on it alone. */
  #sides({ leaves, conditions }: Pick<Region, "leaves" | "conditions">): Estimate[] {
    const own = leaves.map((): Expr[] => []);
    for (const link of conditions) if (link.leaves.length === 1) own[link.leaves[0] as number]?.push(link.condition);
    return leaves.map((leaf, i) => this.#filtered(this.#estimate(leaf), own[i] ?? []));
  }

  #joined(region: Pick<Region, "leaves" | "conditions">): Estimate {
    const sides = this.#sides(region);
    if (sides.length > MAX_ORDERED_LEAVES) {
      // Each row of the largest side is taken to match one row of every other, unless that was filtered out.
      const largest = whole(sides.reduce((most, { unfiltered }) => Math.max(most, unfiltered), 0));
      return sides.map(shareKept).reduce(keeping, largest);
    }
    const graph = new JoinGraph(region, sides, this.#facts);
    const { rows, unfiltered } = graph.joinAll(graph.leaves, region.conditions);
    return { rows, unfiltered, narrowed: new Map(sides.flatMap(({ narrowed }) => [...narrowed])) };
  }

  #otherJoin({ type, left, right, conditions }: Join): Estimate {
    const shown = this.#estimate(type.startsWith("RIGHT") ? right : left);
    if (type.endsWith("MARK") || type.endsWith("SINGLE")) return shown;
    if (type.endsWith("ANTI")) return keeping(shown, KEEPS.other);
    const leaves = [left, right];
    const inner = this.#joined({ leaves, conditions: linksAmong(leaves, conditions) });
    if (type === "INNER") return inner;
    if (type.endsWith("SEMI")) return { ...shown, rows: Math.min(shown.rows, inner.rows) };
    const kept = type === "OUTER" ? whole(this.rows(left) + this.rows(right)) : shown;
    const rows = Math.max(kept.rows, inner.rows);
    return { ...kept, rows, unfiltered: Math.max(rows, kept.unfiltered, inner.unfiltered) };
  }

  #grouped({ keys, sets, measures }: Aggregate, input: Estimate): Estimate {
    const { narrowed } = this.#projected({ computed: keys }, input);
    const count = (rows: number, shares: Estimate["narrowed"]): number =>
      sets.reduce((sum, set) => {
        const ids = set.map((i) => keys[i]?.column.id ?? -1);
        const values = combinations(ids.map((id) => [this.#facts.of(id), shares.get(id) ?? 1]));
        // The number of values that so many random draws find.
        return sum + (ids.length === 0 ? 1 : Math.min(rows, Math.ceil(-values * Math.expm1(-rows / values))));
      }, 0);
    const rows = count(input.rows, narrowed);
    const unfiltered = Math.max(rows, count(input.unfiltered, NOT_NARROWED));
    this.#facts.addMade(
      measures.map(({ column }) => column),
      unfiltered,
      { isMeasure: true },
    );
    return { rows, unfiltered, narrowed };
  }

  #combined({ operation, inputs, output }: SetRel, first: Estimate): Estimate {
    const parts = operation.startsWith("UNION") ? inputs : inputs.slice(0, 1);
    const total = (name: keyof Size): number => parts.reduce((sum, { rel }) => sum + this.#estimate(rel)[name], 0);
    const unfiltered = total("unfiltered");
    this.#facts.addUnion(
      output,
      parts.map(({ columns }) => columns),
      unfiltered,
    );
    return { ...first, rows: total("rows"), unfiltered };
  }
}

/** How many combinations some columns have, each with the share of its values that is left. */
function combinations(columns: readonly (readonly [ColumnFacts, number])[]): number {
  const byOrigin = new Map<ColumnFacts["origin"], number>();
  for (const [{ origin, distinct, most, range }, share] of columns) {
    const guess = range ? most : Math.min(most, Math.max(FEW_GROUPS, origin.rows / ROWS_PER_GROUP));
    const values = Math.max(1, (distinct ?? guess) * share);
    byOrigin.set(origin, Math.min(origin.rows, (byOrigin.get(origin) ?? 1) * values));
  }
  return [...byOrigin.values()].reduce((product, values) => Math.min(product * values, Number.MAX_SAFE_INTEGER), 1);
}

function fetched({ count }: Fetch, input: Estimate): Estimate {
  const limit = count?.kind === "literal" && count.value !== null ? Number(count.value) : input.rows;
  return { ...input, rows: Math.max(0, Math.min(limit, input.rows)) };
}
