import { create } from "@bufbuild/protobuf";
import { bug, type Reason } from "../base/error.js";
import type { Capabilities } from "../gen/ferry/v1/capabilities_pb.js";
import {
  type EncodedPlan,
  type ExecuteRequest,
  ExecuteRequestSchema,
  type Header,
  type Summary,
} from "../gen/ferry/v1/executor_pb.js";
import type { CallOptions, ExecuteEvent, PlanService } from "../transport/service.js";
import { checkShape } from "../transport/shape.js";
import { type EncodePlanOptions, encodePlan, type PlanSource } from "./encode-plan.js";

/** A whole Arrow IPC stream under a name: an input, or a fragment. */
export interface ArrowTable {
  readonly name: string;
  readonly arrowIpc: Uint8Array;
}

export interface RequestOptions extends EncodePlanOptions {
  /** Tables for this call only. */
  readonly inputs?: readonly ArrowTable[] | undefined;
  /** What the caller can run and read. */
  readonly producer?: Capabilities | undefined;
  /** Fail with the reasons instead of returning a residual. */
  readonly requireComplete?: boolean | undefined;
}

export interface RunOptions extends RequestOptions, CallOptions {}

export interface PlanResult {
  /** Unset if the whole plan ran. The fragments are then its results, one a root. */
  readonly residual?: EncodedPlan;
  readonly reasons: readonly Reason[];
  readonly fragments: readonly ArrowTable[];
  readonly summary: Summary;
}

/** The request for `execute`, `explain` or `roundTrip`. */
export function createRequest(plan: PlanSource, options: RequestOptions = {}): ExecuteRequest {
  const { producer, requireComplete, inputs = [] } = options;
  return create(ExecuteRequestSchema, {
    plan: encodePlan(plan, options),
    producer,
    requireComplete,
    inputs: inputs.map(({ name, arrowIpc }) => ({ name, arrowIpc })),
  });
}

/** Runs a plan and holds its whole result in memory. For a large result, iterate over `execute`. */
export async function runPlan(
  service: Pick<PlanService, "execute">,
  plan: PlanSource,
  options: RunOptions = {},
): Promise<PlanResult> {
  const { signal, deadline, traceContext, caller, share, callId } = options;
  return collectResult(
    service.execute(createRequest(plan, options), { signal, deadline, traceContext, caller, share, callId }),
  );
}

/** Joins the events of `execute` or `roundTrip`. */
export async function collectResult(events: AsyncIterable<ExecuteEvent>): Promise<PlanResult> {
  const pieces = new Map<string, Uint8Array[]>();
  let header: Header | undefined;
  for await (const event of checkShape(events)) {
    if (event.case === "header") {
      header = event.value;
      for (const { name } of header.fragments) pieces.set(name, []);
    } else if (event.case === "batch") {
      pieces.get(event.value.fragment)?.push(event.value.arrowIpc);
    } else if (header) {
      const fragments = [...pieces].map(([name, parts]) => ({ name, arrowIpc: Buffer.concat(parts) }));
      const reasons = header.reasons.map(({ path, code, message }) => ({ path, code, message }));
      return { ...(header.residual && { residual: header.residual }), reasons, fragments, summary: event.value };
    }
  }
  throw bug("a checked stream had no summary");
}
