import { bug } from "../../base/error.js";
import type { Column } from "../../plan/expr.js";
import type { Expand, Output, Reference, Rel } from "../../plan/rel.js";
import { columnIds, outerColumns } from "../../plan/uses.js";
import { withVolatileColumns } from "../../plan/volatile.js";
import { isProduct } from "../../planner/joins/join-region.js";
import { stageExpressions } from "../../substrait/depth/stage.js";
import { compileAggregate } from "./aggregate.js";
import { compileDdl, compileUpdate, compileWrite } from "./changes.js";
import { type Compilation, columnList, columnName, selectList } from "./compilation.js";
import { compileCorrelatedJoin } from "./decorrelation/compile.js";
import { isolateSubqueries } from "./decorrelation/isolate.js";
import { underConditions } from "./deferred-scans.js";
import { compileAs } from "./expressions.js";
import { compileFetch } from "./fetch.js";
import { compileFilter, inPlace } from "./filter.js";
import { has } from "./flavor.js";
import { withOrderedJoins } from "./join-order.js";
import { compileJoin } from "./joins.js";
import { noteLongLists } from "./long-lists.js";
import { noteKeys } from "./lookups.js";
import { compileProject } from "./project.js";
import { compileRead, compileValues } from "./reads.js";
import { compileRecursion } from "./recursion.js";
import { compileSet } from "./sets.js";
import { compileUnnest } from "./unnest.js";

/**
 * Engines limit how deeply queries nest, and plan long chains slowly. Deeper plans are split through temporary tables.
 */
const MAX_HEIGHT = 100;

/** One level of a plan's expression can be a dozen of SQL, and engines slow down sharply with depth. */
const MAX_EXPRESSION_HEIGHT = 24;

/** Rewrites a tree for compiling: isolates subqueries if the engine needs that, and splits up deep expressions. */
export function prepared(c: Compilation, given: Output): Output {
  const tree = { ...given, rel: withVolatileColumns(given.rel, c.newColumn) };
  const rel = c.flavor.needsDecorrelation ? isolateSubqueries(tree, c.newColumn) : tree.rel;
  return { rel: stageExpressions(rel, MAX_EXPRESSION_HEIGHT, c.newColumn), columns: tree.columns };
}

/** The query for a tree's columns, named `c0`, `c1` and so on. */
export function compileOutput(
  c: Compilation,
  { rel, columns }: Output,
  convert = (_index: number, sql: string): string => sql,
): string {
  const items = columns.map((column, i) => `${convert(i, columnName(column))} AS p${i}`);
  const renamed = columns.map((_, i) => `p${i} AS c${i}`);
  return `SELECT ${selectList(renamed)} FROM ${c.from(`SELECT ${selectList(items)} FROM ${compileFrom(c, rel)}`)}`;
}

/** Columns from a table that `compileOutput` filled. `schema` has one for each of the table's. */
export function selectFrom(
  c: Compilation,
  table: string,
  schema: readonly Column[],
  wanted: readonly Column[],
): string {
  const alias = c.newName("t");
  const items = schema.flatMap((column, i) =>
    columnIds(wanted).has(column.id) ? [`${alias}.c${i} AS ${columnName(column)}`] : [],
  );
  return `SELECT ${selectList(items)} FROM ${table} AS ${alias}`;
}

function compileReference(c: Compilation, { target, schema, output }: Reference): string {
  const ordered = (): Output => ({ ...target, rel: withOrderedJoins(c, target.rel) });
  const table = c.shared.get(target) ?? c.materialize(compileOutput(c, prepared(c, ordered())));
  c.shared.set(target, table);
  c.height = 0;
  return selectFrom(c, table, schema, output);
}

function compileExpand(c: Compilation, { input, copies, fields, ordinal }: Expand): string {
  const copy = columnName(ordinal);
  const items = fields.map(({ column, values }) => {
    const options = values.map((value) => inPlace(c, value, compileAs(c, value, column.type), input));
    const sql =
      options.length > 1
        ? `CASE ${copy} ${options.map((option, i) => `WHEN ${i} THEN ${option}`).join(" ")} END`
        : options[0];
    return `${sql} AS ${columnName(column)}`;
  });
  const numbers = Array.from({ length: copies }, (_, i) => `(${c.flavor.literal(BigInt(i), ordinal.type)})`).join(", ");
  return `SELECT ${[...items, copy].join(", ")} FROM ${compileFrom(c, input)} CROSS JOIN (VALUES ${numbers}) AS ${c.newName("t")}(${copy})`;
}

function compileNode(c: Compilation, rel: Rel): string {
  switch (rel.kind) {
    case "read":
      return compileRead(c, rel);
    case "values":
      return c.withQueries.get(rel) ?? compileValues(c, rel);
    case "filter":
      noteKeys(c, rel);
      noteLongLists(c, rel);
      return compileFilter(
        c,
        underConditions(c, rel, () => compileFrom(c, rel.input)),
        rel,
      );
    case "project":
      noteLongLists(c, rel);
      return compileProject(c, rel);
    case "cross":
      return `SELECT ${columnList(rel.output)} FROM ${compileFrom(c, rel.left)} CROSS JOIN ${compileFrom(c, rel.right)}`;
    case "join":
      return compileCorrelatedJoin(c, rel) ?? underConditions(c, rel, () => compileJoin(c, rel));
    case "aggregate":
      return compileAggregate(c, rel);
    case "expand":
      return compileExpand(c, rel);
    case "unnest":
      return compileUnnest(c, rel);
    case "recursive":
    case "working":
      return compileRecursion(c, rel);
    case "exchange":
      return compileNode(c, rel.input);
    case "reference":
      return compileReference(c, rel);
    case "write":
      return compileWrite(c, rel);
    case "update":
      return compileUpdate(c, rel);
    case "ddl":
      return compileDdl(c, rel);
    case "sort":
      // SQL does not keep a subquery's order. The sort keys stay in the output, and the relation that needs the order
      // sorts.
      return compileNode(c, rel.input);
    case "fetch":
      return compileFetch(c, rel);
    case "set":
      return compileSet(c, rel);
    case "kept":
    case "fragment":
      throw bug(`a fragment holds a ${rel.kind} relation`);
  }
}

/** A relation as an item of a FROM clause, with each of its columns under `columnName`. */
export function compileFrom(c: Compilation, rel: Rel): string {
  const beside = c.height;
  c.height = 0;
  const query = compileNode(c, rel);
  // A cross product is never materialized, since the filter above it usually removes most of it.
  const staged =
    c.height >= MAX_HEIGHT && has(c.flavor, "temporary tables") && outerColumns(rel).size === 0 && !isProduct(rel);
  c.height = Math.max(beside, staged ? 0 : c.height + 1);
  return staged ? c.materialize(query) : c.from(query);
}
