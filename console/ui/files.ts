import { sized } from "../../lib/base/display.js";
import { FerryError, quoted } from "../../lib/base/error.js";

const refuse = (problem: string, remedy: string): FerryError =>
  new FerryError({ code: "invalid_argument", problem, remedy });

/** Refuses before reading, since what was dropped by mistake may be huge. */
export async function bytesOf(file: File, limit: number, remedy: string): Promise<Uint8Array> {
  const name = quoted(file.name);
  if (file.size > limit) throw refuse(`${name} has ${sized(file.size)}, and the limit is ${sized(limit)}`, remedy);
  const bytes = await file.arrayBuffer().catch(() => {
    throw refuse(`${name} cannot be read`, "choose a file, not a folder");
  });
  if (bytes.byteLength === 0) throw refuse(`${name} is empty`, "choose another file");
  return new Uint8Array(bytes);
}
