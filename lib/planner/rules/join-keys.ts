import { takesInputs } from "../../capabilities/dialect.js";
import { COMPARISON } from "../../functions/standard/comparison.js";
import { makeFilter, makeFragment } from "../../plan/build.js";
import { widens } from "../../plan/conversion.js";
import { type Column, type ColumnRef, type Expr, type InList, isExpr, literal, type Value } from "../../plan/expr.js";
import { isEquality } from "../../plan/join-keys.js";
import type { Fragment, KeyFilter, Rel } from "../../plan/rel.js";
import { mapInner } from "../../plan/rel-walk.js";
import { isInteger, isText, sameValues, simpleType, type Type, withNullable } from "../../plan/types.js";
import { expressionsOf, inputsOf, outerColumns, provides, subqueriesIn, visitRel } from "../../plan/uses.js";
import type { Estimator } from "../joins/estimate.js";
import { holdsFragment } from "../split/restore-order.js";
import type { Support } from "../support/support.js";
import { type FederatedContext, mapReached, type Rule, rewriteResidual } from "./context.js";
import { mapFilterable } from "./implied.js";

/**
 * The small side is held in memory while the large side waits, so the large side must be big enough to repay the wait.
 */
const MAX_SMALL_ROWS = 100_000;
const MIN_LARGE_ROWS = 10_000;
const MIN_RATIO = 10;
const NEARLY_ALL = 0.8;

export const isKeyType = (type: Type): boolean =>
  !type.alias && (isInteger(type) || isText(type) || type.kind === "date" || type.kind === "decimal");

export function keyConditions(
  column: ColumnRef,
  keys: readonly Value[] | undefined,
  range?: readonly [Value, Value],
): Expr[] {
  const { path } = column;
  const type = simpleType("bool", true);
  const key = (value: Value) => literal(value, withNullable(column.type, false), path);
  const bound = (name: string, value: Value): Expr => ({
    kind: "call",
    fn: { extension: COMPARISON, name: `${name}:any_any` },
    args: [column, key(value)],
    options: [],
    type,
    path,
    traits: { mayFail: false, lazy: false },
  });
  return [
    ...(range ? [bound("gte", range[0]), bound("lte", range[1])] : []),
    ...(keys
      ? [{ kind: "in_list", values: [column], rows: keys.map((value) => [key(value)]), type, path } as const]
      : []),
  ];
}

/** `needle IN (SELECT * FROM rel)`. */
export function amongRows(needle: Expr, rel: Rel): Expr {
  const rows = { rel, columns: rel.output };
  return {
    kind: "subquery",
    test: { kind: "in" },
    needles: [needle],
    rows,
    type: simpleType("bool", true),
    path: needle.path,
  };
}

/** Whether a site can look for `needle` among the rows of an input. */
export function takesRows(support: Support, needle: Expr): boolean {
  const output = [{ id: -1, type: needle.type, name: "" }];
  const input = makeFragment({ kind: "values", path: needle.path, rows: [], output, order: [] }, "");
  return support.runsExpr(amongRows(needle, input));
}

const isUnpadded = ({ kind }: Type): boolean => kind === "string" || kind === "varchar";

/** Whether equal values of the two types have the same literal representation. */
const sameKeys = (a: Type, b: Type): boolean =>
  sameValues(a, b) || (!a.alias && !b.alias && ([a, b].every(isInteger) || [a, b].every(isUnpadded)));

/** The column that a key refers to, looking through lossless casts, as when an `i32` is joined to an `i64`. */
function keyColumn(expr: Expr | undefined): ColumnRef | undefined {
  if (expr?.kind === "cast" && sameKeys(expr.input.type, expr.type) && widens(expr.input.type, expr.type))
    return keyColumn(expr.input);
  return expr?.kind === "column" ? expr : undefined;
}

/** Conditions that every row of `rel` has passed. */
function conditionsOfRows(rel: Rel): readonly Expr[] {
  if (rel.kind === "project") return conditionsOfRows(rel.input);
  return rel.kind === "filter" ? [...rel.conditions, ...conditionsOfRows(rel.input)] : [];
}

/** The column pairs for which the condition implies `filtered IN (values of keys)`. */
function keyPairs(condition: Expr): (readonly [keys: Column, filtered: ColumnRef])[] {
  const pair = (keys: Column | undefined, filtered: ColumnRef | undefined): (readonly [Column, ColumnRef])[] =>
    keys && filtered && sameKeys(keys.type, filtered.type) ? [[keys, filtered]] : [];
  if (condition.kind === "subquery" && condition.test.kind === "in" && condition.needles.length === 1)
    return pair(condition.rows.columns[0], keyColumn(condition.needles[0]));
  if (condition.kind === "subquery" && condition.test.kind === "exists")
    return conditionsOfRows(condition.rows.rel).flatMap(keyPairs);
  if (!isEquality(condition)) return [];
  const [a, b] = condition.args.filter(isExpr).map(keyColumn);
  return [...pair(a?.column, b), ...pair(b?.column, a)];
}

/** A subquery under EXISTS need not put out the column that it compares. */
const hasBelow = (rel: Rel, column: Column): boolean =>
  provides(rel, [column.id]) || ((rel.kind === "project" || rel.kind === "filter") && hasBelow(rel.input, column));

/** The largest relation below `rel` that has the column, and reads no fragment and no outer row. */
function localTree(rel: Rel, column: Column): Rel | undefined {
  const inner = rel.kind === "fragment" ? [] : [...inputsOf(rel), ...subqueriesIn(expressionsOf(rel))];
  const input = inner.find((candidate) => hasBelow(candidate, column));
  if (input === undefined) return undefined;
  const standsAlone = provides(input, [column.id]) && !holdsFragment(input) && outerColumns(input).size === 0;
  return standsAlone ? input : localTree(input, column);
}

const replaced = (rel: Rel, tree: Rel, by: Rel): Rel =>
  rel === tree ? by : rel.kind === "fragment" ? rel : mapInner(rel, (inner) => replaced(inner, tree, by));

/** Whether a side that no condition has narrowed has about as many rows as the column has values, as a whole dimension does. */
const hasAllKeys = (small: Rel, filtered: Column, estimator: Estimator): boolean =>
  estimator.rows(small) >=
  NEARLY_ALL * Math.max(estimator.unfilteredRows(small), estimator.values(filtered) ?? Infinity);

/**
 * Semi-join reduction: the small side of a join runs first, and its keys filter the large side at its source.
 * Fragment[sales] ⋈ Fragment[products] on product = id → Fragment[sales where product IN (ids)] ⋈ …
 *
 * A row with none of the keys has no match, so it may be removed wherever the join drops unmatched rows. It would be
 * wrong on the preserved side of an outer join, under a mark join, inside NOT IN, and where NULL matches NULL.
 *
 * This only marks the fragments, since the keys are known at run time. A small side inside the joining fragment,
 * `around`, is cut out too, so that the keys come from the same rows that are joined.
 */
function filterByJoinKeys(root: Rel, context: FederatedContext, around?: Fragment): Rel {
  const { estimator, alwaysByKeys } = context;
  const providers = new Map<number, Rel>();
  visitRel(root, (rel) => {
    if (rel.kind === "fragment") for (const { id } of rel.output) providers.set(id, rel);
    return rel.kind !== "fragment";
  });

  const marked = (fragment: Fragment, filtered: ColumnRef, keys: Column, small: Rel): Fragment => {
    const support = context.supportOf(fragment);
    const runs = (conditions: Expr[]): boolean => support.runsNode(makeFilter(fragment, fragment.input, conditions));
    const sample = isText(keys.type) ? "" : 0n;
    const filter: KeyFilter = {
      column: filtered.column,
      keys,
      byList: runs(keyConditions(filtered, [sample])),
      byInput: runs(keyConditions(filtered, [sample])) && takesRows(support, filtered),
      byRange: runs(keyConditions(filtered, undefined, [sample, sample])),
    };
    const { keyFilters = [] } = fragment;
    const isWorthwhile =
      alwaysByKeys === undefined
        ? estimator.rows(fragment) >= Math.max(MIN_LARGE_ROWS, MIN_RATIO * estimator.rows(small)) &&
          !hasAllKeys(small, filtered.column, estimator)
        : fragment.source === alwaysByKeys;
    const isNew = !keyFilters.some((other) => other.column.id === filter.column.id && other.keys.id === keys.id);
    return isWorthwhile && isNew && (filter.byList || filter.byRange)
      ? { ...fragment, keyFilters: [...keyFilters, filter] }
      : fragment;
  };

  const apply = (rel: Rel, [keys, filtered]: readonly [Column, ColumnRef]): Rel => {
    const mayCutOut = around && takesInputs(context.supportOf(around).site.dialect);
    const local = mayCutOut && !providers.has(keys.id) ? localTree(rel, keys) : undefined;
    const small = providers.get(keys.id) ?? local;
    if (small === undefined || !isKeyType(keys.type)) return rel;
    const keySource = small.kind === "fragment" ? small.source : around?.source;
    if (alwaysByKeys === undefined ? estimator.rows(small) > MAX_SMALL_ROWS : keySource === alwaysByKeys) return rel;
    if (around && local && (local.order.length > 0 || !context.supportOf(around).completes(local))) return rel;
    const [probe] = keyConditions(filtered, []) as [InList];
    const mark = (fragment: Fragment, reached: Expr): Rel =>
      marked(fragment, (reached as InList).values[0] as ColumnRef, keys, small);
    const result = mapFilterable(rel, (input) => mapReached(input, probe, mark));
    if (result === rel || !around || !local) return result;
    const cut = makeFragment(local, around.source);
    for (const { id } of cut.output) providers.set(id, cut);
    return replaced(result, local, cut);
  };

  const inside = (rel: Rel): Rel =>
    rel.kind === "fragment" ? { ...rel, input: filterByJoinKeys(rel.input, context, rel) } : mapInner(rel, inside);
  if (providers.size === 0) return root;
  return inside(
    rewriteResidual(root, (rel) =>
      "conditions" in rel ? rel.conditions.flatMap(keyPairs).reduce(apply, rel as Rel) : rel,
    ),
  );
}

export const joinKeys: Rule = { name: "join-keys", stage: "after-placement", apply: filterByJoinKeys };
