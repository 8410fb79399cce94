// In place of lib/arrow/unpack.ts. A page has no other callers to make way for.
import { decompressBuffer } from "../../lib/arrow/compression.js";
import type * as node from "../../lib/arrow/unpack.js";

export const unpackBuffer: typeof node.unpackBuffer = async ({ codec, bytes }, budget) =>
  decompressBuffer(codec, bytes, budget);
