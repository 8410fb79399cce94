import { setMaxListeners } from "node:events";
import { type ConfigRecord, FerryError, type Source } from "../../lib/connector/index.js";
import type { Program } from "./pipeline/program.js";
import { MongoCatalog } from "./schema/catalog.js";
import { type CollectionDeclaration, checkDeclarations } from "./schema/declared.js";
import type { MongoTable } from "./schema/table.js";
import { Server } from "./server.js";
import { MongoSession } from "./session.js";
import { MONGODB_SETTINGS } from "./settings.js";

export interface MongoOptions {
  /** A connection string that names the database. */
  readonly mongodb?: string | undefined;
  /** The most documents of a collection that its schema is taken from. */
  readonly mongodbSample?: number | undefined;
  readonly collections?: readonly (CollectionDeclaration | ConfigRecord)[] | undefined;
}

export function openMongo(options: MongoOptions): Source<MongoTable, Program> {
  const { mongodb = "", mongodbSample = MONGODB_SETTINGS.mongodbSample.default, collections = [] } = options;
  const declarations = checkDeclarations(collections);
  const server = new Server(mongodb);
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const catalog = new MongoCatalog(server, { declarations, sampleSize: mongodbSample, closing: stop.signal });
  return {
    get software() {
      return `mongodb ${server.release}`.trim();
    },
    tables: () => catalog.tables(),
    lookup: catalog,
    check: () => server.ping(),
    async session(signal) {
      stop.signal.throwIfAborted();
      return new MongoSession(server, catalog, [signal, stop.signal]);
    },
    async close() {
      stop.abort(new FerryError({ code: "unavailable", problem: "the engine is shutting down", remedy: "try again" }));
      await server.client.close();
    },
  };
}
