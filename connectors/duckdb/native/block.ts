import { FerryError } from "../../../lib/connector/index.js";
import { c } from "./api.js";
import { copyTo, type Pointer, setWord } from "./library.js";
import { Owned } from "./owned.js";

/** Where something lies in a block. */
export interface Place {
  readonly at: number;
}

/** A field of 8 bytes: a number, an address, a pointer into the block, or zero. */
export type Word = number | Pointer | Place | undefined;

const ALIGNMENT = 16;

/**
 * Lays out C structs and copies of buffers in one native allocation. DuckDB then points to nothing that JavaScript could
 * change or collect, and V8 does not take the bytes as a reason to collect.
 */
export class BlockLayout {
  bytes = 0;
  readonly #buffers: (Place & { readonly view: ArrayBufferView })[] = [];
  readonly #structs: (Place & { readonly words: readonly Word[] })[] = [];

  buffer(view: ArrayBufferView): Place {
    const placed = { at: this.#take(view.byteLength), view };
    this.#buffers.push(placed);
    return { at: placed.at };
  }

  words(words: readonly Word[]): Place {
    const placed = { at: this.#take(8 * words.length), words };
    this.#structs.push(placed);
    return { at: placed.at };
  }

  /** Allocates the block and fills it. The buffers must be as they were when they were given. */
  build(): Owned {
    const start = c.malloc(this.bytes);
    if (start === null) {
      const problem = `the executor cannot get ${this.bytes} bytes of memory`;
      throw new FerryError({ code: "resource_exhausted", problem, remedy: "give it more, or send smaller batches" });
    }
    for (const { at, view } of this.#buffers)
      copyTo(start + BigInt(at), new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    for (const { at, words } of this.#structs) {
      for (let i = 0; i < words.length; i++) {
        const word = words[i] ?? 0;
        setWord(start + BigInt(at + 8 * i), typeof word === "object" ? start + BigInt(word.at) : BigInt(word));
      }
    }
    return new Owned(start, c.free);
  }

  #take(bytes: number): number {
    const at = this.bytes;
    this.bytes += Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
    return at;
  }
}

export const addressIn = (block: Owned, { at }: Place): Pointer => block.value + BigInt(at);
