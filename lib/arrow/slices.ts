// Turns a batch as it was read into batches of a bounded size.
import type { Column } from "./column.js";
import { isMaterialized, type ReadColumn, sliceRows } from "./deferred.js";
import { Budget, inColumn } from "./errors.js";

export interface Batch {
  readonly rows: number;
  /** One a field. Undefined for a field of unknown type. */
  readonly columns: readonly (Column | undefined)[];
}

export interface ReadBatch {
  readonly rows: number;
  readonly columns: readonly { readonly name: string; readonly column: ReadColumn | undefined }[];
  /** Counts what all of the batch's slices take. */
  readonly budget: Budget;
  /** For a slice of one row, which cannot be cut further. */
  rowBudget(): Budget;
}

/** The most that materializing one slice may allocate, unless it is a single row. */
const SLICE_BYTES = 2 * 2 ** 20;
const MAX_SLICE_ROWS = 65_536;

/** Made once, since it is thrown for many slices and stacks are costly. */
const SLICE_FULL = new Error("the rows do not fit in one slice");

/** Runs `make` within SLICE_BYTES. Undefined if it needs more. */
function withinSlice<T>(make: (budget: Budget) => T): T | undefined {
  try {
    return make(new Budget(SLICE_BYTES, { tooLarge: () => SLICE_FULL }));
  } catch (error) {
    if (error === SLICE_FULL) return undefined;
    throw error;
  }
}

function bytesOf(column: Column): number {
  if (column.layout === "struct") return column.children.reduce((sum, child) => sum + bytesOf(child), 0);
  if (column.layout === "fixed") return column.data.length;
  return column.offsets.byteLength + (column.layout === "list" ? bytesOf(column.child) : column.data.length);
}

export function* slicesOf({ rows, columns, budget, rowBudget }: ReadBatch): Generator<Batch, void> {
  const whole = columns.map(({ column }) => column);
  if (whole.every((column) => column === undefined || isMaterialized(column))) {
    yield { rows, columns: whole };
    return;
  }
  let from = 0;
  let count = Math.min(rows, MAX_SLICE_ROWS);
  do {
    const to = Math.min(rows, from + count);
    const make = (own: Budget): { slice: Batch["columns"]; spent: number } => ({
      slice: columns.map(({ name, column }) => column && inColumn(name, () => sliceRows(column, from, to, own))),
      spent: own.spent,
    });
    const { slice, spent = 0 } = (to - from > 1 ? withinSlice(make) : make(rowBudget())) ?? {};
    if (slice === undefined) {
      count = Math.ceil((to - from) / 2);
      continue;
    }
    for (const [i, made] of slice.entries()) if (made && whole[i]?.layout === "deferred") budget.spend(bytesOf(made));
    yield { rows: to - from, columns: slice };
    if (spent < SLICE_BYTES / 2) count = Math.min(2 * count, MAX_SLICE_ROWS);
    from = to;
  } while (from < rows);
}
