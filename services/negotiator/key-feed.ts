// Collects the join keys of a small fragment, to filter a large one. The negotiator decodes rows only for keys.
import type { Column } from "../../lib/arrow/column.js";
import { ArrowReader } from "../../lib/arrow/reader.js";
import { type Value as ArrowValue, valueGetter } from "../../lib/arrow/values.js";
import { shareEventLoop } from "../../lib/base/event-loop.js";
import type { Input } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { Type } from "../../lib/plan/types.js";

/** A larger fragment is streamed on, and its keys are not used as a filter. */
export const MAX_HELD_BYTES = 4 * 1024 * 1024;

export type Key = bigint | string;

const DAY_MS = 86_400_000;

/** Converts a value to its form in a plan literal. Undefined for a date outside the years 0000 to 9999. */
function keyOf(value: ArrowValue, { kind }: Type): Key | undefined {
  if (kind === "decimal") return BigInt((value as string).replace(".", ""));
  if (kind !== "date") return typeof value === "string" ? value : BigInt(value as number | bigint);
  const ms = Date.parse(value as string);
  return /^\d{4}-/.test(value as string) && Number.isInteger(ms) ? BigInt(ms / DAY_MS) : undefined;
}

interface Distinct {
  readonly values: ReadonlySet<ArrowValue>;
  readonly type: Type;
}

/** Holds a fragment's pieces until all have come, and then passes them on. */
export class KeyFeed {
  readonly #source: AsyncGenerator<Input, void>;
  readonly #held: Input[] = [];
  readonly #columns = new Map<number, Promise<Distinct | undefined>>();
  #whole: Promise<boolean> | undefined;

  /** `wanted` is "rows" if the pieces will be read too, and "keys" for a preview. */
  constructor(
    source: AsyncGenerator<Input, void>,
    readonly wanted: "rows" | "keys",
  ) {
    this.#source = source;
  }

  #fill(): Promise<boolean> {
    this.#whole ??= (async () => {
      for (let bytes = 0; bytes <= MAX_HELD_BYTES; ) {
        const next = await this.#source.next();
        if (next.done) return true;
        this.#held.push(next.value);
        bytes += next.value.arrowIpc.length;
      }
      if (this.wanted === "keys") await this.#source.return();
      return false;
    })();
    return this.#whole;
  }

  #column(column: number): Promise<Distinct | undefined> {
    const found = this.#columns.get(column) ?? this.#decode(column);
    this.#columns.set(column, found);
    return found;
  }

  async #decode(column: number): Promise<Distinct | undefined> {
    if (!(await this.#fill())) return undefined;
    const reader = new ArrowReader();
    const values = new Set<ArrowValue>();
    for (const { arrowIpc } of this.#held) {
      for (const { rows, columns } of reader.push(arrowIpc)) {
        const get = valueGetter(reader.fields?.[column]?.type as Type, columns[column] as Column);
        for (let row = 0; row < rows; row++) values.add(get(row));
      }
      await shareEventLoop();
    }
    values.delete(null);
    return { values, type: reader.finish()[column]?.type as Type };
  }

  /** The distinct non-null values of a column, or undefined if the fragment was too large to hold. */
  async values(column: number): Promise<ReadonlySet<ArrowValue> | undefined> {
    return (await this.#column(column))?.values;
  }

  /** The same values, in their form in plan literals. */
  async keys(column: number): Promise<Key[] | undefined> {
    const found = await this.#column(column);
    if (found === undefined) return undefined;
    const keys = [...found.values].map((value) => keyOf(value, found.type));
    return keys.every((key) => key !== undefined) ? keys : undefined;
  }

  async *pieces(): AsyncGenerator<Input, void> {
    try {
      await this.#fill();
      yield* this.#held;
      yield* this.#source;
    } finally {
      await this.#source.return();
    }
  }
}
