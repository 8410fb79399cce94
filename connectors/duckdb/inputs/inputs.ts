import {
  Allowance,
  ArrowReader,
  about,
  bug,
  type CallMemory,
  childTypes,
  deferredFrom,
  quoted,
  type SqlTable,
  type Type,
} from "../../../lib/connector/index.js";
import type { Connection } from "../connection.js";
import type { HoldingRoom } from "./held-rows.js";
import { InputTable } from "./input-table.js";

interface Input {
  readonly reader: ArrowReader;
  readonly memory: CallMemory | undefined;
  table?: InputTable;
}

export interface InputsOptions {
  readonly maxDecompressedBytes?: number | undefined;
  /** Without it, every input is stored. */
  readonly holding?: HoldingRoom | undefined;
}

/** DuckDB keeps vectors for each column that is being loaded, outside its own limit. */
const COLUMN_BYTES = 16 * 1024;

const vectorCount = (type: Type): number => childTypes(type).reduce((sum, child) => sum + vectorCount(child), 1);

/** Stands in SQL for the input that is held, until a statement runs. */
export const HELD_INPUT = "input";

/**
 * A session's Arrow inputs. They go to temporary tables as their pieces come, so that they can spill, and so that DuckDB
 * has the statistics by which it orders joins. A call's only input needs none, and is held instead while there is room.
 * No scan waits for a caller: it would keep threads that all calls share.
 */
export class Inputs {
  readonly #connection: Connection;
  readonly #allowance: Allowance;
  readonly #holding: HoldingRoom | undefined;
  readonly #open = new Map<string, Input>();
  #tables: readonly SqlTable[] | undefined;
  #held: { readonly name: string; readonly table: InputTable } | undefined;
  /** Once a piece has failed its input lacks rows, so it must never become a table. */
  #failure: { readonly error: unknown } | undefined;

  constructor(connection: Connection, { maxDecompressedBytes, holding }: InputsOptions) {
    this.#connection = connection;
    this.#allowance = new Allowance(maxDecompressedBytes);
    this.#holding = holding;
  }

  async add(name: string, arrowIpc: Uint8Array, memory?: CallMemory): Promise<void> {
    if (this.#tables) throw bug("a piece came after the inputs were finished");
    const input = this.#open.get(name) ?? (await this.#begin(name, memory));
    await this.#loading(name, async () => {
      for await (const batch of input.reader.read(arrowIpc)) {
        await (await this.#tableOf(name, input)).append(batch);
      }
    });
  }

  async finish(): Promise<readonly SqlTable[]> {
    if (this.#tables) return this.#tables;
    const tables: SqlTable[] = [];
    for (const [name, input] of this.#open) {
      await this.#loading(name, async () => {
        input.reader.finish();
        const table = await this.#tableOf(name, input);
        if (table.isHeld) this.#held = { name, table };
        tables.push(table.describe(name, table.isHeld ? deferredFrom(HELD_INPUT) : await table.store()));
      });
    }
    this.#open.clear();
    this.#tables = tables;
    return tables;
  }

  /** What follows FROM for `HELD_INPUT`. A statement that reads more than it, once, has it stored first. */
  heldFrom({ isOnlyRead }: { readonly isOnlyRead: boolean }): Promise<string> {
    if (this.#held === undefined) throw bug("a statement reads an input that does not exist");
    const { name, table } = this.#held;
    return this.#loading(name, () => (isOnlyRead ? table.scanSql() : table.store()));
  }

  /** No statement may be running. */
  close(): void {
    for (const { table } of this.#open.values()) table?.close();
    this.#held?.table.close();
    this.#open.clear();
  }

  async #begin(name: string, memory: CallMemory | undefined): Promise<Input> {
    const [[firstName, first] = []] = this.#open;
    if (firstName !== undefined) await this.#loading(firstName, async () => first?.table?.startStoring());
    const input = { reader: new ArrowReader({ allowance: this.#allowance, memory }), memory };
    this.#open.set(name, input);
    return input;
  }

  async #loading<T>(name: string, work: () => Promise<T>): Promise<T> {
    if (this.#failure) throw this.#failure.error;
    try {
      return await work();
    } catch (error) {
      this.#failure = { error: about(`input ${quoted(name)}`, error) };
      throw this.#failure.error;
    }
  }

  async #tableOf(name: string, input: Input): Promise<InputTable> {
    if (input.table) return input.table;
    const table = `ferry_input_${[...this.#open.keys()].indexOf(name)}`;
    const fields = input.reader.fields ?? [];
    await input.memory?.take(fields.reduce((sum, { type }) => sum + COLUMN_BYTES * vectorCount(type), 0));
    input.table = new InputTable(this.#connection, table, fields, this.#open.size === 1 ? this.#holding : undefined);
    return input.table;
  }
}
