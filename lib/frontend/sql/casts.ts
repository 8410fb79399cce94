import type { TypeName } from "libpg-query";
import { quoted } from "../../base/error.js";
import type { Expr } from "../../plan/expr.js";
import { isInteger, type Type } from "../../plan/types.js";
import { cast } from "../binder/casts.js";
import { meet } from "../binder/coercion.js";
import { untyped } from "../binder/constants.js";
import { mistake, unsupported } from "../binder/mistakes.js";
import { isOid, oidBehind } from "../binder/object-ids.js";
import { type Operand, retyped } from "../binder/operand.js";
import { type CatalogTable, enumTypes } from "../binder/tables.js";
import { withVariant } from "../binder/text-traits.js";
import { isSqlTypeName, sqlType } from "../binder/type-names.js";
import { INTERVAL, TEXT } from "../binder/types.js";
import { builtInName, integerIn } from "./ast.js";
import { CATALOG_CASTS } from "./catalog/object-names.js";
import { exactCast } from "./exact-casts.js";
import type { Scope } from "./scope.js";

/** The bit masks by which the parser identifies an interval's field. */
const INTERVAL_FIELDS = new Map([
  [1 << 2, "year"],
  [1 << 1, "month"],
  [1 << 3, "day"],
  [1 << 10, "hour"],
  [1 << 11, "minute"],
  [1 << 12, "second"],
]);

/** Reads `interval '3' month`. Only a plain number is supported, since the field would truncate any other text. */
function intervalOfField(operand: Operand, [fields = 0, precision]: readonly number[]): Expr {
  const unit = INTERVAL_FIELDS.get(fields);
  const count = operand.kind === "untyped" && !operand.isParameter ? operand.text?.trim() : undefined;
  const pattern = unit === "second" ? /^[+-]?\d+(\.\d+)?$/ : /^[+-]?\d+$/;
  if (unit && precision === undefined && count && pattern.test(count))
    return cast(untyped(`${count} ${unit}`), INTERVAL);
  throw unsupported(
    "this interval with a field or a precision",
    "put the units in the text, as interval '1 day 2 hours'",
  );
}

/** An enum that a table uses, or citext. Sources report a type's name without its schema. */
function userType(name: string, tables: readonly CatalogTable[]): Type | undefined {
  const bare = name.slice(name.lastIndexOf(".") + 1);
  if (bare === "citext") return withVariant(TEXT, { kind: "citext" });
  const [type, ...others] = isSqlTypeName(name) ? [] : enumTypes(bare, tables);
  if (type === undefined || others.every((other) => meet(type, other))) return type;
  throw unsupported(`a cast to ${quoted(name)}, which names several enums,`, "write the label without a cast");
}

const modifiersOf = ({ typmods = [] }: TypeName): number[] =>
  typmods.map((node) => {
    const value = integerIn(node);
    if (value === undefined) throw mistake("a type's length or precision is not an integer", "write an integer");
    return value;
  });

export function namedType(written: TypeName, { tables }: Scope): Type {
  const name = builtInName(written.names);
  return userType(name, tables) ?? sqlType(name, modifiersOf(written));
}

export function castExactly(operand: Operand, to: Type, scope: Scope): Expr {
  const value = cast(operand, to);
  return value.kind === "cast" && value !== operand && !scope.isForEngine ? exactCast(value) : value;
}

export function castAs(operand: Operand, written: TypeName, scope: Scope): Expr {
  if (builtInName(written.names) === "interval" && written.typmods)
    return intervalOfField(operand, modifiersOf(written));
  const ofCatalog = CATALOG_CASTS.get(builtInName(written.names));
  if (ofCatalog && !written.typmods) return ofCatalog(operand, scope.catalog);
  const to = namedType(written, scope);
  const oid = oidBehind(operand) ?? operand;
  if (oid.kind !== "untyped" && isOid(oid.type) && isInteger(to)) return retyped(cast(oid, to), to);
  // A copy of an object's name is plain text.
  return castExactly(oid === operand ? operand : { ...operand }, to, scope);
}
