// A large result is thousands of messages of one size. New memory for each would cost full collections and page faults.

const SPARE_BYTES = 2 ** 20 + 2 ** 16;
const MAX_SPARES = 8;

const lent = new WeakSet<ArrayBufferLike>();
/** Undefined while reuse is off. */
let spares: ArrayBufferLike[] | undefined;

/** Only for a process in which nothing stands between an executor and its port, since that could keep the messages. */
export function reuseSentMemory(): void {
  spares ??= [];
}

/** Zeroed memory for one message, which its maker must not read again. */
export function lendMemory(bytes: number): Uint8Array {
  if (spares === undefined || bytes < SPARE_BYTES / 2 || bytes > SPARE_BYTES) return new Uint8Array(bytes);
  const spare = spares.pop();
  const memory = new Uint8Array(spare ?? new ArrayBuffer(SPARE_BYTES), 0, bytes);
  lent.add(memory.buffer);
  return spare ? memory.fill(0) : memory;
}

/** For a message whose last byte the system has taken. Does nothing unless its memory was lent. */
export function returnMemory({ buffer }: Uint8Array): void {
  if (lent.delete(buffer) && spares && spares.length < MAX_SPARES) spares.push(buffer);
}
