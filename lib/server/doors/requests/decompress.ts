// Decompresses a message, and reserves memory for each chunk before keeping it.
import * as zlib from "node:zlib";
import { FerryError, quoted } from "../../../base/error.js";
import type { Reservation } from "../../../base/reservation.js";
import { messageTooLarge } from "./too-large.js";

interface Codec {
  readonly atOnce: (bytes: Uint8Array, options: { maxOutputLength: number }) => Buffer;
  readonly inParts: (options: { chunkSize: number }) => zlib.Gunzip;
  /** The most that the decoder itself holds. */
  readonly windowBytes: number;
}

const CODECS = new Map<string, Codec>([
  ["gzip", { atOnce: zlib.gunzipSync, inParts: zlib.createGunzip, windowBytes: 0 }],
  ["deflate", { atOnce: zlib.inflateSync, inParts: zlib.createInflate, windowBytes: 0 }],
  ["br", { atOnce: zlib.brotliDecompressSync, inParts: zlib.createBrotliDecompress, windowBytes: 16 * 2 ** 20 }],
]);

/** Up to this size a message is unpacked in one step. It is also the size of a part. */
const PART_BYTES = 256 * 1024;

export interface Unpacking {
  /** As the call's headers name it. */
  readonly encoding: string | undefined;
  readonly maxBytes: number;
  /** Holds the packed bytes before, and the unpacked ones after. */
  readonly reservation: Reservation;
}

function codecOf(encoding = "identity"): Codec {
  const codec = CODECS.get(encoding);
  if (codec) return codec;
  throw new FerryError({
    code: encoding === "identity" ? "invalid_argument" : "unimplemented",
    problem: `a message is compressed, and the call's encoding is ${quoted(encoding)}`,
    remedy: `name one of ${[...CODECS.keys()].join(", ")} in its headers, or do not compress`,
  });
}

async function unpack(codec: Codec, packed: Uint8Array, { maxBytes, reservation }: Unpacking): Promise<Buffer> {
  try {
    if (packed.length <= PART_BYTES) return codec.atOnce(packed, { maxOutputLength: Math.min(PART_BYTES, maxBytes) });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_BUFFER_TOO_LARGE") throw error;
  }
  await reservation.resize(packed.length + codec.windowBytes);
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of codec.inParts({ chunkSize: PART_BYTES }).end(packed) as AsyncIterable<Buffer>) {
    size += part.length;
    if (size > maxBytes) throw messageTooLarge(maxBytes);
    await reservation.resize(packed.length + codec.windowBytes + size);
    parts.push(part);
  }
  return Buffer.concat(parts);
}

export async function decompress(packed: Uint8Array, unpacking: Unpacking): Promise<Uint8Array> {
  const codec = codecOf(unpacking.encoding);
  if (packed.length === 0) return packed;
  try {
    const message = await unpack(codec, packed, unpacking);
    await unpacking.reservation.resize(message.length);
    return message;
  } catch (cause) {
    if (cause instanceof FerryError) throw cause;
    const problem = `the request cannot be read: it does not decompress as ${unpacking.encoding}`;
    throw new FerryError({ code: "invalid_argument", problem, remedy: "send it whole, in that encoding", cause });
  }
}
