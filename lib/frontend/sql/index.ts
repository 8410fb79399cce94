// SQL to Substrait, with PostgreSQL's meaning under the collation C.UTF-8. See docs/sql.md.

import { loadModule } from "libpg-query";
import type { EncodedPlan } from "../../gen/ferry/v1/executor_pb.js";
import { formatType } from "../../plan/type-text.js";
import type { Tables } from "../binder/tables.js";
import { declaredIn } from "../binder/user-functions.js";
import type { Scalar } from "../binder/values.js";
import { type ResultColumn, resultColumns, type WriteOptions, writeOutput } from "../binder/write.js";
import { bindSql } from "./bind.js";

export type { CatalogTable, Schema, Tables } from "../binder/tables.js";
export type { Scalar } from "../binder/values.js";
export type { ResultColumn, WriteOptions } from "../binder/write.js";
export { SqlError } from "./error.js";
export { MAX_QUERY_BYTES } from "./limits.js";

export interface DescribeOptions {
  /** A server's `getCapabilities().tables`, or schemas by table name. */
  readonly tables?: Tables | undefined;
  /** A server's `getCapabilities().extensions`, or the YAML of extensions, whose functions the query may call. */
  readonly extensions?: readonly string[] | undefined;
  /** The types of `$1`, `$2` and so on, in Substrait's syntax. A type that is left out is inferred from the query. */
  readonly parameterTypes?: readonly (string | undefined)[] | undefined;
}

export interface SqlOptions extends DescribeOptions, WriteOptions {
  /** The values of `$1`, `$2` and so on. Each is read as a value of its parameter's type, and is never SQL. */
  readonly parameters?: readonly Scalar[] | undefined;
}

/** What a prepared statement tells its client. Types are in Substrait's syntax, and hold for all parameter values. */
export interface SqlDescription {
  readonly columns: readonly ResultColumn[];
  readonly parameterTypes: readonly string[];
}

/** The plan of one statement, ready to send. One that cannot have PostgreSQL's meaning is a `SqlError`. */
export async function sqlToPlan(sql: string, options: SqlOptions = {}): Promise<EncodedPlan> {
  await loadModule();
  const { output } = bindSql(sql, {
    ...options,
    declared: await declaredIn(options.extensions),
    parameters: options.parameters ?? [],
  });
  return writeOutput(output, options);
}

/** Checks a query, and gives the types of its result and its parameters. It needs no values. */
export async function describeSql(sql: string, options: DescribeOptions = {}): Promise<SqlDescription> {
  await loadModule();
  const { output, parameterTypes } = bindSql(sql, {
    ...options,
    declared: await declaredIn(options.extensions),
    parameters: undefined,
  });
  return { columns: resultColumns(output), parameterTypes: parameterTypes.map((type) => formatType(type)) };
}
