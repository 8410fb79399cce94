// The catalog's `int2vector` and `oidvector`. They are arrays whose positions count from 0.
import type { Expr } from "../../plan/expr.js";
import type { Type } from "../../plan/types.js";
import { unsupported } from "./mistakes.js";
import { arithmetic } from "./numbers.js";
import { integer } from "./operand.js";

export const vectorOf = (element: Type): Type =>
  Object.assign({ kind: "list", element, nullable: true } as const, { isVector: true });

export const isVector = ({ type }: Expr): boolean => "isVector" in type;

/** A position that counts from 1, as `list` counts it. */
export const ownPosition = (list: Expr, position: Expr): Expr =>
  isVector(list) ? arithmetic("-", position, integer(1)) : position;

/** The reverse of `ownPosition`. */
export const fromOne = (list: Expr, position: Expr): Expr =>
  isVector(list) ? arithmetic("+", position, integer(1)) : position;

export function notVector(list: Expr, what: string): Expr {
  if (isVector(list))
    throw unsupported(`${what} of a vector`, "take it of ARRAY(SELECT unnest(…)), which counts from 1");
  return list;
}
