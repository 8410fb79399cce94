import { about, counted, grouped, type Paint, printable, sized, timed } from "../../base/display.js";
import type { Reason } from "../../base/error.js";
import { padding, widthOf } from "../../base/width.js";
import type { ExplainResponse, Fragment, PlanNode } from "../../gen/ferry/v1/executor_pb.js";
import type { Analysis } from "./measures.js";

// Past this depth a line states its depth instead of moving right, so that output grows in step with the plan.
const MAX_INDENT = 32;
const RESIDUAL = "residual";

export function verdictOf({ header, nodes }: ExplainResponse): string {
  const sources = sourcesOf(nodes);
  const sent = counted(header?.fragments.length ?? 0, "fragment");
  if (header?.residual === undefined) return `The whole plan runs${sources > 1 ? `, over ${sources} sources` : ""}.`;
  return sources > 1
    ? `${sources} sources run their parts. The caller gets ${sent} and a residual plan.`
    : `The executor runs ${sent} and hands back a residual plan.`;
}

export function analysisSentence({ fragments, result, milliseconds, movedBytes }: Analysis): string {
  const moved = movedBytes > 0 ? `, and moved ${sized(movedBytes)} between executors` : "";
  const other = fragments ? "" : " It ran with another split, since an estimate proved far off or a source changed.";
  return result
    ? `It gave ${counted(result.rows, "row")} in ${timed(milliseconds)}${moved}.${other}`
    : `The fragments took ${timed(milliseconds)}${moved}. Nothing here can finish the residual.${other}`;
}

/** A line for each fragment, with its estimate beside what it really gave. */
function measureLines(nodes: readonly PlanNode[], analysis: Analysis): string[] {
  const estimates = new Map(nodes.toReversed().map(({ fragment, estimatedRows }) => [fragment, estimatedRows]));
  const rows = [
    ["fragment", "source", "estimate", "rows", "bytes", "time"],
    ...(analysis.fragments ?? []).map(({ fragment, sourceId, rows, bytes, milliseconds }) => {
      const estimate = estimates.get(fragment);
      const time = milliseconds === undefined ? "" : timed(milliseconds);
      return [
        fragment,
        sourceId,
        estimate === undefined ? "" : about(estimate),
        grouped(rows),
        grouped(bytes),
        time,
      ].map(printable);
    }),
  ];
  const widths = rows.reduce<number[]>((most, row) => row.map((cell, i) => Math.max(most[i] ?? 0, widthOf(cell))), []);
  const aligned = (cell: string, i: number): string =>
    i < 2 ? cell + padding(cell, widths[i] ?? 0) : padding(cell, widths[i] ?? 0) + cell;
  return [
    ...(rows.length > 1 ? rows : []).map((row) => row.map(aligned).join("  ").trimEnd()),
    analysisSentence(analysis),
  ];
}

/** The tree with where each relation runs, then the fragments, the reasons, and what was measured. */
export function explanationText(response: ExplainResponse, paint: Paint, analysis?: Analysis): string {
  const { header, nodes } = response;
  const { fragments = [], reasons = [] } = header ?? {};
  const section = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : ["", paint("bold", title), ...lines.map((line) => `  ${printable(line)}`)];
  const lines = [
    verdictOf(response),
    "",
    ...treeLines(nodes, reasons, paint),
    ...section("Fragments", fragments.flatMap(fragmentLines)),
    ...section(
      "Reasons",
      reasons.flatMap(({ code, message, path }, i) => [`[${i + 1}] ${code}: ${message}`, `    at ${path}`]),
    ),
    ...section("Measured", analysis ? measureLines(nodes, analysis) : []),
  ];
  return `${lines.join("\n")}\n`;
}

const sourcesOf = (nodes: readonly PlanNode[]): number => new Set(nodes.flatMap(({ sourceId }) => sourceId || [])).size;

export function treeLines(nodes: readonly PlanNode[], reasons: readonly Reason[], paint: Paint): string[] {
  const isFederated = sourcesOf(nodes) > 1;
  const placeOf = ({ fragment, sourceId }: PlanNode): string =>
    fragment ? printable(isFederated ? `${fragment} at ${sourceId}` : fragment) : RESIDUAL;
  const width = nodes.reduce((widest, node) => Math.max(widest, widthOf(placeOf(node))), 0);
  const followed = hasLaterSibling(nodes);
  const guides: string[] = [];
  const lines: string[] = [];
  for (const [i, node] of nodes.entries()) {
    const { depth } = node;
    guides.length = Math.min(guides.length, Math.max(depth - 1, 0));
    const branch = depth === 0 ? "" : depth > MAX_INDENT ? `(depth ${depth}) ` : followed[i] ? "├─ " : "└─ ";
    const place = paint(node.fragment ? "green" : "yellow", placeOf(node) + padding(placeOf(node), width));
    const label = `${paint("bold", printable(node.operator))} ${printable(node.detail)}`.trimEnd();
    const rule = node.rule && paint("dim", `  (rule ${printable(node.rule)})`);
    if (depth === 0 && i > 0) lines.push("");
    lines.push(`${place}  ${paint("dim", guides.join("") + branch)}${label}${rule}`);

    if (depth > 0 && depth <= MAX_INDENT) guides.push(followed[i] ? "│  " : "   ");
    const stem = guides.join("") + ((nodes[i + 1]?.depth ?? 0) > depth ? "│  " : "   ");
    for (const index of node.reasons) {
      const why = `[${index + 1}] ${printable(reasons[index]?.message ?? "")}`;
      lines.push(`${" ".repeat(width)}  ${paint("dim", stem)}${paint("yellow", why)}`);
    }
  }
  return lines;
}

function hasLaterSibling(nodes: readonly PlanNode[]): boolean[] {
  const later: number[] = [];
  return nodes
    .toReversed()
    .map(({ depth }) => {
      while ((later.at(-1) ?? -1) > depth) later.pop();
      if (later.at(-1) === depth) return true;
      later.push(depth);
      return false;
    })
    .reverse();
}

function fragmentLines({ name, sourceId, columns }: Fragment): string[] {
  const title = sourceId ? `${name}, from source ${sourceId}` : name;
  if (columns.length === 0) return [title, "    (no columns)"];
  return [title, ...columns.map((column) => `    ${column.name}: ${column.type}`)];
}
