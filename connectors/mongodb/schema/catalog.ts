import type { CollectionInfo } from "mongodb";
import {
  type ErrorFacts,
  type FindOptions,
  quoted,
  type TableLookup,
  type TableName,
  type WantedTable,
} from "../../../lib/connector/index.js";
import type { Server } from "../server.js";
import type { Declarations } from "./declared.js";
import { describe, isCollated } from "./describe.js";
import { Shape } from "./shape.js";
import type { MongoTable } from "./table.js";

export interface CatalogOptions {
  readonly declarations: Declarations;
  readonly sampleSize: number;
  readonly closing: AbortSignal;
}

interface Known {
  readonly table: MongoTable;
  readonly trustedUntil: number;
  readonly expiresAt: number;
}

/** A view has no counts, and a secondary does not count the updates that it copies. */
const MAX_AGE_MS = 60_000;
/** Reading more documents than this for a schema may take only a twentieth of the time. */
const FEW_DOCUMENTS = 1000;
const TRUST_FACTOR = 20;

/** Any text in a view's definition may name a collection that it reads. */
function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function collectionsBehind(view: CollectionInfo, all: readonly CollectionInfo[]): string[] {
  const reached = new Set([view]);
  for (const { type, options } of reached) {
    const texts = type === "view" ? textsIn(options) : [];
    for (const other of all) if (texts.includes(other.name)) reached.add(other);
  }
  return [...reached].flatMap(({ name, type }) => (type === "view" ? [] : [name]));
}

const unreadable = (name: string, problem: ErrorFacts): MongoTable => ({
  name: [name],
  collection: name,
  columns: [],
  problem,
  isView: false,
  isCollated: false,
  storedIn: [],
  definition: "",
});

/** A database's collections and views. Each is described when a call names it, and again when it may have changed. */
export class MongoCatalog implements TableLookup<MongoTable> {
  readonly #known = new Map<string, Known>();
  readonly #describing = new Map<string, Promise<MongoTable>>();
  /** The collections in which a call has met a value that did not fit. */
  readonly #doubted = new Set<string>();

  constructor(
    readonly server: Server,
    readonly options: CatalogOptions,
  ) {}

  reach(): Promise<void> {
    return this.#connected(async () => {});
  }

  async names(): Promise<TableName[]> {
    return (await this.#connected(() => this.#names())).map((name) => ({ name: [name] }));
  }

  tables(): Promise<MongoTable[]> {
    return this.#tables(() => true);
  }

  find(wanted: readonly WantedTable[], options?: FindOptions): Promise<MongoTable[]> {
    const names = new Set(wanted.map(({ name }) => name.toLowerCase()));
    return this.#tables((name) => names.has(name.toLowerCase()), options?.signal);
  }

  /** Whether none has been dropped, replaced or altered since it was found. */
  async areCurrent(tables: readonly MongoTable[]): Promise<boolean> {
    const current = await this.#definitions(tables.map(({ collection }) => collection));
    const definitions = new Set(current.map((info) => JSON.stringify(info)));
    return tables.every(({ definition }) => definitions.has(definition));
  }

  /** A plan that declares too narrow a type meets a misfit each time, so only the first is acted on at once. */
  doubt(collection: string): void {
    const known = this.#known.get(collection);
    if (known && this.#doubted.has(collection))
      this.#known.set(collection, { ...known, expiresAt: known.trustedUntil });
    else this.#known.delete(collection);
    this.#doubted.add(collection);
  }

  async #connected<T>(work: () => Promise<T>): Promise<T> {
    const { closing } = this.options;
    try {
      closing.throwIfAborted();
      await this.server.connect();
      return await work();
    } catch (error) {
      throw closing.aborted ? closing.reason : this.server.explain(error);
    }
  }

  async #names(): Promise<string[]> {
    const listed = await this.server.db.listCollections({}, { nameOnly: true }).toArray();
    const names = new Set([...listed.map(({ name }) => name), ...this.options.declarations.keys()]);
    for (const kept of [this.#known, this.#doubted])
      for (const name of kept.keys()) if (!names.has(name)) kept.delete(name);
    return [...names].filter((name) => !name.startsWith("system.")).sort();
  }

  #definitions(names?: readonly string[]): Promise<CollectionInfo[]> {
    return this.server.db.listCollections(names ? { name: { $in: names } } : {}, { nameOnly: false }).toArray();
  }

  #tables(isWanted: (name: string) => boolean, signal?: AbortSignal): Promise<MongoTable[]> {
    return this.#connected(async () => {
      const names = (await this.#names()).filter(isWanted);
      const definitions = new Map((await this.#definitions(names)).map((info) => [info.name, info]));
      const tables: MongoTable[] = [];
      for (const name of names) {
        const info = definitions.get(name);
        if (info) tables.push(await this.#table(info, signal).catch((error: unknown) => this.#failed(name, error)));
        else if (this.options.declarations.has(name)) {
          const problem = `the collection ${quoted(name)} is declared, and the database has none of that name`;
          tables.push(
            unreadable(name, { code: "failed_precondition", problem, remedy: "create it, or correct the name" }),
          );
        }
      }
      return tables;
    });
  }

  /** A collection that cannot be read fails only the plans that read it. */
  #failed(name: string, error: unknown): MongoTable {
    const explained = this.server.explain(error);
    if (explained.code === "unavailable") throw explained;
    return unreadable(name, explained.facts);
  }

  /** Each shard has counts of its own. */
  async #counts(name: string): Promise<Pick<MongoTable, "rows" | "writes">> {
    const totals = { _id: null, rows: { $sum: "$count" }, writes: { $sum: "$latencyStats.writes.ops" } };
    const counting = [{ $collStats: { count: {}, latencyStats: {} } }, { $group: totals }];
    const [counts] = await this.server.db.collection(name).aggregate(counting).toArray();
    return { rows: counts?.rows, writes: counts?.writes };
  }

  async #table(info: CollectionInfo, signal: AbortSignal | undefined): Promise<MongoTable> {
    const { name, type } = info;
    const { closing } = this.options;
    const { rows, writes } = type === "collection" ? await this.#counts(name) : { rows: undefined, writes: undefined };
    const storedIn = type === "view" ? collectionsBehind(info, await this.#definitions()) : [name];
    const facts = { rows, writes, storedIn, definition: JSON.stringify(info) };
    const { table, expiresAt = 0, trustedUntil = 0 } = this.#known.get(name) ?? {};
    const isSame = table?.definition === facts.definition && `${table.storedIn}` === `${storedIn}`;
    if (isSame && Date.now() < (table.rows === rows && table.writes === writes ? expiresAt : trustedUntil))
      return table;
    // A view may take any time to give its first documents, so reading them ends with the call that asked.
    if (type === "view") return this.#describe(info, facts, signal ?? closing);
    const key = `${facts.definition} ${this.#doubted.has(name)}`;
    const describing =
      this.#describing.get(key) ?? this.#describe(info, facts, closing).finally(() => this.#describing.delete(key));
    this.#describing.set(key, describing);
    return describing;
  }

  async #describe(
    info: CollectionInfo,
    facts: Pick<MongoTable, "rows" | "writes" | "storedIn" | "definition">,
    signal: AbortSignal,
  ): Promise<MongoTable> {
    const { declarations, sampleSize } = this.options;
    const { name, type } = info;
    const started = Date.now();
    const session = this.server.client.startSession();
    const sampling = { size: sampleSize, seeksMisfits: this.#doubted.has(name), session, signal };
    const root = declarations.get(name)?.() ?? new Shape();
    const { columns, documents, bytes } = await describe(this.server.db, info, root, sampling).finally(() =>
      this.server.end(session, signal.aborted),
    );
    const table: MongoTable = {
      ...facts,
      name: [name],
      collection: name,
      format: type,
      columns,
      bytes: facts.rows && Math.round((facts.rows * bytes) / Math.max(documents, 1)),
      isView: type !== "collection",
      isCollated: isCollated(info),
    };
    const now = Date.now();
    const isCheap = documents <= FEW_DOCUMENTS && (facts.rows ?? 0) <= FEW_DOCUMENTS;
    const trustedUntil = isCheap ? 0 : now + TRUST_FACTOR * (now - started);
    this.#known.set(name, { table, trustedUntil, expiresAt: Math.max(trustedUntil, now + MAX_AGE_MS) });
    return table;
  }
}
