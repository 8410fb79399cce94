import { realpath } from "node:fs/promises";
import { basename, parse, resolve } from "node:path";
import { FerryError } from "../../../lib/connector/index.js";
import { declareWith } from "../declared/declaration.js";
import { errorCode, type Root, shownPath } from "./datasets.js";
import { readdir, stat } from "./quick-fs.js";
import { formatOfServedFile, readHeader } from "./recognize.js";

/** Checks the paths that the user serves, and finds the format of each that is a file. */
export async function findRoots(paths: readonly string[]): Promise<Root[]> {
  const roots = new Map<string, Root>();
  for (const given of paths) {
    const refuse = (problem: string, { cause, cure = "" }: { cause?: unknown; cure?: string }): FerryError =>
      new FerryError({
        code: "invalid_argument",
        problem: `the data path ${shownPath(given)} ${problem}`,
        remedy: `name a folder, a DuckDB database, or a .parquet, .csv, .tsv, .jsonl or .arrow file${cure}`,
        cause,
      });
    const root = await inspectRoot(resolve(given)).catch((cause) => {
      throw refuse(errorCode(cause) === "ENOENT" ? "does not exist" : `cannot be read (${errorCode(cause)})`, {
        cause,
      });
    });
    if (!root.isFolder && root.format === undefined) {
      const table = { name: parse(given).name.replaceAll(".", "_"), path: root.given };
      const cure = `; if it is CSV, leave it out there and ${declareWith(table, { format: "csv" })}`;
      throw refuse("is of no kind that Ferry reads", { cure });
    }
    roots.set(root.path, root);
  }
  return [...roots.values()];
}

/** Fails if all the paths are gone, as with a lost mount. While one is there, its tables are to be served. */
export async function checkRoots(roots: readonly Root[]): Promise<void> {
  const failures = await Promise.all(roots.map(({ given }) => stat(given).then(() => undefined, errorCode)));
  if (roots.length === 0 || failures.includes(undefined)) return;
  const problem = `${roots.length > 1 ? "each of its data paths" : "its data path"} cannot be read (${failures[0]})`;
  throw new FerryError({ code: "unavailable", problem, remedy: "restore or mount the data" });
}

export async function inspectRoot(given: string): Promise<Root> {
  const [path, label] = [await realpath(given), basename(given)];
  const stats = await stat(path);
  // Fail now, since later listings treat a folder that cannot be listed as empty.
  if (stats.isDirectory()) await readdir(path);
  if (!stats.isFile()) return { path, given, isFolder: stats.isDirectory(), format: undefined };
  return { path, given, isFolder: false, format: formatOfServedFile(label, await readHeader(path)) };
}
