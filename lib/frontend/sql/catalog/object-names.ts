// Casts to the types that the catalog is written in: `oid`, `name`, and `regclass` with its relatives.
import { parseSync } from "libpg-query";
import { quoted } from "../../../base/error.js";
import { PLAN_ROOT } from "../../../base/plan-path.js";
import type { Expr } from "../../../plan/expr.js";
import { isInteger, withNullable } from "../../../plan/types.js";
import { cast, toText } from "../../binder/casts.js";
import { isOutside, slice } from "../../binder/formulas.js";
import { failWhen } from "../../binder/guards.js";
import { oneOf } from "../../binder/logic.js";
import { mistake, unsupported } from "../../binder/mistakes.js";
import { isOid, isRoutine, OID, objectName, oidBehind } from "../../binder/object-ids.js";
import { constant, integer, type Operand, retyped, text, typed } from "../../binder/operand.js";
import { quotedName } from "../../binder/quoting.js";
import { isString } from "../../binder/text-traits.js";
import { TEXT, typeName } from "../../binder/types.js";
import { as, builtInName } from "../ast.js";
import { lookUp } from "./look-up.js";
import { rolesOf } from "./pg-catalog.js";
import type { Catalog } from "./reads.js";
import { ROUTINES, sqlNameOf, typesIn } from "./types.js";

export interface ObjectKind {
  readonly what: string;
  /** At least those that `oid` may stand for. */
  names(catalog: Catalog, oid: Expr): (readonly [oid: number, printed: string])[];
  find(text: string, catalog: Catalog): { readonly oid: number } | undefined;
}

/** The parts of a name as SQL writes it. */
function partsOf(text: string): string[] {
  const parts = [...text.matchAll(/\s*(?:"((?:[^"]|"")+)"|([^\s."]+))\s*(?:\.(?!$)|$)/gy)];
  if (parts.length === 0 || parts.map(([all]) => all).join("") !== text)
    throw mistake(`${quoted(text)} is not a name`, "put a name with spaces or dots in double quotes");
  return parts.map(([, inQuotes, bare = ""]) => inQuotes?.replaceAll('""', '"') ?? bare.toLowerCase());
}

/** The parser knows SQL's spellings of each type. */
function internalTypeName(text: string): string {
  try {
    const [target] = as("SelectStmt", parseSync(`SELECT CAST(NULL AS ${text})`).stmts?.[0]?.stmt)?.targetList ?? [];
    const { names, arrayBounds } = as("TypeCast", as("ResTarget", target)?.val)?.typeName ?? {};
    return (arrayBounds ? "_" : "") + builtInName(names).replace(/^public\./, "");
  } catch {
    throw mistake(`${quoted(text)} is not a type's name`, "write it as in a cast");
  }
}

const plainKind = (what: string, all: (catalog: Catalog) => readonly { oid: number; name: string }[]): ObjectKind => ({
  what,
  names: (catalog) => all(catalog).map(({ oid, name }) => [oid, quotedName(name)]),
  find: (text, catalog) => all(catalog).find(({ name }) => name === partsOf(text).join(".")),
});

export const OBJECT_KINDS = {
  regclass: {
    what: "table",
    names: (catalog, wanted) =>
      catalog
        .relationsFor(wanted)
        .map(({ oid, schema, name, isVisible }) => [
          oid,
          (isVisible ? [name] : [schema.name, name]).map(quotedName).join("."),
        ]),
    find: (text, catalog) => catalog.find(partsOf(text)),
  },
  regtype: {
    what: "type",
    names: ({ listing }) => typesIn(listing).map((type) => [type.oid, sqlNameOf(type)]),
    find(text, { listing }) {
      const wanted = internalTypeName(text);
      return typesIn(listing).find(({ name }) => name === wanted);
    },
  },
  regnamespace: plainKind("schema", ({ listing }) => listing.schemas),
  regrole: plainKind("role", ({ listing }) => rolesOf(listing)),
} as const satisfies Record<string, ObjectKind>;

const MAX_OID = 2n ** 32n - 1n;

function toOid(operand: Operand): Expr {
  const given = oidBehind(operand) ?? (operand.kind === "untyped" ? operand.as(OID, true) : operand);
  if (!isInteger(given.type) && !isString(given.type))
    throw mistake(`${typeName(given.type)} cannot be cast to oid`, "cast it to an integer first");
  const value = cast(given, OID);
  const isInRange =
    value.kind === "literal"
      ? value.value === null || BigInt.asUintN(32, value.value as bigint) === value.value
      : isOid(given.type);
  if (isInRange) return isOid(value.type) ? value : retyped(value, OID);
  const checked = failWhen(isOutside(value, 0n, MAX_OID), "an OID is out of range", `give 0 to ${MAX_OID}`, value);
  return retyped(checked, OID);
}

/** The OID that a number or a name stands for. With `mayLack`, an unknown name gives NULL. */
export function oidOf(kind: ObjectKind, operand: Operand, catalog: Catalog, mayLack = false): Expr {
  const value = oidBehind(operand) ?? typed(operand);
  if (!isString(value.type)) return toOid(value);
  if (value.kind !== "literal")
    throw unsupported(`finding a ${kind.what} by a computed name`, "give a constant, or join the catalog by name");
  const name = value.value as string | null;
  if (name !== null && !mayLack && /^\d+$/.test(name)) return toOid(value);
  const found = name === null ? undefined : kind.find(name, catalog);
  if (found || name === null || mayLack) return constant(found ? BigInt(found.oid) : null, withNullable(OID, true));
  throw mistake(`the ${kind.what} ${quoted(name)} does not exist`, "correct the name");
}

/** An OID without an object prints as its number, and 0 as a dash. */
export function nameOf(kind: ObjectKind, oid: Expr, catalog: Catalog): Expr {
  const name = lookUp(oid, [[0, "-"], ...kind.names(catalog, oid)]);
  const isKnown = name.kind === "literal" && name.value !== null;
  return objectName(isKnown ? name : oneOf("coalesce", [name, toText(oid)]), oid);
}

/** `pg_type` has the names of functions as text. */
function routineName(operand: Operand): Expr {
  const value = typed(operand);
  if (value.kind !== "literal" || !isString(value.type)) throw unsupported("a computed regproc", "give a name");
  return typeof value.value === "string" ? constant(partsOf(value.value).at(-1) as string, value.type) : value;
}

/** A `regproc` of the catalog, which then has its OID too. Any other value is left as it is. */
export function withRoutineOid(name: Expr): Expr {
  if (!isRoutine(name.type)) return name;
  const type = withNullable(OID, true);
  const branches = ROUTINES.map(({ oid, name: own }) => ({ when: text(own), result: integer(oid, OID) }));
  return objectName(name, {
    kind: "case",
    subject: name,
    branches,
    otherwise: constant(null, type),
    type,
    path: PLAN_ROOT,
  });
}

type Cast = (operand: Operand, catalog: Catalog) => Expr;

export const CATALOG_CASTS: ReadonlyMap<string, Cast> = new Map<string, Cast>([
  ["oid", toOid],
  ["name", (operand) => cast({ ...operand }, TEXT)],
  ["char", (operand) => slice(cast(operand, TEXT), 1, 1)],
  ["regproc", routineName],
  ...Object.entries(OBJECT_KINDS).map(([name, kind]): [string, Cast] => [
    name,
    (operand, catalog) => nameOf(kind, oidOf(kind, operand, catalog), catalog),
  ]),
]);
