// What names mean at one place in a query.

import { quoted } from "../../base/error.js";
import type { Column, Expr } from "../../plan/expr.js";
import { mapChildren } from "../../plan/expr-walk.js";
import type { Computed, Output, Rel } from "../../plan/rel.js";
import type { Grouping } from "../binder/grouping.js";
import { mistake, unknownName, unsupported } from "../binder/mistakes.js";
import { reference } from "../binder/operand.js";
import type { SetCalls } from "../binder/set-functions.js";
import type { CatalogTable } from "../binder/tables.js";
import { checkReadable } from "../binder/unreadable.js";
import type { UserFunctions } from "../binder/user-functions.js";
import type { Body } from "./ast.js";
import type { Catalog } from "./catalog/reads.js";
import type { Parameters } from "./parameters.js";
import type { SessionFunctions } from "./session.js";

/** What a FROM item shows: its columns, for `*` and bare names, and those of each table in it. */
export interface Names {
  readonly columns: readonly Column[];
  readonly ranges: readonly Range[];
  /** The columns that USING computes of both sides' keys. */
  readonly merged?: readonly Computed[] | undefined;
  /** The tables that have a primary key. */
  readonly keyed?: readonly { readonly key: readonly Column[]; readonly columns: readonly Column[] }[] | undefined;
}

export interface Range {
  readonly name: string;
  readonly columns: readonly Column[];
  /** The whole row as one value, if the query may ask for it. */
  readonly row?: Column | undefined;
}

export const NO_NAMES: Names = { columns: [], ranges: [] };

/** The state of a grouped query. Keys and measures are looked up by their fingerprints. */
export interface Grouped {
  readonly grouping: Grouping;
  readonly keys: ReadonlyMap<string, number>;
  readonly hasComputedKeys: boolean;
  readonly measures: Map<string, Expr>;
}

export interface Scope {
  readonly tables: readonly CatalogTable[];
  readonly catalog: Catalog;
  readonly parameters: Parameters;
  readonly userFunctions: UserFunctions;
  readonly session: SessionFunctions;
  /** Each call of a function creates one use of its WITH query. */
  readonly withQueries: ReadonlyMap<string, () => Output>;
  /** Whether the plan is for an engine that may have no correlated subqueries, and rounds decimals in its own way. */
  readonly isForEngine: boolean;
  /** Sees each query and subquery once it is bound, and may stop the binding. */
  readonly onQuery?: ((rel: Rel) => void) | undefined;
  /** The names that the statement may use for a whole row. */
  readonly rowNames: ReadonlySet<string>;
  readonly isRecursiveStep?: boolean | undefined;
  /** Set where functions that return rows are allowed. */
  readonly sets?: SetCalls | undefined;
  readonly names: Names;
  readonly outer: Scope | undefined;
  /** The clause, for messages. */
  readonly clause: string;
  /** Set where aggregates are allowed. */
  readonly grouped?: Grouped | undefined;
  /** Set where window functions are allowed. */
  readonly windows?: { readonly named: readonly Body<"WindowDef">[]; readonly computed: Computed[] } | undefined;
}

/** The scope of a subquery, before its FROM is bound. */
export const inside = (outer: Scope): Scope => ({
  ...outer,
  names: NO_NAMES,
  outer,
  grouped: undefined,
  windows: undefined,
  sets: undefined,
  isRecursiveStep: false,
});

const NAME_BYTES = 63;

/**
 * Folds a column's name as the parser folds unquoted names: lower case, and at most 63 bytes. File headers often need
 * this.
 */
const folded = (name: string): string =>
  Buffer.from(name)
    .toString("utf8", 0, NAME_BYTES)
    .replace(/\uFFFD$/, "")
    .toLowerCase();

type Matcher = (own: string, wanted: string) => boolean;
export const exactly: Matcher = (own, wanted) => own === wanted;
const loosely: Matcher = (own, wanted) => folded(own) === (/[A-Z]/.test(wanted) ? undefined : wanted.toLowerCase());

/** The one column of this name, if there is any. */
export function pick(
  columns: readonly Column[],
  name: string,
  matchers: readonly Matcher[] = [exactly, loosely],
): Column | undefined {
  for (const matches of matchers) {
    const [column, rival] = columns.filter((column) => matches(column.name, name));
    if (rival)
      throw mistake(
        `the column name ${quoted(name)} is ambiguous`,
        "put its table's name before it, or rename one of the columns",
      );
    if (column) return column;
  }
  return undefined;
}

export interface Found {
  readonly column: Column;
  /** The query that has it. */
  readonly scope: Scope;
}

export function* outwards(scope: Scope): Generator<Scope> {
  for (let level: Scope | undefined = scope; level; level = level.outer) yield level;
}

/** The columns of the table that `qualifier` names, as `t` or `schema.t`. */
export function findRange(scope: Scope, qualifier: readonly string[]): Found[] {
  const name = qualifier.at(-1) ?? "";
  for (const level of outwards(scope)) {
    const [range, rival] = level.names.ranges.filter((range) => range.name === name);
    if (rival) throw mistake(`the table name ${quoted(name)} appears twice in FROM`, "give one of them an alias");
    if (range) return range.columns.map((column) => ({ column, scope: level }));
  }
  const known = [...outwards(scope)].flatMap(({ names }) => names.ranges.map((range) => range.name));
  throw unknownName("table or alias", name, known, "use the name that FROM gives it");
}

function wholeRow(scope: Scope, name: string): Found | undefined {
  for (const level of outwards(scope)) {
    const range = level.names.ranges.find((known) => known.name === name);
    for (const column of range?.columns ?? []) checkReadable(column);
    if (range?.row) return { column: range.row, scope: level };
    if (range) throw unsupported("this whole row as a value", "name its columns");
  }
  return undefined;
}

function refuseSystemColumn(name: string): void {
  if (/^(ctid|tableoid|[cx]m(in|ax))$/.test(name))
    throw unsupported(`the system column ${quoted(name)}`, "select it in a view at the source");
}

/** An exact match wins even in an outer query, so that ignoring case changes no query that PostgreSQL accepts. */
export function findColumn(scope: Scope, path: readonly string[]): Found {
  const name = path.at(-1) ?? "";
  if (path.length > 1) {
    const found = findRange(scope, path.slice(0, -1));
    const columns = found.map(({ column }) => column);
    const column = pick(columns, name);
    if (column) return found[columns.indexOf(column)] as Found;
    if (name === "*") return wholeRow(scope, path.at(-2) as string) as Found;
    refuseSystemColumn(name);
    throw unknownName(
      "column",
      path.join("."),
      columns.map((known) => [...path.slice(0, -1), known.name].join(".")),
    );
  }
  for (const matches of [exactly, loosely]) {
    for (const level of outwards(scope)) {
      const column = pick(level.names.columns, name, [matches]);
      if (column) return { column, scope: level };
    }
  }
  const row = wholeRow(scope, name);
  if (row) return row;
  refuseSystemColumn(name);
  const known = [...outwards(scope)].flatMap(({ names }) => names.columns.map((column) => column.name));
  throw unknownName("column", name, known, "correct the name; text goes in single quotes");
}

export const columnFingerprint = ({ id }: Column): string => `"#${id}"`;

/** The column's value in its scope. In a grouped query, that is its grouping key. */
export function columnValue({ column, scope }: Found): Expr {
  const { grouped, names } = scope;
  if (grouped === undefined) return reference(checkReadable(column));
  const key = grouped.grouping.keys[grouped.keys.get(columnFingerprint(column)) ?? -1];
  if (key) return reference(key.column);
  const overKeys = (expr: Expr): Expr =>
    expr.kind === "column" ? columnValue({ column: expr.column, scope }) : mapChildren(expr, overKeys);
  const merged = names.merged?.find((known) => known.column.id === column.id);
  if (merged) return overKeys(merged.expr);
  const table = names.keyed?.find(({ columns }) => columns.some(({ id }) => id === column.id));
  if (table?.key.every((part) => grouped.grouping.isInEverySet(grouped.keys.get(columnFingerprint(part)))))
    return grouped.grouping.dependent(checkReadable(column));
  throw mistake(
    `the column ${quoted(column.name)} is neither grouped nor inside an aggregate`,
    "add it to GROUP BY, or aggregate it",
  );
}
