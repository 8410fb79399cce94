/** A source's estimates of a column. They choose among plans that are all correct, so they may be stale or wrong. */
export interface ColumnStatistics {
  /** For text and bytes: the average length of a value once it is decoded, with NULL as empty. */
  readonly width?: number | undefined;
  /** How many different values it has, besides NULL. */
  readonly distinct?: number | undefined;
  /** The share of rows that are NULL, from 0 to 1. */
  readonly nullShare?: number | undefined;
  /** For numbers, and for dates and timestamps in days since 1970. */
  readonly least?: number | undefined;
  readonly greatest?: number | undefined;
}

/** Drops what no estimate can use, since statistics come from files and from other servers. */
export function usableStatistics(given: Partial<Record<keyof ColumnStatistics, number | null>>): ColumnStatistics {
  const within = (value: number | null | undefined, least: number, most: number): number | undefined =>
    typeof value === "number" && value >= least && value <= most ? value : undefined;
  const least = within(given.least, -Number.MAX_VALUE, Number.MAX_VALUE);
  const greatest = within(given.greatest, least ?? Number.NaN, Number.MAX_VALUE);
  return {
    width: within(given.width, 0, 2 ** 31),
    distinct: within(given.distinct, 1, Number.MAX_SAFE_INTEGER),
    nullShare: within(given.nullShare, 0, 1),
    least: greatest === undefined ? undefined : least,
    greatest,
  };
}

export interface PartStatistics {
  readonly rows: number;
  readonly statistics?: ColumnStatistics | undefined;
}

/** The statistics of a column whose rows lie in several parts. What one part lacks stays unknown. */
export function mergeStatistics(all: readonly PartStatistics[]): ColumnStatistics {
  const parts = all.filter(({ rows }) => rows > 0);
  const filled = parts.filter(({ statistics }) => statistics?.nullShare !== 1);
  const rows = parts.reduce((sum, part) => sum + part.rows, 0);
  const mean = (name: "width" | "nullShare"): number =>
    parts.reduce((sum, part) => sum + (part.rows * (part.statistics?.[name] ?? Number.NaN)) / rows, 0);
  const fold = (name: keyof ColumnStatistics, combine: (a: number, b: number) => number): number =>
    filled.map(({ statistics }) => statistics?.[name] ?? Number.NaN).reduce((a, b) => combine(a, b));
  if (filled.length === 0) return {};
  // Parts whose ranges all overlap are taken to hold the same values.
  const areApart = fold("least", Math.max) > fold("greatest", Math.min);
  return usableStatistics({
    width: mean("width"),
    nullShare: Math.min(1, mean("nullShare")),
    distinct: fold("distinct", areApart ? (a, b) => a + b : Math.max),
    least: fold("least", Math.min),
    greatest: fold("greatest", Math.max),
  });
}
