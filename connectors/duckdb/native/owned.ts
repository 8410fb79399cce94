import { bug } from "../../../lib/connector/index.js";
import type { Pointer } from "./library.js";

/**
 * Something native that must be freed exactly once. It is destroyed only when it has been closed and nothing uses it
 * any more: no call on another thread, and nothing that was made from it. Using it after `close` throws.
 */
export class Owned<T = Pointer> {
  readonly #value: T;
  readonly #destroy: (value: T) => void;
  readonly #leaveParent: (() => void) | undefined;
  #users = 0;
  #isClosed = false;

  constructor(value: T, destroy: (value: T) => void, parent?: Pick<Owned, "retain">) {
    this.#value = value;
    this.#destroy = destroy;
    this.#leaveParent = parent?.retain();
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** For a call that returns before anything else runs. */
  get value(): T {
    if (this.#isClosed) throw bug("an object of DuckDB's was used after it was closed");
    return this.#value;
  }

  /** For calls on another thread. */
  async use<Result>(work: (value: T) => Promise<Result>): Promise<Result> {
    const { value } = this;
    const leave = this.retain();
    try {
      return await work(value);
    } finally {
      leave();
    }
  }

  /** Keeps it until the returned function is called, once. The caller must be using it already. */
  retain(): () => void {
    this.#users++;
    return () => {
      if (--this.#users === 0 && this.#isClosed) this.#free();
    };
  }

  /** Does nothing the second time. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    if (this.#users === 0) this.#free();
  }

  #free(): void {
    this.#destroy(this.#value);
    this.#leaveParent?.();
  }
}
