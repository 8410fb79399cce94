import type { FuncCall, Node, SortBy } from "libpg-query";
import type { Expr, SortKey } from "../../plan/expr.js";
import { usedColumns } from "../../plan/uses.js";
import { isAggregateName, isWindowName, REDUCTION_NAMES, type Reduction, reduceWith } from "../binder/aggregates.js";
import { callFunction, checkFunction, FUNCTION_NAMES } from "../binder/functions.js";
import { mistake, unknownName, unsupported } from "../binder/mistakes.js";
import { call, type Operand, typeOf, wrongTypes } from "../binder/operand.js";
import { ORDERED_SET_NAMES, orderedSet } from "../binder/ordered-sets.js";
import { sortKey } from "../binder/relations.js";
import { INTERVAL_PARAMETERS, overlaps } from "../binder/time-functions.js";
import { isSqlTypeName } from "../binder/type-names.js";
import { addWindow } from "../binder/windows.js";
import { hasAnyOf, levelOf } from "./aggregate-level.js";
import { allAs, as, builtInName, visitNodes } from "./ast.js";
import { castAs } from "./casts.js";
import { callCatalogFunction, isCatalogFunction } from "./catalog/functions.js";
import { at } from "./error.js";
import { exactFunction, exactSpread } from "./exact-numerics.js";
import { bind, bindCondition, bindValue } from "./expressions.js";
import { fingerprint } from "./fingerprint.js";
import type { Names, Scope } from "./scope.js";
import { bindSetCall, isSetCall } from "./set-calls.js";
import { bindWindow } from "./windows.js";

/** A built-in function wins over a user's of the same name. */
const isUsersAggregate = (name: string, { userFunctions }: Scope): boolean =>
  userFunctions.has(name, "aggregate") && !REDUCTION_NAMES.includes(name) && !FUNCTION_NAMES.includes(name);

function isAggregateCall({ funcname, over, agg_within_group }: FuncCall, scope: Scope): boolean {
  const name = builtInName(funcname);
  return !over && (agg_within_group === true || isAggregateName(name) || isUsersAggregate(name, scope));
}

/** A subquery holds an aggregate of the query with these names, which must be bound again as a grouped one. */
export class NeedsGrouping extends Error {
  constructor(readonly names: Names) {
    super();
  }
}

/** Whether these clauses hold an aggregate that belongs to this query, which makes it a grouped query. */
export function hasAggregate(clauses: unknown, scope: Scope): boolean {
  let found = false;
  visitNodes(clauses, (node) => {
    const call = as("FuncCall", node);
    found ||= call !== undefined && isAggregateCall(call, scope) && levelOf(call, scope) === scope;
    return !found && !as("SelectStmt", node);
  });
  return found;
}

export function sortKeyOf(item: SortBy, expr: Expr): SortKey {
  const { sortby_dir: direction, sortby_nulls: nulls } = item;
  return at(item, () => {
    const operator = direction === "SORTBY_USING" ? builtInName(item.useOp) : direction === "SORTBY_DESC" ? ">" : "<";
    if (operator !== "<" && operator !== ">") throw unsupported(`ORDER BY with USING ${operator}`, "write ASC or DESC");
    const nullsFirst = nulls === "SORTBY_NULLS_DEFAULT" ? undefined : nulls === "SORTBY_NULLS_FIRST";
    return sortKey(expr, operator === ">", nullsFirst);
  });
}

export const bindSortKeys = (nodes: readonly Node[] | undefined, scope: Scope): SortKey[] =>
  allAs("SortBy", nodes).map((item) => sortKeyOf(item, bindValue(item.node, scope)));

/** Puts named arguments in their places. Those that are left out are 0. */
function inPositions(args: readonly Node[], names: readonly string[]): Node[] {
  const placed: Node[] = [];
  for (const [i, node] of args.entries()) {
    const { name, arg = node } = as("NamedArgExpr", node) ?? {};
    const position = name === undefined ? i : names.indexOf(name);
    if (position < 0) throw unknownName("parameter", name ?? "", names);
    if (placed[position] || (name === undefined && as("NamedArgExpr", args[i - 1])))
      throw mistake("an argument is given twice, or follows a named one", "name each of them once");
    placed[position] = arg;
  }
  return Array.from(placed, (node) => node ?? { A_Const: { ival: {} } });
}

function bindArguments(name: string, { args = [], agg_star: star }: FuncCall, scope: Scope): Operand[] {
  if (Boolean(star) !== (name === "count" && args.length === 0)) {
    throw mistake(`${name}(${star ? "*" : ""}) is not a function`, "name an argument; count(*) counts rows");
  }
  return (name === "make_interval" ? inPositions(args, INTERVAL_PARAMETERS) : args).map((arg) => bind(arg, scope));
}

function bindAggregate(name: string, node: FuncCall, scope: Scope): Expr {
  const rows: Scope = {
    ...scope,
    grouped: undefined,
    windows: undefined,
    sets: undefined,
    clause: "an aggregate's argument",
  };
  const args = bindArguments(name, node, rows);
  const filter = node.agg_filter && bindCondition(node.agg_filter, rows, "FILTER");
  const sorts = bindSortKeys(node.agg_order, rows);
  const used = usedColumns([
    ...args.filter((arg) => arg.kind !== "untyped"),
    ...(filter ? [filter] : []),
    ...sorts.map(({ expr }) => expr),
  ]);
  if (used.size > 0 && !hasAnyOf(scope, used))
    throw unsupported("an aggregate of an outer query that holds another aggregate", "compute it in that query");
  if (!scope.grouped)
    throw mistake(`an aggregate is not allowed in ${scope.clause}`, "compute it in a subquery, or test it in HAVING");
  const { grouping } = scope.grouped;
  if (!node.agg_within_group) {
    const distinct = node.agg_distinct;
    const given = (node.args ?? []).map((arg) => fingerprint(arg, rows));
    if (
      distinct &&
      !allAs("SortBy", node.agg_order).every((item) => given.includes(fingerprint(item.node as Node, rows)))
    ) {
      throw mistake(
        "an aggregate with DISTINCT is ordered by something other than its argument",
        "order it by the argument",
      );
    }
    if (!isAggregateName(name))
      return grouping.measure(scope.userFunctions.get(name, "aggregate", args), { distinct, filter, sorts });
    const measure = (part: Reduction): Expr =>
      grouping.measure(part, { distinct, filter, sorts: name.endsWith("_agg") ? sorts : [] });
    return (
      (!scope.isForEngine && exactSpread(name, args, measure, distinct)) || reduceWith(name, args, measure, distinct)
    );
  }
  // The arguments before WITHIN GROUP are a group's values, so a key among them is NULL in a set that leaves it out.
  const readsKeys = hasAnyOf(scope, usedColumns(args.filter((arg) => arg.kind !== "untyped")));
  if (readsKeys && grouping.keys.some((_, i) => !grouping.isInEverySet(i)))
    throw unsupported(`${name} of a column WITHIN GROUP, under grouping sets,`, "write a query for each set");
  const keys = allAs("SortBy", node.agg_order).map((item, i) => ({
    ...(sorts[i] as SortKey),
    expr: bindValue(item.node, rows),
  }));
  return orderedSet(
    name,
    args,
    keys,
    (part, distinct) => grouping.measure(part, { filter, distinct }),
    scope.isForEngine,
  );
}

function bindWindowCall(name: string, node: FuncCall, scope: Scope): Expr {
  const { windows } = scope;
  if (!windows) throw mistake(`a window function is not allowed in ${scope.clause}`, "compute it in a subquery");
  if (!isAggregateName(name) && !isWindowName(name) && !isUsersAggregate(name, scope))
    throw unsupported(`${name} as a window function`, "see docs/sql.md for those that are");
  if (node.agg_distinct || node.agg_order || (node.agg_filter && isWindowName(name))) {
    throw mistake(
      `${name} over a window takes no DISTINCT or ORDER BY, and only an aggregate takes FILTER`,
      "leave it out",
    );
  }
  const rows: Scope = { ...scope, windows: undefined, sets: undefined, clause: "another window function" };
  const filter = node.agg_filter && bindCondition(node.agg_filter, rows, "FILTER");
  const window = bindWindow(node.over ?? {}, windows.named, rows);
  const args = bindArguments(name, node, rows);
  const over = (part: Reduction): Expr => addWindow(windows.computed, part, { ...window, filter });
  if (!isAggregateName(name) && !isWindowName(name)) return over(scope.userFunctions.get(name, "aggregate", args));
  return (isAggregateName(name) && !scope.isForEngine && exactSpread(name, args, over)) || reduceWith(name, args, over);
}

export function bindCall(node: FuncCall, scope: Scope): Expr {
  const name = builtInName(node.funcname);
  if (node.func_variadic) throw unsupported("VARIADIC", "list the arguments");
  if (node.over) return bindWindowCall(name, node, scope);
  if (isSetCall(node)) return bindSetCall(node, scope);
  if (isAggregateCall(node, scope)) {
    const level = levelOf(node, scope);
    if (level !== scope && !level.grouped && level.windows) throw new NeedsGrouping(level.names);
    const print = fingerprint({ FuncCall: node }, level);
    const measure =
      level.grouped?.measures.get(print) ?? bindAggregate(name, node, { ...level, withQueries: scope.withQueries });
    // Each `sum(random())` draws values of its own.
    if (!print.includes('"funcname":"random"')) level.grouped?.measures.set(print, measure);
    return measure;
  }
  if (isWindowName(name)) throw mistake(`the window function ${name} has no OVER`, "add OVER (ORDER BY …)");
  if (ORDERED_SET_NAMES.includes(name)) throw mistake(`${name} has no WITHIN GROUP`, "add WITHIN GROUP (ORDER BY …)");
  if (name === "overlaps") return overlaps(bindArguments(name, node, scope));
  const { userFunctions } = scope;
  const ofSession =
    !userFunctions.has(name, "scalar") && scope.session.bind(name, () => bindArguments(name, node, scope), node);
  if (ofSession) return ofSession;
  if (isCatalogFunction(name) && !userFunctions.has(name, "scalar"))
    return callCatalogFunction(name, bindArguments(name, node, scope), scope.catalog);
  const [only, another] = node.args ?? [];
  if (only && !another && isSqlTypeName(name) && !FUNCTION_NAMES.includes(name) && !userFunctions.has(name, "scalar"))
    return castAs(bind(only, scope), { names: node.funcname }, scope);
  if (!userFunctions.has(name, "scalar"))
    checkFunction(name, [...REDUCTION_NAMES, ...ORDERED_SET_NAMES, ...userFunctions.names]);
  if (node.agg_distinct || node.agg_filter || node.agg_order) {
    throw mistake(`${name} is not an aggregate, and takes no DISTINCT, ORDER BY or FILTER`, "leave it out");
  }
  const args = bindArguments(name, node, scope);
  // No built-in function takes a user's type.
  const isUsers = !FUNCTION_NAMES.includes(name) || args.some((arg) => typeOf(arg)?.alias);
  const found = isUsers ? userFunctions.find(name, "scalar", args) : undefined;
  if (found) return call(name, found.args, found);
  if (!FUNCTION_NAMES.includes(name)) throw wrongTypes(`the function ${name}`, args);
  checkFunction(name);
  return (!scope.isForEngine && exactFunction(name, args)) || callFunction(name, args);
}

const MAX_GROUPING_ARGUMENTS = 31;

export function bindGroupingMask(args: readonly Node[], place: Scope): Expr {
  const scope = levelOf(args, place);
  const { grouped } = scope;
  if (scope !== place && args.some((arg) => !("ColumnRef" in arg))) {
    throw mistake(
      "in a subquery, GROUPING takes only plain columns of the outer query's keys",
      "compute the key in FROM, and group by its column",
    );
  }
  const keys = args.flatMap((arg) => grouped?.keys.get(fingerprint(arg, scope)) ?? []);
  if (grouped && keys.length === args.length && keys.length <= MAX_GROUPING_ARGUMENTS)
    return grouped.grouping.mask(keys);
  throw mistake(
    `GROUPING takes up to ${MAX_GROUPING_ARGUMENTS} of its query's grouping keys`,
    "use it after GROUP BY, with expressions from there",
  );
}
