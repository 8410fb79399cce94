// Passes over a plan are recursive. An ordinary plan is planned inline, and a deep or big one in a worker that has
// the stack for it and holds up no other call.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type ResourceLimits, Worker } from "node:worker_threads";
import { PACKAGE_DIR } from "../capabilities/package.js";
import { type ExecuteRequest, ExpressionMode } from "../gen/ferry/v1/executor_pb.js";
import { bug, type ErrorFacts, FerryError } from "../plan/error.js";
import { DEFAULT_PLAN_LIMITS, type PlanLimits } from "../plan/limits.js";
import { Recent } from "../plan/recent.js";
import { type Validation, validate } from "../planner/validate.js";
import { abortReason, onAbort } from "../transport/abort.js";
import { maxMessageDepth, NeedsLargerStack, pastLimit } from "../wire/codec/budget.js";
import { type PlanBytes, planSize } from "../wire/read/plan.js";
import { type Circumstances, cacheKey } from "./plan-cache.js";

/** A pure function between plain data, which a worker can load by its name. */
export interface PlanningTask<Input, Result> {
  /** The compiled file that exports `run` under its own name, such as `lib/planner/validate.js`. */
  readonly module: string;
  /** `stackDepth` is for `readPlan`. */
  readonly run: (input: Input, stackDepth: number | undefined) => Result;
  /** Set if a result may serve the same plan again. */
  readonly reuse?: Reuse<Input, Result>;
}

export interface Reuse<Input, Result> {
  /** Undefined if this input's result is not to be kept. */
  circumstances(input: Input): Circumstances | undefined;
  /** About the memory that a result holds, or undefined if it is good for one call only. */
  bytesOf(result: Result): number | undefined;
  /** A kept result as one call's own. */
  renew(result: Result): Result;
}

export interface PlanningOptions {
  /** The plan among the input, whose size decides where it is planned. */
  readonly plan: PlanBytes;
  readonly limits?: PlanLimits | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface WorkerJob {
  readonly url: string;
  readonly name: string;
  readonly input: unknown;
}

export type WorkerAnswer = { readonly result: unknown } | { readonly error: ErrorFacts };

const INLINE_BYTES = 512 * 1024;
const INLINE_MESSAGE_DEPTH = 400;
/** The deepest pass takes under 2 KiB of stack for each level of messages. */
const STACK_BYTES_PER_MESSAGE = 4096;
const MAX_WORKERS = Math.max(2, availableParallelism());
const CACHE_BYTES = 32 * 2 ** 20;
/** For the header and the other small parts of a result. */
const ENTRY_BYTES = 16 * 1024;

const cache = new Recent<unknown>(CACHE_BYTES);

const isStackOverflow = (error: unknown): boolean =>
  error instanceof RangeError && error.message.includes("call stack");

const compiled = (module: string): URL => pathToFileURL(join(PACKAGE_DIR, "dist", module));

let workers = 0;
const waiting = new Set<() => void>();

/** Each worker may hold a whole plan many times over, so only a few run at once. */
async function takeTurn(signal: AbortSignal | undefined): Promise<() => void> {
  while (workers >= MAX_WORKERS && !signal?.aborted) {
    let stopListening = (): void => {};
    await new Promise<void>((wake) => {
      waiting.add(wake);
      stopListening = onAbort(signal, () => waiting.delete(wake) && wake());
    });
    stopListening();
  }
  if (signal?.aborted) throw abortReason(signal);
  workers++;
  return () => {
    workers--;
    for (const wake of waiting) wake();
    waiting.clear();
  };
}

/** Each collection of young objects reads the whole stack, so a deep pass needs room for many of them. */
export const workerLimits = (limits: PlanLimits): ResourceLimits => ({
  stackSizeMb: Math.max(16, Math.ceil((maxMessageDepth(limits) * STACK_BYTES_PER_MESSAGE) / 2 ** 20)),
  maxYoungGenerationSizeMb: 192,
});

async function inWorker(job: WorkerJob, { limits = DEFAULT_PLAN_LIMITS, signal }: PlanningOptions): Promise<unknown> {
  const endTurn = await takeTurn(signal);
  let [worker, stopListening]: [Worker | undefined, () => void] = [undefined, () => {}];
  try {
    return await new Promise((resolve, reject) => {
      const options = { workerData: job, resourceLimits: workerLimits(limits), execArgv: [] };
      worker = new Worker(compiled("lib/server/planning-worker.js"), options);
      stopListening = onAbort(signal, reject);
      worker.once("message", (answer: WorkerAnswer) =>
        "error" in answer ? reject(new FerryError(answer.error)) : resolve(answer.result),
      );
      worker.once("error", (error: NodeJS.ErrnoException) =>
        reject(
          error.code === "ERR_WORKER_OUT_OF_MEMORY"
            ? pastLimit("the plan takes more memory to read than there is", "memory")
            : bug(`planning failed: ${error.message}`, error),
        ),
      );
    });
  } finally {
    stopListening();
    void Promise.resolve((worker as Worker | undefined)?.terminate()).finally(endTurn);
  }
}

async function planAnew<Input, Result>(
  { module, run }: PlanningTask<Input, Result>,
  input: Input,
  options: PlanningOptions,
): Promise<Result> {
  const size = planSize(options.plan);
  // One that is past the limit is refused at the first step, so it need not be copied to a worker.
  if (size <= INLINE_BYTES || size > (options.limits ?? DEFAULT_PLAN_LIMITS).maxPlanBytes) {
    try {
      return run(input, INLINE_MESSAGE_DEPTH);
    } catch (error) {
      if (!(error instanceof NeedsLargerStack || isStackOverflow(error))) throw error;
    }
  }
  return (await inWorker({ url: compiled(module).href, name: run.name, input }, options)) as Result;
}

export async function runPlanning<Input, Result>(
  task: PlanningTask<Input, Result>,
  input: Input,
  options: PlanningOptions,
): Promise<Result> {
  const { reuse } = task;
  // Hashing a larger plan would hold up other calls.
  const circumstances = planSize(options.plan) <= INLINE_BYTES ? reuse?.circumstances(input) : undefined;
  if (reuse === undefined || circumstances === undefined) return planAnew(task, input, options);
  const key = cacheKey(task.module, options.plan, circumstances);
  const known = cache.get(key) as Result | undefined;
  if (known !== undefined) return reuse.renew(known);
  const result = await planAnew(task, input, options);
  const bytes = reuse.bytesOf(result);
  if (bytes !== undefined && bytes <= CACHE_BYTES / 8) cache.add(key, reuse.renew(result), ENTRY_BYTES + bytes);
  return result;
}

/** What a request asks to have planned: its plan, or its expressions over a table. */
export function sentPlan({ plan, expression }: Pick<ExecuteRequest, "plan" | "expression">): PlanBytes {
  const { encoding = { case: undefined }, wireProfile = "" } = plan ?? expression?.expressions ?? {};
  if (expression === undefined) return { encoding, wireProfile };
  const wrong = (problem: string, remedy: string): FerryError =>
    new FerryError({ code: "invalid_argument", problem, remedy });
  if (plan) throw wrong("the request has both a plan and an expression", "send one of them");
  const mode = ({ [ExpressionMode.FILTER]: "filter", [ExpressionMode.PROJECT]: "project" } as const)[
    expression.mode as 1 | 2
  ];
  if (mode === undefined || expression.table.length === 0) {
    throw wrong(
      "the expression lacks a table or a mode",
      "name its table, and say whether it is a filter or a projection",
    );
  }
  return { encoding, wireProfile, expressionUse: { table: expression.table, mode } };
}

export const validatePlan = (plan: PlanBytes): Promise<Validation> =>
  runPlanning({ module: "lib/planner/validate.js", run: validate }, plan, { plan });
