// A catalog may be large, so its tables are first only named, and described when they come into view.
import { useCallback } from "preact/hooks";
import type { Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import type { Api } from "../api.js";
import { type Loaded, useLoad } from "../ui/use-load.js";

export type TableName = Pick<Table, "sourceId" | "name">;

export const dotted = ({ name }: TableName): string => name.join(".");

export const keyOf = ({ sourceId, name }: TableName): string => JSON.stringify([sourceId, ...name]);

async function listTables(api: Api, signal: AbortSignal): Promise<Table[]> {
  const { capabilities } = await api.executor.getCapabilities({ select: { listsOthers: true } }, { signal });
  return (capabilities?.tables ?? []).toSorted(
    (a, b) => dotted(a).localeCompare(dotted(b)) || a.sourceId.localeCompare(b.sourceId),
  );
}

/** They are listed again whenever `version` changes. */
export const useTables = (api: Api, version: string): Loaded<Table[]> =>
  useLoad(useCallback((signal) => listTables(api, signal), [api, version]));

/** By `keyOf`. */
export async function describeTables(
  api: Api,
  wanted: readonly TableName[],
  signal: AbortSignal,
): Promise<Map<string, Table>> {
  if (wanted.length === 0) return new Map();
  const tables = wanted.map((table) => ({ name: dotted(table) }));
  const { capabilities } = await api.executor.getCapabilities({ select: { tables } }, { signal });
  return new Map(capabilities?.tables.map((table) => [keyOf(table), table]));
}

export function useDescription(api: Api, table: TableName): Loaded<{ readonly found: Table | undefined }> {
  const key = keyOf(table);
  return useLoad(
    useCallback(async (signal) => ({ found: (await describeTables(api, [table], signal)).get(key) }), [api, key]),
  );
}

const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** With its source, since another may have a table of the same name. */
export const sampleQuery = ({ sourceId, name }: TableName): string =>
  `SELECT *\nFROM ${[sourceId, ...name].map(identifier).join(".")}\nLIMIT 100`;
