// SQL to Substrait as a server's planning task: inline for an ordinary query, and in a worker for a long, deep or big one.

import { loadModule } from "libpg-query";
import { FerryError } from "../../base/error.js";
import { UTC } from "../../base/time-zone.js";
import type { Rel } from "../../plan/rel.js";
import type { Field, Type } from "../../plan/types.js";
import { NeedsLargerStack } from "../../substrait/codec/budget.js";
import type { PlanningTask } from "../../workers/planning.js";
import type { CatalogTable } from "../binder/tables.js";
import { relSize, writeOutput } from "../binder/write.js";
import { type BindOptions, bindSql } from "./bind.js";
import { checkConstantBytes, constantBytes, lengthOf } from "./constant-bytes.js";
import { INLINE_LENGTH, MAX_QUERY_BYTES } from "./limits.js";
import type { SettingChange } from "./session.js";

export interface SqlJob
  extends Pick<
    BindOptions,
    "parameters" | "parameterTypes" | "parameterTypeNames" | "declared" | "session" | "searchesSchemas" | "unwraps"
  > {
  readonly sql: string;
  readonly tables: readonly CatalogTable[];
}

export interface PlannedSql {
  /** Binary, in the newest release, which it states. */
  readonly plan: Uint8Array;
  readonly parameterTypes: readonly Type[];
  /** With what the binder knows beyond Substrait's types. */
  readonly columns: readonly Field[];
  readonly settingChanges: readonly SettingChange[];
  /** Whether it is valid only in its session, as that is now. */
  readonly usesSession: boolean;
}

/** A short query can have a huge plan, as where each WITH query is inlined twice in the next. */
const INLINE_NODES = 5000;
const COLUMN_BYTES = 256;
const INLINE_CONSTANT_BYTES = 256 * 1024;

/** Checks each query as it is bound, and stops one whose plan is too large for this thread. */
function sizeGuard(isInline: boolean): (rel: Rel) => void {
  return (rel) => {
    if (isInline && (relSize(rel) > INLINE_NODES || constantBytes(rel) > INLINE_CONSTANT_BYTES))
      throw new NeedsLargerStack();
    checkConstantBytes(constantBytes(rel));
  };
}

/** The total size of the parameter values, each counted once per use. */
const bytesPlacedIn = (sql: string, values: readonly unknown[]): number =>
  [...sql.matchAll(/\$(\d+)/g)].reduce((bytes, [, number]) => bytes + lengthOf(values[Number(number) - 1]), 0);

export function planSql({ sql, ...options }: SqlJob, stackDepth?: number): PlannedSql {
  // A query over the size limit is rejected at once, so it needs no check for which thread it runs on.
  const isInline = stackDepth !== undefined && Buffer.byteLength(sql) <= MAX_QUERY_BYTES;
  const placedBytes =
    options.parameters && Buffer.byteLength(sql) <= MAX_QUERY_BYTES ? bytesPlacedIn(sql, options.parameters) : 0;
  checkConstantBytes(placedBytes);
  if (isInline && (sql.length > INLINE_LENGTH || placedBytes > INLINE_CONSTANT_BYTES)) throw new NeedsLargerStack();
  try {
    const { output, parameterTypes, session } = bindSql(sql, { ...options, onQuery: sizeGuard(isInline) });
    return {
      plan: writeOutput(output).encoding.value as Uint8Array,
      parameterTypes,
      columns: output.columns,
      settingChanges: session.changes,
      usesSession: session.isUsed,
    };
  } catch (error) {
    // What is too deep for this stack may fit the worker's.
    throw isInline && error instanceof FerryError && error.code === "resource_exhausted"
      ? new NeedsLargerStack()
      : error;
  }
}

const SQL_PLANNING: PlanningTask<SqlJob, PlannedSql> = {
  module: "lib/frontend/sql/planning-in-worker.js",
  run: planSql,
  reuse: {
    // The cache key has the tables that this caller sees. Queries with parameters are not cached, since values rarely
    // repeat.
    circumstances: ({
      tables,
      parameters,
      declared = [],
      parameterTypeNames = [],
      session,
      searchesSchemas,
      unwraps,
    }) =>
      parameters
        ? undefined
        : {
            shared: [...declared],
            values: [
              tables.map(({ sourceId, name, columns, problem }) => [sourceId, name, columns, problem]),
              parameterTypeNames.join(),
              session?.zone ?? UTC,
              searchesSchemas ?? false,
              unwraps ?? false,
            ],
          },
    bytesOf: ({ plan, columns, usesSession }) =>
      usesSession ? undefined : plan.length + COLUMN_BYTES * columns.length,
    renew: (planned) => planned,
  },
};

export async function loadSqlPlanning(): Promise<PlanningTask<SqlJob, PlannedSql>> {
  await loadModule();
  return SQL_PLANNING;
}
