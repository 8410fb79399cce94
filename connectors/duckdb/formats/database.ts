import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { SqlColumn, SqlTable } from "../../../lib/connector/index.js";
import type { Dataset, Root } from "../catalog/datasets.js";
import { describeColumns, guessedBytes, required } from "../catalog/describe.js";
import { quoteName, quoteText } from "../quote.js";
import { withCollations } from "./collations.js";
import type { SnapshotContext, TableFormat } from "./format.js";

export const databaseFormat: TableFormat = {
  name: "duckdb",
  fileHeader: /^.{8}DUCK/s,
  snapshot: listDatabase,
  describeTable,
  release: ({ connection, alias }) => connection.run(`DETACH DATABASE IF EXISTS ${quoteName(alias)}`),
  preferredAlias: naturalAlias,
  isDatabase: true,
};

interface Entry {
  readonly schema_name: string;
  readonly name: string;
  /** Null for a view. */
  readonly rows: number | null;
  readonly comment: string | null;
  readonly has_primary_key: boolean;
}

const MADE_FROM = "Made by a Ferry plan from ";

/** Records which tables a view reads. Without it a caller could read through the view after losing their grant. */
export const viewComment = (read: readonly Pick<SqlTable, "name">[]): string =>
  MADE_FROM + JSON.stringify(read.map(({ name }) => name.join(".")));

function namesIn(comment: string | null): string[] {
  if (!comment?.startsWith(MADE_FROM)) return [];
  try {
    return JSON.parse(comment.slice(MADE_FROM.length)).map(String);
  } catch {
    // The comment was edited. Treated as a table name, it matches only a grant of all tables.
    return [comment];
  }
}

const servedName = ({ schema_name: schema, name }: Entry): string[] => (schema === "main" ? [name] : [schema, name]);

/** The tables behind a view that a plan made, under the names that DuckDB, which ignores case, now finds for them. */
function tablesBehind(view: Entry, entries: readonly Entry[]): string[] {
  const names = new Set(namesIn(view.comment));
  // A set's loop also visits what is added to it.
  for (const name of names) {
    for (const entry of entries) {
      const dotted = servedName(entry).join(".");
      if (dotted.toLowerCase() !== name.toLowerCase()) continue;
      for (const behind of [dotted, ...namesIn(entry.comment)]) names.add(behind);
    }
  }
  return [...names];
}

const ownName = (path: string): string => basename(path).split(".")[0] ?? "";

/** The name that DuckDB gives the database on its own, which its views may spell out. Undefined if that is taken. */
function naturalAlias({ path }: Dataset, roots: readonly Root[]): string | undefined {
  const name = ownName(path);
  const others = roots
    .filter((root) => root.format === databaseFormat && root.path !== path)
    .map((root) => ownName(root.path));
  const taken = ["", "main", "memory", "system", "temp", ...others];
  return taken.some((other) => other.toLowerCase() === name.toLowerCase()) ? undefined : name;
}

interface EnumType {
  readonly name: string;
  readonly labels: readonly string[];
}

/** DuckDB tells a column's labels, and not the name of its type. */
function withEnumName(column: SqlColumn, enums: readonly EnumType[]): SqlColumn {
  const [type, rival] = enums.filter(({ labels }) => isDeepStrictEqual(labels, column.enumLabels));
  return type && !rival ? { ...column, enumName: type.name } : column;
}

/** A table's name in SQL, given the name under which it is served. */
export const qualified = (alias: string, name: readonly string[]): string =>
  [alias, ...(name.length === 1 ? ["main"] : []), ...name].map(quoteName).join(".");

const ownObjects = (alias: string): string => `database_name = ${quoteText(alias)} AND NOT internal`;

type Attached = Pick<SnapshotContext, "connection" | "alias">;

const namedEnums = ({ connection, alias }: Attached): Promise<EnumType[]> =>
  connection.rows(
    `SELECT type_name AS name, labels FROM duckdb_types() WHERE ${ownObjects(alias)} AND labels IS NOT NULL`,
  );

/** The indexes of the key's columns, in its order. */
async function primaryKeyOf({ name }: SqlTable, { connection, alias }: Attached): Promise<readonly number[]> {
  const [table = "", schema = "main"] = name.toReversed();
  const [key] = await connection.rows<{ indexes: number[] }>(
    `SELECT constraint_column_indexes::INTEGER[] AS indexes FROM duckdb_constraints()
     WHERE database_name = ${quoteText(alias)} AND schema_name = ${quoteText(schema)} AND table_name = ${quoteText(table)}
       AND constraint_type = 'PRIMARY KEY'`,
  );
  return key?.indexes ?? [];
}

/** Attaches a DuckDB database as `alias`, and names its tables and views. */
async function listDatabase(dataset: Dataset, { connection, alias }: SnapshotContext): Promise<SqlTable[]> {
  const mode = dataset.held ? "READ_WRITE" : "READ_ONLY";
  await connection.run(`ATTACH IF NOT EXISTS ${quoteText(dataset.path)} AS ${quoteName(alias)} (TYPE duckdb, ${mode})`);
  const ours = ownObjects(alias);
  const entries = await connection.rows<Entry>(
    `SELECT schema_name, table_name AS name, estimated_size AS "rows", NULL AS comment, has_primary_key
       FROM duckdb_tables() WHERE ${ours}
     UNION ALL SELECT schema_name, view_name, NULL, comment, false FROM duckdb_views() WHERE ${ours} ORDER BY ALL`,
  );
  const mayHaveEnum = (await namedEnums({ connection, alias })).length > 0;
  return entries.map((entry) => {
    const [name, madeFrom] = [servedName(entry), tablesBehind(entry, entries)];
    const stored = entry.rows !== null && { rows: entry.rows, writable: dataset.held };
    const hints = { hasPrimaryKey: entry.has_primary_key, mayHaveEnum, ...(madeFrom.length > 0 && { madeFrom }) };
    return { name, from: qualified(alias, name), columns: [], ...stored, ...hints };
  });
}

async function describeTable(outline: SqlTable, database: Attached): Promise<SqlTable> {
  const { connection } = database;
  const { from, rows } = outline;
  const described = await withCollations(connection, from, await describeColumns(connection, from, { collated: true }));
  const enums = described.some(({ enumLabels }) => enumLabels) ? await namedEnums(database) : [];
  const named = described.map((column) => withEnumName(column, enums));
  if (rows === undefined) return { ...outline, columns: named };
  const constraints = await connection.rows<{ null: string; key: string | null }>(`DESCRIBE ${from}`);
  // Finding a key's order goes through the constraints of every table.
  const isCompound = constraints.filter(({ key }) => key === "PRI").length > 1;
  const order = isCompound ? await primaryKeyOf(outline, database) : [];
  const positionOf = (index: number): number => (isCompound ? order.indexOf(index) + 1 : 1);
  const columns = named.map((column, i) => ({
    ...(constraints[i]?.null === "NO" ? required(column) : column),
    ...(constraints[i]?.key === "PRI" && { keyPosition: positionOf(i) }),
  }));
  return { ...outline, columns, bytes: guessedBytes(columns, rows) };
}
