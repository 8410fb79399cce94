import { exactDigits } from "../../plan/conversion.js";
import { decimalType, MAX_DECIMAL_PRECISION, type Type, type TypeOf } from "../../plan/types.js";

/** How many digits an exact number can have before and after the point. Together they may be more than 38. */
export interface Digits {
  readonly whole: number;
  readonly scale: number;
}

/** No digits for a type that is not an integer or a decimal. */
export const digitsOf = (type: Type | undefined): Digits => (type && exactDigits(type)) ?? { whole: 0, scale: 0 };

/** The digits that one unscaled value takes. */
export const digitsOfValue = (value: bigint, scale: number): Digits => ({
  whole: Math.max(String(value < 0n ? -value : value).length - scale, 0),
  scale,
});

/** The most digits that 64 bits hold. */
export const NARROW = 18;

export const width = ({ whole, scale }: Digits): number => whole + scale;

/** The digits that hold the values of all of `digits`. */
export const covering = (...digits: Digits[]): Digits => ({
  whole: Math.max(...digits.map(({ whole }) => whole)),
  scale: Math.max(...digits.map(({ scale }) => scale)),
});

export const sumDigits = (a: Digits, b: Digits): Digits => ({
  ...covering(a, b),
  whole: Math.max(a.whole, b.whole) + 1,
});

export const productDigits = (a: Digits, b: Digits): Digits => ({ whole: a.whole + b.whole, scale: a.scale + b.scale });

export const remainderDigits = (a: Digits, b: Digits): Digits => ({
  ...covering(a, b),
  whole: Math.min(a.whole, b.whole),
});

/** Whether every value of `exact` fits `target` once it is rounded, which can carry into a new digit. */
export const fitsRounded = (exact: Digits, target: Digits): boolean =>
  exact.whole + (target.scale < exact.scale ? 1 : 0) <= target.whole;

const LEAST_BORROWED_SCALE = 6;

/** The decimal type for `digits`. Past 38 digits the spec gives up scale, down to six places. */
export function decimalFor(digits: Digits): TypeOf<"decimal"> {
  const excess = width(digits) - MAX_DECIMAL_PRECISION;
  if (excess <= 0) return decimalType(Math.max(width(digits), 1), digits.scale);
  const scale = Math.max(digits.scale - excess, Math.min(digits.scale, LEAST_BORROWED_SCALE));
  return decimalType(MAX_DECIMAL_PRECISION, scale);
}

/** The digits of a decimal, or of a second; 0 for a type that has none, such as a date. */
export const precisionOf = (type: Type | undefined): number => (type && "precision" in type ? type.precision : 0);
