import { padding, widthOf } from "../lib/base/width.js";
import type { SpanData } from "../lib/telemetry/recording.js";
import { spanFacts, spanLabel, type WaterfallRow, waterfallRows } from "../lib/telemetry/waterfall.js";
import { type Paint, printable } from "./terminal.js";

const BAR_WIDTH = 32;

/** One line a span: its service, its name under its parent's, when it ran, and what it counted. */
export function waterfallLines(spans: readonly SpanData[], paint: Paint): string[] {
  const rows = waterfallRows(spans);
  const duration = ({ span }: WaterfallRow): number => Math.max(0, span.end - span.start);
  const origin = Math.min(...rows.map(({ start }) => start));
  const total = Math.max(...rows.map((row) => row.start + duration(row))) - origin || 1;
  const column = (text: (row: WaterfallRow) => string): string[] => {
    const cells = rows.map((row) => printable(text(row)));
    const width = Math.max(...cells.map((cell) => widthOf(cell)));
    return cells.map((cell) => cell + padding(cell, width));
  };
  const services = column(({ span }) => span.service.replace(/^ferry-/, ""));
  const names = column(({ span, depth }) => " ".repeat(depth) + spanLabel(span));
  const timeWidth = total.toFixed(1).length;
  return rows.map((row, i) => {
    const from = Math.min(BAR_WIDTH - 1, Math.floor(((row.start - origin) / total) * BAR_WIDTH));
    const length = Math.min(BAR_WIDTH - from, Math.max(1, Math.round((duration(row) / total) * BAR_WIDTH)));
    const rest = (cells: number): string => paint("dim", "·".repeat(cells));
    const bar = paint(row.span.attributes["error.type"] ? "red" : "green", "█".repeat(length));
    const time = `${duration(row).toFixed(1).padStart(timeWidth)} ms`;
    const line = [paint("dim", services[i] ?? ""), names[i], rest(from) + bar + rest(BAR_WIDTH - from - length), time];
    return [...line, printable(spanFacts(row.span))].join("  ").trimEnd();
  });
}
