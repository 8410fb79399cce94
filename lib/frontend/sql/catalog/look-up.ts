// Expressions that find an object by its OID.
import { PLAN_ROOT } from "../../../base/plan-path.js";
import type { Expr } from "../../../plan/expr.js";
import { withNullable } from "../../../plan/types.js";
import { convert } from "../../binder/coercion.js";
import { inList } from "../../binder/logic.js";
import { constant, integer, text } from "../../binder/operand.js";
import { BIGINT, TEXT } from "../../binder/types.js";

export const isAmong = (oid: Expr, objects: readonly { readonly oid: number }[]): Expr =>
  inList(
    oid,
    objects.map((object) => integer(object.oid, BIGINT)),
  );

/** NULL for an OID without an entry. */
export function lookUp(oid: Expr, entries: readonly (readonly [oid: number, value: string])[]): Expr {
  const type = withNullable(TEXT, true);
  if (oid.kind === "literal") return constant(entries.find(([own]) => BigInt(own) === oid.value)?.[1] ?? null, type);
  if (entries.length === 0) return constant(null, type);
  const branches = entries.map(([own, value]) => ({ when: integer(own, BIGINT), result: text(value) }));
  const otherwise = constant(null, type);
  return { kind: "case", subject: convert(oid, BIGINT), branches, otherwise, type, path: PLAN_ROOT };
}
