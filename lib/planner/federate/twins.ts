// Producers write a WITH query out at each of its uses, so one reader often has several fragments with the same rows.
import { groupedBy } from "../../base/grouped.js";
import { relHasUnknownCall } from "../../plan/effects.js";
import type { Column } from "../../plan/expr.js";
import { distinctFields, flattenNames } from "../../plan/names.js";
import type { Fragment, Rel } from "../../plan/rel.js";
import { mapInner } from "../../plan/rel-walk.js";
import { visitRel } from "../../plan/uses.js";
import { Inexpressible } from "../../substrait/refusal.js";
import { writePlan } from "../../substrait/write/plan.js";
import { type Split, splitOf } from "../split/split.js";
import { dependsOnItsCall } from "./source-calls.js";

/** The fragment's plan without its column names. Undefined if it has none. */
function spelling({ input, output: columns, path }: Fragment): string | undefined {
  const names = flattenNames(distinctFields(columns.map(({ type }) => ({ name: "", type }))));
  try {
    const { encoding } = writePlan([{ rel: input, columns, names, path }]);
    return encoding.case === "binary" ? Buffer.from(encoding.value).toString("latin1") : undefined;
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}

/** Cheap to find, and the same for all twins. */
function outline({ source, input, output }: Fragment): string {
  const parts: unknown[] = [source, output.length];
  visitRel(input, (rel) => parts.push(rel.kind === "read" ? rel.table : rel.kind) > 0);
  return JSON.stringify(parts);
}

/** The groups of several fragments that have one key. */
const sharing = (fragments: readonly Fragment[], keyOf: (fragment: Fragment) => string | undefined): Fragment[][] =>
  [...groupedBy(fragments, keyOf)].flatMap(([key, group]) => (key !== undefined && group.length > 1 ? [group] : []));

/** For each fragment that `reader` reads and that repeats an earlier one, that one. */
function originalsIn(reader: Fragment): Map<Fragment, Fragment> {
  const candidates: Fragment[] = [];
  visitRel(reader.input, (rel) => {
    if (rel.kind !== "fragment") return true;
    const isPlain = !rel.keyFilters && !dependsOnItsCall(rel.input) && !relHasUnknownCall(rel.input);
    if (isPlain && rel.source !== reader.source) candidates.push(rel);
    return false;
  });
  const twins = sharing(candidates, outline).flatMap((alike) => sharing(alike, spelling));
  return new Map(twins.flatMap(([original, ...rest]) => rest.map((twin) => [twin, original as Fragment])));
}

/**
 * Gives a repeated fragment the name of the first, so that it is computed and sent once, and read several times.
 * `readsTwice` tells whether a source can do that with an input.
 */
export function mergeTwins(split: Split, readsTwice: (source: string) => boolean): Split {
  const within = (reader: Fragment): Fragment => {
    const originals = readsTwice(reader.source) ? originalsIn(reader) : new Map<Fragment, Fragment>();
    const sent = new Map(
      [...originals].flatMap(([twin, { output }]) => twin.output.map(({ id }, i) => [id, output[i] as Column])),
    );
    const namedAsSent = (column: Column): Column => ({ ...column, name: (sent.get(column.id) ?? column).name });
    const visit = (rel: Rel): Rel => {
      if (rel.kind !== "fragment") return mapInner(rel, visit);
      const original = originals.get(rel);
      if (original) return { ...rel, name: original.name, output: rel.output.map(namedAsSent) };
      const keyFilters = rel.keyFilters?.map((filter) => ({
        ...filter,
        keys: sent.get(filter.keys.id) ?? filter.keys,
      }));
      return { ...within(rel), keyFilters };
    };
    return dependsOnItsCall(reader.input) ? { ...reader, input: visit(reader.input) } : reader;
  };
  const outermost = (rel: Rel): Rel => (rel.kind === "fragment" ? within(rel) : mapInner(rel, outermost));
  return splitOf(
    split.roots.map((root) => ({ ...root, rel: outermost(root.rel) })),
    split.complete,
  );
}
