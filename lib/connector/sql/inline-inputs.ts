// A call's inputs for an engine that is only read: each becomes a WITH query over text in the statement.
import { arrowBytes } from "../../arrow/column.js";
import { about } from "../../arrow/errors.js";
import { ArrowReader, type Batch, type IncomingField } from "../../arrow/reader.js";
import { type Value, valueGetter } from "../../arrow/values.js";
import { quoted } from "../../base/error.js";
import { shareEventLoop } from "../../base/event-loop.js";
import type { CallMemory } from "../../base/memory.js";
import { type Type, withNullable } from "../../plan/types.js";
import { hasTextForm, tooLarge } from "../../planner/support/small-inputs.js";
import type { SessionInputs } from "../connector.js";
import type { SqlColumn, SqlTable } from "./driver.js";
import type { SqlFlavor, TextColumn, TextRows } from "./flavor.js";

/** About the memory of one value while it waits as a string, and again in the statement. */
const VALUE_BYTES = 48;
/** Engines spell other years in different ways. */
export const PLAIN_YEAR: RegExp = /^(?!0000)\d{4}-/;

interface Input {
  readonly reader: ArrowReader;
  /** By field. */
  texts: (string | null)[][];
  rows: number;
  bytes: number;
  /** As in `TableInfo`. Its rows are dropped from then on, and only checked. */
  withheld?: string | undefined;
}

const isDated = ({ kind }: Type): boolean => kind === "date" || kind.startsWith("timestamp");

function textOf(value: Value, type: Type): string | null {
  if (value === null) return null;
  if (Object.is(value, -0)) return "-0";
  return isDated(type) ? String(value).replace("T", " ") : String(value);
}

export class InlineInputs implements SessionInputs<SqlTable> {
  readonly #flavor: SqlFlavor;
  readonly #rows: TextRows;
  readonly #limits: { readonly bytes: number; readonly characters: number };
  readonly #open = new Map<string, Input>();
  /** The query for each input that is taken, by the name that SQL reads it by. */
  readonly #queries = new Map<string, string>();
  #bytes = 0;

  constructor(flavor: SqlFlavor, rows: TextRows, limits: NonNullable<TextRows["inputs"]>) {
    this.#flavor = flavor;
    this.#rows = rows;
    this.#limits = limits;
  }

  async add(name: string, arrowIpc: Uint8Array, memory?: CallMemory): Promise<void> {
    const input = this.#open.get(name) ?? { reader: new ArrowReader({ memory }), texts: [], rows: 0, bytes: 0 };
    this.#open.set(name, input);
    try {
      for await (const batch of input.reader.read(arrowIpc)) await this.#append(input, batch, memory);
    } catch (error) {
      throw about(`input ${quoted(name)}`, error);
    }
  }

  async finish(): Promise<readonly SqlTable[]> {
    let characters = 0;
    const tables = [...this.#open].map(([name, input], i): SqlTable => {
      const fields = fieldsOf(name, input);
      const from = `ferry_input_${i}`;
      const query = input.withheld === undefined ? this.#queryOf(input, fields) : "";
      if (characters + query.length > this.#limits.characters) this.#withhold(input, tooLarge(this.#limits.bytes));
      const { rows, bytes, withheld } = input;
      if (withheld === undefined) {
        characters += query.length;
        this.#queries.set(from, query);
      }
      const columns = fields.map((field, j) => columnOf(field, j, withheld === undefined ? input.texts[j] : undefined));
      return { name: [name], from, columns, rows, bytes, withheld, snapshots: [from] };
    });
    this.#open.clear();
    return tables;
  }

  has({ from }: SqlTable): boolean {
    return this.#queries.has(from);
  }

  /** A query, after the inputs that are among its `snapshots`. */
  complete(sql: string, snapshots: readonly string[]): string {
    const read = [...this.#queries].filter(([name]) => snapshots.includes(name));
    return read.length === 0 ? sql : `WITH ${read.map(([name, query]) => `${name} AS (${query})`).join(", ")} ${sql}`;
  }

  #isCarried({ type }: IncomingField): boolean {
    return hasTextForm(type) && this.#flavor.storageType(type) !== undefined;
  }

  async #append(input: Input, { rows, columns }: Batch, memory: CallMemory | undefined): Promise<void> {
    input.rows += rows;
    if (input.withheld !== undefined) return;
    const carried = (input.reader.fields ?? []).flatMap((field, i) => {
      const column = columns[i];
      return column && this.#isCarried(field) ? [{ ...field, i, column }] : [];
    });
    // A value counts at least a byte, so that neither booleans nor rows without columns are unbounded.
    const bytes = carried.reduce(
      (sum, { type, column }) => sum + Math.max(rows, Math.ceil(arrowBytes(type, { column, from: 0, to: rows }))),
      carried.length === 0 ? rows : 0,
    );
    input.bytes += bytes;
    this.#bytes += bytes;
    if (this.#bytes > this.#limits.bytes) return this.#withhold(input, tooLarge(this.#limits.bytes));
    await memory?.take(2 * bytes + VALUE_BYTES * rows * carried.length);
    const takesNul = !this.#flavor.restrictions?.includes("text_without_nul");
    for (const { name, type, i, column } of carried) {
      const get = valueGetter(type, column);
      const texts = input.texts[i] ?? [];
      input.texts[i] = texts;
      for (let row = 0; row < rows; row++) {
        const text = textOf(get(row), type);
        if (text !== null && isDated(type) && !PLAIN_YEAR.test(text))
          return this.#withhold(input, `has a year outside 1 to 9999 in the column ${quoted(name)}`);
        if (!takesNul && text?.includes("\0"))
          return this.#withhold(input, `has the character U+0000 in the column ${quoted(name)}`);
        texts.push(text);
      }
      await shareEventLoop();
    }
  }

  #withhold(input: Input, why: string): void {
    this.#bytes -= input.bytes;
    input.texts = [];
    input.withheld = why;
  }

  #queryOf({ texts, rows }: Input, fields: readonly IncomingField[]): string {
    const columns = fields.flatMap((field, i): TextColumn[] =>
      this.#isCarried(field) ? [{ name: `c${i}`, type: field.type, texts: texts[i] ?? [] }] : [],
    );
    const placeholder: TextColumn = { name: "placeholder", type: { kind: "bool", nullable: true }, texts: [] };
    return this.#rows.query(columns.length > 0 ? columns : [{ ...placeholder, texts: new Array(rows).fill(null) }]);
  }
}

function fieldsOf(name: string, { reader }: Input): readonly IncomingField[] {
  try {
    return reader.finish();
  } catch (error) {
    throw about(`input ${quoted(name)}`, error);
  }
}

/** A column is nullable unless its `texts` show that it holds no NULL. */
function columnOf(field: IncomingField, index: number, texts: readonly (string | null)[] | undefined): SqlColumn {
  const { name, type, exactType, arrowType } = field;
  return {
    name,
    type: type.kind === "unknown" ? undefined : withNullable(type, texts?.includes(null) ?? true),
    exactType,
    nativeType: arrowType,
    onlyNulls: arrowType === "null",
    sql: `c${index}`,
  };
}
