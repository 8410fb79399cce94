// What the SQL compiler needs from a database's driver. `sqlConnector` builds a connector from it.

import type { CallMemory } from "../../base/memory.js";
import type { FileItem, IcebergRead } from "../../plan/files.js";
import type { ColumnInfo } from "../../plan/table.js";
import type { Field, Type } from "../../plan/types.js";
import type { WantedTable } from "../../planner/support/wanted-tables.js";
import type { Access } from "../../transport/grants.js";
import type { ArrowPiece, HoldOptions, ResultOptions, Source, TableHandle, Unavailable } from "../connector.js";

/** A table together with the SQL that reads it. Plain data, so that it can go to a planning worker. */
export interface SqlTable extends TableHandle {
  /** What follows FROM, without an alias. It stands for the table as described: use it verbatim, and for one call. */
  readonly from: string;
  readonly columns: readonly SqlColumn[];
  /** The driver's ids for the stored data that `from` reads. They come back to the session with each statement. */
  readonly snapshots?: readonly string[] | undefined;
  /** Set if the table changed while it was being described. Two such descriptions may come from different moments. */
  readonly isUnsettled?: boolean | undefined;
}

export interface SqlColumn extends ColumnInfo {
  /** An expression over `from` whose value has exactly the storage type of `type`. Usually a quoted name. */
  readonly sql: string;
  /** The actual type of `sql`, if it is wider than any that a plan can name, or lacks the NULL that `type` allows. */
  readonly sqlType?: Type | undefined;
  readonly lookup?: Lookup | undefined;
  /** An upper bound on a decimal's digits before the point. Set it only if `from` pins the rows, as for a file. */
  readonly wholeDigits?: number | undefined;
}

/**
 * The SQL before and after a list of values that makes a condition which an index can serve. The condition must be true
 * wherever the column equals one of the values. It is added to reads that convert the column, since no index covers the
 * converted value.
 */
export interface Lookup {
  readonly before: string;
  readonly after: string;
  /** Whether to add it to every read, because the column's own `sql` is a conversion. */
  readonly always: boolean;
}

/** A database that runs the compiler's SQL. */
export interface SqlDatabase extends Omit<Source<SqlTable>, "session"> {
  session(signal: AbortSignal, access?: Access): Promise<SqlSession>;
}

/** One call's connection. The optional methods are those of a connector's session, and mean the same. */
export interface SqlSession {
  addInput?(name: string, arrowIpc: Uint8Array, memory?: CallMemory): Promise<void>;
  finishInputs?(): Promise<readonly SqlTable[]>;
  openFiles?(items: readonly FileItem[], schema: readonly Field[]): Promise<SqlTable | Unavailable>;
  openIceberg?(read: IcebergRead): Promise<SqlTable | Unavailable>;
  hold?(tables: readonly SqlTable[], options: HoldOptions): Promise<boolean>;
  blocksOthers?(): Promise<boolean>;
  /** Runs a statement that has no result, such as one that fills a temporary table. The rest is as in `Query`. */
  run(sql: string, snapshots?: readonly string[], needsStatistics?: boolean): Promise<void>;
  /** Streams a query as one Arrow IPC stream, pulling from the engine only as fast as pieces are taken. */
  query(query: Query): AsyncIterable<ArrowPiece>;
  /**
   * Runs reads and then at most one `write` against one snapshot, and commits when `work` resolves. Transactions run
   * one at a time, so `work` must not wait for a client: keep results in temporary tables, and stream them afterwards.
   *
   * `tables` describes that snapshot. If it is not the array that the SQL was compiled against, compile again: a
   * statement that reads an outdated description of a table fails with `unavailable`, and nothing is written.
   */
  transaction?<T>(work: (tables: readonly SqlTable[]) => Promise<T>, wanted?: readonly WantedTable[]): Promise<T>;
  /**
   * Applies a change, and counts the rows that it adds, removes or updates. Outside `transaction` it commits by itself.
   */
  write?(change: Change): Promise<number>;
  close(): Promise<void>;
}

/**
 * A change to the served tables. `rows` is SQL that names a temporary table with the columns c0…cN, each of a storage
 * type. A value that the table's column cannot hold exactly fails the change. Columns go by `SqlColumn.name`.
 */
export type Change = Insert | Delete | Update | CreateTable | CreateView | Drop;

export interface Insert {
  readonly kind: "insert";
  readonly table: SqlTable;
  /** The table's column for each of c0…cN. The others get their default, or NULL. */
  readonly columns: readonly string[];
  readonly rows: string;
}

/** Removes each row that has the very values of one of `rows` in `columns`, where NULL is NULL and 0 is not -0. */
export interface Delete extends Omit<Insert, "kind"> {
  readonly kind: "delete";
}

/** Its SQL is over the table's `SqlColumn.sql`, sees each row as it was, and may be evaluated more than once. */
export interface Update {
  readonly kind: "update";
  readonly table: SqlTable;
  readonly condition: string;
  readonly assignments: readonly { readonly column: string; readonly sql: string }[];
  /** As in `Query`. */
  readonly snapshots?: readonly string[] | undefined;
}

export interface CreateTable {
  readonly kind: "create";
  readonly name: readonly string[];
  readonly fields: readonly Field[];
  /** Undefined for an empty table. */
  readonly rows: string | undefined;
  /** `append` matches `fields` to the table's columns by name. */
  readonly ifExists: "error" | "replace" | "ignore" | "append";
  /** A constant in SQL for each field, or "NULL". */
  readonly defaults?: readonly string[] | undefined;
}

export interface CreateView {
  readonly kind: "create_view";
  readonly name: readonly string[];
  readonly fields: readonly Field[];
  /** One query, as in `Query.sql`. It outlives the call, so it may read served tables only. */
  readonly sql: string;
  /** As in `Query`. */
  readonly snapshots: readonly string[];
  readonly replace: boolean;
}

export interface Drop {
  readonly kind: "drop";
  readonly name: readonly string[];
  readonly object: "table" | "view";
  readonly ifExists: boolean;
}

export interface Query extends ResultOptions {
  /** Selects one column per field, each of its storage type. With no fields it selects one placeholder column. */
  readonly sql: string;
  /** The `snapshots` of the tables that the SQL may read. */
  readonly snapshots?: readonly string[] | undefined;
  /** Set only on SQL without an order of its own: threads may then deliver rows as they find them. */
  readonly anyOrder?: boolean | undefined;
  /** Set if the call has inputs, and the SQL has joins that an engine can order well only by their statistics. */
  readonly needsStatistics?: boolean | undefined;
}

/** The start of the text of an error that the compiler's SQL raises on purpose. A number follows. */
export const RAISED_ERROR_PREFIX = "ferry:raise:";

/** The SQL raised the compiler's error number `index`. The executor holds its path, cause and remedy. */
export class RaisedError extends Error {
  constructor(readonly index: number) {
    super(`${RAISED_ERROR_PREFIX}${index}`);
  }
}
