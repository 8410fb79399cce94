import type * as Grpc from "@grpc/grpc-js";
import { asBuffer } from "../transport/sizes.js";

const DEADLINE_EXCEEDED = 4;

/**
 * Finds a server that froze or vanished during a call. gRPC's keepalive would, but grpc-js also takes a connection
 * that the server has retired for dead, and ends the calls that are finishing on it.
 */
export class Liveness {
  readonly #intervalMs: number;
  readonly #busyClient: () => Grpc.Client | undefined;
  readonly #onSilence: (waitedMs: number) => void;
  #timer: NodeJS.Timeout | undefined;

  /** `busyClient` gives the connection if any call is running. */
  constructor(intervalMs: number, busyClient: () => Grpc.Client | undefined, onSilence: (waitedMs: number) => void) {
    this.#intervalMs = intervalMs;
    this.#busyClient = busyClient;
    this.#onSilence = onSilence;
  }

  /** Checks at each interval from now, until one finds no call running. */
  watch(): void {
    this.#timer ??= setTimeout(() => this.#check(), this.#intervalMs).unref();
  }

  /** Any answer will do, also that the port has no such call. */
  #check(): void {
    const client = this.#busyClient();
    if (client === undefined) {
      this.#timer = undefined;
      return;
    }
    const waitMs = Math.ceil(this.#intervalMs / 3);
    const options = { deadline: Date.now() + waitMs };
    client.makeUnaryRequest("/grpc.health.v1.Health/Check", asBuffer, asBuffer, new Uint8Array(), options, (error) => {
      if (error?.code === DEADLINE_EXCEEDED) this.#onSilence(waitMs);
      this.#timer = undefined;
      this.watch();
    });
  }
}
