import { to as copyTo } from "pg-copy-streams";
import {
  type ArrowPiece,
  abortable,
  bug,
  definitionOf,
  onAbort,
  orAbort,
  type Query,
  type SqlSession,
  type SqlTable,
} from "../../lib/connector/index.js";
import { type PostgresCatalog, type PostgresTable, tablesOf } from "./catalog.js";
import { CopyReader } from "./copy-reader.js";
import { stateOf } from "./errors.js";
import type { LockWaits } from "./lock-waits.js";
import type { Server } from "./server.js";
import type { Snapshot, Snapshots } from "./snapshot.js";

const IS_GONE = /^(42P01|3F000|42809)$/;

const shapeOf = ({ from, columns }: SqlTable): string => `${from} ${definitionOf(columns)}`;

/** One call's transaction, in which all its fragments see one state of the database. */
export class PostgresSession implements SqlSession {
  readonly server: Server;
  #snapshot: Snapshot | undefined;
  #isRunning = false;
  #released: Promise<void> = Promise.resolve();
  readonly #stopListening: () => void;

  constructor(
    readonly snapshots: Snapshots,
    readonly catalog: PostgresCatalog,
    readonly lockWaits: LockWaits,
    readonly signal: AbortSignal,
  ) {
    this.server = snapshots.server;
    // A caller that has stopped reading must not keep the query, its locks and its snapshot.
    this.#stopListening = onAbort(signal, () => void this.#release());
  }

  /** Locks the tables, and checks that they are still as described. The locks keep them so. */
  async hold(tables: readonly SqlTable[]): Promise<boolean> {
    try {
      this.#snapshot = await this.snapshots.take(tables as readonly PostgresTable[], this.signal);
      const current = new Set(this.#snapshot.found.flatMap(tablesOf).map(shapeOf));
      if (tables.every((table) => current.has(shapeOf(table)))) return true;
    } catch (error) {
      if (!IS_GONE.test(stateOf(error) ?? "")) throw this.server.explain(error);
    }
    this.catalog.forget();
    await this.#release();
    return false;
  }

  async blocksOthers(): Promise<boolean> {
    const pid = this.#snapshot?.found[0]?.pid;
    return pid !== undefined && this.lockWaits.blocksOthers(pid);
  }

  /** Used only to check that a statement is valid. It runs in a transaction of its own. */
  async run(sql: string): Promise<void> {
    await this.snapshots.tryOut(sql, this.signal).catch((error) => {
      throw this.server.explain(error);
    });
  }

  async *query(query: Query): AsyncGenerator<ArrowPiece, void> {
    this.signal.throwIfAborted();
    const snapshot = this.#snapshot;
    if (snapshot === undefined) throw bug("a query came before its tables were held");
    const reader = new CopyReader(query);
    this.#isRunning = true;
    // Unlike a cursor, COPY may use a parallel plan. The server waits whenever the socket is full.
    const rows = snapshot.client.query(copyTo(`COPY (${query.sql}) TO STDOUT (FORMAT binary)`)).on("error", () => {});
    try {
      for await (const chunk of abortable<Buffer>(rows, this.signal)) yield* reader.push(chunk);
      this.#isRunning = false;
      this.signal.throwIfAborted();
      await orAbort(this.snapshots.confirm(snapshot), this.signal);
      yield* reader.finish();
    } catch (error) {
      // After an error that the server reported, the connection can be reused.
      if (stateOf(error) !== undefined) this.#isRunning = false;
      throw this.server.explain(error, snapshot.client);
    }
  }

  close(): Promise<void> {
    this.#stopListening();
    return this.#release();
  }

  #release(): Promise<void> {
    const client = this.#snapshot?.client;
    this.#snapshot = undefined;
    if (client) this.#released = this.#isRunning ? this.server.discard(client, true) : this.server.release(client);
    return this.#released;
  }
}
