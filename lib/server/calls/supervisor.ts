import { type ErrorFacts, FerryError } from "../../base/error.js";
import { paceBurst } from "../../base/event-loop.js";
import type { Metrics } from "../../telemetry/metrics.js";
import { later } from "../../transport/abort.js";
import { CALL_ID_HEADER, checkedCallId } from "../../transport/call-id.js";
import { CALLER_HEADER, type Caller, narrowCaller } from "../../transport/caller.js";
import { IN_DOUBT, NotStarted } from "../../transport/service.js";
import { type Authenticate, credentialsOf, type Peer } from "../auth/credentials.js";
import type { Logger } from "../log.js";
import type { HostCheck } from "../net/host-names.js";
import type { Admission, Release } from "./admission/admission.js";
import { graceMs } from "./admission/give-way.js";
import { shareOf } from "./admission/occupant.js";
import { answerOf, Undelivered } from "./admission/undelivered.js";
import { type CallFacts, type CallHost, ServerCall } from "./call.js";
import type { History } from "./history/history.js";
import type { Limits } from "./limits.js";

export interface CallsOptions {
  readonly logger: Logger;
  readonly serviceName: string;
  readonly metrics: Metrics;
  readonly limits: Limits;
  readonly admission: Admission;
  readonly authenticate: Authenticate | undefined;
  readonly checkHost: HostCheck;
  readonly history: History;
  readonly keepsLiterals: boolean;
}

const SHUTTING_DOWN: ErrorFacts = {
  code: "unavailable",
  problem: "the server is shutting down",
  remedy: "call again, on another replica or once it is back",
};

const MAX_SWEEP_MS = 250;
/** A sweep that comes this late follows a pause of the server's own, which must not count against its callers. */
const LATE_SWEEP_MS = 1000;

/** The running calls of one server, on all of its ports. */
export class Calls implements CallHost {
  readonly logger: Logger;
  readonly serviceName: string;
  readonly metrics: Metrics;
  readonly history: History;
  readonly keepsLiterals: boolean;
  readonly #options: CallsOptions;
  /** The open calls, each with the function that releases it once it is admitted. */
  readonly #running = new Map<ServerCall, Release | undefined>();
  readonly #undelivered: Undelivered;
  /** The calls with a `blocksOthers` check in flight. */
  readonly #checkingLocks = new Set<ServerCall>();
  #sweptAt = performance.now();
  readonly #work = new Set<Promise<unknown>>();
  readonly #sweeper: NodeJS.Timeout;
  #refusing = false;

  constructor(options: CallsOptions) {
    this.logger = options.logger;
    this.serviceName = options.serviceName;
    this.metrics = options.metrics;
    this.history = options.history;
    this.keepsLiterals = options.keepsLiterals;
    this.#options = options;
    this.#undelivered = new Undelivered(options.limits.idleTimeoutMs);
    const sweepMs = Math.min(graceMs(options.limits), MAX_SWEEP_MS);
    this.#sweeper = setInterval(() => this.#sweep(), sweepMs).unref();
  }

  get open(): number {
    return this.#running.size;
  }

  /** The calls that have not ended, newest first, without those that steer. */
  running(): ServerCall[] {
    return [...this.#running.keys()].filter(({ isOver, facts }) => !isOver && !facts.steers).reverse();
  }

  /** A call that is logged and counted, and not yet admitted. It fails if its caller goes away. */
  begin(facts: CallFacts): ServerCall {
    const { queryTimeoutMs } = this.#options.limits;
    const { carrier } = facts;
    const call = new ServerCall(this, facts);
    const stopTimer = later(queryTimeoutMs, () => call.fail(tookTooLong(queryTimeoutMs)));
    const forget = (): void => {
      stopTimer();
      this.#running.get(call)?.();
      this.#running.delete(call);
      if (carrier) this.#undelivered.add(carrier, call.signal.aborted);
    };
    if (carrier) answerOf(carrier).once("close", () => call.callerLeftInTurn());
    this.#running.set(call, undefined);
    this.track(call.ended.then(forget));
    return call;
  }

  /** Authenticates and admits a call, before any message is read. On refusal, the returned call has already failed. */
  async admit(facts: CallFacts): Promise<ServerCall> {
    const call = this.begin(facts);
    try {
      if (this.#refusing && !facts.steers) throw new NotStarted(SHUTTING_DOWN);
      await paceBurst();
      // The socket of a caller that has left meanwhile can no longer be asked who it is.
      if (facts.carrier && answerOf(facts.carrier).destroyed) call.callerLeft();
      if (call.isOver) return call;
      // Authenticate first, so that an unknown caller cannot cause evictions.
      const known = await this.#authenticate(call.facts);
      call.caller = narrowCaller(known, call.facts.headers[CALLER_HEADER]);
      call.record.noteCaller(call.caller);
      // If a malformed id were ignored, its caller could not find or cancel the call.
      checkedCallId(facts.headers[CALL_ID_HEADER] ?? call.record.id);
      call.share = shareOf(call.facts, known, call.caller?.actsFor);
      if (call.isOver) return call;
      const { memory, release } = this.#options.admission.open(call, facts.steers ? "steering" : "open");
      call.memory = memory;
      this.#running.set(call, release);
    } catch (error) {
      call.fail(error);
    }
    return call;
  }

  /** Whose grants hold for a request. Throws if the server does not know its caller. */
  async identify(peer: Peer): Promise<Caller | undefined> {
    return narrowCaller(await this.#authenticate(peer), peer.headers[CALLER_HEADER]);
  }

  async #authenticate(peer: Peer): Promise<Caller | undefined> {
    const { authenticate, checkHost } = this.#options;
    checkHost(peer);
    const caller = authenticate && (await authenticate(credentialsOf(peer)));
    if (authenticate && !caller) {
      throw new FerryError({
        code: "unauthenticated",
        problem: "the server does not know this caller",
        remedy: "send a bearer token that it accepts",
      });
    }
    // Every grant must allow the table, so an empty list would allow all.
    return caller && (caller.grants?.length ? caller : { ...caller, grants: [{ read: [], write: [] }] });
  }

  track(work: Promise<unknown>): void {
    const forget = (): boolean => this.#work.delete(settled);
    const settled: Promise<unknown> = work.then(forget, forget);
    this.#work.add(settled);
  }

  refuse(): void {
    this.#refusing = true;
  }

  /** These may have run in part, so they are not marked as safe to send again. */
  cancelAll(): void {
    clearInterval(this.#sweeper);
    for (const call of this.#running.keys()) call.fail(new FerryError({ ...SHUTTING_DOWN, remedy: IN_DOUBT }));
  }

  /** Resolves when every call has ended and the service has cleaned up after it. */
  async idle(): Promise<void> {
    while (this.#work.size > 0) await Promise.all(this.#work);
  }

  #sweep(): void {
    const sinceLastMs = performance.now() - this.#sweptAt;
    this.#sweptAt = performance.now();
    this.#undelivered.resetOverdue();
    if (sinceLastMs > LATE_SWEEP_MS) return;
    this.#options.admission.freeSlots();
    this.#options.admission.freeMemory();
    for (const call of this.#running.keys()) if (call.blocksOthers) void this.#freeLocks(call);
  }

  async #freeLocks(call: ServerCall): Promise<void> {
    const { admission, limits } = this.#options;
    if (call.reader.slowMs <= limits.idleTimeoutMs || this.#checkingLocks.has(call)) return;
    this.#checkingLocks.add(call);
    try {
      if (await call.blocksOthers?.()) admission.evict(call, "locks");
    } catch (err) {
      this.logger.debug({ err }, "the source did not say who waits for a call's locks");
    } finally {
      this.#checkingLocks.delete(call);
    }
  }
}

const tookTooLong = (ms: number): FerryError =>
  new FerryError({
    code: "resource_exhausted",
    problem: `the call took longer than the server's time limit of ${ms} ms`,
    remedy: "ask for less, or raise the server's --query-timeout",
  });
