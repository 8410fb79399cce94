// Finds the rows of the catalog that can matter to a plan, so that only their tables are described. The plan still
// applies all its conditions, so it is always safe to keep a row.
import { like } from "../../../base/like.js";
import { type Expr, isExpr } from "../../../plan/expr.js";
import { memoized } from "../../../plan/expr-walk.js";
import type { Rel } from "../../../plan/rel.js";
import { isInteger, type Type } from "../../../plan/types.js";
import { expressionsOf, hasWindow, inputsOf, subqueriesIn } from "../../../plan/uses.js";
import { conjuncts } from "../../binder/logic.js";
import type { Cell, Row } from "./relation.js";

/** One place where a plan reads a table of the catalog. */
export interface Scan {
  readonly rows: readonly Row[];
}

export interface ScanColumn {
  readonly scan: Scan;
  /** Undefined where it may be anything. */
  cell(row: Row): Cell | undefined;
}

type Columns = ReadonlyMap<number, ScanColumn>;

/**
 * `accepts` may give either answer where the condition is NULL. Neither kind passes a column's NULL, so a row that an
 * outer join pads for want of a dropped one is itself dropped.
 */
type Test =
  | { readonly column: ScanColumn; readonly accepts: (value: string) => boolean }
  | { readonly column: ScanColumn; readonly equals: ScanColumn };

/** Bounds on the work. Past them, more rows are kept. */
const MAX_TESTS = 32;
const ROUNDS = 3;

/** Values of these types are equal exactly if they print alike. */
const isPlain = (type: Type): boolean => isInteger(type) || (type.kind === "string" && !type.alias);

function columnIn(expr: Expr | undefined, columns: Columns): ScanColumn | undefined {
  if (expr === undefined || !isPlain(expr.type)) return undefined;
  if (expr.kind === "cast")
    return isInteger(expr.type) === isInteger(expr.input.type) ? columnIn(expr.input, columns) : undefined;
  return expr.kind === "column" ? columns.get(expr.column.id) : undefined;
}

/** The values that are not NULL, if all are plain constants. */
function constantsIn(exprs: readonly (Expr | undefined)[]): string[] | undefined {
  const literals = exprs.flatMap((expr) => (expr?.kind === "literal" && isPlain(expr.type) ? expr : []));
  if (literals.length < exprs.length) return undefined;
  return literals.flatMap(({ value }) => (value === null ? [] : String(value)));
}

function testOf(condition: Expr, columns: Columns): Test | undefined {
  const among = (subject: Expr | undefined, items: readonly (Expr | undefined)[], isIn = true): Test | undefined => {
    const [column, constants] = [columnIn(subject, columns), constantsIn(items)];
    const values = new Set(constants);
    return column && constants && { column, accepts: (value) => values.size > 0 && values.has(value) === isIn };
  };
  if (condition.kind === "in_list")
    return condition.values.length === 1 ? among(condition.values[0], condition.rows.flat()) : undefined;
  if (condition.kind !== "call" || !/^extension:io\.(substrait|ferry):/.test(condition.fn.extension)) return undefined;
  const args = condition.args.filter(isExpr);
  const [left, right, mark] = args;
  const column = columnIn(left, columns);
  switch (condition.fn.name.split(":")[0]) {
    case "equal": {
      const equals = columnIn(right, columns);
      return column && equals ? { column, equals } : (among(left, [right]) ?? among(right, [left]));
    }
    case "not_equal":
      return among(left, [right], false);
    case "like": {
      const [patterns, marks] = [constantsIn([right]), mark ? constantsIn([mark]) : []];
      if (!column || !patterns || !marks?.every((one) => one === "\\") || condition.options.length > 0)
        return undefined;
      const matchers = patterns.map((pattern) => like(mark ? pattern : pattern.replaceAll("\\", "\\\\")));
      return { column, accepts: (value) => matchers.some((matches) => matches(value)) };
    }
    case "regexp_like": {
      // psql writes a name as ^(name)$, and a pattern such as sal* as ^(sal.*)$.
      const [, start, rest] = /^\^\(([\w ]*)(\.\*)?\)\$$/.exec(constantsIn([right])?.[0] ?? "") ?? [];
      if (!column || start === undefined) return undefined;
      return { column, accepts: (value) => (rest ? value.startsWith(start) : value === start) };
    }
    case "not": {
      const inner = left && testOf(left, columns);
      return inner && "accepts" in inner ? { ...inner, accepts: (value) => !inner.accepts(value) } : undefined;
    }
    case "or": {
      const parts = args.map((arg) => testOf(arg, columns));
      const subject = parts[0]?.column;
      const tests = parts.flatMap((part) => (part && part.column === subject && "accepts" in part ? part : []));
      if (subject === undefined || tests.length < parts.length) return undefined;
      return { column: subject, accepts: (value) => tests.some(({ accepts }) => accepts(value)) };
    }
    default:
      return undefined;
  }
}

/** The rows of `scan` that may pass the tests together with some rows of the other scans. */
function passing(scan: Scan, tests: readonly Test[]): readonly Row[] {
  const left = new Map<Scan, readonly Row[]>();
  const rowsOf = (one: Scan): readonly Row[] => left.get(one) ?? one.rows;
  const keep = ({ scan: one, cell }: ScanColumn, accepts: (value: string) => boolean): void => {
    const passes = (value: Cell | undefined): boolean => value === undefined || (value !== null && accepts(`${value}`));
    left.set(
      one,
      rowsOf(one).filter((row) => passes(cell(row))),
    );
  };
  const keepMatches = (column: ScanColumn, other: ScanColumn): void => {
    const cells = rowsOf(other.scan).map(other.cell);
    const values = new Set(cells.map(String));
    if (!cells.includes(undefined)) keep(column, (value) => values.has(value));
  };
  for (const test of tests) if ("accepts" in test) keep(test.column, test.accepts);
  for (let round = 0; round < ROUNDS; round++) {
    for (const test of tests) {
      if (!("equals" in test)) continue;
      keepMatches(test.column, test.equals);
      keepMatches(test.equals, test.column);
    }
  }
  return [...left.values()].some((rows) => rows.length === 0) ? [] : rowsOf(scan);
}

/** Calls `found` for each place where `root` reads a scan. `columns` has the scans' columns by id. */
export function narrow(root: Rel, columns: Columns, found: (scan: Scan, rows: readonly Row[]) => void): void {
  const own = memoized((rel: Rel): Test[] =>
    "conditions" in rel ? rel.conditions.flatMap(conjuncts).flatMap((one) => testOf(one, columns) ?? []) : [],
  );
  const all = (...lists: (readonly Test[])[]): Test[] => lists.flat().slice(0, MAX_TESTS);
  const keepsRowsApart = (rel: Rel): boolean =>
    rel.kind === "project" ? !expressionsOf(rel).some(hasWindow) : ["filter", "sort", "unnest"].includes(rel.kind);
  const joinType = (rel: Rel): string | undefined =>
    rel.kind === "cross" ? "INNER" : rel.kind === "join" ? rel.type : undefined;

  /** What every row of a relation has passed. */
  const passed: (rel: Rel) => Test[] = memoized((rel) => {
    if (joinType(rel) === "LEFT") return passed(inputsOf(rel)[0] as Rel);
    return keepsRowsApart(rel) || joinType(rel) === "INNER" ? all(own(rel), ...inputsOf(rel).map(passed)) : [];
  });

  const shared = new Set<Rel>();
  const visit = (rel: Rel, above: readonly Test[]): void => {
    const scan = rel.kind === "values" ? columns.get(rel.output[0]?.id ?? 0)?.scan : undefined;
    if (scan) found(scan, passing(scan, above));
    for (const inner of subqueriesIn(expressionsOf(rel))) visit(inner, []);
    if (rel.kind === "reference" && !shared.has(rel.target.rel)) {
      shared.add(rel.target.rel);
      visit(rel.target.rel, []);
    }
    const [type, inputs] = [joinType(rel), inputsOf(rel)];
    for (const [i, input] of inputs.entries()) {
      if (type === "INNER" || (type === "LEFT" && i === 1))
        visit(input, all(own(rel), above, passed(inputs[1 - i] as Rel)));
      else visit(input, type === "LEFT" ? above : keepsRowsApart(rel) ? all(own(rel), above) : []);
    }
  };
  visit(root, []);
}
