import type { ColumnInfo, TableHandle } from "../../../lib/connector/index.js";

/** What a type does not tell of how its values are stored. */
export interface Layout {
  /** Text that is stored as an ObjectId. */
  readonly isObjectId?: boolean;
  /** No value has been seen, so none fits. */
  readonly onlyNulls?: boolean;
  readonly fields?: readonly { readonly name: string; readonly layout: Layout }[];
  readonly element?: Layout;
}

export interface MongoColumn extends ColumnInfo {
  readonly layout: Layout;
}

export interface MongoTable extends TableHandle {
  readonly columns: readonly MongoColumn[];
  readonly collection: string;
  /** Its identity and options, as the server lists them. */
  readonly definition: string;
  /** How many writes the server had counted when it was described. */
  readonly writes?: number | undefined;
  /** Also set for a time series, whose indexes are not on its documents either. */
  readonly isView: boolean;
  readonly isCollated: boolean;
  /** The collections that a read of it reads. */
  readonly storedIn: readonly string[];
}
