// Reading only the files that may hold rows which a plan wants.
export {
  ALWAYS,
  constantsOf,
  isAlways,
  junction,
  mapConstants,
  mapTests,
  NEVER,
  type Predicate,
  type Test,
} from "../../planner/skipping/predicate.js";
export { compareScalars, mayMatch, rangeOfValue, type Scalar, type ValueRange } from "../../planner/skipping/ranges.js";
export { type TypedValue, withTypedConstants } from "../../planner/skipping/typed-constants.js";
export {
  type DeferredScan,
  deferredFrom,
  fillScans,
  type ScanConstant,
  type ScanRequest,
} from "../sql/deferred-scans.js";
