import type { ConnectorOptions, Source } from "../../lib/connector/index.js";
import { advertised } from "./capabilities.js";
import { Catalog, type ServedTable } from "./catalog.js";
import { FlightSqlClient, type FlightSqlConfig } from "./client.js";
import type { FlightSqlProgram } from "./compile.js";
import { askServer } from "./metadata.js";
import { FlightSqlSession } from "./session.js";

const OPENING_MS = 30_000;

/** Fails unless the server answers, takes Substrait plans and lists its tables. */
export async function openFlightSql({
  config,
  profile,
}: ConnectorOptions<FlightSqlConfig>): Promise<Source<ServedTable, FlightSqlProgram>> {
  const client = await FlightSqlClient.of(config);
  try {
    const { software, release, cancels, hasTransactions } = await askServer(client, {
      deadline: Date.now() + OPENING_MS,
    });
    const catalog = new Catalog(client);
    await catalog.tables();
    return {
      software,
      capabilities: advertised(profile, release),
      tables: () => catalog.tables(),
      check: async (signal) => void (await askServer(client, { signal })),
      session: async (signal) => new FlightSqlSession({ client, signal, cancels }, catalog, hasTransactions),
      close: async () => client.close(),
    };
  } catch (error) {
    client.close();
    throw error;
  }
}
