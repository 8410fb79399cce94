import { toJson } from "@bufbuild/protobuf";
import { FerryError, quoted } from "../../lib/base/error.js";
import { type Table, type Column as TableColumn, TableSchema } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import { matchName, nearestName } from "../../lib/plan/names.js";
import type { Operating } from "../../lib/transport/operating.js";
import { NAMES_ONLY, type TableSelection } from "../../lib/transport/selection.js";
import type { CallOptions } from "../../lib/transport/service.js";
import { UsageError } from "../failure.js";
import { catchInterrupts } from "../interrupt.js";
import { numberFlag, type TargetFlags } from "../options.js";
import { standardOutput } from "../output.js";
import { catalogOf, embeddedConfig, hasOwnTables, type Target, withTarget } from "../target.js";
import { counted, grouped, note, printableLines, sized } from "../terminal.js";
import { type Column, columnLines } from "./columns.js";
import { jsonOf } from "./replicas.js";

export type TablesFlags = TargetFlags & { readonly format: "table" | "json" };

const { paint } = standardOutput;

const dotted = ({ name }: Table): string => name.join(".");
const fullName = (table: Table): string => `${table.sourceId}.${dotted(table)}`;
const problemOf = ({ problem, remedy }: Pick<Table, "problem" | "remedy">): string =>
  [problem, remedy].filter(Boolean).join("; ");

const TABLE_COLUMNS: readonly Column<Table>[] = [
  { title: "table", cell: dotted, style: ({ problem }) => (problem ? "red" : undefined) },
  { title: "source", cell: ({ sourceId }) => sourceId },
  { title: "format", cell: ({ format }) => format },
  { title: "rows", cell: ({ rows }) => (rows === undefined ? "" : grouped(rows)), alignsRight: true },
  { title: "size", cell: ({ bytes }) => (bytes === undefined ? "" : sized(Number(bytes))), alignsRight: true },
  { title: "writable", cell: ({ writable }) => (writable ? "yes" : "") },
];

const COLUMN_COLUMNS: readonly Column<TableColumn>[] = [
  { title: "column", cell: ({ name }) => name },
  { title: "type", cell: ({ type, exactType }) => type || exactType || "(none)" },
  { title: "at the source", cell: ({ nativeType }) => nativeType },
  { title: "key", cell: ({ keyPosition }) => (keyPosition > 0 ? "primary" : "") },
];

/** Why each source is down, by id. A server of an earlier release does not say. */
async function outagesAt(target: Target & Partial<Operating>, call: CallOptions): Promise<Map<string, string>> {
  const status = await target.getStatus?.(call).catch((error: FerryError) => {
    if (error.code !== "unimplemented") throw error;
  });
  const down = status?.sources.filter(({ healthy }) => !healthy) ?? [];
  return new Map(down.map(({ id, replicas }) => [id, replicas[0]?.problem ?? ""]));
}

/** The selected tables, or all. Those of a source that is down have that as their problem. */
async function tablesAt(
  target: Target,
  call: CallOptions,
  select?: TableSelection,
): Promise<{ tables: Table[]; absent: string[] }> {
  const { tables, absent } = await catalogOf(target, { ...call, select });
  const outages = await outagesAt(target, call);
  // A negotiator leaves out the tables that it could not have described, but it knows their names.
  const named = absent.length > 0 ? (await catalogOf(target, { ...call, select: NAMES_ONLY })).tables : [];
  const described = new Set(tables.map(fullName));
  const all = [...tables, ...named.filter((table) => !described.has(fullName(table)))].map((table) => {
    const outage =
      outages.get(table.sourceId) ?? (table.undescribed && !select ? "it did not answer in time" : undefined);
    if (outage === undefined) return table;
    return { ...table, problem: `its source is down: ${outage}`, remedy: "see ferry status" };
  });
  const order = new Intl.Collator("en").compare;
  return { tables: all.sort((a, b) => order(a.sourceId, b.sourceId) || order(dotted(a), dotted(b))), absent };
}

async function list(target: Target, call: CallOptions, format: TablesFlags["format"]): Promise<string[]> {
  const { tables, absent } = await tablesAt(target, call);
  if (absent.length > 0) note(`note: tables may be missing, since there is no answer from ${absent.join(", ")}`);
  if (format === "json") return [jsonOfTables(tables, absent)];
  const unreadable = tables.filter(({ problem }) => problem).length;
  const count =
    counted(tables.length, "table") + (unreadable > 0 ? `, of which ${grouped(unreadable)} cannot be read` : "");
  return [...tableLines(tables), paint("dim", `(${count})`)];
}

function jsonOfTables(tables: Table[], absent: string[]): string {
  const listed = tables.map((table) => toJson(TableSchema, table, { alwaysEmitImplicit: true }));
  return printableLines(JSON.stringify({ tables: listed, absent }, undefined, 2));
}

const tableLines = (tables: readonly Table[]): string[] =>
  columnLines(tables, TABLE_COLUMNS, { paint, notesOf: (table) => [problemOf(table)] });

async function findTable(target: Target, call: CallOptions, name: string): Promise<Table> {
  const spellings = (table: Table): string[] => [dotted(table), fullName(table)];
  const { tables, absent } = await tablesAt(target, call, { tables: [{ name }], listsOthers: true });
  const [table, ...rivals] = matchName(name, tables, spellings);
  if (table && rivals.length === 0) return table;
  if (table) {
    const remedy = `name it as ${[table, ...rivals].map((one) => quoted(fullName(one))).join(" or ")}`;
    throw new FerryError({ code: "failed_precondition", problem: `${quoted(name)} fits several tables`, remedy });
  }
  const nearest = nearestName(name, tables.map(dotted));
  const hints = [
    nearest && `the nearest is ${quoted(nearest)}`,
    absent.length > 0 && `there is no answer from ${absent.join(", ")}`,
  ];
  const problem = [`there is no table ${quoted(name)}`, ...hints].filter(Boolean).join("; ");
  throw new FerryError({ code: "failed_precondition", problem, remedy: "list them with ferry tables" });
}

function columnsOf(table: Table, format: TablesFlags["format"]): string[] {
  if (format === "json") return [jsonOf(TableSchema, table)];
  const columns = columnLines(table.columns, COLUMN_COLUMNS, { paint, notesOf: (column) => [problemOf(column)] });
  return [...tableLines([table]), ...(columns.length > 0 ? ["", ...columns] : [])];
}

export async function tables(name: string | undefined, flags: TablesFlags): Promise<void> {
  const config = await embeddedConfig(flags);
  if (flags.server === undefined && !hasOwnTables(config) && config.icebergCatalog === undefined)
    throw new UsageError("nothing says whose tables to list", "add --server URL, or --data PATH");
  const timeout = flags.timeout === undefined ? undefined : await numberFlag("duration", "--timeout", flags.timeout);
  const call = { signal: catchInterrupts(), deadline: timeout && Date.now() + timeout };
  const lines = await withTarget(flags, config, async (target) =>
    name === undefined
      ? list(target, call, flags.format)
      : columnsOf(await findTable(target, call, name), flags.format),
  );
  await standardOutput.write(`${lines.join("\n")}\n`);
}
