// The types that DuckDB detects in JSON, without its guesses about strings.
import type { Connection } from "../../connection.js";
import { type LogicalType, TypeId } from "../../native/logical-type.js";
import { quoteName } from "../../quote.js";
import { pathKey } from "./tokens.js";

/** DuckDB leaves a place undecided that has values of several kinds, or only empty objects and arrays. */
export type Shape =
  | { readonly kind: "leaf"; readonly sql: string; readonly isUndecided: boolean }
  | { readonly kind: "list"; readonly item: Shape }
  | { readonly kind: "object"; readonly fields: ReadonlyMap<string, Shape> };

const KEPT: Partial<Record<TypeId, string>> = {
  [TypeId.BOOLEAN]: "BOOLEAN",
  [TypeId.BIGINT]: "BIGINT",
  [TypeId.UBIGINT]: "UBIGINT",
  [TypeId.HUGEINT]: "HUGEINT",
  [TypeId.DOUBLE]: "DOUBLE",
};

/** By top-level key, from every record. */
export async function detectShapes(connection: Connection, files: string): Promise<Map<string, Shape>> {
  const detected = `read_json(${files}, format = 'auto', records = true, sample_size = -1, maximum_sample_files = -1, hive_partitioning = false, map_inference_threshold = -1, field_appearance_threshold = 0)`;
  const [record] = await connection.columnTypes(`SELECT struct_pack(*COLUMNS(*)) FROM ${detected}`);
  return record ? fieldsOf(record) : new Map();
}

const fieldsOf = ({ names, children }: LogicalType): Map<string, Shape> =>
  new Map(children.map((child, i) => [names[i] ?? "", shapeOf(child)]));

/** Strings stay strings, since DuckDB would take 01-02-03 for a date and drop a zone. */
function shapeOf(type: LogicalType): Shape {
  const [first] = type.children;
  if (type.id === TypeId.LIST && first) return { kind: "list", item: shapeOf(first) };
  if (type.id === TypeId.STRUCT && first) return { kind: "object", fields: fieldsOf(type) };
  return { kind: "leaf", sql: KEPT[type.id] ?? "VARCHAR", isUndecided: type.alias === "JSON" };
}

/** `leafSql` gives the type at a path of keys, from the one that was detected. */
export function typeSql(
  shape: Shape,
  keys: readonly string[],
  leafSql: (keys: readonly string[], detected: string) => string,
): string {
  if (shape.kind === "leaf") return leafSql(keys, shape.sql);
  if (shape.kind === "list") return `${typeSql(shape.item, keys, leafSql)}[]`;
  return `STRUCT(${[...shape.fields].map(([name, field]) => `${quoteName(name)} ${typeSql(field, [...keys, name], leafSql)}`).join(", ")})`;
}

/**
 * The paths at which a value may change a shape, given what `json_structure` says of it. An integer may also overflow
 * its type.
 */
export function misfits(shape: Shape | undefined, structure: unknown, keys: readonly string[] = []): Misfit[] {
  const here = [{ path: pathKey(keys), isUndecided: shape?.kind === "leaf" && shape.isUndecided }];
  if (shape === undefined) return here;
  if (structure === "NULL" && keys.length > 0) return [];
  if (shape.kind === "list") return Array.isArray(structure) ? misfits(shape.item, structure[0], keys) : here;
  if (shape.kind === "object") {
    if (typeof structure !== "object" || structure === null || Array.isArray(structure)) return here;
    return Object.entries(structure).flatMap(([key, field]) => misfits(shape.fields.get(key), field, [...keys, key]));
  }
  if (shape.isUndecided) return structure === "JSON" ? [] : here;
  const isInteger = structure === "BIGINT" || structure === "UBIGINT";
  return structure === shape.sql || (isInteger && /INT$|^DOUBLE$/.test(shape.sql)) ? [] : here;
}

interface Misfit {
  readonly path: string;
  readonly isUndecided: boolean;
}
