// The conditions of a filter that an index can serve, in the query language. Each may pass more than its condition does.
import {
  digitsOf,
  type Expr,
  formatDecimal,
  isFloat,
  isInteger,
  isNumeric,
  isOperation,
  isText,
  type Literal,
  type Type,
  valuesAmong,
  widens,
} from "../../../lib/connector/index.js";
import { BSON_TYPE_NAMES, NULL_TYPES } from "../bson-types.js";
import { type Code, decimal, double, isPlainName, long, NAN, type Stage } from "./code.js";
import { bindingOf, type Scope } from "./expressions.js";
import { formOf } from "./literals.js";
import type { FieldTest } from "./program.js";
import { isMoment, NANOS_PER_MILLI, unitOf } from "./ranges.js";
import { lastPlace, type Place, type Stored } from "./reads.js";
import { storedForm, UUIDS, unprovenTypes } from "./stored-forms.js";

/** The operator of each comparison, and that for its arguments the other way round. */
const RANGES = { lt: ["$lt", "$gt"], lte: ["$lte", "$gte"], gt: ["$gt", "$lt"], gte: ["$gte", "$lte"] } as const;
const MAX_DATE = 8_640_000_000_000_000n;
/** More than the distance between a decimal and the double that stands for it. */
const SLACK = 2 ** -48;
/** The server plans each range by itself, so more constants than this share one. */
const MAX_NEAR_RANGES = 50;

interface Found {
  readonly stored: Stored;
  readonly condition: Stage;
  readonly constants: readonly Literal[];
}

/** Looks through casts that change no value. */
function bare(expr: Expr): Expr {
  if (expr.kind !== "cast") return expr;
  const from = expr.input.type;
  const keepsMoment = isMoment(from) && isMoment(expr.type) && unitOf(expr.type) <= unitOf(from);
  return keepsMoment || widens(from, expr.type) ? bare(expr.input) : expr;
}

function storedAt(scope: Scope, expr: Expr | undefined): Stored | undefined {
  const binding = expr && bindingOf(scope, bare(expr));
  if (binding === undefined || !("places" in binding)) return undefined;
  const { names, layout, type } = lastPlace(binding);
  return names.every(isPlainName) && !layout.onlyNulls && !type.alias && type.kind !== "list" ? binding : undefined;
}

function constantOf(expr: Expr | undefined): Literal | undefined {
  const inner = expr && bare(expr);
  return inner?.kind === "literal" && inner.value !== null ? inner : undefined;
}

const numberOf = ({ value, type }: Literal): number =>
  typeof value === "number" ? value : Number(formatDecimal(value as bigint, digitsOf(type).scale));

/** The one stored value that stands for a constant and is ordered like it, if there is one. */
function exactly({ type, layout }: Place, constant: Literal): Code | undefined {
  const { value } = constant;
  if (isNumeric(type)) return isInteger(type) && isInteger(constant.type) ? long(value as bigint) : undefined;
  if (layout.isObjectId) return /^[\da-f]{24}$/.test(value as string) ? { $oid: value as string } : undefined;
  if (!isMoment(type)) return formOf(value, constant.type);
  const nanos = (value as bigint) * unitOf(constant.type);
  const millis = nanos / NANOS_PER_MILLI;
  const isDate = nanos % NANOS_PER_MILLI === 0n && millis <= MAX_DATE && millis >= -MAX_DATE;
  return isDate ? { $date: long(millis) } : undefined;
}

/** The stored values that may equal a constant. Undefined if they cannot be listed. */
function spellings(place: Place, constant: Literal): Code[] | undefined {
  const exact = exactly(place, constant);
  if (exact !== undefined) return [exact];
  if (place.layout.isObjectId) return [];
  if (!isNumeric(place.type)) return undefined;
  const number = numberOf(constant);
  if (isFloat(place.type)) return [double(number), { $numberDecimal: `${number}` }];
  if (isFloat(constant.type)) return undefined;
  return [double(number), decimal(constant.value as bigint, digitsOf(constant.type).scale)];
}

function bounded(place: Place, operator: string, constant: Literal): Stage | undefined {
  const exact = exactly(place, constant);
  if (exact !== undefined) return { [operator]: exact };
  const isLower = operator.startsWith("$g");
  const inclusive = isLower ? "$gte" : "$lte";
  if (isMoment(place.type)) {
    const millis = ((constant.value as bigint) * unitOf(constant.type)) / NANOS_PER_MILLI + (isLower ? -1n : 1n);
    return millis <= MAX_DATE && millis >= -MAX_DATE ? { [inclusive]: { $date: long(millis) } } : undefined;
  }
  const number = isNumeric(place.type) ? numberOf(constant) : Number.NaN;
  const slack = Math.abs(number) * SLACK + Number.MIN_VALUE;
  return Number.isFinite(number) ? { [inclusive]: double(isLower ? number - slack : number + slack) } : undefined;
}

function among(stored: Stored | undefined, items: readonly (Expr | undefined)[]): Found[] {
  if (stored === undefined) return [];
  const constants = items.flatMap((item) => constantOf(item) ?? []);
  const values = constants.map((constant) => spellings(lastPlace(stored), constant));
  if (constants.length < items.length || values.includes(undefined)) return [];
  return [{ stored, condition: { $in: (values as Code[][]).flat() }, constants }];
}

function beyond(stored: Stored | undefined, operator: string, bound: Expr | undefined): Found[] {
  const constant = constantOf(bound);
  const condition = stored && constant && bounded(lastPlace(stored), operator, constant);
  return condition ? [{ stored, condition, constants: [constant] }] : [];
}

const pathOf = (stored: Stored): string => lastPlace(stored).names.join(".");

/** Equalities of one field are one list. */
function eitherOf(branches: readonly Found[][]): Found[] {
  const stored = branches[0]?.[0]?.stored;
  if (stored === undefined) return [];
  const lists = branches.map((found) =>
    found.find((one) => pathOf(one.stored) === pathOf(stored) && one.condition.$in),
  );
  if (lists.includes(undefined)) return [];
  const condition = { $in: lists.flatMap((list) => list?.condition.$in as Code[]) };
  return [{ stored, condition, constants: lists.flatMap((list) => list?.constants ?? []) }];
}

function testsIn(scope: Scope, expr: Expr): Found[] {
  if (expr.kind === "in_list") return among(storedAt(scope, expr.values[0]), expr.rows.flat());
  if (expr.kind !== "call") return [];
  const args = valuesAmong(expr.args);
  const [a, b, third] = args;
  const is = (operation: Parameters<typeof isOperation>[1]): boolean => isOperation(expr, operation);
  if (is("and")) return args.flatMap((arg) => testsIn(scope, arg));
  if (is("or")) return eitherOf(args.map((arg) => testsIn(scope, arg)));
  const [left, right] = [storedAt(scope, a), storedAt(scope, b)];
  if (is("equal")) return [...among(left, [b]), ...among(right, [a])];
  if (is("between")) return [...beyond(left, "$gte", b), ...beyond(left, "$lte", third)];
  const range = (Object.keys(RANGES) as (keyof typeof RANGES)[]).find(is);
  return range ? [...beyond(left, RANGES[range][0], b), ...beyond(right, RANGES[range][1], a)] : [];
}

function misfitsOf(stored: Stored): Stage[] {
  const { type, layout } = lastPlace(stored);
  const types = storedForm(type, layout)?.types ?? [];
  // A symbol is tested as the string that it spells. An index keeps the two together, so looking for one reads all text.
  const fitting = [...types, ...NULL_TYPES, "array", types.includes("string") && "symbol"];
  // An index has NULL for a field whose parent is no document.
  const mayMisfitAsNull = !type.nullable || stored.places.length > 1;
  return [
    { $type: BSON_TYPE_NAMES.filter((name) => !fitting.includes(name)) },
    ...(isNumeric(type) ? [{ $eq: NAN }] : []),
    ...(type.kind === "uuid" ? [{ $lt: UUIDS[0] }, { $gt: UUIDS[1] }] : []),
    ...(mayMisfitAsNull ? [{ $eq: null }] : []),
  ];
}

/** The values that are too fine for the type and would round to a constant, such as a time of day in a date. */
function nearMisses({ stored, constants }: Found): Stage[] {
  const place = lastPlace(stored);
  const { type } = place;
  const isCoarse = isMoment(type) && unitOf(type) > NANOS_PER_MILLI;
  if (!isCoarse && type.kind !== "decimal") return [];
  const millisOf = (count: bigint, of: Type): number => Number((count * unitOf(of)) / NANOS_PER_MILLI);
  const dateAt = (millis: number): Code => ({
    $date: long(BigInt(Math.max(-Number(MAX_DATE), Math.min(millis, Number(MAX_DATE))))),
  });
  const [step, valueAt] = isCoarse ? [millisOf(1n, type), dateAt] : [10 ** -digitsOf(type).scale, double];
  const around = (group: readonly Literal[]): Stage => {
    const numbers = group.map((one) => (isCoarse ? millisOf(one.value as bigint, one.type) : numberOf(one)));
    return {
      $gt: valueAt(numbers.reduce((a, b) => Math.min(a, b)) - step),
      $lt: valueAt(numbers.reduce((a, b) => Math.max(a, b)) + step),
      $nin: group.flatMap((one) => spellings(place, one) ?? []),
    };
  };
  return constants.length > MAX_NEAR_RANGES ? [around(constants)] : constants.map((one) => around([one]));
}

/** Adds what these conditions ask of stored fields to the tests so far. */
export function withTests(tests: readonly FieldTest[], scope: Scope, conditions: readonly Expr[]): FieldTest[] {
  const byPath = new Map(tests.map((test) => [test.path, test]));
  for (const found of conditions.flatMap((expr) => testsIn(scope, expr))) {
    const { stored, condition } = found;
    const { type, layout } = lastPlace(stored);
    const path = pathOf(stored);
    const earlier = byPath.get(path);
    const isRange = !condition.$in || earlier?.text === "range";
    byPath.set(path, {
      path,
      conditions: [...(earlier?.conditions ?? []), condition],
      misfits: [...(earlier?.misfits ?? misfitsOf(stored)), ...nearMisses(found)],
      unproven: unprovenTypes(type, layout),
      text: isText(type) && !layout.isObjectId ? (isRange ? "range" : "equality") : undefined,
    });
  }
  return [...byPath.values()];
}
