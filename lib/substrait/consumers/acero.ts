// Adapts plans for Acero, the engine of Arrow C++ and pyarrow.
import { extend, makeFilter, makeJoin, makeProject, makeSort } from "../../plan/build.js";
import { isSmallConstant } from "../../plan/constants.js";
import { commonType, exactDigits, widens } from "../../plan/conversion.js";
import { isConstant, mayFail } from "../../plan/effects.js";
import {
  type Call,
  type Cast,
  type Column,
  castIfNeeded,
  columnRef,
  type Expr,
  literal,
  valuesAmong,
} from "../../plan/expr.js";
import { childrenOf, mapChildren, memoized } from "../../plan/expr-walk.js";
import type { Join, Output, Rel, SetRel } from "../../plan/rel.js";
import { mapRel } from "../../plan/rel-walk.js";
import {
  decimalType,
  isInteger,
  isNumeric,
  isText,
  MAX_DECIMAL_PRECISION,
  sameValues,
  simpleType,
  type Type,
} from "../../plan/types.js";
import { expressionsOf, inputsOf, provides, usedColumns, visitRel } from "../../plan/uses.js";
import { overColumns } from "./adapt.js";
import type { Adapting, ConsumerEngine, Spelling } from "./consumer.js";
import {
  COMPARABLE,
  DOUBLES,
  isTruncatedAverage,
  logic,
  NUMBERS,
  named,
  rows,
  test,
  truncatedAverage,
  widensDecimals,
} from "./spell.js";

/** Acero puts some functions in nonstandard extensions, but finds all of them if the call names no extension. */
const standard: Spelling["write"] = (call, chosen) => ({
  ...named(call, call.fn.name),
  options: Object.entries(chosen).map(([name, value]) => ({ name, preference: [value] })),
});

const like = (extra: Omit<Spelling, "write">) => () => ({ ...extra, write: standard });

/** Acero's AND and OR take exactly two arguments. */
function inPairs(call: Call): Expr {
  const args = valuesAmong(call.args);
  if (args.length === 1) return args[0] as Expr;
  const halves = [args.slice(0, args.length >> 1), args.slice(args.length >> 1)];
  return named(
    call,
    call.fn.name,
    halves.map((half) => inPairs({ ...call, args: half })),
  );
}

/** Acero's decimals have up to 38 digits and are never rounded, so the exact result must fit. */
const arithmetic = (name: string): Spelling => ({
  takes: NUMBERS,
  options: { overflow: ["SILENT", "ERROR"] },
  retypes: widensDecimals,
  write: (call, chosen) => {
    const [a, b] = valuesAmong(call.args).map(({ type }) => exactDigits(type));
    if (call.type.kind !== "decimal" || !a || !b) return standard(call, chosen);
    const combine = name === "multiply" ? (x: number, y: number) => x + y : Math.max;
    const scale = combine(a.scale, b.scale);
    const fits = combine(a.whole, b.whole) + scale + 1 <= MAX_DECIMAL_PRECISION && scale <= call.type.scale;
    return fits ? standard(call, chosen) : undefined;
  },
});

function sumType(value: Expr | undefined): Type {
  if (value?.type.kind === "decimal") return decimalType(MAX_DECIMAL_PRECISION, value.type.scale);
  return simpleType(value && isInteger(value.type) ? "i64" : "fp64");
}

const CALLS: ReadonlyMap<string, Spelling> = new Map([
  ...rows("equal not_equal lt lte gt gte", like({ takes: COMPARABLE })),
  ...rows("is_null is_not_null not xor", like({})),
  ...rows("and or", () => ({ write: logic(inPairs) })),
  ...rows("add subtract multiply", arithmetic),
  ["divide", { takes: /^(i\d+_i\d+|fp64_fp64)$/, options: { overflow: ["ERROR"] }, write: standard }],
  ...rows("abs sign", like({ takes: /^(i\d+|fp64)$/, options: { overflow: ["ERROR"] }, retypes: true })),
  ...rows("power sqrt exp ln log10 log2 sin cos tan asin acos atan atan2 ceil floor", like({ takes: DOUBLES })),
  [
    "count",
    { retypes: false, write: (call, chosen) => (call.type.kind === "i64" ? standard(call, chosen) : undefined) },
  ],
  ...rows("min max", like({ takes: NUMBERS })),
  [
    "sum",
    { takes: NUMBERS, retypes: (call) => !sameValues(call.type, sumType(valuesAmong(call.args)[0])), write: standard },
  ],
  [
    "avg",
    {
      takes: /^(i\d+|fp64)$/,
      exactly: (call) =>
        valuesAmong(call.args).every(({ type }) => isInteger(type)) ? truncatedAverage(call) : undefined,
      write: standard,
    },
  ],
]);

/** Acero joins on one pair of columns. An inner join's other conditions become a filter. */
function keyedJoin(rel: Join, { newColumn, refuse }: Adapting): Rel {
  const { path, type } = rel;
  if (rel.form === "lateral_join" || !/^(INNER|OUTER|LEFT|RIGHT)$/.test(type)) {
    refuse(path, `${rel.form === "lateral_join" ? "lateral" : type} joins`);
  }
  const sidesOf = (condition: Expr): readonly Expr[] | undefined => {
    if (condition.kind !== "call" || !condition.traits || condition.fn.name !== "equal:any_any") return undefined;
    const fits = ([a, b]: readonly Expr[]): boolean =>
      provides(rel.left, usedColumns([a as Expr])) && provides(rel.right, usedColumns([b as Expr]));
    return [valuesAmong(condition.args), valuesAmong(condition.args).toReversed()].find(fits);
  };
  const key = rel.conditions.find(sidesOf);
  const others = rel.conditions.filter((condition) => condition !== key);
  if (others.length > 0 && type !== "INNER") refuse(path, `a ${type} join on more than one equality`);
  const [a, b] = (key && sidesOf(key)) ?? [];
  if (a === undefined || b === undefined) return refuse(path, "joins without an equality between their sides");
  const common = commonType(a.type, b.type) ?? a.type;
  const keyed = (input: Rel, sent: Expr): [Rel, Expr] => {
    const expr = isText(common) ? sent : castIfNeeded(sent, common);
    if (expr.kind === "column") return [input, expr];
    const column = newColumn(expr);
    return [extend({ path }, input, [{ column, expr }]), columnRef(column, path)];
  };
  const [left, leftKey] = keyed(rel.left, a);
  const [right, rightKey] = keyed(rel.right, b);
  const conditions = [test("equal:any_any", leftKey, rightKey)];
  return makeFilter({ path }, makeJoin({ path }, { type, left, right, conditions, mark: undefined }), others);
}

/** Rewrites IN lists and switches, which Acero lacks. Its CASE needs an ELSE, and the same type in all branches. */
function spelledOut(sent: Expr): Expr {
  const expr = mapChildren(sent, spelledOut);
  if (expr.kind === "in_list" && expr.values.length === 1) {
    const [first, ...more] = expr.rows.flat().map((item) => test("equal:any_any", expr.values[0] as Expr, item));
    return first ? test("or:bool", first, ...more) : literal(false, simpleType("bool"), expr.path);
  }
  if (expr.kind !== "case") return expr;
  const { subject, type, path } = expr;
  const typed = (result: Expr): Expr => (isText(type) ? result : castIfNeeded(result, type));
  const branches = expr.branches.map(({ when, result }) => ({
    when: subject ? test("equal:any_any", subject, when) : when,
    result: typed(result),
  }));
  // Acero's single-branch CASE gives NULL for a NULL condition, so a second branch that never matches is added.
  const never = {
    when: literal(false, simpleType("bool"), path),
    result: literal(null, { ...type, nullable: true }, path),
  };
  const otherwise = typed(expr.otherwise ?? never.result);
  return { ...expr, subject: undefined, branches: branches.length > 1 ? branches : [...branches, never], otherwise };
}

/**
 * Acero needs the inputs of a union to have equal types and names. It names a column after its input position, so two
 * projections make the names equal.
 */
function withEqualSchemas(rel: SetRel, { newColumn }: Adapting): Rel {
  const { path } = rel;
  const copied = ({ rel: input, columns }: Output): Output => {
    const computed = columns.map((column, i) => {
      const { type } = rel.output[i] as Column;
      const expr = isText(type) ? columnRef(column, path) : castIfNeeded(columnRef(column, path), type);
      return { column: newColumn(expr), expr };
    });
    const copies = computed.map(({ column }) => column);
    return { rel: makeProject({ path }, input, computed, copies), columns: copies };
  };
  return { ...rel, inputs: rel.inputs.map((input) => copied(copied(input))) };
}

/** Acero loses the type of a computed decimal, timestamp or CASE, and crashes if a later relation uses that column. */
function checkTypesKnown(rel: Rel, { refuse }: Adapting): Rel {
  const used = usedColumns(expressionsOf(rel));
  for (const input of rel.kind === "fragment" ? [] : inputsOf(rel)) {
    visitRel(input, (below) => {
      for (const { column, expr } of below.kind === "project" ? below.computed : []) {
        const typed =
          expr.kind === "column" ||
          expr.kind === "literal" ||
          (expr.kind !== "case" && !/^(decimal|timestamp)$/.test(expr.type.kind));
        if (!typed && used.has(column.id))
          refuse(expr.path, "a way to use a computed decimal, timestamp or CASE in a later relation");
      }
      return below.kind !== "fragment";
    });
  }
  return rel;
}

/** Acero computes every branch of a CASE for every row, and even a float division by zero fails. */
const canFail: (expr: Expr) => boolean = memoized(
  (expr) =>
    mayFail(expr) ||
    (expr.kind === "call" && /^divide:/.test(expr.fn.name) && !isConstant(valuesAmong(expr.args)[1] as Expr)) ||
    childrenOf(expr).some(canFail),
);

function lacks(expr: Expr): string | undefined {
  if (expr.kind !== "case")
    return expr.kind === "column" || expr.kind === "literal" ? undefined : `${expr.kind} expressions`;
  return childrenOf(expr).slice(1).some(canFail) ? "a CASE that guards a branch against errors" : undefined;
}

/** Acero numbers the batches of a table and of a sort. A fetch of any others crashes it. */
const hasRowOrder = (rel: Rel): boolean =>
  rel.kind === "filter" || rel.kind === "project"
    ? hasRowOrder(rel.input)
    : /^(read|fragment|sort|fetch)$/.test(rel.kind) || (rel.kind === "aggregate" && rel.keys.length === 0);

function inAnyOrder(rel: Rel, adapting: Adapting): Rel {
  const key = { expr: literal(0n, simpleType("i32"), rel.path), descending: false, nullsFirst: false };
  return overColumns(makeSort({ path: rel.path }, rel, [key]), adapting);
}

function reshape(sent: Rel, adapting: Adapting): Rel {
  const { refuse } = adapting;
  const rel = sent.kind === "fragment" ? sent : mapRel(sent, { expr: spelledOut });
  switch (rel.kind) {
    case "read":
      return rel.files ? refuse(rel.path, "reads of files") : rel;
    case "join":
      return keyedJoin(rel, adapting);
    case "aggregate": {
      const plain = rel.measures.every(
        ({ call, filter }) =>
          !filter && !call.distinct && call.sorts.length === 0 && call.phase === "INITIAL_TO_RESULT",
      );
      return plain && !rel.setIndex
        ? rel
        : refuse(rel.path, "several groupings, or measures with a filter, DISTINCT, an order or a phase");
    }
    case "sort": {
      // Acero has one null order for all keys, so a key that differs gets an `is_null` key before it.
      const nullsFirst = rel.order[0]?.nullsFirst ?? false;
      const order = rel.order.flatMap((key) => [
        ...(key.nullsFirst === nullsFirst
          ? []
          : [{ expr: test("is_null:any", key.expr), descending: key.nullsFirst, nullsFirst }]),
        { ...key, nullsFirst },
      ]);
      return overColumns({ ...rel, order }, adapting);
    }
    case "fetch":
      if (rel.withTies) refuse(rel.path, "a fetch with ties");
      return hasRowOrder(rel.input) ? rel : mapRel(rel, { input: (input) => inAnyOrder(input, adapting) });
    case "set":
      return rel.operation === "UNION_ALL"
        ? withEqualSchemas(rel, adapting)
        : refuse(rel.path, `the set operation ${rel.operation}`);
    case "project":
      return { ...rel, form: undefined };
    case "filter":
    case "fragment":
      return rel;
    default:
      return refuse(rel.path, `${rel.kind} relations`);
  }
}

const runsType = (type: Type): boolean =>
  isNumeric(type) ||
  isText(type) ||
  ["bool", "date", "binary"].includes(type.kind) ||
  (type.kind === "timestamp" && type.precision === 6);

/** Acero's casts truncate where Ferry's round, and wrap an integer that does not fit. */
function runsCast(cast: Cast): boolean {
  const from = cast.input.type;
  const to = cast.type;
  const fits = widens(from, to) || isSmallConstant(cast) || isTruncatedAverage(cast.input);
  if (isInteger(to) && !fits) return false;
  const source = exactDigits(from);
  const target = exactDigits(to);
  if (source && target) return source.scale <= target.scale;
  return (
    widens(from, to) ||
    (from.kind === "decimal" && to.kind === "fp64") ||
    (isInteger(from) && to.kind === "fp64") ||
    (isText(from) && to.kind === "date")
  );
}

export const acero: ConsumerEngine = {
  style: () => ({ listsOutputs: true, setIndex: "absent", lacksReadMasks: true, lacksReferences: true }),
  ignoresReadFilters: true,
  namesOnlyColumns: true,
  calls: CALLS,
  reshape,
  finish: checkTypesKnown,
  runs: {
    type: runsType,
    cast: runsCast,
    lacks,
  },
};
