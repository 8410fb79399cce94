import {
  type ColumnStatistics,
  definitionOf,
  FerryError,
  isBinary,
  isText,
  opaqueType,
  quoted,
  type SqlColumn,
  type SqlTable,
  usableStatistics,
  valueWidth,
} from "../../lib/connector/index.js";
import type { Row, TrinoClient } from "./client.js";
import { StatementError } from "./errors.js";
import { typeOf } from "./native-types.js";
import { cast, quoteName, quoteText } from "./sql/storage.js";

const REFRESH_AFTER_MS = 60_000;
const STATISTICS_MAX_AGE_MS = 600_000;
/** Each table costs one statement, so a large catalog gets its statistics over several refreshes. */
const STATISTICS_PER_REFRESH = 32;
const STATISTICS_AT_ONCE = 4;
const GUESSED_WIDTH = 24;

interface Statistics extends Pick<SqlTable, "rows" | "bytes"> {
  readonly columns?: ReadonlyMap<unknown, ColumnStatistics>;
  readonly at: number;
}

/** The types that Substrait lacks and Trino casts to text. */
const PRINTABLE = /^(ipaddress$|interval |time)/;

/**
 * Trino locks no table, and would silently cast a column whose type has changed, so the SQL checks the type. The
 * optimizer folds the check away, which leaves the bare column for the connector's pushdown.
 */
function describeColumn(name: string, nativeType: string): SqlColumn {
  const type = typeOf(nativeType);
  const column = quoteName(name);
  const checked = `IF(typeof(IF(false, ${column})) = ${quoteText(nativeType)}, ${column}, fail('the type has changed'))`;
  if (nativeType === "json")
    return { name, type, nativeType, exactType: opaqueType("json", true), sql: `json_format(${checked})` };
  if (!type && PRINTABLE.test(nativeType))
    return { name, type, nativeType, exactType: opaqueType("other", true), sql: cast(checked, "VARCHAR") };
  const traits = /^char\(/.test(nativeType) && { behavesAs: "char" };
  return { name, type, nativeType, sql: type ? cast(checked, type) : column, ...traits };
}

/** Leaves the ranges out: Trino takes them from all rows, also those that a row filter hides from the executor's user. */
function statisticsOf({ columns }: SqlTable, shown: readonly Row[]): Omit<Statistics, "at"> {
  const rows = shown.find(([column]) => column === null)?.[4];
  if (typeof rows !== "number") return {};
  const byName = new Map(shown.map(([name, ...figures]) => [name, figures as (number | null)[]]));
  const sizeOf = ({ name, type }: SqlColumn): number => {
    const width = type ? valueWidth(type) : 0;
    const [size] = byName.get(name) ?? [];
    return width > 0 ? rows * width : rows * 4 + (typeof size === "number" ? size : rows * GUESSED_WIDTH);
  };
  const columnStatistics = ({ name, type }: SqlColumn): ColumnStatistics => {
    const [size, distinct, nullShare] = byName.get(name) ?? [];
    const hasLength = type !== undefined && (isText(type) || isBinary(type));
    return usableStatistics({ width: hasLength && size ? size / rows : null, distinct, nullShare });
  };
  return {
    rows: Math.round(rows),
    bytes: Math.round(columns.reduce((sum, column) => sum + sizeOf(column), 0)),
    columns: new Map(columns.map((column) => [column.name, columnStatistics(column)])),
  };
}

/** The tables and views in scope. A call never waits for the list, but starts a background refresh if it is stale. */
export class TrinoCatalog {
  readonly #client: TrinoClient;
  readonly #scope: readonly string[];
  readonly #signal: AbortSignal;
  readonly #statistics = new Map<string, Statistics>();
  #byCatalog = new Map<string, readonly SqlTable[]>();
  #tables: readonly SqlTable[] = [];
  #refreshedAt = 0;
  #refreshing: Promise<void> = Promise.resolve();

  constructor(client: TrinoClient, scope: readonly string[], signal: AbortSignal) {
    this.#client = client;
    this.#scope = scope;
    this.#signal = signal;
  }

  tables(): readonly SqlTable[] {
    // While Trino is down the old list is kept, and a plan that reads a table gets the connection error.
    if (performance.now() - this.#refreshedAt > REFRESH_AFTER_MS) this.refresh().catch(() => {});
    return this.#tables;
  }

  /** The first refresh, which also rejects a schema that does not exist. */
  async load(): Promise<void> {
    await this.refresh();
    const [catalog, schema] = this.#scope;
    if (this.#tables.length > 0 || catalog === undefined || schema === undefined) return;
    if ((await this.#rows(`SHOW SCHEMAS FROM ${quoteName(catalog)}`)).some(([name]) => name === schema)) return;
    const problem = `Trino's catalog ${quoted(catalog)} has no schema ${quoted(schema)}`;
    throw new FerryError({ code: "failed_precondition", problem, remedy: "name one that exists in --trino" });
  }

  refresh(): Promise<void> {
    this.#refreshedAt = Number.POSITIVE_INFINITY;
    const reloaded = this.#refreshing.then(() => this.#reload());
    this.#refreshing = reloaded
      .catch(() => {})
      .then(() => {
        this.#refreshedAt = performance.now();
      });
    return reloaded;
  }

  /** Refreshes the catalog, and returns a table of `used` whose columns have changed. */
  async findChanged(used: readonly SqlTable[]): Promise<SqlTable | undefined> {
    await this.refresh();
    const now = new Map(this.#tables.map(({ from, columns }) => [from, definitionOf(columns)]));
    return used.find(({ from, columns }) => now.get(from) !== definitionOf(columns));
  }

  async #reload(): Promise<void> {
    const [only] = this.#scope;
    const catalogs = only ? [only] : (await this.#rows("SHOW CATALOGS")).map(([name]) => String(name));
    const byCatalog = new Map<string, readonly SqlTable[]>();
    for (const catalog of catalogs.filter((name) => only || name !== "system")) {
      // One connector that is down must not hide the others.
      const keep = (error: unknown): readonly SqlTable[] => {
        if (only || !(error instanceof StatementError)) throw error;
        return this.#byCatalog.get(catalog) ?? [];
      };
      byCatalog.set(catalog, await this.#describe(catalog).catch(keep));
    }
    const described = [...byCatalog.values()].flat();
    await this.#gatherStatistics(described);
    const tables = described.map((table) => {
      const { rows, bytes, columns: measured } = this.#statistics.get(table.from) ?? {};
      const columns = table.columns.map((column) => ({ ...column, statistics: measured?.get(column.name) }));
      return { ...table, columns, rows, bytes };
    });
    this.#byCatalog = byCatalog;
    if (JSON.stringify(tables) !== JSON.stringify(this.#tables)) this.#tables = tables;
  }

  async #describe(catalog: string): Promise<SqlTable[]> {
    const [, only] = this.#scope;
    const rows = await this.#rows(
      `SELECT table_schema, table_name, column_name, data_type FROM ${quoteName(catalog)}.information_schema.columns
       WHERE table_schema ${only ? `= ${quoteText(only)}` : "<> 'information_schema'"} ORDER BY 1, 2, ordinal_position`,
    );
    const tables = new Map<string, SqlTable & { readonly columns: SqlColumn[] }>();
    for (const [schema, name, column, nativeType] of rows as [string, string, string, string][]) {
      const path = [catalog, schema, name];
      const from = path.map(quoteName).join(".");
      const table = tables.get(from) ?? { name: path.slice(this.#scope.length), from, columns: [] as SqlColumn[] };
      tables.set(from, table);
      table.columns.push(describeColumn(column, nativeType));
    }
    return [...tables.values()];
  }

  async #gatherStatistics(tables: readonly SqlTable[]): Promise<void> {
    const known = new Set(tables.map(({ from }) => from));
    for (const from of this.#statistics.keys()) if (!known.has(from)) this.#statistics.delete(from);
    const gatheredAt = ({ from }: SqlTable): number => this.#statistics.get(from)?.at ?? -STATISTICS_MAX_AGE_MS;
    const due = tables
      .filter((table) => performance.now() - gatheredAt(table) >= STATISTICS_MAX_AGE_MS)
      .sort((a, b) => gatheredAt(a) - gatheredAt(b))
      .slice(0, STATISTICS_PER_REFRESH)
      .values();
    const gather = async (): Promise<void> => {
      for (const table of due) {
        const shown = await this.#rows(`SHOW STATS FOR ${table.from}`).catch(() => []);
        this.#statistics.set(table.from, { ...statisticsOf(table, shown), at: performance.now() });
      }
    };
    await Promise.all(Array.from({ length: STATISTICS_AT_ONCE }, gather));
  }

  #rows(sql: string): Promise<Row[]> {
    return this.#client.rows(sql, { signal: this.#signal });
  }
}
