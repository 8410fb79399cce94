import { DictionaryBatch } from "apache-arrow/fb/dictionary-batch";
import type { Message } from "apache-arrow/fb/message";
import { MessageHeader } from "apache-arrow/fb/message-header";
import { MetadataVersion } from "apache-arrow/fb/metadata-version";
import { RecordBatch } from "apache-arrow/fb/record-batch";
import { Schema } from "apache-arrow/fb/schema";
import { shareEventLoop } from "../base/event-loop.js";
import type { CallMemory } from "../base/memory.js";
import { Reservation, unpinned } from "../base/reservation.js";
import type { Field, Type } from "../plan/types.js";
import { type ArrowField, formatArrowType, substraitType } from "./arrow-types.js";
import { BatchBody } from "./batch-body.js";
import { type Column, emptyColumn, type Slice } from "./column.js";
import { type ReadColumn, sliceRows } from "./deferred.js";
import { type Allowance, Budget, batchTooLarge, damaged, inColumn } from "./errors.js";
import { exactTypeOfField } from "./extensions.js";
import { DEFAULT_MAX_BATCH_BYTES, type IpcMessage, MessageSplitter, parseMetadata } from "./messages.js";
import { readColumn } from "./read-column.js";
import { readSchema } from "./read-schema.js";
import { type Batch, slicesOf } from "./slices.js";
import { concat } from "./take.js";

/** A field of an incoming stream. Its type is `unknown` if Substrait has none for it. */
export interface IncomingField extends Field {
  readonly arrowType: string;
  /** As in `ColumnInfo`. */
  readonly exactType?: Type | undefined;
}

export type { Batch };

export interface ReadOptions {
  /** At most 2^31 - 1. */
  readonly maxBatchBytes?: number | undefined;
  /** Charged for the batches' decompressed size. Several streams may share one. */
  readonly allowance?: Allowance | undefined;
  /** Charged for the memory that `read` holds, before it is allocated. */
  readonly memory?: CallMemory | undefined;
  /** Whether to leave the column of this name undecoded, as one of unknown type. */
  readonly skips?: ((name: string) => boolean) | undefined;
  /** Has a column read as another type of the same layout. */
  readonly retype?: ((field: ArrowField, index: number) => ArrowField) | undefined;
}

/** The memory charged for one field's description, in the reader and in the resulting table. */
const FIELD_BYTES = 1024;

/** A message whose buffers have not been read. */
interface OpenMessage {
  readonly body: BatchBody;
  /** Set if it holds a dictionary's values, and not rows. */
  readonly dictionary?: { readonly id: bigint; readonly isDelta: boolean; readonly field: ArrowField };
}

const fieldCount = (fields: readonly ArrowField[]): number =>
  fields.reduce((sum, { children }) => sum + 1 + fieldCount(children), 0);

function header<T>(message: Message, empty: T): T {
  if (message.version() < MetadataVersion.V4) throw damaged("the Arrow metadata is damaged, or older than version 4");
  if (message.header(empty) === null) throw damaged("an Arrow message has no header");
  return empty;
}

const whole = (column: Column): Slice => ({ column, from: 0, to: column.length });

/** Decodes the messages that follow a schema. Every offset, length and count is checked. */
export class BatchDecoder {
  readonly fields: readonly IncomingField[];
  readonly #arrowFields: readonly ArrowField[];
  readonly #budgetFor: (body: Uint8Array) => Budget;
  readonly #maxHeldBytes: number;
  readonly #schemaBytes: number;
  /** The field of each dictionary's values, or undefined where no decoded column uses it. */
  readonly #dictionaryFields = new Map<bigint, ArrowField | undefined>();
  readonly #dictionaries = new Map<bigint, { readonly values: Column; readonly bytes: number }>();
  #dictionaryBytes = 0;

  constructor(schema: Schema, options: ReadOptions = {}) {
    this.#arrowFields = readSchema(schema).map(options.retype ?? ((field) => field));
    const { maxBatchBytes = DEFAULT_MAX_BATCH_BYTES, allowance, memory } = options;
    this.#maxHeldBytes = Math.min(maxBatchBytes, memory?.limit ?? maxBatchBytes);
    this.#schemaBytes = FIELD_BYTES * fieldCount(this.#arrowFields);
    this.#budgetFor = (body) => new Budget(maxBatchBytes, { allowance, sentBytes: body.length });
    this.fields = this.#arrowFields.map((field) => {
      const type = options.skips?.(field.name) ? undefined : substraitType(field);
      this.#findDictionaries(field, type !== undefined);
      const unknown = { kind: "unknown", nullable: field.nullable } as const;
      const exactType = type && exactTypeOfField(field);
      return {
        name: field.name,
        type: type ?? unknown,
        arrowType: formatArrowType(field),
        ...(exactType && { exactType }),
      };
    });
  }

  /** The memory of the schema and the dictionaries. */
  get keptBytes(): number {
    return this.#schemaBytes + this.#dictionaryBytes;
  }

  /** The rows of a record batch, in slices of a bounded size. A dictionary has none: it is kept for the batches to come. */
  decode(message: IpcMessage): Iterable<Batch> {
    const open = this.open(message);
    return open ? this.read(open) : [];
  }

  /** The first half of `decode`. Undefined for a dictionary that no decoded column uses. */
  open({ metadata, body }: IpcMessage): OpenMessage | undefined {
    const message = parseMetadata(metadata);
    if (message.headerType() === MessageHeader.RecordBatch) {
      return { body: new BatchBody(header(message, new RecordBatch()), body, this.#budgetFor(body)) };
    }
    if (message.headerType() !== MessageHeader.DictionaryBatch) {
      throw damaged("a message after the Arrow schema is neither a batch nor a dictionary");
    }
    const dictionary = header(message, new DictionaryBatch());
    const id = dictionary.id();
    const data = dictionary.data();
    if (data === null || !this.#dictionaryFields.has(id)) throw damaged("an Arrow dictionary belongs to no field");
    const field = this.#dictionaryFields.get(id);
    if (field === undefined) return undefined;
    const kept = new BatchBody(data, unpinned(body), this.#budgetFor(body));
    return { body: kept, dictionary: { id, isDelta: dictionary.isDelta(), field } };
  }

  /** The second half of `decode`. */
  read({ body, dictionary }: OpenMessage): Iterable<Batch> {
    // Until its columns are read, all that a batch takes is held at once. Slices are freed one by one.
    const { budget } = body;
    const limit = budget.limit;
    budget.limit = Math.min(limit, 2 * this.#maxHeldBytes);
    if (dictionary) {
      this.#keepDictionary(dictionary, body);
      return [];
    }
    const columns = this.#arrowFields.map((field, i) => {
      if (this.fields[i]?.type.kind !== "unknown") return { name: field.name, column: this.#readColumn(body, field) };
      body.skip(field);
      return { name: field.name, column: undefined };
    });
    body.finish();
    budget.limit = limit;
    // A deferred row takes at least four bytes, so an oversized batch can be refused before any is materialized.
    if (body.rows * 4 > limit && columns.some(({ column }) => column?.layout === "deferred"))
      throw batchTooLarge(limit);
    return slicesOf({ rows: body.rows, columns, budget, rowBudget: () => new Budget(this.#maxHeldBytes / 2) });
  }

  #findDictionaries(field: ArrowField, decoded: boolean): void {
    for (const child of field.children) this.#findDictionaries(child, decoded);
    if (field.dictionary === undefined) return;
    const values = { ...field, dictionary: undefined };
    const known = this.#dictionaryFields.get(field.dictionary.id);
    const shape = ({ type, children }: ArrowField): unknown => [
      type,
      children.map((child) => [child.nullable, shape(child)]),
    ];
    if (known && JSON.stringify(shape(known)) !== JSON.stringify(shape(values))) {
      throw damaged("two Arrow fields of different types share a dictionary");
    }
    this.#dictionaryFields.set(field.dictionary.id, known ?? (decoded ? values : undefined));
  }

  #readColumn(body: BatchBody, field: ArrowField): ReadColumn {
    return inColumn(field.name, () => {
      if (body.peekNode().length !== body.rows) throw damaged("the column's length is not that of its batch");
      return readColumn({ body, dictionary: (user) => this.#dictionary(user) }, field, undefined);
    });
  }

  /** A dictionary may come late while its column holds only NULLs. Until then it is empty. */
  #dictionary(field: ArrowField): Column {
    const kept = field.dictionary && this.#dictionaries.get(field.dictionary.id);
    return kept?.values ?? emptyColumn(substraitType(field) ?? { kind: "unknown", nullable: true });
  }

  #keepDictionary({ id, isDelta, field }: NonNullable<OpenMessage["dictionary"]>, body: BatchBody): void {
    const column = this.#readColumn(body, field);
    body.finish();
    const sent = inColumn(field.name, () => sliceRows(column, 0, column.length, body.budget));
    const earlier = this.#dictionaries.get(id);
    const values = earlier && isDelta ? concat(whole(earlier.values), whole(sent), body.budget) : sent;
    const bytes = Math.max(body.budget.spent, body.sentBytes);
    this.#dictionaryBytes += bytes - (earlier?.bytes ?? 0);
    this.#dictionaries.set(id, { values, bytes });
  }
}

/** Decodes an IPC stream whose pieces may be cut anywhere. */
export class ArrowReader {
  readonly #options: ReadOptions;
  readonly #splitter: MessageSplitter;
  readonly #reservation: Reservation;
  #decoder: BatchDecoder | undefined;

  constructor(options: ReadOptions = {}) {
    this.#options = options;
    this.#reservation = new Reservation(options.memory);
    this.#splitter = new MessageSplitter(options);
  }

  /** Undefined until the schema has come. */
  get fields(): readonly IncomingField[] | undefined {
    return this.#decoder?.fields;
  }

  /** The batches that this piece completes, decoded one at a time. Take them all before the next piece. */
  *push(piece: Uint8Array): Generator<Batch, void> {
    for (const message of this.#splitter.split(piece)) {
      if (this.#decoder === undefined) this.#decoder = openStream(message, this.#options);
      else yield* this.#decoder.decode(message);
    }
  }

  /** Like `push`, for a server: it takes memory from the call's account, and lets other calls run between steps. */
  async *read(piece: Uint8Array): AsyncGenerator<Batch, void> {
    const signal = this.#options.memory?.signal;
    const reserve = (bytes: number): Promise<void> => this.#reservation.resize((this.#decoder?.keptBytes ?? 0) + bytes);
    // The caller has accounted for the piece itself. Joining it to earlier pieces makes a copy, which is charged here.
    const joining = this.#splitter.hasBegunBody ? this.#splitter.pendingBytes + piece.length : 0;
    if (joining > 0) await reserve(joining);
    for (const message of this.#splitter.split(piece)) {
      await shareEventLoop();
      signal?.throwIfAborted();
      if (this.#decoder === undefined) {
        this.#decoder = openStream(message, this.#options);
        await reserve(joining);
        continue;
      }
      const open = this.#decoder.open(message);
      if (open === undefined) continue;
      const unpacked = open.body.unpackedBytes();
      if (unpacked > open.body.budget.limit) throw batchTooLarge(open.body.budget.limit);
      await reserve(joining + unpacked);
      await open.body.unpack(signal);
      for (const batch of this.#decoder.read(open)) {
        yield batch;
        await shareEventLoop();
        signal?.throwIfAborted();
      }
    }
    await reserve(this.#splitter.pendingBytes);
  }

  /** Checks that the stream is whole, and returns its fields. */
  finish(): readonly IncomingField[] {
    this.#splitter.finish();
    if (this.#decoder === undefined) throw damaged("the Arrow stream is empty: it has not even a schema");
    return this.#decoder.fields;
  }
}

function openStream({ metadata }: IpcMessage, options: ReadOptions): BatchDecoder {
  const message = parseMetadata(metadata);
  if (message.headerType() !== MessageHeader.Schema) throw damaged("the Arrow stream does not start with a schema");
  return new BatchDecoder(header(message, new Schema()), options);
}

/** The fields of the IPC stream that `ipc` starts. It must hold at least the schema. */
export function arrowSchemaFields(ipc: Uint8Array): Field[] {
  const [first] = new MessageSplitter().push(ipc);
  if (first === undefined) throw damaged("the Arrow stream is cut off before the end of its schema");
  return openStream(first, {}).fields.map(({ name, type }) => ({ name, type }));
}
