// Shows a call one state of its tables. Its file lists come from one listing, and each statement confirms that the
// files are unchanged. A database that other calls write to needs a transaction, begun while that listing is current.
import type { SqlTable } from "../../lib/connector/index.js";
import type { FileCatalog } from "./catalog/catalog.js";
import type { Served } from "./catalog/describer.js";
import { snapshotsOf } from "./catalog/snapshots.js";
import type { Connection } from "./connection.js";

/** False if the tables, as they are described, are not of one state or cannot be kept in it. */
export async function holdTables(
  connection: Connection,
  catalog: FileCatalog,
  { tables, programs }: { readonly tables: readonly SqlTable[]; readonly programs: number },
): Promise<boolean> {
  if (snapshotsOf(tables.filter(({ isUnsettled }) => isUnsettled)).length > 1) return false;
  const databases = catalog.databases.filter(({ dataset }) => dataset.held);
  const ids = snapshotsOf(tables);
  const inDatabases = ids.filter((id) => catalog.snapshotOf(id)?.dataset.held);
  const isOneStatement = programs === 1 && databases.length === 1 && inDatabases.length === ids.length;
  if (inDatabases.length === 0 || isOneStatement) return true;

  await connection.begin();
  const isCurrent = await catalog.betweenCommits(async () => {
    for (const id of ids) if (!(await catalog.datasetOf(id))?.isCurrent) return false;
    // Outside the lanes, since every commit waits for this.
    await connection.native.run(queryOfEachDatabase(catalog.databases));
    return true;
  });
  if (!isCurrent) await connection.end("ROLLBACK");
  return isCurrent;
}

/** DuckDB takes a database's snapshot when a transaction first names something in it. A view may name any. */
function queryOfEachDatabase(served: readonly Served[]): string {
  const firsts = served.flatMap(({ dataset, tables }) =>
    dataset.held ? (tables.find(({ rows }) => rows !== undefined) ?? []) : [],
  );
  return ["SELECT 1", ...firsts.map(({ from }) => `(SELECT 1 FROM ${from} LIMIT 0)`)].join(" UNION ALL ");
}
