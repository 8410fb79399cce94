import {
  FerryError,
  innerTypes,
  type SqlColumn,
  type Type,
  valueWidth,
  withNullable,
} from "../../../lib/connector/index.js";
import type { Connection } from "../connection.js";
import { conversionOf, enumTraits, type Traits } from "../native-types.js";
import { quoteName, quoteText } from "../quote.js";
import type { DataFile } from "./datasets.js";

/** DuckDB takes every path as a pattern. This one matches the path alone. */
export const literalPattern = (path: string): string => path.replace(/[*?[]/g, "[$&]");

export const fileList = (files: readonly Pick<DataFile, "path">[]): string =>
  `[${files.map(({ path }) => quoteText(literalPattern(path))).join(", ")}]`;

/** A dataset that cannot be served as it stands. The catalog adds which dataset it is. */
export const unreadable = (problem: string, remedy: string): FerryError =>
  new FerryError({ code: "failed_precondition", problem, remedy });

/** The columns of `from` under DuckDB's names for them, all nullable. */
export async function describeColumns(connection: Connection, from: string, traits: Traits = {}): Promise<SqlColumn[]> {
  const described = await connection.rows<{ column_name: string; column_type: string }>(
    `DESCRIBE SELECT * FROM ${from}`,
  );
  const types = await connection.columnTypes(`SELECT * FROM ${from}`);
  return described.map(({ column_name: name, column_type: nativeType }, i) => {
    const conversion = types[i] && conversionOf(types[i], traits);
    const column = {
      name,
      nativeType,
      type: conversion?.type,
      sql: conversion?.convert?.(quoteName(name)) ?? quoteName(name),
      ...enumTraits(types[i]),
    };
    return nativeType === '"NULL"' ? { ...column, onlyNulls: true } : column;
  });
}

export const required = (column: SqlColumn): SqlColumn => ({
  ...column,
  type: column.type && withNullable(column.type, false),
});

const GUESSED_TEXT_BYTES = 24;
const GUESSED_LIST_LENGTH = 4;

/** About what a value takes in Arrow, where the dataset does not tell. */
function guessedWidth(type: Type | undefined): number {
  if (type === undefined) return 0;
  if (valueWidth(type) > 0) return type.kind === "decimal" ? 16 : valueWidth(type);
  const inner = innerTypes(type).reduce((sum, child) => sum + guessedWidth(child), 0);
  if (type.kind === "struct") return inner;
  return 4 + (inner > 0 ? inner * GUESSED_LIST_LENGTH : GUESSED_TEXT_BYTES);
}

const widthOf = ({ type, statistics }: SqlColumn): number =>
  statistics?.width === undefined ? guessedWidth(type) : 4 + statistics.width;

/** The files of a table that is stored as text show whether its values are longer than the guess. */
export const guessedTextBytes = (columns: readonly SqlColumn[], rows: number, files: readonly DataFile[]): number =>
  Math.max(
    guessedBytes(columns, rows),
    files.reduce((sum, { size }) => sum + size, 0),
  );

export const guessedBytes = (columns: readonly SqlColumn[], rows: number): number =>
  Math.round(rows * columns.reduce((sum, column) => sum + widthOf(column), 0));
