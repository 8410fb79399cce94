// Runs the tasks of one plan. Arrow passes through undecoded, and is pulled only as fast as its reader takes it.
import { create } from "@bufbuild/protobuf";
import type { Context } from "@opentelemetry/api";
import { bug, FerryError, quoted } from "../../lib/base/error.js";
import { ExecuteRequestSchema, type Header, type Input, InputSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { PlanLimits } from "../../lib/plan/limits.js";
import type { TableInfo } from "../../lib/plan/table.js";
import type { CarriedInput, Task } from "../../lib/planner/federate/tasks.js";
import { type Span, startSpan } from "../../lib/telemetry/spans.js";
import { onAbort, orAbort, scopeOf } from "../../lib/transport/abort.js";
import type { TaskNotes } from "../../lib/transport/call-notes.js";
import type { Caller } from "../../lib/transport/caller.js";
import { type Amount, RowCounter } from "../../lib/transport/meter.js";
import { type CallOptions, NotStarted } from "../../lib/transport/service.js";
import { cut, PIECE_BYTES } from "../../lib/transport/sizes.js";
import { runPlanning } from "../../lib/workers/planning.js";
import { pickReplica } from "./balance.js";
import { extensionsOf, type SourcesById } from "./catalog.js";
import { ChangeOfCourse, type Watcher } from "./course.js";
import { untilFirstRows } from "./first-rows.js";
import { HeldInputs, type SpillSpace } from "./inputs.js";
import { checkKeys } from "./key-check.js";
import { KeyFeed } from "./key-feed.js";
import { WITH_KEYS, withoutKeys } from "./key-filters.js";
import { merge } from "./merge.js";
import { authFailureAsUnavailable, type Replica } from "./replica.js";
import { TaskFailure } from "./task-failure.js";

/** How many calls run at once for one reader. */
const MAX_CONCURRENT_TASKS = 8;

/** Rows sent to the caller and bytes moved between executors, over all tries of one call. */
export interface Tally {
  rows: bigint;
  movedBytes: bigint;
}

export interface RunOptions {
  readonly catalog: SourcesById;
  readonly inputs: HeldInputs;
  readonly spill: SpillSpace;
  /** Aborts when the run is over, in any way. */
  readonly signal: AbortSignal;
  /** Whether to fetch join keys early (see key-check.ts). If false, only keys that need no check filter a fragment. */
  readonly previewsKeys: boolean;
  /** Whether an earlier plan of the call was given up. */
  readonly isReplanned: boolean;
  /** For the rows that a task sends to another. */
  readonly watcherOf: (task: Task, reader: Task) => Watcher;
  readonly tally: Tally;
  readonly limits: PlanLimits;
  readonly deadline: number | undefined;
  readonly caller: Caller | undefined;
  readonly share: CallOptions["share"];
  readonly callId: string | undefined;
  readonly notes: CallOptions["notes"];
  readonly traceContext: Context | undefined;
  /** The largest message that the caller receives, if it has said. */
  readonly messageLimit: number | undefined;
}

export class Run {
  readonly #options: RunOptions;
  /** By source. */
  readonly #spools = new Map<string, Promise<Spool>>();
  /** Fails `start`. Unset once that has settled, since the plan can then no longer change. */
  #changeCourse: (() => void) | undefined;

  constructor(options: RunOptions) {
    this.#options = options;
  }

  /**
   * Starts the tasks, and resolves when they have their first rows. Until then nothing has reached the caller, so a
   * failure still leaves room for another plan.
   */
  async start(tasks: readonly Task[]): Promise<AsyncIterable<Input>> {
    const { signal } = this.#options;
    const streams = this.#streamsOf(tasks, { signal, forCaller: true, feeds: new Map() });
    const begun = await new Promise<AsyncIterable<Input>[]>((resolve, reject) => {
      this.#changeCourse = () => reject(new ChangeOfCourse());
      untilFirstRows(streams.slice(0, MAX_CONCURRENT_TASKS), signal).then(resolve, reject);
    }).finally(() => {
      this.#changeCourse = undefined;
    });
    return merge([...begun, ...streams.slice(MAX_CONCURRENT_TASKS)], MAX_CONCURRENT_TASKS, signal);
  }

  /** Runs a task that only informs the planning. One that fails counts as having rows, and the plan meets the cause itself. */
  async hasRows(task: Task): Promise<boolean> {
    const { signal } = this.#options;
    const counter = new RowCounter();
    let rows = 0;
    try {
      for await (const { arrowIpc } of this.#task(task, { signal, forCaller: false, feeds: new Map() }))
        rows += counter.count(arrowIpc);
    } catch (error) {
      if (!(error instanceof TaskFailure)) throw error;
      return true;
    }
    return rows > 0;
  }

  /** One stream for each task of one reader. A task that is filtered by another's keys waits for that task. */
  #streamsOf(tasks: readonly Task[], outer: Reader, readingTask?: Task): AsyncGenerator<Input, void>[] {
    const feeding = new Set(tasks.flatMap(({ keyFilters }) => keyFilters.map(({ from }) => from)));
    const feeds = new Map(outer.feeds);
    const reader = { ...outer, feeds };
    const previews = this.#options.previewsKeys ? tasks.flatMap((task) => task.previews) : [];
    for (const { task } of previews)
      feeds.set(task.names[0] as string, new KeyFeed(this.#filtered(task, { ...reader, forCaller: false }), "keys"));
    return tasks.map((task) => {
      const made = task.isSpooled ? this.#fromSpool(task, reader) : this.#checked(task, reader);
      const pieces = readingTask ? this.#watched(made, this.#options.watcherOf(task, readingTask)) : made;
      const [name = "", other] = task.takes;
      if (other !== undefined || !feeding.has(name)) return pieces;
      const feed = new KeyFeed(pieces, "rows");
      feeds.set(name, feed);
      return feed.pieces();
    });
  }

  async *#watched(pieces: AsyncIterable<Input>, watcher: Watcher): AsyncGenerator<Input, void> {
    for await (const piece of pieces) {
      if (this.#changeCourse && (await watcher(piece))) this.#changeCourse?.();
      yield piece;
    }
  }

  #checked(task: Task, reader: Reader): AsyncGenerator<Input, void> {
    const pieces = this.#filtered(task, reader);
    const onDropped = (rows: number): void => {
      if (reader.forCaller) this.#options.tally.rows -= BigInt(rows);
    };
    return task.previews.length > 0 ? checkKeys(task, pieces, { feeds: reader.feeds, onDropped }) : pieces;
  }

  /**
   * The first reader starts the call, which is buffered whole. So readers never block each other, and any can retry.
   */
  async *#fromSpool(task: Task, { signal, forCaller }: Reader): AsyncGenerator<Input, void> {
    const filling = this.#spools.get(task.sourceId) ?? this.#spool(task);
    this.#spools.set(task.sourceId, filling);
    const { held, tables } = await orAbort(filling, signal);
    for (const name of task.takes) {
      yield* held.read(name);
      signal.throwIfAborted();
      if (forCaller) this.#options.tally.rows += BigInt(tables.find((table) => table.name[0] === name)?.rows ?? 0);
    }
  }

  async #spool(task: Task): Promise<Spool> {
    const { spill, signal } = this.#options;
    const held = new HeldInputs(spill);
    try {
      for await (const piece of this.#task(task, { signal, forCaller: false, feeds: new Map() })) await held.add(piece);
      const tables = held.finish();
      onAbort(signal, () => void held.close().catch(() => {}));
      return { held, tables };
    } catch (error) {
      await held.close();
      throw error;
    }
  }

  #filtered(task: Task, reader: Reader): AsyncGenerator<Input, void> {
    return task.keyFilters.length > 0 ? this.#withKeys(task, reader) : this.#task(task, reader);
  }

  async *#withKeys(task: Task, reader: Reader): AsyncGenerator<Input, void> {
    const { limits, catalog } = this.#options;
    const unfiltered = task.portablePlan ?? task.plan;
    const consumer = catalog.get(task.sourceId)?.site.consumer;
    const found = await Promise.all(task.keyFilters.map(({ from, keys }) => reader.feeds.get(from)?.keys(keys)));
    const filters = task.keyFilters.flatMap((filter, i) => (found[i] ? [{ ...filter, values: found[i] }] : []));
    const keyed = await runPlanning(
      WITH_KEYS,
      { plan: unfiltered, consumer, limits, extensions: extensionsOf(catalog), filters, inputLimit: task.inputLimit },
      { plan: unfiltered, limits, signal: reader.signal },
    );
    const filtered = keyed ? { ...task, plan: keyed.plan, carried: [...task.carried, ...keyed.inputs] } : task;
    try {
      yield* this.#task(filtered, reader);
    } catch (error) {
      if (!keyed || !(error instanceof TaskFailure) || error.task !== filtered) throw error;
      throw new TaskFailure(
        task,
        new FerryError({ ...error.original.facts, path: withoutKeys(error.path, keyed), cause: error }),
      );
    }
  }

  /** A task's pieces, from the first replica that gives any. */
  async *#task(task: Task, reader: Reader): AsyncGenerator<Input, void> {
    const attributes = { "ferry.fragment": task.names.join(","), "ferry.source": task.sourceId };
    const span = startSpan("fragment", { parent: this.#options.traceContext, attributes });
    if (this.#options.isReplanned) span.set({ "ferry.replanned": true });
    const untried = new Set(this.#options.catalog.get(task.sourceId)?.replicas);
    try {
      for (let tries = 1, replica = pickReplica([...untried]); replica; tries++) {
        untried.delete(replica);
        const estimated = task.results.reduce((sum, { bytes }) => sum + bytes, 0);
        span.set({ "ferry.tries": tries, "ferry.estimated_bytes": Math.round(estimated) });
        let passedOn = false;
        const mayMove = (): boolean => !passedOn && !task.writes;
        const scope = scopeOf(reader);
        const endCall = replica.beginCall();
        // A frozen process or lost machine closes no connection, so fail over on silence. If no healthy replica is
        // left, keep waiting: it may only be slow.
        const stopWatching = replica.onSilence((error) => {
          if (mayMove() && [...untried].some(({ problem }) => problem === undefined)) scope.end(error);
        });
        const { sourceId, names: fragments } = task;
        const noted = this.#options.notes?.beginTask({
          sourceId,
          fragments,
          replica: replica.url,
          forCaller: reader.forCaller,
        });
        try {
          for await (const piece of this.#attempt(task, replica, { ...reader, span, noted, signal: scope.signal })) {
            passedOn = true;
            yield piece;
          }
          return;
        } catch (thrown) {
          noted?.end(thrown);
          reader.signal.throwIfAborted();
          const error = authFailureAsUnavailable(thrown);
          if (error instanceof TaskFailure || !(error instanceof FerryError)) throw error;
          if (error.code === "unavailable") replica.markDown(outageOf(error));
          // A replica that sheds load is busy, not down: try another without marking it.
          const movesOn = error instanceof NotStarted || (error.code === "unavailable" && mayMove());
          replica = movesOn ? pickReplica([...untried]) : undefined;
          if (replica === undefined) throw new TaskFailure(task, error);
        } finally {
          noted?.end(reader.signal.reason);
          stopWatching();
          scope.end();
          endCall();
        }
      }
      throw bug(`a plan names the source ${quoted(task.sourceId)}, which has no executor`);
    } catch (error) {
      span.fail(error);
      throw error;
    } finally {
      span.end();
    }
  }

  async *#attempt(
    task: Task,
    replica: Replica,
    { signal, forCaller, feeds, span, noted }: Attempt,
  ): AsyncGenerator<Input, void> {
    const { inputs: held, tally, deadline, caller, share, callId, notes, messageLimit } = this.#options;
    const request = create(ExecuteRequestSchema, {
      plan: task.plan,
      requireComplete: true,
      producer: { limits: { maxMessageBytes: BigInt(((forCaller || task.isSpooled) && messageLimit) || 0) } },
    });
    // A retry restarts the upstream tasks, because their rows were lost with the failed executor.
    const inputs = merge(
      [
        ...this.#streamsOf(task.upstream, { signal, forCaller: false, feeds }, task),
        ...task.inputs.map((name) => held.read(name)),
        ...task.carried.map(inPieces),
      ],
      MAX_CONCURRENT_TASKS,
    );
    let names = new Map<string, string>();
    const amounts = new Map(task.names.map((name) => [name, { counter: new RowCounter(), rows: 0, bytes: 0 }]));
    /** Each schema is held until the next piece, so that a failure before the first rows can still be retried. */
    const waiting = new Map<string, Input | undefined>();
    for await (const event of replica.execute(request, {
      signal,
      deadline,
      caller,
      share,
      callId,
      traceContext: span.context,
      inputs,
    })) {
      if (event.case === "header") {
        names = resultNames(task, event.value, replica);
      } else if (event.case === "batch") {
        const name = names.get(event.value.fragment) as string;
        const piece = create(InputSchema, { name, arrowIpc: event.value.arrowIpc });
        const { length } = piece.arrowIpc;
        const amount = amounts.get(name) as Counted;
        const rows = amount.counter.count(piece.arrowIpc);
        amount.rows += rows;
        amount.bytes += length;
        noted?.add(name, rows, length);
        if (!forCaller) {
          tally.movedBytes += BigInt(length);
          notes?.noteMoved(length);
        }
        const isFirst = !waiting.has(name);
        const schema = waiting.get(name);
        waiting.set(name, isFirst ? piece : undefined);
        if (schema) yield schema;
        if (!isFirst) yield piece;
      } else {
        for (const piece of waiting.values()) if (piece) yield piece;
        span.set({ "ferry.rows": event.value.rows, "ferry.bytes": event.value.bytes });
        if (amounts.size > 1) span.set(eachAmount([...amounts.values()]));
        if (forCaller) tally.rows += event.value.rows;
      }
    }
  }
}

interface Counted extends Amount {
  readonly counter: RowCounter;
}

/** In the order of `ferry.fragment`. */
const eachAmount = (amounts: readonly Amount[]): Record<string, string> => ({
  "ferry.fragment_rows": amounts.map(({ rows }) => rows).join(","),
  "ferry.fragment_bytes": amounts.map(({ bytes }) => bytes).join(","),
});

/** Every caller sees a replica's problem, and an executor's own error may name the tables or values of this call. */
const outageOf = (error: FerryError): string =>
  error instanceof NotStarted || error.cause ? error.problem : "a call found its source unavailable";

/** Who takes a task's rows. */
interface Reader {
  readonly signal: AbortSignal;
  /** Whether the rows go to the caller, and not to another executor. */
  readonly forCaller: boolean;
  /** The keys that tasks may wait for, by the name of their fragment. */
  readonly feeds: ReadonlyMap<string, KeyFeed>;
}

interface Attempt extends Reader {
  readonly span: Span;
  readonly noted: TaskNotes | undefined;
}

interface Spool {
  readonly held: HeldInputs;
  readonly tables: readonly TableInfo[];
}

async function* inPieces({ name, arrowIpc }: CarriedInput): AsyncGenerator<Input, void> {
  for (const piece of cut(arrowIpc, PIECE_BYTES)) yield create(InputSchema, { name, arrowIpc: piece });
}

/** Maps the executor's result names to the task's. Addresses get reused, so also checks that the source is the same. */
function resultNames(task: Task, { residual, fragments }: Header, replica: Replica): Map<string, string> {
  const foreign = fragments.find(({ sourceId }) => sourceId !== "" && sourceId !== task.sourceId);
  if (foreign) {
    const problem = `${replica.url} now serves the source ${quoted(foreign.sourceId)}`;
    throw new FerryError({ code: "unavailable", problem, remedy: "call again" });
  }
  if (residual || fragments.length !== task.names.length)
    throw bug(`${replica.url} did not answer with the results asked for`);
  return new Map(fragments.map(({ name }, i) => [name, task.names[i] as string]));
}
