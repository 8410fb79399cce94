import {
  arrowBytes,
  type Batch,
  type ArrowColumn as Column,
  type Field,
  type IncomingField,
  type SqlTable,
} from "../../lib/connector/index.js";
import { storageType } from "./storage.js";

export interface StoredField extends Field {
  /** Its position among all fields, and so its column's name after a `c`. */
  readonly index: number;
}

/** Describes a table from the Arrow batches that make it. Its columns are named by position. */
export class TableFacts {
  /** The fields whose types DuckDB can hold. */
  readonly stored: readonly StoredField[];
  readonly #fields: readonly IncomingField[];
  readonly #withNulls = new Set<number>();
  #rows = 0;
  #bytes = 0;

  constructor(fields: readonly IncomingField[]) {
    this.#fields = fields;
    this.stored = fields.flatMap(({ name, type }, index) => (storageType(type) ? [{ index, name, type }] : []));
  }

  /** Counts the batch, and gives its columns for the `stored` fields. */
  add({ rows, columns }: Batch): Column[] {
    this.#rows += rows;
    return this.stored.map(({ index, type }) => {
      const column = columns[index] as Column;
      if (column.validity && rows > 0) this.#withNulls.add(index);
      this.#bytes += arrowBytes(type, { column, from: 0, to: rows });
      return column;
    });
  }

  describe(name: readonly string[], from: string): SqlTable {
    const columns = this.#fields.map(({ name, type, exactType, arrowType }, index) => {
      const onlyNulls = arrowType === "null";
      const nullable = onlyNulls || this.#withNulls.has(index);
      const column = {
        name,
        nativeType: arrowType,
        sql: `c${index}`,
        type: storageType(type) ? { ...type, nullable } : undefined,
        ...(exactType && storageType(type) && { exactType }),
      };
      return onlyNulls ? { ...column, onlyNulls } : column;
    });
    const rows = this.#rows;
    return {
      name,
      from: this.stored.length > 0 ? from : `range(${rows})`,
      columns,
      rows,
      bytes: Math.ceil(this.#bytes),
    };
  }
}
