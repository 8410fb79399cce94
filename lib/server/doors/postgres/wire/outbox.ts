import type { Socket } from "node:net";
import type { FerryError } from "../../../../base/error.js";
import { later } from "../../../../transport/abort.js";
import { cut } from "../../../../transport/sizes.js";
import type { Pace } from "../../../calls/admission/pace.js";
import { writeError } from "./replies.js";
import { Sink } from "./sink.js";

const FULL_BYTES = 128 * 1024;
/** A large row is written in pieces, since only the end of a write shows that its reader is making progress. */
const PIECE_BYTES = 2 * FULL_BYTES;
/** How long a client has to read why its connection ends. */
const FAREWELL_MS = 1000;

/** Messages on their way to a client. Whoever writes waits for `flush` once it is full, which is the back-pressure. */
export class Outbox extends Sink {
  readonly #socket: Socket;
  #written: Promise<void> = Promise.resolve();
  #isClosed = false;
  /** A buffer that has been sent. A long result alternates between two, since new ones would cause full collections. */
  #spare: Buffer | undefined;

  constructor(socket: Socket) {
    super();
    this.#socket = socket;
  }

  get isFull(): boolean {
    return this.at >= FULL_BYTES;
  }

  get isClosed(): boolean {
    return this.#isClosed || this.#socket.destroyed;
  }

  /** Resolves when the system has taken all that was written, or the connection is gone. */
  flush(reader?: Pace): Promise<void> {
    if (this.at === 0) return this.#written;
    const { isFull, bytes: buffer } = this;
    const bytes = this.take(isFull ? (this.#spare ?? Buffer.allocUnsafe(PIECE_BYTES)) : undefined);
    this.#spare = undefined;
    if (this.#isClosed) return this.#written;
    this.#written = this.#written.then(async () => {
      for (const piece of cut(bytes, PIECE_BYTES)) {
        if (!this.#socket.writable) return;
        await new Promise((resolve) => this.#socket.write(piece, resolve));
        reader?.moved(piece.length);
      }
      if (buffer.length === PIECE_BYTES && this.bytes.length === PIECE_BYTES) this.#spare = buffer;
    });
    return this.#written;
  }

  /** Ends the connection, after what was written and the reason. */
  close(reason?: FerryError): void {
    if (this.isClosed) return;
    if (reason) writeError(this, reason, { severity: "FATAL" });
    void this.flush().then(() => this.#socket.end());
    this.#isClosed = true;
    const stopTimer = later(FAREWELL_MS, () => this.#socket.destroy());
    this.#socket.once("close", stopTimer);
  }
}
