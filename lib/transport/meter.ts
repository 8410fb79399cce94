import { MessageSplitter, parseMetadata, rowCount } from "../arrow/messages.js";
import type { ExecuteEvent } from "./service.js";

export interface Amount {
  rows: number;
  bytes: number;
}

/** Counts the rows of one Arrow IPC stream by its messages' headers, and keeps none of its data. */
export class RowCounter {
  #splitter: MessageSplitter | undefined = new MessageSplitter({ skipsBodies: true, maxBatchBytes: Infinity });

  /** The rows of the batches that this piece completes. Damage ends the count: it is for the reader to report. */
  count(piece: Uint8Array): number {
    let rows = 0;
    try {
      for (const { metadata } of this.#splitter?.split(piece) ?? []) rows += rowCount(parseMetadata(metadata));
    } catch {
      this.#splitter = undefined;
    }
    return rows;
  }
}

/** Counts what a call has sent so far, without decoding it. */
export class Meter {
  readonly total: Amount = { rows: 0, bytes: 0 };
  readonly fragments = new Map<string, Amount & { readonly counter: RowCounter }>();

  async *through(events: AsyncIterable<ExecuteEvent>): AsyncGenerator<ExecuteEvent, void> {
    for await (const event of events) {
      if (event.case === "batch") this.#count(event.value.fragment, event.value.arrowIpc);
      yield event;
    }
  }

  #count(name: string, piece: Uint8Array): void {
    const fragment = this.fragments.get(name) ?? { rows: 0, bytes: 0, counter: new RowCounter() };
    this.fragments.set(name, fragment);
    const rows = fragment.counter.count(piece);
    for (const amount of [fragment, this.total]) {
      amount.rows += rows;
      amount.bytes += piece.length;
    }
  }
}
