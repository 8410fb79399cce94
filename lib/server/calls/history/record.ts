import { create } from "@bufbuild/protobuf";
import { excerpt } from "../../../base/display.js";
import { FerryError } from "../../../base/error.js";
import {
  type Call,
  CallSchema,
  CallSplitSchema,
  CallState,
  CallTaskSchema,
} from "../../../gen/ferry/v1/operator_pb.js";
import type { OutlinedSplit, OutlineKind, PlanOutline } from "../../../planner/explain/outline.js";
import { now } from "../../../telemetry/recording.js";
import { type Method, methodName, type Protocol } from "../../../telemetry/rpc.js";
import type { CallNotes, TaskFacts, TaskNotes } from "../../../transport/call-notes.js";
import type { Caller } from "../../../transport/caller.js";
import { NotStarted } from "../../../transport/service.js";

/** The error of a call that `CancelCall` stopped. */
export class CanceledOnRequest extends FerryError {}

export interface RecordFacts {
  readonly id: string;
  readonly method: Method;
  readonly protocol: Protocol;
  readonly keepsLiterals: boolean;
}

interface Task extends Omit<TaskFacts, "fragments"> {
  readonly start: number;
  readonly edges: { readonly fragment: string; rows: number; bytes: number }[];
  end: number | undefined;
  errorCode: string | undefined;
}

const MAX_TASKS = 200;
const MAX_EDGES = 50;
const MAX_SQL_LENGTH = 10_000;
const MAX_TEXT_LENGTH = 1000;
/** Rough sizes in memory, without their texts. */
const RECORD_BYTES = 1000;
const TASK_BYTES = 200;

const ownerOf = ({ identity, name }: Caller): string => identity ?? `name ${name}`;

/** What is known of one call. It outlives the call, so it holds nothing of its request, its socket or its rows. */
export class CallRecord implements CallNotes {
  readonly id: string;
  readonly start: number = now();
  /** Whether it plans or runs a query. Only those calls are listed and remembered. */
  isQuery = false;
  traceId: string | undefined;
  bytes = 0;
  readonly #facts: RecordFacts;
  readonly #tasks: Task[] = [];
  #caller: { readonly name: string; readonly owner: string; readonly actsFor: string | undefined } | undefined;
  #outline: PlanOutline | undefined;
  #planned = 0;
  #sql = "";
  /** A call may run several queries. These are the rows of those that have ended, and of the one that has not. */
  #rows = 0;
  #runningRows = 0;
  #movedBytes = 0;
  #queuedMs = 0;
  #queuedAt: number | undefined;
  #milliseconds: number | undefined;
  #error: { readonly code: string; readonly path: string; readonly problem: string } | undefined;

  constructor(facts: RecordFacts) {
    this.id = facts.id;
    this.#facts = facts;
  }

  get outlineKind(): OutlineKind {
    return this.#facts.keepsLiterals ? "with literals" : "without literals";
  }

  get outline(): PlanOutline | undefined {
    return this.#outline;
  }

  /** About the bytes of `summary`. */
  get summaryBytes(): number {
    const { tables = [], sources = [] } = this.#outline ?? {};
    const texts = [...tables, ...sources, this.#sql, this.#error?.path ?? "", this.#error?.problem ?? ""];
    return texts.reduce((sum, text) => sum + 2 * text.length, RECORD_BYTES);
  }

  /** About its bytes in memory. */
  get weight(): number {
    const parts = this.#tasks.reduce((sum, { edges }) => sum + 1 + edges.length, 0);
    return this.summaryBytes + parts * TASK_BYTES + 2 * (this.#outline?.split.length ?? 0);
  }

  noteCaller(caller: Caller | undefined): void {
    if (caller === undefined) return;
    const { name, actsFor } = caller;
    this.#caller = { name, owner: ownerOf(caller), actsFor: actsFor && excerpt(actsFor, actsFor.length) };
  }

  /** Without authentication there is no caller, and all calls are shown. Who acts for another sees only that one's. */
  isShownTo(asker: Caller | undefined): boolean {
    if (asker === undefined || asker.isOperator) return true;
    const caller = this.#caller;
    return caller?.owner === ownerOf(asker) && (asker.actsFor === undefined || asker.actsFor === caller.actsFor);
  }

  noteSql(sql: string): void {
    if (this.#facts.keepsLiterals) this.#sql = excerpt(sql, MAX_SQL_LENGTH);
  }

  notePlan(outline: PlanOutline): void {
    this.#outline = outline;
    this.#planned = this.#elapsed();
  }

  async whileQueued<T>(waiting: Promise<T>): Promise<T> {
    this.#queuedAt = this.#elapsed();
    try {
      return await waiting;
    } finally {
      this.#queuedMs = this.#queuedSoFar();
      this.#queuedAt = undefined;
    }
  }

  beginTask({ sourceId, replica, fragments, forCaller }: TaskFacts): TaskNotes {
    const edges = fragments.slice(0, MAX_EDGES).map((fragment) => ({ fragment, rows: 0, bytes: 0 }));
    const start = this.#elapsed();
    const task: Task = { sourceId, replica, forCaller, start, edges, end: undefined, errorCode: undefined };
    if (this.#tasks.length < MAX_TASKS && this.#milliseconds === undefined) this.#tasks.push(task);
    return {
      add: (fragment, rows, bytes) => {
        if (forCaller) this.#runningRows += rows;
        const edge = edges.find((one) => one.fragment === fragment);
        if (edge === undefined) return;
        edge.rows += rows;
        edge.bytes += bytes;
      },
      end: (error) => this.#endTask(task, error),
    };
  }

  noteMoved(bytes: number): void {
    this.#movedBytes += bytes;
  }

  /** One query of the call has given all its rows. */
  noteResult(rows: number): void {
    this.#rows += rows;
    this.#runningRows = 0;
  }

  end(error: FerryError | undefined): void {
    this.#milliseconds = this.#elapsed();
    for (const task of this.#tasks) this.#endTask(task, error);
    if (error === undefined) return;
    // Any other error can quote the plan or its rows.
    const isTold = this.#facts.keepsLiterals || error instanceof NotStarted || error instanceof CanceledOnRequest;
    const problem = isTold ? excerpt(error.problem, MAX_TEXT_LENGTH) : "";
    this.#error = { code: error.code, path: excerpt(error.path, MAX_TEXT_LENGTH), problem };
  }

  summary(): Call {
    const { method, protocol } = this.#facts;
    const { tables = [], sources = [], fingerprint, hasResidual } = this.#outline ?? {};
    return create(CallSchema, {
      id: this.id,
      state: this.#state(),
      method: methodName(method),
      protocol,
      caller: this.#caller?.name,
      actsFor: this.#caller?.actsFor,
      started: this.start,
      milliseconds: this.#elapsed(),
      queuedMilliseconds: this.#queuedSoFar(),
      tables: [...tables],
      sources: [...sources],
      fingerprint,
      hasResidual,
      rows: BigInt(this.#rows + this.#runningRows),
      bytes: BigInt(this.bytes),
      movedBytes: BigInt(this.#movedBytes),
      error: this.#error,
      traceId: this.traceId,
      sql: this.#sql,
    });
  }

  /** The summary with the split and the tasks. */
  details(): Call {
    const split = this.#outline && (JSON.parse(this.#outline.split) as OutlinedSplit);
    return {
      ...this.summary(),
      split: split && create(CallSplitSchema, { ...split, planned: this.#planned }),
      tasks: this.#tasks.map((task) =>
        create(CallTaskSchema, {
          ...task,
          edges: task.edges.map(({ fragment, rows, bytes }) => ({
            fragment,
            rows: BigInt(rows),
            bytes: BigInt(bytes),
          })),
        }),
      ),
    };
  }

  #endTask(task: Task, error: unknown): void {
    if (task.end !== undefined) return;
    task.end = this.#elapsed();
    if (error !== undefined) task.errorCode = error instanceof FerryError ? error.code : "internal";
  }

  #state(): CallState {
    if (this.#milliseconds === undefined) return this.#queuedAt === undefined ? CallState.RUNNING : CallState.QUEUED;
    if (this.#error === undefined) return CallState.SUCCEEDED;
    return this.#error.code === "canceled" ? CallState.CANCELED : CallState.FAILED;
  }

  #elapsed(): number {
    return this.#milliseconds ?? now() - this.start;
  }

  #queuedSoFar(): number {
    return this.#queuedMs + (this.#queuedAt === undefined ? 0 : this.#elapsed() - this.#queuedAt);
  }
}
