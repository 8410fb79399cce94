const MIB = 1024 * 1024;

/** Admits a plan of 64 MiB also as base64 or as an escaped string, which is how Connect's JSON carries it. */
export const MAX_MESSAGE_BYTES: number = 128 * MIB;

export const PIECE_BYTES: number = MIB;

/** A larger message is written in pieces, since only the end of a write shows that its reader is making progress. */
export const WRITE_BYTES: number = 2 * PIECE_BYTES;

/** HTTP/2's default of 64 KiB would cost 16 round trips for each piece. This is also what a stalled stream holds. */
export const STREAM_WINDOW_BYTES: number = 4 * MIB;
export const CONNECTION_WINDOW_BYTES: number = 32 * MIB;

/** A server handles each frame on its own, and HTTP/2's default is 16 KiB. */
export const FRAME_BYTES: number = MIB / 4;

/** Views of `bytes` in even pieces of at most `limit`. Empty bytes are one empty piece. */
export function* cut(bytes: Uint8Array, limit: number): Generator<Uint8Array, void> {
  const size = Math.ceil(bytes.length / Math.max(1, Math.ceil(bytes.length / limit)));
  let offset = 0;
  do {
    yield bytes.subarray(offset, offset + size);
    offset += size;
  } while (offset < bytes.length);
}

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
