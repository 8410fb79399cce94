// What is estimated of each column's values: from its source's statistics, and through the relations that pass it on.

import { isConstant } from "../../plan/effects.js";
import type { Column, Expr } from "../../plan/expr.js";
import { memoized } from "../../plan/expr-walk.js";
import type { Read } from "../../plan/rel.js";
import type { ColumnInfo, TableInfo } from "../../plan/table.js";
import { innerTypes, isInteger, type Type } from "../../plan/types.js";
import { usedColumns } from "../../plan/uses.js";

export interface ColumnFacts {
  /** The rows in which the values first came. Columns that share this object have no more combinations than that. */
  readonly origin: { readonly rows: number };
  /** The table and the column that it was read from. */
  readonly name?: string | undefined;
  /** An upper bound on its distinct values. */
  readonly most: number;
  readonly distinct?: number | undefined;
  readonly range?: readonly [least: number, greatest: number] | undefined;
  readonly nullShare?: number | undefined;
  /** The bytes of a value in Arrow, where its type does not tell. */
  readonly width?: number | undefined;
  readonly isMeasure?: boolean;
}

/** A table of unknown size is assumed to be large, so that work moves to its source. */
export const UNKNOWN_ROWS = 10_000_000;
const OFFSET_BYTES = 4;
/** An offset and a short text. */
const VARIABLE_BYTES = 20;
const ITEMS_PER_LIST = 4;

const FIXED_BYTES: Readonly<Partial<Record<Type["kind"], number>>> = {
  ...{ bool: 1 / 8, i8: 1, i16: 2, i32: 4, fp32: 4, date: 4, interval_year: 4 },
  ...{ i64: 8, fp64: 8, time: 8, timestamp: 8, timestamp_tz: 8 },
  ...{ decimal: 16, uuid: 16, interval_day: 16, interval_compound: 16 },
};

/** The bytes of one value in Arrow. */
function typeWidth(type: Type | undefined): number {
  if (type === undefined) return VARIABLE_BYTES;
  const inner = innerTypes(type).reduce((sum, part) => sum + typeWidth(part), 0);
  if (type.kind === "struct") return inner;
  if (inner > 0) return OFFSET_BYTES + ITEMS_PER_LIST * inner;
  if (type.kind === "fixed_char" || type.kind === "fixed_binary") return type.length;
  return FIXED_BYTES[type.kind] ?? VARIABLE_BYTES;
}

const isVariable = (type: Type | undefined): boolean => type === undefined || !(type.kind in FIXED_BYTES);

/** Whether the type's values are whole numbers, so that a range bounds their count. */
export const isDiscrete = (type: Type): boolean => isInteger(type) || type.kind === "date";

const measuredWidth = ({ statistics }: ColumnInfo): number | undefined =>
  statistics?.width === undefined ? undefined : OFFSET_BYTES + statistics.width;

const rowWidth = ({ columns }: TableInfo): number =>
  columns.reduce((sum, column) => sum + (measuredWidth(column) ?? typeWidth(column.type)), 0);

export const tableRows = (table: TableInfo | undefined): number =>
  table?.rows ?? (table?.bytes === undefined ? UNKNOWN_ROWS : table.bytes / Math.max(1, rowWidth(table)));

/** What the table's size adds to the default width of each unmeasured column. Never negative: files are compressed. */
function extraWidth(table: TableInfo): number {
  if (!table.rows || !table.bytes) return 0;
  const unmeasured = table.columns.filter((column) => isVariable(column.type) && measuredWidth(column) === undefined);
  return Math.max(0, table.bytes / table.rows - rowWidth(table)) / Math.max(1, unmeasured.length);
}

type StoredFacts = Omit<ColumnFacts, "origin">;

/** By lower-case name. */
const storedFacts = memoized((table: TableInfo): ReadonlyMap<string, StoredFacts> => {
  const rows = Math.max(1, tableRows(table));
  const extra = extraWidth(table);
  const hasOneKey = table.columns.filter(({ keyPosition }) => keyPosition).length === 1;
  const factsOf = (column: ColumnInfo): StoredFacts => {
    const { type, statistics: { distinct, nullShare, least, greatest } = {} } = column;
    const range = least === undefined || greatest === undefined ? undefined : ([least, greatest] as const);
    const inRange = range && type && isDiscrete(type) ? range[1] - range[0] + 1 : Number.POSITIVE_INFINITY;
    const most = Math.min(rows, inRange, type?.kind === "bool" ? 2 : rows);
    const isUnique = (hasOneKey && column.keyPosition === 1) || (distinct === undefined && inRange === rows);
    return {
      name: `${table.name.join(".")}.${column.name}`,
      most,
      distinct: isUnique ? rows : distinct && Math.min(distinct, most),
      range,
      nullShare: type?.nullable === false ? 0 : nullShare,
      width: measuredWidth(column) ?? typeWidth(type) + (isVariable(type) ? extra : 0),
    };
  };
  return new Map(table.columns.map((column) => [column.name.toLowerCase(), factsOf(column)]));
});

export const uncast = (expr: Expr): Expr => (expr.kind === "cast" ? uncast(expr.input) : expr);

/** Remembered, since a condition may hold a long list. */
export const columnsIn: (expr: Expr) => readonly number[] = memoized((expr) => [...usedColumns([expr])]);

const UNKNOWN: ColumnFacts = { origin: { rows: UNKNOWN_ROWS }, most: UNKNOWN_ROWS };

const largest = (values: readonly (number | undefined)[]): number | undefined =>
  values.reduce((a, b) => (a === undefined || b === undefined ? undefined : Math.max(a, b)), 0);

/** The facts by column id. They describe a column before any condition has removed rows. */
export class PlanFacts {
  readonly #facts = new Map<number, ColumnFacts>();

  of(id: number): ColumnFacts {
    return this.#facts.get(id) ?? UNKNOWN;
  }

  /** How many values a column has, if a count or a range of whole numbers tells. */
  values({ id, type }: Column): number | undefined {
    const { distinct, range, most } = this.of(id);
    return distinct ?? (range && isDiscrete(type) ? most : undefined);
  }

  /** The bytes of a row of these columns, as Arrow. */
  width(columns: readonly Column[]): number {
    return columns.reduce((sum, { id, type }) => sum + ((isVariable(type) && this.of(id).width) || typeWidth(type)), 0);
  }

  addRead({ output }: Read, table: TableInfo | undefined): void {
    const origin = { rows: Math.max(1, tableRows(table)) };
    const stored = table && storedFacts(table);
    for (const { id, name } of output)
      this.#facts.set(id, { most: origin.rows, ...stored?.get(name.toLowerCase()), origin });
  }

  /** Columns of which only the number of rows is known. */
  addMade(columns: readonly Column[], rows: number, facts?: Pick<ColumnFacts, "isMeasure">): void {
    const origin = { rows: Math.max(1, rows) };
    for (const { id } of columns) this.#facts.set(id, { ...facts, origin, most: origin.rows });
  }

  /** A function has no more values than its arguments have together. */
  addComputed(column: Column, expr: Expr, rows: number): void {
    const plain = uncast(expr);
    if (plain.kind === "column") {
      const facts = this.of(plain.column.id);
      this.#facts.set(column.id, isVariable(plain.type) ? facts : { ...facts, width: undefined });
      return;
    }
    const used = columnsIn(expr).map((id) => this.of(id));
    const [only, other] = used;
    const origin = only && !other ? only.origin : { rows: Math.max(1, rows) };
    const combinations = used.reduce((product, { distinct, most }) => product * (distinct ?? most), 1);
    const most = isConstant(expr)
      ? 1
      : Math.min(origin.rows, combinations, expr.type.kind === "bool" ? 2 : combinations);
    const widest = largest(used.map(({ width }) => width ?? 0));
    this.#facts.set(column.id, { origin, most, width: Math.max(widest ?? 0, typeWidth(expr.type)) });
  }

  /** `columns` hold the rows of each list of `inputs`, position by position. */
  addUnion(columns: readonly Column[], inputs: readonly (readonly Column[])[], rows: number): void {
    const origin = { rows: Math.max(1, rows) };
    for (const [i, { id }] of columns.entries()) {
      const parts = inputs.map((input) => this.of(input[i]?.id ?? -1));
      this.#facts.set(id, {
        origin,
        most: Math.min(origin.rows, largest(parts.map(({ most }) => most)) ?? origin.rows),
        distinct: largest(parts.map(({ distinct }) => distinct)),
        range: parts.map(({ range }) => range).reduce((a, b) => a && b && [Math.min(a[0], b[0]), Math.max(a[1], b[1])]),
        width: largest(parts.map(({ width }) => width)),
      });
    }
  }
}
