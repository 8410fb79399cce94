import { setMaxListeners } from "node:events";
import { FerryError, onAbort, type SqlDatabase } from "../../lib/connector/index.js";
import { PostgresCatalog } from "./catalog.js";
import { LockWaits } from "./lock-waits.js";
import { Server } from "./server.js";
import { PostgresSession } from "./session.js";
import { Snapshots } from "./snapshot.js";

export interface PostgresOptions {
  /** How many calls may run at once. Further ones wait. The catalog has one more connection. */
  readonly postgresConnections?: number | undefined;
}

const DEFAULT_CONNECTIONS = 10;

/** Connects lazily and reconnects as needed, so the server may restart. */
export async function openPostgres(url: string, options: PostgresOptions = {}): Promise<SqlDatabase> {
  const connections = options.postgresConnections ?? DEFAULT_CONNECTIONS;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  // With a connection of its own, the catalog answers while calls hold all the others.
  const queries = new Server(url, connections);
  const descriptions = new Server(url, 1);
  const catalog = new PostgresCatalog(descriptions, stop.signal);
  const lockWaits = new LockWaits(descriptions, stop.signal);
  const snapshots = new Snapshots(queries);
  let closing: Promise<unknown> | undefined;
  return {
    get software() {
      return `postgres ${catalog.release}`.trim();
    },
    maxSessions: connections,
    tables: () => catalog.tables(),
    check: (signal) => descriptions.ping(signal),
    async session(signal) {
      stop.signal.throwIfAborted();
      const either = new AbortController();
      const stopListening = onAbort(stop.signal, (reason) => either.abort(reason));
      onAbort(signal, (reason) => {
        stopListening();
        either.abort(reason);
      });
      return new PostgresSession(snapshots, catalog, lockWaits, either.signal);
    },
    async close() {
      stop.abort(new FerryError({ code: "unavailable", problem: "the engine is shutting down", remedy: "try again" }));
      closing ??= Promise.all([queries.close(), descriptions.close()]);
      await closing;
    },
  };
}
