// SQL is compiled against a description of a table: its types, its columns without NULLs, its files. Over other data
// that SQL could round a value or skip a check in silence, so a statement counts only if its files did not change.
import { createHash } from "node:crypto";
import { definitionOf, FerryError, type SqlTable } from "../../../lib/connector/index.js";
import { errorSummary, isFileError, type NativeError } from "../errors.js";
import { type Dataset, fileVersion, shownPath } from "./datasets.js";
import { unreadable } from "./describe.js";
import { stat } from "./quick-fs.js";

/** A dataset and the tables that were described from it. */
export interface Described {
  readonly dataset: Dataset;
  readonly tables: readonly SqlTable[];
}

/** The table with a snapshot id, which tells this description of it from any other. */
export function withSnapshotId(table: SqlTable, dataset: Dataset): SqlTable {
  if (table.problem) return table;
  const hash = createHash("sha256").update(JSON.stringify([dataset.stamp, table.from, definitionOf(table.columns)]));
  return { ...table, snapshots: [hash.digest("hex").slice(0, 16)] };
}

export const snapshotsOf = (tables: readonly SqlTable[]): string[] => [
  ...new Set(tables.flatMap(({ snapshots = [] }) => snapshots)),
];

export const findSnapshot = <T extends Described>(id: string, among: Iterable<T>): T | undefined =>
  [...among].find(({ tables }) => tables.some(({ snapshots }) => snapshots?.includes(id)));

export const changedError = (dataset: Dataset | undefined): FerryError =>
  new FerryError({
    code: "unavailable",
    problem: `${dataset ? shownPath(dataset.path) : "a table"} changed or vanished while the plan ran`,
    remedy: "try again",
  });

const versionOf = (path: string): Promise<string | undefined> => stat(path).then(fileVersion, () => undefined);

/** Throws if a file is not as it was described. Files that have been added since do no harm. */
export async function confirmFiles(datasets: readonly Dataset[]): Promise<void> {
  const confirm = async (dataset: Dataset): Promise<void> => {
    const listed = dataset.relist && new Map((await dataset.relist()).map(({ path, version }) => [path, version]));
    const files = dataset.files.filter(({ path }) => !dataset.copied?.has(path));
    const versions = await Promise.all(files.map(({ path }) => (listed ? listed.get(path) : versionOf(path))));
    if (files.some(({ version }, i) => version !== versions[i])) throw changedError(dataset);
  };
  await Promise.all(datasets.filter(({ held }) => !held).map(confirm));
}

/** The error for a statement that failed on a damaged file of `read`, or undefined if none is at fault. */
export function damagedFileError(error: NativeError, read: readonly Dataset[]): FerryError | undefined {
  if (read.length === 0 || !isFileError(error)) return undefined;
  const named = read.flatMap((dataset) => dataset.files).find(({ path }) => error.text.includes(path));
  const suspects = (named ? [named] : read).map(({ path }) => shownPath(path));
  return unreadable(`${suspects.join(" or ")} cannot be read: ${errorSummary(error)}`, "repair or replace the file");
}
