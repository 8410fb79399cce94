// A residual as a folder.
import { rmSync } from "node:fs";
import { appendFile, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { bug, quoted } from "../lib/base/error.js";
import { decodeSavedText } from "../lib/base/saved-text.js";
import { fragmentFile, NOTE_FILE, PLAN_FILE, residualNote } from "../lib/client/residual-files.js";
import type { Header, Summary } from "../lib/gen/ferry/v1/executor_pb.js";
import type { ExecuteEvent } from "../lib/transport/service.js";
import { systemCause, UsageError } from "./failure.js";
import { writeFailure } from "./output.js";

/** Call this before running. An existing file would be overwritten, or mistaken for a fragment. */
export async function checkResidualFolder(folder: string): Promise<void> {
  const problem = await readdir(folder).then(
    (names) => names.length > 0 && "it is not empty",
    (error: NodeJS.ErrnoException) => (error.code !== "ENOENT" || folder === "") && systemCause(error),
  );
  if (problem) throw new UsageError(`cannot save to ${quoted(folder)}: ${problem}`, "name a new or empty folder");
}

/** Writes everything or nothing. The plan is written last, so even a killed process leaves no plan without its rows. */
export async function saveResidual(
  folder: string,
  header: Header,
  events: AsyncIterable<ExecuteEvent>,
): Promise<Summary> {
  const fileOf = (fragment: string): string => join(folder, fragmentFile(fragment));
  const fragmentFiles = header.fragments.map(({ name }) => fileOf(name));
  const note = join(folder, NOTE_FILE);
  const plan = join(folder, PLAN_FILE);
  const fail = (error: unknown): never => {
    throw writeFailure(quoted(folder), error);
  };
  const made = await mkdir(folder, { recursive: true }).catch(fail);
  const undo = (): void => {
    const files = [plan, note, ...fragmentFiles];
    for (const path of made ? [made] : files) rmSync(path, { recursive: true, force: true });
  };
  process.once("exit", undo);
  for await (const event of events) {
    if (event.case === "batch") await appendFile(fileOf(event.value.fragment), event.value.arrowIpc).catch(fail);
    if (event.case !== "summary") continue;
    await writeFile(note, residualNote(header)).catch(fail);
    await writeFile(plan, header.residual?.encoding.value ?? "").catch(fail);
    process.off("exit", undo);
    return event.value;
  }
  throw bug("a checked stream had no summary");
}

/** The wire profile that was saved beside a residual, since not every plan states its own. */
export async function savedProfile(planFile: string): Promise<string | undefined> {
  if (basename(planFile) !== PLAN_FILE) return undefined;
  const note = join(dirname(planFile), NOTE_FILE);
  try {
    const { wireProfile } = JSON.parse(decodeSavedText(await readFile(note), quoted(note)));
    if (typeof wireProfile === "string") return wireProfile;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
  }
  throw new UsageError(`${quoted(note)} does not give the plan's wire profile`, "restore the file, or give --from");
}
