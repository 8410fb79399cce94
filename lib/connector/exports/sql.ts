// The SQL compiler, and the parts that dialects are made of.

export { stagedTable } from "../sql/compilation.js";
export { sqlConnector } from "../sql/connector.js";
export { exactText } from "../sql/decorrelation/compile.js";
export {
  type Change,
  type CreateTable,
  type CreateView,
  type Delete,
  type Drop,
  type Insert,
  type Lookup,
  type Query,
  RAISED_ERROR_PREFIX,
  RaisedError,
  type SqlColumn,
  type SqlDatabase,
  type SqlSession,
  type SqlTable,
  type Update,
} from "../sql/driver.js";
export type { Binder, CastRow, Operand, SqlFlavor, TextColumn, TextRows } from "../sql/flavor.js";
export type { FunctionRow, SqlCall, TextWidth } from "../sql/function-row.js";
export { count, countRows, ORDERED_OVERLOADS } from "../sql/rows/aggregates.js";
export { fillCount } from "../sql/rows/arrays.js";
export { booleanRows } from "../sql/rows/boolean.js";
export {
  BYTES,
  FLOATS as FLOAT_KINDS,
  INTEGERS as INTEGER_KINDS,
  INTERVALS,
  MOMENTS,
  NUMBERS as NUMBER_KINDS,
  TEXT_FORMS,
  TEXTS as TEXT_KINDS,
} from "../sql/rows/casts.js";
export {
  BY_ZERO,
  checkedFloatRows,
  checkedSubstringRow,
  floatOverflow,
  IN_DOMAIN,
  rejectRow,
} from "../sql/rows/checked.js";
export { comparisonRows, nullSkippingRows } from "../sql/rows/comparison.js";
export { EXPANDING_LETTERS, fullCaseRows, withSmallSpecials } from "../sql/rows/datafusion.js";
export { logarithmErrors, powerErrors, tooLarge } from "../sql/rows/decimal-powers.js";
export {
  checkedChr,
  checkedCovariance,
  checkedDecode,
  checkedPercentile,
  roundBinary,
  splitPart,
  truncationRow,
} from "../sql/rows/library.js";
export {
  bitsOf,
  DEFAULT_MODE,
  GOES_AWAY,
  NEAREST,
  OVERFLOW_CHOICES,
  overflowError,
  WITH_DOMAIN,
  WITH_LOG_DOMAIN,
  withDefaultMode,
} from "../sql/rows/numbers.js";
export {
  asResult,
  atLeast,
  type Branch,
  cases,
  integerLiteral,
  native,
  nativeOver,
  nullWith,
  onlyIf,
  operand,
  ordered,
  outsideDomain,
  type Render,
  type RowDetails,
  rowsOf,
  textLiteral,
  withinLength,
} from "../sql/rows/parts.js";
export { type PatternEngine, type PatternSearch, patternRows } from "../sql/rows/patterns.js";
export { statisticRows } from "../sql/rows/statistics.js";
export { frameExclusionRow, windowRows } from "../sql/rows/windows.js";
export { wordCharacters } from "../sql/rows/words.js";
export * from "./skipping.js";
