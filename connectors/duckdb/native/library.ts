// Loads DuckDB's shared library for calls through koffi. The binding ships it, and does not wrap its Arrow functions.
import { createRequire } from "node:module";
import { join } from "node:path";
import koffi from "koffi";
import { bug, FerryError } from "../../../lib/connector/index.js";

/** An address in native memory. */
export type Pointer = bigint;

/** Where a function leaves a pointer, or finds one to destroy. */
export type Slot = [Pointer | null];

/** koffi runs each call on a stack of its own. DuckDB plans by recursion, and expects that of a thread. */
export const STACK_BYTES: number = 8 * 2 ** 20;

function configureKoffi(): void {
  const current = koffi.config();
  if (Math.min(current.async_stack_size ?? 0, current.sync_stack_size ?? 0) >= STACK_BYTES) return;
  const stacks = { sync_stack_size: STACK_BYTES, async_stack_size: STACK_BYTES };
  try {
    koffi.config({ ...stacks, resident_async_pools: 32, max_async_calls: 4096 });
  } catch (cause) {
    throw new FerryError({
      code: "failed_precondition",
      problem: "the program has loaded a library with koffi, whose stacks are too small for DuckDB",
      remedy: `call koffi.config(${JSON.stringify(stacks)}) before that`,
      cause,
    });
  }
}

/** The binding knows which of its packages fits this platform, and the library lies beside the addon that it loads. */
function libraryPath(): string {
  const require = createRequire(import.meta.url);
  const binding = require.resolve("@duckdb/node-bindings");
  require(binding);
  const addon = require.cache[binding]?.children.find(({ filename }) => filename.endsWith(".node"));
  if (addon === undefined) throw bug("DuckDB's binding has loaded no addon");
  return join(addon.path, `${process.platform === "win32" ? "" : "lib"}duckdb${koffi.extension}`);
}

configureKoffi();
export const LIBRARY_PATH: string = libraryPath();
const library = koffi.load(LIBRARY_PATH);

type CType = Parameters<typeof koffi.sizeof>[0];

export interface NativeFunction<Args extends unknown[], Result> {
  (...args: Args): Result;
  readonly async: (...args: [...Args, (error: unknown, result: Result) => void]) => void;
}

/** `name` is without its prefix `duckdb_`. */
export const declare = <Args extends unknown[], Result = void>(
  name: string,
  result: CType,
  ...parameters: CType[]
): NativeFunction<Args, Result> => library.func(`duckdb_${name}`, result, parameters);

/** The arguments of the calls under way. koffi passes a buffer by its address, and does not keep it from being freed. */
const inFlight = new Set<unknown[]>();

/** Calls a function on a thread of libuv's pool. */
export function offThread<Args extends unknown[], Result>(
  native: NativeFunction<Args, Result>,
  ...args: Args
): Promise<Result> {
  inFlight.add(args);
  return new Promise<Result>((resolve, reject) =>
    native.async(...args, (error, result) => (error ? reject(error) : resolve(result))),
  ).finally(() => inFlight.delete(args));
}

const WINDOW_BYTES = 2 ** 20;
/** A stream moves among about a hundred. V8 counts each new one as memory, so making them again sets off full collections. */
const MAX_WINDOWS = 512;

/**
 * An ArrayBuffer over native memory is costly to make and to collect, and a stream reads dozens of buffers a chunk, at
 * addresses that recur. So they share these, by their first address. Each is twice as long as their distance.
 */
const windows = new Map<number, ArrayBuffer>();

function windowFrom(start: number): ArrayBuffer {
  let found = windows.get(start);
  if (found) return found;
  if (windows.size === MAX_WINDOWS) windows.clear();
  found = koffi.view(BigInt(start), 2 * WINDOW_BYTES);
  windows.set(start, found);
  return found;
}

/** Native memory in place. It must not be touched once that is freed, and nor may the rest of its `buffer`. */
export function memoryAt(pointer: Pointer, bytes: number): Uint8Array {
  const address = Number(pointer);
  if (bytes > WINDOW_BYTES || address < WINDOW_BYTES || !Number.isSafeInteger(address))
    return new Uint8Array(koffi.view(pointer, bytes));
  const offset = address % WINDOW_BYTES;
  return new Uint8Array(windowFrom(address - offset), offset, bytes);
}

/** V8 would count a view of new memory as its own, and collect garbage for it. */
export function copyTo(target: Pointer, bytes: Uint8Array): void {
  if (bytes.length > 0) koffi.encode(target, "uint8_t", bytes, bytes.length);
}

export const setWord = (target: Pointer, word: bigint): void => koffi.encode(target, "uint64_t", word);

/** Reading `buffer` moves a small array out of V8's heap, so the address holds for as long as the array lives. */
export const addressOf = ({ buffer, byteOffset }: ArrayBufferView): Pointer =>
  koffi.address(buffer) + BigInt(byteOffset);

export const pointerAt = (list: Pointer, index: number): Pointer =>
  BigInt(koffi.decode.uint64(list + BigInt(8 * index)));
