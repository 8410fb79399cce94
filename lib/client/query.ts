import { context } from "@opentelemetry/api";
import type { Table } from "apache-arrow";
import { FerryError, type Reason } from "../base/error.js";
import type { Scalar } from "../frontend/builder/index.js";
import type { Capabilities } from "../gen/ferry/v1/capabilities_pb.js";
import type { Header, Summary } from "../gen/ferry/v1/executor_pb.js";
import { scopeOf } from "../transport/abort.js";
import type { CallOptions, ExecuteEvent, PlanService } from "../transport/service.js";
import { checkShape } from "../transport/shape.js";
import type { ConnectOptions } from "./channel.js";
import { connect } from "./client.js";
import { embeddedFinisher } from "./embedded.js";
import { finishHere } from "./finish.js";
import type { QuerySource } from "./query-plan.js";
import type { FinishCallback } from "./query-result.js";
import { createRequest } from "./run-plan.js";

export interface QueryOptions extends CallOptions, ConnectOptions {
  /** The values of `$1`, `$2` and so on in SQL. */
  readonly parameters?: readonly Scalar[] | undefined;
  /** Tables for this call only, by name. Bytes are an Arrow IPC stream. */
  readonly inputs?: Readonly<Record<string, Table | Uint8Array>> | undefined;
  /** Who runs a residual: DuckDB in this process unless given. With `false` the query fails with the reasons. */
  readonly finish?: FinishCallback | PlanService | false | undefined;
  /** What the caller can run and read. It decides the release that is agreed, and how a residual is written. */
  readonly producer?: Capabilities | undefined;
  /** For a plan, its wire profile. For SQL or a frame, the profile to write instead of the negotiated one. */
  readonly wireProfile?: string | undefined;
}

/** One run of a query. It starts when iterated, yields a table for each batch, and is cancelled if the loop exits. */
export interface Query extends AsyncIterable<Table> {
  /** All rows, in memory. */
  table(): Promise<Table>;
  /** Why the server handed work back. Empty if it ran all of it, or has not answered yet. */
  readonly reasons: readonly Reason[];
  /** What the server sent, once it has sent it all. */
  readonly summary: Summary | undefined;
}

type Server = string | readonly string[] | PlanService;

interface Listeners {
  onFirstHeader(header: Header): void;
  onFirstSummary(summary: Summary): void;
}

/** The whole exchange: agrees on a release, sends the plan, streams the result and finishes what was handed back. */
export function query(server: Server, source: QuerySource, options: QueryOptions = {}): Query {
  // Capture the context now: a generator's body runs in the context of whoever reads from it.
  const traceContext = options.traceContext ?? context.active();
  let isStarted = false;
  const result = {
    reasons: [] as readonly Reason[],
    summary: undefined as Summary | undefined,
    table: async () => (await import("./arrow-tables.js")).joinTables({ [Symbol.asyncIterator]: start }),
    [Symbol.asyncIterator]: start,
  };
  function start(): AsyncGenerator<Table, void> {
    if (isStarted) {
      const remedy = "keep its tables, or call query() again";
      throw new FerryError({ code: "failed_precondition", problem: "the query has been read already", remedy });
    }
    isStarted = true;
    return run(server, source, {
      ...options,
      traceContext,
      onFirstHeader({ reasons }) {
        result.reasons = reasons.map(({ path, code, message }) => ({ path, code, message }));
      },
      onFirstSummary(summary) {
        result.summary = summary;
      },
    });
  }
  return result;
}

async function* run(
  server: Server,
  source: QuerySource,
  options: QueryOptions & Listeners,
): AsyncGenerator<Table, void> {
  const { finish, producer, deadline, traceContext, caller, share, callId, onFirstHeader, onFirstSummary } = options;
  const { ipcOf } = await import("./arrow-tables.js");
  const { planOf } = await import("./query-plan.js");
  const { finishByCallback, resultTables } = await import("./query-result.js");
  const client = typeof server === "string" || Array.isArray(server) ? connect(server, options) : undefined;
  const service = client ?? (server as PlanService);
  const scope = scopeOf(options);
  const call = { signal: scope.signal, deadline, traceContext, caller, share, callId };
  try {
    const inputs = Object.entries(options.inputs ?? {}).map(([name, table]) => ({ name, arrowIpc: ipcOf(table) }));
    const plan = await planOf(source, {
      ...options,
      inputs,
      server: (select) => service.getCapabilities({ ...call, select }),
      localTables: async (select) =>
        typeof finish === "object" ? (await finish.getCapabilities({ ...call, select })).tables : [],
    });
    const request = createRequest(plan, { inputs, producer, requireComplete: finish === false });
    if (typeof finish === "function" || finish === false) {
      const events = observed(service.execute(request, call), options);
      yield* resultTables(
        events,
        finish ? (whole) => finishByCallback(finish, whole, inputs, scope.signal) : undefined,
      );
    } else {
      const listeners = { onFirstHeader, onFirstSummary };
      yield* resultTables(finishHere(service, finish ?? embeddedFinisher, request, { ...call, ...listeners }));
    }
  } finally {
    scope.end();
    client?.close();
  }
}

async function* observed(
  events: AsyncIterable<ExecuteEvent>,
  listeners: Listeners,
): AsyncGenerator<ExecuteEvent, void> {
  for await (const event of checkShape(events)) {
    if (event.case === "header") listeners.onFirstHeader(event.value);
    if (event.case === "summary") listeners.onFirstSummary(event.value);
    yield event;
  }
}
