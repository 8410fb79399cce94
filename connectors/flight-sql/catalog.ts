import { isDeepStrictEqual } from "node:util";
import {
  ArrowReader,
  CommandGetTablesSchema,
  FerryError,
  orAbort,
  type TableHandle,
} from "../../lib/connector/index.js";
import type { FlightSqlClient } from "./client.js";
import { metadataRows } from "./metadata.js";

export interface ServedTable extends TableHandle {
  /** Its catalog, schema and name, as far as the server has them. */
  readonly parts: readonly string[];
}

/** A listing is used for this long. */
const FRESH_MS = 2000;
const LISTING_MS = 30_000;

const SYSTEM_SCHEMA = /^(information_schema|pg_catalog)$/i;
const DEFAULT_SCHEMA = /^(public|main|default)$/;

function described(schema: unknown): Pick<ServedTable, "columns" | "problem"> {
  try {
    const reader = new ArrowReader();
    for (const _ of reader.push(schema instanceof Uint8Array ? Uint8Array.from(schema) : new Uint8Array()));
    const columns = reader.finish().map(({ name, type, arrowType }) => ({
      name,
      type: type.kind === "unknown" ? undefined : type,
      nativeType: arrowType,
    }));
    return { columns };
  } catch (error) {
    if (!(error instanceof FerryError)) throw error;
    const problem = `the server lists this table without a schema that can be read: ${error.problem}`;
    return { columns: [], problem: { code: "failed_precondition", problem, remedy: "check its GetTables" } };
  }
}

type Row = Readonly<Record<string, unknown>>;

const placeIn = (row: Row): { catalog: string; schema: string; table: string } => ({
  catalog: String(row.catalog_name ?? ""),
  schema: String(row.db_schema_name ?? ""),
  table: String(row.table_name),
});

function describes(row: Row, { parts, columns }: ServedTable): boolean {
  const { catalog, schema, table } = placeIn(row);
  const isNamed = isDeepStrictEqual([catalog, schema, table].filter(Boolean), parts);
  return isNamed && isDeepStrictEqual(described(row.table_schema).columns, columns);
}

/** A name leaves out an only catalog, and an only or default schema, unless two tables would then share it. */
function tablesIn(rows: readonly Row[]): ServedTable[] {
  const listed = rows
    .map((row) => ({ ...placeIn(row), arrow: row.table_schema }))
    .filter(({ schema }) => !SYSTEM_SCHEMA.test(schema));
  const isOnly = (part: "catalog" | "schema"): boolean => new Set(listed.map((one) => one[part])).size === 1;
  const [hasOneCatalog, hasOneSchema] = [isOnly("catalog"), isOnly("schema")];
  const tables = listed.map(({ catalog, schema, table, arrow }) => {
    const isBare = hasOneCatalog && (hasOneSchema || DEFAULT_SCHEMA.test(schema));
    const name = [hasOneCatalog ? "" : catalog, isBare ? "" : schema, table].filter(Boolean);
    return { name, parts: [catalog, schema, table].filter(Boolean), ...described(arrow) };
  });
  const users = new Map<string, number>();
  for (const { name } of tables) users.set(name.join("."), (users.get(name.join(".")) ?? 0) + 1);
  return tables.map((table) => (users.get(table.name.join(".")) === 1 ? table : { ...table, name: table.parts }));
}

export class Catalog {
  #tables: readonly ServedTable[] = [];
  #listing: Promise<readonly ServedTable[]> | undefined;
  /** When the server was asked for `#tables`. */
  #askedAt = Number.NEGATIVE_INFINITY;
  #freshUntil = 0;

  constructor(readonly client: FlightSqlClient) {}

  /** The same array until something changes. */
  async tables(): Promise<readonly ServedTable[]> {
    if (performance.now() < this.#freshUntil) return this.#tables;
    this.#listing ??= this.#list().finally(() => {
      this.#listing = undefined;
    });
    return this.#listing;
  }

  /** Whether the server has described these tables as they are here, at some time after `since`. */
  async areCurrent(tables: readonly ServedTable[], since: number, signal: AbortSignal): Promise<boolean> {
    if (this.#askedAt < since && (await this.#confirms(tables, signal))) return true;
    // A listing that is under way may be from before the change.
    while (this.#askedAt < since) {
      this.forget();
      await orAbort(this.tables(), signal);
    }
    return tables.every((table) => this.#tables.some((listed) => isDeepStrictEqual(listed, table)));
  }

  /** After a refusal, whose cause may be that a table has changed. */
  forget(): void {
    this.#freshUntil = 0;
  }

  /** Asks for the tables by name. A server that has no such filter answers for all of them at once. */
  async #confirms(tables: readonly ServedTable[], signal: AbortSignal): Promise<boolean> {
    let rows: readonly Row[] = [];
    const isConfirmed = (table: ServedTable): boolean => rows.some((row) => describes(row, table));
    for (const table of tables) {
      if (isConfirmed(table)) continue;
      // Servers differ in how a pattern escapes, and `_` matches any character.
      const tableNameFilterPattern = table.parts.at(-1)?.replaceAll("\\", "_");
      // After a failure the whole listing follows, and tells what is wrong.
      rows = await this.#rows({ tableNameFilterPattern }, signal).catch(() => []);
      if (!isConfirmed(table)) return false;
    }
    return true;
  }

  #rows(filter: { readonly tableNameFilterPattern?: string | undefined }, signal?: AbortSignal): Promise<Row[]> {
    const options = { deadline: Date.now() + LISTING_MS, signal };
    return metadataRows(this.client, CommandGetTablesSchema, { ...filter, includeSchema: true }, options);
  }

  async #list(): Promise<readonly ServedTable[]> {
    const askedAt = performance.now();
    const tables = tablesIn(await this.#rows({}));
    if (!isDeepStrictEqual(tables, this.#tables)) this.#tables = Object.freeze(tables);
    this.#askedAt = askedAt;
    this.#freshUntil = performance.now() + FRESH_MS;
    return this.#tables;
  }
}
