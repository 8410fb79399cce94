import { type Field, type SqlTable, simpleType, type TextFormat } from "../../../lib/connector/index.js";
import type { Dataset } from "../catalog/datasets.js";
import { guessedBytes } from "../catalog/describe.js";
import { keyColumns } from "../catalog/partitions.js";
import { mapFiles } from "../catalog/text-file.js";
import type { Connection } from "../connection.js";
import { type Destination, TableLoader } from "../table-loader.js";
import { type ByteRange, WHOLE_FILE } from "./byte-range.js";
import { readLines } from "./text-lines.js";
import { textColumn } from "./text-values.js";

interface TextLoad {
  readonly format: TextFormat;
  /** One for each file. */
  readonly ranges: readonly ByteRange[];
  readonly schema: readonly Field[];
  readonly destination: Destination;
}

/**
 * Loads delimited text into a table whose columns are the declared fields. A field named like a partition key comes
 * from the folders.
 */
export async function loadText(connection: Connection, dataset: Dataset, load: TextLoad): Promise<SqlTable> {
  const { format, ranges, schema, destination } = load;
  const keyName = (name: string): string => name.toLowerCase();
  const declared = new Set(schema.map(({ name }) => keyName(name)));
  const keys = keyColumns(dataset).filter(({ field }) => declared.has(keyName(field.name)));
  const keyOf = ({ name }: Field): number => keys.findIndex(({ field }) => keyName(field.name) === keyName(name));
  const inLines = schema.filter((field) => keyOf(field) < 0);
  const cells = inLines.map(({ name }) => ({ name, type: simpleType("string"), arrowType: "utf8" }));
  const loader = await TableLoader.create(connection, destination, [...cells, ...keys.map(({ field }) => field)]);
  try {
    await mapFiles(dataset, async (path, index) => {
      const range = ranges[index] ?? WHOLE_FILE;
      const lines = readLines(path, { format, range, width: cells.length, signal: connection.signal });
      for await (const { rows, columns } of lines) {
        await loader.append({ rows, columns: [...columns, ...keys.map((key) => key.column(index, rows))] });
      }
    });
    const table = await loader.finish([dataset.name]);
    const columns = schema.map((field) => {
      const key = keyOf(field);
      if (key < 0) return textColumn(field, `c${inLines.indexOf(field)}`, format.nullText);
      const column = textColumn(field, `CAST(c${cells.length + key} AS VARCHAR)`, undefined);
      return { ...column, type: column.type && { ...column.type, nullable: true } };
    });
    return { ...table, columns, bytes: guessedBytes(columns, table.rows ?? 0) };
  } finally {
    loader.close();
  }
}
