// DuckDB computes 2,048 rows at a time, and its memory limit does not count their text. Only a function of our own sees
// all the rows of such a vector, and so can refuse them before they are made.
import { hasRoomFor, isValid, viewAs } from "../../lib/connector/index.js";
import { c } from "./native/api.js";
import type { NativeConnection } from "./native/connection.js";
import type { NativeDatabase } from "./native/database.js";
import { TypeId } from "./native/logical-type.js";
import { addScalarFunction } from "./native/scalar-function.js";
import { SLOT_BYTES, vectorData, vectorValidity } from "./native/vectors.js";
import { CHECKS, RESULT_TOO_LARGE } from "./sql/size-checks.js";

const MIB = 2 ** 20;

export const MEMORY_LIMIT_SQL = "SELECT parse_formatted_bytes(current_setting('memory_limit')) AS bytes";

/** The bytes that may be made for one vector. Several vectors are made at once, and each may be copied. */
export const maxVectorBytes = (memoryLimit: number): number =>
  Math.max(16 * MIB, Math.min(memoryLimit / 4, 128 * MIB), memoryLimit / 16);

interface Demand {
  /** All that will be allocated. */
  readonly bytes: number;
  /** The part of that which is no plain copy of what DuckDB holds already. */
  readonly newBytes: number;
}

/** A vector's slots, and the rows of them that are not NULL. */
type Measure = (slots: Uint8Array, rows: readonly number[]) => Demand;

const sumOfSizes: Measure = (slots, rows) => {
  const sizes = viewAs(Float64Array, slots);
  const bytes = rows.reduce((sum, row) => sum + (sizes[row] ?? 0), 0);
  return { bytes, newBytes: bytes };
};

/** A result's columns together may take this many times the limit for one vector. */
const VECTORS_PER_ROW = 4;

const wholeRows: Measure = (slots, rows) => {
  const { bytes } = sumOfSizes(slots, rows);
  return { bytes, newBytes: bytes / VECTORS_PER_ROW };
};

/** In a constant, dictionary or joined vector, many rows point to the same long strings. */
const repeatedStrings: Measure = (slots, rows) => {
  const words = viewAs(BigUint64Array, slots);
  const seen = new Set<bigint | undefined>();
  let bytes = 0;
  let newBytes = 0;
  for (const row of rows) {
    const length = Number(BigInt.asUintN(32, words[2 * row] ?? 0n));
    const address = words[2 * row + 1];
    bytes += length;
    if (seen.has(address)) newBytes += length;
    seen.add(address);
  }
  return { bytes, newBytes };
};

interface Check {
  readonly name: string;
  readonly parameter: TypeId;
  readonly slotBytes: number;
  readonly measure: Measure;
  /** Whether it fails the query itself, instead of answering true. */
  readonly raises: boolean;
}

const SIZES = { parameter: TypeId.DOUBLE, slotBytes: 8, measure: sumOfSizes };
const STRINGS = { slotBytes: SLOT_BYTES, measure: repeatedStrings, raises: true };

const ALL_CHECKS: readonly Check[] = [
  { name: CHECKS.tooLarge, ...SIZES, raises: false },
  { name: CHECKS.constantTooLarge, ...SIZES, raises: false },
  { name: CHECKS.sentSize, ...SIZES, raises: true },
  { name: CHECKS.sentRow, ...SIZES, measure: wholeRows, raises: true },
  { name: CHECKS.sentText, parameter: TypeId.VARCHAR, ...STRINGS },
  { name: CHECKS.sentBinary, parameter: TypeId.BLOB, ...STRINGS },
];

/** Gives every connection of the database the functions that size-checks.ts calls. They run on the main thread. */
export function addSizeChecks(database: NativeDatabase, connection: NativeConnection, room: number): void {
  for (const { name, parameter, slotBytes, measure, raises } of ALL_CHECKS) {
    addScalarFunction(database, connection, {
      name,
      parameter,
      returns: TypeId.BOOLEAN,
      // DuckDB would check a constant size once, and then make a value of that size for every row.
      isVolatile: name !== CHECKS.constantTooLarge,
      run(input, output) {
        const count = c.chunkRows(input);
        const vector = c.chunkVector(input, 0);
        const validity = vectorValidity(vector, count);
        const rows = Array.from({ length: count }, (_, row) => row).filter((row) => isValid(validity, row));
        const { bytes, newBytes } = measure(vectorData(vector, count * slotBytes), rows);
        const isTooLarge = newBytes > room || !hasRoomFor(2 * bytes);
        if (isTooLarge && raises) throw new Error(RESULT_TOO_LARGE);
        vectorData(output, count).fill(Number(isTooLarge));
      },
    });
  }
}
