// What an executor needs from a kind of source. It sees tables and programs only as opaque plain data.

import type { Context } from "@opentelemetry/api";
import type { FerryError } from "../base/error.js";
import type { CallMemory } from "../base/memory.js";
import type { Dialect } from "../capabilities/dialect.js";
import type { Extension } from "../functions/extensions/extension.js";
import type { Column, Expr } from "../plan/expr.js";
import type { FileItem, IcebergRead } from "../plan/files.js";
import type { TableInfo } from "../plan/table.js";
import type { Field } from "../plan/types.js";
import type { Cut } from "../planner/split/split.js";
import type { Site } from "../planner/support/site.js";
import type { WantedTable } from "../planner/support/wanted-tables.js";
import type { Settings } from "../server/config/settings.js";
import type { Access } from "../transport/grants.js";

/** A connector adds the fields by which it finds the table again. It must stay plain data, for planning workers. */
export interface TableHandle extends TableInfo {
  /** For a view that a plan made: the dotted names of the tables behind it, through any other such views. */
  readonly madeFrom?: readonly string[] | undefined;
  /** For one of which only the name is listed. SQL's catalog describes no other table to find keys and enums. */
  readonly hasPrimaryKey?: boolean | undefined;
  readonly mayHaveEnum?: boolean | undefined;
}

export interface Connector<Handle extends TableHandle = TableHandle, Program = unknown, Config = unknown> {
  readonly name: string;
  /** A module whose default export is this connector. Planning workers import it, so it should load no driver. */
  readonly module: URL;
  /** Each becomes a flag, a variable and a config key of `ferry executor`, and an option of `createExecutor`. */
  readonly settings: Settings;
  /** All that `compile` can render, and nothing else. */
  capabilities(options: ConnectorOptions<Config>): Dialect;
  /** A program for each cut, in their order. It is pure and gives plain data, since it may be cached or run in a worker. */
  compile(cuts: readonly Cut[], site: Site<Handle>, options: CompileOptions): Program[];
  open(options: ConnectorOptions<Config>): Promise<Source<Handle, Program>>;
}

export interface ConnectorOptions<Config> {
  /** The values of the connector's settings, by name. */
  readonly config: Config;
  /** Whether plans may change tables. A connector that cannot do that advertises no write, and is then refused. */
  readonly writable: boolean;
  /** The users' own types and functions. */
  readonly extensions: readonly Extension[];
  /** The executor's `--profile`, for a source whose abilities only that can tell. */
  readonly profile?: Dialect | undefined;
}

export interface CompileOptions {
  /** Whether the cuts are the plan's results, whose rows must come in their relation's `order`. */
  readonly ordered: boolean;
  readonly extensions: readonly Extension[];
  /** A column with an id that the plan does not use, for a rewrite. */
  readonly newColumn: (expr: Expr) => Column;
}

/** An open database, folder or service. */
export interface Source<Handle extends TableHandle = TableHandle, Program = unknown> {
  /** Such as "duckdb 2.0.0". */
  readonly software: string;
  /** For a source that must be asked what it runs. Advertised as it is, in place of `capabilities` and the profile. */
  readonly capabilities?: Dialect | undefined;
  /** How many sessions can run at once, if that is limited. The server then queues the rest. */
  readonly maxSessions?: number | undefined;
  /** The served tables as they are now. Return the same array until something changes: plans are cached by it. */
  tables(): Promise<readonly Handle[]>;
  /** For a source with many tables. A call then asks for those that it names, and only a listing of all uses `tables`. */
  readonly lookup?: TableLookup<Handle> | undefined;
  /**
   * Fails with a `FerryError` unless the database answers. A server asks every few seconds, so it must be cheap and not
   * wait behind running calls. Without it, `lookup.reach` or `tables` is asked.
   */
  check?(signal: AbortSignal): Promise<void>;
  /**
   * Starts one call. When `signal` aborts, running work is interrupted and fails with the signal's reason. `access`
   * bounds what the session finds by name itself: files, and the tables that it creates or drops.
   */
  session(signal: AbortSignal, access?: Access): Promise<Session<Handle, Program>>;
  close(): Promise<void>;
}

export interface TableLookup<Handle extends TableHandle = TableHandle> {
  /** Fails until the source has answered once. The executor is not ready before that. */
  reach?(): Promise<void>;
  /**
   * The tables, as they are now, whose dotted name is one of these, ignoring case. Return the same object for a table
   * until it changes: plans are cached by it.
   */
  find(wanted: readonly WantedTable[], options?: FindOptions): Promise<readonly Handle[]>;
  /** The names of all tables, none of which needs describing for this. */
  names(purpose: NamesPurpose): Promise<readonly TableName[]>;
}

export interface FindOptions {
  /** Aborts when the call ends. Until then its programs may read the tables as they were found. */
  readonly signal?: AbortSignal | undefined;
  /** Tables that it does not see may be left out. The executor hides them in any case. */
  readonly access?: Access | undefined;
}

export type TableName = Pick<TableHandle, "name" | "madeFrom" | "hasPrimaryKey" | "mayHaveEnum">;

/** A listing is as of now. A hint, which suggests a name for a wrong one, may come from what was seen a while ago. */
export type NamesPurpose = "listing" | "hint";

/** One call's use of a source. Its programs run one after the other. */
export interface Session<Handle extends TableHandle = TableHandle, Program = unknown> {
  /** Streams a program's rows as one Arrow IPC stream, and reads them only as fast as pieces are taken. */
  execute(program: Program, result: ResultOptions): AsyncIterable<ArrowPiece>;
  close(): Promise<void>;
  /**
   * Told of the tables that the call's programs read, before the first runs. Until the session closes, keeps them as
   * they are described, and shows every program one state of them. False if one has changed already: the call is then
   * planned again, and asks again. A call that writes gets its state from `writes.transaction` instead.
   */
  hold?(tables: readonly Handle[], options: HoldOptions): Promise<boolean>;
  /**
   * For a source that may refuse what it advertises. Tries the call's programs before anything is sent to the caller,
   * and gives the error of the first that is refused. The call is then planned again, with plainer fragments.
   */
  begin?(runs: readonly ProgramRun<Program>[]): Promise<FerryError | undefined>;
  /** Whether anyone waits for what `hold` took. Asked while the call's reader is slow, and the call is ended if so. */
  blocksOthers?(): Promise<boolean>;
  /** Without this, whatever reads an input of the call is handed back. */
  readonly inputs?: SessionInputs<Handle> | undefined;
  /** Without this, `local_files` reads are handed back. */
  readonly files?: SessionFiles<Handle> | undefined;
  readonly writes?: SessionWrites<Handle, Program> | undefined;
}

/** The arguments that `execute` is going to get. */
export interface ProgramRun<Program> {
  readonly program: Program;
  readonly result: ResultOptions;
}

export interface HoldOptions {
  /** How many programs will run. A source whose statements each see one state needs a transaction only for several. */
  readonly programs: number;
}

/** The tables that come with a call. Other sessions do not see them, and they are gone after `close`. */
export interface SessionInputs<Handle> {
  /**
   * Takes the next piece of an input's Arrow IPC stream. Pieces may be cut anywhere, and names may interleave.
   * What is kept of them in memory, outside the engine's own limit, is first taken from `memory`.
   */
  add(name: string, arrowIpc: Uint8Array, memory?: CallMemory): Promise<void>;
  /** Checks that every input is whole, and describes each as a table named `[name]`. */
  finish(): Promise<readonly Handle[]>;
}

export interface SessionFiles<Handle> {
  /**
   * The rows of all items as one table. Parquet and Arrow files give their own columns; text gives those of `schema`,
   * by position. Files that are not served are `unavailable`, and served ones that cannot be read give a `problem`.
   */
  open(items: readonly FileItem[], schema: readonly Field[]): Promise<Handle | Unavailable>;
  /** The same for an `iceberg_table` read. Without this, those are handed back. */
  readonly openIceberg?: ((read: IcebergRead) => Promise<Handle | Unavailable>) | undefined;
}

export interface SessionWrites<Handle, Program> {
  /**
   * Runs `work` against one state, and commits when it resolves. Transactions take turns, so `work` never waits for a
   * client. `tables` is that state. If it is not the array that the plan was compiled against, it is compiled again.
   * A source with `lookup` is told which tables are `wanted`, and need give only those.
   */
  transaction<T>(work: (tables: readonly Handle[]) => Promise<T>, wanted?: readonly WantedTable[]): Promise<T>;
  /** Computes and keeps the results of all programs, and then makes the one change among them. */
  apply(programs: readonly Program[]): Promise<Applied<Program>>;
}

export interface Applied<Program> {
  /** The rows that were added, removed or updated. */
  readonly rows: number;
  /** One for each program, which reads the result that was kept. They run after the commit. */
  readonly results: readonly Program[];
}

export interface Unavailable {
  /** Why, as one lower-case sentence without a full stop. It tells nothing about files that are not served. */
  readonly unavailable: string;
}

export interface ResultOptions {
  /** The result's columns, which the Arrow stream must have exactly. */
  readonly fields: readonly Field[];
  /** No piece is larger. A single row that would be is refused. */
  readonly maxPieceBytes: number;
  /** For a source that carries a trace on. */
  readonly traceContext?: Context;
  /** When the session's signal will abort, in milliseconds since 1970, for a source that takes a deadline. */
  readonly deadline?: number | undefined;
}

/** Whole IPC messages: the schema, a record batch, or the end marker, or several of them in a row. */
export interface ArrowPiece {
  readonly ipc: Uint8Array;
  readonly rows: number;
}
