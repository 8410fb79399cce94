// In a session, a table in any schema is found by its bare name, as if all schemas were on the search path.
// PostgreSQL would take the first of several. Ferry's schemas have no order, so there that is an error.
import { type CatalogTable, tablesInSchemas, tablesNamed } from "../../binder/tables.js";

/** `tables` must be all that there are. The session's database may stand before a schema. */
export function searchTables(
  parts: readonly string[],
  tables: readonly CatalogTable[],
  database: string | undefined,
): readonly CatalogTable[] {
  const [first = "", ...rest] = parts;
  const direct = tablesNamed(parts.join("."), tables);
  if (direct.length > 0) return direct;
  if (rest.length === 0) return tablesInSchemas(first, tables);
  return rest.length === 2 && first === database ? tablesNamed(rest.join("."), tables) : [];
}
