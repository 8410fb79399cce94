import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type ConnectRouter, createConnectRouter } from "@connectrpc/connect";
import { compressionBrotli, compressionGzip } from "@connectrpc/connect-node";
import { MEMORY, type MemoryShares } from "../base/memory.js";
import { Metrics } from "../telemetry/metrics.js";
import { atMost, MAX_TIMER_MS } from "../transport/abort.js";
import type { PlanService } from "../transport/service.js";
import type { KnownCaller } from "./auth/file.js";
import { loadSecurity, type SecurityOptions } from "./auth/security.js";
import { reportUnmatchedGrants } from "./auth/unmatched-grants.js";
import { Admission } from "./calls/admission/admission.js";
import { bounded } from "./calls/bounded.js";
import { History } from "./calls/history/history.js";
import { type LimitOptions, limitsOf } from "./calls/limits.js";
import { Calls } from "./calls/supervisor.js";
import { HISTORY_SETTINGS, LIFETIME_SETTINGS, POSTGRES_PORT_SETTINGS, SERVER_SETTINGS } from "./config/settings.js";
import { createDispatcher } from "./doors/connect/dispatch.js";
import { addExecutorRoutes } from "./doors/connect/executor-routes.js";
import { addHealthRoutes } from "./doors/connect/health.js";
import { superviseCalls } from "./doors/connect/interceptor.js";
import { addOperatorRoutes } from "./doors/connect/operator-routes.js";
import { listenAdmin } from "./doors/connect/probes.js";
import { addReflectionRoutes } from "./doors/connect/reflection.js";
import { addSqlRoutes } from "./doors/connect/sql-routes.js";
import { listenFlight } from "./doors/flight/port.js";
import { createLogger, type Logger } from "./log.js";
import { Connections } from "./net/connections.js";
import { listenHttp } from "./net/listener.js";
import type { Port } from "./net/port.js";
import { healthBySource, watchSource } from "./sources.js";

export { callOptions } from "./doors/connect/interceptor.js";

export interface ServerOptions extends SecurityOptions, LimitOptions {
  readonly service: PlanService;
  /** 127.0.0.1 unless given. */
  readonly host?: string | undefined;
  /** For Connect, gRPC, gRPC-Web and the probes. 0, the default, takes any free port. */
  readonly port?: number | undefined;
  /** For Arrow Flight. 0, the default, takes any free port. */
  readonly flightPort?: number | undefined;
  /** For the probes and `/metrics` over plain HTTP. 0 takes any free port. None unless given. */
  readonly adminPort?: number | undefined;
  /** For PostgreSQL's protocol. 0 takes any free port. None unless given. */
  readonly pgPort?: number | undefined;
  /** The most sessions on that port. 256 unless given. */
  readonly pgMaxConnections?: number | undefined;
  /** How long a session there may be silent. An hour unless given. */
  readonly pgIdleTimeoutMs?: number | undefined;
  /** Serves no web page at `/console/`. The calls that it makes stay. */
  readonly disableConsole?: boolean | undefined;
  /** How often TLS and auth files are compared with what is in use. Half a second unless given. */
  readonly reloadMs?: number | undefined;
  /** When a connection is retired. Its running calls go on. 10 minutes unless given. */
  readonly maxConnectionAgeMs?: number | undefined;
  /** Unless given, warnings and errors go to standard error. */
  readonly logger?: Logger | undefined;
  /** The largest message that is read. 128 MiB unless given, and less in a process of under 2 GiB. */
  readonly maxMessageBytes?: number | undefined;
  /** What all calls share for their first 4 MiB each, and beyond that. Parts of the process's memory unless given. */
  readonly memory?: Partial<Pick<MemoryShares, "ordinaryCalls" | "largeCalls">> | undefined;
  /** Adds services. Their handlers may throw `FerryError`, and find their signal, caller and trace with `callOptions`. */
  readonly routes?: ((router: ConnectRouter) => void) | undefined;
  /** Answers `/readyz` and gRPC health. An executor is also unready while its database is down. */
  readonly ready?: (() => boolean) | undefined;
  /** How often an executor's database is checked. 2 seconds unless given. */
  readonly healthIntervalMs?: number | undefined;
  /** How many ended calls are remembered. 1,000 unless given. */
  readonly history?: number | undefined;
  /** Whether the records of calls hold their SQL, literals and error texts. */
  readonly keepLiterals?: boolean | undefined;
  /** How long `close` leaves the server unready and still taking calls. 0 unless given. */
  readonly shutdownDelayMs?: number | undefined;
  /** How long `close` then lets running calls go on. 10 seconds unless given. */
  readonly drainMs?: number | undefined;
  /** Names this server in the spans that it returns to callers. */
  readonly serviceName?: string | undefined;
}

export interface RunningServer {
  readonly url: string;
  readonly port: number;
  readonly flightPort: number;
  readonly adminPort: number | undefined;
  readonly pgPort: number | undefined;
  /** Turns unready, refuses new calls after `shutdownDelayMs`, and cancels what still runs `drainMs` later. */
  close(): Promise<void>;
}

/** For cancelled calls to clean up and deliver their status. */
const CANCEL_GRACE_MS = 1000;
const RELOAD_MS = 500;
/** How long startup waits for the catalog, so that warnings about grants come before the "listening" line. */
const GRANT_REPORT_MS = 500;

/** Serves a `PlanService`. Closing the server does not close the service. */
export async function startServer(options: ServerOptions): Promise<RunningServer> {
  /** What has been started, in the order in which to undo it. */
  const undo: (() => unknown)[] = [];
  const release = async (): Promise<void> => {
    for (const step of undo) await step();
  };
  try {
    const server = await start(options, (step) => undo.unshift(step));
    let closed: Promise<void> | undefined;
    return {
      ...server,
      close() {
        closed ??= server.close().finally(release);
        return closed;
      },
    };
  } catch (error) {
    await release();
    throw error;
  }
}

async function start(options: ServerOptions, atEnd: (step: () => unknown) => void): Promise<RunningServer> {
  const { host = "127.0.0.1", maxMessageBytes = MEMORY.message, serviceName = "ferry", adminPort } = options;
  const logger = options.logger ?? createLogger("warn");
  const limits = limitsOf(options);
  const closing = new AbortController();
  const ended = new AbortController();
  atEnd(() => ended.abort());
  const { ownSource } = options.service;
  const isReady = (): boolean =>
    !closing.signal.aborted && ownSource?.problem === undefined && (options.ready?.() ?? true);
  const connections = new Connections(options.maxConnectionAgeMs ?? LIFETIME_SETTINGS.maxConnectionAge.default);
  const metrics: Metrics = new Metrics(() => ({
    ferry_ready: Number(isReady()),
    ferry_source_healthy: healthBySource(options.service),
    ferry_calls_open: calls.open,
    ferry_queries_running: admission.running,
    ferry_queries_queued: admission.queued,
    ferry_queries_loading: admission.loading,
    ferry_query_slots: limits.maxQueries,
    ferry_connections_open: connections.open,
    ferry_tls_expiry_timestamp_seconds: tls?.expiry,
  }));
  const watching = { logger, metrics, intervalMs: options.reloadMs ?? RELOAD_MS, signal: ended.signal };
  const onNewAuthorities = (): void => connections.retireAll();
  let grantsReported = Promise.resolve();
  const onCallers = (callers: readonly KnownCaller[]): void => {
    grantsReported = reportUnmatchedGrants(callers, { ...watching, service: options.service });
  };
  const guarding = { ...watching, host, onNewAuthorities, onCallers };
  const { tls, authenticate, checkHost } = await loadSecurity(options, guarding);
  // A compressed message is held as it was sent and as it unpacks.
  const memory = { ...MEMORY, ...options.memory, call: Math.max(MEMORY.call, 2 * maxMessageBytes) };
  const admission = new Admission(limits, { metrics, memory });
  const serviceFor = bounded(options.service, { admission, limits, metrics });
  const history = new History(options.history ?? HISTORY_SETTINGS.history.default);
  const recording = { history, keepsLiterals: options.keepLiterals ?? false };
  const calls = new Calls({ logger, serviceName, metrics, limits, admission, authenticate, checkHost, ...recording });
  atEnd(() => calls.cancelAll());
  const intervalMs = options.healthIntervalMs ?? SERVER_SETTINGS.healthInterval.default;
  if (ownSource) void watchSource(ownSource, { intervalMs, logger, signal: ended.signal });

  const router = createRouter();
  options.routes?.(router);
  addOperatorRoutes(router, { service: options.service, calls, admission, maxQueries: limits.maxQueries, isReady });
  addHealthRoutes(router, { isReady, closing: closing.signal });
  addReflectionRoutes(router);

  const opened = (port: Port): Port => {
    atEnd(() => {
      port.dropConnections();
      return port.stop();
    });
    return port;
  };
  const listening = { host, tls, connections };
  const probes = { metrics, isReady };
  const flightOptions = { ...listening, port: options.flightPort ?? 0, serviceFor, calls, maxMessageBytes };
  const flight = opened(await listenFlight(flightOptions));
  addExecutorRoutes(router, serviceFor, { flightPort: flight.number, maxMessageBytes });
  addSqlRoutes(router, serviceFor);
  const pages = { showsMetrics: adminPort === undefined, showsConsole: !options.disableConsole, checkHost };
  const dispatch = createDispatcher({ router, calls, probes, maxMessageBytes, ...pages });
  const http = opened(await listenHttp({ ...listening, port: options.port ?? 0 }, dispatch));
  let postgres: Port | undefined;
  if (options.pgPort !== undefined) {
    // It needs the SQL parser, which a server without this port may never load.
    const { listenPostgres } = await import("./doors/postgres/port.js");
    const own = {
      port: options.pgPort,
      maxSessions: options.pgMaxConnections ?? POSTGRES_PORT_SETTINGS.pgMaxConnections.default,
      silenceMs: options.pgIdleTimeoutMs ?? POSTGRES_PORT_SETTINGS.pgIdleTimeout.default,
      authenticates: authenticate !== undefined,
    };
    postgres = opened(await listenPostgres({ ...listening, ...own, serviceFor, calls, limits, memory }));
  }
  // Opened last, since it says that the others are ready.
  const admin =
    adminPort === undefined ? undefined : opened(await listenAdmin({ host, port: adminPort }, probes, checkHost));
  await atMost(GRANT_REPORT_MS, grantsReported);

  return {
    url: `${tls ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${http.number}`,
    port: http.number,
    flightPort: flight.number,
    adminPort: admin?.number,
    pgPort: postgres?.number,
    close() {
      closing.abort();
      return drain({ calls, connections, ports: postgres ? [http, flight, postgres] : [http, flight] }, options);
    },
  };
}

const createRouter = (): ConnectRouter =>
  createConnectRouter({
    interceptors: [superviseCalls],
    maxTimeoutMs: MAX_TIMER_MS,
    // Compressed requests are read. Responses are never compressed: that is far slower than a local network.
    acceptCompression: [compressionGzip, compressionBrotli],
    compressMinBytes: Number.POSITIVE_INFINITY,
  });

async function drain(
  { calls, connections, ports }: { calls: Calls; connections: Connections; ports: readonly Port[] },
  { shutdownDelayMs = 0, drainMs = LIFETIME_SETTINGS.drainTimeout.default }: ServerOptions,
): Promise<void> {
  connections.windDown();
  // Balancers take a while to learn that a replica is leaving, and send it calls until they have.
  if (shutdownDelayMs > 0) await sleep(shutdownDelayMs);
  const drainEnd = Date.now() + drainMs;
  calls.refuse();
  await atMost(drainMs, calls.idle());
  calls.cancelAll();
  // A call that has ended may still have its last bytes on the way to a slow reader.
  const stopped = Promise.all(ports.map((port) => port.stop()));
  connections.retireAll();
  await atMost(Math.max(drainEnd - Date.now(), CANCEL_GRACE_MS), Promise.all([stopped, calls.idle()]));
}
