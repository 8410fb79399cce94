// A service's tables as Flight SQL's catalogs, schemas and tables. A source is a catalog.
import { like } from "../../../base/like.js";
import type {
  CommandGetDbSchemas,
  CommandGetPrimaryKeys,
  CommandGetTables,
} from "../../../gen/arrow/flight/protocol/sql/flight_sql_pb.js";
import type { Capabilities, Table } from "../../../gen/ferry/v1/capabilities_pb.js";
import { withFieldNames } from "../../../plan/names.js";
import { keyColumns } from "../../../plan/table.js";
import { parseType } from "../../../plan/type-text.js";
import { NAMES_ONLY, type TableSelection } from "../../../transport/selection.js";
import { driverSchema } from "./result-schema.js";
import type { Row } from "./result-table.js";

export const TABLE_TYPE = "TABLE";

/** Catalog, schema and name. The schema of a table with a name of one part is the empty text. */
const placeOf = ({ sourceId, name }: Table): string[] => [sourceId, name.slice(0, -1).join("."), name.at(-1) ?? ""];

function byPlace(a: readonly string[], b: readonly string[]): number {
  const at = a.findIndex((part, i) => part !== b[i]);
  return at < 0 ? 0 : Buffer.compare(Buffer.from(a[at] ?? ""), Buffer.from(b[at] ?? ""));
}

const distinct = (places: readonly string[][]): string[][] =>
  places.toSorted(byPlace).filter((place, i, all) => i === 0 || byPlace(place, all[i - 1] ?? []) !== 0);

function inSchemas(tables: readonly Table[], command: CommandGetDbSchemas | CommandGetTables): Table[] {
  const isWanted = like(command.dbSchemaFilterPattern);
  const { catalog } = command;
  return tables.filter((table) => (catalog ?? table.sourceId) === table.sourceId && isWanted(placeOf(table)[1] ?? ""));
}

/** The columns that a query can select. */
const arrowSchemaOf = (table: Table): Uint8Array =>
  driverSchema(
    table.columns.flatMap(({ name, type, exactType, fieldNames, onlyNulls }) =>
      exactType || type || onlyNulls
        ? { name, type: withFieldNames(parseType(exactType || type || "string?"), fieldNames) }
        : [],
    ),
    { place: placeOf(table), isWritable: table.writable },
  );

export const catalogRows = (tables: readonly Table[]): Row[] => distinct(tables.map(({ sourceId }) => [sourceId]));

export const schemaRows = (tables: readonly Table[], command: CommandGetDbSchemas): Row[] =>
  distinct(inSchemas(tables, command).map((table) => placeOf(table).slice(0, 2)));

type GetCapabilities = (select: TableSelection) => Promise<Capabilities>;

/** Only the tables that `choose` keeps are described, and only if their columns are needed. */
async function chosenTables(
  capabilities: GetCapabilities,
  choose: (tables: readonly Table[]) => Table[],
  needsColumns: boolean,
): Promise<Table[]> {
  const listed = choose((await capabilities(NAMES_ONLY)).tables);
  const lacksColumns = needsColumns && listed.some(({ undescribed }) => undescribed);
  const names = listed.map(({ sourceId, name }) => ({ name: [sourceId, ...name].join(".") }));
  const tables = lacksColumns ? choose((await capabilities({ tables: names })).tables) : listed;
  return tables.sort((a, b) => byPlace(placeOf(a), placeOf(b)));
}

export async function tableRows(capabilities: GetCapabilities, command: CommandGetTables): Promise<Row[]> {
  if (command.tableTypes.length > 0 && !command.tableTypes.includes(TABLE_TYPE)) return [];
  const isWanted = like(command.tableNameFilterPattern);
  const choose = (all: readonly Table[]): Table[] =>
    inSchemas(all, command).filter(({ name }) => isWanted(name.at(-1) ?? ""));
  const tables = await chosenTables(capabilities, choose, command.includeSchema);
  return tables.map((table) => [...placeOf(table), TABLE_TYPE, command.includeSchema && arrowSchemaOf(table)]);
}

export async function primaryKeyRows(capabilities: GetCapabilities, command: CommandGetPrimaryKeys): Promise<Row[]> {
  const wanted = [command.catalog, command.dbSchema, command.table];
  const choose = (all: readonly Table[]): Table[] =>
    all.filter((table) => placeOf(table).every((part, i) => (wanted[i] ?? part) === part));
  return (await chosenTables(capabilities, choose, true)).flatMap((table) =>
    keyColumns(table.columns).map(({ name }, i) => [...placeOf(table), name, i + 1, null]),
  );
}
