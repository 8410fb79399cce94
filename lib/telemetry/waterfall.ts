// The order, times and words of a waterfall of spans, for whoever draws it.
import { counted } from "../base/display.js";
import type { SpanData } from "./recording.js";

export interface WaterfallRow {
  readonly span: SpanData;
  readonly depth: number;
  /** On the root's clock. */
  readonly start: number;
}

/** Depth first, by start. A span whose parent is missing counts as a root, so that none is hidden. */
export function waterfallRows(spans: readonly SpanData[]): WaterfallRow[] {
  const ids = new Set(spans.map(({ spanId }) => spanId));
  const children = new Map<string, SpanData[]>();
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const parent = ids.has(span.parentSpanId) ? span.parentSpanId : "";
    children.set(parent, [...(children.get(parent) ?? []), span]);
  }
  const below = (parent: WaterfallRow | undefined): WaterfallRow[] => {
    const own = children.get(parent?.span.spanId ?? "") ?? [];
    // Ids come from other programs, and one that repeats must not make this endless.
    children.delete(parent?.span.spanId ?? "");
    return own.flatMap((span) => {
      const row = {
        span,
        depth: parent ? parent.depth + 1 : 0,
        start: parent ? startWithin(parent, span) : span.start,
      };
      return [row, ...below(row)];
    });
  };
  return below(undefined);
}

/** Machines' clocks differ. A span that would fall outside its parent is moved to the parent's middle. */
function startWithin({ span: parent, start: parentStart }: WaterfallRow, span: SpanData): number {
  const isInside = span.start >= parent.start && span.start <= parent.end;
  const slack = Math.max(0, parent.end - parent.start - (span.end - span.start));
  return parentStart + (isInside ? span.start - parent.start : slack / 2);
}

export function spanFacts({ attributes }: SpanData): string {
  const count = (key: string, noun: string): string | false =>
    typeof attributes[key] === "number" && counted(attributes[key], noun);
  const moved = count("ferry.moved_bytes", "byte");
  const reasons = attributes["ferry.reasons.codes"];
  const error = attributes["error.type"];
  return [
    count("ferry.rows", "row"),
    count("ferry.bytes", "byte"),
    moved && `${moved} moved`,
    reasons && `cut: ${reasons}`,
    error && `failed: ${error}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function spanLabel({ name, attributes }: SpanData): string {
  const { "ferry.fragment": fragment, "ferry.source": source } = attributes;
  return [name !== "fragment" && name.split("/").at(-1), fragment, source && `at ${source}`].filter(Boolean).join(" ");
}
