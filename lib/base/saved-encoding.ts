import { createRequire } from "node:module";

/** UTF-8, or UTF-16 if a byte order mark at the start of the text says so. */
export function savedEncoding(start: Uint8Array): string {
  // Loaded only here, since most commands read no text file and it takes 20 ms.
  const { getBOMEncoding }: typeof import("@exodus/bytes/encoding-lite.js") = createRequire(import.meta.url)(
    "@exodus/bytes/encoding-lite.js",
  );
  return getBOMEncoding(start) ?? "utf-8";
}
