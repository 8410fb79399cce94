// Splits a request body into messages, for every protocol. The libraries' readers allocate before limits can apply.

import { FerryError } from "../../../base/error.js";
import { shareEventLoop } from "../../../base/event-loop.js";
import type { CallMemory } from "../../../base/memory.js";
import { Reservation } from "../../../base/reservation.js";
import { decompress } from "./decompress.js";
import { messageTooLarge } from "./too-large.js";

export interface Body {
  /** The next bytes from the socket, or undefined at the end. */
  readonly next: () => Promise<Uint8Array | undefined>;
  /** The compression that the headers name. */
  readonly encoding: string | undefined;
  readonly maxMessageBytes: number;
  readonly memory: CallMemory;
}

/** A byte of flags, and the length. */
const PREFIX_BYTES = 5;
const COMPRESSED = 0x01;
/** Connect and gRPC-Web may end a stream with a frame that is no message. */
const END_OF_STREAM = 0x02 | 0x80;
/** The first allocation, since a length prefix may announce more than will arrive. */
const FIRST_BYTES = 4 * 2 ** 20;

/** Collects chunks into one buffer. Its unwritten pages take no physical memory. */
class Collector {
  length = 0;
  #buffer = Buffer.alloc(0);
  readonly #capacity: number;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  add(bytes: Uint8Array): void {
    const length = this.length + bytes.length;
    if (length > this.#buffer.length) {
      const size = length <= FIRST_BYTES ? Math.min(this.#capacity, FIRST_BYTES) : this.#capacity;
      // Arrow's bytes come last in a message, and are padded. With its end aligned, they are too, and need no moving.
      const gap = -size & 7;
      const grown = Buffer.allocUnsafeSlow(gap + size).subarray(gap);
      this.#buffer.copy(grown, 0, 0, this.length);
      this.#buffer = grown;
    }
    this.#buffer.set(bytes, this.length);
    this.length = length;
  }

  get bytes(): Uint8Array {
    return this.#buffer.subarray(0, this.length);
  }
}

/** A body that is one message without a prefix. Its memory is held until the call ends. */
export async function bareMessage(body: Body, declaredBytes: number | undefined): Promise<Uint8Array> {
  const { next, encoding, maxMessageBytes: maxBytes, memory } = body;
  if (declaredBytes !== undefined && declaredBytes > maxBytes) throw messageTooLarge(maxBytes);
  const reservation = new Reservation(memory);
  const collector = new Collector(declaredBytes ?? maxBytes);
  for (let chunk = await next(); chunk; chunk = await next()) {
    if (collector.length + chunk.length > (declaredBytes ?? maxBytes)) throw messageTooLarge(declaredBytes ?? maxBytes);
    await reservation.resize(collector.length + chunk.length);
    collector.add(chunk);
  }
  await shareEventLoop();
  return encoding === undefined ? collector.bytes : decompress(collector.bytes, { encoding, maxBytes, reservation });
}

const cutOff = (): FerryError =>
  new FerryError({
    code: "invalid_argument",
    problem: "the request cannot be read: it ends inside a message",
    remedy: "send each message whole, after a prefix that has its length",
  });

/**
 * The messages of a stream, each in a buffer of its own. The memory of the first, which is the request, is held until
 * the call ends, and that of any other until the next is asked for.
 */
export async function* framedMessages(body: Body): AsyncGenerator<Uint8Array, void> {
  const { next, encoding, maxMessageBytes: maxBytes, memory } = body;
  let unread: Uint8Array = new Uint8Array();
  /** Fewer bytes only if the body ends first. */
  const read = async (length: number, reservation?: Reservation): Promise<Uint8Array> => {
    const collector = new Collector(length);
    while (collector.length < length) {
      const chunk = unread.length > 0 ? unread : await next();
      if (chunk === undefined) break;
      const part = chunk.subarray(0, length - collector.length);
      unread = chunk.subarray(part.length);
      await reservation?.resize(collector.length + part.length);
      collector.add(part);
    }
    return collector.bytes;
  };
  for (let isFirst = true; ; isFirst = false) {
    const prefix = await read(PREFIX_BYTES);
    if (prefix.length === 0) return;
    if (prefix.length < PREFIX_BYTES) throw cutOff();
    const flags = prefix[0] ?? 0;
    const length = Buffer.from(prefix).readUInt32BE(1);
    if (length > maxBytes) throw messageTooLarge(maxBytes);
    const reservation = new Reservation(memory);
    const sent = await read(length, reservation);
    if (sent.length < length) throw cutOff();
    await shareEventLoop();
    memory.signal.throwIfAborted();
    if (!(flags & END_OF_STREAM)) {
      yield flags & COMPRESSED ? await decompress(sent, { encoding, maxBytes, reservation }) : sent;
    }
    if (!isFirst) await reservation.resize(0);
  }
}
