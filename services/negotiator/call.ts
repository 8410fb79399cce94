import { create } from "@bufbuild/protobuf";
import { type Context, context } from "@opentelemetry/api";
import { FerryError, quoted } from "../../lib/base/error.js";
import { BatchSchema, type ExecuteRequest, type Input, SummarySchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { PlanLimits } from "../../lib/plan/limits.js";
import type { TableInfo } from "../../lib/plan/table.js";
import { incompleteError } from "../../lib/planner/explain/explain.js";
import type { Task } from "../../lib/planner/federate/tasks.js";
import { producerOf } from "../../lib/planner/support/producer.js";
import { onlyReading } from "../../lib/planner/support/unwritable.js";
import { type NamedTable, withoutFilters } from "../../lib/planner/support/wanted-tables.js";
import { declaredLimit } from "../../lib/server/calls/execute.js";
import type { Logger } from "../../lib/server/log.js";
import { inSpan, reasonAttributes, recordSpan } from "../../lib/telemetry/spans.js";
import { abortable, orAbort, type Scope, scopeOf } from "../../lib/transport/abort.js";
import { Access } from "../../lib/transport/grants.js";
import { type ExecuteEvent, type ExecuteOptions, NotStarted } from "../../lib/transport/service.js";
import { runPlanning, sentPlan } from "../../lib/workers/planning.js";
import { extensionsOf, grantedCatalog, type SourcesById } from "./catalog.js";
import { ChangeOfCourse, Course } from "./course.js";
import type { Discovery } from "./discovery.js";
import { AS_OF_NOW } from "./fetch-tables.js";
import { findFileSources } from "./file-sources.js";
import { HeldInputs, type SpillSpace } from "./inputs.js";
import { OutdatedKeys } from "./key-check.js";
import { PLACE_FAILURE, PLAN_TASKS, type Planned, type PlanningJob } from "./planning.js";
import { Run, type Tally } from "./run.js";
import { sitesWithHints, withNamed } from "./table-views.js";
import { TaskFailure } from "./task-failure.js";

export interface NegotiatorParts {
  readonly discovery: Discovery;
  readonly limits: PlanLimits;
  readonly spill: SpillSpace;
  readonly logger: Logger;
  readonly withoutRules: boolean;
}

/** A plan, and what it was made from. */
interface Attempt extends Planned {
  readonly catalog: SourcesById;
  readonly job: PlanningJob;
}

const MAX_PLANS = 4;
/** The names that are suggested for an unknown table may be this old. */
const HINT_AGE_MS = 1000;

/** One call to the negotiator, from its inputs to its last batch. */
export class NegotiatorCall {
  readonly #parts: NegotiatorParts;
  readonly #request: ExecuteRequest;
  readonly #options: ExecuteOptions;
  readonly #parent: Context;
  readonly #inputs: HeldInputs;
  readonly #startedAt = Date.now();
  readonly #tally: Tally = { rows: 0n, movedBytes: 0n };
  /** Sources that refused work which they still advertise, and why. For the rest of this call they only get plain scans. */
  readonly #distrusted = new Map<string, string>();
  /** The tables that the plan is known to name. */
  #asked: readonly NamedTable[] = [];
  /** The catalog with those tables, as the last planning had it. */
  #view: SourcesById | undefined;
  readonly #course = new Course();
  #previewsKeys = true;
  #alwaysByKeys: string | undefined;

  constructor(parts: NegotiatorParts, request: ExecuteRequest, options: ExecuteOptions) {
    this.#parts = parts;
    this.#request = request;
    this.#options = options;
    this.#parent = options.traceContext ?? context.active();
    this.#inputs = new HeldInputs(parts.spill, options.memory);
  }

  async explain(): Promise<Pick<Planned, "header" | "nodes">> {
    const scope = scopeOf(this.#options);
    try {
      const attempt = await this.#plan(await this.#load(scope.signal), "explain", scope.signal);
      this.#checkWriteGrant(attempt);
      return { header: attempt.header, nodes: attempt.nodes };
    } finally {
      scope.end();
      await this.#inputs.close();
    }
  }

  async *execute(): AsyncGenerator<ExecuteEvent, void> {
    const scope = scopeOf(this.#options);
    try {
      const { attempt, pieces } = await this.#start(await this.#load(scope.signal), scope);
      yield { case: "header", value: attempt.header };
      let bytes = 0n;
      try {
        for await (const { name, arrowIpc } of pieces) {
          bytes += BigInt(arrowIpc.length);
          yield { case: "batch", value: create(BatchSchema, { fragment: name, arrowIpc }) };
        }
      } catch (error) {
        throw await this.#withCallersPath(error, attempt, scope.signal);
      }
      // The caller's next plan may read a table that this one has made.
      for (const { writes, sourceId } of attempt.tasks)
        if (writes) await this.#refresh(sourceId, attempt, scope.signal);
      yield { case: "summary", value: create(SummarySchema, { ...this.#tally, bytes }) };
    } finally {
      scope.end();
      await this.#inputs.close();
    }
  }

  async #load(signal: AbortSignal): Promise<TableInfo[]> {
    await orAbort(this.#parts.discovery.ready, signal);
    for (const input of this.#request.inputs) await this.#inputs.add(input);
    const { inputs: streamed } = this.#options;
    if (streamed) for await (const input of abortable(streamed, signal)) await this.#inputs.add(input);
    return this.#inputs.finish();
  }

  /** Plans and starts the tasks. Until a row has reached the caller, a failure can be retried or planned around. */
  async #start(inputs: readonly TableInfo[], call: Scope): Promise<{ attempt: Attempt; pieces: AsyncIterable<Input> }> {
    const first = await this.#plan(inputs, "run", call.signal);
    let attempt = first;
    for (let plans = 1; ; plans++) {
      this.#checkWriteGrant(attempt);
      const scope = scopeOf(call);
      const running = { ...attempt, signal: scope.signal };
      const run = new Run({
        catalog: attempt.catalog,
        inputs: this.#inputs,
        spill: this.#parts.spill,
        signal: scope.signal,
        previewsKeys: this.#previewsKeys,
        isReplanned: attempt !== first,
        watcherOf: (task, reader) => this.#course.watcher(running, task, reader),
        tally: this.#tally,
        limits: this.#parts.limits,
        deadline: this.#options.deadline,
        caller: this.#options.caller,
        share: this.#options.share,
        callId: this.#options.callId,
        notes: this.#options.notes,
        traceContext: this.#parent,
        messageLimit: declaredLimit(this.#request),
      });
      try {
        if (await this.#course.findsSmallerSide(running, (task) => run.hasRows(task))) throw new ChangeOfCourse();
        return { attempt, pieces: await run.start(attempt.tasks) };
      } catch (error) {
        scope.end();
        this.#tally.rows = 0n;
        if (error instanceof OutdatedKeys) {
          this.#previewsKeys = false;
          continue;
        }
        const hasLearned = error instanceof TaskFailure && this.#course.noteFailure(error, attempt);
        if (hasLearned || error instanceof ChangeOfCourse) {
          attempt = await this.#plan(inputs, "run", call.signal);
          plans--;
          continue;
        }
        const replans =
          error instanceof TaskFailure && plans < MAX_PLANS && (await this.#shouldReplan(error, attempt, call.signal));
        const next = replans ? await this.#plan(inputs, "run", call.signal) : undefined;
        if (next && !needsDownSource(next.tasks, next.catalog)) attempt = next;
        else if (wasNotStarted(error)) throw new NotStarted({ ...error.facts, cause: error });
        else attempt = await this.#replanWithKeyFilters(error, attempt, call.signal);
      }
    }
  }

  /**
   * A value that a source cannot send, such as a numeric NaN, may be in a row that a join would drop. Plans once more,
   * with the join's keys filtering that source's rows. Throws the original failure if no such plan exists.
   */
  async #replanWithKeyFilters(error: unknown, attempt: Attempt, signal: AbortSignal): Promise<Attempt> {
    if (this.#alwaysByKeys === undefined && isUnsendableValue(error)) {
      const { sourceId } = error.task;
      this.#alwaysByKeys = sourceId;
      this.#course.sendNoInputs(sourceId);
      const next = await this.#plan(attempt.job.inputs, "run", signal);
      if (keyFiltersAt(sourceId, next.tasks) > keyFiltersAt(sourceId, attempt.tasks)) return next;
    }
    throw await this.#withCallersPath(error, attempt, signal);
  }

  /** Executors check this too, but Explain never reaches one. */
  #checkWriteGrant({ change }: Attempt): void {
    if (change) new Access(this.#options.caller, change.sourceId).checkChange(change.name);
  }

  /** Refreshes the failed source. Returns true if it is down, has changed, or refused work that it advertises. */
  async #shouldReplan(
    { task: { sourceId }, original }: TaskFailure,
    attempt: Attempt,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { code, reasons } = original;
    if (code !== "unavailable" && code !== "failed_precondition") return false;
    // A write that broke off may have committed, so it is never repeated. One that was not started is safe.
    const writesThere = attempt.tasks.some((task) => task.writes && task.sourceId === sourceId);
    if (code === "unavailable" && writesThere && !(original instanceof NotStarted)) return false;
    const { discovery, logger } = this.#parts;
    await this.#refresh(sourceId, attempt, signal);
    const changed =
      withNamed(discovery.catalog, this.#asked).get(sourceId)?.version !== attempt.catalog.get(sourceId)?.version;
    const refused = reasons.length > 0 && !changed && !this.#distrusted.has(sourceId);
    if (refused) {
      this.#distrusted.set(sourceId, reasons[0]?.message ?? original.problem);
      logger.warn(
        { source: sourceId, reasons: reasonAttributes(reasons)["ferry.reasons.codes"] },
        "a source runs less than it advertises",
      );
    }
    return changed || refused || code === "unavailable";
  }

  #refresh(sourceId: string, { catalog }: Attempt, signal: AbortSignal): Promise<void> {
    const replicas = catalog.get(sourceId)?.replicas ?? [];
    return this.#negotiate(signal, () => this.#parts.discovery.refresh(replicas, withoutFilters(this.#asked)));
  }

  #negotiate(signal: AbortSignal, refresh: () => Promise<void>): Promise<void> {
    return inSpan("negotiate", { parent: this.#parent }, async (span) => {
      await orAbort(refresh(), signal);
      span.set({ "ferry.sources": this.#parts.discovery.catalog.size });
    });
  }

  /** An unknown table or a schema mismatch may come from a stale catalog, so refresh and plan again before failing. */
  async #plan(inputs: readonly TableInfo[], goal: PlanningJob["goal"], signal: AbortSignal): Promise<Attempt> {
    const { discovery } = this.#parts;
    const isOutdated = async (maxListingAgeMs = Number.POSITIVE_INFINITY): Promise<boolean> => {
      const fresh = { maxAgeMs: AS_OF_NOW, waits: true, caller: this.#options.caller };
      const hasChanged = (): boolean => withNamed(discovery.catalog, this.#asked) !== this.#view;
      let hasNewNames = false;
      await this.#negotiate(signal, async () => {
        await discovery.fetchNamed(withoutFilters(this.#asked), fresh);
        hasNewNames = !hasChanged() && (await discovery.freshen(maxListingAgeMs));
      });
      return hasNewNames || hasChanged();
    };
    const again = (): Promise<Attempt> => this.#planOnce(inputs, goal, signal);
    const attempt = await again().then(
      async (first) => (first.header.reasons.some(isUnknownTable) && (await isOutdated(HINT_AGE_MS)) ? again() : first),
      async (error: unknown) => {
        // A table may have changed, or its source have come back.
        const mayPass = error instanceof FerryError && ["failed_precondition", "unavailable"].includes(error.code);
        if (mayPass && (await isOutdated())) return again();
        throw error;
      },
    );
    return this.#withMissingExecutors(this.#withRefusals(attempt));
  }

  /** A residual's own reasons only tell what the distrusted sources were not given. */
  #withRefusals(attempt: Attempt): Attempt {
    const { header } = attempt;
    const [first] = header.reasons;
    if (first === undefined || this.#distrusted.size === 0) return attempt;
    const refusals = [...this.#distrusted].map(([sourceId, why]) => ({
      ...first,
      code: "refused_by_source",
      message: `source ${quoted(sourceId)} only reads for this call: ${why}`,
    }));
    return { ...attempt, header: { ...header, reasons: [...header.reasons, ...refusals] } };
  }

  async #planOnce(inputs: readonly TableInfo[], goal: PlanningJob["goal"], signal: AbortSignal): Promise<Attempt> {
    const { discovery, limits } = this.#parts;
    const { deadline, caller, share, callId } = this.#options;
    const plan = { ...sentPlan(this.#request) };
    const parent = this.#parent;
    const known = { maxAgeMs: discovery.refreshIntervalMs, waits: false, caller };
    const fixed = {
      plan,
      producer: producerOf(this.#request.producer),
      inputs,
      limits,
      goal,
      outlineKind: this.#options.notes?.outlineKind,
      startedAt: this.#startedAt,
      withoutRules: this.#parts.withoutRules,
      alwaysByKeys: this.#alwaysByKeys,
      triesWideSums: this.#course.triesWideSums,
      knownRows: this.#course.knownRows,
    };
    let fileSources: PlanningJob["fileSources"];
    let isNegotiated = false;
    for (;;) {
      const asked = this.#asked;
      if (asked.length > 0 && !fileSources) {
        await this.#negotiate(signal, () => discovery.fetchNamed(asked, known));
        isNegotiated = true;
      }
      this.#view = withNamed(discovery.catalog, asked);
      const catalog = grantedCatalog(this.#view, caller);
      const sites = sitesWithHints(catalog, asked, { inputs, caller }).map((site) =>
        this.#distrusted.has(site.sourceId) ? onlyReading(this.#course.narrow(site)) : this.#course.narrow(site),
      );
      const job = { ...fixed, sites, asked, extensions: extensionsOf(discovery.catalog), fileSources };
      const planned = await runPlanning(PLAN_TASKS, job, { plan, limits, signal });
      if ("wantedTables" in planned) this.#asked = planned.wantedTables;
      else if (planned.probes.length === 0) {
        // Every call's trace has this step.
        if (!isNegotiated) await this.#negotiate(signal, async () => {});
        return this.#traced({ ...planned, catalog, job });
      } else {
        const options = { signal, deadline, caller, share, callId, traceContext: parent };
        fileSources = await findFileSources(catalog, planned.probes, options);
      }
    }
  }

  #traced(planned: Attempt): Attempt {
    const parent = this.#parent;
    const [start, read, end] = planned.times;
    const { fragments, reasons } = planned.header;
    if (planned.outline) this.#options.notes?.notePlan(planned.outline);
    recordSpan("read", { parent, start, end: read });
    recordSpan("split", {
      parent,
      start: read,
      end,
      attributes: { "ferry.fragments": fragments.length, ...reasonAttributes(reasons) },
    });
    return planned;
  }

  /** Names the unreachable executors in the reasons for a residual, since they might have run that work. */
  #withMissingExecutors(attempt: Attempt): Attempt {
    const { header, catalog } = attempt;
    if (header.residual === undefined) return attempt;
    const unknown = this.#parts.discovery.unknown.map(({ url }) => url);
    const down = [...catalog].flatMap(([id, { site }]) => (site.isDown ? [`source ${quoted(id)}`] : []));
    const absentFor = ({ code }: { code: string }): string[] =>
      code === "unknown_table"
        ? unknown
        : code === "no_single_source" || code.startsWith("unsupported")
          ? [...down, ...unknown]
          : [];
    const reasons = header.reasons.map((reason) => {
      const absent = absentFor(reason);
      return absent.length === 0
        ? reason
        : { ...reason, message: `${reason.message} (no answer from ${absent.join(", ")})` };
    });
    if (!this.#request.requireComplete) return { ...attempt, header: { ...header, reasons } };
    const error = incompleteError(reasons.map(({ path, code, message }) => ({ path, code, message })));
    if (!reasons.every((reason) => absentFor(reason).length > 0)) throw error;
    throw new FerryError({
      ...error.facts,
      code: "unavailable",
      remedy: "check the plan, and call again when they are back",
    });
  }

  /** Maps the path in an executor's error from its fragment back to the plan that the caller sent. */
  async #withCallersPath(error: unknown, { job }: Attempt, signal: AbortSignal): Promise<unknown> {
    if (!(error instanceof TaskFailure) || error.task.asSent || error.path === "") return error;
    const place = { job, fragments: error.task.names, path: error.path };
    const path = await runPlanning(PLACE_FAILURE, place, { plan: job.plan, limits: job.limits, signal });
    const reasons = error.reasons.map((reason) => ({ ...reason, path: reason.path === error.path ? path : "" }));
    return new FerryError({ ...error.facts, path, reasons, cause: error });
  }
}

/**
 * A write is a single task and changes nothing until all its inputs have ended, so this also means no write was made.
 */
const wasNotStarted = (error: unknown): error is TaskFailure =>
  error instanceof TaskFailure && error.original instanceof NotStarted;

/** An error about a value that cannot be sent has no plan path, or the path of a read. */
const isUnsendableValue = (error: unknown): error is TaskFailure =>
  error instanceof TaskFailure &&
  !error.task.asSent &&
  !error.task.writes &&
  (error.code === "out_of_range" || error.code === "failed_precondition") &&
  /^$|\.read(\.|$)/.test(error.path);

const keyFiltersAt = (source: string, tasks: readonly Task[]): number =>
  tasks.reduce(
    (sum, { sourceId, keyFilters, upstream }) =>
      sum + (sourceId === source ? keyFilters.length : 0) + keyFiltersAt(source, upstream),
    0,
  );

const isUnknownTable = ({ code }: { code: string }): boolean => code === "unknown_table";

const needsDownSource = (tasks: readonly Task[], catalog: SourcesById): boolean =>
  tasks.some(({ sourceId, upstream }) => catalog.get(sourceId)?.site.isDown || needsDownSource(upstream, catalog));
