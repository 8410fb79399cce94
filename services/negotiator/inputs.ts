import { randomBytes } from "node:crypto";
import { accessSync, constants, mkdirSync } from "node:fs";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { about } from "../../lib/arrow/errors.js";
import { allocateMessage, MessageSplitter, parseMetadata, rowCount } from "../../lib/arrow/messages.js";
import { ArrowReader } from "../../lib/arrow/reader.js";
import { FerryError, quoted } from "../../lib/base/error.js";
import { shareEventLoop } from "../../lib/base/event-loop.js";
import { type CallMemory, MEMORY } from "../../lib/base/memory.js";
import { Reservation, unpinned } from "../../lib/base/reservation.js";
import { type Input, InputSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { TableInfo } from "../../lib/plan/table.js";
import { inTable } from "../../lib/transport/flight-data.js";
import { cut, PIECE_BYTES } from "../../lib/transport/sizes.js";

/** Past this, a call's inputs go to a file. */
const MEMORY_BYTES = 16 * 2 ** 20;
/** The memory charged for the bookkeeping of one piece. */
const PIECE_OVERHEAD_BYTES = 128;

/** Called at startup, so that a wrong setting fails there and not in the first large call. */
export function checkSpillDir(dir: string): void {
  try {
    mkdirSync(dir, { recursive: true });
    accessSync(dir, constants.W_OK);
  } catch (cause) {
    const problem = `the spill folder ${quoted(dir)} cannot be used: ${shortMessage(cause as Error)}`;
    throw new FerryError({ code: "invalid_argument", problem, remedy: "name a writable folder", cause });
  }
}

const shortMessage = ({ message }: Error): string => message.split(",", 1)[0] ?? message;

/** The disk and the memory that all calls' inputs share. */
export class SpillSpace {
  freeMemory = MEMORY.rows;
  #used = 0;

  constructor(
    readonly dir: string,
    readonly limit: number = Number.POSITIVE_INFINITY,
  ) {}

  take(bytes: number): void {
    if (this.#used + bytes > this.limit) {
      throw new FerryError({
        code: "resource_exhausted",
        problem: `the inputs that wait at the negotiator would take more than ${this.limit} bytes of disk`,
        remedy: "send smaller inputs or fewer at once, or raise the negotiator's max-spill-bytes",
      });
    }
    this.#used += bytes;
  }

  giveBack(bytes: number): void {
    this.#used -= bytes;
  }
}

interface Held {
  readonly splitter: MessageSplitter;
  /** Reads only the schema message. */
  readonly reader: ArrowReader;
  /** In memory, or a place in the file. */
  readonly pieces: (Uint8Array | { readonly position: number; readonly length: number })[];
  readonly reservation: Reservation;
  rows: number;
  bytes: number;
}

/** Reads the schema, and counts the rows. */
async function describe(held: Held, piece: Uint8Array): Promise<void> {
  for (const message of held.splitter.split(piece)) {
    const metadata = parseMetadata(message.metadata);
    if (held.reader.fields === undefined)
      for await (const _ of held.reader.read(allocateMessage(message.metadata, 0).ipc));
    else held.rows += rowCount(metadata);
  }
}

/**
 * Buffers a caller's inputs, undecoded, while the call runs. An input shadows any table of the same name and may arrive
 * last, so planning must wait for all of them. Buffering also lets several fragments, or a retry, read one input.
 */
export class HeldInputs {
  readonly #space: SpillSpace;
  readonly #held = new Map<string, Held>();
  readonly #memory: CallMemory | undefined;
  #inMemory = 0;
  #file: FileHandle | undefined;
  #fileSize = 0;

  constructor(space: SpillSpace, memory?: CallMemory) {
    this.#memory = memory;
    this.#space = space;
  }

  async add({ name, arrowIpc }: Input): Promise<void> {
    if (name === "") {
      throw new FerryError({
        code: "invalid_argument",
        problem: "an input has no name",
        remedy: "name it as the plan does",
      });
    }
    const held = this.#held.get(name) ?? {
      splitter: new MessageSplitter({ skipsBodies: true }),
      reader: new ArrowReader({ memory: this.#memory }),
      reservation: new Reservation(this.#memory),
      pieces: [],
      rows: 0,
      bytes: 0,
    };
    this.#held.set(name, held);
    for (const piece of cut(arrowIpc, PIECE_BYTES)) {
      await shareEventLoop();
      await describe(held, piece).catch((error: unknown) => Promise.reject(about(`table ${quoted(name)}`, error)));
      held.bytes += piece.length;
      held.pieces.push(this.#keep(piece) ?? (await this.#spill(piece)));
      await held.reservation.resize(held.splitter.pendingBytes + held.pieces.length * PIECE_OVERHEAD_BYTES);
    }
  }

  /** Undefined if this call, or all calls together, have no more memory for inputs. */
  #keep(piece: Uint8Array): Uint8Array | undefined {
    if (piece.length > Math.min(MEMORY_BYTES - this.#inMemory, this.#space.freeMemory)) return undefined;
    this.#inMemory += piece.length;
    this.#space.freeMemory -= piece.length;
    return unpinned(piece);
  }

  /** Checks that every input is whole, and describes each as a table. */
  finish(): TableInfo[] {
    return [...this.#held].map(([name, { splitter, reader, rows, bytes }]) => {
      inTable(name, () => {
        splitter.finish();
        reader.finish();
      });
      const columns = (reader.fields ?? []).map(({ name, type, exactType, arrowType }) => ({
        name,
        type: type.kind === "unknown" ? undefined : type,
        exactType,
        nativeType: arrowType,
        onlyNulls: arrowType === "null",
      }));
      return { name: [name], columns, rows, bytes };
    });
  }

  async *read(name: string): AsyncGenerator<Input, void> {
    for (const piece of this.#held.get(name)?.pieces ?? []) {
      const arrowIpc = piece instanceof Uint8Array ? piece : Buffer.allocUnsafe(piece.length);
      if (!(piece instanceof Uint8Array)) {
        const read = await this.#file?.read(arrowIpc, 0, piece.length, piece.position);
        if (read?.bytesRead !== piece.length)
          throw this.#diskFailure(new Error("the file is shorter than what was written"));
      }
      yield create(InputSchema, { name, arrowIpc });
    }
  }

  async close(): Promise<void> {
    this.#held.clear();
    this.#space.freeMemory += this.#inMemory;
    this.#inMemory = 0;
    this.#space.giveBack(this.#fileSize);
    this.#fileSize = 0;
    await this.#file?.close();
  }

  async #spill(bytes: Uint8Array): Promise<{ position: number; length: number }> {
    this.#space.take(bytes.length);
    this.#fileSize += bytes.length;
    try {
      if (this.#file === undefined) {
        const path = join(this.#space.dir, `ferry-inputs-${randomBytes(8).toString("hex")}`);
        this.#file = await open(path, "ax+", 0o600);
        // With no name, the file is gone however the process ends.
        await unlink(path);
      }
      await this.#file.appendFile(bytes);
    } catch (error) {
      throw this.#diskFailure(error as Error);
    }
    return { position: this.#fileSize - bytes.length, length: bytes.length };
  }

  #diskFailure(cause: Error): FerryError {
    return new FerryError({
      code: "resource_exhausted",
      problem: `the inputs cannot be held in ${quoted(this.#space.dir)}: ${shortMessage(cause)}`,
      remedy: "send smaller inputs, or give the negotiator a spill-dir with room",
      cause,
    });
  }
}
