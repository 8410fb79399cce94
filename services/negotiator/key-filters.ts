// Adds the keys of a small fragment to the plan of a large one. A pure function, so that it can run in a worker.

import { formatPath } from "../../lib/base/plan-path.js";
import type { Extension } from "../../lib/functions/extensions/extension.js";
import { registryWith } from "../../lib/functions/extensions/registry.js";
import { makeFilter } from "../../lib/plan/build.js";
import { columnRef, type Expr } from "../../lib/plan/expr.js";
import type { PlanLimits } from "../../lib/plan/limits.js";
import type { Root } from "../../lib/plan/rel.js";
import { isInteger, type Type, withNullable } from "../../lib/plan/types.js";
import type { CarriedInput, TaskKeyFilter } from "../../lib/planner/federate/tasks.js";
import { keyConditions } from "../../lib/planner/rules/join-keys.js";
import { columnMaker } from "../../lib/planner/split/split.js";
import { type Consumer, ConsumerWriter } from "../../lib/planner/support/consumer.js";
import { type PlanBytes, readPlan } from "../../lib/substrait/read/plan.js";
import { Inexpressible } from "../../lib/substrait/refusal.js";
import type { PlanningTask } from "../../lib/workers/planning.js";
import type { Key } from "./key-feed.js";
import { ValueInputs } from "./value-inputs.js";

/**
 * Limits on all IN lists of a fragment together. Longer lists take the source longer to plan than the rows take to
 * send, and could exceed Trino's limit of a million characters. A list that does not fit is replaced by its range.
 */
const MAX_LISTED_KEYS = 10_000;
const MAX_LISTED_CHARACTERS = 200_000;
/** A source finds the keys of a list by its indexes, partitions and statistics, so a short one stays a list. */
const MAX_KEYS_BEFORE_INPUT = 1000;

export interface KeyedJob {
  readonly plan: PlanBytes;
  readonly consumer?: Consumer | undefined;
  readonly limits: PlanLimits;
  readonly extensions: readonly Extension[];
  /** As in `Task`. */
  readonly inputLimit?: number | undefined;
  readonly filters: readonly (TaskKeyFilter & { readonly values: readonly Key[] })[];
}

/** Text is ordered by its bytes, not by JavaScript's UTF-16 units. */
const compareKeys = (a: Key, b: Key): number =>
  typeof a === "string" ? Buffer.compare(Buffer.from(a), Buffer.from(b as string)) : a < (b as bigint) ? -1 : 1;

/** Counts control characters, backslashes and quotes as five characters each, the length of their SQL escapes. */
const lengthInSql = (keys: readonly Key[]): number => keys.join("").replace(/[\p{Cc}\\']/gu, "\\0000").length;

/** The filters to send as IN lists. The shortest come first, as they are likely to drop the most rows. */
function listed(filters: KeyedJob["filters"]): KeyedJob["filters"] {
  let keys = 0;
  let characters = 0;
  return filters
    .toSorted((a, b) => a.values.length - b.values.length)
    .filter(({ byList, values }) => {
      const length = lengthInSql(values);
      if (!byList || keys + values.length > MAX_LISTED_KEYS || characters + length > MAX_LISTED_CHARACTERS)
        return false;
      keys += values.length;
      characters += length;
      return true;
    });
}

/** The keys may come from a column of a wider type. */
function fits(key: Key, type: Type): boolean {
  if (typeof key === "string") return type.kind !== "varchar" || [...key].length <= type.length;
  return !isInteger(type) || BigInt.asIntN(Number(type.kind.slice(1)), key) === key;
}

function rangeOf([first, ...rest]: readonly Key[]): readonly [Key, Key] | undefined {
  if (first === undefined) return undefined;
  const least = rest.reduce((a, b) => (compareKeys(b, a) < 0 ? b : a), first);
  return [least, rest.reduce((a, b) => (compareKeys(a, b) < 0 ? b : a), first)];
}

function conditionsOn({ columns, path }: Root, filters: KeyedJob["filters"], inputs: ValueInputs): Expr[] {
  const goesAsInput = ({ byInput, values }: KeyedJob["filters"][number]): boolean =>
    byInput && values.length > MAX_KEYS_BEFORE_INPUT;
  const lists = listed(filters.filter((filter) => !goesAsInput(filter)));
  return filters.flatMap((filter) => {
    const column = columns[filter.column];
    if (column === undefined) return [];
    const ref = columnRef(column, path);
    const keys = filter.values.filter((key) => fits(key, column.type));
    const range = filter.byRange ? rangeOf(keys) : undefined;
    const among = goesAsInput(filter) ? inputs.test(ref, keys, withNullable(column.type, false)) : undefined;
    const list = lists.includes(filter) ? keys.sort(compareKeys) : undefined;
    return [...keyConditions(ref, list, range), ...(among ? [among] : [])];
  });
}

export interface Keyed {
  readonly plan: PlanBytes;
  /** The paths of the roots that have one more filter. */
  readonly filtered: readonly string[];
  readonly inputs: readonly CarriedInput[];
}

/** Undefined if the keys yield no condition that the consumer supports. */
export function withKeys(
  { plan, consumer, limits, extensions, filters, inputLimit }: KeyedJob,
  stackDepth?: number,
): Keyed | undefined {
  const reading = { limits, stackDepth, functions: registryWith(extensions) };
  const filtered: string[] = [];
  const { plan: read } = readPlan(plan, reading);
  const inputs = new ValueInputs(read, { prefix: "ferry_keys_", newColumn: columnMaker(read), maxBytes: inputLimit });
  const roots = read.roots.map((root, i) => {
    const conditions = conditionsOn(
      root,
      filters.filter(({ result }) => result === i),
      inputs,
    );
    if (conditions.length > 0) filtered.push(formatPath(root.path));
    return { ...root, rel: makeFilter(root, root.rel, conditions) };
  });
  if (filtered.length === 0) return undefined;
  try {
    return { plan: new ConsumerWriter(consumer, reading).write(roots), filtered, inputs: inputs.inputs };
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}

const entryOf = (path: string): string | undefined => path.split(".", 1)[0];

/** Maps a path in the filtered plan to the same place in the unfiltered plan. */
export const withoutKeys = (path: string, { filtered }: Keyed): string =>
  filtered.map(entryOf).includes(entryOf(path)) ? path.replace(".root.input.filter.input", ".root.input") : path;

export const WITH_KEYS: PlanningTask<KeyedJob, Keyed | undefined> = {
  module: "services/negotiator/key-filters.js",
  run: withKeys,
};
