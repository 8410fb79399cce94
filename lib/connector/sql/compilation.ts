import { bug, type ErrorFacts, FerryError } from "../../base/error.js";
import { formatPath, type PlanPath } from "../../base/plan-path.js";
import type { Column, Expr } from "../../plan/expr.js";
import type { Aggregate, Output, Rel } from "../../plan/rel.js";
import { formatType } from "../../plan/type-text.js";
import type { Type } from "../../plan/types.js";
import { Estimator } from "../../planner/joins/estimate.js";
import type { PlanPredicate } from "../../planner/skipping/conditions.js";
import { type Site, type TableUse, tableFor } from "../../planner/support/site.js";
import { pastLimit } from "../../substrait/codec/budget.js";
import { type Change, RAISED_ERROR_PREFIX, type SqlTable } from "./driver.js";
import { has, type Operand, type SqlFlavor } from "./flavor.js";
import type { FunctionTable } from "./render-call.js";

/** SQL up to this length is cheaper to repeat than to bind to a name, and stays visible to the optimizer. */
const SHORT_SQL = 120;
const MAX_REPEATED_SQL = 16 * 1024 * 1024;

/** A subquery is always bound to a name, since the body may use it inside a lambda, which allows no subquery. */
const needsName = (value: string): boolean => value.length > SHORT_SQL || value.includes("(SELECT ");

/** Columns are named by id. Users' names appear only where a table is read, so nothing clashes or needs quoting. */
export const columnName = ({ id }: Pick<Column, "id">): string => `c${id}`;

/** SQL has no empty select list, so a relation without columns has one that nothing reads. */
export const selectList = (items: readonly string[]): string => items.join(", ") || "0 AS placeholder";

export const columnList = (columns: readonly Column[]): string => selectList(columns.map(columnName));

/** The table that a statement of `materialize` makes. Undefined for any other statement. */
export const stagedTable = (statement: string): string | undefined =>
  /^CREATE TEMPORARY TABLE (\w+) AS /.exec(statement)?.[1];

/** The state of compiling the fragments of one call. */
export class Compilation {
  /** What must run before the query that is being compiled. */
  statements: string[] = [];
  /** The errors that the SQL can raise, by their number. */
  readonly errors: ErrorFacts[] = [];
  /** The table that holds each shared subtree, once it is computed. */
  readonly shared = new Map<Output, string>();
  /** The query for each leaf that stands for the rows of a WITH query. */
  readonly withQueries = new Map<Rel, string>();
  /** The tables that the current fragment reads. */
  readonly tables = new Set<SqlTable>();
  /** By column id, the constants that a filter above the column's read requires it to equal. See `lookups.ts`. */
  readonly keys = new Map<number, readonly Expr[]>();
  /** What the filters and joins that are being compiled require of each read's rows. See `deferred-scans.ts`. */
  readonly readPredicates = new Map<TableUse, PlanPredicate[]>();
  /** For an aggregate, a condition on its keys that holds for every group that a join above it keeps. */
  readonly semiJoinReduction = new Map<Aggregate, string>();
  /** The IN lists that may become subqueries. See `long-lists.ts`. */
  readonly longLists = new Set<Expr>();
  /** The ids of the columns that a projection has computed. */
  readonly computed = new Set<number>();
  /** What the call changes, after all its statements have run. */
  change: Change | undefined;
  /**
   * Set while compiling SQL that outlives the call, such as a view. Its errors carry their text instead of a number.
   */
  lasting = false;
  /** The nesting depth of the deepest relation compiled so far inside the current one. */
  height = 0;
  readonly estimator: Estimator = new Estimator((read) => {
    const table = tableFor(this.site, read);
    return "unavailable" in table ? undefined : table;
  });
  #names = 0;

  constructor(
    readonly flavor: SqlFlavor,
    readonly functions: FunctionTable,
    readonly site: Site<SqlTable>,
    readonly newColumn: (expr: Expr) => Column,
  ) {}

  readonly newName = (prefix = "v"): string => `${prefix}${this.#names++}`;

  /** The driver's ids for the data of `tables`. */
  get snapshots(): string[] {
    return [...new Set([...this.tables].flatMap(({ snapshots = [] }) => snapshots))];
  }

  /** A query as an item of a FROM clause. */
  from(query: string): string {
    return `(${query}) AS ${this.newName("t")}`;
  }

  /** Whether `materialize` may be called. Optional rewrites check this first. */
  get canMaterialize(): boolean {
    return !this.lasting && has(this.flavor, "temporary tables");
  }

  /** Runs a query into a temporary table, and gives the table's name. */
  materialize(query: string): string {
    if (this.lasting) {
      throw new FerryError({
        code: "resource_exhausted",
        problem: "the view is nested too deeply to store",
        remedy: "define it in several views",
      });
    }
    const table = this.newName("ferry_stage_");
    this.statements.push(`CREATE TEMPORARY TABLE ${table} AS ${query}`);
    return table;
  }

  /** A query that the engine must not merge with the one around it. */
  fenced(query: string): string {
    return this.flavor.fence?.(query) ?? query;
  }

  /** A value as a key to sort by. */
  ordered(value: Operand): string {
    return this.flavor.ordered?.(value) ?? value.sql;
  }

  /** A value as a key to group by. */
  identity(value: Operand): string {
    return this.flavor.identity?.(value) ?? value.sql;
  }

  storage(type: Type): string {
    const name = this.flavor.storageType(type);
    if (name === undefined) throw bug(`${formatType(type)} was advertised, and has no storage type`);
    return name;
  }

  readonly once = (values: readonly string[], body: (...names: string[]) => string): string => {
    const long = values.filter(needsName);
    if (long.length === 0) return `(${body(...values)})`;
    const names = values.map((value) => (needsName(value) ? this.newName() : value));
    const bound = names.filter((name, i) => name !== values[i]);
    const sql = this.flavor.bind(bound, long, body(...names)) ?? `(${body(...values)})`;
    if (sql.length > MAX_REPEATED_SQL && sql.length > 2 * long.reduce((sum, value) => sum + value.length, 0)) {
      throw pastLimit("an expression's SQL grows too large for the engine", "max-expression-depth");
    }
    return sql;
  };

  /** An expression of `type` that fails the call when it is evaluated. */
  fail(path: PlanPath, facts: Omit<ErrorFacts, "path">, type: Type): string {
    if (this.lasting) return this.flavor.raise(facts.problem, type);
    const index = this.errors.push({ ...facts, path: formatPath(path) }) - 1;
    return this.flavor.raise(`${RAISED_ERROR_PREFIX}${index}`, type);
  }
}
