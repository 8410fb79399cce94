// The files of a saved residual: the plan, a note on it, and an Arrow stream for each fragment, which --data serves by
// its name.
import { bug, quoted } from "../base/error.js";
import type { Header } from "../gen/ferry/v1/executor_pb.js";

// Neither name has a table file's extension, so --data does not read them as tables.
export const PLAN_FILE = "residual.substrait";
export const NOTE_FILE = "residual.info";

/** The names come from a server, and must not lead out of the folder. */
export function fragmentFile(name: string): string {
  if (!/^\w[\w:-]*$/.test(name)) throw bug(`the fragment name ${quoted(name)} cannot name a file`);
  return `${name}.arrows`;
}

export function residualNote({ residual, reasons }: Header): string {
  const plainReasons = reasons.map(({ path, code, message }) => ({ path, code, message }));
  return `${JSON.stringify({ wireProfile: residual?.wireProfile, reasons: plainReasons }, undefined, 2)}\n`;
}
