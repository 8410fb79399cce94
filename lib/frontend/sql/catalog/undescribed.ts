// The error by which binding asks for more descriptions. It holds their names as text, since it may cross a thread.
import { FerryError } from "../../../base/error.js";
import { type CatalogTable, fullName } from "../../binder/tables.js";

const OPENING = "the catalog lacks the columns of ";

/** A user sees it only if the tables stay undescribed although they were asked for. */
export const lacksColumns = (names: readonly string[]): FerryError =>
  new FerryError({
    code: "unavailable",
    problem: OPENING + JSON.stringify(names).slice(1, -1),
    remedy: "call again when their source answers",
  });

export function checkDescribed(tables: readonly CatalogTable[]): void {
  const lacked = new Set(tables.filter(({ undescribed }) => undescribed).map(fullName));
  if (lacked.size > 0) throw lacksColumns([...lacked]);
}

export const lackedTables = (error: unknown): string[] =>
  error instanceof FerryError && error.problem.startsWith(OPENING)
    ? JSON.parse(`[${error.problem.slice(OPENING.length)}]`)
    : [];
