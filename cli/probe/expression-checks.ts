// Each kind of expression but calls and casts, as a filter's condition and as a column.
import * as e from "../../lib/connector/conformance/plans/expressions.js";
import { lit } from "../../lib/connector/conformance/plans/literals.js";
import type { CallDetails, Expression, Relation } from "../../lib/connector/conformance/plans/messages.js";
import * as r from "../../lib/connector/conformance/plans/relations.js";
import { type Check, check, DISTINCT, expression, FEW, form, LEFT, RIGHT, type Trial, trial } from "./trial.js";

const [ID, KEY, CONDITION] = [e.field(0), e.field(1), e.field(2)];

type Made = (other: Relation) => Expression;

const asColumn = (make: Made, other = FEW): Trial =>
  trial([LEFT, other], (t, u) => r.select(t, 3, ID, make(u)), "as a column");

const bothWays = (make: Made, other = FEW): Trial[] => [
  trial([LEFT, other], (t, u) => r.filter(t, make(u)), "as a condition"),
  asColumn(make, other),
];

const counted = (input: Relation): Relation => r.aggregate(input, [], [e.measure("count:any", [e.field(0)])]);
/** The input has a second column too, so that a consumer can mistake the outer one for it. */
const matching = (input: Relation): Relation => r.filter(input, e.eq(e.field(0), e.outer(1)));
const none = (input: Relation): Relation => r.filter(input, lit(false));

const running = (details: CallDetails): Trial =>
  asColumn(() => e.windowCall("count:any", [CONDITION], { sorts: [e.sortKey(KEY)], ...details }));
const BY_ID = { sorts: [e.sortKey(ID)] };

const subquery = (type: string): ReturnType<typeof expression> => expression("SUBQUERY", ["subquery_types", type]);

export const EXPRESSION_CHECKS: readonly Check[] = [
  check(
    expression("SELECTION"),
    ...bothWays(() => CONDITION),
    trial([FEW], (t) => r.sort(t, e.sortKey(e.field(0)))),
  ),
  check(expression("LITERAL"), ...bothWays(() => lit(false)), ...bothWays(() => lit(null, "bool"))),
  check(expression("SCALAR_FUNCTION"), ...bothWays(() => e.isNull(KEY))),
  check(
    expression("IF_THEN"),
    asColumn(() => e.ifThen(e.isNull(KEY), ID, KEY)),
    asColumn(() => e.ifThen(CONDITION, KEY, ID)),
  ),
  check(
    form("NO_ELSE"),
    asColumn(() => e.ifThen(CONDITION, ID)),
  ),
  check(
    form("GUARDED_BRANCH"),
    asColumn(() => e.ifThen(e.eq(KEY, lit(0)), lit(-1), e.divide(ID, KEY))),
  ),
  check(
    expression("SWITCH"),
    asColumn(() =>
      e.switchOn(
        KEY,
        [1, 2].map((key) => [lit(key), lit(10 * key)]),
        ID,
      ),
    ),
  ),
  check(
    expression("SINGULAR_OR_LIST"),
    ...bothWays(() => e.inList(KEY, [lit(1), lit(0)])),
    ...bothWays(() => e.inList(KEY, [lit(1), lit(null, "i32")])),
    ...bothWays(() =>
      e.not(
        e.inList(
          KEY,
          [1, 3, 4, 5, null].map((key) => lit(key, "i32")),
        ),
      ),
    ),
    ...bothWays(() => e.inList(ID, [KEY, lit(6)])),
  ),
  check(
    expression("MULTI_OR_LIST"),
    ...bothWays(() =>
      e.inRows(
        [ID, KEY],
        [1, 4].map((id) => [lit(id), lit(1)]),
      ),
    ),
  ),
  check(
    subquery("SCALAR"),
    asColumn((u) => e.scalarOf(counted(u))),
    asColumn((u) => e.scalarOf(none(u))),
    asColumn((u) => e.scalarOf(u), DISTINCT),
  ),
  check(
    subquery("IN_PREDICATE"),
    ...bothWays((u) => e.inSubquery([KEY], r.emit(u, 1)), RIGHT),
    ...bothWays((u) => e.not(e.inSubquery([KEY], r.emit(u, 1))), RIGHT),
    ...bothWays((u) => e.not(e.inSubquery([KEY], r.emit(u, 0))), RIGHT),
  ),
  check(subquery("SET_PREDICATE"), ...bothWays(e.exists), ...bothWays((u) => e.exists(none(u))), ...bothWays(e.unique)),
  check(
    subquery("SET_COMPARISON"),
    ...bothWays((u) => e.compareWith(KEY, "GT", "ANY", u)),
    ...bothWays((u) => e.compareWith(KEY, "LT", "ALL", u), DISTINCT),
  ),
  check(
    form("CORRELATED"),
    ...bothWays((u) => e.inSubquery([ID], r.emit(matching(u), 0)), RIGHT),
    ...bothWays((u) => e.exists(matching(u)), RIGHT),
    asColumn((u) => e.scalarOf(counted(matching(u))), RIGHT),
  ),
  check(form("SEVERAL_NEEDLES"), ...bothWays((u) => e.inSubquery([ID, KEY], u), RIGHT)),
  check(
    expression("WINDOW_FUNCTION"),
    running({ ...BY_ID, ...e.frame("ROWS", undefined, 0) }),
    running(e.frame("RANGE", undefined, 0)),
    running({ ...e.frame("RANGE", 0), sorts: [e.sortKey(KEY, "DESC_NULLS_LAST")] }),
    running({ ...BY_ID, ...e.frame("ROWS"), partitions: [KEY] }),
  ),
  check(
    form("ROWS_OFFSET"),
    running({ ...BY_ID, ...e.frame("ROWS", -2, -1) }),
    running({ ...BY_ID, ...e.frame("ROWS", 0, 2) }),
  ),
  check(form("RANGE_OFFSET"), running(e.frame("RANGE", -1, 1))),
  check(form("DISTINCT_WINDOW"), running({ ...e.frame("RANGE"), invocation: "AGGREGATION_INVOCATION_DISTINCT" })),
];
