// Each relation and each of its forms. Later checks are skipped where they need one that has failed.
import {
  and,
  call,
  eq,
  field,
  lt,
  measure,
  sortKey,
  windowCall,
} from "../../lib/connector/conformance/plans/expressions.js";
import { lit } from "../../lib/connector/conformance/plans/literals.js";
import type { Expression, JoinForm, Relation } from "../../lib/connector/conformance/plans/messages.js";
import * as r from "../../lib/connector/conformance/plans/relations.js";
import { JOIN_TYPES, SET_OPERATIONS } from "../../lib/plan/rel.js";
import {
  type Check,
  check,
  DISTINCT,
  EQUAL,
  FEW,
  form,
  LEFT,
  MANY,
  RIGHT,
  relation,
  type Trial,
  trial,
} from "./trial.js";

const [ID, KEY, CONDITION] = [field(0), field(1), field(2)];
const [RIGHT_ID, RIGHT_KEY] = [field(3), field(4)];

const count = (of: Expression, details: Parameters<typeof measure>[2] = {}): ReturnType<typeof measure> =>
  measure("count:any", [of], details);
const sorted = (input: Relation, direction?: string): Relation => r.sort(input, sortKey(field(0), direction));
const hasKey = call("is_not_null:any", [KEY]);

export const READING: Trial = trial([LEFT], (t) => t);
export const FILTERING: Trial = trial([LEFT], (t) => r.filter(t, CONDITION));
const PROJECTING = trial([LEFT], (t) => r.select(t, 3, KEY, ID));
const LIMITING = trial([EQUAL], (t) => r.fetchRows(t, 2));
const GROUPING = trial([LEFT], (t) => r.aggregate(t, [KEY], [count(CONDITION)]));

/** These have the fields that releases spell differently. The first must be right for the others to be tried. */
export const RELEASE_TRIALS: readonly Trial[] = [
  READING,
  trial([LEFT], (t) => r.filter(t, eq(KEY, lit(1)))),
  PROJECTING,
  LIMITING,
  GROUPING,
];

const sorts: Check[] = [
  check(
    relation("SORT"),
    trial([MANY], (t) => sorted(t)),
    trial([LEFT], (t) => r.select(sorted(t), 3, KEY), "below a projection"),
    trial([LEFT], (t) => r.filter(sorted(t), CONDITION), "below a filter"),
  ),
  ...["ASC_NULLS_LAST", "ASC_NULLS_FIRST", "DESC_NULLS_LAST", "DESC_NULLS_FIRST"].map((direction) =>
    check(
      form(direction),
      trial([MANY], (t) => sorted(t, direction)),
    ),
  ),
  check(
    form("SEVERAL_SORT_KEYS"),
    trial([LEFT], (t) => r.sort(t, sortKey(KEY), sortKey(ID, "DESC_NULLS_LAST"))),
    trial([LEFT], (t) => r.sort(t, sortKey(KEY, "ASC_NULLS_FIRST"), sortKey(CONDITION)), "with two orders of NULL"),
  ),
  check(
    form("COMPUTED_SORT_KEY"),
    trial([LEFT], (t) => r.sort(t, sortKey(hasKey), sortKey(ID))),
  ),
];

const fetches: Check[] = [
  check(
    relation("FETCH", ["modes", "ROWS_ONLY"]),
    LIMITING,
    trial([MANY], (t) => r.fetchRows(sorted(t), 4), "of sorted rows"),
    trial([LEFT], (t) => r.filter(r.fetchRows(sorted(t), 3), CONDITION), "below a filter"),
    trial([LEFT], (t) => r.fetchRows(r.sort(r.fetchRows(sorted(t), 4), sortKey(ID), sortKey(KEY)), 2), "below another"),
  ),
  check(
    relation("FETCH", ["modes", "WITH_TIES"]),
    trial([MANY], (t) => r.topN(t, [sortKey(field(0))], 2, { mode: "WITH_TIES" })),
  ),
  check(
    form("OFFSET"),
    trial([EQUAL], (t) => r.fetchRows(t, 3, 4)),
    trial([MANY], (t) => r.fetchRows(sorted(t), 3, 2), "of sorted rows"),
    trial([LEFT], (t) => sorted(r.fetchRows(sorted(t), 9, 4), "DESC_NULLS_LAST"), "below a sort"),
    trial([MANY], (t) => r.fetchRows(r.select(r.fetchRows(sorted(t), 5, 2), 1, field(0)), 9, 3), "below another"),
  ),
  check(
    form("NO_COUNT"),
    trial([EQUAL], (t) => r.fetchRows(t, undefined, 2)),
  ),
  check(
    form("COUNT_OF_ZERO"),
    trial([EQUAL], (t) => r.fetchRows(t, 0)),
  ),
];

const ofLeft = (name: string, ...plans: readonly Trial["plan"][]): Check =>
  check(form(name), ...plans.map((plan) => trial([LEFT], plan)));

const aggregates: Check[] = [
  check(
    relation("AGGREGATE"),
    GROUPING,
    trial([LEFT], (t) => r.aggregate(t, [CONDITION, KEY], [count(KEY), count(ID)]), "by two keys"),
    trial([LEFT], (t) => r.aggregate(GROUPING.plan(t, t, t), [field(0)], [count(field(1))]), "by an aggregate's key"),
  ),
  ofLeft(
    "NO_GROUPING",
    (t) => r.aggregate(t, [], [count(KEY)]),
    (t) => r.aggregate(r.filter(t, lit(false)), [], [count(KEY)]),
  ),
  ofLeft("NO_MEASURE", (t) => r.aggregate(t, [KEY], [])),
  ofLeft("COMPUTED_GROUPING", (t) => r.aggregate(t, [hasKey], [count(ID)])),
  ofLeft("COMPUTED_MEASURE", (t) => r.aggregate(t, [CONDITION], [count(eq(KEY, ID))])),
  ofLeft("DISTINCT_MEASURE", (t) =>
    r.aggregate(t, [KEY], [count(KEY, { invocation: "AGGREGATION_INVOCATION_DISTINCT" })]),
  ),
  ofLeft("FILTERED_MEASURE", (t) => r.aggregate(t, [KEY], [count(ID, { filter: CONDITION })])),
  ofLeft("SEVERAL_GROUPINGS", (t) => r.aggregate(t, [KEY, CONDITION], [count(ID)], [[0, 1], [1], []])),
];

function joined(kind: JoinForm, type: string, left: Relation, right: Relation, rightKey: number): Relation {
  const isKeyed = kind === "hashJoin" || kind === "mergeJoin";
  if (isKeyed) return r.keyedJoin(kind, type, left, right, [[1, rightKey]]);
  return r.joinAs(kind, type, left, right, eq(KEY, field(3 + rightKey)));
}

const JOIN_FORMS = {
  JOIN: "join",
  HASH_JOIN: "hashJoin",
  MERGE_JOIN: "mergeJoin",
  NESTED_LOOP_JOIN: "nestedLoopJoin",
} as const;

const joinTypes = Object.entries(JOIN_FORMS).flatMap(([name, kind]) =>
  JOIN_TYPES.map((type) => {
    const repeating = trial([LEFT, RIGHT], (a, b) => joined(kind, type, a, b, 1));
    // A single join fails on a second match, so it must first be right without one.
    const once = trial([RIGHT, DISTINCT], (a, b) =>
      kind === "hashJoin" || kind === "mergeJoin"
        ? r.keyedJoin(kind, type, a, b, [[0, 0]])
        : r.joinAs(kind, type, a, b, eq(field(0), field(2))),
    );
    return check(relation(name, ["join_types", type]), ...(type.endsWith("SINGLE") ? [once] : []), repeating);
  }),
);

const withEachType = (condition: Expression): Trial[] =>
  ["INNER", "LEFT", "OUTER", "LEFT_ANTI"].map((type) =>
    trial([LEFT, RIGHT], (a, b) => r.join(type, a, b, condition), type),
  );

const joins: Check[] = [
  check(
    relation("CROSS"),
    trial([DISTINCT, FEW], (a, b) => r.cross(a, b)),
  ),
  ...joinTypes,
  check(form("SEVERAL_CONDITIONS"), ...withEachType(and(eq(KEY, RIGHT_KEY), eq(RIGHT_ID, ID)))),
  check(
    form("NON_EQUALITY"),
    ...withEachType(lt(KEY, RIGHT_KEY)),
    ...withEachType(and(eq(KEY, RIGHT_KEY), lt(ID, RIGHT_ID))),
    ...withEachType(and(eq(ID, RIGHT_ID), call("is_not_distinct_from:any_any", [KEY, RIGHT_KEY]))),
  ),
];

const sets: Check[] = [
  ...SET_OPERATIONS.map((operation) =>
    check(
      relation("SET", ["operations", operation]),
      trial([MANY, FEW], (a, b) => r.set(operation, a, b)),
    ),
  ),
  check(
    form("SEVERAL_SECONDARIES"),
    ...SET_OPERATIONS.map((operation) => trial([MANY, FEW, DISTINCT], (...all) => r.set(operation, ...all), operation)),
  ),
];

export const RELATION_CHECKS: readonly Check[] = [
  check(relation("FILTER"), FILTERING),
  check(
    relation("PROJECT"),
    PROJECTING,
    trial([LEFT], (t) => r.select(r.select(t, 3, CONDITION, KEY, ID), 3, field(2), field(1), field(0)), "twice"),
  ),
  ...sorts,
  ...fetches,
  ...aggregates,
  ...joins,
  ...sets,
  check(
    relation("CONSISTENT_PARTITION_WINDOW"),
    trial([LEFT], (t) => r.windowRel(t, [windowCall("row_number:", [])], [KEY], [sortKey(ID)])),
  ),
  check(
    relation("EXPAND"),
    trial([RIGHT], (t) => r.expand(t, [ID, KEY], KEY)),
  ),
];
