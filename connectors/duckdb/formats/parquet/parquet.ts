// DuckDB casts each file's values to the types of the first, and lets a folder's name replace a stored column. So only
// files that agree are scanned together, and the scans are joined by rules that lose nothing.

import { mergeStatistics, type SqlColumn, type SqlTable } from "../../../../lib/connector/index.js";
import type { Dataset } from "../../catalog/datasets.js";
import { fileList, guessedBytes, required } from "../../catalog/describe.js";
import {
  constantKeys,
  NO_PARTITIONS,
  type PartitionedTable,
  type Partitions,
  partitionsOf,
  refuseForeignKeys,
} from "../../catalog/partitions.js";
import type { Connection } from "../../connection.js";
import { type PartColumn, unionByName } from "../../files/union.js";
import { quoteName } from "../../quote.js";
import type { CopyFolder } from "../../spill-budget.js";
import { duckdbFlavor } from "../../sql/flavor.js";
import type { TableFormat } from "../format.js";
import { type Footer, layoutOf, type StoredColumn } from "./footers.js";
import { decodeColumns, type Scan } from "./int96.js";
import { KnownFooters } from "./known-footers.js";
import { asPartOf } from "./part.js";
import { copyWithLocalTimes, countUtcNanos } from "./times.js";

export const parquetFormat: TableFormat = {
  name: "parquet",
  ending: /(\.(snappy|gz|gzip|zstd))?\.(parquet|parq|pq)$/i,
  partHeader: /^PAR1/,
  async snapshot(dataset, { connection, scratch, kept }) {
    const { partOf: whole, files } = dataset;
    const [known, ofWhole] = [await kept.state(KnownFooters), whole?.kept.peek(KnownFooters)];
    if (ofWhole) known.learn(ofWhole, files);
    const table = await describeParquet(connection, dataset, { scratch, known });
    return [whole ? asPartOf(whole.table, table) : table];
  },
  readsRemote: true,
  isRewritable: true,
  cachesFooters: true,
};

/** Names for two more columns of `from`: the path of each row's file, and the row's number in it. */
export interface Origin {
  readonly file: string;
  readonly row: string;
}

interface ParquetOptions {
  readonly origin?: Origin | undefined;
  /** A folder for copies of files that DuckDB would misread. Without it, the columns at fault have no type. */
  readonly scratch?: CopyFolder | undefined;
  readonly known?: KnownFooters | undefined;
}

/** Files that one call of `read_parquet` reads exactly. */
interface Group {
  readonly footers: Footer[];
  /** The column as each file has it, by name. A name that a file repeats is followed by NULs. */
  readonly columns: Map<string, StoredColumn[]>;
  /** The names of its columns in lower case. */
  readonly names: Set<string>;
  /** The keys that its files lack, if they store others. DuckDB takes all keys from folders, or none. */
  readonly constants: readonly SqlColumn[] | undefined;
}

export async function describeParquet(
  connection: Connection,
  dataset: Dataset,
  { origin, scratch, known }: ParquetOptions = {},
): Promise<PartitionedTable> {
  const footers = await (known ?? new KnownFooters()).of(connection, dataset.files);
  if (scratch !== undefined && footers.some((footer) => countUtcNanos(footer) > 0)) {
    return describeParquet(connection, await copyWithLocalTimes(dataset, footers, scratch));
  }
  const partitions = partitionsOf(dataset);
  const tables: SqlTable[] = [];
  const groups = groupFiles(dataset, footers);
  for (const group of groups) {
    const table = await describeGroup(connection, group, group.constants ? NO_PARTITIONS : partitions, origin);
    tables.push({ ...table, name: [dataset.name] });
  }
  const table = unionByName(tables, origin ? [origin.file, origin.row].map(quoteName) : []);
  const stored = new Set(groups.flatMap(({ names }) => [...names]));
  const folderKeys = partitions.keys.filter((key) => !stored.has(key.toLowerCase()));
  return folderKeys.length > 0 ? { ...table, folderKeys } : table;
}

const isOneLayout = (footers: readonly Footer[]): boolean => new Set(footers.map(layoutOf)).size <= 1;

function byName({ columns }: Footer): Map<string, StoredColumn> {
  const found = new Map<string, StoredColumn>();
  for (const column of columns) {
    let key = column.name;
    while (found.has(key)) key += "\0";
    found.set(key, column);
  }
  return found;
}

const encodingOf = ({ type, leaves }: StoredColumn): string => JSON.stringify([type, leaves]);

function groupFiles(dataset: Dataset, footers: readonly Footer[]): Group[] {
  const constantsOf = constantKeys(dataset);
  const kinds = new Map<string, Group[]>();
  for (const footer of footers) {
    const own = [...byName(footer)];
    const keys = constantsOf(footer.path);
    const stored = new Set(footer.columns.map(({ name }) => name.toLowerCase()));
    const lacking = keys.filter(({ name }) => !stored.has(name.toLowerCase()));
    const constants = lacking.length < keys.length ? lacking : undefined;
    // One option of the scan reads all its INT96 columns.
    const int96 = footer.columns.flatMap(({ leaves }) => leaves).find((leaf) => leaf.int96)?.int96;
    // DuckDB matches names in any case, so a file with two names that are alike is scanned only with its equals.
    const layout = stored.size < own.length ? layoutOf(footer) : undefined;
    const kind = JSON.stringify([constants, int96, layout]);
    const groups = kinds.get(kind) ?? [];
    kinds.set(kind, groups);
    const fits = ({ columns, names }: Group): boolean =>
      own.every(([key, column]) => {
        const [known] = columns.get(key) ?? [];
        return known ? encodingOf(known) === encodingOf(column) : !names.has(key.toLowerCase());
      });
    const group: Group = groups.find(fits) ?? { footers: [], columns: new Map(), names: new Set(), constants };
    for (const name of stored) group.names.add(name);
    if (group.footers.push(footer) === 1) groups.push(group);
    for (const [key, column] of own) group.columns.get(key)?.push(column) ?? group.columns.set(key, [column]);
  }
  return [...kinds.values()].flat();
}

async function describeGroup(
  connection: Connection,
  group: Group,
  partitions: Partitions,
  origin: Origin | undefined,
): Promise<Omit<SqlTable, "name">> {
  const { footers, constants = [] } = group;
  const inFiles = [...group.columns.values()];
  refuseForeignKeys(partitions, [...group.columns.keys()]);
  const isAlike = isOneLayout(footers);
  // Valid bounds leave NaN out, and DuckDB takes them for the whole range unless it is told.
  const options = [partitions.options, "can_have_nan = true", ...(isAlike ? [] : ["union_by_name = true"])];
  const scan: Scan = (files, ...more) => `read_parquet(${[fileList(files), ...options, ...more].join(", ")})`;
  const versionsOf = ({ name }: SqlColumn, i: number): StoredColumn[] | undefined =>
    isAlike ? inFiles[i] : group.columns.get(name);
  const scanned = await decodeColumns(
    connection,
    { scan, footers },
    (column, i) => versionsOf(column, i)?.[0]?.leaves ?? [],
  );
  const rows = footers.reduce((sum, footer) => sum + footer.rows, 0);
  const columns = scanned.columns.flatMap((column, i): SqlColumn[] => {
    if (partitions.foreignKeys.includes(column.name)) return [];
    const versions = versionsOf(column, i);
    return [versions ? withStatistics(column, versions, footers.length) : column];
  });
  const names = scanned.columns.map(({ name }) => name);
  const from = origin ? withOrigin(scanned.from, names, origin) : scanned.from;
  return { from, columns: [...columns, ...constants], rows, bytes: guessedBytes(columns, rows) };
}

/** No statistics pass the lambda, and no filter passes the pin into the scan. */
export const withoutBounds = (sql: string): string =>
  duckdbFlavor.pin(`invoke(lambda ferry_stored: ferry_stored, ${sql})`);

function withStatistics(described: SqlColumn, versions: readonly StoredColumn[], files: number): PartColumn {
  const largest = versions.reduce((most, version) => Math.max(most, version.largest), 0);
  const wholeDigits = described.type?.kind === "decimal" ? digitsUpTo(largest) : undefined;
  const column = {
    ...described,
    // DuckDB renames a column that differs from another only in case.
    name: versions[0]?.name ?? described.name,
    ...(versions.some((version) => version.hasUnsoundBounds) && { sql: withoutBounds(described.sql) }),
    ...(versions.every((version) => version.withoutValues) && { withoutValues: true }),
    ...(wholeDigits !== undefined && { wholeDigits }),
    statistics: mergeStatistics(versions),
  };
  return versions.length === files && versions.every((version) => version.withoutNulls) ? required(column) : column;
}

/** Rounded to a double, a number may seem to have one digit more than it has, but with this margin never one less. */
export const digitsUpTo = (largest: number): number | undefined =>
  Number.isFinite(largest) ? Math.max(0, Math.floor(Math.log10(largest) + 1e-9) + 1) : undefined;

/** The scan's columns are renamed and named back, since one of them may hide DuckDB's own behind its name. */
function withOrigin(scan: string, names: readonly string[], { file, row }: Origin): string {
  const selected = names.map((name, i) => `c${i} AS ${quoteName(name)}`);
  const own = `filename AS ${quoteName(file)}, file_row_number AS ${quoteName(row)}`;
  return `(SELECT ${selected.join(", ")}, ${own} FROM ${scan} AS whole(${names.map((_, i) => `c${i}`).join(", ")}))`;
}
