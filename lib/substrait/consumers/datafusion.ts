// Adapts plans for DataFusion 44, which silently misreads many constructs that it does not support.
import { makeAggregate, makeJoin, makeProject } from "../../plan/build.js";
import { exactDigits, widens } from "../../plan/conversion.js";
import {
  type Case,
  type Cast,
  castTo,
  columnRef,
  type Expr,
  literal,
  trueLiteral,
  valuesAmong,
} from "../../plan/expr.js";
import { mapChildren, memoized, visitExpr } from "../../plan/expr-walk.js";
import { joinKeyOf } from "../../plan/join-keys.js";
import type { Aggregate, Filter, Join, Rel } from "../../plan/rel.js";
import { mapRel } from "../../plan/rel-walk.js";
import {
  decimalType,
  isInteger,
  isNumeric,
  isText,
  MAX_DECIMAL_PRECISION,
  simpleType,
  type Type,
} from "../../plan/types.js";
import { expressionsOf, hasWindow, inputsOf, outerColumns, subqueriesIn, visitRel } from "../../plan/uses.js";
import { GROUPING_ID_SINCE } from "../producers/datafusion.js";
import { asLeftJoin } from "../write/joins.js";
import type { Adapting, ConsumerEngine } from "./consumer.js";
import { DATAFUSION_CALLS, DATAFUSION_OWN_CALLS, restoreOwn } from "./datafusion-calls.js";
import { test } from "./spell.js";

/**
 * With several grouping sets, DataFusion outputs a bit mask of the omitted keys. This derives the set's index from it.
 */
function withGroupingMask(rel: Aggregate, { exact, newColumn, refuse, release }: Adapting): Rel {
  const { setIndex, path } = rel;
  if (setIndex === undefined || release < GROUPING_ID_SINCE) return rel;
  const i32 = simpleType("i32");
  const i64 = simpleType("i64");
  const keys = [...new Set(rel.sets.flat())];
  const masks = rel.sets.map((set) => keys.reduce((bits, key) => bits * 2n + (set.includes(key) ? 0n : 1n), 0n));
  if (exact && (new Set(masks).size < masks.length || keys.length > 63))
    refuse(path, "equal groupings, or more than 63 keys");
  const mask = newColumn(literal(0n, i64, path));
  const branches = masks.map((bits, i) => ({ when: literal(bits, i64, path), result: literal(BigInt(i), i32, path) }));
  const otherwise = branches.pop()?.result;
  const expr: Case = {
    kind: "case",
    subject: castTo(columnRef(mask, path), i64),
    branches,
    otherwise,
    type: i32,
    path,
  };
  return makeProject(
    { path },
    makeAggregate(rel, { ...rel, setIndex: mask }),
    [{ column: setIndex, expr }],
    rel.output,
  );
}

/**
 * DataFusion treats any comparison of two columns as a join key, and the last one decides for all whether NULLs match.
 */
function withSafeKeys(rel: Join): Join {
  const comparesColumns = (expr: Expr): boolean =>
    expr.kind === "call" &&
    /^(equal|is_not_distinct_from):/.test(expr.fn.name) &&
    valuesAmong(expr.args).every(({ kind }) => kind === "column");
  const flipped = { ...rel, left: rel.right, right: rel.left };
  const keyName = (expr: Expr): string | undefined =>
    (joinKeyOf(rel, expr) ?? joinKeyOf(flipped, expr))?.comparison.fn.name;
  const first = rel.conditions.filter(comparesColumns).map(keyName).find(Boolean);
  const conditions = rel.conditions.map((expr) =>
    comparesColumns(expr) && (first === undefined || keyName(expr) !== first) ? test("is_true:bool", expr) : expr,
  );
  return { ...rel, conditions };
}

function exactJoin(sent: Join, { refuse }: Adapting): Rel {
  const rel = asLeftJoin(sent);
  if (rel.form === "lateral_join" || rel.type === "LEFT_SINGLE") refuse(rel.path, "lateral and single joins");
  if (rel.type === "LEFT_MARK" && rel.conditions.some(({ type }) => type.nullable)) {
    refuse(rel.path, "a mark join whose mark can be NULL");
  }
  return makeJoin({ path: rel.path }, withSafeKeys(rel));
}

/** The same value, which DataFusion no longer takes for that column. */
function disguised(value: Expr): Case {
  const { type, path } = value;
  const branches = [{ when: trueLiteral(path), result: value }];
  return { kind: "case", subject: undefined, branches, otherwise: value, type, path };
}

/** Where a condition is NULL, DataFusion may take its branch, or make a CASE of booleans NULL. */
function withDefiniteConditions(sent: Expr): Expr {
  const expr = mapChildren(sent, withDefiniteConditions);
  if (expr.kind !== "case" || expr.subject) return expr;
  const branches = expr.branches.map(({ when, result }) => ({ when: test("is_true:bool", when), result }));
  return { ...expr, branches };
}

function holding(isSought: (rel: Rel) => boolean): (rel: Rel) => boolean {
  const holds: (rel: Rel) => boolean = memoized((rel) => {
    if (rel.kind === "reference") return holds(rel.target.rel);
    return (
      isSought(rel) || (rel.kind !== "fragment" && [...inputsOf(rel), ...subqueriesIn(expressionsOf(rel))].some(holds))
    );
  });
  return holds;
}

const holdsFetch = holding(({ kind }) => kind === "fetch");
const holdsTopRows = holding((rel) => rel.kind === "fetch" && rel.count !== undefined && rel.order.length > 0);

/** DataFusion moves a sort below a fetch, or merges it or another fetch with that one, and loses the bounds. */
function checkSortsStay(rel: Rel, { refuse }: Adapting): void {
  const sorts =
    rel.kind === "sort" ||
    rel.kind === "fetch" ||
    (rel.kind === "project" && rel.computed.some(({ expr }) => hasWindow(expr))) ||
    (rel.kind === "aggregate" && rel.measures.some(({ call }) => call.sorts.length > 0));
  if (sorts && inputsOf(rel).some(holdsFetch)) refuse(rel.path, "a way to keep a sort or a fetch above a fetch");
}

/** DataFusion merges a fetch into its sort, and then moves conditions below both. It leaves a join's keys alone. */
function checkConditionsStay(rel: Rel, { refuse }: Adapting): void {
  const hasConditions =
    rel.kind === "filter" || (rel.kind === "join" && !rel.conditions.every((one) => joinKeyOf(rel, one)));
  if (hasConditions && holdsTopRows(rel)) refuse(rel.path, "a way to keep a condition above a fetch of sorted rows");
}

/** The fewest keys by which an aggregate at or below this relation groups. */
const fewestKeys: (rel: Rel) => number = memoized((rel) => {
  if (rel.kind === "reference") return fewestKeys(rel.target.rel);
  const own = rel.kind === "aggregate" && rel.keys.length > 0 ? rel.keys.length : Infinity;
  return rel.kind === "fragment"
    ? own
    : inputsOf(rel).reduce((fewest, input) => Math.min(fewest, fewestKeys(input)), own);
});

/**
 * An aggregate's keys determine its measures. If those keys are grouped by again, DataFusion adds the measures as
 * further keys, which shifts the output's columns.
 */
function withoutAddedKeys(rel: Aggregate): Aggregate {
  if (rel.keys.length < fewestKeys(rel.input)) return rel;
  const isColumn = (expr: Expr): boolean => expr.kind === "column" || (expr.kind === "cast" && isColumn(expr.input));
  return { ...rel, keys: rel.keys.map((key) => (isColumn(key.expr) ? { ...key, expr: disguised(key.expr) } : key)) };
}

/** DataFusion names every mark column "mark", and fails on two of them. */
function withMarkRenamed(rel: Rel, { newColumn }: Adapting): Rel {
  if (rel.kind !== "join" || rel.mark === undefined) return rel;
  const { path } = rel;
  const mark = newColumn(columnRef(rel.mark, path));
  const expr = disguised(columnRef(mark, path));
  return makeProject({ path }, makeJoin(rel, { ...rel, mark }), [{ column: rel.mark, expr }], rel.output);
}

function hasAtMostOneRow(rel: Rel): boolean {
  if (rel.kind === "aggregate") return rel.keys.length === 0 && rel.sets.length === 1;
  if (rel.kind === "fetch" && rel.count?.kind === "literal" && rel.count.value === 1n) return true;
  return ["project", "filter", "sort", "fetch"].includes(rel.kind) && hasAtMostOneRow((rel as Filter).input);
}

function lacks(expr: Expr): string | undefined {
  if (expr.kind === "in_list") return expr.values.length > 1 ? "IN lists of rows" : undefined;
  if (expr.kind === "window") {
    const plain = [expr.lower, expr.upper].every((bound) => !("offset" in bound) || expr.frame === "ROWS");
    return plain && !expr.distinct ? undefined : "windows with DISTINCT or a RANGE offset";
  }
  if (expr.kind !== "subquery")
    return /^(column|literal|case)$/.test(expr.kind) ? undefined : `${expr.kind} expressions`;
  // DataFusion misreads an outer reference as a column of the subquery itself.
  if (outerColumns(expr.rows.rel).size > 0) return "correlated subqueries";
  if (expr.test.kind === "scalar")
    return hasAtMostOneRow(expr.rows.rel) ? undefined : "a check that a subquery has one row";
  return expr.test.kind === "in" && expr.needles.length === 1
    ? undefined
    : `${expr.test.kind} subqueries like this one`;
}

/** DataFusion's IN subquery never gives NULL, which matters anywhere but as a filter's whole condition. */
function checkInSubqueries(rel: Rel, { refuse }: Adapting): void {
  for (const root of expressionsOf(rel)) {
    visitExpr(root, (expr) => {
      if (expr.kind !== "subquery" || expr.test.kind !== "in" || (rel.kind === "filter" && expr === root)) return;
      if (expr.type.nullable) refuse(expr.path, "an IN subquery whose result can be NULL");
    });
  }
}

const SET_OPERATIONS = [
  "UNION_ALL",
  "UNION_DISTINCT",
  "MINUS_PRIMARY",
  "INTERSECTION_PRIMARY",
  "INTERSECTION_MULTISET",
];

function reshape(sent: Rel, adapting: Adapting): Rel {
  const { exact, refuse } = adapting;
  const rel = exact ? mapRel(sent, { expr: withDefiniteConditions }) : sent;
  if (exact) checkSortsStay(rel, adapting);
  if (rel.kind === "aggregate" && (!exact || rel.measures.every(({ call }) => call.phase === "INITIAL_TO_RESULT"))) {
    return withGroupingMask(withoutAddedKeys(rel), adapting);
  }
  if (!exact) return withMarkRenamed(rel, adapting);
  checkInSubqueries(rel, adapting);
  checkConditionsStay(rel, adapting);
  switch (rel.kind) {
    case "join":
      return withMarkRenamed(exactJoin(rel, adapting), adapting);
    case "project":
      return { ...rel, form: undefined };
    case "fetch":
      return rel.withTies ? refuse(rel.path, "a fetch with ties") : rel;
    case "set":
      return SET_OPERATIONS.includes(rel.operation) ? rel : refuse(rel.path, `the set operation ${rel.operation}`);
    case "read":
      return rel.files ? refuse(rel.path, "reads of files") : rel;
    case "values":
      return expressionsOf(rel).every(({ kind }) => kind === "literal") ? rel : refuse(rel.path, "computed rows");
    case "aggregate":
      return refuse(rel.path, "partial aggregation");
    case "filter":
    case "sort":
    case "cross":
    case "fragment":
      return rel;
    default:
      return refuse(rel.path, `${rel.kind} relations`);
  }
}

function runsType(type: Type): boolean {
  if (type.kind === "timestamp") return [0, 3, 6, 9].includes(type.precision);
  return isNumeric(type) || isText(type) || ["bool", "date", "binary", "interval_day"].includes(type.kind);
}

/** DataFusion's casts truncate where Ferry's round, ignore text lengths, and format values differently. */
function runsCast({ input: { type: from }, type: to }: Cast): boolean {
  if (isNumeric(from) && isNumeric(to)) return !isInteger(to) || exactDigits(from)?.scale === 0;
  return widens(from, to) || (isText(from) && to.kind === "date");
}

/**
 * DataFusion's cast to fewer digits at the same scale is off by one in the last place. Going through another scale
 * avoids that.
 */
function convert(cast: Cast, retyped: boolean): Expr {
  const { input, type: to } = cast;
  const from = input.type;
  if (to.kind !== "decimal" || to.precision === MAX_DECIMAL_PRECISION) return cast;
  const narrows = from.kind === "decimal" && from.scale === to.scale && from.precision > to.precision;
  if (!narrows && !retyped) return cast;
  const rounded = retyped ? castTo(input, decimalType(MAX_DECIMAL_PRECISION, to.scale)) : input;
  return { ...cast, input: castTo(rounded, decimalType(to.precision + 1, to.scale + 1)) };
}

/** DataFusion fails if one side of a join has two columns of the same name. A cast gives each a new name. */
function withDistinctNames(side: Rel): Rel {
  const { output, path } = side;
  const stored = new Set<number>();
  let joins = false;
  visitRel(side, (rel) => {
    joins ||= rel.kind === "join" || rel.kind === "cross";
    if (rel.kind === "read" || rel.kind === "fragment") for (const { id } of rel.output) stored.add(id);
    return rel.kind !== "fragment";
  });
  // DataFusion's names for computed columns are not known here, so any two may clash.
  if (!joins || new Set(output.map(({ id, name }) => stored.has(id) && name)).size === output.length) return side;
  const computed = output
    .filter(({ type }) => runsType(type) && type.kind !== "interval_day")
    .map((column) => ({
      column,
      expr: castTo(columnRef(column, path), isText(column.type) ? simpleType("string") : column.type),
    }));
  // This projection redefines its input's column ids, which would break any rewrite. Only the writer runs after it.
  return { kind: "project", path, input: side, computed, output, order: [] };
}

export const datafusion: ConsumerEngine = {
  producer: "datafusion",
  style: (release) => ({
    listsOutputs: true,
    setIndex: release < GROUPING_ID_SINCE ? "absent" : "before measures",
    switchAsIfThen: true,
    lacksReferences: true,
  }),
  ignoresReadFilters: true,
  losesOrder: true,
  calls: DATAFUSION_CALLS,
  ownCalls: DATAFUSION_OWN_CALLS,
  restore: restoreOwn,
  reshape,
  finish: (rel) => (rel.kind === "join" || rel.kind === "cross" ? mapRel(rel, { input: withDistinctNames }) : rel),
  runs: { type: runsType, cast: runsCast, convert, lacks },
};
