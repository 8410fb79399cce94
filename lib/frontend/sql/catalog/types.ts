// What the catalog says of types. A column has its enum, or else the type in which the PostgreSQL port sends it.
import type { Expr } from "../../../plan/expr.js";
import type { Type } from "../../../plan/types.js";
import { toText } from "../../binder/casts.js";
import { either, joined, minus, modulo, over } from "../../binder/formulas.js";
import { choose, compare, connect, oneOf } from "../../binder/logic.js";
import { integer, text } from "../../binder/operand.js";
import { modifierOf, PG_TYPES, type PgType, pgTypeNamed, pgTypeOf, pgTypeWithOid } from "../../binder/pg-types.js";
import { quotedName } from "../../binder/quoting.js";
import { enumOf } from "../../binder/text-traits.js";
import { isLoose } from "../../binder/types.js";
import { type Listing, PUBLIC } from "./listing.js";
import { isAmong, lookUp } from "./look-up.js";
import type { Row } from "./relation.js";

/** SQL's name, before and after a modifier, where it is not the internal one. */
const SQL_NAMES: Readonly<Record<string, readonly [string, string?]>> = {
  bool: ["boolean"],
  char: ['"char"'],
  int2: ["smallint"],
  int4: ["integer"],
  int8: ["bigint"],
  float4: ["real"],
  float8: ["double precision"],
  bpchar: ["character"],
  varchar: ["character varying"],
  varbit: ["bit varying"],
  time: ["time", " without time zone"],
  timetz: ["time", " with time zone"],
  timestamp: ["timestamp", " without time zone"],
  timestamptz: ["timestamp", " with time zone"],
};

/** Any other is an enum, or an array of one. */
export const isBuiltIn = ({ oid }: PgType): boolean => pgTypeWithOid(oid) !== undefined;

export const typesIn = ({ enums }: Listing): PgType[] => [
  ...PG_TYPES,
  ...enums.flatMap(({ type, array }) => [type, array]),
];

function namePartsOf(type: PgType): readonly [string, string] {
  const { name } = type.element ?? type;
  const [head, tail = ""] = isBuiltIn(type) ? (SQL_NAMES[name] ?? [name]) : [quotedName(name)];
  return [head, type.element ? `${tail}[]` : tail];
}

export const sqlNameOf = (type: PgType): string => namePartsOf(type).join("");

const CATEGORIES = Object.entries({
  A: /^_(?!record)/,
  B: /^bool/,
  R: /range$/,
  N: /^(int\d|float|numeric|money|oid)/,
  S: /^(text|name|bpchar|varchar)/,
  D: /^(date|time)/,
  T: /^interval/,
  I: /^(inet|cidr)/,
  V: /^varbit/,
  P: /record/,
  Z: /^char/,
});

/** How a type's functions for input and output start, where that is not with its bare name. */
function routinePrefix(type: PgType): string {
  const { name, element } = type;
  if (element || !isBuiltIn(type)) return element ? "array_" : "enum_";
  if (name.endsWith("range")) return "range_";
  if (name === "money") return "cash_";
  return /^(bool|bytea|char|name|int\d|text|oid|float\d|bpchar|varchar)$/.test(name) ? name : `${name}_`;
}

const ROUTINE_ENDINGS = Object.entries({ typinput: "in", typoutput: "out", typreceive: "recv", typsend: "send" });
/** PostgreSQL gives no object a fixed OID from here up. */
const FIRST_ROUTINE_OID = 10_000;

export const ROUTINES: readonly { readonly oid: number; readonly name: string }[] = [
  ...new Set([...PG_TYPES.map(routinePrefix), "enum_"]),
]
  .flatMap((prefix) => ROUTINE_ENDINGS.map(([, ending]) => prefix + ending))
  .map((name, i) => ({ oid: FIRST_ROUTINE_OID + i, name }));

export const DEFAULT_COLLATION = 100;

/** What `pg_type` and `pg_attribute` both tell, under the prefix of either. */
export function storageOf(type: PgType, prefix: "typ" | "att"): Row {
  const { size, element } = type;
  const { name } = element ?? type;
  const isInline = !element && /^(numeric|inet|cidr)$/.test(name);
  return {
    [`${prefix}len`]: size,
    [`${prefix}byval`]: [1, 2, 4, 8].includes(size) && name !== "macaddr8",
    [`${prefix}storage`]: size > 0 ? "p" : isInline ? "m" : "x",
    [`${prefix}collation`]: /^(text|name|bpchar|varchar)$/.test(name) ? DEFAULT_COLLATION : 0,
  };
}

function categoryOf(type: PgType): string {
  if (!isBuiltIn(type)) return type.element ? "A" : "E";
  return CATEGORIES.find(([, names]) => names.test(type.name))?.[0] ?? "U";
}

export function typeRows(listing: Listing): Row[] {
  const types = typesIn(listing);
  const arrays = new Map(types.map(({ element, oid }) => [element, oid]));
  return types.map((type) => {
    const typcategory = categoryOf(type);
    return {
      oid: type.oid,
      typname: type.name,
      ...(!isBuiltIn(type) && { typnamespace: PUBLIC.oid }),
      typtype: "RPE".includes(typcategory) ? typcategory.toLowerCase() : "b",
      typcategory,
      typelem: type.element?.oid ?? 0,
      typarray: arrays.get(type) ?? 0,
      ...storageOf(type, "typ"),
      ...Object.fromEntries(ROUTINE_ENDINGS.map(([column, ending]) => [column, routinePrefix(type) + ending])),
    };
  });
}

/** A numeric whose digits Ferry picks has no modifier. */
export function declaredAs(type: Type, listing: Listing): { type: PgType; modifier: number } {
  const scalar = type.kind === "list" ? type.element : type;
  const enumName = enumOf(scalar)?.name;
  const listed = enumName ? listing.enums.find((one) => one.type.name === enumName) : undefined;
  if (listed) return { type: scalar === type ? listed.type : listed.array, modifier: -1 };
  return { type: pgTypeOf(type), modifier: isLoose(scalar) ? -1 : modifierOf(type) };
}

/** A length in a modifier includes the size of a value's length word. */
export const MODIFIER_OFFSET = 4;
export const PRECISION_UNIT = 2 ** 16;

/** `format_type` */
export function formatType(oid: Expr, modifier: Expr, listing: Listing): Expr {
  const isOf = (names: RegExp): Expr =>
    isAmong(
      oid,
      PG_TYPES.filter((type) => names.test((type.element ?? type).name)),
    );
  const has = (names: RegExp, least: number): Expr =>
    connect("and", [isOf(names), compare(">=", modifier, integer(least))]);
  const size = minus(modifier, MODIFIER_OFFSET);
  const digits = joined("(", toText(over(size, PRECISION_UNIT)), ",", toText(modulo(size, PRECISION_UNIT)), ")");
  const stated = choose(
    [
      { when: has(/^(bpchar|varchar)$/, MODIFIER_OFFSET), result: joined("(", toText(size), ")") },
      { when: has(/^numeric$/, MODIFIER_OFFSET), result: digits },
      { when: has(/^(time|varbit)/, 0), result: joined("(", toText(modifier), ")") },
    ],
    text(""),
  );
  const part = (i: 0 | 1): Expr =>
    lookUp(
      oid,
      typesIn(listing).map((type) => [type.oid, namePartsOf(type)[i]]),
    );
  // `character` alone would mean a length of 1.
  const isUnpadded = connect("and", [isOf(/^bpchar$/), compare("<", modifier, integer(0))]);
  const known = joined(either(isUnpadded, text(pgTypeNamed("bpchar").name), part(0)), stated, part(1));
  const unknown = choose([
    { when: compare("=", oid, integer(0)), result: text("-") },
    { when: compare("<>", oid, integer(0)), result: text("???") },
  ]);
  return oneOf("coalesce", [known, unknown]);
}
