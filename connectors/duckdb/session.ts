import {
  Access,
  type ArrowPiece,
  bug,
  type CallMemory,
  type Change,
  FerryError,
  type Field,
  type FileItem,
  fillScans,
  type HoldOptions,
  type IcebergRead,
  type Query,
  type SqlSession,
  type SqlTable,
  stagedTable,
  type Unavailable,
  type Update,
  type WantedTable,
} from "../../lib/connector/index.js";
import type { FileCatalog } from "./catalog/catalog.js";
import type { Dataset, Root } from "./catalog/datasets.js";
import { Connection } from "./connection.js";
import { Cursor } from "./cursor.js";
import { isFileError, nativeError } from "./errors.js";
import { LocalFiles } from "./files/local-files.js";
import type { DirectReadContext } from "./formats/iceberg/direct-read.js";
import { LakeScans } from "./formats/lake/lake-table.js";
import type { LakeStorage } from "./formats/lake/storage.js";
import { holdTables } from "./hold.js";
import { type InputScan, Inputs, type InputsOptions } from "./inputs/inputs.js";
import type { NativeDatabase } from "./native/database.js";
import { Reads } from "./reads.js";
import type { Location } from "./remote/locations.js";
import { snapshotsIn, type WriteContext } from "./write/changes.js";
import { Transaction } from "./write/transaction.js";

interface SessionOptions {
  readonly signal: AbortSignal;
  /** Turns an error of DuckDB's into one for the caller. */
  readonly explain: (error: unknown) => Promise<Error>;
  readonly onClose: () => void;
  /** What is served. Without it the session has only its inputs. */
  readonly data?: InputsOptions & {
    readonly catalog: FileCatalog;
    readonly roots: readonly Root[];
    readonly locations: readonly Location[];
    readonly storage: LakeStorage;
    readonly writable: boolean;
  };
  readonly access?: Access | undefined;
}

/** Shared, since every call needs it and capturing a stack trace is slow. */
const CLOSED = new FerryError({ code: "unavailable", problem: "the engine's session was closed", remedy: "try again" });

const readOnly = (): FerryError =>
  new FerryError({
    code: "failed_precondition",
    problem: "this executor is read-only",
    remedy: "start it with --writable",
  });

export class DuckDbSession implements SqlSession {
  readonly #connection: Connection;
  readonly #explain: SessionOptions["explain"];
  readonly #files: LocalFiles;
  readonly #reach: DirectReadContext | undefined;
  readonly #catalog: FileCatalog | undefined;
  readonly #reads: Reads | undefined;
  readonly #writing: WriteContext | undefined;
  #transaction: Transaction | undefined;
  readonly #stop: AbortController;
  readonly #onClose: () => void;
  readonly #inputs: Inputs;
  readonly #scans: LakeScans;
  #cursor: Cursor | undefined;
  /** The connection does one thing at a time, in the order asked. */
  #last: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  private constructor(connection: Connection, stop: AbortController, options: SessionOptions) {
    const { explain, onClose, data, access = new Access(undefined, "") } = options;
    const { roots = [], maxDecompressedBytes } = data ?? {};
    this.#connection = connection;
    this.#stop = stop;
    this.#explain = explain;
    this.#onClose = onClose;
    this.#inputs = new Inputs(connection, data ?? {});
    this.#scans = new LakeScans(connection);
    this.#files = new LocalFiles(connection, { roots, access, maxDecompressedBytes });
    if (data === undefined) return;
    this.#catalog = data.catalog;
    this.#reach = { ...data, access, signal: stop.signal };
    this.#reads = new Reads(data.catalog, this.#files.described);
    if (data.writable) this.#writing = { ...data, connection, access, reads: this.#reads };
  }

  static async open(database: NativeDatabase, options: SessionOptions): Promise<DuckDbSession> {
    const { signal } = options;
    signal.throwIfAborted();
    const stop = new AbortController();
    const connection = await Connection.open(database, stop.signal);
    const abort = (): void => stop.abort(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    const onClose = (): void => {
      signal.removeEventListener("abort", abort);
      options.onClose();
    };
    return new DuckDbSession(connection, stop, { ...options, onClose });
  }

  addInput(name: string, arrowIpc: Uint8Array, memory?: CallMemory): Promise<void> {
    return this.#inTurn([], () => this.#inputs.add(name, arrowIpc, memory));
  }

  finishInputs(): Promise<readonly SqlTable[]> {
    return this.#inTurn([], () => this.#inputs.finish());
  }

  openFiles(items: readonly FileItem[], schema: readonly Field[]): Promise<SqlTable | Unavailable> {
    return this.#inTurn([], () => this.#files.open(items, schema));
  }

  openIceberg(read: IcebergRead): Promise<SqlTable | Unavailable> {
    return this.#inTurn([], async () => {
      if (this.#reach === undefined) return { unavailable: "this executor serves no files" };
      const { openDirectRead } = await import("./formats/iceberg/direct-read.js");
      return openDirectRead(read, this.#reach, this.#files.described);
    });
  }

  hold(tables: readonly SqlTable[], { programs }: HoldOptions): Promise<boolean> {
    const catalog = this.#catalog;
    return this.#inTurn([], async () => !catalog || holdTables(this.#connection, catalog, { tables, programs }));
  }

  async transaction<T>(work: (tables: readonly SqlTable[]) => Promise<T>, wanted?: readonly WantedTable[]): Promise<T> {
    const context = this.#writing;
    if (context === undefined) throw readOnly();
    if (this.#transaction) throw bug("a session has one transaction at a time");
    const { catalog, access } = context;
    const transaction = new Transaction(context);
    this.#transaction = transaction;
    try {
      await this.#inTurn([], () => this.#connection.end("COMMIT").then(() => transaction.begin()));
      const result = await work(
        await (wanted ? catalog.find(wanted, { access, signal: this.#stop.signal }) : catalog.tables()),
      );
      await this.#inTurn([], () => transaction.commit());
      return result;
    } finally {
      this.#last = this.#last.then(() => transaction.end());
      await this.#last;
      this.#transaction = undefined;
    }
  }

  write(change: Change): Promise<number> {
    const transaction = this.#transaction;
    if (transaction === undefined) return this.transaction(() => this.write(change));
    // With the table's own snapshot, a failure is traced to a damaged file of it.
    const target = "table" in change ? this.#writing?.catalog.current(change.table.name)?.snapshots : undefined;
    return this.#inTurn([...new Set([...(target ?? []), ...snapshotsIn(change)])], async () =>
      transaction.write(change.kind === "update" ? await this.#updateWithScans(change) : change),
    );
  }

  async #updateWithScans(update: Update): Promise<Update> {
    const assignments: Update["assignments"][number][] = [];
    for (const { column, sql } of update.assignments) {
      assignments.push({ column, sql: await this.#withScans(sql, update.snapshots) });
    }
    return { ...update, assignments, condition: await this.#withScans(update.condition, update.snapshots) };
  }

  #withScans(sql: string, snapshots: readonly string[] = [], inputScan: InputScan = {}): Promise<string> {
    let datasets: readonly Dataset[] | undefined;
    return fillScans(sql, async (scan) => {
      const input = this.#inputs.from(scan.key, inputScan);
      if (input) return input;
      datasets ??= (await this.#reads?.datasetsOf(snapshots)) ?? [];
      return this.#scans.from(scan, datasets);
    });
  }

  run(sql: string, snapshots: readonly string[] = [], needsStatistics?: boolean): Promise<void> {
    return this.#inTurn(snapshots, async () => {
      // Files are confirmed to be unchanged. A database that other calls write to needs a transaction instead.
      const mayChange = !this.#transaction && this.#writing?.roots.some(({ held }) => held);
      if (mayChange && !this.#connection.inTransaction) await this.#connection.begin();
      const [table, whole] = [stagedTable(sql), await this.#withScans(sql, snapshots, { needsStatistics })];
      if (table === undefined) await this.#connection.run(whole);
      else await this.#connection.createTemporary(table, whole, this.#mayCacheFooters(snapshots));
      await this.#confirm(snapshots);
    });
  }

  async *query(query: Query): AsyncGenerator<ArrowPiece, void> {
    const { snapshots = [], needsStatistics } = query;
    const cursor = await this.#inTurn(snapshots, async () => {
      // With what differs from call to call in parameters, DuckDB parses the statement once.
      const parameters: string[] = [];
      const sqlOf = (text: string): string => `$${parameters.push(text)}`;
      const sql = await this.#withScans(query.sql, snapshots, { needsStatistics, sqlOf });
      const keepsFooters = this.#mayCacheFooters(snapshots);
      this.#cursor = new Cursor(this.#connection, { ...query, sql, parameters, keepsFooters }, () =>
        this.#confirm(snapshots),
      );
      return this.#cursor;
    });
    try {
      yield* cursor.pieces();
    } catch (error) {
      throw await this.#failure(error, snapshots);
    } finally {
      await cursor.close();
      this.#cursor = undefined;
    }
  }

  #mayCacheFooters(snapshots: readonly string[]): boolean {
    return this.#reads?.mayCacheFooters(snapshots, this.#scans.scanned) ?? false;
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.#stop.abort(CLOSED);
    await this.#last;
    await this.#cursor?.close();
    this.#inputs.close();
    await this.#transaction?.end();
    await this.#connection.dropTemporary();
    this.#connection.close();
    this.#onClose();
  }

  #inTurn<T>(snapshots: readonly string[], work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(async () => {
      this.#stop.signal.throwIfAborted();
      if (this.#cursor) throw bug("a session runs one query at a time, and one is still being read");
      try {
        return await work();
      } catch (error) {
        throw await this.#failure(error, snapshots);
      }
    });
    this.#last = result.catch(() => {});
    return result;
  }

  async #failure(error: unknown, snapshots: readonly string[]): Promise<unknown> {
    if (this.#stop.signal.aborted) return this.#stop.signal.reason;
    const explained = error instanceof FerryError ? error : await this.#explain(error);
    const code = explained instanceof FerryError ? explained.code : undefined;
    if (code === "resource_exhausted" || code === "unavailable") return explained;
    // Any error may be caused by a file that changed after it was described.
    const isSuspect = code === "internal" || (explained !== error && isFileError(nativeError(error)));
    return (await this.#reads?.blame(isSuspect ? nativeError(error) : undefined, snapshots)) ?? explained;
  }

  async #confirm(snapshots: readonly string[]): Promise<void> {
    await this.#reads?.confirm(snapshots, this.#transaction !== undefined);
  }
}
