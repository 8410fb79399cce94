import { toBinary } from "@bufbuild/protobuf";
import { FerryError } from "../../base/error.js";
import { Reservation } from "../../base/reservation.js";
import {
  type ExecuteRequest,
  type Header,
  HeaderSchema,
  type Input,
  type Summary,
} from "../../gen/ferry/v1/executor_pb.js";
import type { Metrics } from "../../telemetry/metrics.js";
import type { Recording } from "../../telemetry/recording.js";
import { summaryAttributes } from "../../telemetry/rpc.js";
import { spanToMessage } from "../../telemetry/span-messages.js";
import { inSpan, reasonAttributes } from "../../telemetry/spans.js";
import { orAbort } from "../../transport/abort.js";
import type { CallOptions, ExecuteEvent, ExecuteOptions, PlanService } from "../../transport/service.js";
import { ShapeCheck } from "../../transport/shape.js";
import { WRITE_BYTES } from "../../transport/sizes.js";
import { checkInputCount } from "../doors/requests/field-limits.js";
import type { Admission, Release } from "./admission/admission.js";
import type { ServerCall, Supervised } from "./call.js";
import { checkFits, type Execution, FRAMING_BYTES } from "./execute.js";
import type { Limits } from "./limits.js";

const COPIES_OF_A_BATCH = 3;

export interface Bounds {
  readonly admission: Admission;
  readonly limits: Limits;
  readonly metrics: Metrics;
}

export interface BoundedService extends Omit<PlanService, "execute"> {
  /** The single path from every protocol into `execute`. The call has succeeded by the time the summary is yielded. */
  execute(execution: Execution): AsyncGenerator<ExecuteEvent, void>;
  /** For planning that a transport does itself. `work` must not explain or execute, which take a slot of their own. */
  inSlot<T>(work: () => Promise<T>, options: CallOptions): Promise<T>;
}

/** Wraps the service for one call with admission control, limits and metrics. */
export type ServiceFor = (call: ServerCall) => BoundedService;

export const bounded =
  (service: PlanService, bounds: Bounds): ServiceFor =>
  (call) => ({
    inSlot: (work, options) => new Query(bounds, call, options).inSlot(work),
    getCapabilities: (options) => service.getCapabilities(options),
    explain: (request, options = {}) => new Query(bounds, call, options).explain(service, request),
    execute(execution) {
      const recording = execution.request.returnSpans ? call.newRecording() : undefined;
      const options = call.options(recording);
      const traceContext = execution.traceContext ?? options.traceContext;
      return new Query(bounds, call, { ...options, traceContext }).execute(service, execution, recording);
    },
  });

/** One query's slot and limits. The slot is held until the service stops working, which may be after the call ends. */
class Query {
  readonly #bounds: Bounds;
  readonly #call: ServerCall;
  readonly #options: CallOptions;
  #release: Release | undefined;
  readonly #inputNames = new Set<string>();
  #isOver = false;
  #inputBytes = 0;
  #resultBytes = 0;

  constructor(bounds: Bounds, call: ServerCall, options: CallOptions) {
    this.#call = call;
    this.#bounds = bounds;
    this.#options = options;
    call.record.isQuery = true;
  }

  async explain(service: PlanService, request: ExecuteRequest): ReturnType<PlanService["explain"]> {
    try {
      this.#countRequest(request);
      await this.#takeSlot();
      return await service.explain(request, this.#options);
    } finally {
      this.#end();
    }
  }

  async *execute(
    service: PlanService,
    execution: Execution,
    recording?: Recording,
  ): AsyncGenerator<ExecuteEvent, void> {
    const call = this.#call;
    const { request, messageLimit } = execution;
    const streamed = execution.inputs && call.incoming(execution.inputs);
    const end = (): void => {
      this.#end();
      // Not awaited, since it queues behind a read that may never end.
      streamed?.return().catch(() => {});
    };
    const onLocks: ExecuteOptions["onLocks"] = (blocksOthers) => {
      call.blocksOthers = blocksOthers;
    };
    const shape = new ShapeCheck();
    const result = new Reservation(call.memory);
    let events: Supervised<ExecuteEvent> | undefined;
    try {
      this.#countRequest(request);
      const inputs = await this.#admitInputs(streamed);
      events = call.supervise(service.execute(request, { ...this.#options, inputs, onLocks }), end);
      for (let next = await events.next(); !next.done; next = await events.next()) {
        const event = next.value;
        if (!shape.passes(event)) continue;
        if (event.case === "header") this.#noteHeader(event.value, messageLimit);
        else await this.#holdBatch(event.value.arrowIpc, result);
        yield event;
      }
    } finally {
      // The slot is free before the caller learns the outcome, unless the call has failed while the service works.
      if (events) await orAbort(events.close(), call.signal).catch(() => {});
      else end();
    }
    const summary = shape.finish();
    this.#noteSummary(summary);
    call.signal.throwIfAborted();
    if (!execution.leavesCallOpen) call.succeed();
    const spans = recording ? [...recording.snapshot().map(spanToMessage), ...summary.spans] : [];
    yield { case: "summary", value: { ...summary, spans } };
  }

  /** An exchange without inputs queues like any call, before the service holds a connection or memory for it. */
  async #admitInputs(streamed: AsyncIterator<Input> | undefined): Promise<ExecuteOptions["inputs"]> {
    const first = await streamed?.next();
    if (streamed && first && !first.done) {
      this.#release = this.#bounds.admission.beginLoading(this.#call);
      return this.#load(first, streamed);
    }
    await this.#beginRun();
    return streamed && nothing();
  }

  async inSlot<T>(work: () => Promise<T>): Promise<T> {
    try {
      await this.#takeSlot();
      return await work();
    } finally {
      this.#end();
    }
  }

  #countRequest({ inputs }: ExecuteRequest): void {
    for (const input of inputs) this.#countInput(input);
  }

  /** A very large batch is copied a few times on its way out, so that memory is reserved until it has been read. */
  async #holdBatch({ length }: Uint8Array, reservation: Reservation): Promise<void> {
    this.#countResult(length);
    try {
      await reservation.resize(length > WRITE_BYTES ? COPIES_OF_A_BATCH * length : 0);
    } catch (error) {
      // The query has run, so the error must not say that it may be sent again.
      throw error instanceof FerryError ? new FerryError(error.facts) : error;
    }
  }

  /** The service learns that the inputs have ended only when the query has its slot. */
  async *#load(first: IteratorResult<Input>, rest: AsyncIterator<Input>): AsyncGenerator<Input, void> {
    for (let next = first; !next.done; next = await rest.next()) {
      this.#countInput(next.value);
      yield next.value;
    }
    await this.#beginRun();
  }

  async #beginRun(): Promise<void> {
    await this.#takeSlot();
    // A call that failed meanwhile was reported as not started, so it must not run now.
    this.#call.signal.throwIfAborted();
    this.#call.hasRun = true;
  }

  async #takeSlot(): Promise<void> {
    const { admission } = this.#bounds;
    const { traceContext: parent } = this.#options;
    this.#releaseHold();
    this.#release =
      admission.takeFreeSlot(this.#call) ??
      (await inSpan("queue", { parent }, () => this.#call.record.whileQueued(admission.waitForSlot(this.#call))));
    // A service may have given up on its inputs while they waited here.
    if (this.#isOver) this.#releaseHold();
  }

  #releaseHold(): void {
    this.#release?.();
    this.#release = undefined;
  }

  #end(): void {
    this.#isOver = true;
    this.#releaseHold();
  }

  #countInput({ name, arrowIpc }: Input): void {
    checkInputCount(this.#inputNames.add(name).size);
    const { limits, metrics } = this.#bounds;
    metrics.record("ferry_input_bytes_total", arrowIpc.length);
    this.#inputBytes += arrowIpc.length;
    if (this.#inputBytes <= limits.maxInputBytes) return;
    throw new FerryError({
      code: "resource_exhausted",
      problem: `the inputs are larger than the server's limit of ${limits.maxInputBytes} bytes`,
      remedy: "send fewer rows or columns, or raise the server's --max-input-bytes",
    });
  }

  #noteHeader(header: Header, messageLimit: number): void {
    const codes = new Set(header.reasons.map(({ code }) => code));
    for (const reason of codes) this.#bounds.metrics.record("ferry_residuals_total", 1, { reason });
    this.#call.note(reasonAttributes(header.reasons));
    checkFits("the header", toBinary(HeaderSchema, header).length + FRAMING_BYTES, messageLimit);
  }

  #countResult(bytes: number): void {
    const { limits, metrics } = this.#bounds;
    this.#resultBytes += bytes;
    if (this.#resultBytes > limits.maxResultBytes) {
      throw new FerryError({
        code: "resource_exhausted",
        problem: `the result is larger than the server's limit of ${limits.maxResultBytes} bytes`,
        remedy: "ask for fewer rows or columns, or raise the server's --max-result-bytes",
      });
    }
    metrics.record("ferry_result_bytes_total", bytes);
    this.#call.record.bytes += bytes;
  }

  #noteSummary(summary: Summary): void {
    const { metrics } = this.#bounds;
    metrics.record("ferry_result_rows_total", Number(summary.rows));
    if (summary.movedBytes) metrics.record("ferry_moved_bytes_total", Number(summary.movedBytes));
    this.#call.note(summaryAttributes(summary));
    this.#call.record.noteResult(Number(summary.rows));
  }
}

async function* nothing(): AsyncGenerator<Input, void> {}
