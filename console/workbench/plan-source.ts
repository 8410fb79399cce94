// What the workbench is given: SQL or a plan's JSON in the editor, or a file.
import { create } from "@bufbuild/protobuf";
import { quoted } from "../../lib/base/error.js";
import { decodeSavedText } from "../../lib/base/saved-text.js";
import { encodePlan, isPlanText } from "../../lib/client/encode-plan.js";
import { MAX_QUERY_BYTES } from "../../lib/frontend/sql/limits.js";
import { type EncodedPlan, EncodedPlanSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import { DEFAULT_PLAN_LIMITS } from "../../lib/plan/limits.js";
import type { Api } from "../api.js";
import { bytesOf } from "../ui/files.js";

export interface PlanFile {
  readonly name: string;
  readonly bytes: number;
  readonly plan: EncodedPlan;
}

export type PlanSource = string | PlanFile;

export async function sourceOfFile(file: File): Promise<PlanSource> {
  if (/\.sql$/i.test(file.name))
    return decodeSavedText(await bytesOf(file, MAX_QUERY_BYTES, "shorten the query"), quoted(file.name));
  const remedy = "check that it is a plan, and if so send it with ferry run";
  const bytes = await bytesOf(file, DEFAULT_PLAN_LIMITS.maxPlanBytes, remedy);
  return { name: file.name, bytes: file.size, plan: encodePlan(bytes) };
}

export async function planOf(api: Api, source: PlanSource, signal: AbortSignal): Promise<EncodedPlan> {
  if (typeof source !== "string") return source.plan;
  if (isPlanText(source)) return encodePlan(source);
  return (await api.sql.planSql({ sql: source }, { signal })).plan ?? create(EncodedPlanSchema);
}

/** Undefined for a binary plan. */
export function textOf(source: PlanSource): string | undefined {
  if (typeof source === "string") return source;
  const { encoding } = source.plan;
  return encoding.case === "json" ? encoding.value : undefined;
}
