import { readFileSync } from "node:fs";
import { FerryError, quoted } from "./error.js";
import { savedEncoding } from "./saved-encoding.js";

/** Bytes that are not valid in their encoding are refused, since a guess could change a literal. */
export function decodeSavedText(bytes: Uint8Array, what: string): string {
  const encoding = savedEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    const problem = `${what} is not valid ${encoding.toUpperCase()}`;
    throw new FerryError({ code: "invalid_argument", problem, remedy: "save it as UTF-8", cause });
  }
}

/** Synchronous, since the engine may occupy every thread that an asynchronous read would need. */
export function readSavedText(file: string, role: string): string {
  // A key that was given in place of its path must not reach the log.
  const what = `the ${role} ${/\n|-----/.test(file) ? "is given as text, and such a file" : quoted(file)}`;
  try {
    return decodeSavedText(readFileSync(file), what);
  } catch (error) {
    if (error instanceof FerryError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "does not exist" : code === "EISDIR" ? "is a folder" : `cannot be read (${code})`;
    const problem = `${what} ${cause}`;
    throw new FerryError({ code: "invalid_argument", problem, remedy: "give the path of a readable file" });
  }
}
