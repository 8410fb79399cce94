import type { VNode } from "preact";
import { useCallback, useEffect, useState } from "preact/hooks";
import { counted, grouped, printable, printableLines, sized, timed } from "../../lib/base/display.js";
import { type Call, CallState, type GetStatusResponse } from "../../lib/gen/ferry/v1/operator_pb.js";
import type { Measure } from "../../lib/server/statements/measures.js";
import type { Api } from "../api.js";
import { Split } from "../picture/split.js";
import { type Step, Waterfall } from "../picture/waterfall.js";
import { Facts, PageHead } from "../ui/controls.js";
import { linkTo } from "../ui/route.js";
import { Empty, Failure, Notice, sentence, WhenLoaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { callerOf, isOpen, methodOf, REFRESH_MS, replicaOf, StateBadge, useCancel } from "./parts.js";

/** Of a fragment that was tried again, the last try comes first. */
const measuresOf = ({ tasks, milliseconds: now }: Call): Measure[] =>
  tasks.toReversed().flatMap(({ sourceId, start, end = now, edges }) =>
    edges.map(({ fragment, rows, bytes }) => ({
      fragment,
      sourceId,
      rows: Number(rows),
      bytes: Number(bytes),
      milliseconds: end - start,
    })),
  );

function stepsOf(call: Call): Step[] {
  const { milliseconds: now, queuedMilliseconds: queued, split, tasks } = call;
  const own = { depth: 1, sourceId: undefined, facts: "", hasFailed: false };
  return [
    { ...own, label: methodOf(call), depth: 0, start: 0, end: now, hasFailed: call.state === CallState.FAILED },
    ...(split
      ? [{ ...own, label: "plan", start: 0, end: split.planned, facts: queued > 0 ? `${timed(queued)} queued` : "" }]
      : []),
    ...tasks.map(({ sourceId, replica, start, end = now, errorCode, edges }) => ({
      label: `${edges.map(({ fragment }) => fragment).join(", ")} at ${sourceId}`,
      depth: 1,
      sourceId,
      start,
      end,
      facts: [
        ...edges.map(({ rows, bytes }) => `${counted(rows, "row")}, ${sized(Number(bytes))}`),
        replica,
        errorCode && `failed: ${errorCode}`,
      ]
        .filter(Boolean)
        .join(" · "),
      hasFailed: errorCode !== "",
    })),
  ];
}

function CallRecord({ call, keepsLiterals }: { readonly call: Call; readonly keepsLiterals: boolean }): VNode {
  const { split, error, sql, rows, bytes } = call;
  const ranWhole = call.state === CallState.SUCCEEDED && call.tasks.length > 0 && !call.hasResidual;
  return (
    <>
      {error && call.state === CallState.FAILED && (
        <Notice tone="danger" title={error.problem ? sentence(error.problem) : "It failed."}>
          {!error.problem && !keepsLiterals && <p>The server does not keep an error's text, which can quote data.</p>}
          <small class="mono">{printable(error.path ? `${error.code} at ${error.path}` : error.code)}</small>
        </Notice>
      )}
      <Facts
        facts={[
          ["State", <StateBadge key="state" call={call} />],
          ["Caller", callerOf(call)],
          ["Started", new Date(call.started).toLocaleString()],
          ["Time", timed(call.milliseconds)],
          ["Rows sent", grouped(rows)],
          ["Bytes sent", sized(Number(bytes))],
          ["Bytes moved", sized(Number(call.movedBytes))],
          ["Fingerprint", call.fingerprint && <code key="fingerprint">{call.fingerprint}</code>],
          ...(call.traceId ? [["Trace", <code key="trace">{call.traceId}</code>] as const] : []),
        ]}
      />
      {sql && <pre class="command">{printableLines(sql)}</pre>}
      <section class="panel">
        <div class="panel-head">
          <h2>Split</h2>
          {split && !keepsLiterals && <span class="soft">Each ? is a literal, which the server does not keep.</span>}
        </div>
        {split?.truncated && (
          <Notice tone="info" title={`These are the plan's first ${split.nodes.length} relations.`} />
        )}
        {split ? (
          <Split
            nodes={split.nodes}
            reasons={split.reasons}
            measures={measuresOf(call)}
            result={ranWhole ? { rows: Number(rows), bytes: Number(bytes) } : undefined}
            errorPath={error?.path}
          />
        ) : (
          <Empty icon="split" title={isOpen(call) ? "It has not been planned yet" : "It has no split"} />
        )}
      </section>
      <section class="panel">
        <div class="panel-head">
          <h2>Waterfall</h2>
        </div>
        <Waterfall steps={stepsOf(call)} />
      </section>
    </>
  );
}

interface CallProps {
  readonly api: Api;
  readonly status: GetStatusResponse;
  readonly id: string;
}

export function CallScreen({ api, status, id }: CallProps): VNode {
  const [endedId, setEndedId] = useState<string>();
  const loaded = useLoad(
    useCallback((signal) => api.operator.getCall({ id }, { signal }), [api, id]),
    endedId === id ? undefined : REFRESH_MS,
  );
  const { call, answeredBy = status.answeredBy } = loaded.value ?? {};
  useEffect(() => {
    if (call && !isOpen(call)) setEndedId(call.id);
  }, [call]);
  const [cancelButton, cancelError] = useCancel(api, loaded.reload);
  return (
    <div class="page">
      <PageHead
        title={<span class="mono">{printable(id)}</span>}
        lead={`${call ? `${methodOf(call)} over ${call.protocol}, at` : "At"} the replica ${replicaOf(answeredBy)}.`}
        back={{ href: linkTo("queries"), label: "Queries" }}
      >
        {call && isOpen(call) && cancelButton(call)}
      </PageHead>
      {cancelError && <Failure error={cancelError} />}
      <WhenLoaded loaded={loaded} what="the call">
        {() =>
          call ? (
            <CallRecord call={call} keepsLiterals={status.keepsLiterals} />
          ) : (
            <Empty icon="pulse" title="No such call">
              <p>It went to another replica, has left this one's history, or is not yours to see.</p>
            </Empty>
          )
        }
      </WhenLoaded>
    </div>
  );
}
