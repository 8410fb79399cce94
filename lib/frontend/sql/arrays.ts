// The syntax of arrays and rows: constructors, subscripts and fields.
import type { A_ArrayExpr, A_Indirection, Node, RowExpr, TypeName } from "libpg-query";
import type { Column, Expr } from "../../plan/expr.js";
import type { Output } from "../../plan/rel.js";
import { reduction } from "../binder/aggregates.js";
import { position, slice, subscript } from "../binder/arrays.js";
import { untyped } from "../binder/constants.js";
import { Grouping } from "../binder/grouping.js";
import { jsonSubscripts } from "../binder/json.js";
import {
  arrayOf,
  asElement,
  elementType,
  fromElement,
  isList,
  listOf,
  listType,
  mapElements,
  parseElements,
  severalDimensions,
} from "../binder/lists.js";
import { oneOf } from "../binder/logic.js";
import { mistake, unsupported } from "../binder/mistakes.js";
import { isJson, opaqueNameOf } from "../binder/opaque-types.js";
import { constant, type Operand, reference, typed } from "../binder/operand.js";
import { project } from "../binder/relations.js";
import { fieldNamed, fieldsOf, rowOf } from "../binder/rows.js";
import { checkWidth, scalarSubquery } from "../binder/subqueries.js";
import { isString } from "../binder/text-traits.js";
import { typeName } from "../binder/types.js";
import { fromOne } from "../binder/vectors.js";
import { as, namesIn } from "./ast.js";
import { castAs } from "./casts.js";
import { bind, bindValue } from "./expressions.js";
import { columnValue, findRange, type Scope } from "./scope.js";

export const bindArray = ({ elements = [] }: A_ArrayExpr, scope: Scope): Expr =>
  arrayOf(elements.map((element) => bind(element, scope)));

/** `x::type[]`. The cast reaches into ARRAY[…], so its elements need no type of their own. */
export function bindArrayCast(node: Node | undefined, { arrayBounds: _, ...to }: TypeName, scope: Scope): Expr {
  const castElement = (element: Operand): Expr => {
    if (element.kind !== "untyped" && isList(element.type)) throw severalDimensions();
    return asElement(castAs(element, to, scope));
  };
  const { type } = castElement(untyped(null));
  const written = (elements: readonly Operand[]): Expr =>
    elements.length > 0 ? arrayOf(elements.map(castElement)) : listOf([], type);
  if (node && "A_ArrayExpr" in node)
    return written((node.A_ArrayExpr.elements ?? []).map((element) => bind(element, scope)));
  const operand = bind(node, scope);
  if (operand.kind === "untyped" && !operand.isParameter)
    return operand.text === null ? constant(null, listType(type)) : written(parseElements(operand.text).map(untyped));
  const list = typed(operand, listType(type));
  if (isList(list.type)) return mapElements(list, (element) => castElement(fromElement(element)));
  if (isString(list.type))
    throw unsupported("a cast of computed text to an array", "use string_to_array, and cast that");
  throw mistake(`${typeName(list.type)} cannot be cast to an array`, "write ARRAY[…]");
}

/** `ARRAY(subquery)` */
export function arrayOfRows(rows: Output): Expr {
  checkWidth(rows, 1);
  const grouping = new Grouping([], [[]]);
  const list = grouping.measure(reduction("array_agg", [reference(rows.columns[0] as Column)]));
  const gathered = scalarSubquery(project(grouping.over(rows.rel), [{ name: "array", expr: list }]));
  return oneOf("coalesce", [gathered, listOf([], elementType(list))]);
}

/** The value before `.*`, if the node is `(value).*`. */
export function starredValue(node: Node): Node | undefined {
  const { arg, indirection = [] } = as("A_Indirection", node) ?? {};
  if (!as("A_Star", indirection.at(-1))) return undefined;
  return indirection.length === 1 ? arg : { A_Indirection: { arg, indirection: indirection.slice(0, -1) } };
}

/** The fields of `ROW(…)`, in which `t.*` stands for all columns of `t`. */
export const bindFields = ({ args = [] }: RowExpr, scope: Scope): Operand[] =>
  args.flatMap((node): Operand[] => {
    const fields = as("ColumnRef", node)?.fields;
    if (as("A_Star", fields?.at(-1))) return findRange(scope, namesIn(fields).slice(0, -1)).map(columnValue);
    const row = starredValue(node);
    return row ? fieldsOf(bindValue(row, scope)).map(({ expr }) => expr) : [bind(node, scope)];
  });

export function bindRowValue(row: RowExpr, scope: Scope): Expr {
  const fields = bindFields(row, scope).map((field) => typed(field));
  if (fields.length === 0) throw unsupported("a row without fields", "give it one");
  return rowOf(fields);
}

export function bindIndirection({ arg, indirection = [] }: A_Indirection, scope: Scope): Expr {
  return indirection.reduce(
    (value: Expr, node, i) => {
      if ("String" in node) return fieldNamed(value, node.String.sval ?? "");
      if (!("A_Indices" in node)) return value;
      const { is_slice: isSlice, lidx, uidx } = node.A_Indices;
      if (isJson(opaqueNameOf(value)) && !isSlice) return jsonSubscripts(value, [bind(uidx, scope)]);
      const follows = as("A_Indices", indirection[i - 1]);
      if (follows && (follows.is_slice || isSlice || !isList(value.type))) throw severalDimensions();
      if (!isList(value.type))
        throw unsupported(`a subscript of ${typeName(value.type)}`, "take an element of an array");
      return isSlice
        ? slice(value, lidx && bind(lidx, scope), uidx && bind(uidx, scope))
        : subscript(value, fromOne(value, position(bind(uidx, scope))));
    },
    bindValue(arg, scope),
  );
}
