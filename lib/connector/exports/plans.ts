// The typed plan, its types and its traversals.

export { formatPath, type PlanPath } from "../../base/plan-path.js";
export { CHOICE_VALUES, conversionName } from "../../capabilities/vocabulary.js";
export { commonType, exactDigits, related, widens } from "../../plan/conversion.js";
export { castCanFail } from "../../plan/effects.js";
export {
  type Aggregation,
  type Case,
  type Cast,
  columnRef,
  type InList,
  type Invocation,
  type Literal,
  literal,
  valuesAmong,
} from "../../plan/expr.js";
export type { FileFormat, FileItem, IcebergRead, TextFormat } from "../../plan/files.js";
export { flattenNames, matchName, misplacedField, nearestName } from "../../plan/names.js";
export { type ColumnStatistics, mergeStatistics, usableStatistics } from "../../plan/statistics.js";
export { definitionOf, type SqlTraits } from "../../plan/table.js";
export {
  decimalType,
  hasLooseEquality,
  INTEGER_DIGITS,
  innerTypes,
  isBinary,
  isFloat,
  isHeldAsText,
  isInteger,
  isNumeric,
  isText,
  MAX_DECIMAL_PRECISION,
  type SimpleKind,
  sameValues,
  simpleType,
  type TypeKind,
  type TypeOf,
  withNullable,
} from "../../plan/types.js";
export { expressionsOf, usedColumns } from "../../plan/uses.js";
export { isAbout, type Restriction } from "../../planner/support/restrictions.js";
export { columnPath } from "../../planner/support/site.js";
