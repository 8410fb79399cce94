// The tables in an executor's capabilities.
import { tableMessage } from "../../lib/capabilities/message.js";
import type { TableHandle, TableName } from "../../lib/connector/connector.js";
import type { Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import { dotted } from "../../lib/planner/support/site.js";
import { namesAtSource } from "../../lib/planner/support/table-names.js";
import { Access } from "../../lib/transport/grants.js";
import type { CapabilitiesOptions } from "../../lib/transport/service.js";
import type { ExecutorParts } from "./call.js";
import { grantedAmong, grantedTables } from "./granted.js";

/** The tables that the caller may see, or the selected ones. */
export async function listTables(parts: ExecutorParts, { caller, select }: CapabilitiesOptions): Promise<Table[]> {
  const { source, sourceId } = parts;
  const access = new Access(caller, sourceId);
  const messageOf = (table: TableHandle): Table => ({
    ...tableMessage(table, sourceId),
    format: table.format ?? parts.connectorName,
    writable: table.writable === true && access.mayChange(table.name),
    madeFrom: [...(table.madeFrom ?? [])],
  });
  const wanted = namesAtSource(select?.tables ?? [], sourceId);
  if (source.lookup === undefined || select === undefined) {
    const all = grantedTables(parts, await source.tables(), caller);
    if (select === undefined || select.listsOthers) return all.map(messageOf);
    const names = new Set(wanted.map(({ name }) => name.toLowerCase()));
    return all.filter(({ name }) => names.has(dotted(name).toLowerCase())).map(messageOf);
  }
  await source.lookup.reach?.();
  const found =
    wanted.length > 0 ? await grantedAmong(parts, await source.lookup.find(wanted, { access }), caller) : [];
  const described = found.map(messageOf);
  if (!select.listsOthers) return described;
  const asked = new Set(wanted.map(({ name }) => name.toLowerCase()));
  const others = grantedTables(parts, await source.lookup.names("listing"), caller).filter(
    ({ name }) => !asked.has(dotted(name).toLowerCase()),
  );
  const outline = ({ name, madeFrom, hasPrimaryKey = false, mayHaveEnum = false }: TableName): Table => ({
    ...messageOf({ name, madeFrom, columns: [] }),
    format: "",
    undescribed: true,
    hasPrimaryKey,
    mayHaveEnum,
  });
  return [...described, ...others.map(outline)];
}
