import { equals } from "@bufbuild/protobuf";
import { ROOT_CONTEXT } from "@opentelemetry/api";
import { FerryError } from "../../lib/base/error.js";
import { parseExtensions } from "../../lib/capabilities/extensions/parse.js";
import { readSide, type Side } from "../../lib/capabilities/side.js";
import type { Address } from "../../lib/client/address.js";
import type { ConnectOptions } from "../../lib/client/channel.js";
import { connect, type FerryClient } from "../../lib/client/client.js";
import { connectFlight, type FlightClient } from "../../lib/client/flight.js";
import type { Extension } from "../../lib/functions/extensions/extension.js";
import { type Capabilities, CapabilitiesSchema, type Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import type { ExecuteRequest } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { SourceStatus } from "../../lib/gen/ferry/v1/operator_pb.js";
import type { WantedTable } from "../../lib/planner/support/wanted-tables.js";
import type { Logger } from "../../lib/server/log.js";
import { scopeOf } from "../../lib/transport/abort.js";
import { NAMES_ONLY } from "../../lib/transport/selection.js";
import { type CallOptions, type ExecuteEvent, type ExecuteOptions, NotStarted } from "../../lib/transport/service.js";
import type { Dialects } from "./dialects.js";
import { KnownTables } from "./known-tables.js";
import { urlOf } from "./targets.js";

/** An executor's latest capabilities, without its tables. It stays the same object until they change. */
export interface Advert {
  readonly message: Capabilities;
  readonly side: Side;
  readonly extensions: readonly Extension[];
  /** Goes up by one each time the replica's capabilities change. */
  readonly serial: number;
}

export interface ReplicaOptions {
  readonly connect: ConnectOptions;
  /** The timeout for health and capabilities requests. */
  readonly probeTimeoutMs: number;
  readonly logger: Logger;
  readonly dialects: Dialects;
  /** Called when the health or the advert has changed. */
  readonly onChange: () => void;
}

const STATUS_TIMEOUT_MS = 1000;

/** One executor at one address: its connections, its health, and what it advertises. */
export class Replica {
  readonly url: string;
  /** The calls that are running there. */
  load = 0;
  /** Whether its last health check said that it is not ready. A call may try it all the same, in case it is by now. */
  isUnready = false;
  /** Kept while the executor is down, so that its tables are unavailable and not unknown. */
  readonly tables = new KnownTables();
  readonly #address: Pick<Address, "host" | "port" | "secure">;
  readonly #options: ReplicaOptions;
  readonly #client: FerryClient;
  /** By port. An executor that restarts may take another, while calls still drain from the old one. */
  readonly #flights = new Map<number, FlightClient>();
  readonly #silenceListeners = new Set<(error: FerryError) => void>();
  /** The requests for descriptions that are under way, by what they select. */
  readonly #describing = new Map<string, { readonly at: number; readonly done: Promise<void> }>();
  #advert: Advert | undefined;
  #problem: string | undefined = "it has not answered yet";
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #fetching: Promise<void> = Promise.resolve();
  #nextFetch: Promise<void> | undefined;
  #askingStatus: Promise<SourceStatus | string | undefined> | undefined;
  #silent = false;
  #checking = false;
  #retired = false;

  constructor(address: Pick<Address, "host" | "port" | "secure">, options: ReplicaOptions) {
    this.url = urlOf(address);
    this.#address = address;
    this.#options = options;
    this.#client = connect(this.url, options.connect);
  }

  /** Kept while the executor is down. */
  get advert(): Advert | undefined {
    return this.#advert;
  }

  /** Why it should get no calls. Undefined if it is healthy. */
  get problem(): string | undefined {
    return this.#problem;
  }

  /** The milliseconds since it was last asked for its capabilities and the names of its tables. */
  get age(): number {
    return performance.now() - this.#refreshedAt;
  }

  /** Whether its last probe took over half the timeout. Calls do not wait for a refresh of such an executor. */
  get silent(): boolean {
    return this.#silent;
  }

  readonly explain: FerryClient["explain"] = (request, options) =>
    this.#client.explain(request, options).catch((error: unknown) => Promise.reject(authFailureAsUnavailable(error)));

  /** Calls `listener` whenever a health check times out. Returns the function that stops listening. */
  onSilence(listener: (error: FerryError) => void): () => void {
    this.#silenceListeners.add(listener);
    return () => this.#silenceListeners.delete(listener);
  }

  /** Checks the health, and fetches the capabilities if they are older than `maxAge` or the executor was down. */
  async check(maxAge: number): Promise<void> {
    if (this.#checking) return;
    this.#checking = true;
    try {
      this.isUnready = !(await this.#probe((options) => this.#client.isServing(options)));
      if (this.isUnready) await this.#markUnready();
      else if (this.#problem !== undefined || this.age >= maxAge) await this.refresh();
    } catch (error) {
      this.markDown(problemOf(error));
      const silence = new FerryError({ code: "unavailable", problem: problemOf(error), remedy: "call again" });
      if (this.#silent) for (const listener of this.#silenceListeners) listener(silence);
    } finally {
      this.#checking = false;
    }
  }

  /**
   * What it says of its source and itself, or why it did not answer. Undefined if it cannot be asked that, as an
   * executor of an earlier release. Callers share a request.
   */
  status(): Promise<SourceStatus | string | undefined> {
    this.#askingStatus ??= this.#client
      .getStatus({ deadline: Date.now() + STATUS_TIMEOUT_MS, traceContext: ROOT_CONTEXT })
      .then(
        // A negotiator's sources are not its own, and have replicas with addresses.
        ({ sources }) => sources.find(({ replicas }) => replicas[0]?.url === ""),
        (error: FerryError) =>
          ["unavailable", "deadline_exceeded"].includes(error.code) ? problemOf(error) : undefined,
      )
      .finally(() => {
        this.#askingStatus = undefined;
      });
    return this.#askingStatus;
  }

  async #markUnready(): Promise<void> {
    const status = await this.status();
    const cause = typeof status === "object" && status.replicas[0]?.problem;
    this.markDown(cause || "it is not ready, or is shutting down");
  }

  /**
   * Fetches the capabilities and the tables' names, and never fails. Callers share a fetch, but only one that starts
   * after they asked.
   */
  refresh(): Promise<void> {
    this.#nextFetch ??= this.#fetching.then(() => {
      this.#nextFetch = undefined;
      this.#fetching = this.#fetch();
      return this.#fetching;
    });
    return this.#nextFetch;
  }

  /**
   * Fetches the capabilities with the `wanted` tables, or all, and never fails. Describing a table may take long, so it
   * goes on for as long as the executor answers health checks. Callers share a fetch that began within `maxAgeMs`.
   */
  describe(wanted: readonly WantedTable[] | undefined, maxAgeMs: number): Promise<void> {
    const key = JSON.stringify(wanted ?? null);
    const running = this.#describing.get(key);
    const at = performance.now();
    if (running && at - running.at <= maxAgeMs) return running.done;
    const scope = scopeOf({});
    const stopListening = this.onSilence((error) => scope.end(error));
    const options = { signal: scope.signal, traceContext: ROOT_CONTEXT, select: wanted && { tables: wanted } };
    const note = (tables: readonly Table[]): void =>
      wanted ? this.tables.noteAnswers(wanted, tables, at) : this.tables.noteAll(tables, at);
    const done = this.#take(this.#client.getCapabilities(options), note).finally(() => {
      stopListening();
      if (this.#describing.get(key)?.at === at) this.#describing.delete(key);
    });
    this.#describing.set(key, { at, done });
    return done;
  }

  markDown(problem: string): void {
    if (this.#retired || problem === this.#problem) return;
    const wasHealthy = this.#problem === undefined;
    this.#problem = problem;
    this.#options.logger.warn({ executor: this.url, problem }, "an executor is down");
    if (wasHealthy) this.#options.onChange();
  }

  /** Runs a plan over Arrow Flight, or over gRPC if the executor has no Flight port. */
  execute(request: ExecuteRequest, options: ExecuteOptions): AsyncIterable<ExecuteEvent> {
    return this.#carrier().execute(request, options);
  }

  /** Counts a call to `execute`, and keeps its connection open, until the returned function is called. */
  beginCall(): () => void {
    this.load++;
    return () => {
      this.load--;
      this.#closeUnused();
    };
  }

  /** Closes the connections once the running calls have ended. */
  retire(): void {
    this.#retired = true;
    this.#closeUnused();
  }

  /** Cancels the running calls. */
  close(): void {
    this.#retired = true;
    for (const client of [this.#client, ...this.#flights.values()]) client.close();
  }

  async #probe<T>(ask: (options: CallOptions) => Promise<T>): Promise<T> {
    const { probeTimeoutMs } = this.#options;
    const start = Date.now();
    try {
      // An answer is shared, so it belongs to no caller's trace.
      return await ask({ deadline: start + probeTimeoutMs, traceContext: ROOT_CONTEXT });
    } finally {
      this.#silent = Date.now() - start > probeTimeoutMs / 2;
    }
  }

  async #fetch(): Promise<void> {
    const at = performance.now();
    const answer = this.#probe((options) => this.#client.getCapabilities({ ...options, select: NAMES_ONLY }));
    await this.#take(answer, (tables) => this.tables.noteListing(tables, at));
    this.#refreshedAt = performance.now();
  }

  async #take(answer: Promise<Capabilities>, note: (tables: readonly Table[]) => void): Promise<void> {
    try {
      const { tables, ...rest } = await answer;
      const message = { ...rest, tables: [] };
      if (this.#retired) return;
      // Treating a negotiator as an executor could route a plan in a loop.
      if (!message.sourceId) return this.markDown("it has no source id, so it is not an executor");
      const advert = this.#read(message);
      note(tables);
      if (advert === this.#advert && this.#problem === undefined) return;
      if (this.#problem)
        this.#options.logger.info({ executor: this.url, source: message.sourceId }, "an executor is up");
      this.#advert = advert;
      this.#problem = undefined;
      this.#options.onChange();
    } catch (error) {
      this.markDown(problemOf(error));
    }
  }

  #read(message: Capabilities): Advert {
    const known = this.#advert;
    if (known && equals(CapabilitiesSchema, known.message, message)) return known;
    const side = readSide({ ...message, dialect: "" }, this.url);
    const dialect = this.#options.dialects.read(message.dialect, this.url);
    const extensions = parseExtensions(
      message.extensions.map((text) => ({ text, label: `an extension of ${this.url}` })),
    );
    return { message, side: { ...side, dialect }, extensions, serial: (known?.serial ?? 0) + 1 };
  }

  #carrier(): Pick<FlightClient, "execute"> {
    const port = this.#advert?.message.flightPort;
    if (!port) return this.#client;
    const flight = this.#flights.get(port) ?? connectFlight(urlOf({ ...this.#address, port }), this.#options.connect);
    this.#flights.set(port, flight);
    return flight;
  }

  #closeUnused(): void {
    if (this.load > 0) return;
    if (this.#retired) this.close();
    for (const [port, flight] of this.#flights) {
      if (port === this.#advert?.message.flightPort) continue;
      flight.close();
      this.#flights.delete(port);
    }
  }
}

/**
 * An executor's `unauthenticated` is about the negotiator's credentials. The caller would take it to be about its own.
 */
export const authFailureAsUnavailable = (error: unknown): unknown =>
  error instanceof FerryError && error.code === "unauthenticated"
    ? new NotStarted({
        code: "unavailable",
        problem: problemOf(error),
        remedy: "check the negotiator's executor-token-file and executor-cert",
        cause: error,
      })
    : error;

function problemOf(error: unknown): string {
  if (!(error instanceof FerryError)) return String(error);
  if (error.code === "unauthenticated") return `it does not take the negotiator's credentials: ${error.problem}`;
  return error.code === "deadline_exceeded" ? "it did not answer in time" : error.problem;
}
