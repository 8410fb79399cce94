import type { Readable } from "node:stream";
import type * as Grpc from "@grpc/grpc-js";
import { abortReason, onAbort } from "../transport/abort.js";

const MAX_UNREAD_MESSAGES = 2;
/** After a message of this size, a Ferry server starts a new frame. */
const LARGE_BYTES = 64 * 1024;
/** Reading stops when smaller messages take this much, and goes on at half of it. */
const MAX_SMALL_BYTES = 1024 * 1024;
const BYTES_PER_MESSAGE = 128;

const smallBytesOf = ({ length }: Uint8Array): number => (length < LARGE_BYTES ? length + BYTES_PER_MESSAGE : 0);

/**
 * The messages of a response that its reader has yet to take. Left alone, grpc-js would hold 16 of any size, which in a
 * negotiator is 16 MiB for each caller that has stopped reading.
 *
 * Reading rarely stops after a small message. The rest of its frame would wait inside grpc-js, which drops it if the
 * response is complete and the connection retired.
 */
export class ReadAhead {
  readonly #unread: Uint8Array[] = [];
  readonly #signal: AbortSignal;
  #smallBytes = 0;
  #isFull = false;
  #hasEnded = false;
  #startRead: (() => void) | undefined;
  #wake = (): void => {};

  constructor(signal: AbortSignal) {
    this.#signal = signal;
    onAbort(signal, () => this.#wake());
  }

  /** Takes the messages before they reach the call's stream. */
  interceptor(grpc: typeof Grpc): Grpc.Interceptor {
    return (options, nextCall) => {
      const inner = nextCall(options);
      const askForMore = (): void => {
        this.#startRead = () => inner.startRead();
        this.#readIfRoom();
      };
      const listener: Grpc.Listener = {
        onReceiveMessage: (message: Uint8Array, next: (message: Uint8Array) => void) => {
          this.#unread.push(message);
          this.#smallBytes += smallBytesOf(message);
          this.#wake();
          next(message);
        },
      };
      const call = new grpc.InterceptingCall(inner, { start: (metadata, _, next) => next(metadata, listener) });
      call.startRead = askForMore;
      return call;
    };
  }

  /** The stream only tells when the response is over. */
  follow(stream: Readable): void {
    stream.resume().once("end", () => {
      this.#hasEnded = true;
      this.#wake();
    });
  }

  /** Undefined at the end. Throws once the signal has aborted. */
  async next(): Promise<Uint8Array | undefined> {
    while (!this.#signal.aborted) {
      const message = this.#unread.shift();
      if (message) {
        this.#smallBytes -= smallBytesOf(message);
        this.#readIfRoom();
      }
      if (message || this.#hasEnded) return message;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    throw abortReason(this.#signal);
  }

  #readIfRoom(): void {
    this.#isFull = this.#smallBytes > (this.#isFull ? MAX_SMALL_BYTES / 2 : MAX_SMALL_BYTES);
    const endsLarge = (this.#unread.at(-1)?.length ?? 0) >= LARGE_BYTES;
    if (this.#isFull || (endsLarge && this.#unread.length >= MAX_UNREAD_MESSAGES)) return;
    const startRead = this.#startRead;
    this.#startRead = undefined;
    startRead?.();
  }
}
