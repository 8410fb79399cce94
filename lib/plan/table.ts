import type { ErrorFacts } from "../base/error.js";
import { holdsOpaque } from "./opaque.js";
import type { ColumnStatistics } from "./statistics.js";
import type { Type } from "./types.js";

/** A table as its source describes it. Plain data, so that it can go to a planning worker. */
export interface TableInfo {
  /** The name's parts, outermost first, without the source id: `["sales"]`, `["shop", "orders"]`. */
  readonly name: readonly string[];
  readonly columns: readonly ColumnInfo[];
  /** How the source keeps it, such as "parquet" or "view". */
  readonly format?: string | undefined;
  /** Estimates, where the source can tell. */
  readonly rows?: number | undefined;
  readonly bytes?: number | undefined;
  /** Whether its rows can be inserted, deleted and updated. */
  readonly writable?: boolean | undefined;
  /** Why the table cannot be read, such as a corrupt file. It then has no columns, and a plan that reads it fails. */
  readonly problem?: ErrorFacts | undefined;
  /** For an input: why the source does not take it. It completes "the input x", and the plans that read it are handed back. */
  readonly withheld?: string | undefined;
}

/** What SQL must know of a column beyond its Substrait type. `ferry.v1.Column` describes each. */
export interface SqlTraits {
  readonly behavesAs?: string | undefined;
  readonly enumName?: string | undefined;
  readonly enumLabels?: readonly string[] | undefined;
  readonly collation?: string | undefined;
  readonly recordFields?: readonly { readonly name: string; readonly type: string }[] | undefined;
  readonly keyPosition?: number | undefined;
}

/** The columns of the primary key, in its order. */
export const keyColumns = <Column extends SqlTraits>(columns: readonly Column[]): Column[] =>
  columns.filter(({ keyPosition }) => keyPosition).sort((a, b) => Number(a.keyPosition) - Number(b.keyPosition));

export interface ColumnInfo extends SqlTraits {
  readonly name: string;
  /** Not nullable only if the source proves that it holds no NULL. Undefined if Substrait has no such type. */
  readonly type: Type | undefined;
  /** An opaque type that a read may declare instead, and that holds every value with its meaning. */
  readonly exactType?: Type | undefined;
  /** The type as the source names it. */
  readonly nativeType: string;
  /** The source gives the column no type and no value, so it fits any nullable type. */
  readonly onlyNulls?: boolean | undefined;
  /** `ferry.v1.Column` describes these two. */
  readonly problem?: string | undefined;
  readonly remedy?: string | undefined;
  readonly statistics?: ColumnStatistics | undefined;
}

/** The columns as text that changes with their definition, and not with their statistics. */
export const definitionOf = (columns: readonly ColumnInfo[]): string =>
  JSON.stringify(columns.map((column) => ({ ...column, statistics: undefined })));

/** The type from which a column is converted for a read that declares `declared`. */
export const storedType = ({ type, exactType }: ColumnInfo, declared: Type): Type | undefined =>
  exactType && holdsOpaque(declared) ? exactType : type;
