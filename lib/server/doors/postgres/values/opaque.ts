// The binary forms of the types that Ferry holds as PostgreSQL's text.

import { bug } from "../../../../base/error.js";
import { offsetsOf, type Zone } from "../../../../base/time-zone.js";
import { RANGE_ELEMENTS } from "../../../../frontend/binder/pg-types.js";
import { clockLength, DAY, parseMoment } from "../../../../frontend/binder/time-text.js";
import { parseNetwork } from "../../../../functions/opaque/network.js";
import { Sink } from "../wire/sink.js";
import { numericWriter } from "./numbers.js";
import { DAYS_TO_2000, MICROS_TO_2000, writeTimestamp } from "./times.js";

type FromText = (out: Sink, text: string) => void;

export const RANGE_FLAGS = { empty: 1, holdsLower: 2, holdsUpper: 4, noLower: 8, noUpper: 16 } as const;
/** PostgreSQL's numbers for the two kinds of address. */
export const FAMILIES = { v4: 2, v6: 3 } as const;
export const JSONB_VERSION = 1;

/** Since 1970. */
function microsIn(text: string): bigint {
  const { days, time, offset = 0n } = parseMoment(text);
  return days * DAY + time - offset;
}

/** A bound may be an infinity, which is the type's least or greatest integer. */
const orInfinite = (text: string, bits: bigint, finite: () => bigint): bigint =>
  text === "infinity" ? 2n ** (bits - 1n) - 1n : text === "-infinity" ? -(2n ** (bits - 1n)) : finite();

const timestamp: FromText = (out, text) => out.int64(orInfinite(text, 64n, () => microsIn(text) - MICROS_TO_2000));

const BOUNDS: Readonly<Record<(typeof RANGE_ELEMENTS)[keyof typeof RANGE_ELEMENTS], FromText>> = {
  int4: (out, text) => out.int32(Number(text)),
  int8: (out, text) => out.int64(BigInt(text)),
  numeric: (out, text) => numericWriter((digits) => digits.ascii(text))(out, 0),
  date: (out, text) => out.int32(Number(orInfinite(text, 32n, () => parseMoment(text).days - BigInt(DAYS_TO_2000)))),
  timestamp,
  timestamptz: timestamp,
};

const range =
  (writeBound: FromText): FromText =>
  (out, text) => {
    const { empty, holdsLower, holdsUpper, noLower, noUpper } = RANGE_FLAGS;
    if (text === "empty") return void out.byte(empty);
    const [lower, upper] = text.slice(1, -1).replaceAll('"', "").split(",");
    out.byte(
      (lower ? (text.startsWith("[") ? holdsLower : 0) : noLower) |
        (upper ? (text.endsWith("]") ? holdsUpper : 0) : noUpper),
    );
    for (const bound of [lower, upper]) {
      if (!bound) continue;
      const start = out.claim(4);
      writeBound(out, bound);
      out.endValue(start);
    }
  };

/** A tstzrange is held as it prints in UTC. */
export const rangeInZone = (text: string, zone: Zone): string =>
  text.replace(/(?<=")\d[^"]*(?=")/g, (bound) => {
    const out = new Sink();
    writeTimestamp(out, microsIn(bound), offsetsOf(zone));
    return out.takeText(0);
  });

const writeBits: FromText = (out, bits) => {
  for (let at = 0; at < bits.length; at += 8) out.byte(Number.parseInt(bits.slice(at, at + 8).padEnd(8, "0"), 2));
};

const network =
  (isCidr: boolean): FromText =>
  (out, text) => {
    const { bits, prefix } = parseNetwork(text);
    out.byte(bits.length === 32 ? FAMILIES.v4 : FAMILIES.v6).byte(prefix);
    writeBits(out.byte(Number(isCidr)).byte(bits.length / 8), bits);
  };

const hardwareAddress: FromText = (out, text) => out.copy(Buffer.from(text.replaceAll(":", ""), "hex"));

const timeWithZone: FromText = (out, text) => {
  const [, clock, sign, offset] = /^([\d:.]+)([+-])([\d:]+)$/.exec(text) ?? [];
  if (!clock || !offset) throw bug("a timetz is not as PostgreSQL prints it");
  const secondsWest = (Number(clockLength(...offset.split(":"))) / 1e6) * (sign === "-" ? 1 : -1);
  out.int64(clockLength(...clock.split(/[:.]/))).int32(secondsWest);
};

/** By the type's name. */
export const BINARY_FROM_TEXT: ReadonlyMap<string, FromText> = new Map(
  Object.entries<FromText>({
    inet: network(false),
    cidr: network(true),
    macaddr: hardwareAddress,
    macaddr8: hardwareAddress,
    timetz: timeWithZone,
    varbit: (out, text) => writeBits(out.int32(text.length), text),
    // Whatever the locale, the digits count the smallest unit.
    money: (out, text) => out.int64(BigInt(text.replace(/\D/g, "")) * (/[-(]/.test(text) ? -1n : 1n)),
    ...Object.fromEntries(Object.entries(RANGE_ELEMENTS).map(([name, element]) => [name, range(BOUNDS[element])])),
  }),
);
