// How a column of each PostgreSQL type is described and read.
import {
  formatType,
  isOpaqueName,
  isText,
  type Lookup,
  MAX_DECIMAL_PRECISION,
  opaqueName,
  opaqueType,
  quoted,
  type SimpleKind,
  type SqlColumn,
  type SqlTraits,
  type Type,
} from "../../lib/connector/index.js";
import { quoteName, raise } from "./sql/literals.js";
import { ANY_NUMERIC, cast, storageType } from "./sql/types.js";

/** A column as the catalog has it, with its domains resolved. */
export interface CatalogColumn {
  readonly name: string;
  readonly nativeType: string;
  /** The name of its type, or of its elements' type: a built-in one, `citext`, `enum` or `record`. Otherwise null. */
  readonly base: string | null;
  /** That type as SQL names it. */
  readonly baseSql: string;
  readonly modifier: number;
  readonly isArray: boolean;
  readonly isDomain: boolean;
  readonly notNull: boolean;
  /** Null outside the primary key. */
  readonly keyPosition: number | null;
  /** Whether it has a collation other than the database's and "C". */
  readonly isCollated: boolean;
  readonly collation: "C" | "nondeterministic" | null;
  readonly enumName: string;
  /** Null unless it is an enum. */
  readonly enumLabels: readonly string[] | null;
  /** Null unless it is a composite type. */
  readonly fields: readonly Pick<CatalogColumn, "name" | "base" | "modifier">[] | null;
}

/** Starts the text of an error that a column's own SQL raises. The problem follows, up to a semicolon. */
export const MISFIT_PREFIX = "ferry:misfit:";

const SIMPLE: Readonly<Record<string, SimpleKind>> = {
  bool: "bool",
  int2: "i16",
  int4: "i32",
  int8: "i64",
  float4: "fp32",
  float8: "fp64",
  text: "string",
  name: "string",
  citext: "string",
  enum: "string",
  bytea: "binary",
  date: "date",
  uuid: "uuid",
};
const CLOCKS = { time: "time", timestamp: "timestamp", timestamptz: "timestamp_tz" } as const;

/** PostgreSQL's type modifier is the length or precision plus this. */
const MODIFIER_HEADER = 4;
/** The type reported for a `numeric` that no decimal holds. A read may declare any other numeric type. */
const WIDEST: Type = { kind: "decimal", precision: MAX_DECIMAL_PRECISION, scale: 18, nullable: true };

function numericType(modifier: number): Type {
  const bits = modifier - MODIFIER_HEADER;
  // The scale has 11 bits and a sign. A negative one rounds to tens, and one past the precision leaves leading zeros.
  const digits = bits >> 16;
  const scale = (bits << 21) >> 21;
  const precision = scale < 0 ? digits - scale : Math.max(digits, scale);
  if (modifier < 0 || precision > MAX_DECIMAL_PRECISION) return ANY_NUMERIC;
  return { kind: "decimal", precision, scale: Math.max(scale, 0), nullable: true };
}

function scalarType({ base, modifier }: Pick<CatalogColumn, "base" | "modifier">): Type {
  const nullable = true;
  if (base === "numeric") return numericType(modifier);
  if (base === "varchar" || base === "bpchar") {
    if (modifier < 0) return { kind: "string", nullable };
    return { kind: base === "varchar" ? "varchar" : "fixed_char", length: modifier - MODIFIER_HEADER, nullable };
  }
  if (base === "interval") return { kind: "interval_compound", precision: 6, nullable };
  if (base === "time" || base === "timestamp" || base === "timestamptz")
    return { kind: CLOCKS[base], precision: modifier < 0 ? 6 : modifier, nullable };
  const kind = base === null ? undefined : SIMPLE[base];
  if (kind) return { kind, nullable };
  const name = base === "bit" ? "varbit" : (base ?? "");
  return opaqueType(isOpaqueName(name) ? name : "other", nullable);
}

/** Indexes serve the column's native equality, which matches at least the rows that have the same bytes. */
function lookupOf({ name, base, baseSql, isCollated, isDomain }: CatalogColumn): Lookup {
  const column = quoteName(name);
  if (base === "enum") {
    // A cast would fail on text that is no label.
    const labels = `SELECT label FROM unnest(enum_range(${cast("NULL", baseSql)})) AS label`;
    const subject = isDomain ? cast(column, baseSql) : column;
    return {
      before: `${subject} = ANY (ARRAY(${labels} WHERE ${cast("label", "text")} IN (`,
      after: ")))",
      always: true,
    };
  }
  if (base === "bpchar" || base === "citext")
    return { before: `${column} = ANY (CAST(ARRAY[`, after: `] AS ${baseSql}[]))`, always: true };
  return { before: `${column} IN (`, after: ")", always: isCollated };
}

/** A record's field is read from the record's text, which serves for these types. */
const READ_FROM_TEXT = /^(bool|int[248]|float[48]|numeric|text|varchar|date|timestamp(tz)?|uuid|jsonb?|inet|record)$/;

function fieldType(field: Pick<CatalogColumn, "base" | "modifier">): Type {
  const isRead = READ_FROM_TEXT.test(field.base ?? "") || (field.base === "bpchar" && field.modifier >= 0);
  const type = isRead ? scalarType(field) : opaqueType("other", true);
  return type === ANY_NUMERIC ? opaqueType("numeric", true) : type;
}

function sqlTraits({ base, enumName, enumLabels, fields }: CatalogColumn, scalar: Type): SqlTraits {
  if (fields)
    return { recordFields: fields.map((field) => ({ name: field.name, type: formatType(fieldType(field)) })) };
  if (enumLabels) return { behavesAs: "enum", enumName, enumLabels };
  if (scalar === ANY_NUMERIC) return { behavesAs: "numeric" };
  if (base === "json") return { behavesAs: base };
  if (scalar.kind !== "string") return {};
  if (base === "bpchar") return { behavesAs: "char" };
  return base === "citext" || base === "varchar" ? { behavesAs: base } : {};
}

export function describeColumn(column: CatalogColumn, table: string): SqlColumn {
  const { name, nativeType, isArray, isDomain, isCollated, collation, base } = column;
  const scalar = scalarType(column);
  const isOpaque = opaqueName(scalar) !== undefined;
  const holding = (element: Type): Type => ({
    ...(isArray ? { kind: "list", element } : element),
    nullable: !column.notNull,
  });
  const stored = holding(scalar);

  // A cast to text drops the padding of char(n).
  const isConverted = isDomain || ((isText(scalar) || isOpaque) && base !== storageType(scalar));
  let sql = isConverted ? cast(quoteName(name), stored) : quoteName(name);
  if (isArray) {
    const refusal = (what: string): string =>
      raise(`${MISFIT_PREFIX}column ${quoted(name)} of table ${quoted(table)} holds an array ${what};`, stored);
    // A list starts at 1, so any other start would shift every subscript.
    const shifted = refusal("that does not start at index 1, as its slice [:] in a view would");
    sql = `CASE WHEN array_ndims(${sql}) > 1 THEN ${refusal("of several dimensions")} WHEN array_lower(${sql}, 1) <> 1 THEN ${shifted} ELSE ${sql} END`;
  }
  // The database's collation is always deterministic, and never clashes with another.
  if (isCollated) sql = `(${sql} COLLATE "default")`;
  return {
    name,
    nativeType,
    ...(isOpaque ? { type: undefined, exactType: stored } : { type: stored }),
    sql,
    ...(scalar === ANY_NUMERIC && {
      type: holding(WIDEST),
      sqlType: stored,
      exactType: holding(opaqueType("numeric", true)),
    }),
    ...(!isArray && !isOpaque && { lookup: lookupOf(column) }),
    ...sqlTraits(column, scalar),
    ...(collation && { collation }),
  };
}
