import { open } from "node:fs/promises";
import {
  FerryError,
  type FileOptions,
  type IncomingField,
  openArrowFile,
  quoted,
  type SqlTable,
} from "../../../lib/connector/index.js";
import type { Dataset } from "../catalog/datasets.js";
import { measure } from "../catalog/infer.js";
import { keyColumns } from "../catalog/partitions.js";
import { mapFiles } from "../catalog/text-file.js";
import type { Connection } from "../connection.js";
import { type PartColumn, unionByName } from "../files/union.js";
import { type Destination, TableLoader, tableSql } from "../table-loader.js";
import type { TableFormat } from "./format.js";

const destinationOf = (alias: string): Destination => ({ catalog: "memory", table: alias });

export const arrowFormat: TableFormat = {
  name: "arrow",
  ending: /\.(arrow|arrows|feather|ipc)$/i,
  partHeader: /^(ARROW1|\xff{4})/,
  snapshot: async (dataset, { connection, alias, maxDecompressedBytes }) => [
    await loadArrow(connection, dataset, destinationOf(alias), { maxDecompressedBytes }),
  ],
  release: ({ connection, alias }) => dropArrow(connection, destinationOf(alias)),
};

/** Files with equal fields share a table, whose name starts with this. */
const partPrefix = ({ table }: Destination): string => `${table}_part`;

/**
 * DuckDB has no Arrow reader built in, so the files are loaded into tables, which can spill. A column with a value
 * that its type cannot hold is left without a type.
 */
export async function loadArrow(
  connection: Connection,
  dataset: Dataset,
  destination: Destination,
  options: FileOptions,
): Promise<SqlTable> {
  /** The cause, by column. */
  const unfit = new Map<string, string>();
  for (;;) {
    const names = new Set<string>();
    const skips = (name: string): boolean => names.add(name) && unfit.has(name);
    try {
      const table = await loadFiles(connection, dataset, destination, { ...options, skips });
      const columns = table.columns.map((column) =>
        unfit.has(column.name) ? { ...column, nativeType: `${column.nativeType} (${unfit.get(column.name)})` } : column,
      );
      return { ...table, columns };
    } catch (error) {
      if (!(error instanceof FerryError) || error.code !== "out_of_range") throw error;
      const causeIn = (name: string): string | undefined => error.problem.split(`column ${quoted(name)}: `)[1];
      const name = [...names].find((one) => !unfit.has(one) && causeIn(one));
      if (name === undefined) throw error;
      unfit.set(name, causeIn(name) ?? "");
      await dropArrow(connection, destination);
    }
  }
}

/** Frees what `loadArrow` has loaded. */
async function dropArrow(connection: Connection, destination: Destination): Promise<void> {
  const parts = await connection.rows<{ name: string }>(
    `SELECT table_name AS name FROM duckdb_tables()
     WHERE database_name = '${destination.catalog}' AND starts_with(table_name, '${partPrefix(destination)}')`,
  );
  for (const { name } of parts) await connection.run(`DROP TABLE ${tableSql({ ...destination, table: name })}`);
}

async function loadFiles(
  connection: Connection,
  dataset: Dataset,
  destination: Destination,
  options: FileOptions,
): Promise<SqlTable> {
  const keys = keyColumns(dataset);
  const loaders = new Map<string, TableLoader>();
  const loaderFor = async (fields: readonly IncomingField[]): Promise<TableLoader> => {
    const signature = JSON.stringify(fields);
    const part = { ...destination, table: `${partPrefix(destination)}${loaders.size}` };
    const loader = loaders.get(signature) ?? (await TableLoader.create(connection, part, fields));
    loaders.set(signature, loader);
    return loader;
  };
  try {
    await mapFiles(dataset, async (path, index) => {
      const file = await open(path);
      try {
        const { fields, batches } = await openArrowFile(file, options);
        const stored = new Set(fields.map(({ name }) => name.toLowerCase()));
        const added = keys.filter(({ field }) => !stored.has(field.name.toLowerCase()));
        const loader = await loaderFor([...fields, ...added.map(({ field }) => field)]);
        for await (const { rows, columns } of batches) {
          await loader.append({ rows, columns: [...columns, ...added.map((key) => key.column(index, rows))] });
        }
      } finally {
        await file.close();
      }
    });
    const parts: SqlTable[] = [];
    for (const loader of loaders.values()) parts.push(await loader.finish([dataset.name]));
    return unionByName(parts.length > 1 ? await withEmptyColumnsMarked(connection, parts) : parts);
  } finally {
    for (const loader of loaders.values()) loader.close();
  }
}

async function withEmptyColumnsMarked(connection: Connection, parts: readonly SqlTable[]): Promise<SqlTable[]> {
  const marked: SqlTable[] = [];
  for (const part of parts) {
    const counts = await measure(
      connection,
      part.from,
      part.columns.map(({ sql, type }) => (type ? [`count(${sql})`] : [])),
    );
    const columns = part.columns.map((column, i): PartColumn => ({ ...column, withoutValues: counts[i]?.[0] === 0 }));
    marked.push({ ...part, columns });
  }
  return marked;
}
