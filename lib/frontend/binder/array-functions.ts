import type { Expr } from "../../plan/expr.js";
import { isInteger } from "../../plan/types.js";
import {
  cardinality,
  concatenate,
  position,
  printedElements,
  searching,
  slice,
  sortedElements,
  subscript,
} from "./arrays.js";
import { convert } from "./coercion.js";
import { untyped } from "./constants.js";
import { failWhen } from "./guards.js";
import { arrayCall, arrayOf, asElement, isList, knownElements, listType, severalDimensions } from "./lists.js";
import { choose, compare, connect, nullIf, nullTest, oneOf } from "./logic.js";
import { unsupported } from "./mistakes.js";
import { arithmetic } from "./numbers.js";
import { constant, constantValue, integer, type Operand, text, typed, wrongTypes } from "./operand.js";
import { applyOverload, type Overload } from "./signatures.js";
import { append } from "./text.js";
import { BOOLEAN, INTEGER, TEXT } from "./types.js";
import { notVector, ownPosition } from "./vectors.js";

/** A fact about a dimension, which is NULL for an empty array and for any dimension but the first. */
const ofDimension = (list: Expr, dimension: Expr, fact: Expr): Expr =>
  choose([
    {
      when: connect("and", [compare("=", dimension, integer(1)), compare(">", cardinality(list), integer(0))]),
      result: fact,
    },
  ]);

const lengthOf = (list: Expr, dimension: Expr): Expr =>
  constantValue(dimension) === 1n
    ? nullIf(cardinality(list), integer(0))
    : ofDimension(list, dimension, cardinality(list));

const lowerBound = (list: Expr, dimension: Expr): Expr => ofDimension(list, dimension, ownPosition(list, integer(1)));
const upperBound = (list: Expr, dimension: Expr): Expr => ownPosition(list, lengthOf(list, dimension));

function bounds(list: Expr): Expr {
  const last = cardinality(notVector(list, "array_dims"));
  return ofDimension(list, integer(1), append(append(text("[1:"), last), text("]")));
}

function allPositions(args: readonly Operand[]): Expr {
  if (args[0] && args[0].kind !== "untyped") notVector(args[0], "array_positions");
  return searching("array_positions", args, 2, [0]);
}

function sorted(list: Expr, descending: Expr = constant(false, BOOLEAN), nullsFirst: Expr = descending): Expr {
  const [down, first] = [descending, nullsFirst].map(constantValue);
  if (down === undefined || first === undefined)
    throw unsupported("array_sort in a computed order", "write true or false");
  return sortedElements(list, down === true, first === true);
}

function trimmed(list: Expr, count: Expr): Expr {
  const kept = arithmetic("-", cardinality(list), count);
  const isWrong = connect("and", [
    nullTest(list, false),
    connect(
      "or",
      [count, kept].map((n) => compare("<", n, integer(0))),
    ),
  ]);
  return slice(
    list,
    integer(1),
    failWhen(isWrong, "trim_array cannot remove that many elements", "give 0 up to the array's length", kept),
  );
}

function filled(value: Expr, dimensions: Expr): Expr {
  const [count, another] = knownElements(dimensions) ?? [];
  if (isList(value.type) || count === undefined || another) throw severalDimensions();
  if (!isInteger(count.type)) throw wrongTypes("the function array_fill", [value, dimensions]);
  return arrayCall("array_fill", [asElement(value), convert(count, INTEGER)], listType(value.type));
}

const joined = (list: Expr, separator: Expr): Expr => arrayCall("array_to_string", [printedElements(list), separator]);

const replacingText = (list: Expr, old: Expr, value: Expr): Expr => arrayCall("array_replace", [list, old, value]);
const nullText = (): Expr => constant(null, TEXT);
const split = (value: Expr, separator: Expr): Expr => arrayCall("string_to_array", [value, separator]);

export const SPLITTING: readonly Overload<Expr>[] = [
  ["text text", split],
  ["text text text", (value, separator, forNull) => replacingText(split(value, separator), forNull, nullText())],
];

function firstPosition([list, value, start, ...rest]: readonly Operand[]): Expr {
  if (!list || !value || rest.length > 0) throw wrongTypes("the function array_position", list ? [list] : []);
  const positions = searching("array_positions", [list, value], 2, [0]);
  if (start === undefined) {
    const first = subscript(positions, integer(1));
    return list.kind === "untyped" ? first : ownPosition(list, first);
  }
  const from = position(start);
  const isMissing = connect("and", [nullTest(list, false), nullTest(from, true)]);
  const checked = failWhen(isMissing, "array_position cannot start at NULL", "give a position", from);
  const skipped = arithmetic("-", oneOf("greatest", [checked, integer(1)]), integer(1));
  const later = searching("array_positions", [slice(typed(list), checked), value], 2, [0]);
  return arithmetic("+", subscript(later, integer(1)), skipped);
}

const overloaded =
  (name: string, overloads: readonly Overload<Expr>[]) =>
  (args: readonly Operand[]): Expr =>
    applyOverload(name, overloads, args);

export const ARRAY_FUNCTIONS = {
  array: arrayOf,
  array_append: (args) => concatenate("the function array_append", args, [0]),
  array_prepend: (args) => concatenate("the function array_prepend", args, [1]),
  array_cat: (args) => concatenate("the function array_cat", args, [0, 1]),
  array_position: firstPosition,
  array_positions: allPositions,
  array_remove: (args) => searching("array_remove", args, 2, [0]),
  array_replace: (args) => searching("array_replace", args, 3, [0]),
  cardinality: overloaded("cardinality", [["array", cardinality]]),
  array_length: overloaded("array_length", [["array int", lengthOf]]),
  array_upper: overloaded("array_upper", [["array int", upperBound]]),
  array_lower: overloaded("array_lower", [["array int", lowerBound]]),
  array_ndims: overloaded("array_ndims", [["array", (list) => ofDimension(list, integer(1), integer(1))]]),
  array_dims: overloaded("array_dims", [["array", bounds]]),
  array_fill: (args) => {
    const [value, dimensions = untyped(null)] = args;
    if (args.length > 2) throw unsupported("array_fill with lower bounds", "leave them out, and count from 1");
    return applyOverload(
      "array_fill",
      [["any array", filled]],
      value ? [value, typed(dimensions, listType(INTEGER))] : [],
    );
  },
  array_reverse: overloaded("array_reverse", [["array", (list) => arrayCall("array_reverse", [list], list.type)]]),
  array_sort: overloaded(
    "array_sort",
    ["array", "array boolean", "array boolean boolean"].map((types) => [types, sorted]),
  ),
  trim_array: overloaded("trim_array", [["array int", trimmed]]),
  array_to_string: overloaded("array_to_string", [
    ["array text", joined],
    [
      "array text text",
      (list, separator, forNull) => joined(replacingText(printedElements(list), nullText(), forNull), separator),
    ],
  ]),
  string_to_array: overloaded("string_to_array", SPLITTING),
} satisfies Record<string, (args: readonly Operand[]) => Expr>;
