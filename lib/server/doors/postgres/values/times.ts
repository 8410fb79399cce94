// Dates, times and intervals as PostgreSQL prints them, under DateStyle ISO and IntervalStyle postgres.
import type { Offsets } from "../../../../base/time-zone.js";
import { type Sink, twoDigits } from "../wire/sink.js";

/** PostgreSQL's binary forms count from 2000. */
export const DAYS_TO_2000 = 10_957;
export const MICROS_TO_2000: bigint = BigInt(DAYS_TO_2000) * 86_400_000_000n;

const DAY_SECONDS = 86_400;
const DAYS_IN_400_YEARS = 146_097;
/** From 1 March of the year 0 to 1970. Years that start in March have their leap day last. */
const DAYS_TO_1970 = 719_468;
const DASH = 0x2d;
const COLON = 0x3a;
const POINT = 0x2e;
const SPACE = 0x20;
const ZERO = 0x30;

/** Two numbers below 100, each after `mark`. */
function writePairs(out: Sink, mark: number, first: number, second: number): void {
  const at = out.claim(6);
  out.view.setInt32(at, (mark << 24) | (twoDigits(first) << 8) | mark);
  out.view.setUint16(at + 4, twoDigits(second));
}

/** Leaves out the era. Returns whether it is BC. */
function writeDay(out: Sink, days: number): boolean {
  const cycle = Math.floor((days + DAYS_TO_1970) / DAYS_IN_400_YEARS);
  const day = (days + DAYS_TO_1970 - cycle * DAYS_IN_400_YEARS) | 0;
  const leapDays = ((day / 1460) | 0) - ((day / 36_524) | 0) + ((day / 146_096) | 0);
  const years = ((day - leapDays) / 365) | 0;
  const dayOfYear = day - (365 * years + (years >> 2) - ((years / 100) | 0));
  const months = ((5 * dayOfYear + 2) / 153) | 0;
  const year = 400 * cycle + years + (months < 10 ? 0 : 1);
  out.digits(year > 0 ? year : 1 - year, 4);
  writePairs(out, DASH, months < 10 ? months + 3 : months - 9, dayOfYear - (((153 * months + 2) / 5) | 0) + 1);
  return year <= 0;
}

export function writeDate(out: Sink, days: number): void {
  if (writeDay(out, days)) out.ascii(" BC");
}

function writeClock(out: Sink, seconds: number, micros: number): void {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  writePairs(out.digits(hours, 2), COLON, minutes - 60 * hours, seconds - 60 * minutes);
  if (micros === 0) return;
  out.byte(POINT).digits(micros, 6);
  while (out.bytes[out.at - 1] === ZERO) out.at--;
}

/** Rounds down. Most values are exact as doubles, which divide far faster. */
function secondsOf(micros: bigint): number {
  const near = Number(micros);
  if (Math.abs(near) < 2 ** 52) return Math.floor(near / 1e6);
  return Number(micros / 1_000_000n) - (micros % 1_000_000n < 0n ? 1 : 0);
}

const fractionOf = (micros: bigint, seconds: number): number =>
  Math.abs(seconds) < 2 ** 32 ? Number(micros) - 1e6 * seconds : Number(micros - 1_000_000n * BigInt(seconds));

/** A time of day, or any length from 0 up. */
export function writeTime(out: Sink, micros: bigint): void {
  const seconds = secondsOf(micros);
  writeClock(out, seconds, fractionOf(micros, seconds));
}

export function writeOffset(out: Sink, secondsEast: number): void {
  const size = Math.abs(secondsEast);
  writeClock(out.ascii(secondsEast < 0 ? "-" : "+"), size, 0);
  out.at -= size % 3600 === 0 ? 6 : size % 60 === 0 ? 3 : 0;
}

/** With `offsetAt`, a timestamptz. */
export function writeTimestamp(out: Sink, micros: bigint, offsetAt?: Offsets): void {
  const instant = secondsOf(micros);
  const offset = offsetAt?.(instant) ?? 0;
  const days = Math.floor((instant + offset) / DAY_SECONDS);
  const isBeforeChrist = writeDay(out, days);
  writeClock(out.byte(SPACE), instant + offset - days * DAY_SECONDS, fractionOf(micros, instant));
  if (offsetAt) writeOffset(out, offset);
  if (isBeforeChrist) out.ascii(" BC");
}

/** Such as `-1 years -2 mons +3 days 04:05:06`. A part that follows a negative one shows its plus. */
export function writeInterval(out: Sink, months: number, days: number, micros: bigint): void {
  const start = out.at;
  let plus = "";
  const space = (): string => (out.at > start ? " " : "");
  for (const [unit, count] of Object.entries({ year: Math.trunc(months / 12), mon: months % 12, day: days })) {
    if (count === 0) continue;
    out.ascii(`${space()}${count > 0 ? plus : ""}${count} ${unit}${count === 1 ? "" : "s"}`);
    plus = count < 0 ? "+" : "";
  }
  if (micros === 0n && out.at > start) return;
  writeTime(out.ascii(`${space()}${micros < 0n ? "-" : plus}`), micros < 0n ? -micros : micros);
}
