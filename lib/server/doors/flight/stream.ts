// gRPC's responses on an HTTP/2 stream. grpc-js would copy each message, and hides the stream that flow control needs.
import type { OutgoingHttpHeaders, ServerHttp2Stream } from "node:http2";
import { isFilledOnce } from "../../../arrow/messages.js";
import { returnMemory } from "../../../arrow/spare-memory.js";
import type { FerryError } from "../../../base/error.js";
import { canceled, ENDED, orAbort } from "../../../transport/abort.js";
import { CALL_ID_HEADER } from "../../../transport/call-id.js";
import { type Outgoing, partsOf, sizeOf } from "../../../transport/outgoing.js";
import { cut, WRITE_BYTES } from "../../../transport/sizes.js";
import { DETAILS_TRAILER, encodeStatus, toStatus } from "../../../transport/status.js";
import type { Pace } from "../../calls/admission/pace.js";

/** A flag for compression, and the length. */
const PREFIX_BYTES = 5;

/** Below this, a copy costs less than waiting for the socket. */
const SMALL_BYTES = 16 * 1024;

const HEADERS: OutgoingHttpHeaders = {
  ":status": 200,
  "content-type": "application/grpc+proto",
  "grpc-accept-encoding": "identity,deflate,gzip",
};

function trailersOf(error: FerryError | undefined): OutgoingHttpHeaders {
  if (error === undefined) return { "grpc-status": 0 };
  const status = toStatus(error);
  return {
    "grpc-status": status.code,
    "grpc-message": encodeURI(status.message),
    [DETAILS_TRAILER]: encodeStatus(status).toString("base64"),
  };
}

export class GrpcResponse {
  /** Sent with the headers. */
  callId: string | undefined;
  readonly #stream: ServerHttp2Stream;

  constructor(stream: ServerHttp2Stream) {
    this.#stream = stream;
  }

  /** Does nothing the second time. */
  begin(headers: OutgoingHttpHeaders = {}): void {
    if (this.#isOpen && !this.#stream.headersSent)
      this.#stream.respond({ ...HEADERS, [CALL_ID_HEADER]: this.callId, ...headers }, { waitForTrailers: true });
  }

  /** Sends `messages` as fast as the caller reads them, and tells `reader` how fast that is. */
  async send(messages: AsyncIterable<Outgoing>, reader: Pace): Promise<void> {
    const gone = new AbortController();
    this.#stream.once("close", () => gone.abort(ENDED));
    const untilWritten = (written: Promise<void>): Promise<void> => reader.during(orAbort(written, gone.signal));
    let written: Promise<void> | undefined;
    for await (const message of messages) {
      if (written) await untilWritten(written);
      const parts = partsOf(message);
      written = this.#write(parts, reader);
      // Produce the next message while this one is being written, unless the service may reuse its buffer. A message
      // that is written in pieces must be complete before a status can follow it.
      const goesOn = isFilledOnce(parts.at(-1) as Uint8Array) && sizeOf(parts) <= WRITE_BYTES;
      if (written && !goesOn) await untilWritten(written);
    }
  }

  end(error?: FerryError): void {
    const stream = this.#stream;
    if (!this.#isOpen) return;
    const trailers = trailersOf(error);
    if (stream.headersSent) stream.once("wantTrailers", () => this.#isOpen && stream.sendTrailers(trailers)).end();
    else stream.respond({ ...HEADERS, [CALL_ID_HEADER]: this.callId, ...trailers }, { endStream: true });
  }

  get #isOpen(): boolean {
    return !this.#stream.destroyed && !this.#stream.closed;
  }

  /** Resolves when the message is written. Undefined if it was small enough to copy, and needs no waiting. */
  #write(message: readonly Uint8Array[], reader: Pace): Promise<void> | undefined {
    const stream = this.#stream;
    this.begin();
    if (!stream.writable) throw canceled();
    const size = sizeOf(message);
    const prefix = Buffer.alloc(PREFIX_BYTES);
    prefix.writeUInt32BE(size, 1);
    const parts = [prefix, ...message];
    // The messages that are ready at once, such as all of a small result, leave in one packet.
    stream.cork();
    process.nextTick(() => stream.uncork());
    if (stream.writableLength + size < SMALL_BYTES) return void stream.write(Buffer.concat(parts));
    const write = (pieces: readonly Uint8Array[]): Promise<void> =>
      new Promise<unknown>((resolve) => {
        for (const [i, piece] of pieces.entries()) stream.write(piece, i === pieces.length - 1 ? resolve : undefined);
      }).then(() => reader.moved(sizeOf(pieces)));
    if (size <= WRITE_BYTES) {
      return write(parts).then(() => {
        // The write of a stream that was cut off ends early, while the socket may still point to a part of it.
        if (this.#isOpen) returnMemory(parts.at(-1) as Uint8Array);
      });
    }
    return (async () => {
      for (const piece of parts.flatMap((part) => [...cut(part, WRITE_BYTES)]))
        if (stream.writable) await write([piece]);
    })();
  }
}
