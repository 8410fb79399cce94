import duckdb from "@duckdb/node-bindings";
import { c } from "./api.js";
import type { Pointer } from "./library.js";

export const TypeId: typeof duckdb.Type = duckdb.Type;
export type TypeId = duckdb.Type;

/** A DuckDB type as plain data. */
export interface LogicalType {
  readonly id: TypeId;
  readonly alias: string | null;
  /** The item of a list or an array, the key and value of a map, or the fields of a struct. */
  readonly children: readonly LogicalType[];
  /** Those of a struct's fields, or the labels of an enum. */
  readonly names: readonly string[];
  readonly decimal?: { readonly width: number; readonly scale: number };
}

const each = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, i) => make(i));

function partsOf(id: TypeId, type: Pointer): Partial<LogicalType> {
  switch (id) {
    case TypeId.DECIMAL:
      return { decimal: { width: c.decimalWidth(type), scale: c.decimalScale(type) } };
    case TypeId.LIST:
      return { children: [takeType(c.listItemType(type))] };
    case TypeId.ARRAY:
      return { children: [takeType(c.arrayItemType(type))] };
    case TypeId.MAP:
      return { children: [takeType(c.mapKeyType(type)), takeType(c.mapValueType(type))] };
    case TypeId.STRUCT:
      return {
        children: each(c.fieldCount(type), (i) => takeType(c.fieldType(type, i))),
        names: each(c.fieldCount(type), (i) => c.fieldName(type, i)),
      };
    case TypeId.ENUM:
      return { names: each(c.labelCount(type), (i) => c.label(type, i)) };
    default:
      return {};
  }
}

/** Reads a `duckdb_logical_type`, and frees it. */
export function takeType(type: Pointer): LogicalType {
  try {
    const id = c.typeId(type);
    return { id, alias: c.typeAlias(type), children: [], names: [], ...partsOf(id, type) };
  } finally {
    c.destroyType([type]);
  }
}
