// How a service tells its server what a call does, for the log and for `ferry queries`.
import type { OutlineKind, PlanOutline } from "../planner/explain/outline.js";

export interface CallNotes {
  /** What planning is to make for `notePlan`. */
  readonly outlineKind: OutlineKind;
  noteSql(sql: string): void;
  notePlan(outline: PlanOutline): void;
  beginTask(task: TaskFacts): TaskNotes;
  /** Counts bytes that go from one executor to another. */
  noteMoved(bytes: number): void;
}

export interface TaskFacts {
  readonly sourceId: string;
  /** The executor's URL, unless the task runs in this process. */
  readonly replica?: string;
  readonly fragments: readonly string[];
  readonly forCaller: boolean;
}

export interface TaskNotes {
  add(fragment: string, rows: number, bytes: number): void;
  /** Only the first call counts. */
  end(error?: unknown): void;
}
