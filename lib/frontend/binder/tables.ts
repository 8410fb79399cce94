import { FerryError, quoted } from "../../base/error.js";
import type { Column, Expr } from "../../plan/expr.js";
import { matchName, withFieldNames } from "../../plan/names.js";
import { opaqueName } from "../../plan/opaque.js";
import type { Output } from "../../plan/rel.js";
import type { SqlTraits } from "../../plan/table.js";
import { parseType } from "../../plan/type-text.js";
import { simpleType, type Type } from "../../plan/types.js";
import { convert, withoutTrailingSpaces } from "./coercion.js";
import { enumType } from "./enums.js";
import { mistake, unknownName } from "./mistakes.js";
import { actingAsJsonb } from "./opaque-types.js";
import { newColumn, reference } from "./operand.js";
import { withRecordFields } from "./records.js";
import { ORIGIN, project } from "./relations.js";
import { isChar, isCollation, withCollation, withVariant } from "./text-traits.js";
import { loose, withNativeName } from "./types.js";
import { overReadable } from "./unreadable.js";

/** A table's columns: each name with its type in Substrait's syntax, such as `decimal?<12,2>`. */
export type Schema = Readonly<Record<string, string>>;

/** A table of a server's `getCapabilities().tables`, or of an executor's own catalog. */
export interface CatalogTable {
  readonly name: readonly string[];
  readonly columns: readonly (SqlTraits & {
    readonly name: string;
    readonly type: string | Type | undefined;
    readonly exactType?: string | Type | undefined;
    /** The names of the fields of the structs in `type`, depth first. */
    readonly fieldNames?: readonly string[] | undefined;
    readonly nativeType?: string | undefined;
    readonly onlyNulls?: boolean | undefined;
    readonly problem?: string | undefined;
    readonly remedy?: string | undefined;
  })[];
  readonly sourceId?: string | undefined;
  readonly problem?: string | { readonly problem: string; readonly remedy?: string } | undefined;
  readonly remedy?: string | undefined;
  /** Whether only its name is known, and these two hints. */
  readonly undescribed?: boolean | undefined;
  readonly hasPrimaryKey?: boolean | undefined;
  readonly mayHaveEnum?: boolean | undefined;
  readonly writable?: boolean | undefined;
  /** Whether whoever finishes the residual has a table of the same name. */
  readonly hidesAnother?: boolean | undefined;
}

type CatalogColumn = CatalogTable["columns"][number];

export type Tables = readonly CatalogTable[] | Readonly<Record<string, Schema>>;

export const catalogOf = (tables: Tables): readonly CatalogTable[] =>
  Array.isArray(tables)
    ? tables
    : Object.entries(tables as Record<string, Schema>).map(([name, schema]) => ({
        name: name.split("."),
        columns: Object.entries(schema).map(([name, type]) => ({ name, type })),
      }));

const bareName = ({ name }: CatalogTable): string => name.join(".");
const spellings = (table: CatalogTable): string[] =>
  table.sourceId ? [bareName(table), `${table.sourceId}.${bareName(table)}`] : [bareName(table)];

export const fullName = (table: CatalogTable): string => spellings(table).at(-1) as string;

export function tablesNamed(name: string, tables: readonly CatalogTable[]): readonly CatalogTable[] {
  const direct = matchName(name, tables, spellings);
  return direct.length > 0 ? direct : matchName(name.replace(/^public\./, ""), tables, spellings);
}

/** The tables whose names end in this one. */
export const tablesInSchemas = (name: string, tables: readonly CatalogTable[]): readonly CatalogTable[] =>
  matchName(name, tables, (table) => table.name.slice(-1));

/** Throws unless they are all one table. */
export function checkUnambiguous(name: string, matches: readonly CatalogTable[]): void {
  const full = [...new Set(matches.map((match) => quoted(fullName(match))))];
  if (full.length > 1) throw mistake(`the table name ${quoted(name)} is ambiguous`, `name it as ${full.join(" or ")}`);
}

/** `others` are further names to suggest for a typo. */
export function findTable(name: string, tables: readonly CatalogTable[], others: readonly string[] = []): CatalogTable {
  const matches = tablesNamed(name, tables);
  const [table] = matches;
  if (table === undefined) {
    const longer = tablesInSchemas(name, tables).map(bareName);
    if (longer.length > 0) throw unknownName("table", name, longer, "write it with its schema");
    const remedy = tables.length === 0 ? "there are no tables: give some, as with --data or --server" : undefined;
    throw unknownName("table", name, [...tables.map(bareName), ...others], remedy);
  }
  checkUnambiguous(name, matches);
  return table;
}

export function checkUsable(table: CatalogTable, name: string): CatalogTable {
  if (table.problem) {
    const { problem: cause, remedy } =
      typeof table.problem === "string" ? { ...table, problem: table.problem } : table.problem;
    const problem = `the table ${quoted(name)} cannot be read: ${cause}`;
    throw new FerryError({ code: "failed_precondition", problem, remedy: remedy || "repair the table at its source" });
  }
  return table;
}

const UNKNOWN: Type = { kind: "unknown", nullable: true };

/** Applies a column's `behavesAs`. An unknown value, as from a later release, makes the column unreadable. */
function behavingAs(type: Type, { behavesAs: kind, enumName: name = "", enumLabels: labels = [] }: SqlTraits): Type {
  if (!kind) return type;
  if (kind === "numeric") return loose(type, true);
  if (kind === "enum") return withVariant(type, { kind, name, labels });
  return kind === "citext" || kind === "varchar" || kind === "char" ? withVariant(type, { kind }) : UNKNOWN;
}

/** The type with what the source tells of its values, or of its elements. */
function withTraits(type: Type, column: CatalogColumn): Type {
  if (type.kind === "list") {
    const element = withTraits(type.element, column);
    return element.kind === "unknown" ? element : { ...type, element };
  }
  const { behavesAs, nativeType, collation } = column;
  const opaque = opaqueName(type);
  if (opaque === "record" || opaque === "other") {
    const fields = (column.recordFields ?? []).map(({ name, type }) => ({ name, type: parseType(type) }));
    return withRecordFields(withNativeName(type, nativeType?.replace(/\[\]$/, "")), fields);
  }
  if (opaque) return opaque === "json" && behavesAs !== "json" ? actingAsJsonb(type) : type;
  const own = behavingAs(type, column);
  if (!collation) return own;
  return isCollation(collation) ? withCollation(own, collation) : UNKNOWN;
}

export function columnType(column: CatalogColumn): Type {
  const { nativeType, onlyNulls, problem, remedy } = column;
  if (problem) return { kind: "unknown", nativeType, problem, remedy, nullable: true };
  const given = column.exactType || column.type;
  if (!given) return onlyNulls ? simpleType("string", true) : { kind: "unknown", nativeType, nullable: true };
  return withTraits(typeof given === "string" ? withFieldNames(parseType(given), column.fieldNames) : given, column);
}

/** For a plan that another engine will run, which has none of Ferry's types. */
export const withoutExactTypes = (table: CatalogTable): CatalogTable => ({
  ...table,
  columns: table.columns.map((column) => ({ ...column, exactType: undefined })),
});

/** The enums of this name that some table has. */
export const enumTypes = (name: string, tables: readonly CatalogTable[]): Type[] =>
  tables.flatMap(({ columns }) =>
    columns.flatMap(({ enumName, enumLabels: labels = [] }) =>
      enumName === name ? enumType({ kind: "enum", name, labels }) : [],
    ),
  );

/** Inside a query a char(n) has no padding, whether its source gives it any or not. */
function storedValue(column: Column): Expr {
  const { type } = column;
  if (!isChar(type) || !("length" in type)) return reference(column);
  return convert(withoutTrailingSpaces(reference(column)), {
    kind: "fixed_char",
    length: type.length,
    nullable: false,
  });
}

/** A table's name in a plan. It has the source's id if `name` does. */
export function writtenName(table: CatalogTable, name: string): readonly string[] {
  const isQualified = table.sourceId && name.toLowerCase() === spellings(table)[1]?.toLowerCase();
  return isQualified ? [table.sourceId as string, ...table.name] : table.name;
}

export interface StoredRows extends Output {
  /** The positions of the primary key's columns. Empty if the table has none. */
  readonly primaryKey: readonly number[];
}

/** Reads the table of this dotted name. */
export function readTable(name: string, tables: readonly CatalogTable[], others: readonly string[] = []): StoredRows {
  const table = checkUsable(findTable(name, tables, others), name);
  const all = table.columns.map((column) => newColumn(columnType(column), column.name));
  const rows = overReadable(all, (schema) =>
    project(
      { kind: "read", ...ORIGIN, table: writtenName(table, name), schema, output: schema, order: [] },
      schema.map((column) => ({ name: column.name, expr: storedValue(column) })),
    ),
  );
  return { ...rows, primaryKey: table.columns.flatMap(({ keyPosition }, i) => (keyPosition ? i : [])) };
}
