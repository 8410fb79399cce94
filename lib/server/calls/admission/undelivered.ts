import type { EventEmitter } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { constants, type Http2Stream } from "node:http2";

/** What a call travels on: an HTTP/2 stream, or an exchange of HTTP/1.1. */
export type Carrier = Http2Stream | { readonly request: IncomingMessage; readonly response: ServerResponse };

export const answerOf = (carrier: Carrier): Http2Stream | ServerResponse =>
  "response" in carrier ? carrier.response : carrier;

const MAX_BYTES = 128 * 2 ** 20;
/** What a stream costs beside its unsent bytes. */
const STREAM_BYTES = 64 * 1024;

/** How long a caller has to read the error that ended its call. */
export const errorWaitMs = (idleTimeoutMs: number): number => Math.max(12 * idleTimeoutMs, 400);

/** Tracks the streams of ended calls whose callers have not read the last bytes yet, or are still sending. */
export class Undelivered {
  /** The oldest first. */
  readonly #streams = new Map<Carrier, { readonly since: number; readonly hasFailed: boolean }>();
  readonly #idleTimeoutMs: number;

  constructor(idleTimeoutMs: number) {
    this.#idleTimeoutMs = idleTimeoutMs;
  }

  add(carrier: Carrier, hasFailed: boolean): void {
    const parts = "request" in carrier ? [carrier.request, carrier.response] : [carrier];
    const open = new Set<EventEmitter>(parts.filter((part) => !part.destroyed));
    if (open.size === 0) return;
    this.#streams.set(carrier, { since: performance.now(), hasFailed });
    for (const part of open)
      part.once("close", () => open.delete(part) && open.size === 0 && this.#streams.delete(carrier));
  }

  /** Resets streams whose error has long gone unread. Unread results are reset only if together they hold too much. */
  resetOverdue(): void {
    const errorWaitsMs = errorWaitMs(this.#idleTimeoutMs);
    let bytes = [...this.#streams.keys()].reduce((sum, carrier) => sum + bytesOf(carrier), 0);
    for (const [carrier, { since, hasFailed }] of this.#streams) {
      const ms = performance.now() - since;
      const isInTheWay = bytes > MAX_BYTES && (hasFailed || ms > this.#idleTimeoutMs);
      if (!isInTheWay && !(hasFailed && ms > errorWaitsMs)) continue;
      bytes -= bytesOf(carrier);
      this.#streams.delete(carrier);
      reset(carrier);
    }
  }
}

const bytesOf = (carrier: Carrier): number => STREAM_BYTES + answerOf(carrier).writableLength;

/** gRPC clients report this code as `resource_exhausted`. With another, they would take the server to be down. */
function reset(carrier: Carrier): void {
  if ("request" in carrier) carrier.request.socket?.destroy();
  else carrier.close(constants.NGHTTP2_ENHANCE_YOUR_CALM);
}
