import type { Type } from "../plan/types.js";
import type { ArrowInt, FixedArrowType } from "./arrow-types.js";
import { dataView, heldDigits, MICROS_PER_DAY, valueWidth, viewAs } from "./column.js";
import { type Budget, damaged, unfitValue } from "./errors.js";
import { integerAt, resizeIntegers } from "./integers.js";

/** Arrow's values as a `FixedColumn` of `type` holds them. `data` is aligned, and zero under NULL. */
export function readFixedValues(arrow: FixedArrowType, type: Type, data: Uint8Array, budget: Budget): Uint8Array {
  const rows = data.length / (arrow.bits / 8);
  const blank = (): Uint8Array => budget.bytes(rows * valueWidth(type));
  switch (arrow.id) {
    case "int":
      return arrow.signed ? data : widenUnsigned(data, arrow.bits / 8, blank());
    case "float":
      return arrow.bits === 16 ? widenHalves(data, blank()) : data;
    case "decimal": {
      const precision = "precision" in type ? type.precision : 0;
      const resized = arrow.bits / 8 === valueWidth(type) ? data : blank();
      if (arrow.bits === 128 && valueWidth(type) === 8 && halveIfSmall(data, resized, precision)) return resized;
      checkDigits(data, arrow.bits / 8, precision);
      if (resized !== data) resizeIntegers(data, arrow.bits / 8, resized, valueWidth(type));
      return resized;
    }
    case "date":
      return arrow.bits === 32 ? data : millisecondsToDays(data, blank());
    case "time":
    case "timestamp":
    case "timestamp_tz": {
      const held = heldDigits(arrow.digits);
      const ticks = held === arrow.digits ? data : toMicros(data, arrow.bits / 8, arrow.digits, blank());
      const day = 86_400n * 10n ** BigInt(held);
      if (arrow.id === "time" && viewAs(BigInt64Array, ticks).some((tick) => tick < 0n || tick >= day)) {
        throw damaged("a time of day is not between 00:00 and 24:00");
      }
      return ticks;
    }
    case "duration":
    case "year_month":
    case "day_time":
    case "month_day_nano":
      return toIntervals(arrow, data, blank());
    case "uuid":
      return data;
  }
}

/** Reads offsets, sizes or dictionary indices. Those past 2^53 are inexact, but far outside any valid range. */
export function readIndices(
  data: Uint8Array,
  { bits, signed }: Omit<ArrowInt, "id">,
  budget: Budget,
): ArrayLike<number> {
  if (bits === 8) return signed ? viewAs(Int8Array, data) : data;
  if (bits === 16) return signed ? viewAs(Int16Array, data) : viewAs(Uint16Array, data);
  if (bits === 32) return signed ? viewAs(Int32Array, data) : viewAs(Uint32Array, data);
  const words = viewAs(Int32Array, data);
  const indices = viewAs(Float64Array, budget.bytes(data.length));
  for (let i = 0; i < indices.length; i++) indices[i] = (words[2 * i + 1] ?? 0) * 2 ** 32 + ((words[2 * i] ?? 0) >>> 0);
  return indices;
}

function widenUnsigned(data: Uint8Array, width: number, target: Uint8Array): Uint8Array {
  for (let at = 0; at < data.length; at += width) {
    for (let i = 0; i < width; i++) target[2 * at + i] = data[at + i] ?? 0;
  }
  return target;
}

function widenHalves(data: Uint8Array, target: Uint8Array): Uint8Array {
  const floats = viewAs(Float32Array, target);
  viewAs(Uint16Array, data).forEach((half, row) => {
    const exponent = (half >>> 10) & 31;
    const fraction = half & 1023;
    const special = fraction === 0 ? Number.POSITIVE_INFINITY : Number.NaN;
    const finite = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
    floats[row] = (half >>> 15 ? -1 : 1) * (exponent === 31 ? special : finite);
  });
  return target;
}

/** An engine trusts a decimal to stay within its precision, and would overflow silently on one that does not. */
function checkDigits(data: Uint8Array, width: number, precision: number): void {
  const words = viewAs(Int32Array, data);
  const perValue = width / 4;
  const limit = 10n ** BigInt(precision);
  const clearlyInside = 0.999 * 10 ** precision;
  const unsure = width === 16 ? skipSmall(words, highWordBound(precision)) : 0;
  for (let at = unsure; at < words.length; at += perValue) {
    let roughly = words[at + perValue - 1] ?? 0;
    for (let i = perValue - 2; i >= 0; i--) roughly = roughly * 2 ** 32 + ((words[at + i] ?? 0) >>> 0);
    if (Math.abs(roughly) < clearlyInside) continue;
    const value = integerAt(dataView(data), width, at / perValue);
    if (value >= limit || value <= -limit) {
      throw unfitValue(
        `a decimal has more than ${precision} digits`,
        "send it with a precision that holds it, up to 38",
      );
    }
  }
}

const highWordBound = (precision: number): number => Math.min(Math.floor((0.999 * 10 ** precision) / 2 ** 32), 2 ** 30);

/** Checks and narrows the usual decimals in one pass, from 128 bits to 64. False if a value is not clearly in range. */
function halveIfSmall(data: Uint8Array, target: Uint8Array, precision: number): boolean {
  const from = viewAs(Int32Array, data);
  const to = viewAs(Int32Array, target);
  const bound = highWordBound(precision) | 0;
  for (let at = 0, length = to.length; at < length; at += 2) {
    const high = from[2 * at + 1] as number;
    const sign = high >> 31;
    if (from[2 * at + 2] !== sign || from[2 * at + 3] !== sign || (high ^ sign) >= bound) return false;
    to[at] = from[2 * at] as number;
    to[at + 1] = high;
  }
  return true;
}

/** A fast path in 32-bit operations: skips the leading 128-bit values within `bound` * 2^32 of zero. */
function skipSmall(words: Int32Array, bound: number): number {
  for (let at = 0, length = words.length; at < length; at += 4) {
    const high = words[at + 1] as number;
    const sign = high >> 31;
    if (words[at + 2] !== sign || words[at + 3] !== sign || (high ^ sign) >= bound) return at;
  }
  return words.length;
}

function millisecondsToDays(data: Uint8Array, target: Uint8Array): Uint8Array {
  const days = viewAs(Int32Array, target);
  viewAs(BigInt64Array, data).forEach((milliseconds, row) => {
    const day = Number(milliseconds / 86_400_000n);
    if (milliseconds % 86_400_000n !== 0n || day !== (day | 0)) {
      throw unfitValue(`the date64 value ${milliseconds} is not a whole day of date32`, "send it as a timestamp");
    }
    days[row] = day;
  });
  return target;
}

function toMicros(data: Uint8Array, width: number, digits: number, target: Uint8Array): Uint8Array {
  const source = dataView(data);
  const micros = viewAs(BigInt64Array, target);
  const factor = 10n ** BigInt(6 - digits);
  for (let row = 0; row < micros.length; row++) {
    const value = integerAt(source, width, row) * factor;
    micros[row] = value;
    if (micros[row] !== value) {
      throw unfitValue("a timestamp lies more than 292,000 years from 1970", "check the column's time unit");
    }
  }
  return target;
}

function wholeMicros(nanos: bigint): bigint {
  if (nanos % 1000n === 0n) return nanos / 1000n;
  throw unfitValue("an interval has a fraction of a microsecond", "round it to microseconds");
}

function toIntervals(arrow: FixedArrowType, data: Uint8Array, target: Uint8Array): Uint8Array {
  const from = dataView(data);
  const to = dataView(target);
  const put = (row: number, months: number, days: number, micros: bigint): void => {
    if (days !== (days | 0)) throw unfitValue(`a duration of ${days} days is too long`, "check the column's time unit");
    to.setInt32(row * 16, months, true);
    to.setInt32(row * 16 + 4, days, true);
    to.setBigInt64(row * 16 + 8, micros, true);
  };
  for (let row = 0, at = 0; at < data.length; row++, at += arrow.bits / 8) {
    if (arrow.id === "duration") {
      const ticks = from.getBigInt64(at, true);
      const micros = arrow.digits === 9 ? wholeMicros(ticks) : ticks * 10n ** BigInt(6 - arrow.digits);
      put(row, 0, Number(micros / MICROS_PER_DAY), micros % MICROS_PER_DAY);
    } else if (arrow.id === "year_month") put(row, from.getInt32(at, true), 0, 0n);
    else if (arrow.id === "day_time") put(row, 0, from.getInt32(at, true), BigInt(from.getInt32(at + 4, true)) * 1000n);
    else put(row, from.getInt32(at, true), from.getInt32(at + 4, true), wholeMicros(from.getBigInt64(at + 8, true)));
  }
  return target;
}
