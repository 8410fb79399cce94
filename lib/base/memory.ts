// How the memory of the process is shared out. docs/limits.md has the figures.
import { totalmem } from "node:os";
import { getHeapStatistics } from "node:v8";

const MIB = 2 ** 20;

export interface MemoryShares {
  /** The largest message that is read. */
  readonly message: number;
  /** What one call's request and unread Arrow may take. */
  readonly call: number;
  /** The pool for the first few megabytes of every call. */
  readonly ordinaryCalls: number;
  /** The pool for what calls need beyond that. One call at a time may exceed it. */
  readonly largeCalls: number;
  /** The heap of a worker that plans. */
  readonly planning: number;
  /** For buffered rows that an engine's own limit does not count, and for the values that it computes at once. */
  readonly rows: number;
}

/** `heapBytes` is the limit of V8's heap, where a message's text lies once it is decoded. */
export function memoryShares(processBytes: number, heapBytes: number): MemoryShares {
  const share = (divisor: number, least: number, most: number): number =>
    MIB * Math.max(least, Math.min(most, Math.floor(processBytes / divisor / MIB)));
  const textBytes = MIB * Math.floor(heapBytes / 5 / MIB);
  return {
    message: Math.min(share(16, 8, 128), textBytes),
    call: share(8, 16, 3072),
    ordinaryCalls: share(16, 32, 1024),
    largeCalls: Math.min(share(256, 16, 1024), textBytes),
    planning: Math.min(share(4, 64, 4096), heapBytes),
    rows: share(32, 8, 64),
  };
}

/** Without a container, Node gives 0 or a huge number. */
const processBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

export const MEMORY: MemoryShares = memoryShares(processBytes, getHeapStatistics().heap_size_limit);

/** Whether the process can take this much more, and stay well within its limit. For memory that no share counts. */
export const hasRoomFor = (bytes: number): boolean =>
  bytes < MIB || process.memoryUsage.rss() + bytes < 0.8 * processBytes;

/** Tracks one call's memory against the server's pools. All of it is released when the call ends. */
export interface CallMemory {
  /** Aborted when the call fails. */
  readonly signal: AbortSignal;
  /** The most that the call may hold. */
  readonly limit: number;
  /** Resolves when the bytes may be allocated. Rejects if the call would pass its limit, or has waited too long. */
  take(bytes: number): Promise<void>;
  giveBack(bytes: number): void;
}
