import { Message } from "apache-arrow/fb/message";
import { MessageHeader } from "apache-arrow/fb/message-header";
import { RecordBatch } from "apache-arrow/fb/record-batch";
import { ByteBuffer } from "flatbuffers";
import { unpinned } from "../base/reservation.js";
import { dataView } from "./column.js";
import { batchTooLarge, damaged } from "./errors.js";

/** One message of an IPC stream, in the two parts that Arrow Flight carries. */
export interface IpcMessage {
  /** The `Message` flatbuffer, without the marker and length before it. */
  readonly metadata: Uint8Array;
  readonly body: Uint8Array;
}

/** The most memory that one batch may take, as sent and again as decoded. */
export const DEFAULT_MAX_BATCH_BYTES = 2 ** 30;

const MAX_METADATA_BYTES = 64 * 2 ** 20;
const PREFIX_BYTES = 8;
const CONTINUATION = -1;

export const padded = (bytes: number): number => Math.ceil(bytes / 8) * 8;

export const endOfStream = (): Uint8Array => Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 0);

const allocated = new WeakSet<ArrayBufferLike>();

/** Whether the bytes are in a buffer from `allocateMessage`, which is not reused before it has been sent. */
export const isFilledOnce = ({ buffer }: Uint8Array): boolean => allocated.has(buffer);

/** Gives zeroed memory. */
export type Allocate = (bytes: number) => Uint8Array;

/** A zeroed message with its prefix and metadata in place, and the part of it that is left for the body. */
export function allocateMessage(
  metadata: Uint8Array,
  bodyBytes: number,
  allocate: Allocate = (bytes) => new Uint8Array(bytes),
): { ipc: Uint8Array; body: Uint8Array } {
  const bodyStart = PREFIX_BYTES + padded(metadata.length);
  const ipc = allocate(bodyStart + bodyBytes);
  dataView(ipc).setInt32(0, CONTINUATION, true);
  dataView(ipc).setInt32(4, padded(metadata.length), true);
  ipc.set(metadata, PREFIX_BYTES);
  allocated.add(ipc.buffer);
  return { ipc, body: ipc.subarray(bodyStart) };
}

/** The inverse of `MessageSplitter`: a message as it stands in a stream. */
export function frameMessage({ metadata, body }: IpcMessage): Uint8Array {
  const declared = bodyLength(metadata);
  // Flight peers may leave out the last buffer's padding.
  if (body.length > declared || padded(body.length) < declared) {
    throw damaged(`an Arrow message declares a body of ${declared} bytes and has ${body.length}`);
  }
  const message = allocateMessage(metadata, declared);
  message.body.set(body);
  return message.ipc;
}

/** The flatbuffers library reads zeros past the end of its bytes, which would hide damage. */
export class CheckedBuffer extends ByteBuffer {
  override readUint8(offset: number): number {
    return super.readUint8(this.#inside(offset, 1));
  }

  override readUint16(offset: number): number {
    return super.readUint16(this.#inside(offset, 2));
  }

  override readInt32(offset: number): number {
    return super.readInt32(this.#inside(offset, 4));
  }

  override __string(offset: number): string {
    const start = offset + this.readInt32(offset);
    const length = this.readUint32(start);
    this.#inside(start + 4, length);
    const bytes = this.bytes();
    return Buffer.from(bytes.buffer, bytes.byteOffset + start + 4, length).toString();
  }

  #inside(offset: number, bytes: number): number {
    if (!(offset >= 0 && offset + bytes <= this.capacity())) throw damaged("the Arrow metadata is damaged");
    return offset;
  }
}

export const parseMetadata = (metadata: Uint8Array): Message => Message.getRootAsMessage(new CheckedBuffer(metadata));

function bodyLength(metadata: Uint8Array): number {
  const length = Number(parseMetadata(metadata).bodyLength());
  if (length < 0) throw damaged("an Arrow message declares a negative length");
  return length;
}

/** The memory overhead of one Uint8Array object. */
const PIECE_OVERHEAD_BYTES = 128;

export interface SplitOptions {
  readonly maxBatchBytes?: number | undefined;
  /** Discards the bodies as they arrive, so every message has an empty one. */
  readonly skipsBodies?: boolean | undefined;
}

/** Cuts an IPC stream into messages as its pieces arrive, without decoding bodies. */
export class MessageSplitter {
  readonly #maxBodyBytes: number;
  readonly #skipsBodies: boolean;
  #pieces: Uint8Array[] = [];
  #held = 0;
  #awaited: "prefix" | "metadata" | "body" | "nothing" = "prefix";
  #needed = PREFIX_BYTES;
  #metadata: Uint8Array = new Uint8Array();

  constructor(options: SplitOptions = {}) {
    this.#skipsBodies = options.skipsBodies ?? false;
    this.#maxBodyBytes = options.maxBatchBytes ?? DEFAULT_MAX_BATCH_BYTES;
  }

  /** Whether the end marker has come. */
  get ended(): boolean {
    return this.#awaited === "nothing";
  }

  get hasBegunBody(): boolean {
    return this.#awaited === "body" && this.#held > 0;
  }

  /** The peak memory of the unfinished message: its pieces and their joined copy. */
  get pendingBytes(): number {
    return this.#metadata.length + 2 * this.#held + this.#pieces.length * PIECE_OVERHEAD_BYTES;
  }

  /** The messages that this piece completes. They may share its memory, so it must not change afterwards. */
  push(piece: Uint8Array): IpcMessage[] {
    return [...this.split(piece)];
  }

  /** The same, one at a time. Take them all before the next piece. */
  *split(piece: Uint8Array): Generator<IpcMessage, void> {
    if (piece.length > 0) this.#pieces.push(new Uint8Array(piece.buffer, piece.byteOffset, piece.length));
    this.#held += piece.length;
    for (this.#skipBody(); this.#held >= this.#needed; this.#skipBody()) {
      const part = this.#take(this.#needed);
      if (this.#awaited === "nothing") throw damaged("bytes follow the end of the Arrow stream");
      if (this.#awaited === "prefix") this.#readPrefix(part);
      else if (this.#awaited === "metadata") this.#readMetadata(part);
      else {
        const message = { metadata: this.#metadata, body: part };
        this.#metadata = new Uint8Array();
        this.#awaited = "prefix";
        this.#needed = PREFIX_BYTES;
        yield message;
      }
    }
    const rest = piece.length > 0 ? this.#pieces.pop() : undefined;
    if (rest) this.#pieces.push(unpinned(rest));
    this.#metadata = unpinned(this.#metadata);
  }

  #skipBody(): void {
    if (!this.#skipsBodies || this.#awaited !== "body") return;
    const length = Math.min(this.#held, this.#needed);
    this.#take(length);
    this.#needed -= length;
  }

  /** Checks that the stream did not stop inside a message. The format makes the end marker optional. */
  finish(): void {
    if (this.ended || (this.#awaited === "prefix" && this.#held === 0)) return;
    throw damaged(`the Arrow stream is cut off: its last message lacks at least ${this.#needed - this.#held} bytes`);
  }

  #readPrefix(prefix: Uint8Array): void {
    if (dataView(prefix).getInt32(0, true) !== CONTINUATION) {
      const isFile = Buffer.from(prefix).toString("latin1").startsWith("ARROW1");
      throw damaged(
        isFile
          ? "the bytes are in Arrow's file format, where its stream format is needed"
          : "the bytes are not an Arrow IPC stream: a message does not start with FF FF FF FF",
      );
    }
    const length = dataView(prefix).getUint32(4, true);
    if (length > MAX_METADATA_BYTES) throw damaged(`an Arrow message declares ${length} bytes of metadata`);
    this.#awaited = length === 0 ? "nothing" : "metadata";
    // After the end marker, even one more byte is an error.
    this.#needed = length === 0 ? 1 : length;
  }

  #readMetadata(metadata: Uint8Array): void {
    const length = bodyLength(metadata);
    if (length > this.#maxBodyBytes) throw batchTooLarge(this.#maxBodyBytes);
    this.#metadata = metadata;
    this.#awaited = "body";
    this.#needed = length;
  }

  /** Copies only what spans pieces. */
  #take(length: number): Uint8Array {
    this.#held -= length;
    const first = this.#pieces[0] ?? new Uint8Array();
    const whole = first.length >= length;
    const part = whole ? first.subarray(0, length) : new Uint8Array(length);
    let used = 0;
    for (let filled = 0; filled < length; ) {
      const piece = this.#pieces[used] ?? first;
      const count = Math.min(piece.length, length - filled);
      if (!whole) part.set(piece.subarray(0, count), filled);
      filled += count;
      if (count === piece.length) used++;
      else this.#pieces[used] = piece.subarray(count);
    }
    this.#pieces.splice(0, used);
    return part;
  }
}

/** The rows of a record batch, and 0 for any other message. */
export const rowCount = (message: Message): number =>
  message.headerType() === MessageHeader.RecordBatch ? Number(message.header(new RecordBatch())?.length() ?? 0) : 0;
