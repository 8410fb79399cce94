// A preview fetches a fragment's join keys early, so it may see an older snapshot than the call that computes the
// fragment. Filtering by those keys is still correct if the real fragment has no new key, since an extra key drops no
// row.
import type { Column } from "../../lib/arrow/column.js";
import { ArrowReader, type Batch } from "../../lib/arrow/reader.js";
import { valueGetter } from "../../lib/arrow/values.js";
import { FerryError } from "../../lib/base/error.js";
import type { Input } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { Type } from "../../lib/plan/types.js";
import type { Task } from "../../lib/planner/federate/tasks.js";
import { type KeyFeed, MAX_HELD_BYTES } from "./key-feed.js";
import { TaskFailure } from "./task-failure.js";

/** The real fragment has a key that its preview lacked. The plan must run again, without previews. */
export class OutdatedKeys extends TaskFailure {
  constructor(task: Task) {
    const problem = "its join keys changed while the call ran";
    super(task, new FerryError({ code: "unavailable", problem, remedy: "call again" }));
  }
}

interface Check {
  readonly reader: ArrowReader;
  /** By column. Empty if the preview filtered nothing. */
  readonly previewed: ReadonlyMap<number, ReadonlySet<unknown>>;
}

async function checkOf(columns: readonly number[], feed: KeyFeed | undefined): Promise<Check> {
  const previewed = new Map<number, ReadonlySet<unknown>>();
  for (const column of columns) {
    const values = await feed?.values(column);
    if (values) previewed.set(column, values);
  }
  return { reader: new ArrowReader(), previewed };
}

function hasOtherKey({ rows, columns }: Batch, { reader, previewed }: Check): boolean {
  for (const [column, known] of previewed) {
    const get = valueGetter(reader.fields?.[column]?.type as Type, columns[column] as Column);
    for (let row = 0; row < rows; row++) if (get(row) !== null && !known.has(get(row))) return true;
  }
  return false;
}

/**
 * Yields the pieces that the task's reader needs. Pieces with keys are held back until all are checked, so a failed
 * check has passed nothing on. `onDropped` receives the count of rows that were fetched only for the check.
 */
export async function* checkKeys(
  task: Task,
  pieces: AsyncIterable<Input>,
  { feeds, onDropped }: { feeds: ReadonlyMap<string, KeyFeed>; onDropped: (rows: number) => void },
): AsyncGenerator<Input, void> {
  // Previews end before the call starts, since they may need the slot that it would hold.
  const previewed = task.previews.flatMap(({ task: { names }, columns }) =>
    names.map(async (name) => [name, await checkOf(columns, feeds.get(name))] as const),
  );
  const checks = new Map(await Promise.all(previewed));

  const held: Input[] = [];
  let heldBytes = 0;
  for await (const piece of pieces) {
    const check = checks.get(piece.name);
    const isTaken = task.takes.includes(piece.name);
    if (check && (!isTaken || check.previewed.size > 0)) {
      for (const batch of check.reader.push(piece.arrowIpc)) {
        if (hasOtherKey(batch, check)) throw new OutdatedKeys(task);
        if (!isTaken) onDropped(batch.rows);
      }
    }
    if (!isTaken) continue;
    held.push(piece);
    heldBytes += piece.arrowIpc.length;
    if (check && heldBytes <= MAX_HELD_BYTES * checks.size) continue;
    yield* held.splice(0);
  }
  yield* held;
}
