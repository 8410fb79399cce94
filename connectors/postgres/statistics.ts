// What ANALYZE found. `pg_stats` shows a role only the columns that it may read, of tables without row security for it.
import { type ColumnStatistics, isBinary, isText, usableStatistics } from "../../lib/connector/index.js";
import type { PostgresTable } from "./catalog.js";
import { quoteText } from "./sql/literals.js";

/** A call may be waiting, so a large catalog gets its statistics over several refreshes, the largest tables first. */
const COLUMNS_PER_REFRESH = 500;
const MAX_AGE_MS = 600_000;
/** `avg_width` counts the header of a short value. */
const HEADER_BYTES = 1;

interface StatisticsRow {
  readonly position: number;
  readonly name: string;
  readonly nullShare: number;
  readonly width: number;
  /** If negative, a share of the rows. */
  readonly distinct: number;
  readonly least: number | null;
  readonly greatest: number | null;
}

const NUMBERS = "int2,int4,int8,numeric,float4,float8";
const MOMENTS = "date,timestamp,timestamptz";
const hasType = (...types: string[]): string => `a.atttypid::regtype = ANY ('{${types}}'::regtype[])`;

/** The patterns pass over NaN, the infinities and all else that a cast could fail on. */
const AS_NUMBER = `CASE
  WHEN ${hasType(NUMBERS)} AND value ~ '^-?[0-9]{1,38}([.][0-9]{1,38})?$' THEN value::float8
  WHEN ${hasType(MOMENTS)} AND value ~ '^[0-9]{4}-[^B]*$' THEN date_part('epoch', value::timestamptz) / 86400 END`;

/** A parent's own statistics come before those with its children, which replace them. */
const statisticsOf = (tables: readonly PostgresTable[]): string => `
  SELECT wanted.position::integer - 1 AS position, s.attname AS name, s.null_frac AS "nullShare", s.avg_width AS width,
    s.n_distinct AS "distinct", bounds.*
  FROM unnest(ARRAY[${tables.map(({ from }) => `to_regclass(${quoteText(from)})`)}]) WITH ORDINALITY wanted(id, position)
  JOIN pg_class c ON c.oid = wanted.id JOIN pg_namespace n ON n.oid = c.relnamespace
  CROSS JOIN LATERAL (SELECT * FROM pg_stats WHERE schemaname = n.nspname AND tablename = c.relname OFFSET 0) s
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname
  CROSS JOIN LATERAL (
    SELECT min(number) AS "least", max(number) AS "greatest" FROM (
      SELECT ${AS_NUMBER} AS number
      FROM (SELECT s.histogram_bounds::text::text[] AS steps WHERE ${hasType(NUMBERS, MOMENTS)} OFFSET 0) histogram,
        unnest(CASE WHEN steps IS NULL THEN s.most_common_vals::text::text[]
          ELSE ARRAY[steps[1], steps[cardinality(steps)]] END) AS value) numbers) bounds
  ORDER BY s.inherited`;

interface Gathered {
  readonly stamp: string;
  readonly at: number;
  readonly columns: Map<string, StatisticsRow>;
}

/** ANALYZE changes these. */
const stampOf = ({ rows, bytes }: PostgresTable): string => `${rows} ${bytes}`;

/** The statistics of a catalog's tables, each fetched again when its table's size has changed. */
export class PostgresStatistics {
  #gathered = new Map<string, Gathered>();

  constructor(readonly query: (sql: string) => Promise<StatisticsRow[]>) {}

  async addTo(tables: readonly PostgresTable[]): Promise<PostgresTable[]> {
    // Statistics tell of rows that a policy hides, also those that were fetched before it came.
    const measured = new Map(tables.filter((one) => one.rows && !one.hasPolicies).map((one) => [one.from, one]));
    this.#gathered = new Map([...this.#gathered].filter(([from]) => measured.has(from)));
    await this.#gather([...measured.values()]);
    return tables.map((table) => this.#withStatistics(table));
  }

  async #gather(tables: readonly PostgresTable[]): Promise<void> {
    const at = Date.now();
    const stale = tables.filter((table) => {
      const known = this.#gathered.get(table.from);
      return known?.stamp !== stampOf(table) || at - known.at > MAX_AGE_MS;
    });
    const gatheredAt = ({ from }: PostgresTable): number => this.#gathered.get(from)?.at ?? 0;
    const due: PostgresTable[] = [];
    let columns = 0;
    for (const table of stale.sort((a, b) => gatheredAt(a) - gatheredAt(b) || (b.rows ?? 0) - (a.rows ?? 0))) {
      if (columns < COLUMNS_PER_REFRESH) due.push(table);
      columns += table.columns.length;
    }
    if (due.length === 0) return;
    // A role may be denied pg_stats, and its tables are served all the same.
    const rows = await this.query(statisticsOf(due)).catch(() => []);
    const gathered = due.map((table): Gathered => ({ stamp: stampOf(table), at, columns: new Map() }));
    for (const row of rows) gathered[row.position]?.columns.set(row.name, row);
    for (const [i, { from }] of due.entries()) this.#gathered.set(from, gathered[i] as Gathered);
  }

  #withStatistics(table: PostgresTable): PostgresTable {
    const found = this.#gathered.get(table.from)?.columns;
    if (!found?.size) return table;
    const columns = table.columns.map((column) => {
      const row = found.get(column.name);
      if (row === undefined) return column;
      const hasLength = column.type !== undefined && (isText(column.type) || isBinary(column.type));
      const statistics: ColumnStatistics = usableStatistics({
        ...row,
        width: hasLength ? Math.max(0, row.width - HEADER_BYTES) * (1 - row.nullShare) : null,
        distinct: row.distinct < 0 ? -row.distinct * (table.rows ?? 0) : row.distinct,
      });
      return { ...column, statistics };
    });
    return { ...table, columns };
  }
}
