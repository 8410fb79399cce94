// One press of Explain or Run, from the text to the last row.
import type { FerryError } from "../../lib/base/error.js";
import type { ExecuteResponse, ExplainResponse, Summary } from "../../lib/gen/ferry/v1/executor_pb.js";
import { isChange } from "../../lib/planner/explain/explain.js";
import { type Measure, measures } from "../../lib/server/statements/measures.js";
import type { SpanData } from "../../lib/telemetry/recording.js";
import { spanFromMessage } from "../../lib/telemetry/span-messages.js";
import { Meter } from "../../lib/transport/meter.js";
import type { ExecuteEvent } from "../../lib/transport/service.js";
import { checkShape } from "../../lib/transport/shape.js";
import { MAX_MESSAGE_BYTES } from "../../lib/transport/sizes.js";
import { type Api, failureOf } from "../api.js";
import { KeptAnswer } from "./kept-rows.js";
import { type PlanSource, planOf } from "./plan-source.js";

export type Phase = "planning" | "explained" | "running" | "done" | "failed" | "cancelled";

const NOTIFY_EVERY_MS = 200;

async function* eventsOf(responses: AsyncIterable<ExecuteResponse>): AsyncGenerator<ExecuteEvent, void> {
  for await (const { event } of responses) if (event.case !== undefined) yield event;
}

/** `randomUUID` would need HTTPS. */
const newCallId = (): string => Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString("hex");

export class Run {
  readonly source: PlanSource;
  phase: Phase = "planning";
  explanation: ExplainResponse | undefined;
  /** Set once it has been sent to run. */
  callId: string | undefined;
  /** Dropped if the run does not end well, since its rows are then no answer. */
  answer: KeptAnswer | undefined;
  readonly received: Meter = new Meter();
  summary: Summary | undefined;
  spans: readonly SpanData[] = [];
  /** Stays unset if it ran with another split than was explained. */
  measures: readonly Measure[] | undefined;
  error: FerryError | undefined;
  readonly #startedAt = performance.now();
  #endedAt: number | undefined;
  readonly #stop = new AbortController();

  constructor(source: PlanSource) {
    this.source = source;
  }

  get isBusy(): boolean {
    return this.phase === "planning" || this.phase === "running";
  }

  get milliseconds(): number {
    return (this.#endedAt ?? performance.now()) - this.#startedAt;
  }

  get changesData(): boolean {
    return this.explanation?.nodes.some(isChange) ?? false;
  }

  /** Closing the request stops the work at every hop, whichever replica has it. */
  cancel(): void {
    this.#stop.abort();
  }

  async start(api: Api, goal: "explain" | "run", notify: () => void): Promise<void> {
    const { signal } = this.#stop;
    const ticker = setInterval(notify, NOTIFY_EVERY_MS);
    try {
      const plan = await planOf(api, this.source, signal);
      const request = { plan, producer: { limits: { maxMessageBytes: BigInt(MAX_MESSAGE_BYTES) } } };
      this.explanation = await api.executor.explain(request, { signal });
      if (goal === "run") {
        this.phase = "running";
        this.callId = newCallId();
        const options = { signal, headers: { "ferry-call-id": this.callId } };
        await this.#receive(api.executor.execute({ ...request, returnSpans: true }, options));
        this.#measure(this.explanation);
      }
      this.phase = goal === "run" ? "done" : "explained";
    } catch (error) {
      this.phase = signal.aborted ? "cancelled" : "failed";
      this.error = signal.aborted ? undefined : failureOf(error);
      this.answer = undefined;
      this.cancel();
    } finally {
      this.#endedAt = performance.now();
      clearInterval(ticker);
      notify();
    }
  }

  async #receive(responses: AsyncIterable<ExecuteResponse>): Promise<void> {
    for await (const event of this.received.through(checkShape(eventsOf(responses)))) {
      if (event.case === "header") this.answer = new KeptAnswer(event.value);
      else if (event.case === "batch") this.answer?.add(event.value);
      else this.summary = event.value;
    }
    this.answer?.finish();
  }

  #measure({ nodes, header }: ExplainResponse): void {
    this.spans = this.summary?.spans.map(spanFromMessage) ?? [];
    if (Boolean(header?.residual) !== Boolean(this.answer?.header.residual)) return;
    this.measures = measures(nodes, this.received, this.spans);
  }
}
