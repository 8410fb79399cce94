// PostgreSQL's types as its protocol and its catalog name them, and which of them stands for each of Ferry's.

import { opaqueName } from "../../plan/opaque.js";
import type { Type, TypeKind } from "../../plan/types.js";
import { isOid } from "./object-ids.js";
import { variantOf } from "./text-traits.js";

export interface PgType {
  /** As in `pg_type`, where an array's starts with an underscore. */
  readonly name: string;
  readonly oid: number;
  /** The bytes of a value, or -1 if that varies. */
  readonly size: number;
  /** Set for an array. */
  readonly element?: PgType;
}

const SCALARS = {
  bool: [16, 1000, 1],
  bytea: [17, 1001, -1],
  char: [18, 1002, 1],
  name: [19, 1003, 64],
  int8: [20, 1016, 8],
  int2: [21, 1005, 2],
  int4: [23, 1007, 4],
  text: [25, 1009, -1],
  oid: [26, 1028, 4],
  json: [114, 199, -1],
  cidr: [650, 651, -1],
  float4: [700, 1021, 4],
  float8: [701, 1022, 8],
  macaddr8: [774, 775, 8],
  money: [790, 791, 8],
  macaddr: [829, 1040, 6],
  inet: [869, 1041, -1],
  bpchar: [1042, 1014, -1],
  varchar: [1043, 1015, -1],
  date: [1082, 1182, 4],
  time: [1083, 1183, 8],
  timestamp: [1114, 1115, 8],
  timestamptz: [1184, 1185, 8],
  interval: [1186, 1187, 16],
  timetz: [1266, 1270, 12],
  varbit: [1562, 1563, -1],
  numeric: [1700, 1231, -1],
  record: [2249, 2287, -1],
  uuid: [2950, 2951, 16],
  jsonb: [3802, 3807, -1],
  int4range: [3904, 3905, -1],
  numrange: [3906, 3907, -1],
  tsrange: [3908, 3909, -1],
  tstzrange: [3910, 3911, -1],
  daterange: [3912, 3913, -1],
  int8range: [3926, 3927, -1],
} as const satisfies Record<string, readonly [oid: number, arrayOid: number, size: number]>;

export type ScalarName = keyof typeof SCALARS;

/** The type of each range's bounds. */
export const RANGE_ELEMENTS = {
  int4range: "int4",
  int8range: "int8",
  numrange: "numeric",
  daterange: "date",
  tsrange: "timestamp",
  tstzrange: "timestamptz",
} as const;

export const PG_TYPES: readonly PgType[] = Object.entries(SCALARS).flatMap(([name, [oid, arrayOid, size]]) => {
  const element = { name, oid, size };
  return [element, { name: `_${name}`, oid: arrayOid, size: -1, element }];
});

const BY_OID = new Map(PG_TYPES.map((type) => [type.oid, type]));

export const pgTypeWithOid = (oid: number): PgType | undefined => BY_OID.get(oid);

export const pgTypeNamed = (name: ScalarName, isArray = false): PgType =>
  BY_OID.get(SCALARS[name][isArray ? 1 : 0]) as PgType;

const NAMES: Readonly<Record<TypeKind, ScalarName>> = {
  ...{ bool: "bool", i8: "int2", i16: "int2", i32: "int4", i64: "int8", fp32: "float4", fp64: "float8" },
  ...{ decimal: "numeric", string: "text", varchar: "varchar", fixed_char: "bpchar", binary: "bytea" },
  ...{ fixed_binary: "bytea", date: "date", time: "time", timestamp: "timestamp", timestamp_tz: "timestamptz" },
  ...{ interval_year: "interval", interval_day: "interval", interval_compound: "interval", uuid: "uuid" },
  ...{ struct: "record", list: "json", map: "json", user: "text", unknown: "text" },
};

/** PostgreSQL has no maps, and its arrays of arrays are rectangular. So these are sent as JSON. */
export const travelsAsJson = (type: Type): boolean =>
  type.kind === "map" || (type.kind === "list" && (type.element.kind === "list" || type.element.kind === "map"));

function scalarName(type: Type): ScalarName {
  if (isOid(type)) return "oid";
  const opaque = opaqueName(type);
  // The fields of a source's composite type are not known, so it has no binary form but that of its text.
  if (opaque) return opaque === "record" || opaque === "other" ? "text" : opaque;
  const variant = variantOf(type)?.kind;
  if (variant === '"char"') return "char";
  return variant === "varchar" ? "varchar" : variant === "char" ? "bpchar" : NAMES[type.kind];
}

export const pgTypeOf = (type: Type): PgType =>
  type.kind === "list" && !travelsAsJson(type)
    ? pgTypeNamed(scalarName(type.element), true)
    : pgTypeNamed(scalarName(type));

/** PostgreSQL adds the size of a value's length word. */
const HEADER_BYTES = 4;

/** PostgreSQL's `typmod`: a length, or a precision and a scale. -1 for none. */
export function modifierOf(type: Type): number {
  if (type.kind === "list") return travelsAsJson(type) ? -1 : modifierOf(type.element);
  if (type.kind === "decimal") return ((type.precision << 16) | type.scale) + HEADER_BYTES;
  return type.kind === "varchar" || type.kind === "fixed_char" ? type.length + HEADER_BYTES : -1;
}
