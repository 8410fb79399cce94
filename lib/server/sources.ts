// The health of a server's sources: an executor's own database, or a negotiator's executors.
import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { type GetStatusResponse, SourceStatusSchema } from "../gen/ferry/v1/operator_pb.js";
import type { GaugeValue } from "../telemetry/instruments.js";
import type { OwnSource } from "../transport/operating.js";
import type { PlanService } from "../transport/service.js";
import type { Logger } from "./log.js";

export interface WatchOptions {
  readonly intervalMs: number;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Checks the source until the signal aborts, and logs each change. */
export async function watchSource(source: OwnSource, { intervalMs, logger, signal }: WatchOptions): Promise<void> {
  for (let said: string | undefined; ; ) {
    await source.check();
    if (signal.aborted) return;
    const { id, problem } = source;
    if (problem === undefined && said !== undefined) logger.info({ source: id }, "the source is up");
    else if (problem !== said) logger.warn({ source: id, problem }, "the source is down");
    said = problem;
    await sleep(intervalMs, undefined, { ref: false });
    if (signal.aborted) return;
  }
}

export function healthBySource({ ownSource, remoteSources }: PlanService): GaugeValue {
  const health = ownSource ? [[ownSource.id, ownSource.problem === undefined] as const] : remoteSources?.health();
  return [...(health ?? [])].map(([source, isHealthy]) => [Number(isHealthy), { source }] as const);
}

export async function sourceStatuses(
  { ownSource, remoteSources }: PlanService,
  { answeredBy: instance, load, ready }: Pick<GetStatusResponse, "answeredBy" | "load" | "ready">,
): Promise<Pick<GetStatusResponse, "sources" | "unknown">> {
  if (ownSource === undefined) return remoteSources?.status() ?? { sources: [], unknown: [] };
  const { id, engine, problem = ready ? "" : "it is not ready, or is shutting down" } = ownSource;
  const healthy = problem === "";
  const replicas = [{ healthy, problem, engine, release: instance?.release, instance, load }];
  return { sources: [create(SourceStatusSchema, { id, healthy, replicas })], unknown: [] };
}
