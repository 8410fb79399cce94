// In place of lib/base/saved-encoding.ts, which loads its library with `require`.
import { getBOMEncoding } from "@exodus/bytes/encoding-browser.js";

export const savedEncoding = (start: Uint8Array): string => getBOMEncoding(start) ?? "utf-8";
