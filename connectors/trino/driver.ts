import { setMaxListeners } from "node:events";
import { FerryError, type SqlDatabase } from "../../lib/connector/index.js";
import { parseAddress } from "./address.js";
import { TrinoCatalog } from "./catalog.js";
import { TrinoClient } from "./client.js";
import { explain, StatementError } from "./errors.js";
import { TrinoSession } from "./session.js";

/** Reads the catalog of the Trino cluster at `url`, and fails if that cannot be done. */
export async function openTrino(url: string): Promise<SqlDatabase> {
  const address = parseAddress(url);
  const client = new TrinoClient(address);
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const catalog = new TrinoCatalog(client, address.scope, stop.signal);
  const close = async (): Promise<void> => {
    stop.abort(new FerryError({ code: "unavailable", problem: "the engine is shutting down", remedy: "try again" }));
  };
  try {
    const [version] = (await client.rows("SELECT version()", stop)).flat();
    await client.pinProperties(stop);
    await catalog.load();
    return {
      software: `trino ${version}`,
      tables: async () => catalog.tables(),
      check: (signal) => client.check(signal),
      session: async (signal) => new TrinoSession(client, catalog, [signal, stop.signal]),
      close,
    };
  } catch (error) {
    await close();
    throw error instanceof StatementError ? explain(error) : error;
  }
}
