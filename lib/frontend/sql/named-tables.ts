// Binds a statement against the tables that it names. Only a statement that fails so has more of them fetched.

import { loadModule } from "libpg-query";
import { FerryError } from "../../base/error.js";
import { ALWAYS, constantsOf, mapConstants, mapTests } from "../../planner/skipping/predicate.js";
import type { RowFilter } from "../../planner/skipping/row-filter.js";
import { eachOnce, withoutFilters } from "../../planner/support/wanted-tables.js";
import { missingTableIn } from "../../transport/absent.js";
import { NO_TABLES, type TableSelection } from "../../transport/selection.js";
import type { PlanningTask } from "../../workers/planning.js";
import { type CatalogTable, fullName } from "../binder/tables.js";
import { type Scalar, scalarText } from "../binder/values.js";
import { lackedTables, lacksColumns } from "./catalog/undescribed.js";
import { type SqlFilter, type SqlNeeds, sqlNeeds } from "./table-needs.js";

export async function needsOf(sql: string): Promise<SqlNeeds> {
  await loadModule();
  return sqlNeeds(sql);
}

/** The same as a server's planning task. The parser's module must be loaded. */
export const NEEDS: PlanningTask<string, SqlNeeds> = {
  module: "lib/frontend/sql/planning-in-worker.js",
  run: sqlNeeds,
  reuse: {
    circumstances: () => ({ shared: [], values: "needs" }),
    bytesOf: (needs) => 4 * JSON.stringify(needs).length,
    renew: (needs) => needs,
  },
};

function withValues(filter: SqlFilter, parameters: readonly Scalar[]): RowFilter {
  const textOf = (constant: string | number): string | null =>
    typeof constant === "string" ? constant : scalarText(parameters[constant] ?? null);
  return mapTests(filter, (test): RowFilter => {
    const isKnown = constantsOf(test).every((constant) => textOf(constant) !== null);
    return isKnown ? mapConstants(test, (constant) => textOf(constant) ?? "") : ALWAYS;
  });
}

const UNDESCRIBED = "it has not been described";

interface SqlSelection extends TableSelection {
  /** The tables that the catalog has listed, and whose columns it needs. */
  readonly lacked?: readonly string[];
}

/** The tables as the binder takes them. One that has only a name serves for hints, and cannot be read. */
export function bindable<Table extends CatalogTable>(
  tables: readonly Table[],
  select: SqlSelection = NO_TABLES,
): Table[] {
  // A negotiator leaves out a selected table whose source does not answer.
  const given = new Set(select.lacked && tables.map(fullName));
  const lost = select.lacked?.find((name) => !given.has(name));
  if (lost !== undefined) throw lacksColumns([lost]);
  return tables.map((table) => (table.undescribed ? { ...table, problem: UNDESCRIBED } : table));
}

function withLacked(select: SqlSelection, lacked: readonly string[]): SqlSelection {
  const asked = new Set(select.lacked);
  const more = lacked.filter((name) => !asked.has(name));
  if (more.length === 0) throw lacksColumns(lacked.slice(0, 1));
  return { ...select, tables: [...select.tables, ...more.map((name) => ({ name }))], lacked: [...asked, ...more] };
}

/** `bind` fetches the selected tables, or all without a selection, and binds the statement against them. */
export async function withNamedTables<T>(
  { tables: named, namesUserType, readsCatalog }: SqlNeeds,
  parameters: readonly Scalar[] | undefined,
  bind: (select: TableSelection | undefined) => Promise<T>,
): Promise<T> {
  const uses = named.flatMap(({ name, where: filter }) => {
    const where = withValues(filter, parameters ?? []);
    return [...new Set([name, name.replace(/^public\./, "")])].map((spelling) => ({ name: spelling, where }));
  });
  const widen = (select: TableSelection, error: unknown): TableSelection | undefined => {
    const lacked = lackedTables(error);
    if (lacked.length > 0) return withLacked(select, lacked);
    if (!(error instanceof FerryError) || !/^(invalid_argument|failed_precondition|unimplemented)$/.test(error.code))
      throw error;
    const tables = withoutFilters(select.tables);
    if (missingTableIn(error) && !select.listsOthers) return { tables, listsOthers: true };
    // A column may be new in a partition that was left unchecked.
    if (select.tables.some(({ where }) => where)) return { ...select, tables };
    if (error.problem.includes(UNDESCRIBED) || (namesUserType && !missingTableIn(error))) return undefined;
    throw error;
  };
  for (
    let select: TableSelection | undefined = { tables: eachOnce(uses), ...(readsCatalog && { listsOthers: true }) };
    select;
  ) {
    try {
      return await bind(select);
    } catch (error) {
      select = widen(select, error);
    }
  }
  return bind(undefined);
}
