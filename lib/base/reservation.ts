// Holding memory for a call. Unlike memory.ts it needs nothing of Node, so the console can read Arrow.
import type { CallMemory } from "./memory.js";

/** One holder's part of a call's memory. Does nothing without a `CallMemory`. */
export class Reservation {
  readonly #memory: CallMemory | undefined;
  #bytes = 0;

  constructor(memory: CallMemory | undefined) {
    this.#memory = memory;
  }

  async resize(bytes: number): Promise<void> {
    if (bytes > this.#bytes) await this.#memory?.take(bytes - this.#bytes);
    else this.#memory?.giveBack(this.#bytes - bytes);
    this.#bytes = bytes;
  }
}

/** The same bytes, copied if keeping them would keep a much larger buffer from being freed. */
export const unpinned = (bytes: Uint8Array): Uint8Array =>
  bytes.buffer.byteLength > 2 * bytes.length ? new Uint8Array(bytes) : bytes;
