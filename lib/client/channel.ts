import { isIP } from "node:net";
import type { DescMethod } from "@bufbuild/protobuf";
import type * as Grpc from "@grpc/grpc-js";
import { FerryError } from "../base/error.js";
import { shareEventLoop } from "../base/event-loop.js";
import { traceHeaders } from "../telemetry/propagation.js";
import { methodName } from "../telemetry/rpc.js";
import { abortable, canceled, deadlineExceeded, ENDED, MAX_TIMER_MS, onAbort, orAbort } from "../transport/abort.js";
import { CALL_ID_HEADER, checkedCallId } from "../transport/call-id.js";
import { CALLER_HEADER, encodeCaller } from "../transport/caller.js";
import { joiner, type Outgoing } from "../transport/outgoing.js";
import type { CallOptions } from "../transport/service.js";
import { encodeShare, SHARE_HEADER } from "../transport/share.js";
import { asBuffer, MAX_MESSAGE_BYTES, STREAM_WINDOW_BYTES } from "../transport/sizes.js";
import { type Address, parseAddress } from "./address.js";
import { errorFromStatus, unreachable } from "./errors.js";
import { Liveness } from "./liveness.js";
import { ReadAhead } from "./read-ahead.js";

/** PEM text: the authority to trust in place of the usual ones, and a client certificate with its key. */
export interface ClientTls {
  readonly ca?: string | Buffer;
  readonly cert?: string | Buffer;
  readonly key?: string | Buffer;
}

export interface ConnectOptions {
  /** A function is called before each call. When it returns a different object, later calls get a new connection. */
  readonly tls?: ClientTls | (() => ClientTls);
  /** A bearer token, or what gives the current one before each call. */
  readonly token?: string | (() => string | undefined | Promise<string | undefined>) | undefined;
  /** The name that the server's certificate must have, where the address is not that name. */
  readonly serverName?: string | undefined;
  /** The largest message that is received. 128 MiB unless given. */
  readonly maxMessageBytes?: number | undefined;
  /** How long a call waits for a connection. 10 seconds unless given. */
  readonly connectTimeoutMs?: number | undefined;
  /** How often running calls check that the server still answers, which may take a third as long. 60 seconds unless given. */
  readonly livenessMs?: number | undefined;
  /**
   * How long to keep retrying a call after its first failure, where that is safe. 0 turns retries off. The default is
   * 10 seconds, but a client that has never reached a server tries each address once.
   */
  readonly retryMs?: number | undefined;
}

/** Whether text can stand in a header as a bearer token. */
export const isToken = (text: string): boolean => /^[!-~]+$/.test(text);

/** What depends on the kind of server at the other end. */
export interface Peer {
  readonly errorFromStatus: (status: Grpc.ServiceError, address: Address) => FerryError;
  readonly unreachable: (address: Address, why: string) => FerryError;
}

const FERRY: Peer = { errorFromStatus, unreachable };

export interface ChannelCallOptions extends CallOptions {
  /** The whole header, in place of the channel's token. */
  readonly authorization?: string | undefined;
  /** Gets the answer's headers, and then its trailers. */
  readonly onMetadata?: ((metadata: Grpc.Metadata) => void) | undefined;
}

type Stream = Grpc.ClientDuplexStream<Uint8Array, Uint8Array>;

/** A gRPC connection that carries encoded messages. It connects when first used, and again after a failure. */
export class Channel {
  readonly address: Address;
  readonly maxMessageBytes: number;
  readonly #options: ConnectOptions;
  readonly #peer: Peer;
  readonly #running = new Set<AbortController>();
  readonly #liveness: Liveness;
  #client: Grpc.Client | undefined;
  #tls: ClientTls | undefined;
  #closed = false;
  /** Whether a connection has ever been made. */
  wasReached = false;

  constructor(address: string, options: ConnectOptions, peer: Peer = FERRY) {
    this.address = parseAddress(address, options.tls !== undefined);
    this.maxMessageBytes = options.maxMessageBytes ?? MAX_MESSAGE_BYTES;
    this.#options = options;
    this.#peer = peer;
    const busyClient = (): Grpc.Client | undefined =>
      this.#running.size > 0 && !this.#closed ? this.#client : undefined;
    this.#liveness = new Liveness(options.livenessMs ?? 60_000, busyClient, (ms) => this.#giveUp(ms));
  }

  /** Makes a unary or streaming call: on the wire all are bidirectional. Ending the iteration early cancels it. */
  async *call(
    method: DescMethod,
    requests: AsyncIterable<Outgoing>,
    options: ChannelCallOptions,
  ): AsyncGenerator<Uint8Array, void> {
    if (this.#closed) throw canceled("the client is closed");
    const call = new AbortController();
    const timeout = (options.deadline ?? Number.POSITIVE_INFINITY) - Date.now();
    if (timeout <= 0) throw deadlineExceeded();
    // Servers refuse a deadline that their timers cannot reach.
    const deadline = timeout < MAX_TIMER_MS / 2 ? options.deadline : undefined;
    const timer = deadline === undefined ? undefined : setTimeout(() => call.abort(deadlineExceeded()), timeout);
    const stopListening = onAbort(options.signal, (reason) => call.abort(reason));
    this.#running.add(call);
    this.#liveness.watch();
    try {
      // Loaded late, so that a program that only encodes plans or runs them in process starts faster.
      const grpc = await import("@grpc/grpc-js");
      call.signal.throwIfAborted();
      const metadata = new grpc.Metadata();
      const headers = options.traceContext ? traceHeaders(options.traceContext) : {};
      for (const [key, value] of Object.entries(headers)) metadata.set(key, value);
      if (options.caller) metadata.set(CALLER_HEADER, encodeCaller(options.caller));
      if (options.share) metadata.set(SHARE_HEADER, encodeShare(options.share));
      if (options.callId !== undefined) metadata.set(CALL_ID_HEADER, checkedCallId(options.callId));
      const bearer = await orAbort(this.#token(), call.signal);
      if (bearer !== undefined) metadata.set("authorization", `Bearer ${bearer}`);
      if (options.authorization) metadata.set("authorization", options.authorization);
      const path = `/${methodName(method)}`;
      const received = new ReadAhead(call.signal);
      const interceptors = [received.interceptor(grpc)];
      const stream = await this.#open(grpc, call, (client) =>
        client.makeBidiStreamRequest(path, asBuffer, (bytes) => bytes, metadata, { deadline, interceptors }),
      );
      stream.on("error", (status: Grpc.ServiceError) => call.abort(this.#peer.errorFromStatus(status, this.address)));
      const { onMetadata } = options;
      if (onMetadata) stream.on("metadata", onMetadata).on("status", (status) => onMetadata(status.metadata));
      onAbort(call.signal, () => stream.cancel());
      send(requests, stream, call.signal).catch((error: unknown) => call.abort(error));
      received.follow(stream);
      for (let message = await received.next(); message; message = await received.next()) {
        // A negotiator works on each answer, and one pass may bring those of all its calls.
        await shareEventLoop();
        yield message;
      }
    } finally {
      clearTimeout(timer);
      stopListening();
      this.#running.delete(call);
      call.abort(ENDED);
    }
  }

  /** Cancels the running calls. */
  close(): void {
    this.#closed = true;
    for (const call of this.#running) call.abort(canceled("the client was closed during the call"));
    this.#client?.close();
  }

  #giveUp(waitedMs: number): void {
    const error = new FerryError({
      code: "unavailable",
      problem: `the server at ${this.address.authority} stopped answering (a check got no answer in ${waitedMs} ms)`,
      remedy: "discard the batches received and call again",
    });
    for (const call of this.#running) call.abort(error);
    this.#client?.close();
    this.#client = undefined;
  }

  async #token(): Promise<string | undefined> {
    const { token } = this.#options;
    const refuse = (problem: string, cause?: unknown): FerryError =>
      new FerryError({ code: "unauthenticated", problem, remedy: "give a token in ASCII, without spaces", cause });
    const bearer = await (async () => (typeof token === "function" ? token() : token))().catch((cause: unknown) => {
      throw cause instanceof FerryError ? cause : refuse(`no token could be had: ${cause}`, cause);
    });
    // gRPC's own error would include the token.
    if (bearer !== undefined && !isToken(bearer.trim())) throw refuse("the token cannot be sent in a header");
    return bearer?.trim();
  }

  /** Replaces the gRPC client after a failure or a TLS change. Calls that run on the old one still finish. */
  #currentClient(grpc: typeof Grpc): Grpc.Client {
    const tls = typeof this.#options.tls === "function" ? this.#options.tls() : this.#options.tls;
    // After a failure gRPC rejects calls until its backoff ends, even if the server is back.
    const state = this.#client?.getChannel().getConnectivityState(false);
    if (state === grpc.connectivityState.TRANSIENT_FAILURE || tls !== this.#tls) {
      this.#client?.close();
      this.#client = undefined;
      this.#tls = tls;
    }
    this.#client ??= this.#createClient(grpc);
    return this.#client;
  }

  /** Starts a stream once connecting has worked or failed. If it failed, the stream will say why. */
  async #open(grpc: typeof Grpc, call: AbortController, start: (client: Grpc.Client) => Stream): Promise<Stream> {
    const { CONNECTING, IDLE, READY, SHUTDOWN } = grpc.connectivityState;
    call.signal.throwIfAborted();
    let client = this.#currentClient(grpc);
    const { connectTimeoutMs = 10_000 } = this.#options;
    const { unreachable } = this.#peer;
    const giveUp = (): void => call.abort(unreachable(this.address, `no answer in ${connectTimeoutMs} ms`));
    const timer = setTimeout(giveUp, connectTimeoutMs);
    try {
      for (;;) {
        // Another call has replaced the client meanwhile.
        if (client.getChannel().getConnectivityState(false) === SHUTDOWN) client = this.#client ?? client;
        const channel = client.getChannel();
        const state = channel.getConnectivityState(true);
        if (state === SHUTDOWN) throw unreachable(this.address, "the connection failed");
        this.wasReached ||= state === READY;
        if (state !== IDLE && state !== CONNECTING) return start(client);
        const changed = new Promise((resolve) => channel.watchConnectivityState(state, Infinity, resolve));
        await orAbort(changed, call.signal);
      }
    } finally {
      clearTimeout(timer);
    }
  }

  #createClient(grpc: typeof Grpc): Grpc.Client {
    const name = this.#options.serverName || this.address.host;
    return new grpc.Client(`dns:${this.address.authority}`, this.#credentials(grpc, name), {
      // TLS forbids an IP address as the name in a handshake, and gRPC always sends a name.
      ...(this.address.secure && { "grpc.ssl_target_name_override": isIP(name) ? "address.invalid" : name }),
      "grpc.max_receive_message_length": this.maxMessageBytes,
      "grpc-node.flow_control_window": STREAM_WINDOW_BYTES,
      "grpc.use_local_subchannel_pool": 1,
      "grpc.service_config_disable_resolution": 1,
      "grpc.enable_channelz": 0,
      // Otherwise `http_proxy` in the environment would also capture calls to a local server.
      "grpc.enable_http_proxy": 0,
    });
  }

  /** The server's certificate must have `name`. */
  #credentials(grpc: typeof Grpc, name: string): Grpc.ChannelCredentials {
    if (!this.address.secure) return grpc.credentials.createInsecure();
    const { ca, key, cert } = this.#tls ?? {};
    try {
      const [roots, ownKey, ownCert] = [ca, key, cert].map((pem) => (pem === undefined ? null : Buffer.from(pem)));
      const { checkServerIdentity } = process.getBuiltinModule("node:tls");
      return grpc.credentials.createSsl(roots, ownKey, ownCert, {
        checkServerIdentity: (_, shown) => checkServerIdentity(name, shown),
      });
    } catch (cause) {
      throw new FerryError({
        code: "invalid_argument",
        problem: `the TLS options cannot be used: ${cause instanceof Error ? cause.message : cause}`,
        remedy: "give PEM text, and a certificate together with its key",
        cause,
      });
    }
  }
}

async function send(requests: AsyncIterable<Outgoing>, stream: Stream, signal: AbortSignal): Promise<void> {
  const join = joiner();
  try {
    for await (const message of abortable(requests, signal)) {
      await orAbort(new Promise((resolve) => stream.write(join(message), resolve)), signal);
    }
  } catch (cause) {
    if (cause instanceof FerryError) throw cause;
    throw new FerryError({
      code: "invalid_argument",
      problem: `the request or an input could not be produced: ${cause instanceof Error ? cause.message : cause}`,
      remedy: "fix its source and call again",
      cause,
    });
  }
  stream.end();
}
