// `ferry explain --analyze`: runs a plan, drops its rows, and measures each fragment.

import { type FerryError, quoted } from "../lib/base/error.js";
import { Unfinished } from "../lib/client/finish.js";
import type { ExplainResponse, PlanNode } from "../lib/gen/ferry/v1/executor_pb.js";
import { isChange } from "../lib/planner/explain/explain.js";
import { type Analysis, measures, rounded } from "../lib/server/statements/measures.js";
import { collectSpans } from "../lib/telemetry/collect.js";
import { type Amount, Meter } from "../lib/transport/meter.js";
import type { PlanService } from "../lib/transport/service.js";
import type { Call } from "./call.js";
import { UsageError } from "./failure.js";
import { wholeResult } from "./finish.js";

export function refuseWrites(nodes: readonly PlanNode[]): void {
  const write = nodes.find(isChange);
  if (write === undefined) return;
  throw new UsageError(
    `--analyze runs the plan, and this one changes data: ${quoted(`${write.operator} ${write.detail}`)}`,
    "add --allow-writes to make the change, or leave out --analyze",
  );
}

export async function analyze(call: Call, { nodes, header }: ExplainResponse): Promise<Analysis> {
  // Only the first call is traced: the finisher's fragments have the same names.
  const trace = collectSpans("analyze", { parent: call.options.traceContext });
  const received = new Meter();
  let movedBytes: number | undefined;
  const execute: PlanService["execute"] = async function* (request, options) {
    const events = call.service.execute(request, { ...options, traceContext: trace.traceContext });
    for await (const event of received.through(events)) {
      if (event.case === "summary") movedBytes = Number(event.value.movedBytes);
      yield event;
    }
  };
  const canFinish = !header?.residual || call.isRemote || call.config.profile !== undefined;
  const events = canFinish
    ? wholeResult({ ...call, service: { ...call.service, execute } }, {})
    : execute(call.request, call.options);
  const start = performance.now();
  let result: Amount | undefined;
  try {
    for await (const { case: kind, value } of events) {
      if (kind === "summary" && canFinish) result = { rows: Number(value.rows), bytes: Number(value.bytes) };
    }
  } catch (error) {
    // The residual may be meant for another engine. The fragments have run all the same.
    const isHandedBack = error instanceof Unfinished && (error.cause as FerryError).reasons.length > 0;
    if (!isHandedBack || movedBytes === undefined) throw error;
  }
  const milliseconds = rounded(performance.now() - start);
  return { fragments: measures(nodes, received, trace.finish()), result, movedBytes: movedBytes ?? 0, milliseconds };
}
