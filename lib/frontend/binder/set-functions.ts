// The functions that return rows, and the relation that runs several of them side by side.

import { extend, makeRepetition, makeUnnest } from "../../plan/build.js";
import { isConstant } from "../../plan/effects.js";
import { type Column, columnRef, type Expr } from "../../plan/expr.js";
import type { Computed, Rel } from "../../plan/rel.js";
import { withNullable } from "../../plan/types.js";
import { SPLITTING } from "./array-functions.js";
import { cardinality, subscript } from "./arrays.js";
import { convert } from "./coercion.js";
import { jsonSetFunctions } from "./json-rows.js";
import { arrayCall, elementType, fromElement } from "./lists.js";
import { choose, compare, oneOf } from "./logic.js";
import { arithmetic } from "./numbers.js";
import { constant, integer, newColumn, type Operand, reference } from "./operand.js";
import { matchRows, splitByPattern } from "./regexps.js";
import { type Named, ORIGIN } from "./relations.js";
import { generateSeries } from "./series.js";
import { applyOverload, type Overload } from "./signatures.js";
import { BIGINT, BOOLEAN, INTEGER } from "./types.js";
import { asDecimal } from "./unbounded.js";
import { ownPosition } from "./vectors.js";

/**
 * A row for each element of a list, or for each number from 1 to a count. What is computed of that item must be NULL
 * for a NULL, which pads the shorter of two sets.
 */
export type RowSet = ({ readonly list: Expr } | { readonly count: Expr }) & {
  /** The one column, which is named after the function or its alias. By default, the item. */
  readonly value?: (item: Expr) => Expr;
  /** Columns with names of their own, instead of `value`. */
  readonly columns?: (item: Expr) => readonly Named[];
};

export type SetFunction = (args: readonly Operand[]) => RowSet;

const overloaded = (name: string, ...overloads: Overload<RowSet>[]): [string, SetFunction] => [
  name,
  (args) => applyOverload(name, overloads, args),
];

function subscripts(list: Expr, dimension: Expr, reverse: Expr = constant(false, BOOLEAN)): RowSet {
  const isFirst = compare("=", dimension, integer(1));
  const fromEnd = (number: Expr): Expr => arithmetic("-", arithmetic("+", cardinality(list), integer(1)), number);
  return {
    count: choose([
      { when: compare("=", reverse, reverse), result: choose([{ when: isFirst, result: cardinality(list) }]) },
    ]),
    value: (number) =>
      ownPosition(list, convert(choose([{ when: reverse, result: fromEnd(number) }], number), INTEGER)),
  };
}

const numberedElements = (list: Expr): RowSet => ({
  count: cardinality(list),
  columns: (number) => [
    { name: "x", expr: subscript(list, number) },
    { name: "n", expr: convert(number, INTEGER) },
  ],
});

const splitRows = (input: Expr, pattern: Expr, flags?: Expr): RowSet => ({
  list: splitByPattern(input, pattern, flags),
});

const setFunctions = (): [string, SetFunction][] => [
  ["generate_series", (args) => generateSeries(args.map(asDecimal))],
  ...jsonSetFunctions(),
  overloaded("unnest", ["array", (list) => ({ list })]),
  overloaded("information_schema._pg_expandarray", ["array", numberedElements]),
  overloaded("generate_subscripts", ["array int", subscripts], ["array int boolean", subscripts]),
  overloaded("regexp_matches", ["text text", matchRows], ["text text text", matchRows]),
  overloaded("regexp_split_to_table", ["text text", splitRows], ["text text text", splitRows]),
  overloaded(
    "string_to_table",
    ...SPLITTING.map(([types, split]): Overload<RowSet> => [types, (...args) => ({ list: split(...args) })]),
  ),
];

let byName: ReadonlyMap<string, SetFunction> | undefined;

/** The table is made at its first use, since the modules that fill it import this one. */
export function setFunction(name: string): SetFunction | undefined {
  byName ??= new Map(setFunctions());
  return byName.get(name);
}

/** The calls of one FROM item or select list. Their rows line up, and NULL pads the shorter ones. */
export class SetCalls {
  /** The number of a row among those that one input row gives, from 1. */
  readonly number: Column = newColumn(BIGINT, "ordinality");
  readonly #arguments: Computed[] = [];
  readonly #sources: { readonly source: Computed; readonly item: Column }[] = [];

  /** `isAlone` promises that there will be one call, whose columns then need no room for padding. */
  constructor(private readonly isAlone = false) {}

  get isEmpty(): boolean {
    return this.#sources.length === 0;
  }

  /** An argument that is computed once for each input row, however often the function uses it. */
  share(operand: Operand): Operand {
    if (operand.kind === "untyped" || operand.kind === "column" || isConstant(operand)) return operand;
    const column = newColumn(operand.type, "argument");
    this.#arguments.push({ column, expr: operand });
    return reference(column);
  }

  /** The set's item in the rows of `over`. */
  add(set: RowSet): Expr {
    const expr = "list" in set ? set.list : convert(set.count, BIGINT);
    const type = "list" in set ? elementType(expr) : BIGINT;
    const isNumber = this.isAlone && "count" in set;
    const item = isNumber ? this.number : newColumn(withNullable(type, type.nullable || !this.isAlone), "item");
    this.#sources.push({ source: { column: newColumn(expr.type, "set"), expr }, item });
    return fromElement(reference(item));
  }

  over(input: Rel): Rel {
    const [only, another] = this.#sources;
    if (only === undefined) return input;
    const { number } = this;
    const rows = extend(
      ORIGIN,
      extend(ORIGIN, input, this.#arguments),
      this.#sources.map(({ source }) => source),
    );
    const ref = ({ column }: Computed) => columnRef(column, ORIGIN.path);
    if (another === undefined) {
      const source = ref(only.source);
      const position = { column: number, first: 1 };
      if (source.type.kind === "list")
        return makeUnnest(ORIGIN, {
          input: rows,
          source,
          outer: false,
          items: [only.item],
          position,
          present: undefined,
        });
      const item = only.item === number ? [] : [{ column: only.item, expr: reference(number) }];
      return extend(ORIGIN, makeRepetition(ORIGIN, rows, source, number), item);
    }
    const counts = this.#sources.map(({ source }) =>
      source.expr.type.kind === "list" ? cardinality(ref(source)) : ref(source),
    );
    const expr = convert(oneOf("greatest", counts), BIGINT);
    const longest = { column: newColumn(expr.type, "count"), expr };
    const items = this.#sources.map(({ source, item }) => ({
      column: item,
      expr:
        source.expr.type.kind === "list"
          ? arrayCall("array_element", [ref(source), convert(reference(number), INTEGER)], item.type)
          : choose([{ when: compare("<=", reference(number), ref(source)), result: reference(number) }]),
    }));
    return extend(ORIGIN, makeRepetition(ORIGIN, extend(ORIGIN, rows, [longest]), ref(longest), number), items);
  }
}
