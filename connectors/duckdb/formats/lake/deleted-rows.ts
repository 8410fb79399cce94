// Deleted rows may be far too many for a statement's text. They go into a temporary table of the call's, as bitmaps.
import { type ArrowColumn, simpleType } from "../../../../lib/connector/index.js";
import type { Connection } from "../../connection.js";
import { TableLoader } from "../../table-loader.js";
import { BLOCK_ROWS } from "./row-set.js";
import type { LakeFile } from "./snapshot.js";

/** The files of one call of `read_parquet`, in order, and the table for their deleted rows. */
export interface DeletedRows {
  readonly table: string;
  readonly files: readonly LakeFile[];
}

const FIELDS = [
  { name: "block", type: simpleType("i64"), arrowType: "int64" },
  { name: "bits", type: simpleType("i32"), arrowType: "int32" },
];

/** A block's key has the position of its file in the upper half. */
const BLOCK_KEY = `(CAST(stored.file_index AS BIGINT) << 32) + stored.file_row_number // ${BLOCK_ROWS}`;

/** What follows `parquetScan` to leave the rows in `table` out. */
export const withoutDeleted = (table: string): string =>
  `LEFT JOIN temp.main.${table} AS deleted ON deleted.c0 = ${BLOCK_KEY}
   WHERE (coalesce(deleted.c1, 0) >> (stored.file_row_number % ${BLOCK_ROWS})) & 1 = 0`;

const fixedColumn = (values: BigInt64Array | Int32Array): ArrowColumn => ({
  layout: "fixed",
  length: values.length,
  validity: undefined,
  width: values.BYTES_PER_ELEMENT,
  data: new Uint8Array(values.buffer),
});

export async function loadDeletedRows(connection: Connection, { table, files }: DeletedRows): Promise<void> {
  const loader = await TableLoader.create(connection, { catalog: "temp", table }, FIELDS);
  try {
    for (const [index, file] of files.entries()) {
      const blocks = (await file.deletedRows?.(connection))?.blocks ?? new Map<number, number>();
      const keys = BigInt64Array.from(blocks.keys(), (block) => (BigInt(index) << 32n) + BigInt(block));
      await loader.append({ rows: blocks.size, columns: [keys, Int32Array.from(blocks.values())].map(fixedColumn) });
    }
    await loader.finish([table]);
  } finally {
    loader.close();
  }
}
