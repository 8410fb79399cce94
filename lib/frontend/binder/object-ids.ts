// PostgreSQL's `oid`, and the types such as `regclass` that print as an object's name and compare as its OID.
import type { Expr } from "../../plan/expr.js";
import { isInteger, type Type } from "../../plan/types.js";
import type { Operand } from "./operand.js";
import { BIGINT, TEXT } from "./types.js";

/** A bigint in the plan. Drivers are told `oid`, since some would otherwise ask the catalog about `bigint[]` forever. */
export const OID: Type = Object.assign({}, BIGINT, { isOid: true });
export const isOid = (type: Type): boolean => type.kind === "i64" && "isOid" in type;

/** A function's name in the catalog, which tools also compare with its OID. */
export const REGPROC: Type = Object.assign({}, TEXT, { nullable: true, isRoutine: true });
export const isRoutine = (type: Type): boolean => "isRoutine" in type;

const oids = new WeakMap<Operand, Expr>();

/** The name is plain text, so wherever its OID is lost, using it as a number fails. */
export function objectName(name: Expr, oid: Expr): Expr {
  oids.set(name, oid);
  return name;
}

export const oidBehind = (operand: Operand): Expr | undefined => oids.get(operand);

/** Both sides of a comparison as OIDs, if one is an object's name and the other is no text. */
export function asOids(left: Operand, right: Operand): readonly [Operand, Operand] | undefined {
  if (!oids.has(left) && !oids.has(right)) return undefined;
  const [a, b] = [left, right].map((side) => (side.kind === "untyped" || isInteger(side.type) ? side : oids.get(side)));
  return a && b ? [a, b] : undefined;
}
