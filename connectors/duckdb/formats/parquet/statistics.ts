// Estimates of a column, from what its file's footer says of each row group. No page is read for them.
import { type ColumnStatistics, usableStatistics } from "../../../../lib/connector/index.js";

/** What `ESTIMATES` selects for one column of one file. */
export interface LeafEstimates {
  readonly null_count: number | null;
  readonly distinct_count: number | null;
  readonly least_number: number | null;
  readonly greatest_number: number | null;
  /** The average length of the bounds, where a dictionary or deltas make the pages smaller than their values. */
  readonly packed_length: number | null;
  readonly bytes: number;
}

/** A bound as a number, and a date or a timestamp as days. */
export const boundAsNumber = (bound: string): string =>
  `coalesce(TRY_CAST(${bound} AS DOUBLE),
     CASE WHEN type IN ('INT32', 'INT64') THEN epoch(TRY_CAST(${bound} AS TIMESTAMP)) / 86400 END)`;

/** The length that packed text is taken to have if its writer left the bounds out. */
const GUESSED_LENGTH = 12;

/** Over `parquet_metadata` with the bounds as `least_value` and `greatest_value`, and as `from_number` and `to_number`. */
export const ESTIMATES = `
  sum(stats_null_count)::DOUBLE AS null_count, min(from_number) AS least_number, max(to_number) AS greatest_number,
  CASE WHEN count(stats_distinct_count) = count(*) THEN
    CASE WHEN coalesce(max(from_number) > min(to_number), max(least_value) > min(greatest_value))
      THEN sum(stats_distinct_count) ELSE max(stats_distinct_count) END END::DOUBLE AS distinct_count,
  CASE WHEN bool_or(encodings LIKE '%DICTIONARY%' OR encodings LIKE '%DELTA_BYTE_ARRAY%')
    THEN coalesce(avg(strlen(least_value) + strlen(greatest_value)) / 2, ${GUESSED_LENGTH}) END AS packed_length`;

/** A plain page holds this before each value of text or bytes. */
const LENGTH_BYTES = 4;

/** `type` is as DuckDB spells it. */
export function columnStatistics(leaf: LeafEstimates, type: string, rows: number): ColumnStatistics {
  const nullShare = leaf.null_count === null ? null : leaf.null_count / rows;
  const present = 1 - (nullShare ?? 0);
  const shared = { nullShare, distinct: leaf.distinct_count };
  if (type !== "VARCHAR" && type !== "BLOB")
    return usableStatistics({ ...shared, least: leaf.least_number, greatest: leaf.greatest_number });
  const stored = leaf.bytes / rows - LENGTH_BYTES * present;
  return usableStatistics({ ...shared, width: Math.max(stored, (leaf.packed_length ?? 0) * present) });
}
