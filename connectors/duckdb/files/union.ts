import {
  isFloat,
  isInteger,
  mergeStatistics,
  type SqlColumn,
  type SqlTable,
  sameValues,
  type Type,
  withNullable,
} from "../../../lib/connector/index.js";
import { snapshotsOf } from "../catalog/snapshots.js";
import { storageType } from "../storage.js";
import { widened, widerType } from "./widen.js";

export interface PartColumn extends SqlColumn {
  /** It has a type and no value. Writers give such a column any type, as pandas gives it that of floats. */
  readonly withoutValues?: boolean;
}

/** The statistics of a column in a table that lacks it. */
const ABSENT = { nullShare: 1, width: 0 };

/**
 * The rows of all tables, with columns matched by name. A table that lacks a column gives NULL for it. `carried` are
 * further columns of every table's `from`, which keep their names.
 */
export function unionByName(tables: readonly SqlTable[], carried: readonly string[] = []): SqlTable {
  const [first, second] = tables;
  if (first && !second) return first;
  const keyLists = columnKeys(tables.map(({ columns }) => columns.map(({ name }) => name)));
  const byKey = tables.map(
    ({ columns }, t) => new Map<string | undefined, PartColumn>(columns.map((column, i) => [keyLists[t]?.[i], column])),
  );
  const keys = [...new Set(byKey.flatMap((columns) => [...columns.keys()]))];
  const statisticsOf = (key: string | undefined): SqlColumn["statistics"] =>
    mergeStatistics(
      tables.map(({ rows = 0 }, t) => ({
        rows,
        statistics: byKey[t]?.has(key) ? byKey[t].get(key)?.statistics : ABSENT,
      })),
    );
  const columns = keys.map((key, i) => ({
    ...merged(byKey.map((own) => own.get(key))),
    sql: `c${i}`,
    statistics: statisticsOf(key),
  }));
  const selects = tables.map(({ from }, t) => {
    const values = columns.map(({ type }, i) => {
      const own = byKey[t]?.get(keys[i]);
      if (type && own?.type && !own.onlyNulls && !own.withoutValues)
        return widened({ sql: own.sql, type: own.type }, type);
      return `NULL::${(type && storageType(type)) ?? "INTEGER"}`;
    });
    return `SELECT ${[...values, ...carried].join(", ") || "1"} FROM ${from}`;
  });
  const total = (count: (table: SqlTable) => number | undefined): number =>
    tables.reduce((sum, table) => sum + (count(table) ?? 0), 0);
  const [rows, bytes] = [total((table) => table.rows), total((table) => table.bytes)];
  const names = [...columns.map(({ sql }) => sql), ...carried].join(", ") || "placeholder";
  const from = `(FROM ${balancedUnion(selects)} AS parts(${names}))`;
  return { name: first?.name ?? [], from, columns, rows, bytes, snapshots: snapshotsOf(tables) };
}

/** A chain of a thousand unions is too deep for DuckDB. */
export function balancedUnion(selects: readonly string[]): string {
  if (selects.length === 1) return `(${selects[0]})`;
  const half = Math.ceil(selects.length / 2);
  return `(${balancedUnion(selects.slice(0, half))} UNION ALL ${balancedUnion(selects.slice(half))})`;
}

/**
 * For the names of each file, keys that are equal where two files have the same column. Case counts only among names
 * that one file has in two spellings, and a name that a file repeats goes by how many before it are the same.
 */
export function columnKeys(files: readonly (readonly string[])[]): string[][] {
  const twins = new Set(
    files.flatMap((names) => {
      const spellings = new Map(names.map((name) => [name.toLowerCase(), name]));
      return names.flatMap((name) => (spellings.get(name.toLowerCase()) === name ? [] : name.toLowerCase()));
    }),
  );
  return files.map((names) => {
    const keys = new Set<string>();
    for (const name of names) {
      let key = twins.has(name.toLowerCase()) ? name : name.toLowerCase();
      while (keys.has(key)) key += "\0";
      keys.add(key);
    }
    return [...keys];
  });
}

const isOneKind = (a: Type, b: Type): boolean => a.kind === b.kind || [a, b].every(isInteger) || [a, b].every(isFloat);

/** The versions whose types count. One without values may only widen the type of the others within its kind. */
function typedVersions(present: readonly PartColumn[]): PartColumn[] {
  const typed = present.filter(({ onlyNulls }) => !onlyNulls);
  const filled = typed.filter(({ withoutValues }) => !withoutValues);
  const models = filled.length > 0 ? filled : typed.slice(0, 1);
  const agrees = ({ type }: PartColumn): boolean =>
    models.every((model) => type && model.type && isOneKind(type, model.type) && widerType(type, model.type));
  return typed.filter((version) => !version.withoutValues || version === models[0] || agrees(version));
}

/** The column with a type for all its versions. If there is none, only the plans that read it are harmed. */
function merged(versions: readonly (PartColumn | undefined)[]): PartColumn {
  const present = versions.filter((column) => column !== undefined);
  const typed = typedVersions(present);
  const model = (typed.find(({ type }) => type === undefined) ?? typed[0] ?? present[0]) as PartColumn;
  let column = { ...model, withoutValues: present.every((own) => own.withoutValues || own.onlyNulls) };
  let { type } = column;
  if (type === undefined) return column;
  for (const other of typed) {
    const wider = widerType(type, other.type ?? type);
    if (wider === undefined) {
      const nativeType = `${column.nativeType} in some files and ${other.nativeType} in others`;
      return { name: column.name, sql: column.sql, type: undefined, nativeType };
    }
    if (!sameValues(wider, type)) {
      const isOthers = sameValues(wider, other.type ?? type);
      column = { ...column, nativeType: isOthers ? other.nativeType : (storageType(wider) ?? "") };
    }
    type = wider;
  }
  const nullable = typed.length < versions.length || typed.some((own) => own.type?.nullable);
  const digits = typed.reduce((most, { wholeDigits = Number.NaN }) => Math.max(most, wholeDigits), 0);
  return { ...column, type: withNullable(type, nullable), wholeDigits: Number.isNaN(digits) ? undefined : digits };
}
