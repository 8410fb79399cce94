// Numbers as PostgreSQL prints them, and the binary form of its numeric.
import { dataView, type FixedColumn } from "../../../../arrow/column.js";
import { integerAt } from "../../../../arrow/integers.js";
import { formatDecimal } from "../../../../plan/decimal-text.js";
import type { Fields } from "../wire/fields.js";
import { Sink } from "../wire/sink.js";
import type { Writer } from "./writer.js";

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

/** Gives NaN for a value that is too large to be divided exactly as a double. */
function smallAt(view: DataView, width: number, row: number): number {
  const at = row * width;
  if (width < 8)
    return width === 4 ? view.getInt32(at, true) : width === 2 ? view.getInt16(at, true) : view.getInt8(at);
  const high = view.getInt32(at + 4, true);
  const sign = high >> 31;
  const fits = width === 8 || (view.getInt32(at + 8, true) === sign && view.getInt32(at + 12, true) === sign);
  return fits && high >> 20 === sign ? high * 2 ** 32 + view.getUint32(at, true) : Number.NaN;
}

/** For integers and decimals. */
export function exactWriter({ data, width }: FixedColumn, scale: number): Writer {
  const view = dataView(data);
  const unit = Number(10n ** BigInt(scale));
  return (out, row) => {
    const value = smallAt(view, width, row);
    if (Number.isNaN(value)) return void out.ascii(formatDecimal(integerAt(view, width, row), scale));
    if (value < 0) out.byte(MINUS);
    const size = Math.abs(value);
    const whole = Math.floor(size / unit);
    out.digits(whole);
    if (scale > 0) out.byte(POINT).digits(size - whole * unit, scale);
  };
}

/** The double with the fewest digits that rounds to this real. Any normal real of up to 6 digits keeps them. */
function shortestReal(value: number): number {
  for (let digits = Math.abs(value) < 1e-37 ? 1 : 6; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
}

export function floatText(value: number, isReal: boolean): string {
  if (!Number.isFinite(value) || value === 0) return Object.is(value, -0) ? "-0" : String(value);
  const short = isReal ? shortestReal(value) : value;
  const size = Math.abs(short);
  if (size >= 1e-4 && size < (isReal ? 1e6 : 1e15)) return String(short);
  return short.toExponential().replace(/(?<=e.)\d$/, "0$&");
}

const NEGATIVE = 0x4000;
const SPECIAL_SIGNS = new Map([
  ["NaN", 0xc000],
  ["Infinity", 0xd000],
  ["-Infinity", 0xf000],
]);

const scratch = new Sink();

/** A numeric's binary form, from its text: groups of four digits either side of the point, without zeros at the ends. */
export const numericWriter =
  (writeText: Writer): Writer =>
  (out, row) => {
    scratch.at = 0;
    writeText(scratch, row);
    const { bytes: text, at: end } = scratch;
    const start = text[0] === MINUS ? 1 : 0;
    if ((text[start] as number) > ZERO + 9)
      return void out
        .int32(0)
        .int16(SPECIAL_SIGNS.get(scratch.takeText(0)) as number)
        .int16(0);
    let point = start;
    while (point < end && text[point] !== POINT) point++;
    const scale = Math.max(0, end - point - 1);
    const wholeGroups = (point - start + 3) >> 2;
    const header = out.claim(8);
    let weight = wholeGroups - 1;
    let count = 0;
    let kept = 0;
    for (let at = point - 4 * wholeGroups; at < end; at += at + 4 === point ? 5 : 4) {
      let group = 0;
      for (let i = at; i < at + 4; i++) group = 10 * group + (i < start || i >= end ? 0 : (text[i] as number) - ZERO);
      if (count === 0 && group === 0) weight--;
      else {
        out.int16(group);
        count++;
        if (group > 0) kept = count;
      }
    }
    out.at = header;
    out.int16(kept).int16(kept > 0 ? weight : 0);
    out.int16(start * NEGATIVE).int16(scale);
    out.at += 2 * kept;
  };

export function readNumeric(fields: Fields): string {
  const [count, weight, sign, scale] = [fields.uint16(), fields.int16(), fields.uint16(), fields.uint16()];
  const groups = fields.list(() => fields.uint16(), count);
  const special = [...SPECIAL_SIGNS].find(([, code]) => code === sign);
  if (special) return special[0];
  fields.check((sign === 0 || sign === NEGATIVE) && scale < NEGATIVE && groups.every((group) => group < 10_000));
  const digits = "0000".repeat(Math.max(0, -weight - 1)) + groups.map((one) => String(one).padStart(4, "0")).join("");
  const point = 4 * Math.max(0, weight + 1);
  const whole = digits.slice(0, point).padEnd(point, "0").replace(/^0+/, "") || "0";
  const fraction = digits.slice(point, point + scale).padEnd(scale, "0");
  return `${sign ? "-" : ""}${whole}${fraction && `.${fraction}`}`;
}
