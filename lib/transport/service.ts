import type { Context } from "@opentelemetry/api";
import { FerryError } from "../base/error.js";
import type { CallMemory } from "../base/memory.js";
import type { Capabilities } from "../gen/ferry/v1/capabilities_pb.js";
import type { ExecuteRequest, ExecuteResponse, ExplainResponse, Input } from "../gen/ferry/v1/executor_pb.js";
import type { ListConsumersResponse, NegotiateRequest, NegotiateResponse } from "../gen/ferry/v1/negotiator_pb.js";
import type { CallNotes } from "./call-notes.js";
import type { Caller } from "./caller.js";
import type { OwnSource, RemoteSources } from "./operating.js";
import type { TableSelection } from "./selection.js";
import type { Share } from "./share.js";

/**
 * The call was refused before its service saw it, so even a write may be retried. Only this class means that: an error
 * rebuilt from its `facts` does not.
 */
export class NotStarted extends FerryError {}

export interface CallOptions {
  /** Aborts the call. Its reason is a `FerryError` where the abort has a code, such as `deadline_exceeded`. */
  readonly signal?: AbortSignal | undefined;
  /** When the call must have ended, in milliseconds since the epoch. Passed on to every further hop. */
  readonly deadline?: number | undefined;
  /** The parent of the call's spans; the active context unless given. Pass it on to every span and further hop. */
  readonly traceContext?: Context | undefined;
  /** Whose grants hold for the call. Unset, as in one process or without authentication, everything is granted. */
  readonly caller?: Caller | undefined;
  /** The call's group for fair queueing. A server sets it. Pass it on to every further hop. */
  readonly share?: Share | undefined;
  /** The account for the memory that the call's inputs take. A server sets it. */
  readonly memory?: CallMemory | undefined;
  /** Names the call in logs, and for `getCall` and `cancelCall`. A server makes one up. Pass it on to every further hop. */
  readonly callId?: string | undefined;
  /** Takes what the call plans and runs. A server sets it. */
  readonly notes?: CallNotes | undefined;
}

export interface CapabilitiesOptions extends CallOptions {
  /** Unless given, every table is described, which takes a while where there are many. */
  readonly select?: TableSelection | undefined;
}

export interface ExecuteOptions extends CallOptions {
  /** Input pieces that follow those in the request. */
  readonly inputs?: AsyncIterable<Input> | undefined;
  /** A service that holds locks while streaming calls this with a check for whether those locks block anyone. */
  readonly onLocks?: ((blocksOthers: () => Promise<boolean>) => void) | undefined;
}

/** A header, a batch or a summary. */
export type ExecuteEvent = Exclude<ExecuteResponse["event"], { case: undefined }>;

/**
 * Anything that takes plans: an executor in this process, or a server behind a transport.
 * Transports are adapters to and from this interface. Every failure is a `FerryError`.
 */
export interface PlanService {
  getCapabilities(options?: CapabilitiesOptions): Promise<Capabilities>;
  explain(request: ExecuteRequest, options?: CallOptions): Promise<ExplainResponse>;
  /** One header, batches, one summary. Ending the iteration early cancels the work. */
  execute(request: ExecuteRequest, options?: ExecuteOptions): AsyncIterable<ExecuteEvent>;
  /** An executor has this. Its server checks it in the background, and is unready while it fails. */
  readonly ownSource?: OwnSource | undefined;
  /** A negotiator has this. */
  readonly remoteSources?: RemoteSources | undefined;
}

/** The calls that a negotiator has in addition to `PlanService`. */
export interface Negotiating {
  /** What the producer has in common with each consumer. */
  negotiate(
    request: Partial<Pick<NegotiateRequest, "producer" | "substraitCapabilities">>,
    options?: CallOptions,
  ): Promise<NegotiateResponse>;
  listConsumers(options?: CallOptions): Promise<ListConsumersResponse>;
}

/** The remedy for a call that broke off after it had started. */
export const IN_DOUBT = "if the plan writes, check whether the write was made; then call again";
