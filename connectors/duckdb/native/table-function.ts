import { randomUUID } from "node:crypto";
import { bug } from "../../../lib/connector/index.js";
import { c } from "./api.js";
import type { NativeConnection } from "./connection.js";
import type { NativeDatabase } from "./database.js";
import type { Pointer } from "./library.js";
import { TypeId } from "./logical-type.js";
import type { Owned } from "./owned.js";

/** What a call of the function reads. Its columns are called c0, c1 and so on. */
export interface ChunkList {
  /** At least one. */
  readonly chunkCount: number;
  readonly estimatedRows: number;
  readonly maxThreads: number;
  /** A chunk of at most 2,048 rows. It is closed at once, and DuckDB goes on reading the memory that it points to. */
  chunkAt(index: number): Owned;
}

interface Offer {
  readonly key: string;
  readonly list: ChunkList;
  /** DuckDB knows the offer by this number, and each scan of it by a position in `nextChunks`. */
  readonly number: Pointer;
  readonly nextChunks: number[];
}

/**
 * A table function whose argument is the key of an offered list of chunks. DuckDB's threads wait for the main thread
 * once for each chunk.
 */
export class ChunkFunction {
  readonly #offers = new Map<string | Pointer, Offer>();
  #lastNumber = 0n;

  constructor(
    database: NativeDatabase,
    { handle }: NativeConnection,
    readonly name: string,
  ) {
    const native = c.createTableFunction();
    const text = c.createType(TypeId.VARCHAR);
    try {
      c.setTableName(native, name);
      c.addTableParameter(native, text);
      c.setTableBind(native, database.callback(this.#bind, 1, c.setBindError));
      c.setTableInit(native, database.callback(this.#init, 1, c.setInitError));
      c.setTableBody(native, database.callback(this.#next, 2, c.setScanError));
      if (c.registerTableFunction(handle.value, native) !== 0) throw bug(`DuckDB did not take the function ${name}`);
    } finally {
      c.destroyType([text]);
      c.destroyTableFunction([native]);
    }
  }

  /** The key cannot be guessed, since every connection has the function. */
  offer(list: ChunkList): { readonly key: string; withdraw(): void } {
    const offer = { key: randomUUID(), list, number: ++this.#lastNumber, nextChunks: [] };
    const names = [offer.key, offer.number];
    for (const name of names) this.#offers.set(name, offer);
    const withdraw = (): void => {
      for (const name of names) this.#offers.delete(name);
    };
    return { key: offer.key, withdraw };
  }

  #offer(name: string | Pointer): Offer {
    const offer = this.#offers.get(name);
    if (offer === undefined) throw new Error("the input does not exist");
    return offer;
  }

  readonly #bind = (info: Pointer): void => {
    const argument = c.bindArgument(info, 0);
    const key = c.isNull(argument) ? "" : c.textOfValue(argument);
    c.destroyValue([argument]);
    const { list, number } = this.#offer(key);
    const chunk = list.chunkAt(0);
    for (let i = 0; i < c.chunkColumns(chunk.value); i++) {
      const type = c.vectorType(c.chunkVector(chunk.value, i));
      c.addResultColumn(info, `c${i}`, type);
      c.destroyType([type]);
    }
    chunk.close();
    c.setCardinality(info, list.estimatedRows, false);
    c.setBindData(info, number, null);
  };

  readonly #init = (info: Pointer): void => {
    const { list, nextChunks } = this.#offer(c.bindDataOfInit(info));
    c.setInitData(info, BigInt(nextChunks.push(0)), null);
    c.setMaxThreads(info, list.maxThreads);
  };

  readonly #next = (info: Pointer, output: Pointer): void => {
    const { list, nextChunks } = this.#offer(c.bindDataOfScan(info));
    const scan = Number(c.initDataOfScan(info)) - 1;
    const index = nextChunks[scan] as number;
    if (index === list.chunkCount) {
      c.setChunkRows(output, 0);
      return;
    }
    nextChunks[scan] = index + 1;
    const chunk = list.chunkAt(index);
    for (let i = 0; i < c.chunkColumns(chunk.value); i++) {
      c.referenceVector(c.chunkVector(output, i), c.chunkVector(chunk.value, i));
    }
    c.setChunkRows(output, c.chunkRows(chunk.value));
    chunk.close();
  };
}
