import { formatType } from "../plan/type-text.js";
import type { Type } from "../plan/types.js";
import { dataView, type FixedColumn, heldDigits, MICROS_PER_DAY, valueWidth, viewAs } from "./column.js";
import { unfitValue } from "./errors.js";
import { resizeIntegers } from "./integers.js";
import { unitDigits } from "./write-schema.js";

const MAX_INTERVAL_MICROS = (2n ** 63n - 1n) / 1000n;

/** The bytes that a value of a `FixedColumn` takes in Arrow. Booleans, which are bits there, are not covered. */
export function arrowWidth(type: Type): number {
  if (type.kind === "decimal") return 16;
  return type.kind === "interval_year" || (type.kind === "time" && type.precision <= 3) ? 4 : valueWidth(type);
}

/** Writes values of a `FixedColumn` into zeroed memory as Arrow holds them. */
export function writeFixedValues(type: Type, values: Pick<FixedColumn, "data" | "width">, target: Uint8Array): void {
  const source = values.data;
  if (type.kind === "decimal") resizeIntegers(source, values.width, target, 16);
  else if (type.kind === "time" || type.kind === "timestamp" || type.kind === "timestamp_tz") {
    writeTicks(type, type.precision, source, target);
  } else if (type.kind.startsWith("interval")) writeIntervals(type, source, target);
  else target.set(source);
}

const notOfType = (type: Type, what: string): Error =>
  unfitValue(`${what} is not a value of ${formatType(type)}`, "cast the column to a type that holds it");

function writeTicks(type: Type, precision: number, source: Uint8Array, target: Uint8Array): void {
  const ticks = viewAs(BigInt64Array, source);
  const held = heldDigits(precision);
  if (type.kind === "time") {
    const day = 86_400n * 10n ** BigInt(held);
    if (ticks.some((tick) => tick < 0n || tick >= day)) throw notOfType(type, "the time 24:00:00");
  }
  if (unitDigits(precision) === held) {
    target.set(source);
    return;
  }
  const divisor = 10n ** BigInt(held - unitDigits(precision));
  const out = dataView(target);
  ticks.forEach((tick, row) => {
    if (tick % divisor !== 0n) throw notOfType(type, "a time with more digits after the second");
    if (type.kind === "time") out.setInt32(row * 4, Number(tick / divisor), true);
    else out.setBigInt64(row * 8, tick / divisor, true);
  });
}

/**
 * Arrow's nanoseconds span 292 years. Substrait's day is always 24 hours, so a longer time becomes days, in the held
 * interval that starts at the byte `at`.
 */
export function carryLongTime(intervals: DataView, at: number): void {
  const micros = intervals.getBigInt64(at + 8, true);
  if (micros <= MAX_INTERVAL_MICROS && micros >= -MAX_INTERVAL_MICROS) return;
  const days = intervals.getInt32(at + 4, true) + Number(micros / MICROS_PER_DAY);
  if (days !== (days | 0)) throw unfitValue(`an interval of ${days} days does not fit Arrow`, "cast it to text");
  intervals.setInt32(at + 4, days, true);
  intervals.setBigInt64(at + 8, micros % MICROS_PER_DAY, true);
}

function writeIntervals(type: Type, source: Uint8Array, target: Uint8Array): void {
  const from = dataView(source);
  const to = dataView(target);
  for (let at = 0; at < source.length; at += 16) {
    const months = from.getInt32(at, true);
    if (type.kind === "interval_year") {
      if (from.getInt32(at + 4, true) !== 0 || from.getBigInt64(at + 8, true) !== 0n)
        throw notOfType(type, "an interval with days or seconds");
      to.setInt32(at / 4, months, true);
      continue;
    }
    if (type.kind === "interval_day" && months !== 0) throw notOfType(type, "an interval with months");
    to.setInt32(at, months, true);
    to.setInt32(at + 4, from.getInt32(at + 4, true), true);
    to.setBigInt64(at + 8, from.getBigInt64(at + 8, true), true);
    carryLongTime(to, at);
    to.setBigInt64(at + 8, to.getBigInt64(at + 8, true) * 1000n, true);
  }
}
