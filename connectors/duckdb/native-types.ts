import { decimalType, type SqlTraits, type Type } from "../../lib/connector/index.js";
import { type LogicalType, TypeId } from "./native/logical-type.js";
import { storageType } from "./storage.js";

/** How the values of a DuckDB type become those of a Substrait type. */
export interface Conversion {
  readonly type: Type;
  /** Makes an expression of the storage type out of one of the native type. Undefined if they are the same. */
  readonly convert?: ((sql: string) => string) | undefined;
}

const nullable = true;

const SAME: Partial<Record<TypeId, Type>> = {
  [TypeId.BOOLEAN]: { kind: "bool", nullable },
  [TypeId.TINYINT]: { kind: "i8", nullable },
  [TypeId.SMALLINT]: { kind: "i16", nullable },
  [TypeId.INTEGER]: { kind: "i32", nullable },
  [TypeId.BIGINT]: { kind: "i64", nullable },
  [TypeId.FLOAT]: { kind: "fp32", nullable },
  [TypeId.DOUBLE]: { kind: "fp64", nullable },
  [TypeId.VARCHAR]: { kind: "string", nullable },
  [TypeId.BLOB]: { kind: "binary", nullable },
  [TypeId.DATE]: { kind: "date", nullable },
  [TypeId.UUID]: { kind: "uuid", nullable },
  [TypeId.TIME]: { kind: "time", precision: 6, nullable },
  [TypeId.TIME_NS]: { kind: "time", precision: 9, nullable },
  [TypeId.TIMESTAMP]: { kind: "timestamp", precision: 6, nullable },
  [TypeId.TIMESTAMP_NS]: { kind: "timestamp", precision: 9, nullable },
  [TypeId.TIMESTAMP_TZ]: { kind: "timestamp_tz", precision: 6, nullable },
  [TypeId.TIMESTAMP_TZ_NS]: { kind: "timestamp_tz", precision: 9, nullable },
  [TypeId.INTERVAL]: { kind: "interval_compound", precision: 6, nullable },
};

/** A 128-bit integer of 39 digits fails its cast when it is met. Every other cast here is exact. */
const CAST: Partial<Record<TypeId, Type>> = {
  [TypeId.UTINYINT]: { kind: "i16", nullable },
  [TypeId.USMALLINT]: { kind: "i32", nullable },
  [TypeId.UINTEGER]: { kind: "i64", nullable },
  [TypeId.UBIGINT]: decimalType(20, 0, nullable),
  [TypeId.HUGEINT]: decimalType(38, 0, nullable),
  [TypeId.UHUGEINT]: decimalType(38, 0, nullable),
  [TypeId.ENUM]: { kind: "string", nullable },
  [TypeId.TIMESTAMP_S]: { kind: "timestamp", precision: 0, nullable },
  [TypeId.TIMESTAMP_MS]: { kind: "timestamp", precision: 3, nullable },
  [TypeId.SQLNULL]: { kind: "i32", nullable },
};

const apply = ({ convert }: Conversion, sql: string): string => convert?.(sql) ?? sql;

/** What a column's values may hold that their types do not show. */
export interface Traits {
  /** Text may carry a collation, which must go. */
  readonly collated?: boolean;
  /** A time with a zone is always in UTC, as in Parquet. */
  readonly timesAreUtc?: boolean;
}

/** Undefined if Substrait has no such type. */
export function conversionOf(native: LogicalType, traits: Traits, depth = 0): Conversion | undefined {
  const { id, decimal, names } = native;
  const inner = native.children.map((child) => conversionOf(child, traits, depth + 1));
  const item = `item${depth}`;
  const same = SAME[id];
  const cast = id === TypeId.TIME_TZ && traits.timesAreUtc ? SAME[TypeId.TIME] : CAST[id];
  if (cast) return { type: cast, convert: (sql) => `CAST(${sql} AS ${storageType(cast)})` };
  if (same) {
    const bare = native.alias ? (sql: string) => `CAST(${sql} AS ${storageType(same)})` : undefined;
    // A cast keeps a collation. Another collation replaces it and leaves filters pushable, but not inside a list.
    const binary = (sql: string): string =>
      depth === 0 ? `(${bare?.(sql) ?? sql} COLLATE "binary")` : `decode(encode(${sql}))`;
    return { type: same, convert: traits.collated && id === TypeId.VARCHAR ? binary : bare };
  }
  if (decimal) return { type: decimalType(decimal.width, decimal.scale, nullable) };
  switch (id) {
    case TypeId.LIST:
    case TypeId.ARRAY: {
      const [element] = inner;
      if (element === undefined) return undefined;
      const type: Type = { kind: "list", element: element.type, nullable };
      if (element.convert)
        return { type, convert: (sql) => `list_transform(${sql}, lambda ${item}: ${apply(element, item)})` };
      return { type, convert: id === TypeId.ARRAY ? (sql) => `CAST(${sql} AS ${storageType(type)})` : undefined };
    }
    case TypeId.MAP: {
      const [key, value] = inner;
      if (key === undefined || value === undefined) return undefined;
      const type: Type = { kind: "map", key: { ...key.type, nullable: false }, value: value.type, nullable };
      const entry = `struct_pack(k := ${apply(key, fieldAt(item, 0))}, v := ${apply(value, fieldAt(item, 1))})`;
      const convert = (sql: string): string =>
        `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${entry}))`;
      return { type, convert: key.convert || value.convert ? convert : undefined };
    }
    case TypeId.STRUCT: {
      const fields = inner.filter((field) => field !== undefined);
      if (fields.length === 0 || fields.length < inner.length) return undefined;
      const type: Type = { kind: "struct", fields: fields.map((field) => field.type), names, nullable };
      if (fields.every((field, i) => field.convert === undefined && names[i] === `f${i}`)) return { type };
      // A cast between structs would match fields by name.
      const packed = (sql: string): string =>
        fields.map((field, i) => `f${i} := ${apply(field, fieldAt(sql, i))}`).join(", ");
      return { type, convert: (sql) => `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${packed(sql)}) END` };
    }
    default:
      return undefined;
  }
}

export function enumTraits(native: LogicalType | undefined): SqlTraits {
  if (native?.id === TypeId.LIST || native?.id === TypeId.ARRAY) return enumTraits(native.children[0]);
  return native?.id === TypeId.ENUM ? { behavesAs: "enum", enumLabels: native.names } : {};
}

const fieldAt = (sql: string, index: number): string => `struct_extract_at(${sql}, ${index + 1})`;

/** A DuckDB type spelled as `storageType` spells it. Struct fields count by position, so their names do not matter. */
export function spellNativeType({ id, decimal, children }: LogicalType): string {
  if (decimal) return `DECIMAL(${decimal.width},${decimal.scale})`;
  const inner = children.map(spellNativeType);
  switch (id) {
    case TypeId.LIST:
      return `${inner[0]}[]`;
    case TypeId.MAP:
      return `MAP(${inner.join(", ")})`;
    case TypeId.STRUCT:
      return `STRUCT(${inner.map((field, i) => `f${i} ${field}`).join(", ")})`;
    default:
      return (SAME[id] && storageType(SAME[id])) ?? TypeId[id] ?? `type ${id}`;
  }
}
