import type { VNode } from "preact";
import { useCallback, useState } from "preact/hooks";
import { counted, grouped, printable, sized, timed } from "../../lib/base/display.js";
import type { Call, GetStatusResponse } from "../../lib/gen/ferry/v1/operator_pb.js";
import type { Api } from "../api.js";
import { matches, PageHead, Pager, Scroller, Search } from "../ui/controls.js";
import { linkTo } from "../ui/route.js";
import { SourceTag } from "../ui/source-colour.js";
import { Empty, Failure, WhenLoaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { callerOf, isOpen, methodOf, REFRESH_MS, replicaOf, StateBadge, stateOf, useCancel } from "./parts.js";

/** The most that a server gives. */
const MAX_CALLS = 1000;
const PAGE_CALLS = 50;
const SHOWN_TABLES = 3;

const onlyPlans = (call: Call): boolean => ["Explain", "PlanSql"].includes(methodOf(call));

const tablesText = ({ tables }: Call): string =>
  printable(tables.slice(0, SHOWN_TABLES).join(", ")) +
  (tables.length > SHOWN_TABLES ? ` and ${tables.length - SHOWN_TABLES} more` : "");

interface CallListProps {
  readonly title: string;
  readonly calls: readonly Call[];
  readonly empty: string;
  readonly showsCallers: boolean;
  readonly action?: (call: Call) => VNode;
}

function CallList({ title, calls, empty, showsCallers, action }: CallListProps): VNode {
  const [wanted, setStart] = useState(0);
  const start = wanted < calls.length ? wanted : 0;
  return (
    <section class="panel calls" aria-label={title}>
      <div class="panel-head">
        <h2>
          {title} <small>{grouped(calls.length)}</small>
        </h2>
      </div>
      {calls.length === 0 ? (
        <Empty icon="pulse" title={empty} />
      ) : (
        <Scroller label={`${title} calls`}>
          <table class="list">
            <thead>
              <tr>
                <th scope="col">Call</th>
                <th scope="col">State</th>
                {showsCallers && <th scope="col">Caller</th>}
                <th scope="col">Tables</th>
                <th scope="col">Sources</th>
                {["Started", "Time", "Rows", "Bytes"].map((name) => (
                  <th key={name} scope="col" class="number">
                    {name}
                  </th>
                ))}
                {action && <th scope="col" aria-label="Action" />}
              </tr>
            </thead>
            <tbody>
              {calls.slice(start, start + PAGE_CALLS).map((call) => (
                <tr key={`${call.id} ${call.started}`}>
                  <th scope="row">
                    <a class="mono" href={linkTo("queries", call.id)}>
                      {call.id}
                    </a>
                    <small>{`${methodOf(call)} · ${call.protocol}`}</small>
                  </th>
                  <td>
                    <StateBadge call={call} />
                    {call.error && call.error.code !== "canceled" && <small>{call.error.code}</small>}
                  </td>
                  {showsCallers && <td>{callerOf(call)}</td>}
                  <td class="wraps">{tablesText(call) || "–"}</td>
                  <td>
                    {call.sources.map((id) => (
                      <SourceTag key={id} id={id} />
                    ))}
                  </td>
                  <td class="number" title={new Date(call.started).toISOString()}>
                    {new Date(call.started).toLocaleTimeString()}
                  </td>
                  <td class="number">{timed(call.milliseconds)}</td>
                  <td class="number rows">{grouped(call.rows)}</td>
                  <td class="number">{sized(Number(call.bytes))}</td>
                  {action && <td class="number">{action(call)}</td>}
                </tr>
              ))}
            </tbody>
          </table>
        </Scroller>
      )}
      {calls.length > PAGE_CALLS && (
        <footer>
          <Pager noun={`${title} calls`} start={start} size={PAGE_CALLS} total={calls.length} onChange={setStart} />
        </footer>
      )}
    </section>
  );
}

export function QueriesScreen({ api, status }: { readonly api: Api; readonly status: GetStatusResponse }): VNode {
  const loaded = useLoad(
    useCallback((signal) => api.operator.listCalls({ limit: MAX_CALLS }, { signal }), [api]),
    REFRESH_MS,
  );
  const [search, setSearch] = useState("");
  const [showsPlanning, setShowsPlanning] = useState(false);
  const [cancelButton, cancelError] = useCancel(api, loaded.reload);
  const isFound = (call: Call): boolean =>
    matches(
      search,
      call.id,
      callerOf(call),
      stateOf(call)[1],
      call.fingerprint,
      call.protocol,
      ...call.tables,
      ...call.sources,
    );
  const whose = status.isOperator ? "Everyone's" : "Your";
  const showsCallers = status.caller !== "";
  return (
    <div class="page">
      <PageHead
        title="Queries"
        lead={`${whose} calls at the replica ${replicaOf(loaded.value?.answeredBy ?? status.answeredBy)}.`}
      >
        <label class="check">
          <input type="checkbox" checked={showsPlanning} onChange={() => setShowsPlanning(!showsPlanning)} />
          Also those that only plan
        </label>
        <Search label="Search calls" value={search} onChange={setSearch} />
      </PageHead>
      {cancelError && <Failure error={cancelError} />}
      <WhenLoaded loaded={loaded} what="the calls">
        {({ calls, omitted }) => (
          <>
            <CallList
              title="Running"
              calls={calls.filter((call) => isOpen(call) && isFound(call))}
              empty={search ? "No running call matches" : "Nothing is running"}
              showsCallers={showsCallers}
              action={cancelButton}
            />
            <CallList
              title="Recent"
              calls={calls.filter((call) => !isOpen(call) && isFound(call) && (showsPlanning || !onlyPlans(call)))}
              empty={search ? "No recent call matches" : "No query has ended yet"}
              showsCallers={showsCallers}
            />
            {omitted > 0 && <p class="soft">The replica has {counted(omitted, "older call")}.</p>}
          </>
        )}
      </WhenLoaded>
    </div>
  );
}
