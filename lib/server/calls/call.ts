import { setMaxListeners } from "node:events";
import { isSpanContextValid, trace } from "@opentelemetry/api";
import { bug, FerryError } from "../../base/error.js";
import { paceBurst } from "../../base/event-loop.js";
import type { CallMemory } from "../../base/memory.js";
import type { Metrics } from "../../telemetry/metrics.js";
import { traceFromHeaders } from "../../telemetry/propagation.js";
import { Recording } from "../../telemetry/recording.js";
import { type Method, methodName, type Protocol, type RpcSpan, startRpcSpan } from "../../telemetry/rpc.js";
import { type Attributes, now } from "../../telemetry/spans.js";
import { abortable, canceled, deadlineExceeded, ENDED, onAbort, orAbort } from "../../transport/abort.js";
import { CALL_ID_HEADER, isCallId, newCallId } from "../../transport/call-id.js";
import type { Caller } from "../../transport/caller.js";
import { type CallOptions, NotStarted } from "../../transport/service.js";
import type { Share } from "../../transport/share.js";
import type { Peer } from "../auth/credentials.js";
import type { Logger } from "../log.js";
import { type Occupant, remoteOf } from "./admission/occupant.js";
import { Pace } from "./admission/pace.js";
import type { Carrier } from "./admission/undelivered.js";
import type { History } from "./history/history.js";
import { CallRecord } from "./history/record.js";

export interface CallFacts extends Peer {
  readonly method: Method;
  readonly protocol: Protocol;
  /** Unset if calls share a socket. The door then tells them when it closes. */
  readonly carrier?: Carrier;
  readonly server: { readonly host: string; readonly port: number };
  /** Set for a call that looks at or cancels others. It is admitted apart from them, and while the server drains. */
  readonly steers?: boolean;
}

export interface CallHost {
  readonly logger: Logger;
  readonly serviceName: string;
  readonly metrics: Metrics;
  readonly history: History;
  readonly keepsLiterals: boolean;
  /** Makes shutdown wait for `work`. */
  track(work: Promise<unknown>): void;
}

export interface Supervised<T> {
  next(): Promise<IteratorResult<T>>;
  /** Resolves when the stream has cleaned up, which waits for a read that may never end. Shutdown waits for it. */
  close(): Promise<void>;
}

// A caller's timer starts before ours, so its deadline arrives as a cancellation shortly before ours is due.
const DEADLINE_SLACK_MS = 50;

/** One call on any transport: its signal, its span, its metrics and its log line. It ends once; the first outcome counts. */
export class ServerCall implements Occupant {
  /** Resolves when the call has ended in any way. */
  readonly ended: Promise<unknown>;
  readonly facts: CallFacts;
  readonly record: CallRecord;
  /** How fast the caller reads and sends. The protocol handler updates them, since only it sees the socket. */
  readonly reader: Pace = new Pace();
  readonly sender: Pace = new Pace();
  share: Share = [];
  /** Until it is admitted, a call may hold nothing. */
  memory: CallMemory;
  hasRun = false;
  endedAt: number | undefined;
  /** Set while the service holds locks for the call. Tells whether anyone waits for them. */
  blocksOthers: (() => Promise<boolean>) | undefined;
  deadline: number | undefined;
  caller: Caller | undefined;
  readonly #host: CallHost;
  readonly #failure = new AbortController();
  readonly #over = new AbortController();
  #span: RpcSpan | undefined;
  #notes: Attributes = {};

  constructor(host: CallHost, facts: CallFacts) {
    this.#host = host;
    this.facts = facts;
    const { method, protocol, headers } = facts;
    const chosen = headers[CALL_ID_HEADER];
    const id = isCallId(chosen) ? chosen : newCallId();
    this.record = new CallRecord({ id, method, protocol, keepsLiterals: host.keepsLiterals });
    const take = (): Promise<void> => Promise.reject(bug("a call took memory before it was admitted"));
    this.memory = { signal: this.signal, limit: 0, take, giveBack: () => {} };
    // A service may pass the signal to any number of further calls.
    setMaxListeners(0, this.signal);
    this.ended = new Promise((resolve) => this.#over.signal.addEventListener("abort", resolve));
  }

  /** Aborted, with the `FerryError`, if the call fails. */
  get signal(): AbortSignal {
    return this.#failure.signal;
  }

  get isOver(): boolean {
    return this.#over.signal.aborted;
  }

  /** What the service is called with. A `recording` receives the call's spans. */
  options(recording?: Recording): CallOptions {
    const { signal, deadline, caller, share, memory, record } = this;
    const traceContext = this.#startedSpan(recording).context;
    return { signal, deadline, caller, share, memory, traceContext, callId: record.id, notes: record };
  }

  newRecording(): Recording {
    return new Recording(this.#host.serviceName);
  }

  /** Adds to the span and the log line. Never plan or row data. */
  note(attributes: Attributes): void {
    this.#notes = { ...this.#notes, ...attributes };
  }

  /** Wraps the caller's messages. A read error fails the call with that error, even if the service catches it. */
  async *incoming<T>(messages: AsyncIterable<T>): AsyncGenerator<T, void> {
    try {
      yield* abortable(messages, this.#over.signal);
    } catch (error) {
      throw this.fail(error);
    }
  }

  /** Reads a stream until the call fails, and then closes it even if the protocol handler is stuck in a write. */
  supervise<T>(stream: AsyncIterable<T>, onClosed?: () => void): Supervised<T> {
    const iterator = stream[Symbol.asyncIterator]();
    let closed: Promise<void> | undefined;
    let stopListening = (): void => {};
    const close = (): Promise<void> => {
      stopListening();
      if (closed) return closed;
      closed = (async () => void (await iterator.return?.()))()
        .catch((err: unknown) => this.#host.logger.error({ err }, "closing a call failed"))
        .finally(onClosed);
      this.#host.track(closed);
      return closed;
    };
    stopListening = onAbort(this.signal, close);
    const next = (): Promise<IteratorResult<T>> =>
      this.signal.aborted ? Promise.reject(this.signal.reason) : orAbort(iterator.next(), this.signal);
    return { next, close };
  }

  /** Wraps the response messages, and ends the call with their outcome. `toStatus` converts errors for the protocol. */
  async *respond<T>(
    messages: AsyncIterable<T>,
    toStatus = (error: unknown): unknown => this.fail(error),
  ): AsyncGenerator<T, void> {
    const source = this.supervise(messages);
    try {
      for (let next = await source.next(); !next.done; next = await source.next()) yield next.value;
      this.succeed();
    } catch (error) {
      throw toStatus(error);
    } finally {
      void source.close();
      this.callerLeft();
    }
  }

  /** The service's answer, or the call's failure if that comes first. */
  answer<T>(work: Promise<T>): Promise<T> {
    this.#host.track(work);
    return orAbort(work, this.signal);
  }

  succeed(): void {
    this.#end(undefined);
  }

  /** Returns the error to send. */
  fail(error: unknown): FerryError {
    if (this.signal.aborted) return this.signal.reason as FerryError;
    // The text of an unexpected exception goes only to the log, since it may reveal internals.
    const failure = error instanceof FerryError ? error : bug("the server failed; its log has the cause", error);
    this.#end(failure);
    return failure;
  }

  /** The caller cancelled, or its connection is gone. */
  callerLeft(): void {
    if (this.isOver) return;
    const late = this.deadline !== undefined && Date.now() >= this.deadline - DEADLINE_SLACK_MS;
    this.fail(late ? deadlineExceeded() : canceled("the caller cancelled the call or went away"));
  }

  /** The same, but in its turn if many have left at once, as when a connection with hundreds of calls closes. */
  callerLeftInTurn(): void {
    const turn = this.isOver ? undefined : paceBurst();
    if (turn) void turn.then(() => this.callerLeft());
    else this.callerLeft();
  }

  // Started late and dated back, because only the request says whether spans are to be returned.
  #startedSpan(recording?: Recording): RpcSpan {
    if (this.#span) return this.#span;
    const { method, protocol, headers, server } = this.facts;
    const caller = traceFromHeaders(headers);
    const parent = recording?.attachTo(caller) ?? caller;
    this.#span = startRpcSpan(method, { side: "server", protocol, server, parent, start: this.record.start });
    const ids = trace.getSpanContext(this.#span.context);
    if (ids && isSpanContextValid(ids)) this.record.traceId = ids.traceId;
    return this.#span;
  }

  #end(error: FerryError | undefined): void {
    if (this.isOver) return;
    this.endedAt = performance.now();
    const span = this.#startedSpan();
    const { record } = this;
    span.set({ ...this.#notes, "ferry.call_id": record.id });
    span.finish(error);
    record.end(error);
    if (record.isQuery) this.#host.history.add(record);
    this.#report(error);
    this.#over.abort(error ?? ENDED);
    if (error) this.#failure.abort(error);
  }

  #report(error: FerryError | undefined): void {
    const { logger, metrics } = this.#host;
    const { protocol, socket, steers } = this.facts;
    const { id, start, outline, traceId } = this.record;
    const method = methodName(this.facts.method);
    const code = error?.code ?? "ok";
    const ms = now() - start;
    metrics.record("ferry_calls_total", 1, { method, protocol, code });
    metrics.record("ferry_call_duration_seconds", ms / 1000, { method });
    // A page that polls for the status would fill the log.
    const isLook = steers && code === "ok" && this.#notes["ferry.canceled_id"] === undefined;
    const level = code === "internal" ? "error" : isLook ? "debug" : "info";
    if (!logger.isLevelEnabled(level)) return;
    const isStranger = this.caller === undefined && (code === "unauthenticated" || code === "permission_denied");
    const line = {
      id,
      method,
      protocol,
      code,
      ms: Math.round(ms * 10) / 10,
      caller: this.caller?.name,
      actsFor: this.caller?.actsFor,
      // Other errors can quote the plan or its rows, so their text stays out.
      refused: isStranger || error instanceof NotStarted ? error?.problem : undefined,
      peer: isStranger ? remoteOf(socket).address : undefined,
      tables: outline?.tables,
      sources: outline?.sources,
      fingerprint: outline?.fingerprint,
      canceledId: this.#notes["ferry.canceled_id"],
      rows: this.#notes["ferry.rows"],
      bytes: this.#notes["ferry.bytes"],
      reasons: this.#notes["ferry.reasons.codes"],
      path: error?.path || undefined,
      traceId,
      err: code === "internal" ? error : undefined,
    };
    logger[level](line, "call");
  }
}
