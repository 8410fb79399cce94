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
import { quoteText } from "../quote.js";
import type { HoldingRoom, TextInSql } from "./held-rows.js";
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

export interface InputScan {
  /** DuckDB has statistics only of a stored input. */
  readonly needsStatistics?: boolean | undefined;
  readonly sqlOf?: TextInSql;
}

/** DuckDB keeps vectors for each column that is being loaded, outside its own limit. */
const COLUMN_BYTES = 16 * 1024;

const vectorCount = (type: Type): number => childTypes(type).reduce((sum, child) => sum + vectorCount(child), 1);

/**
 * A session's Arrow inputs. Each is held while there is room, and else goes to a temporary table, which can spill.
 * No scan waits for a caller: it would keep threads that all calls share.
 */
export class Inputs {
  readonly #connection: Connection;
  readonly #allowance: Allowance;
  readonly #holding: HoldingRoom | undefined;
  readonly #open = new Map<string, Input>();
  #tables: readonly SqlTable[] | undefined;
  /** By the key that stands for each in SQL until a statement runs. */
  readonly #held = new Map<string, { readonly name: string; readonly table: InputTable }>();
  /** Once a piece has failed its input lacks rows, so it must never become a table. */
  #failure: { readonly error: unknown } | undefined;

  constructor(connection: Connection, { maxDecompressedBytes, holding }: InputsOptions) {
    this.#connection = connection;
    this.#allowance = new Allowance(maxDecompressedBytes);
    this.#holding = holding;
  }

  async add(name: string, arrowIpc: Uint8Array, memory?: CallMemory): Promise<void> {
    if (this.#tables) throw bug("a piece came after the inputs were finished");
    const input = this.#open.get(name) ?? this.#begin(name, memory);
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
        const key = `input${tables.length}`;
        if (table.held) this.#held.set(key, { name, table });
        tables.push(table.describe(name, table.held ? deferredFrom(key) : await table.store()));
      });
    }
    this.#open.clear();
    this.#tables = tables;
    return tables;
  }

  /** What follows FROM for an input that was held. Undefined if the key is not that of one. */
  from(key: string, { needsStatistics, sqlOf = quoteText }: InputScan): Promise<string> | undefined {
    const input = this.#held.get(key);
    if (input === undefined) return undefined;
    const { name, table } = input;
    return this.#loading(name, async () =>
      table.held && !needsStatistics ? table.held.scanSql(sqlOf) : table.store(),
    );
  }

  /** No statement may be running. */
  close(): void {
    for (const { table } of this.#open.values()) table?.close();
    for (const { table } of this.#held.values()) table.close();
    this.#open.clear();
  }

  #begin(name: string, memory: CallMemory | undefined): Input {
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
    input.table = new InputTable(this.#connection, table, fields, this.#holding);
    return input.table;
  }
}
