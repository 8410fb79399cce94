// The tables that a statement names, from its syntax alone, so that a server need describe no other.

import { type A_Expr, type Node, parseSync, type RangeVar, type SelectStmt, type WithClause } from "libpg-query";
import { ALWAYS, junction, type Operator, type Predicate } from "../../planner/skipping/predicate.js";
import { NeedsLargerStack } from "../../substrait/codec/budget.js";
import { isSqlTypeName } from "../binder/type-names.js";
import { allAs, as, builtInName, dottedName, integerIn, itemsOf, nameParts, namesIn } from "./ast.js";
import { isCatalogFunction } from "./catalog/functions.js";
import { CATALOG_CASTS } from "./catalog/object-names.js";
import { systemRelation } from "./catalog/relations.js";
import { INLINE_LENGTH, MAX_QUERY_BYTES } from "./limits.js";

/**
 * A constant is text, or the index of a parameter. The filter only says which partitions to check for new columns
 * before the statement is bound. The rows that are read follow from its plan.
 */
export type SqlFilter = Predicate<string, string | number>;

/** A table's name in the text. */
export interface WrittenName {
  readonly parts: readonly string[];
  /** In bytes. Unset in a DROP. */
  readonly location?: number | undefined;
}

export interface SqlNeeds {
  readonly tables: readonly { readonly name: string; readonly where: SqlFilter }[];
  /** Whether it names a type that only some table's column can define. */
  readonly namesUserType: boolean;
  /** Whether it asks about the catalog, which needs the names of all tables. */
  readonly readsCatalog: boolean;
}

const MAX_DEPTH = 16;

/** A statement that does not parse needs nothing, and binding it says why. The parser's module must be loaded. */
export function sqlNeeds(sql: string, stackDepth?: number, onName?: (name: WrittenName) => void): SqlNeeds {
  const nameOf = (range: RangeVar): string => {
    onName?.({ parts: nameParts(range), location: range.location });
    return dottedName(range);
  };
  const tables: SqlNeeds["tables"][number][] = [];
  let namesUserType = false;
  let readsCatalog = false;
  if (Buffer.byteLength(sql) > MAX_QUERY_BYTES) return { tables, namesUserType, readsCatalog };
  if (stackDepth !== undefined && sql.length > INLINE_LENGTH) throw new NeedsLargerStack();
  const filters = new Map<object, SqlFilter>();
  // A list and not recursion, since the tree may be deeper than the stack.
  const pending: Visit[] = [{ node: parsed(sql), withNames: undefined }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, withNames } = next;
    if (typeof node !== "object" || node === null) continue;
    const { withClause, relation, ...rest }: Statement = node;
    const { RangeVar: range, DropStmt: drop, typeName, funcname, fromClause, whereClause } = rest;
    const type = typeName && builtInName(typeName.names);
    readsCatalog ||= type?.startsWith("reg") || (funcname !== undefined && isCatalogFunction(builtInName(funcname)));
    if (range && systemRelation(nameParts(range))) readsCatalog = true;
    else if (range && !(range.schemaname === undefined && isAmong(range.relname, withNames)))
      tables.push({ name: nameOf(range), where: filters.get(range) ?? ALWAYS });
    for (const target of [relation, rest.rel, rest.view]) if (target?.relname) tables.push(whole(nameOf(target)));
    for (const parts of (drop?.objects ?? []).map((name) => namesIn(itemsOf(name)))) {
      tables.push(whole(parts.join(".")));
      if (/^OBJECT_(TABLE|VIEW)$/.test(drop?.removeType ?? "")) onName?.({ parts });
    }
    namesUserType ||= type !== undefined && !isSqlTypeName(type) && !CATALOG_CASTS.has(type);
    for (const [from, conditions] of rangesIn(fromClause ?? [], [whereClause]))
      filters.set(
        from,
        junction(
          "and",
          conditions.map((condition) => filterOf(condition, from)),
        ),
      );
    const inner = visitWith(withClause, withNames, pending);
    for (const child of Object.values(rest)) pending.push({ node: child, withNames: inner });
  }
  return { tables, namesUserType, readsCatalog };
}

/** The fields of the syntax tree that name tables or types, whichever node has them. */
interface Statement extends Pick<SelectStmt, "withClause" | "fromClause" | "whereClause"> {
  readonly RangeVar?: RangeVar;
  readonly DropStmt?: { readonly objects?: Node[]; readonly removeType?: string };
  readonly typeName?: { readonly names?: Node[] };
  readonly funcname?: Node[];
  /** What a statement changes or creates. */
  readonly relation?: RangeVar;
  readonly rel?: RangeVar;
  readonly view?: RangeVar;
}

/** The WITH queries in scope, innermost first. */
interface WithNames {
  readonly name: string | undefined;
  readonly outer: WithNames | undefined;
}

interface Visit {
  readonly node: unknown;
  readonly withNames: WithNames | undefined;
}

function parsed(sql: string): unknown {
  try {
    return parseSync(sql.replace(/^\uFEFF/, "")).stmts;
  } catch {
    return undefined;
  }
}

function isAmong(name: string | undefined, names: WithNames | undefined): boolean {
  for (let one = names; one; one = one.outer) if (one.name === name) return true;
  return false;
}

/** A WITH query sees the earlier ones, or all if they are recursive. Returns the names that the statement sees. */
function visitWith(clause: WithClause | undefined, outer: WithNames | undefined, pending: Visit[]): typeof outer {
  const queries = allAs("CommonTableExpr", clause?.ctes);
  const scopes = [outer];
  for (const { ctename } of queries) scopes.push({ name: ctename, outer: scopes.at(-1) });
  for (const [i, { ctequery }] of queries.entries())
    pending.push({ node: ctequery, withNames: clause?.recursive ? scopes.at(-1) : scopes[i] });
  return scopes.at(-1);
}

const whole = (name: string): SqlNeeds["tables"][number] => ({ name, where: ALWAYS });

type Nodes = readonly (Node | undefined)[];

/** The tables of a FROM clause, each with the `conditions` and those of the inner joins above it. */
function rangesIn(from: Nodes, conditions: Nodes, depth = 0): (readonly [RangeVar, Nodes])[] {
  return from.slice(0, MAX_DEPTH).flatMap((item) => {
    const join = depth < MAX_DEPTH ? as("JoinExpr", item) : undefined;
    const range = as("RangeVar", item);
    if (join === undefined) return range ? [[range, conditions] as const] : [];
    const own = join.jointype === "JOIN_INNER" ? [join.quals] : [];
    return rangesIn([join.larg, join.rarg], [...conditions, ...own], depth + 1);
  });
}

const OPERATORS: Readonly<Record<string, readonly [Operator, mirrored: Operator]>> = {
  "=": ["eq", "eq"],
  "<": ["lt", "gt"],
  "<=": ["lte", "gte"],
  ">": ["gt", "lt"],
  ">=": ["gte", "lte"],
};

function filterOf(condition: Node | undefined, range: RangeVar, depth = 0): SqlFilter {
  const { boolop, args = [] } = as("BoolExpr", condition) ?? {};
  if ((boolop === "AND_EXPR" || boolop === "OR_EXPR") && depth < MAX_DEPTH) {
    const parts = args.map((arg) => filterOf(arg, range, depth + 1));
    return junction(boolop === "AND_EXPR" ? "and" : "or", parts);
  }
  const expr = as("A_Expr", condition);
  return expr && !range.alias?.colnames ? comparisonOf(expr, range) : ALWAYS;
}

function comparisonOf({ kind, name, lexpr, rexpr }: A_Expr, range: RangeVar): SqlFilter {
  const test = (column: Node | undefined, operator: Operator, value: Node | undefined): SqlFilter => {
    const [subject, constant] = [columnOf(column, range), constantOf(value)];
    return subject === undefined || constant === undefined ? ALWAYS : { kind: operator, subject, constant };
  };
  const [symbol, items] = [builtInName(name), itemsOf(rexpr)];
  if (kind === "AEXPR_BETWEEN") return junction("and", [test(lexpr, "gte", items[0]), test(lexpr, "lte", items[1])]);
  if (kind === "AEXPR_IN" && symbol === "=") {
    return junction(
      "or",
      items.map((item) => test(lexpr, "eq", item)),
    );
  }
  const operators = kind === "AEXPR_OP" ? OPERATORS[symbol] : undefined;
  return operators ? junction("and", [test(lexpr, operators[0], rexpr), test(rexpr, operators[1], lexpr)]) : ALWAYS;
}

function columnOf(node: Node | undefined, { alias, relname }: RangeVar): string | undefined {
  const [column, table] = namesIn(as("ColumnRef", node)?.fields).reverse();
  return table === undefined || table === (alias?.aliasname ?? relname) ? column : undefined;
}

function constantOf(node: Node | undefined): string | number | undefined {
  const cast = as("TypeCast", node);
  const bare = cast && /^(date|text|int[248])$/.test(builtInName(cast.typeName?.names)) ? cast.arg : node;
  const parameter = as("ParamRef", bare)?.number;
  if (parameter !== undefined) return parameter - 1;
  const { sval, fval } = as("A_Const", bare) ?? {};
  return sval ? (sval.sval ?? "") : (fval?.fval ?? integerIn(bare)?.toString());
}
