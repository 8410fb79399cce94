import { CompressionType } from "apache-arrow/fb/compression-type";
import { decompress as decompressZstd } from "fzstd";
import { dataView } from "./column.js";
import { type Budget, damaged } from "./errors.js";
import { copyBytes } from "./take.js";

const LZ4_MAGIC = 0x184d2204;
const ZSTD_MAGIC = 0xfd2fb528;
const STORED_AS_IS = -1;
const LZ4_MAX_RATIO = 255;
const MAX_FRAME_BYTES = 256 * 2 ** 20;
const ZSTD_BLOCK_BYTES = 128 * 1024;

export const doesNotDecompress = (codec: number): Error =>
  damaged(`a buffer does not decompress as ${CompressionType[codec] ?? `codec ${codec}`}`);

function declaredLength(bytes: Uint8Array): number {
  const length = bytes.length < 8 ? Number.NaN : Number(dataView(bytes).getBigInt64(0, true));
  if (length >= STORED_AS_IS) return length;
  throw damaged("a compressed buffer has no valid length");
}

/** The memory that decompressing a buffer takes. */
export const plainLength = (bytes: Uint8Array): number => Math.max(0, declaredLength(bytes));

/** An upper bound on the decoder's work, which for a damaged buffer is far more than its declared length. */
export function worstCaseBytes(codec: number, bytes: Uint8Array): number {
  const length = plainLength(bytes);
  if (length === 0) return 0;
  try {
    const blocks = codec === CompressionType.ZSTD ? zstdBlocks(bytes.subarray(8), length) : 0;
    return Math.max(length, bytes.length, blocks * ZSTD_BLOCK_BYTES);
  } catch {
    throw doesNotDecompress(codec);
  }
}

/** A buffer of a compressed body: its plain length in 8 bytes, then one LZ4 or Zstandard frame. */
export function decompressBuffer(codec: number, bytes: Uint8Array, budget: Budget): Uint8Array {
  const length = declaredLength(bytes);
  if (length === STORED_AS_IS) return bytes.subarray(8);
  const plain = budget.bytes(length);
  if (length === 0) return plain;
  try {
    if (codec === CompressionType.LZ4_FRAME) {
      if (decompressLz4(bytes.subarray(8), plain) !== length) throw new RangeError("length");
    } else if (codec === CompressionType.ZSTD) {
      zstdBlocks(bytes.subarray(8), length);
      decompressZstd(bytes.subarray(8), plain);
    } else throw new Error("unknown codec");
  } catch {
    throw doesNotDecompress(codec);
  }
  return plain;
}

/** A small frame whose plain length is not known. */
export function decompressFrame(codec: number, frame: Uint8Array): Uint8Array {
  if (codec === CompressionType.ZSTD) return decompressZstd(frame);
  const room = new Uint8Array(Math.min(LZ4_MAX_RATIO * frame.length, MAX_FRAME_BYTES));
  return room.slice(0, decompressLz4(frame, room));
}

/**
 * Checks a frame and counts its blocks. The decoder drops what does not fit its output and goes on, so a small declared
 * length would get any amount of work past the limits. The frame must state that length, if it states one, and have no
 * more blocks than it could need.
 */
function zstdBlocks(frame: Uint8Array, length: number): number {
  const source = Buffer.from(frame.buffer, frame.byteOffset, frame.length);
  const flags = source.readUint8(4);
  const isSingleSegment = (flags & 0x20) !== 0;
  const sizeAt = (isSingleSegment ? 5 : 6) + ([0, 1, 2, 4][flags & 3] ?? 0);
  const sizeBytes = [Number(isSingleSegment), 2, 4, 8][flags >>> 6] ?? 0;
  const stated = sizeBytes && source.readUintLE(sizeAt, Math.min(sizeBytes, 6)) + (sizeBytes === 2 ? 256 : 0);
  if (source.readUint32LE(0) !== ZSTD_MAGIC || (sizeBytes > 0 && stated !== length)) throw new RangeError("header");
  let at = sizeAt + sizeBytes;
  let blocks = 0;
  for (let isLast = false; !isLast; blocks++) {
    if (blocks > 4 + length / 256) throw new RangeError("blocks");
    const header = source.readUintLE(at, 3);
    const repeatsOneByte = ((header >>> 1) & 3) === 1;
    at += 3 + (repeatsOneByte ? 1 : header >>> 3);
    isLast = (header & 1) === 1;
  }
  if (at + (flags & 4) !== frame.length) throw new RangeError("end");
  return blocks;
}

/** The LZ4 decoders that need no native code check no bounds. Here a `DataView` checks each access. Gives the length. */
function decompressLz4(frame: Uint8Array, plain: Uint8Array): number {
  const source = dataView(frame);
  const target = dataView(plain);
  const flags = source.getUint8(4);
  if (source.getUint32(0, true) !== LZ4_MAGIC || flags >>> 6 !== 1 || flags & 1) throw new RangeError("header");
  const blockChecksumBytes = flags & 0x10 ? 4 : 0;
  const contentSizeBytes = flags & 0x08 ? 8 : 0;
  let read = 7 + contentSizeBytes;
  let written = 0;
  const copyLiterals = (length: number): void => {
    if (read + length > frame.length || written + length > plain.length) throw new RangeError("literals");
    copyBytes(source, read, target, written, length);
    read += length;
    written += length;
  };
  const extended = (nibble: number): number => {
    let length = nibble;
    for (let more = nibble === 15; more; more = source.getUint8(read++) === 255) length += source.getUint8(read);
    return length;
  };
  for (let block = source.getInt32(read, true); block !== 0; block = source.getInt32(read, true)) {
    read += 4;
    const end = read + (block & 0x7fffffff);
    if (block < 0) copyLiterals(end - read);
    while (read < end) {
      const token = source.getUint8(read++);
      copyLiterals(extended(token >>> 4));
      if (read >= end) break;
      const distance = source.getUint16(read, true);
      read += 2;
      const stop = written + extended(token & 15) + 4;
      if (distance === 0 || distance > written || stop > plain.length) throw new RangeError("match");
      for (; written < stop; written++) plain[written] = plain[written - distance] ?? 0;
    }
    read = end + blockChecksumBytes;
  }
  return written;
}
