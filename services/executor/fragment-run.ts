import type { ArrowPiece } from "../../lib/connector/connector.js";
import { inSpan, type Span, type SpanOptions, startSpan } from "../../lib/telemetry/spans.js";
import type { TaskNotes } from "../../lib/transport/call-notes.js";

/**
 * Streams one fragment, and requests its first piece at once. The `run` span lasts until that piece is ready, and the
 * `stream` span until the last is read.
 */
export class FragmentRun {
  rows = 0;
  bytes = 0;
  readonly #pieces: AsyncIterator<ArrowPiece>;
  readonly #task: TaskNotes | undefined;
  #first: Promise<IteratorResult<ArrowPiece>> | undefined;
  #streaming: Span | undefined;

  constructor(
    readonly name: string,
    pieces: AsyncIterable<ArrowPiece>,
    { parent, task }: Pick<SpanOptions, "parent"> & { readonly task: TaskNotes | undefined },
  ) {
    this.#task = task;
    const span = { parent, attributes: { "ferry.fragment": name } };
    this.#pieces = pieces[Symbol.asyncIterator]();
    this.#first = inSpan("run", span, () => this.#pieces.next()).then((first) => {
      this.#streaming = startSpan("stream", span);
      return first;
    });
    // A failure is thrown when the reader gets there.
    this.#first.catch(() => {});
  }

  /** Undefined after the last piece. */
  async next(): Promise<ArrowPiece | undefined> {
    try {
      const next = await (this.#first ?? this.#pieces.next());
      this.#first = undefined;
      if (next.done) {
        this.#streaming?.set({ "ferry.rows": this.rows, "ferry.bytes": this.bytes });
        this.#streaming?.end();
        this.#task?.end();
        return undefined;
      }
      this.rows += next.value.rows;
      this.bytes += next.value.ipc.length;
      this.#task?.add(this.name, next.value.rows, next.value.ipc.length);
      return next.value;
    } catch (error) {
      this.#streaming?.fail(error);
      throw error;
    }
  }

  /** Interrupt the session first, since this waits for any piece that is still being computed. */
  async close(): Promise<void> {
    await this.#first?.catch(() => {});
    this.#streaming?.end();
    await this.#pieces.return?.();
  }
}
