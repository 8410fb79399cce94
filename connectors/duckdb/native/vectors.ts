// Flat vectors as raw memory, for the checks that must come before DuckDB copies their values.
import { bitmapBytes, type Validity } from "../../../lib/connector/index.js";
import { c } from "./api.js";
import { memoryAt, type Pointer } from "./library.js";

/**
 * A string's slot is its 32-bit length, then the bytes if they fit, else the first four of them and a pointer. A list's
 * is a 64-bit start and length.
 */
export const SLOT_BYTES = 16;

export const vectorData = (vector: Pointer, bytes: number): Uint8Array => memoryAt(c.vectorData(vector), bytes);

export function vectorValidity(vector: Pointer, rows: number): Validity {
  const mask = c.vectorValidity(vector);
  return mask === null ? undefined : memoryAt(mask, bitmapBytes(rows));
}
