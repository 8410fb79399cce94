import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { type Context, context } from "@opentelemetry/api";
import { bug, FerryError } from "../../lib/base/error.js";
import type { Dialect } from "../../lib/capabilities/dialect.js";
import type { Applied, ProgramRun, Session, Source, TableHandle, Unavailable } from "../../lib/connector/connector.js";
import type { Extension } from "../../lib/functions/extensions/extension.js";
import { BatchSchema, type ExecuteRequest, type Input, SummarySchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import { DEFAULT_MESSAGE_BYTES, type PlanLimits } from "../../lib/plan/limits.js";
import { producerOf } from "../../lib/planner/support/producer.js";
import { PLAINER_WAYS, type Refusal } from "../../lib/planner/support/refusals.js";
import { withoutFilters } from "../../lib/planner/support/wanted-tables.js";
import { declaredLimit, FRAMING_BYTES } from "../../lib/server/calls/execute.js";
import { inSpan, reasonAttributes, recordSpan } from "../../lib/telemetry/spans.js";
import { abortable, onAbort, type Scope, scopeOf } from "../../lib/transport/abort.js";
import { Access } from "../../lib/transport/grants.js";
import type { ExecuteEvent, ExecuteOptions } from "../../lib/transport/service.js";
import { runPlanning, sentPlan } from "../../lib/workers/planning.js";
import { areSameTables, CallTables, type TableView } from "./call-tables.js";
import { DescribedInputs } from "./described-inputs.js";
import { FragmentRun } from "./fragment-run.js";
import type { Planning, PlanningJob, Prepared } from "./planning.js";

export interface ExecutorParts {
  readonly source: Source;
  readonly planning: Planning;
  readonly connectorName: string;
  readonly connectorModule: string;
  readonly sourceId: string;
  readonly dialect: Dialect;
  readonly extensions: readonly Extension[];
  readonly limits: PlanLimits;
}

/** A plan, and the tables that it was made from. */
interface Planned {
  readonly prepared: Prepared;
  readonly view: TableView;
}

const MAX_PLANNINGS = 3;

const NO_FILES: Unavailable = { unavailable: "this executor serves no files" };

/** One call to an executor, from its inputs to its last batch. */
export class ExecutorCall {
  readonly #stop = new AbortController();
  readonly #parent: Context;
  readonly #access: Access;
  readonly #startedAt = Date.now();
  readonly #tables: CallTables;
  #refusal: Refusal | undefined;

  constructor(
    readonly parts: ExecutorParts,
    readonly request: ExecuteRequest,
    readonly options: ExecuteOptions,
  ) {
    this.#parent = options.traceContext ?? context.active();
    this.#access = new Access(options.caller, parts.sourceId);
    this.#tables = new CallTables(parts, { caller: options.caller, signal: this.#stop.signal });
    // Each table that the call finds listens for its end.
    setMaxListeners(0, this.#stop.signal);
  }

  async explain(): Promise<Pick<Prepared, "header" | "nodes">> {
    const scope = this.#begin();
    let session: Session | undefined;
    try {
      session = await this.parts.source.session(this.#stop.signal, this.#access);
      await this.#load(session);
      const { prepared } = await this.#prepare(session, "explain", await this.#tables.view());
      this.#checkWriteGrant(prepared);
      return { header: prepared.header, nodes: prepared.nodes };
    } finally {
      scope.end();
      await session?.close();
    }
  }

  async *execute(): AsyncGenerator<ExecuteEvent, void> {
    const scope = this.#begin();
    let session: Session | undefined;
    let run: FragmentRun | undefined;
    try {
      session = await this.parts.source.session(this.#stop.signal, this.#access);
      const prepared = await this.#start(session);
      if (session.blocksOthers) this.options.onLocks?.(session.blocksOthers.bind(session));
      // The engine starts while the header is on its way.
      run = this.#run(session, prepared, 0);
      yield { case: "header", value: prepared.header };
      const summary = create(SummarySchema);
      for (let i = 0; run; run = this.#run(session, prepared, ++i)) {
        for (let piece = await run.next(); piece; piece = await run.next()) {
          this.#stop.signal.throwIfAborted();
          yield { case: "batch", value: create(BatchSchema, { fragment: run.name, arrowIpc: piece.ipc }) };
        }
        summary.rows += BigInt(run.rows);
        summary.bytes += BigInt(run.bytes);
      }
      yield { case: "summary", value: summary };
    } finally {
      scope.end();
      try {
        await run?.close();
      } finally {
        await session?.close();
      }
    }
  }

  /** The call's work stops with the caller's signal, at the deadline, and when the scope ends. */
  #begin(): Scope {
    const scope = scopeOf(this.options);
    onAbort(scope.signal, (reason) => this.#stop.abort(reason));
    return scope;
  }

  async #load(session: Session): Promise<void> {
    const { inputs: streamed } = this.options;
    if (this.request.inputs.length === 0 && streamed === undefined) return;
    const inputs = session.inputs ?? new DescribedInputs();
    this.#tables.inputs = await inSpan("load inputs", { parent: this.#parent }, async (span) => {
      let bytes = 0;
      const add = ({ name, arrowIpc }: Input): Promise<void> => {
        bytes += arrowIpc.length;
        if (name !== "") return inputs.add(name, arrowIpc, this.options.memory);
        throw new FerryError({
          code: "invalid_argument",
          problem: "an input has no name",
          remedy: "name it as the plan reads it",
        });
      };
      for (const input of this.request.inputs) await add(input);
      if (streamed) for await (const input of abortable(streamed, this.#stop.signal)) await add(input);
      span.set({ "ferry.bytes": bytes });
      return inputs.finish();
    });
  }

  async #prepare(session: Session, goal: PlanningJob["goal"], first: TableView): Promise<Planned> {
    const { sourceId, dialect, extensions, limits, planning, connectorModule } = this.parts;
    const plan = { ...sentPlan(this.request) };
    const { producer, requireComplete } = this.request;
    const job = {
      connectorModule,
      plan,
      producer: producerOf(producer),
      extensions,
      limits,
      requireComplete,
      refusal: this.#refusal,
      goal,
      outlineKind: this.options.notes?.outlineKind,
      now: this.#startedAt,
    };
    let view = first;
    let files: Map<string, TableHandle | Unavailable> | undefined;
    for (;;) {
      const { asked, tables, hints } = view;
      const site = { sourceId, dialect, tables, hints, inputs: this.#tables.inputs, files };
      const options = { plan, limits, signal: this.#stop.signal };
      const result = await runPlanning(planning, { ...job, site, asked }, options).catch((error: unknown) => {
        // A column that the plan declares may be new in a partition that its conditions left unchecked.
        const mayBeOutdated = error instanceof FerryError && error.code === "failed_precondition";
        if (mayBeOutdated && asked?.some(({ where }) => where)) return { wantedTables: withoutFilters(asked) };
        throw error;
      });
      if ("header" in result) return { prepared: this.#traced(result), view };
      if ("wantedTables" in result) {
        view = await this.#tables.view(result.wantedTables);
        continue;
      }
      files = new Map();
      for (const { key, items, iceberg, schema } of result.wanted) {
        const opening = iceberg ? session.files?.openIceberg?.(iceberg) : session.files?.open(items, schema);
        files.set(key, (await opening) ?? NO_FILES);
      }
    }
  }

  #traced(prepared: Prepared): Prepared {
    const { fragments, reasons } = prepared.header;
    if (prepared.outline) this.options.notes?.notePlan(prepared.outline);
    for (const { name, start, end } of prepared.steps) {
      const attributes = name === "split" ? { "ferry.fragments": fragments.length, ...reasonAttributes(reasons) } : {};
      recordSpan(name, { parent: this.#parent, start, end, attributes });
    }
    return prepared;
  }

  #runOf({ fragments, programs }: Prepared, index: number): ProgramRun<unknown> {
    const maxPieceBytes = (declaredLimit(this.request) ?? DEFAULT_MESSAGE_BYTES) - FRAMING_BYTES;
    const { deadline } = this.options;
    const fields = fragments[index]?.fields ?? [];
    return { program: programs[index], result: { fields, maxPieceBytes, traceContext: this.#parent, deadline } };
  }

  /** Starts the fragment at `index`, if there is one. */
  #run(session: Session, prepared: Prepared, index: number): FragmentRun | undefined {
    const fragment = prepared.fragments[index];
    if (fragment === undefined) return undefined;
    const { program, result } = this.#runOf(prepared, index);
    const { name } = fragment;
    const task = this.options.notes?.beginTask({ sourceId: this.parts.sourceId, fragments: [name], forCaller: true });
    return new FragmentRun(name, session.execute(program, result), { parent: this.#parent, task });
  }

  /** The first way to split the plan whose fragments the source takes. Throws its refusal of the plainest. */
  async #accepted(session: Session, first: Prepared): Promise<Prepared> {
    const begin = session.begin?.bind(session);
    if (begin === undefined) return first;
    const attempt = (prepared: Prepared): Promise<FerryError | undefined> =>
      inSpan("begin", { parent: this.#parent }, () =>
        begin(prepared.fragments.map((_, i) => this.#runOf(prepared, i))),
      );
    let prepared = first;
    let refused = await attempt(prepared);
    for (const way of PLAINER_WAYS) {
      if (refused === undefined) break;
      this.#refusal = { way, problem: this.#refusal?.problem ?? refused.problem };
      const { programs } = prepared;
      ({ prepared } = await this.#prepareAndPinSnapshot(session));
      if (!isDeepStrictEqual(prepared.programs, programs)) refused = await attempt(prepared);
    }
    if (refused) throw refused;
    return prepared;
  }

  /** Plans and pins a snapshot of the tables, planning again if they were altered in between. */
  async #prepareAndPinSnapshot(session: Session): Promise<Planned> {
    for (let attempt = 0; attempt < MAX_PLANNINGS; attempt++) {
      const { prepared, view } = await this.#prepare(session, "run", await this.#tables.view());
      const programs = prepared.programs.length;
      if (programs === 0 || prepared.changes || ((await session.hold?.(prepared.tables, { programs })) ?? true))
        return { prepared, view };
    }
    throw new FerryError({
      code: "unavailable",
      problem: "the tables that the plan reads keep being altered, so it cannot see one state of them",
      remedy: "try again once they have settled",
    });
  }

  #checkWriteGrant({ changes }: Prepared): void {
    if (changes) this.#access.checkChange(changes);
  }

  /** A write commits before the header is sent, so that the transaction never waits for the caller. */
  async #start(session: Session): Promise<Prepared> {
    await this.#load(session);
    const { prepared: first, view } = await this.#prepareAndPinSnapshot(session);
    if (first.changes === undefined) return this.#accepted(session, first);
    // Check the write grant before taking the write lock.
    this.#checkWriteGrant(first);
    const { writes } = session;
    if (writes === undefined) throw bug("the connector advertises writes, and its session takes none");
    const { asked, served } = view;
    const write = async (current: readonly TableHandle[]): Promise<Applied<unknown> & { prepared: Prepared }> => {
      const { prepared } = areSameTables(current, served)
        ? { prepared: first }
        : await this.#prepare(session, "run", await this.#tables.viewOf(current, asked));
      return { ...(await writes.apply(prepared.programs)), prepared };
    };
    return inSpan("write", { parent: this.#parent }, async (span) => {
      const { prepared, rows, results } = await writes.transaction(write, asked && this.#tables.atSource(asked));
      span.set({ "ferry.rows": rows });
      return { ...prepared, programs: results };
    });
  }
}
