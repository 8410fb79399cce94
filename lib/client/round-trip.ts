import { create } from "@bufbuild/protobuf";
import { context } from "@opentelemetry/api";
import {
  type EncodedPlan,
  type ExecuteRequest,
  type Header,
  type Input,
  InputSchema,
  type Summary,
} from "../gen/ferry/v1/executor_pb.js";
import { abortable, canceled, onAbort } from "../transport/abort.js";
import type { CallOptions, ExecuteEvent, PlanService } from "../transport/service.js";
import { checkShape } from "../transport/shape.js";
import { asBuffer } from "../transport/sizes.js";
import { peekHeader } from "./events.js";

export interface RoundTripOptions extends CallOptions {
  /** Input pieces that follow those in the request. A function, because both calls may need them. */
  readonly inputs?: (() => AsyncIterable<Input>) | undefined;
  /** Receives the first call's header, which has the residual and the reasons. */
  readonly onFirstHeader?: ((header: Header) => void) | undefined;
  /** Receives the first call's summary, which has the rows and bytes that left the first service. */
  readonly onFirstSummary?: ((summary: Summary) => void) | undefined;
}

type Executor = Pick<PlanService, "execute">;

/**
 * The whole plan's result: `first` runs what it can, and `finisher` runs the residual on the fragments, which are
 * streamed to it as fast as it reads them. If either call fails, the other is cancelled.
 */
export function roundTrip(
  first: Executor,
  finisher: Executor,
  request: ExecuteRequest,
  options: RoundTripOptions = {},
): AsyncGenerator<ExecuteEvent, void> {
  return run(first, finisher, request, { ...options, traceContext: options.traceContext ?? context.active() });
}

async function* run(
  first: Executor,
  finisher: Executor,
  request: ExecuteRequest,
  options: RoundTripOptions,
): AsyncGenerator<ExecuteEvent, void> {
  const both = new AbortController();
  const stopListening = onAbort(options.signal, (reason) => both.abort(reason));
  const { deadline, traceContext, caller, share, callId } = options;
  const shared = { signal: both.signal, deadline, traceContext, caller, share, callId };

  async function* firstCall(): AsyncGenerator<ExecuteEvent, void> {
    try {
      const events = first.execute({ ...request, requireComplete: false }, { ...shared, inputs: options.inputs?.() });
      for await (const event of checkShape(abortable(events, both.signal))) {
        if (event.case === "header") options.onFirstHeader?.(event.value);
        if (event.case === "summary") options.onFirstSummary?.(event.value);
        yield event;
      }
    } catch (error) {
      // Report this error, not the one that the finisher raises for its truncated input.
      both.abort(error);
      throw error;
    }
  }

  const events = firstCall();
  try {
    const { header, all } = await peekHeader(events);
    const { residual, fragments } = header;
    if (!residual) return yield* all;
    const mayRead = namesPossiblyRead(residual);
    const isPassedOn = ({ name }: Input): boolean => mayRead(name) && !fragments.some((taken) => taken.name === name);
    async function* inputs(): AsyncGenerator<Input, void> {
      for await (const event of events) {
        if (event.case !== "batch") continue;
        yield create(InputSchema, { name: event.value.fragment, arrowIpc: event.value.arrowIpc });
      }
      for await (const input of options.inputs?.() ?? []) if (isPassedOn(input)) yield input;
    }
    const rest = {
      ...request,
      plan: residual,
      expression: undefined,
      inputs: request.inputs.filter(isPassedOn),
      requireComplete: true,
    };
    for await (const event of checkShape(finisher.execute(rest, { ...shared, inputs: inputs() }))) {
      both.signal.throwIfAborted();
      yield event;
    }
  } catch (error) {
    throw both.signal.aborted ? both.signal.reason : error;
  } finally {
    stopListening();
    both.abort(canceled("the round trip has ended"));
  }
}

/** Tells by a text search, without parsing, whether the plan may read a table. False positives are possible. */
function namesPossiblyRead({ encoding }: EncodedPlan): (name: string) => boolean {
  let text: string | undefined;
  const answers = new Map<string, boolean>();
  return (name) => {
    text ??= (encoding.case === "binary" ? asBuffer(encoding.value).toString() : (encoding.value ?? "")).toLowerCase();
    const plan = text;
    // Only ASCII words are sure to be spelt alike in any case and encoding, and JSON may escape even those.
    const words = name.match(/[A-Za-z0-9_]+/g) ?? [];
    const answer = answers.get(name) ?? (plan.includes("\\u") || words.every((w) => plan.includes(w.toLowerCase())));
    answers.set(name, answer);
    return answer;
  };
}
