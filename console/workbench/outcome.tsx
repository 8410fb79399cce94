// The right half of the workbench: a run's rows, its split and its waterfall.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { counted, sized, timed } from "../../lib/base/display.js";
import type { SpanData } from "../../lib/telemetry/recording.js";
import { spanFacts, spanLabel, waterfallRows } from "../../lib/telemetry/waterfall.js";
import { Split } from "../picture/split.js";
import { type Step, Waterfall } from "../picture/waterfall.js";
import { Badge, Tabs, type Tone } from "../ui/controls.js";
import { linkTo } from "../ui/route.js";
import { Empty, Loading, Notice } from "../ui/states.js";
import { HandedBack, Results } from "./answer.js";
import type { Phase, Run } from "./run.js";

const VIEWS = ["Result", "Split", "Waterfall"] as const;
export type View = (typeof VIEWS)[number];

const PHASES: Readonly<Record<Phase, readonly [Tone, string]>> = {
  planning: ["busy", "Planning"],
  explained: ["neutral", "Not run"],
  running: ["busy", "Running"],
  done: ["good", "Done"],
  failed: ["danger", "Failed"],
  cancelled: ["neutral", "Cancelled"],
};

function Progress({ run, isOutdated }: Pick<OutcomeProps, "run" | "isOutdated">): VNode {
  const { phase, answer, received, summary, callId } = run;
  const isHandedBack = answer?.header.residual !== undefined;
  const [tone, label] = phase === "done" && isHandedBack ? (["warning", "Handed back"] as const) : PHASES[phase];
  const facts = [
    answer && !isHandedBack && counted(received.total.rows, "row"),
    answer && sized(received.total.bytes),
    summary?.movedBytes && `${sized(Number(summary.movedBytes))} moved`,
    callId && timed(run.milliseconds),
  ];
  return (
    <div class="progress">
      <span>{facts.filter(Boolean).join(" · ")}</span>
      {isOutdated && <Badge tone="neutral">Of an earlier query</Badge>}
      {callId && <a href={linkTo("queries", callId)}>Record</a>}
      <span role="status">
        <Badge tone={tone}>{label}</Badge>
      </span>
    </div>
  );
}

/** A step belongs to the source of the fragment that it lies in. */
function stepsOf(spans: readonly SpanData[]): Step[] {
  const sources: (string | undefined)[] = [];
  const services: string[] = [];
  return waterfallRows(spans).map(({ span, depth, start }) => {
    const own = span.attributes["ferry.source"];
    sources[depth] = typeof own === "string" ? own : sources[depth - 1];
    services[depth] = span.service;
    const isNewService = span.service !== services[depth - 1];
    return {
      label: isNewService ? `${spanLabel(span)} in the ${span.service.replace(/^ferry-/, "")}` : spanLabel(span),
      depth,
      sourceId: sources[depth],
      start,
      end: start + span.end - span.start,
      facts: spanFacts(span),
      hasFailed: Boolean(span.attributes["error.type"]),
    };
  });
}

function aftermath({ callId, changesData }: Run): string {
  if (callId === undefined) return "Nothing ran.";
  return changesData
    ? "It changes data. Check whether the change was made before you run it again."
    : "Any rows that had come were dropped, since they are not the whole answer.";
}

function Unfinished({ run }: { readonly run: Run }): VNode {
  if (run.isBusy) return <Loading>{PHASES[run.phase][1]}…</Loading>;
  if (run.phase === "explained") return <Empty icon="play" title="The query has not been run" />;
  const hasFailed = run.phase === "failed";
  return (
    <Empty icon={hasFailed ? "alert" : "stop"} title={`The query ${hasFailed ? "failed" : "was cancelled"}`}>
      <p>{aftermath(run)}</p>
    </Empty>
  );
}

function SplitView({ run }: { readonly run: Run }): VNode {
  const { explanation, phase, measures, error, answer, received } = run;
  const result = phase === "done" && !answer?.header.residual ? received.total : undefined;
  const errorPath = error?.path;
  const split = useMemo(
    () =>
      explanation && (
        <Split
          nodes={explanation.nodes}
          reasons={explanation.header?.reasons ?? []}
          {...{ measures, result, errorPath }}
        />
      ),
    [explanation, measures, result, errorPath],
  );
  if (split === undefined) return <Unfinished run={run} />;
  return (
    <>
      {phase === "explained" && run.changesData && <Notice tone="warning" title="Running this plan changes data." />}
      {phase === "done" && !measures && (
        <Notice tone="warning" title="It ran with another split than this, since a source changed in between." />
      )}
      {split}
    </>
  );
}

interface OutcomeProps {
  readonly run: Run;
  /** The input is no longer the one that it ran. */
  readonly isOutdated: boolean;
  readonly view: View;
  readonly onView: (view: View) => void;
}

export function Outcome({ run, isOutdated, view, onView }: OutcomeProps): VNode {
  const { answer, spans } = run;
  const Answer = answer?.header.residual ? HandedBack : Results;
  return (
    <Tabs
      label="Outcome"
      names={VIEWS}
      chosen={view}
      onChange={onView}
      aside={<Progress run={run} isOutdated={isOutdated} />}
    >
      {/* It stays while hidden, so that it keeps its page. */}
      <div class="tab-panel" hidden={view !== "Result"}>
        {answer ? <Answer key={run.callId} run={run} answer={answer} /> : view === "Result" && <Unfinished run={run} />}
      </div>
      {view === "Split" && <SplitView run={run} />}
      {view === "Waterfall" && (run.phase === "done" ? <Waterfall steps={stepsOf(spans)} /> : <Unfinished run={run} />)}
    </Tabs>
  );
}
