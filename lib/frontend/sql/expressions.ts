import type { A_Const, CaseExpr, Node, SQLValueFunction, SubLink, TypeCast } from "libpg-query";
import type { Expr } from "../../plan/expr.js";
import { cast } from "../binder/casts.js";
import { condition, convert } from "../binder/coercion.js";
import { numberConstant, untyped } from "../binder/constants.js";
import { choose, compare, connect, not, nullTest, oneOf } from "../binder/logic.js";
import { unsupported } from "../binder/mistakes.js";
import { call, constant, integer, type Operand, reference, typed } from "../binder/operand.js";
import { exists, quantified, scalarSubquery } from "../binder/subqueries.js";
import { collate } from "../binder/text.js";
import { currentTimestamp, today } from "../binder/times.js";
import { sqlType } from "../binder/type-names.js";
import { BOOLEAN, TIME, TIMESTAMP } from "../binder/types.js";
import { checkSize } from "../binder/write.js";
import { arrayOfRows, bindArray, bindArrayCast, bindFields, bindIndirection, bindRowValue } from "./arrays.js";
import { allAs, as, builtInName, namesIn, type Tag, tagOf } from "./ast.js";
import { bindCall, bindGroupingMask } from "./bind-call.js";
import { castAs } from "./casts.js";
import { withRoutineOid } from "./catalog/object-names.js";
import { at, placed } from "./error.js";
import { fingerprint } from "./fingerprint.js";
import { bindOperator } from "./operators.js";
import { queryIn } from "./parse.js";
import { bindQuery } from "./query.js";
import { columnValue, findColumn, inside, type Scope } from "./scope.js";

const REFUSED: Partial<Record<Tag, string>> = {
  NamedArgExpr: "a named argument",
  SetToDefault: "DEFAULT, other than for a whole column of an INSERT,",
};

function refuse(tag: Tag): never {
  const what = REFUSED[tag] ?? /^(Json|Xml)/.exec(tag)?.[1]?.toUpperCase() ?? `the expression ${tag}`;
  throw unsupported(what, "see docs/sql.md for what is supported");
}

/** Makes the error for a constant that does not fit its type point at that constant. */
function withLocation(operand: Operand, node: Node): Operand {
  return operand.kind === "untyped"
    ? { ...operand, as: (type, stated) => at(node, () => operand.as(type, stated)) }
    : operand;
}

function bindConstant({ ival, fval, boolval, sval, bsval }: A_Const): Operand {
  if (ival) return integer(ival.ival ?? 0);
  if (fval) return numberConstant(fval.fval ?? "");
  if (boolval) return constant(boolval.boolval ?? false, BOOLEAN);
  if (bsval) throw unsupported("a bit string", "use an integer");
  return untyped(sval ? (sval.sval ?? "") : null);
}

function bindCast({ arg, typeName = {} }: TypeCast, scope: Scope): Expr {
  if (typeName.arrayBounds) return bindArrayCast(arg, typeName, scope);
  // `1e300::float8` has more digits than a decimal holds, so it goes straight to the float.
  const digits = builtInName(typeName.names).startsWith("float") ? as("A_Const", arg)?.fval?.fval : undefined;
  return castAs(digits?.match(/^[-\d.]+e/i) ? untyped(digits) : bind(arg, scope), typeName, scope);
}

function bindCase({ arg, args, defresult }: CaseExpr, scope: Scope): Expr {
  const subject = arg && typed(bind(arg, scope));
  const branches = allAs("CaseWhen", args).map(({ expr, result }) => ({
    when: subject ? at(expr, () => compare("=", subject, bind(expr, scope))) : bindCondition(expr, scope, "WHEN"),
    result: bind(result, scope),
  }));
  return choose(branches, defresult && bind(defresult, scope));
}

function bindSubquery({ subLinkType, testexpr, operName, subselect }: SubLink, scope: Scope): Expr {
  const rows = bindQuery(queryIn(subselect), inside(scope));
  if (subLinkType === "ARRAY_SUBLINK") return arrayOfRows(rows);
  if (subLinkType === "EXISTS_SUBLINK") return exists(rows);
  if (subLinkType === "EXPR_SUBLINK") return scalarSubquery(rows);
  const operator = operName ? builtInName(operName) : "=";
  return quantified(bindRow(testexpr, scope), operator, subLinkType === "ALL_SUBLINK" ? "all" : "any", rows);
}

function bindContextValue({ op = "SVFOP_USER", typmod = 0 }: SQLValueFunction, { session }: Scope): Expr {
  if (op === "SVFOP_CURRENT_DATE") return today();
  if (op === "SVFOP_CURRENT_TIMESTAMP") return currentTimestamp;
  if (op === "SVFOP_LOCALTIMESTAMP") return convert(currentTimestamp, TIMESTAMP);
  if (op === "SVFOP_CURRENT_TIMESTAMP_N") return cast(currentTimestamp, sqlType("timestamptz", [typmod]));
  if (op === "SVFOP_LOCALTIMESTAMP_N") return cast(currentTimestamp, sqlType("timestamp", [typmod]));
  if (op === "SVFOP_LOCALTIME") return convert(convert(currentTimestamp, TIMESTAMP), TIME);
  const name = op.replace("SVFOP_", "").replace(/_N$/, " with a precision");
  const value = session.bind(name.toLowerCase(), () => []);
  if (value) return value;
  throw unsupported(name, "use CURRENT_DATE or CURRENT_TIMESTAMP; a column of that name goes in double quotes");
}

function bindNode(node: Node, scope: Scope): Operand {
  const all = (nodes: readonly Node[] = []): Operand[] => nodes.map((inner) => bind(inner, scope));
  if ("A_Const" in node) return withLocation(bindConstant(node.A_Const), node);
  if ("ParamRef" in node) return withLocation(scope.parameters.operand(node.ParamRef.number ?? 0), node);
  if ("ColumnRef" in node) return withRoutineOid(columnValue(findColumn(scope, namesIn(node.ColumnRef.fields))));
  if ("A_ArrayExpr" in node) return bindArray(node.A_ArrayExpr, scope);
  if ("A_Indirection" in node) return bindIndirection(node.A_Indirection, scope);
  if ("RowExpr" in node) return bindRowValue(node.RowExpr, scope);
  // The rows of a function would be made whichever branch is taken.
  if (scope.sets && ("CaseExpr" in node || "CoalesceExpr" in node))
    return bindNode(node, { ...scope, sets: undefined, clause: "CASE or COALESCE" });
  if ("A_Expr" in node) return bindOperator(node.A_Expr, scope);
  if ("FuncCall" in node) return bindCall(node.FuncCall, scope);
  if ("TypeCast" in node) return bindCast(node.TypeCast, scope);
  if ("CaseExpr" in node) return bindCase(node.CaseExpr, scope);
  if ("SubLink" in node) return bindSubquery(node.SubLink, scope);
  if ("GroupingFunc" in node) return bindGroupingMask(node.GroupingFunc.args ?? [], scope);
  if ("SQLValueFunction" in node) return bindContextValue(node.SQLValueFunction, scope);
  if ("CoalesceExpr" in node) return oneOf("coalesce", all(node.CoalesceExpr.args));
  if ("MinMaxExpr" in node)
    return oneOf(node.MinMaxExpr.op === "IS_LEAST" ? "least" : "greatest", all(node.MinMaxExpr.args));
  if ("BoolExpr" in node) {
    const word = node.BoolExpr.boolop?.replace("_EXPR", "") ?? "AND";
    const terms = (node.BoolExpr.args ?? []).map((term) => bindCondition(term, scope, word));
    return word === "NOT" ? not(terms[0] as Expr) : connect(word === "AND" ? "and" : "or", terms);
  }
  if ("NullTest" in node) {
    const { arg, nulltesttype } = node.NullTest;
    return nullTest(bind(arg, scope), nulltesttype !== "IS_NOT_NULL");
  }
  if ("BooleanTest" in node) {
    const test = node.BooleanTest.booltesttype ?? "IS_TRUE";
    const value = bindCondition(node.BooleanTest.arg, scope, test.replaceAll("_", " "));
    return call(test.toLowerCase().replace("unknown", "null"), [value]);
  }
  if ("CollateClause" in node)
    return collate(bind(node.CollateClause.arg, scope), builtInName(node.CollateClause.collname));
  return refuse(tagOf(node));
}

/** The value of the grouping key that this expression repeats, if it does. */
function repeatedKey(node: Node, scope: Scope): Expr | undefined {
  const { grouped } = scope;
  if (!grouped?.hasComputedKeys || "A_Const" in node) return undefined;
  const key = grouped.grouping.keys[grouped.keys.get(fingerprint(node, scope)) ?? -1];
  return key && reference(key.column);
}

/** Binds an expression in a scope. `node` is optional only in the parser's types: the grammar always supplies it. */
export function bind(node: Node | undefined, scope: Scope): Operand {
  try {
    const operand = repeatedKey(node as Node, scope) ?? bindNode(node as Node, scope);
    if (operand.kind !== "untyped") checkSize(operand);
    return operand;
  } catch (error) {
    throw placed(error, node);
  }
}

export const bindValue = (node: Node | undefined, scope: Scope): Expr => typed(bind(node, scope));

export const bindCondition = (node: Node | undefined, scope: Scope, where: string): Expr =>
  at(node, () => condition(bind(node, scope), where));

/** The fields of `(a, b)`, or a single value as a row of one. */
export const bindRow = (node: Node | undefined, scope: Scope): Operand[] =>
  node && "RowExpr" in node ? bindFields(node.RowExpr, scope) : [bind(node, scope)];
