import { quoted } from "../../../../../lib/plan/error.js";
import { flattenNames } from "../../../../../lib/plan/names.js";
import { formatType } from "../../../../../lib/plan/type-text.js";
import { sameValues, type Type, withNullable } from "../../../../../lib/plan/types.js";
import type { EngineColumn, EngineTable } from "../../engine.js";
import { unreadable } from "../catalog/describe.js";
import { storageType } from "../storage.js";

/** The rows of all tables, with columns matched by name. A table that lacks a column gives NULL for it. */
export function unionByName(tables: readonly EngineTable[]): EngineTable {
  const [first, second] = tables;
  if (first && !second) return first;
  const byKey = tables.map(({ columns }) => keyed(columns));
  const keys = [...new Set(byKey.flatMap((columns) => [...columns.keys()]))];
  const columns = keys.map((key, i) => ({ ...merged(byKey.map((own) => own.get(key))), sql: `c${i}` }));
  const selects = tables.map(({ from }, t) => {
    const values = columns.map(({ type, sql }, i) => {
      const own = byKey[t]?.get(keys[i] ?? "");
      return `${type && own && !own.onlyNulls ? own.sql : `NULL::${(type && storageType(type)) ?? "INTEGER"}`} AS ${sql}`;
    });
    return `SELECT ${values.join(", ") || "1"} FROM ${from}`;
  });
  const total = (count: (table: EngineTable) => number | undefined): number =>
    tables.reduce((sum, table) => sum + (count(table) ?? 0), 0);
  const [rows, bytes] = [total((table) => table.rows), total((table) => table.bytes)];
  return { name: first?.name ?? [], from: balanced(selects), columns, rows, bytes };
}

/** A chain of a thousand unions is too deep for DuckDB. */
function balanced(selects: readonly string[]): string {
  if (selects.length === 1) return `(${selects[0]})`;
  const half = Math.ceil(selects.length / 2);
  return `(${balanced(selects.slice(0, half))} UNION ALL ${balanced(selects.slice(half))})`;
}

/** Columns by their name, whatever its case, and by how many before them have it. */
function keyed(columns: readonly EngineColumn[]): Map<string, EngineColumn> {
  const found = new Map<string, EngineColumn>();
  for (const column of columns) {
    let key = column.name.toLowerCase();
    while (found.has(key)) key += "\0";
    found.set(key, column);
  }
  return found;
}

function merged(versions: readonly (EngineColumn | undefined)[]): EngineColumn {
  const present = versions.filter((column) => column !== undefined);
  const typed = present.filter(({ onlyNulls }) => !onlyNulls);
  const column = (typed.find(({ type }) => type === undefined) ?? typed[0] ?? present[0]) as EngineColumn;
  const { type } = column;
  if (type === undefined) return column;
  const types = typed.flatMap((other) => other.type ?? []);
  const other = types.find((own) => !sameValues(own, type) || innerNames(own) !== innerNames(type));
  if (other) {
    const [here, there] = [type, other].map((own) => formatType(withNullable(own, false)));
    const difference =
      here === there ? "has other fields in some files" : `is ${here} in some files and ${there} in others`;
    throw unreadable(`column ${quoted(column.name)} ${difference}`, "write all files with the same types");
  }
  const nullable = types.length < versions.length || types.some((own) => own.nullable);
  const digits = typed.reduce((most, { wholeDigits = Number.NaN }) => Math.max(most, wholeDigits), 0);
  return {
    ...column,
    type: withNullable(loosened(type), nullable),
    wholeDigits: Number.isNaN(digits) ? undefined : digits,
  };
}

const innerNames = (type: Type): string => JSON.stringify(flattenNames([{ name: "", type }]));

/** One file's word that no item or field is NULL does not hold for the next. */
function loosened(type: Type): Type {
  const inner = (part: Type): Type => withNullable(loosened(part), true);
  if (type.kind === "list") return { ...type, element: inner(type.element) };
  if (type.kind === "map") return { ...type, key: loosened(type.key), value: inner(type.value) };
  return type.kind === "struct" ? { ...type, fields: type.fields.map(inner) } : type;
}
