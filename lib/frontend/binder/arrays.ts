// PostgreSQL's subscripts and operators on arrays.
import { PLAN_ROOT } from "../../base/plan-path.js";
import type { Expr } from "../../plan/expr.js";
import { holdsOpaque } from "../../plan/opaque.js";
import { isNumeric, sameValues, type Type, withNullable } from "../../plan/types.js";
import { subqueriesOf } from "../../plan/uses.js";
import { convert, meet, unify } from "./coercion.js";
import {
  arrayCall,
  asElement,
  elementType,
  fromElement,
  isList,
  knownElements,
  lambdaOver,
  listOf,
  listType,
  mapElements,
  severalDimensions,
} from "./lists.js";
import { comparable, connect, inList, not } from "./logic.js";
import { mistake, unsupported } from "./mistakes.js";
import { call, constant, constantValue, integer, type Operand, text, typed, typeOf, wrongTypes } from "./operand.js";
import { printed } from "./text.js";
import { isString } from "./text-traits.js";
import { BOOLEAN, checkOrdered, INTEGER, TEXT, typeName } from "./types.js";
import { isVector, notVector } from "./vectors.js";

const LAST_POSITION = 2 ** 31 - 1;

export function position(operand: Operand): Expr {
  const expr = typed(operand, INTEGER);
  if (isNumeric(expr.type)) return convert(expr, INTEGER);
  throw mistake(`a subscript is an integer, and this is ${typeName(expr.type)}`, "cast it to integer");
}

/** `list[at]` */
export function subscript(list: Expr, at: Operand): Expr {
  const index = position(at);
  const known = constantValue(index);
  const type = withNullable(elementType(list), true);
  return fromElement(
    typeof known === "bigint" && known > 0n
      ? { kind: "access", input: list, segment: { kind: "element", offset: Number(known) - 1 }, type, path: PLAN_ROOT }
      : arrayCall("array_element", [list, index], type),
  );
}

/** `list[first:last]` */
export const slice = (list: Expr, first: Operand = integer(1), last: Operand = integer(LAST_POSITION)): Expr =>
  arrayCall("array_slice", [notVector(list, "a slice"), position(first), position(last)], list.type);

export const printedElements = (list: Expr): Expr =>
  mapElements(list, (element) => {
    if (isList(element.type)) throw severalDimensions();
    return element.type.kind === "string" && isString(element.type) ? element : printed(fromElement(element));
  });

export function arrayText(list: Expr): Expr {
  // PostgreSQL separates boxes by semicolons.
  if (typeName(list.type) === "box[]") throw unsupported("text of an array of boxes", "use array_to_string");
  if (isVector(list)) return arrayCall("array_to_string", [printedElements(list), text(" ")]);
  return arrayCall("array_text", [printedElements(list)]);
}

/** Gives one element type to the arguments, of which those at `lists` are arrays. The result has that list type. */
function withOneElementType(what: string, given: readonly Operand[], lists: readonly number[]): [Type, ...Expr[]] {
  const types = given.flatMap((operand, i) => {
    const type = typeOf(operand);
    if (type && lists.includes(i) !== isList(type)) throw isList(type) ? severalDimensions() : wrongTypes(what, given);
    return isList(type) ? type.element : (type ?? []);
  });
  const leading = types.reduce<Type | undefined>((a, b) => a && meet(a, b), types[0] ?? TEXT);
  if (leading === undefined) throw wrongTypes(what, given);
  const resolved = given.map((operand, i) => typed(operand, lists.includes(i) ? listType(leading) : leading));
  const samples = resolved.map((expr, i) => (lists.includes(i) ? constant(null, elementType(expr)) : expr));
  const element = withNullable(unify(samples, what).type, true);
  const type = listType(element);
  return [
    type,
    ...resolved.map((expr, i) => (lists.includes(i) ? convert(expr, type) : asElement(convert(expr, element)))),
  ];
}

export function concatenate(what: string, given: readonly Operand[], lists: readonly number[]): Expr {
  if (given.length !== 2) throw wrongTypes(what, given);
  const [type, ...sides] = withOneElementType(what, given, lists);
  return arrayCall(
    "array_cat",
    sides.map((side, i) => (lists.includes(i) ? side : listOf([side], side.type))),
    type,
  );
}

/** A call of a function that looks for equal elements. */
export function searching(name: string, given: readonly Operand[], count: number, lists: readonly number[]): Expr {
  if (given.length !== count) throw wrongTypes(`the function ${name}`, given);
  const [type, ...args] = withOneElementType(`the function ${name}`, given, lists);
  checkOrdered(type, "searching", { onlyEquality: true });
  return arrayCall(name, args, /remove|replace/.test(name) ? type : undefined);
}

/** Undefined unless a side is an array and the operator is one of arrays. */
export function arrayOperator(operator: string, left: Operand, right: Operand): Expr | undefined {
  const sides = [left, right];
  if (!sides.some((side) => isList(typeOf(side)))) return undefined;
  if (operator === "&&") return searching("array_overlaps", sides, 2, [0, 1]);
  if (operator === "@>" || operator === "<@")
    return searching("array_contains", operator === "@>" ? sides : [right, left], 2, [0, 1]);
  if (operator !== "||") return undefined;
  const lists = sides.flatMap((side, i) => (side.kind === "untyped" || isList(side.type) ? [i] : []));
  return concatenate("the operator ||", sides, lists);
}

function equalsAny(value: Expr, list: Expr): Expr | undefined {
  const sides = (element: Expr): [Expr, Expr] => comparable("=", value, fromElement(element));
  const needle = sides(lambdaOver(list, (element) => element).body)[0];
  const candidates = mapElements(list, (element) => sides(element)[1]);
  return sameValues(needle.type, elementType(candidates)) ? arrayCall("equals_any", [needle, candidates]) : undefined;
}

export interface Quantified {
  readonly operator: string;
  readonly quantifier: "any" | "all";
  readonly apply: (operator: string, value: Operand, element: Operand) => Expr;
}

/** `value operator ANY (array)`, or ALL. */
export function againstArray(value: Operand, array: Operand, { operator, quantifier, apply }: Quantified): Expr {
  if (operator === "<>" && quantifier === "all")
    return not(againstArray(value, array, { operator: "=", quantifier: "any", apply }));
  const list = typed(array, listType(typeOf(value) ?? TEXT));
  if (!isList(list.type))
    throw mistake(
      `ANY and ALL take an array or a subquery, and this is ${typeName(list.type)}`,
      "use IN (…), or ARRAY[…]",
    );
  const isIn = operator === "=" && quantifier === "any";
  const elements = knownElements(list)?.map(fromElement);
  if (elements) {
    const needle = typed(value, elementType(list));
    // IN would compare a real with its constants as a real.
    const test =
      isIn && needle.type.kind !== "fp32"
        ? inList(needle, elements)
        : connect(
            quantifier === "any" ? "or" : "and",
            elements.map((element) => apply(operator, needle, element)),
          );
    // The type of a test against a parameter must not depend on how many elements that has.
    return list.type.nullable && elements.length === 0
      ? constant(quantifier === "all", withNullable(BOOLEAN, true))
      : test;
  }
  const needle = typed(value, elementType(list));
  const test = isIn && ![needle.type, list.type].some(holdsOpaque) ? equalsAny(needle, list) : undefined;
  if (test) return test;
  if (subqueriesOf(needle).length > 0)
    throw unsupported(
      `a subquery on the left of ${operator} ${quantifier.toUpperCase()} (array)`,
      "select it in FROM first",
    );
  return call(`${quantifier}_match`, [
    list,
    lambdaOver(list, (element) => apply(operator, needle, fromElement(element))),
  ]);
}

export function cardinality(list: Expr): Expr {
  return convert(call("cardinality", [list]), INTEGER);
}

export function sortedElements(list: Expr, descending: boolean, nullsFirst: boolean): Expr {
  checkOrdered(list.type, "sorting");
  const direction = `${descending ? "DESC" : "ASC"}_NULLS_${nullsFirst ? "FIRST" : "LAST"}`;
  return call("sort", [list], { options: { direction }, type: list.type });
}
