// Estimates choose which side of a join moves. Where one proves far off, the call is planned again with what it has
// learned, before the large side has moved and before any row has reached the caller.
import type { Input } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { FederatedSite } from "../../lib/planner/federate/federate.js";
import type { Task, TaskResult } from "../../lib/planner/federate/tasks.js";
import type { KnownRows } from "../../lib/planner/joins/estimate.js";
import { INPUT_NOT_TAKEN, withoutSmallInputs } from "../../lib/planner/support/small-inputs.js";
import { RowCounter } from "../../lib/transport/meter.js";
import { runPlanning } from "../../lib/workers/planning.js";
import { PLAN_TASKS, type Planned, type PlanningJob } from "./planning.js";
import type { TaskFailure } from "./task-failure.js";

const MAX_CHANGES = 3;
/** Less than this moves sooner than a call starts over. */
const MIN_WATCHED_BYTES = 512 * 1024;
/** A plan that moves less than this is not worth a further call. */
const MIN_GAUGED_BYTES = 8 * 2 ** 20;
/** An estimate is far off from this factor on. */
const FAR_OFF = 2;
/** A fragment that has outgrown its estimate is taken to end at this many times its size so far. */
const GROWTH = 3;
/** So many rows that the planner moves them only if there is no other way. */
const TOO_MANY_ROWS = 1e12;
/** Messages have headers and padding, beyond the values that a source counts towards its limit on inputs. */
const FRAMING = 1.25;

/** The call has learned enough to be planned again. */
export class ChangeOfCourse extends Error {}

/** Sees each piece that moves between executors. Resolves to true if the call should be planned again. */
export type Watcher = (piece: Input) => Promise<boolean>;

/** A plan that is being run. */
interface Attempt extends Planned {
  readonly job: PlanningJob;
  readonly signal: AbortSignal;
}

const movedResults = (tasks: readonly Task[]): TaskResult[] =>
  tasks.flatMap(({ upstream }) => [
    ...upstream.flatMap(({ results, takes }) => results.filter(({ name }) => takes.includes(name))),
    ...movedResults(upstream),
  ]);

const totalBytes = (results: readonly TaskResult[]): number => results.reduce((sum, { bytes }) => sum + bytes, 0);

/** What one call has learned of its sizes. */
export class Course {
  knownRows: KnownRows | undefined;
  triesWideSums = true;
  /** The sources that get no inputs inside their statements, as when those proved not to fit. */
  readonly #withoutInputs = new Set<string>();
  #changes = 0;

  narrow(site: FederatedSite): FederatedSite {
    return this.#withoutInputs.has(site.sourceId) ? { ...site, dialect: withoutSmallInputs(site.dialect) } : site;
  }

  sendNoInputs(sourceId: string): void {
    this.#withoutInputs.add(sourceId);
  }

  /** Returns true if the failure may come from a choice of the planner's, which is not made again. */
  noteFailure({ task: { sourceId }, original }: TaskFailure, { hasWideSum }: Planned): boolean {
    if (original.code === "out_of_range" && hasWideSum && this.triesWideSums) {
      this.triesWideSums = false;
      return true;
    }
    if (this.#withoutInputs.has(sourceId) || !original.reasons.some(({ code }) => code === INPUT_NOT_TAKEN))
      return false;
    this.sendNoInputs(sourceId);
    return true;
  }

  /** Before much moves, asks whether the side that was to stay is far smaller. Resolves to true if it is. */
  async findsSmallerSide(attempt: Attempt, hasRows: (task: Task) => Promise<boolean>): Promise<boolean> {
    const [largest] = movedResults(attempt.tasks).sort((a, b) => b.bytes - a.bytes);
    if (largest === undefined || largest.bytes < MIN_GAUGED_BYTES || largest.isKeyed) return false;
    if (this.#changes > 0 || !this.#mayChange(attempt)) return false;
    const other = await this.#planned(attempt, largest, largest.bytes / (2 * FAR_OFF));
    if (other?.gauges === undefined) return false;
    for (const { task } of other.gauges) if (await hasRows(task)) return false;
    this.#learn(Object.fromEntries(other.gauges.map(({ key, rows }) => [key, rows])));
    return true;
  }

  /** For one try of a task. `reader` is the task that it feeds. */
  watcher(attempt: Attempt, task: Task, reader: Task): Watcher {
    const watchers = new Map(task.results.map((result) => [result.name, this.#watcherOf(attempt, result, reader)]));
    return async (piece) => (await watchers.get(piece.name)?.(piece)) ?? false;
  }

  #watcherOf(attempt: Attempt, result: TaskResult, reader: Task): Watcher {
    const counter = new RowCounter();
    let rows = 0;
    let bytes = 0;
    let otherWay: number | undefined;
    return async ({ arrowIpc }) => {
      bytes += arrowIpc.length;
      if (bytes > FRAMING * (reader.inputLimit ?? Number.POSITIVE_INFINITY)) {
        this.sendNoInputs(reader.sourceId);
        return true;
      }
      rows += counter.count(arrowIpc);
      if (bytes < MIN_WATCHED_BYTES || !this.#mayChange(attempt)) return false;
      const expectedRows = rows > FAR_OFF * result.rows ? GROWTH * rows : result.isKeyed ? rows : result.rows;
      const expected = (bytes / Math.max(1, rows)) * expectedRows;
      if (expected < FAR_OFF * result.bytes) return false;
      otherWay ??= await this.#bytesWithout(attempt, result);
      const toCome = totalBytes(movedResults(attempt.tasks)) - result.bytes + expected - bytes;
      if (otherWay >= toCome) return false;
      this.#learn({ [result.key]: TOO_MANY_ROWS });
      return true;
    };
  }

  /** A write goes to its table's source whatever the sizes, and a residual gets its fragments as they are. */
  #mayChange({ header, tasks }: Attempt): boolean {
    return this.#changes < MAX_CHANGES && header.residual === undefined && !tasks.some(({ writes }) => writes);
  }

  #learn(rows: KnownRows): void {
    this.knownRows = { ...this.knownRows, ...rows };
    this.#changes++;
  }

  /** What moves if the result stays where it is, or gets join keys that it lacked. */
  async #bytesWithout(attempt: Attempt, result: TaskResult): Promise<number> {
    const other = await this.#planned(attempt, result);
    if (other === undefined) return Number.POSITIVE_INFINITY;
    const gainsKeys = ({ key, isKeyed }: TaskResult): boolean => key === result.key && isKeyed && !result.isKeyed;
    return totalBytes(movedResults(other.tasks).filter((one) => !gainsKeys(one)));
  }

  /** The plan for the case that the result is too large to move. Undefined if that leaves a residual. */
  async #planned({ job, signal }: Attempt, { key }: TaskResult, gaugeBytes?: number): Promise<Planned | undefined> {
    const knownRows = { ...job.knownRows, [key]: TOO_MANY_ROWS };
    const options = { plan: job.plan, limits: job.limits, signal };
    const planned = await runPlanning(PLAN_TASKS, { ...job, knownRows, gaugeBytes }, options);
    return "header" in planned && planned.header.residual === undefined ? planned : undefined;
  }
}
