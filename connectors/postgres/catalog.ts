import { FerryError, onAbort, quoted, type SqlTable } from "../../lib/connector/index.js";
import { type CatalogColumn, describeColumn } from "./columns.js";
import type { Server } from "./server.js";
import { BUILT_INS_FIRST, PIN_SETTINGS } from "./session-settings.js";
import { quoteName, quoteText } from "./sql/literals.js";
import { UNLOGGED_ON_STANDBY } from "./sqlstates.js";
import { PostgresStatistics } from "./statistics.js";

export interface CatalogTable {
  readonly schema: string;
  readonly name: string;
  /** Whether the role's search path finds it by its bare name. */
  readonly isVisible: boolean;
  /** As `pg_class.relkind`. */
  readonly kind: string;
  readonly isUnloggedOnStandby: boolean;
  readonly isLockable: boolean;
  /** Whether reading it reads no other table: it is no view, and has no partitions and no policy. */
  readonly isPlain: boolean;
  readonly hasPolicies: boolean;
  readonly rows: number | null;
  readonly bytes: number | null;
  readonly columns: readonly CatalogColumn[] | null;
}

export interface PostgresTable extends SqlTable, Pick<CatalogTable, "isLockable" | "isPlain" | "hasPolicies"> {}

const FORMATS: Readonly<Record<string, string>> = {
  r: "table",
  p: "partitioned table",
  v: "view",
  m: "materialized view",
  f: "foreign table",
};

/** Objects that came with the server have lower ids. */
export const FIRST_USER_OID = 16_384;

/** Steps from a column's type through domains, and through one array, to the type of its values. */
const BASE_TYPE = `
  WITH RECURSIVE step(depth, id, modifier, is_array, is_domain) AS (
    SELECT 0, a.atttypid, a.atttypmod, false, false
    UNION ALL
    SELECT depth + 1, CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,
      CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE modifier END, is_array OR t.typtype <> 'd', is_domain OR t.typtype = 'd'
    FROM step JOIN pg_type t ON t.oid = id
    WHERE t.typtype = 'd' OR (NOT is_array AND t.typinput = 'array_in'::regproc))
  SELECT * FROM step ORDER BY depth DESC LIMIT 1`;

const BASE_NAME = `CASE WHEN t.typtype = 'e' THEN 'enum' WHEN t.typtype = 'c' THEN 'record'
  WHEN t.oid < ${FIRST_USER_OID} OR (t.typname = 'citext' AND t.typtype = 'b') THEN t.typname::text END`;

const TYPED_ATTRIBUTES = `pg_attribute a CROSS JOIN LATERAL (${BASE_TYPE}) base JOIN pg_type t ON t.oid = base.id`;

const RECORD_FIELDS = `
  SELECT json_agg(json_build_object(
    'name', a.attname, 'modifier', base.modifier,
    'base', CASE WHEN NOT base.is_array AND a.attcollation IN (0, '"default"'::regcollation) THEN ${BASE_NAME} END)
    ORDER BY a.attnum)
  FROM (SELECT t.typrelid AS id) composite, ${TYPED_ATTRIBUTES}
  WHERE a.attrelid = composite.id AND a.attnum > 0 AND NOT a.attisdropped`;

const COLUMNS = `
  SELECT json_agg(json_build_object(
    'name', a.attname, 'nativeType', format_type(a.atttypid, a.atttypmod),
    'base', ${BASE_NAME}, 'fields', CASE WHEN t.typtype = 'c' THEN (${RECORD_FIELDS}) END,
    'baseSql', format_type(t.oid, -1), 'modifier', base.modifier, 'isArray', base.is_array, 'isDomain', base.is_domain,
    'notNull', a.attnotnull AND c.relkind IN ('r', 'p') AND NOT EXISTS (
      SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated),
    'keyPosition', (
      SELECT array_position(conkey, a.attnum) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND NOT condeferrable
        AND true = ALL (SELECT has_column_privilege(c.oid, part, 'SELECT') FROM unnest(conkey) AS part)),
    'enumName', t.typname,
    'enumLabels', CASE WHEN t.typtype = 'e' THEN ARRAY(
      SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
    'collation', (SELECT CASE WHEN NOT collisdeterministic THEN 'nondeterministic' WHEN collctype IN ('C', 'POSIX') THEN 'C' END
      FROM pg_collation WHERE oid = a.attcollation),
    'isCollated', a.attcollation NOT IN (0, '"default"'::regcollation, '"C"'::regcollation)) ORDER BY a.attnum)
  FROM ${TYPED_ATTRIBUTES}
  WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')`;

/** A partitioned table is as large as its partitions. One that was never analysed has the count of its live rows. */
const SIZE = `
  WITH RECURSIVE part(id) AS (SELECT c.oid UNION SELECT inhrelid FROM part JOIN pg_inherits ON inhparent = id)
  SELECT sum(CASE WHEN reltuples > 0 THEN reltuples::float8 ELSE nullif(pg_stat_get_live_tuples(id), 0) END) AS rows,
    nullif(sum(relpages), 0) * current_setting('block_size')::float8 AS bytes
  FROM part JOIN pg_class p ON p.oid = id WHERE p.relkind IN ('r', 'm', 'f')`;

const tablesWhere = (condition: string, size = SIZE): string => `
  SELECT n.nspname AS schema, c.relname AS name, pg_table_is_visible(c.oid) AS "isVisible", size.*, (${COLUMNS}) AS columns,
    c.relkind AS kind, c.relkind = 'r' AND c.relpersistence = 'u' AND pg_is_in_recovery() AS "isUnloggedOnStandby",
    c.relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT') AS "isLockable",
    c.relkind = 'r' AND NOT c.relhassubclass AND NOT c.relrowsecurity AS "isPlain", c.relrowsecurity AS "hasPolicies"
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace CROSS JOIN LATERAL (${size}) size
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't' AND NOT c.relispartition AND ${condition}
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
  ORDER BY 1, 2`;

/** The query that describes these tables again, without their sizes. */
export const describing = (tables: readonly SqlTable[]): string =>
  tablesWhere(
    `c.oid IN (${tables.map(({ from }) => `to_regclass(${quoteText(from)})`).join(", ")})`,
    "SELECT NULL::float8 AS rows, NULL::float8 AS bytes",
  );

function unloggedProblem(name: string): SqlTable["problem"] {
  const [code, happened, remedy] = UNLOGGED_ON_STANDBY;
  return { code, problem: `${quoted(name)} cannot be read: PostgreSQL ${happened}`, remedy };
}

/** A table is listed as schema.name, and also by its bare name if the role's search path finds it. */
export function tablesOf({
  schema,
  name,
  isVisible,
  kind,
  isUnloggedOnStandby,
  isLockable,
  isPlain,
  hasPolicies,
  rows,
  bytes,
  columns,
}: CatalogTable): PostgresTable[] {
  const table = {
    from: `${quoteName(schema)}.${quoteName(name)}`,
    columns: (columns ?? []).map((column) => ({
      ...describeColumn(column, name),
      ...(column.keyPosition && { keyPosition: column.keyPosition }),
    })),
    rows: rows === null ? undefined : Math.round(rows),
    bytes: bytes ?? undefined,
    isLockable,
    isPlain,
    hasPolicies,
    format: FORMATS[kind],
    ...(isUnloggedOnStandby && { columns: [], problem: unloggedProblem(name) }),
  };
  return [...(isVisible ? [[name]] : []), [schema, name]].map((parts) => ({ ...table, name: parts }));
}

const versionOf = (table: string, rows: string, more = "0"): string =>
  `(SELECT count(*) || ':' || coalesce(sum(xmin::text::numeric + ${more}), 0) FROM ${table} WHERE ${rows})`;

/** Any change to a definition, a grant or a statistic writes one of these rows. */
const STATE = `
  SELECT current_setting('server_version_num')::integer AS release, current_setting('server_encoding') AS encoding,
    concat_ws(' ', pg_is_in_recovery(), ${versionOf("pg_class", `oid >= ${FIRST_USER_OID}`, "reltuples::numeric")},
      ${versionOf("pg_attribute", `attrelid >= ${FIRST_USER_OID}`)}, ${versionOf("pg_namespace", "true")},
      ${versionOf("pg_enum", "true")}, ${versionOf("pg_constraint", `contype = 'p'`)}) AS version`;

interface State {
  readonly release: number;
  readonly encoding: string;
  readonly version: string;
}

const OLDEST_RELEASE = 14;
/** Live row counts and role memberships can change without changing `STATE`. */
const MAX_AGE_MS = 60_000;
const TIMEOUT_MS = 20_000;
/** If checking a large catalog takes longer than this, the result is trusted for 20 times as long as the check took. */
const SLOW_CHECK_MS = 20;
const MANY_TABLES = 1000;

function checkServer({ release, encoding }: State): void {
  const refuse = (problem: string, remedy: string): never => {
    throw new FerryError({ code: "failed_precondition", problem, remedy });
  };
  if (release < OLDEST_RELEASE * 10_000)
    refuse(`the server is PostgreSQL ${Math.floor(release / 10_000)}`, `use ${OLDEST_RELEASE} or later`);
  if (encoding !== "UTF8")
    refuse(
      `the database's encoding is ${encoding}, in which text cannot be compared by code point`,
      "serve a UTF8 database",
    );
}

/** The tables that the role may read. Each call checks for changes with one small query. */
export class PostgresCatalog {
  /** Such as "15.18". Empty until the server has answered. */
  release = "";
  #known: { readonly tables: readonly PostgresTable[]; readonly version: string; readonly at: number } | undefined;
  #trustedUntil = 0;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<readonly PostgresTable[]> | undefined;
  readonly #statistics = new PostgresStatistics((sql) => this.#pinnedQuery(sql));

  constructor(
    readonly server: Server,
    readonly closing: AbortSignal,
  ) {}

  /**
   * Callers share only a refresh that has not started yet, so each sees everything that was committed before it asked.
   */
  tables(): Promise<readonly PostgresTable[]> {
    if (this.#known && Date.now() < this.#trustedUntil) return Promise.resolve(this.#known.tables);
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      return this.#refresh();
    });
    this.#running = this.#next.catch(() => {});
    return this.#next;
  }

  forget(): void {
    this.#known = undefined;
  }

  async #refresh(): Promise<readonly PostgresTable[]> {
    const started = Date.now();
    const [state] = (await this.#query<State>(STATE)) as [State];
    const took = Date.now() - started;
    checkServer(state);
    this.release = `${Math.floor(state.release / 10_000)}.${state.release % 10_000}`;
    if (this.#known?.version !== state.version || started - this.#known.at > MAX_AGE_MS) {
      const found = await this.#pinnedQuery<CatalogTable>(tablesWhere(`c.oid >= ${FIRST_USER_OID}`));
      const tables = await this.#statistics.addTo(found.flatMap(tablesOf));
      this.#known = { tables, version: state.version, at: started };
    }
    const { tables } = this.#known;
    this.#trustedUntil = took > SLOW_CHECK_MS && tables.length > MANY_TABLES ? Date.now() + 20 * took : 0;
    return tables;
  }

  #pinnedQuery<Row>(sql: string): Promise<Row[]> {
    return this.#query([...PIN_SETTINGS, BUILT_INS_FIRST, sql].join("; "));
  }

  async #query<Row>(sql: string): Promise<Row[]> {
    const stop = new AbortController();
    const silence = new FerryError({
      code: "unavailable",
      problem: `PostgreSQL did not describe its tables within ${TIMEOUT_MS / 1000} s`,
      remedy: "check the server and the network, then try again",
    });
    const timer = setTimeout(() => stop.abort(silence), TIMEOUT_MS);
    const stopListening = onAbort(this.closing, (reason) => stop.abort(reason));
    try {
      const [client, rows] = await this.server.start<Row>(sql, stop.signal);
      client.release();
      return rows;
    } catch (error) {
      throw this.server.explain(error);
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}
