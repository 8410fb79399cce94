import type { Alias, JoinExpr, Node, RangeFunction, RangeVar } from "libpg-query";
import { quoted } from "../../base/error.js";
import { extend, makeFilter } from "../../plan/build.js";
import type { Column, Expr } from "../../plan/expr.js";
import type { Computed, JoinType, Output, Rel } from "../../plan/rel.js";
import { hasColumn, outerColumns } from "../../plan/uses.js";
import { conjuncts, connect } from "../binder/logic.js";
import { mistake, unknownName, unsupported } from "../binder/mistakes.js";
import { integer, newColumn, reference } from "../binder/operand.js";
import { join, type KeyPair, keysEqual, mergeKeys, ORIGIN, refresher, values } from "../binder/relations.js";
import { rowOf } from "../binder/rows.js";
import { readTable } from "../binder/tables.js";
import { checkReadable, isReadable } from "../binder/unreadable.js";
import { as, namesIn, tagOf, visitNodes } from "./ast.js";
import { at } from "./error.js";
import { bindCondition } from "./expressions.js";
import { queryIn } from "./parse.js";
import { bindQuery } from "./query.js";
import { inside, type Names, NO_NAMES, pick, type Scope } from "./scope.js";
import { bindFunctionScan } from "./set-calls.js";

export interface Source extends Names {
  readonly rel: Rel;
  /** Whether `rel` is joined with the item on its left already. */
  readonly holdsLeft?: boolean;
}

const both = (left: Names, right: Names): Names => ({
  columns: [...left.columns, ...right.columns],
  ranges: [...left.ranges, ...right.ranges],
  merged: [...(left.merged ?? []), ...(right.merged ?? [])],
  keyed: [...(left.keyed ?? []), ...(right.keyed ?? [])],
});

export function renamed(columns: readonly Column[], nodes: readonly Node[] | undefined): Column[] {
  const names = namesIn(nodes);
  if (names.length > columns.length)
    throw mistake(`${names.length} names are given to ${columns.length} columns`, "give fewer");
  return columns.map((column, i) => ({ ...column, name: names[i] ?? column.name }));
}

/** A subquery may show one column under two names. They are two keys to GROUP BY, so each needs an id of its own. */
function withDistinctIds({ rel, columns }: Output): Output {
  const seen = new Set<number>();
  const copies: Computed[] = [];
  const distinct = columns.map((column) => {
    const own = seen.has(column.id) && isReadable(column) ? newColumn(column.type, column.name) : column;
    if (own !== column) copies.push({ column: own, expr: reference(column) });
    seen.add(column.id);
    return own;
  });
  return { rel: extend(ORIGIN, rel, copies), columns: distinct };
}

/** The names that stand alone in a statement, or before `.*` within an expression. */
export function rowNamesIn(statement: object): Set<string> {
  const found = new Set<string>();
  visitNodes(statement, (node) => {
    const target = as("ResTarget", node)?.val;
    if (as("A_Star", as("ColumnRef", target)?.fields?.at(-1))) return false;
    const path = namesIn(as("ColumnRef", node)?.fields);
    if (path.length === 1 || path.at(-1) === "*") found.add(path.at(path.length === 1 ? 0 : -2) as string);
    return true;
  });
  return found;
}

/** The whole row is computed below any join, so that an outer join makes it NULL, and not a row of NULLs. */
function withRange(rel: Rel, columns: readonly Column[], name: string, scope: Scope): Source {
  // The name may be a column's, and an engine without structs would refuse the plan for a row that nothing reads.
  const isWanted =
    !scope.isForEngine &&
    scope.rowNames.has(name) &&
    columns.length > 0 &&
    columns.every((column) => isReadable(column) && column.name !== name);
  if (!isWanted) return { rel, columns, ranges: [{ name, columns }] };
  const expr = rowOf(
    columns.map(reference),
    columns.map((column) => column.name),
  );
  const row = newColumn(expr.type, name);
  return { rel: extend(ORIGIN, rel, [{ column: row, expr }]), columns, ranges: [{ name, columns, row }] };
}

function aliased(output: Output, scope: Scope, alias: Alias | undefined, ownName?: string): Source {
  const { rel, columns: given } = withDistinctIds(output);
  const columns = renamed(given, alias?.colnames);
  const name = alias?.aliasname ?? ownName;
  return name === undefined ? { rel, columns, ranges: [] } : withRange(rel, columns, name, scope);
}

function bindTable(table: RangeVar, scope: Scope): Source {
  const { schemaname, relname = "", alias } = table;
  const withQuery = schemaname === undefined ? scope.withQueries.get(relname) : undefined;
  if (withQuery) return aliased(withQuery(), scope, alias, relname);
  const ofCatalog = scope.catalog.read(table);
  if (ofCatalog) return aliased(ofCatalog, scope, alias, relname);
  const rows = readTable(scope.catalog.servedName(table), scope.tables, [...scope.withQueries.keys()]);
  const source = aliased(rows, scope, alias, relname);
  const key = rows.primaryKey.map((i) => source.columns[i] as Column);
  return key.length > 0 ? { ...source, keyed: [{ key, columns: source.columns }] } : source;
}

const JOIN_TYPES: Readonly<Record<string, JoinType>> = { JOIN_LEFT: "LEFT", JOIN_RIGHT: "RIGHT", JOIN_FULL: "OUTER" };

function usingPairs({ isNatural, usingClause }: JoinExpr, left: Names, right: Names): KeyPair[] {
  const shared = (): string[] =>
    left.columns.map(({ name }) => name).filter((name) => right.columns.some((column) => column.name === name));
  const names = isNatural ? shared() : namesIn(usingClause);
  const key = ({ columns }: Names, name: string): Column => {
    const column = pick(columns, name);
    if (column) return checkReadable(column);
    throw unknownName(
      "column",
      name,
      columns.map((known) => known.name),
      "name in USING only what both sides have",
    );
  };
  const repeated = names.find((name, i) => names.indexOf(name) !== i);
  if (repeated !== undefined) throw mistake(`the join has the key ${quoted(repeated)} twice`, "join with ON");
  return names.map((name) => [checkReadable(key(left, name)), checkReadable(key(right, name))]);
}

/** Not every engine reads a row without columns. */
const oneRow = (): Rel => values([[integer(1)]], ["one"]).rel;

/** A function that reads the columns of `left` runs on its rows, which is far cheaper than a lateral join. */
function bindFunction(node: RangeFunction, scope: Scope, before: Names, left: Rel | undefined): Source {
  const { name, isScalar, columns, over } = bindFunctionScan(node, inside({ ...scope, names: before }));
  const alone = over(oneRow());
  const holdsLeft = left !== undefined && [...outerColumns(alone)].some((id) => hasColumn(left, id));
  const rows = { rel: holdsLeft ? over(left) : alone, columns };
  if (!isScalar) return { ...aliased(rows, scope, node.alias, name), holdsLeft };
  const source = aliased(rows, { ...scope, rowNames: new Set() }, node.alias, name);
  return { ...source, ranges: source.ranges.map((range) => ({ ...range, row: range.columns[0] })), holdsLeft };
}

function joinSources(type: JoinType, left: Source, right: Source, on: Expr | undefined): Rel {
  return right.holdsLeft ? makeFilter(ORIGIN, right.rel, on ? conjuncts(on) : []) : join(type, left.rel, right.rel, on);
}

function bindJoin(node: JoinExpr, scope: Scope, before: Names): Source {
  const type = JOIN_TYPES[node.jointype ?? ""] ?? "INNER";
  const left = bindItem(node.larg as Node, scope, before);
  const right = bindItem(node.rarg as Node, scope, both(before, left), type === "INNER" ? left.rel : undefined);
  const names = both(left, right);
  const pairs = at(node.rarg, () => usingPairs(node, left, right));
  const using = pairs.length > 0 ? at(node.rarg, () => connect("and", keysEqual(pairs))) : undefined;
  const on = node.quals && bindCondition(node.quals, { ...scope, names, clause: "ON" }, "ON");
  const { rel, columns: merged } = mergeKeys(joinSources(type, left, right, on ?? using), type, pairs);
  const current = refresher(rel);
  const keys = new Set(pairs.flat());
  const columns = [...merged, ...names.columns.filter((column) => !keys.has(column)).map(current)];
  if (node.alias) return { ...aliased({ rel, columns }, scope, node.alias), keyed: names.keyed };
  const ranges = names.ranges.map((range) => ({
    ...range,
    columns: range.columns.map(current),
    row: range.row && current(range.row),
  }));
  const usingName = node.join_using_alias?.aliasname;
  const named = usingName === undefined ? { rel, ranges: [] } : withRange(rel, merged, usingName, scope);
  const computed = rel.kind === "project" ? rel.computed.filter(({ column }) => merged.includes(column)) : [];
  return {
    rel: named.rel,
    columns,
    ranges: [...ranges, ...named.ranges],
    merged: [...(names.merged ?? []), ...computed],
    keyed: names.keyed,
  };
}

const REFUSED: Readonly<Record<string, string>> = {
  RangeTableSample: "TABLESAMPLE",
  RangeTableFunc: "XMLTABLE",
  JsonTable: "JSON_TABLE",
};

/** `before` has the earlier FROM items, which a LATERAL subquery may refer to. `left` is what it is inner-joined to. */
const bindItem = (node: Node, scope: Scope, before: Names, left?: Rel): Source =>
  at(node, () => {
    if ("RangeVar" in node) return bindTable(node.RangeVar, scope);
    if ("JoinExpr" in node) return bindJoin(node.JoinExpr, scope, before);
    if ("RangeFunction" in node) return bindFunction(node.RangeFunction, scope, before, left);
    if (!("RangeSubselect" in node))
      throw unsupported(REFUSED[tagOf(node)] ?? tagOf(node), "read a table, a subquery or VALUES");
    const { lateral, subquery, alias } = node.RangeSubselect;
    return aliased(
      bindQuery(queryIn(subquery), inside({ ...scope, names: lateral ? before : NO_NAMES })),
      scope,
      alias,
    );
  });

export function bindFrom(items: readonly Node[] = [], scope: Scope): Source {
  let source: Source | undefined;
  for (const item of items) {
    const next = bindItem(item, scope, source ?? NO_NAMES, source?.rel);
    source = source ? { rel: joinSources("INNER", source, next, undefined), ...both(source, next) } : next;
  }
  return source ?? { rel: oneRow(), ...NO_NAMES };
}
