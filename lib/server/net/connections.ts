import type { EventEmitter } from "node:events";
import type { Http2Server } from "node:http2";
import { later } from "../../transport/abort.js";
import { CONNECTION_WINDOW_BYTES, FRAME_BYTES, STREAM_WINDOW_BYTES } from "../../transport/sizes.js";
import { dropEndlessDeadline } from "../doors/requests/deadline.js";

/** The connection age during shutdown: long enough to deliver a refusal, short enough for a retry to move on. */
const SHUTDOWN_MAX_AGE_MS = 500;
/** gRPC sends a refused call once more, on a new connection, which therefore must not be retired before it arrives. */
const UNUSED_GRACE_MS = 1000;

/**
 * A balancer picks a replica once for each connection, so a new replica gets traffic only if connections end.
 * A retired connection takes no new calls, and closes when its running ones are done.
 */
export class Connections {
  #maxAgeMs: number;
  readonly #retirers = new Set<() => void>();

  constructor(maxAgeMs: number) {
    this.#maxAgeMs = maxAgeMs;
  }

  get open(): number {
    return this.#retirers.size;
  }

  add(connection: EventEmitter, retire: () => void, isUsed: () => boolean = () => true): void {
    // Jitter, so that connections that opened together do not all reconnect together.
    let stopTimer = later(this.#maxAgeMs * (1 - Math.random() / 10), () => {
      if (isUsed()) retire();
      else stopTimer = later(UNUSED_GRACE_MS, retire);
    });
    connection.once("close", () => stopTimer());
    this.addLasting(connection, retire);
  }

  /** For a connection that holds a session, which its client could not take along. Age does not retire it. */
  addLasting(connection: EventEmitter, retire: () => void): void {
    this.#retirers.add(retire);
    connection.once("close", () => this.#retirers.delete(retire));
  }

  /** Sets the flow-control windows and maximum age of the server's sessions, and drops overlong deadlines. */
  manage(server: Http2Server): void {
    server.updateSettings({ initialWindowSize: STREAM_WINDOW_BYTES, maxFrameSize: FRAME_BYTES });
    server.prependListener("stream", (_, headers) => dropEndlessDeadline(headers));
    server.on("session", (session) => {
      session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
      const isUsed = (): boolean => Boolean(session.state.lastProcStreamID);
      this.add(session, () => session.close(), isUsed);
    });
  }

  retireAll(): void {
    for (const retire of this.#retirers) retire();
  }

  /** Retires those that are open, and any later one soon after it opens. */
  windDown(): void {
    this.#maxAgeMs = Math.min(this.#maxAgeMs, SHUTDOWN_MAX_AGE_MS);
    this.retireAll();
  }
}
