// Connecting and parsing take DuckDB longer than a small query does, so both are kept for later calls.
import type { NativeConnection } from "./native/connection.js";
import type { NativeDatabase } from "./native/database.js";

const MAX_SPARE = 8;

const spare = new WeakMap<NativeDatabase, NativeConnection[]>();

/** Keeps a database's spare connections until the returned function is called, which must be before it closes. */
export function keepSpareConnections(database: NativeDatabase): () => void {
  spare.set(database, []);
  return () => {
    for (const connection of spare.get(database) ?? []) connection.close();
    spare.delete(database);
  };
}

export const takeConnection = async (database: NativeDatabase): Promise<NativeConnection> =>
  spare.get(database)?.pop() ?? database.connect();

/** Only for a connection in which its last call left no state. */
export function returnConnection(database: NativeDatabase, connection: NativeConnection): void {
  const kept = spare.get(database);
  if (kept && kept.length < MAX_SPARE) kept.push(connection);
  else connection.close();
}
