// What each fragment of a plan gave and took, from the spans of a run.
import type { PlanNode } from "../../gen/ferry/v1/executor_pb.js";
import type { SpanData } from "../../telemetry/recording.js";
import type { Amount, Meter } from "../../transport/meter.js";

export interface Measure extends Readonly<Amount> {
  readonly fragment: string;
  readonly sourceId: string;
  /** From its start to its last row, waits included. Unset if the server returned no span for it. */
  readonly milliseconds?: number | undefined;
}

export interface Analysis {
  /** Unset if the plan ran with another split than was explained. */
  readonly fragments: readonly Measure[] | undefined;
  /** The whole plan's. Unset if nothing here can finish the residual. */
  readonly result?: Readonly<Amount> | undefined;
  /** Between executors. */
  readonly movedBytes: number;
  readonly milliseconds: number;
}

export const rounded = (milliseconds: number): number => Math.round(milliseconds * 10) / 10;

/** A negotiator has a span for each fragment. Its executors' spans then use names of their own. */
function spansByFragment(spans: readonly SpanData[]): Map<string, SpanData[]> {
  const names = spans.some(({ name }) => name === "fragment") ? ["fragment"] : ["run", "stream"];
  const found = new Map<string, SpanData[]>();
  for (const span of spans.filter(({ name, attributes }) => names.includes(name) && !attributes["error.type"])) {
    for (const fragment of String(span.attributes["ferry.fragment"]).split(",")) {
      // If a fragment was retried, only the last try counts.
      found.set(fragment, [...(found.get(fragment) ?? []).filter(({ name }) => name !== span.name), span]);
    }
  }
  return found;
}

/** The span of a call that gave several fragments lists what each had. */
function amountIn(span: SpanData | undefined, fragment: string, unit: keyof Amount): unknown {
  const each = span?.attributes[`ferry.fragment_${unit}`];
  if (each === undefined) return span?.attributes[`ferry.${unit}`];
  return Number(String(each).split(",")[String(span?.attributes["ferry.fragment"]).split(",").indexOf(fragment)]);
}

export function measures(
  nodes: readonly PlanNode[],
  received: Meter,
  spans: readonly SpanData[],
): Analysis["fragments"] {
  const sources = new Map(nodes.flatMap(({ fragment, sourceId }) => (fragment ? [[fragment, sourceId] as const] : [])));
  const byFragment = spansByFragment(spans);
  const hasMoved = ([fragment, own]: [string, SpanData[]]): boolean =>
    !sources.has(fragment) || own.some(({ attributes: { "ferry.source": at } }) => at && at !== sources.get(fragment));
  if ([...byFragment].some(hasMoved) || spans.some(({ attributes }) => attributes["ferry.replanned"])) return undefined;
  return [...sources].flatMap(([fragment, sourceId]) => {
    const own = byFragment.get(fragment) ?? [];
    const first = own[0];
    const last = own.at(-1);
    const { rows = amountIn(last, fragment, "rows"), bytes = amountIn(last, fragment, "bytes") } =
      received.fragments.get(fragment) ?? {};
    if (typeof rows !== "number" || typeof bytes !== "number") return [];
    return [{ fragment, sourceId, rows, bytes, milliseconds: first && last && rounded(last.end - first.start) }];
  });
}
