// Each signature, option and enumeration, on the conformance kit's awkward values.
import { type Dialect, makeDialect } from "../../lib/capabilities/dialect.js";
import { typeName } from "../../lib/capabilities/vocabulary.js";
import { call, field, frame, measure, sortKey, windowCall } from "../../lib/connector/conformance/plans/expressions.js";
import { lit } from "../../lib/connector/conformance/plans/literals.js";
import * as r from "../../lib/connector/conformance/plans/relations.js";
import { type Outcome, RAISES } from "../../lib/connector/conformance/reference/call.js";
import { scalarOutcome } from "../../lib/connector/conformance/reference/index.js";
import { inexact } from "../../lib/connector/conformance/reference/numbers.js";
import { groupsToTry } from "../../lib/connector/conformance/sweeps/aggregates.js";
import {
  type Advertised,
  advertised,
  argumentsIn,
  callOf,
  combinations,
  describeCall,
  type Instance,
  spreadOut,
  type Variant,
  variantsOf,
} from "../../lib/connector/conformance/sweeps/variants.js";
import type { Sample } from "../../lib/connector/conformance/values.js";
import { functionKey } from "../../lib/functions/definition.js";
import { isText, sameValues, type Type } from "../../lib/plan/types.js";
import type { Use } from "../../lib/planner/support/node-uses.js";
import { type Check, form, LEFT, numbered, type Trial, trial } from "./trial.js";
import { PROBED_TYPES } from "./type-checks.js";

const ROWS_TRIED = 130;
const FAILURES_TRIED = 2;
/** The plain call is tried on every choice of types, and an option, DISTINCT or a window on this many. */
const INSTANCES_OF_OPTIONS = 3;
/** A function with more combinations of enumerations than this is not probed, and so never listed. */
const MAX_ENUMERATED = 64;
/** The answers of these depend on the order of their rows, or are estimates. */
const UNDETERMINED = /^(string_agg|array_agg|approx_\w+|(first|last|nth)_value)$/;

/** Engines have ways of their own for constant patterns, places and counts. Those are the same for each kind of text. */
function literalsTried({ name }: Advertised, { types }: Instance): number {
  if (types.some((type) => isText(type) && type.kind !== "string")) return 1;
  return name === "like" ? 16 : types.some(isText) || /^(round|shift_)/.test(name) ? 4 : 0;
}

function variants(fn: Advertised, instance: Instance, use: Use | undefined): Variant[] {
  const [name = "", value = ""] = use?.[0] === "options" ? use[1].split("=") : [];
  const options = new Map(name ? [[name, [value]]] : []);
  const enums = use?.[0] === "enum_0" ? [[use[1]], ...fn.enums.slice(1)] : fn.enums;
  const limits = {
    settings: name ? 4 : 16,
    // The call without options has been tried on literals.
    literals: fn.definition.kind === "scalar" && !name ? literalsTried(fn, instance) : 0,
  };
  const defaults = Object.fromEntries([...fn.options].map(([option, [first = ""]]) => [option, first]));
  return variantsOf({ ...fn, options, enums, hasDefaults: false }, instance, limits).map((variant) => ({
    ...variant,
    options: { ...defaults, ...variant.options },
  }));
}

const detailOf = (fn: Advertised, variant: Variant): string =>
  describeCall(
    fn,
    variant,
    argumentsIn(
      variant.types.map(() => "…"),
      variant,
    ),
  )
    .replaceAll("'…'::", "")
    .replace(" {}", "");

function* scalarTrials(fn: Advertised, { types, samples }: Instance, variant: Variant): Generator<Trial> {
  const rows = combinations(
    samples.map((values, i) => (variant.literals.has(i) ? [null] : values)),
    ROWS_TRIED,
  );
  const outcomes = new Map<Sample[], Outcome>(
    rows.map((row) => [row, scalarOutcome(fn.definition, variant, argumentsIn(row, variant))]),
  );
  const raising = rows.filter((row) => outcomes.get(row) === RAISES);
  const safe = rows.filter((row) => outcomes.get(row) !== RAISES);
  const made = call(...callOf(fn, variant));
  const over = (chosen: readonly Sample[][]): Trial => ({
    ...trial(
      [numbered(types, chosen)],
      (t) => r.select(t, types.length + 1, field(types.length), made),
      detailOf(fn, variant),
    ),
    outcomes: chosen.map((row) => outcomes.get(row) ?? null),
    isInexact: fn.name in inexact,
  });
  if (safe.length === 0) return;
  yield over(safe);
  // Engines evaluate a condition in other ways than a column, and this needs no projection.
  if (variant.type.kind === "bool" && variant.literals.size === fn.literalArguments.length)
    yield { ...over(safe), plan: (t) => r.filter(t, made) };
  for (const row of spreadOut(raising, FAILURES_TRIED)) yield over([row]);
}

function* aggregateTrials(
  fn: Advertised,
  instance: Instance,
  variant: Variant,
  use: Use | undefined,
): Generator<Trial> {
  const { types } = instance;
  const { safe, raising } = groupsToTry(fn, instance, variant);
  const group = field(types.length);
  const invocation = use?.[1] === "DISTINCT" ? "AGGREGATION_INVOCATION_DISTINCT" : undefined;
  const measures = [measure(...callOf(fn, variant, invocation && { invocation }))];
  const window = windowCall(...callOf(fn, variant, { partitions: [group], ...frame("ROWS") }));
  const over = (groups: typeof safe, plan: Trial["plan"]): Trial => {
    const numbers = groups.flatMap((rows, g) => rows.map(() => g));
    return { ...trial([numbered(types, groups.flat(), numbers)], plan, detailOf(fn, variant)), isInexact: true };
  };
  const grouped: Trial["plan"] = (t) =>
    use?.[1] === "WINDOW" ? r.select(t, types.length + 1, group, window) : r.aggregate(t, [group], measures);
  yield over(safe, grouped);
  if (use?.[0] === "uses") return;
  yield over([], (t) => r.aggregate(t, [], measures));
  for (const rows of spreadOut(raising, FAILURES_TRIED)) yield over([rows], grouped);
}

function windowTrials({ definition, parameters, name }: Advertised): Trial[] {
  const { signature, extension } = definition;
  const isRank = /rank|cume/.test(name);
  return [2, 4].map((count) => {
    const args = parameters.map((parameter, i) =>
      parameter === "any" ? field(i === 0 ? 1 : 0) : lit(count, parameter),
    );
    const partitions = count === 2 ? [field(2)] : [];
    const made = windowCall(signature, args, {
      extension,
      partitions,
      sorts: [sortKey(field(isRank ? 1 : 0))],
      ...frame("ROWS"),
    });
    return { ...trial([LEFT], (t) => r.select(t, 3, field(0), made)), isInexact: true };
  });
}

const isUnlike = ({ types: [first, ...others] }: Instance): boolean =>
  others.some((type) => !sameValues(type, first as Type));

function* trialsOf(fn: Advertised, use: Use | undefined, instances = fn.instances): Generator<Trial> {
  if (fn.definition.kind === "window") return yield* windowTrials(fn);
  for (const instance of instances) {
    for (const variant of variants(fn, instance, use)) {
      yield* fn.definition.kind === "scalar"
        ? scalarTrials(fn, instance, variant)
        : aggregateTrials(fn, instance, variant, use);
    }
  }
}

function checksOf(fn: Advertised): Check[] {
  const { kind, extension, signature } = fn.definition;
  const uses: (Use | undefined)[] = [
    ...(fn.enums[0]?.map((value): Use => ["enum_0", value]) ?? [undefined]),
    ...[...fn.options].flatMap(([name, values]) => values.map((value): Use => ["options", `${name}=${value}`])),
    ...(kind === "aggregate"
      ? [...(fn.parameters.length > 0 ? ["DISTINCT"] : []), "WINDOW"].map((way): Use => ["uses", way])
      : []),
  ];
  const key = functionKey(extension, signature);
  const instancesFor = (use: Use | undefined): readonly Instance[] =>
    use === undefined || use[0] === "enum_0" ? fn.instances : spreadOut(fn.instances, INSTANCES_OF_OPTIONS);
  return uses.map((use) => ({
    claim: { section: `${kind}_functions`, key, use },
    trials: () => trialsOf(fn, use, instancesFor(use)),
  }));
}

const isProbed = ({ definition, name, enums, instances }: Advertised): boolean =>
  !definition.isVolatile &&
  !(definition.kind === "aggregate" && UNDETERMINED.test(name)) &&
  instances.length > 0 &&
  enums.reduce((product, values) => product * values.length, 1) <= MAX_ENUMERATED;

/** The checks of the functions that Ferry runs itself, by `own`, and whose key `isWanted`. */
export function functionChecks(own: Dialect, isWanted: (key: string) => boolean): Check[] {
  const probed = new Set(PROBED_TYPES.map(typeName));
  const dialect = makeDialect("", (section) =>
    [...own[section]].filter(([key]) => (section === "types" ? probed.has(key) : isWanted(key))),
  );
  const functions = (["scalar", "aggregate", "window"] as const)
    .flatMap((kind) => advertised(dialect, kind))
    .filter(isProbed);
  const less = functions.filter(({ definition }) => definition.signature === "lt:any_any");
  return [
    ...less.map((fn) => ({
      claim: form("UNLIKE_TYPES"),
      trials: () => trialsOf(fn, undefined, fn.instances.filter(isUnlike)),
    })),
    ...functions.flatMap(checksOf),
  ];
}
