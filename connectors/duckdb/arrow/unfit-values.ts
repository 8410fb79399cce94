// Values that Arrow allows and DuckDB does not, or the other way round.
import { type Slice, type Type, unfitValue, valueGetter, viewAs } from "../../../lib/connector/index.js";

const INT32_MAX = 0x7fffffff;

/** Whether any date or timestamp is one of the extreme integers that DuckDB keeps for infinity. */
export function holdsInfinity({ kind }: Type, data: Uint8Array): boolean {
  if (kind !== "date" && kind !== "timestamp" && kind !== "timestamp_tz") return false;
  const [words, step] = [viewAs(Int32Array, data), kind === "date" ? 1 : 2];
  for (let top = step - 1; top < words.length; top += step) {
    const word = words[top] ?? 0;
    if (word < INT32_MAX && word > -INT32_MAX) continue;
    if (kind === "date") return true;
    const ticks = (BigInt(word) << 32n) + BigInt((words[top - 1] ?? 0) >>> 0);
    if (ticks >= 2n ** 63n - 1n || ticks <= 1n - 2n ** 63n) return true;
  }
  return false;
}

/** JSON has no big integers, and one spelling for NULL, NaN and infinity. */
const spelled = (_: string, value: unknown): unknown =>
  typeof value === "bigint" || typeof value === "number" ? String(value) : value;

/** Checks the rows of a slice before DuckDB imports them, but not those of its children. */
export function checkValues(type: Type, { column, from, to }: Slice): void {
  if (column.layout === "fixed" && holdsInfinity(type, column.data.subarray(from * column.width, to * column.width))) {
    throw unfitValue("a date or timestamp is at the very end of its integer's range", "send NULL or a real date");
  }
  if (type.kind !== "map" || column.layout !== "list" || column.child.layout !== "struct") return;
  const keyAt = valueGetter(type.key, column.child.children[0] ?? column.child);
  const keys = new Set<unknown>();
  for (let row = from; row < to; row++, keys.clear()) {
    for (let item = column.offsets[row] as number; item < (column.offsets[row + 1] as number); item++) {
      const key = keyAt(item);
      if (keys.size === keys.add(typeof key === "object" ? JSON.stringify(key, spelled) : key).size) {
        throw unfitValue("a map has the same key twice", "keep one entry for each key, or send a list of structs");
      }
    }
  }
}
