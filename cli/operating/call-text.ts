// The records of calls, as people read them.
import { type Call, CallState, type CallTask } from "../../lib/gen/ferry/v1/operator_pb.js";
import { treeLines } from "../../lib/server/statements/explanation-text.js";
import { grouped, type Paint, printable, type Style, sized, timed } from "../terminal.js";
import { type Column, columnLines } from "./columns.js";

const MAX_NAMES = 3;

const STYLES: Partial<Record<CallState, Style>> = {
  [CallState.RUNNING]: "green",
  [CallState.QUEUED]: "yellow",
  [CallState.FAILED]: "red",
};

export function stateText({ state, error }: Call): string {
  const name = CallState[state]?.toLowerCase() ?? "unknown";
  return state === CallState.FAILED ? `${name}: ${error?.code}` : name;
}

const callerText = ({ caller, actsFor }: Call): string => (actsFor ? `${caller} for ${actsFor}` : caller);

const someOf = (names: readonly string[]): string =>
  names.slice(0, MAX_NAMES).join(", ") + (names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "");

function agoText(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min ago` : `${Math.floor(seconds / 3600)} h ago`;
}

const CALL_COLUMNS: readonly Column<Call>[] = [
  { title: "id", cell: ({ id }) => id },
  { title: "state", cell: stateText, style: ({ state }) => STYLES[state] },
  { title: "caller", cell: callerText },
  { title: "call", cell: ({ protocol, method }) => `${protocol} ${method.slice(method.indexOf("/") + 1)}` },
  { title: "started", cell: ({ started }) => agoText(Date.now() - started), alignsRight: true },
  { title: "time", cell: ({ milliseconds }) => timed(milliseconds), alignsRight: true },
  { title: "rows", cell: ({ rows }) => grouped(rows), alignsRight: true },
  { title: "bytes", cell: ({ bytes }) => sized(Number(bytes)), alignsRight: true },
  { title: "sources", cell: ({ sources }) => someOf(sources) },
  { title: "tables", cell: ({ tables }) => someOf(tables) },
];

export const callListLines = (calls: readonly Call[], paint: Paint): string[] =>
  columnLines(calls, CALL_COLUMNS, { paint });

type Edge = CallTask & Pick<CallTask["edges"][number], "fragment" | "rows" | "bytes">;

const EDGE_COLUMNS: readonly Column<Edge>[] = [
  { title: "fragment", cell: ({ fragment }) => fragment },
  { title: "source", cell: ({ sourceId }) => sourceId },
  { title: "replica", cell: ({ replica }) => replica },
  { title: "start", cell: ({ start }) => timed(start), alignsRight: true },
  { title: "end", cell: ({ end }) => (end === undefined ? "running" : timed(end)), alignsRight: true },
  { title: "rows", cell: ({ rows }) => grouped(rows), alignsRight: true },
  { title: "bytes", cell: ({ bytes }) => sized(Number(bytes)), alignsRight: true },
  { title: "error", cell: ({ errorCode }) => errorCode, style: () => "red" },
];

export function callLines(call: Call, paint: Paint): string[] {
  const { error, split, queuedMilliseconds, movedBytes } = call;
  const facts = Object.entries({
    id: call.id,
    state: stateText(call),
    error: error && (error.problem || "its text is in the caller's error, and is kept here only with --keep-literals"),
    at: error?.path,
    caller: callerText(call),
    call: `${call.protocol} ${call.method}`,
    started: new Date(call.started).toISOString(),
    time: timed(call.milliseconds) + (queuedMilliseconds > 0 ? `, of which ${timed(queuedMilliseconds)} queued` : ""),
    rows: grouped(call.rows),
    bytes: sized(Number(call.bytes)) + (movedBytes > 0 ? `, and ${sized(Number(movedBytes))} between executors` : ""),
    tables: call.tables.join(", "),
    sources: call.sources.join(", "),
    fingerprint: call.fingerprint,
    trace: call.traceId,
    sql: call.sql,
  });
  const width = Math.max(...facts.map(([name]) => name.length));
  const edges = call.tasks.flatMap((task) =>
    task.edges.map(({ fragment, rows, bytes }) => ({ ...task, fragment, rows, bytes })),
  );
  return [
    ...facts.flatMap(([name, value]) => (value ? `${paint("bold", name.padEnd(width))}  ${printable(value)}` : [])),
    ...(split ? ["", ...treeLines(split.nodes, split.reasons, paint)] : []),
    ...(split?.truncated ? [paint("dim", `(the first ${split.nodes.length} relations)`)] : []),
    ...(edges.length > 0 ? ["", ...columnLines(edges, EDGE_COLUMNS, { paint })] : []),
  ];
}
