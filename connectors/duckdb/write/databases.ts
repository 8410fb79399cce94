import { join } from "node:path";
import { FerryError } from "../../../lib/connector/index.js";
import { type Root, shownPath } from "../catalog/datasets.js";
import { mayWrite } from "../catalog/writable.js";
import { DatabaseFile } from "./database-file.js";
import { refused } from "./errors.js";
import { openSmall } from "./locks.js";

/** DuckDB's lock keeps other processes out of a database, but not another engine of this one. */
const heldHere = new Map<string, DatabaseFile>();

export const heldFile = (path: string): DatabaseFile => heldHere.get(path) as DatabaseFile;

/** As a data path, this stands for an empty database that is deleted when the engine stops. */
export const IN_MEMORY = ":memory:";

/** Makes that database. It lies in the spill folder, so that it may outgrow memory. */
export async function makeScratchDatabase(spill: string): Promise<string> {
  const path = join(spill, "scratch.duckdb");
  (await openSmall(path)).close();
  return path;
}

/** The roots of a writable engine, with their databases taken for writing. */
export async function holdDatabases(given: readonly Root[]): Promise<{ roots: Root[]; release: () => void }> {
  if (given.length === 0) {
    throw new FerryError({
      code: "invalid_argument",
      problem: "--writable has no folder or database in which to keep tables",
      remedy: `name one with --data, or give --data ${IN_MEMORY} for tables that are deleted when the executor stops`,
    });
  }
  const roots: Root[] = [];
  for (const root of given) {
    const held =
      root.format?.isDatabase === true && (await mayWrite(root.path)) && (await mayWrite(join(root.path, "..")));
    roots.push({ ...root, held });
  }
  const paths = roots.filter(({ held }) => held).map(({ path }) => path);
  const taken = paths.find((path) => heldHere.has(path));
  if (taken) throw refused(`${shownPath(taken)} is open for writing already`, "close the executor that has it");
  for (const path of paths) heldHere.set(path, new DatabaseFile(path));
  const release = (): void => {
    for (const path of paths) {
      heldHere.get(path)?.close();
      heldHere.delete(path);
    }
  };
  return { roots, release };
}
