import type { CallRecord } from "./record.js";

const MAX_BYTES = 16 * 2 ** 20;

/** The queries that ended last. The oldest are dropped beyond `maxCalls`, or sooner if their plans are large. */
export class History {
  readonly #maxCalls: number;
  readonly #entries: { readonly record: CallRecord; readonly weight: number }[] = [];
  #weight = 0;

  constructor(maxCalls: number) {
    this.#maxCalls = maxCalls;
  }

  add(record: CallRecord): void {
    const { weight } = record;
    this.#entries.push({ record, weight });
    this.#weight += weight;
    while (this.#entries.length > this.#maxCalls || this.#weight > MAX_BYTES)
      this.#weight -= this.#entries.shift()?.weight ?? 0;
  }

  newestFirst(): CallRecord[] {
    return this.#entries.map(({ record }) => record).reverse();
  }
}
