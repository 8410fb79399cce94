import { dataView } from "../../../../arrow/column.js";

const FIRST_BYTES = 1024;
const ZERO = 0x30;
const BILLION = 1e9;

/** The characters of a number below 100, as a big-endian pair of bytes. */
export function twoDigits(value: number): number {
  const tens = (value / 10) | 0;
  return ((ZERO + tens) << 8) | (ZERO + value - 10 * tens);
}

/** A growing buffer of big-endian fields. Rows are written straight into it, without a string or a buffer a value. */
export class Sink {
  bytes: Buffer;
  /** Of `bytes`. */
  view: DataView;
  #capacity: number;
  /** Where the next byte goes. Setting it back drops what was written after. */
  at = 0;

  constructor(capacity = FIRST_BYTES) {
    this.bytes = Buffer.allocUnsafe(capacity);
    this.view = dataView(this.bytes);
    this.#capacity = capacity;
  }

  /** Takes `count` bytes, and returns where they start. It may replace `bytes`. */
  claim(count: number): number {
    const start = this.at;
    this.at += count;
    if (this.at > this.#capacity) this.#grow(start);
    return start;
  }

  /** Gives up what was written, and starts anew in `next`. */
  take(next: Buffer = Buffer.allocUnsafe(FIRST_BYTES)): Buffer {
    const written = this.bytes.subarray(0, this.at);
    this.#use(next);
    this.at = 0;
    return written;
  }

  /** Removes what was written from `start` on, and returns it as text. */
  takeText(start: number): string {
    const text = this.bytes.toString("utf8", start, this.at);
    this.at = start;
    return text;
  }

  byte(value: number): this {
    const at = this.claim(1);
    this.bytes[at] = value;
    return this;
  }

  int16(value: number): this {
    const at = this.claim(2);
    this.view.setInt16(at, value);
    return this;
  }

  int32(value: number): this {
    const at = this.claim(4);
    this.view.setInt32(at, value);
    return this;
  }

  /** Throws if it does not fit. */
  int64(value: bigint): this {
    const at = this.claim(8);
    this.bytes.writeBigInt64BE(value, at);
    return this;
  }

  text(value: string): this {
    const at = this.claim(Buffer.byteLength(value));
    this.bytes.write(value, at);
    return this;
  }

  /** Faster than `text` for a few characters. */
  ascii(value: string): this {
    const at = this.claim(value.length);
    for (let i = 0; i < value.length; i++) this.bytes[at + i] = value.charCodeAt(i);
    return this;
  }

  /** Text that ends at a NUL. One within it would be taken for the end, and the rest for the next field. */
  string(value: string): this {
    return this.text(value.replaceAll("\0", "\uFFFD")).byte(0);
  }

  copy(source: Uint8Array, from = 0, to: number = source.length): this {
    const at = this.claim(to - from);
    this.bytes.set(source.subarray(from, to), at);
    return this;
  }

  /** Faster than `copy` for a few bytes, since it makes no view of them. */
  copyFew(source: DataView, from: number, to: number): this {
    let at = this.claim(to - from);
    const { view } = this;
    let next = from;
    for (; next + 4 <= to; next += 4, at += 4) view.setInt32(at, source.getInt32(next, true), true);
    for (; next < to; next++) view.setUint8(at++, source.getUint8(next));
    return this;
  }

  /** A safe integer from 0 up, with leading zeros up to `width`. */
  digits(value: number, width = 1): this {
    if (value >= BILLION) {
      const high = Math.floor(value / BILLION);
      return this.digits(high, width - 9).digits(value - high * BILLION, 9);
    }
    let rest = value | 0;
    let count = 1;
    for (let limit = 10; limit <= rest; limit *= 10) count++;
    const start = this.claim(Math.max(count, width));
    const { view } = this;
    let at = this.at;
    for (; at - start >= 2; at -= 2) {
      const hundreds = (rest / 100) | 0;
      view.setUint16(at - 2, twoDigits(rest - 100 * hundreds));
      rest = hundreds;
    }
    if (at > start) view.setUint8(start, ZERO + rest);
    return this;
  }

  /** Starts a message of this type. Pass the result to `endMessage`. */
  beginMessage(type: string): number {
    return this.byte(type.charCodeAt(0)).claim(4);
  }

  /** A message's length counts itself. */
  endMessage(start: number): void {
    this.view.setInt32(start, this.at - start);
  }

  /** Fills in the length of a value, for which four bytes were claimed at `start`. */
  endValue(start: number): void {
    this.view.setInt32(start, this.at - start - 4);
  }

  #grow(kept: number): void {
    const old = this.bytes;
    this.#use(Buffer.allocUnsafe(Math.max(this.at, 2 * old.length)));
    old.copy(this.bytes, 0, 0, kept);
  }

  #use(bytes: Buffer): void {
    this.bytes = bytes;
    this.view = dataView(bytes);
    this.#capacity = bytes.length;
  }
}
