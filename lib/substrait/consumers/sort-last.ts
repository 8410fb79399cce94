// A filter and a projection keep their input's order. An engine that runs them in parallel does not, once the rows fill
// several batches, and no small plan shows that. So the sort is done after them.
// Fetch over Filter over Sort a → Fetch over Sort a over Filter
import { makeSort } from "../../plan/build.js";
import type { Rel } from "../../plan/rel.js";
import { mapRel } from "../../plan/rel-walk.js";

const computesAfterSort = (rel: Rel): boolean =>
  rel.kind === "filter" || (rel.kind === "project" && (rel.computed.length > 0 || computesAfterSort(rel.input)));

/** So few rows are one batch, which no engine divides. */
const FEW_ROWS = 1000n;

function hasFewRows(rel: Rel): boolean {
  if (rel.kind === "filter" || rel.kind === "project") return hasFewRows(rel.input);
  if (rel.kind !== "fetch" || rel.count === undefined || rel.withTies) return false;
  const [count = 0n, offset = 0n] = [rel.count, rel.offset].map((bound) =>
    bound?.kind === "literal" ? (bound.value as bigint) : undefined,
  );
  return count + offset <= FEW_ROWS;
}

/** A sort below a fetch stays, since it decides which rows are taken. */
function unsorted(rel: Rel): Rel {
  if (rel.kind === "sort") return rel.input;
  return rel.kind === "filter" || rel.kind === "project" ? mapRel(rel, { input: unsorted }) : rel;
}

/** For a relation whose order matters: a result, or the input of a fetch. */
export function sortedLast(rel: Rel): Rel {
  const mayLoseOrder = rel.order.length > 0 && computesAfterSort(rel) && !hasFewRows(rel);
  return mayLoseOrder ? makeSort({ path: rel.path }, unsorted(rel), rel.order) : rel;
}

export const withSortedInput = (rel: Rel): Rel => (rel.kind === "fetch" ? mapRel(rel, { input: sortedLast }) : rel);
