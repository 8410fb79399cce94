// A table of many files cannot name them in its handle, which goes to planning workers and caches. Its `from` is a gap
// instead. The compiler notes in the gap what each read needs, and the driver fills it when the statement runs.
import { deserialize, serialize } from "node:v8";
import type { Expr } from "../../plan/expr.js";
import { memoized } from "../../plan/expr-walk.js";
import type { Filter, Join, Read } from "../../plan/rel.js";
import { ALWAYS, junction, mapConstants, mapTests, type Predicate } from "../../planner/skipping/predicate.js";
import { findReadPredicates } from "../../planner/skipping/reads.js";
import type { TypedValue } from "../../planner/skipping/typed-constants.js";
import { bindColumns, type Site, type TableUse, tableFor } from "../../planner/support/site.js";
import type { Compilation } from "./compilation.js";
import type { SqlColumn, SqlTable } from "./driver.js";
import { compileExpr } from "./expressions.js";

/** No SQL holds a NUL, so nothing that a user writes can pass for a gap. */
const EDGE = "\0";

export interface ScanRequest {
  /** The positions of the table's columns that are read. */
  readonly columns: readonly number[];
  /**
   * Rows that fail it may be left out. A subject is the position of a column, followed by those of struct fields in it.
   */
  readonly predicate: Predicate<readonly number[], ScanConstant>;
}

export interface ScanConstant extends TypedValue {
  /** Computes the value, if the plan has no literal for it. */
  readonly sql?: string;
}

export interface DeferredScan {
  /** As given to `deferredFrom`. */
  readonly key: string;
  /** The same for the same request. */
  readonly text: string;
  /** Undefined if all rows and columns are wanted. */
  request(): ScanRequest | undefined;
}

/** The `from` of a table whose scans the driver writes with `fillScans`. `key` is a word that tells it which table. */
export const deferredFrom = (key: string): string => `${EDGE}${key}:${EDGE}`;

const isDeferred = ({ from }: SqlTable): boolean => from.startsWith(EDGE);

const hasDeferredTable: (site: Site<SqlTable>) => boolean = memoized(({ tables, files }) =>
  [...tables, ...(files?.values() ?? [])].some((table) => "from" in table && isDeferred(table)),
);

/** The statement with each gap replaced by what follows FROM. */
export async function fillScans(sql: string, fill: (scan: DeferredScan) => Promise<string>): Promise<string> {
  const parts = sql.split(EDGE);
  for (let i = 1; i < parts.length; i += 2) {
    const [key = "", text = ""] = (parts[i] ?? "").split(":");
    parts[i] = await fill({ key, text, request: () => (text ? deserialize(Buffer.from(text, "base64")) : undefined) });
  }
  return parts.join("");
}

/** Runs `compile`, during which the reads below `rel` know of its conditions. */
export function underConditions(c: Compilation, rel: Filter | Join, compile: () => string): string {
  if (!hasDeferredTable(c.site)) return compile();
  const noted: Read[] = [];
  findReadPredicates(rel, (read, predicate) => {
    const table = tableFor(c.site, read);
    if ("unavailable" in table || !isDeferred(table)) return;
    c.readPredicates.set(read, [...(c.readPredicates.get(read) ?? []), predicate]);
    noted.push(read);
  });
  const sql = compile();
  for (const read of noted) c.readPredicates.get(read)?.pop();
  return sql;
}

function constantOf(c: Compilation, expr: Expr): ScanConstant {
  const { type } = expr;
  return expr.kind === "literal" ? { type, value: expr.value } : { type, value: undefined, sql: compileExpr(c, expr) };
}

/** What follows FROM in a read of the table. */
export function fromForRead(c: Compilation, use: TableUse & Pick<Read, "output">, table: SqlTable): string {
  if (!isDeferred(table)) return table.from;
  const bound = bindColumns(use, table);
  const positionOf = (id: number): number => table.columns.indexOf(bound.get(id) as SqlColumn);
  const predicate = mapTests(junction("and", c.readPredicates.get(use) ?? []), (test): ScanRequest["predicate"] => {
    const position = positionOf(test.subject.column.id);
    if (position < 0) return ALWAYS;
    return { ...mapConstants(test, (expr) => constantOf(c, expr)), subject: [position, ...test.subject.fields] };
  });
  const request: ScanRequest = { columns: use.output.map(({ id }) => positionOf(id)), predicate };
  return `${table.from.slice(0, -1)}${serialize(request).toString("base64")}${EDGE}`;
}
