import { Agent } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import axios, { type AxiosInstance } from "axios";
import { FerryError, quoted, readSecret } from "../../lib/connector/index.js";
import type { TrinoAddress } from "./address.js";
import { StatementError } from "./errors.js";

export type Row = readonly unknown[];

export interface StatementOptions {
  readonly signal: AbortSignal;
  readonly headers?: Readonly<Record<string, string>>;
  /** Called with the headers of each response. */
  readonly onHeaders?: (headers: Readonly<Record<string, string | undefined>>) => void;
}

interface Request {
  readonly method: "POST" | "GET" | "DELETE";
  readonly url: string;
  readonly data?: string;
}

/** One answer of Trino's client protocol. Its own client library can neither retry nor cancel before the first rows. */
interface Page {
  readonly id?: string;
  readonly nextUri?: string;
  readonly data?: readonly Row[];
  readonly error?: { readonly message?: string; readonly errorName: string; readonly errorType: string };
}

/** The parts of the transport's error that are read. The error holds the password, so it is never kept as a cause. */
interface TransportError {
  readonly code?: string;
  readonly response?: { readonly status: number; readonly headers: Readonly<Record<string, string | undefined>> };
}

/** Trino answers every request within about a second, with rows or without. */
const REQUEST_TIMEOUT_MS = 60_000;
const CANCEL_TIMEOUT_MS = 5000;
const FIRST_PAUSE_MS = 50;
const MAX_ATTEMPTS = 8;
const MAX_PAUSE_MS = 30_000;
/** Transient failures. The protocol tells clients to retry these, and a repeated request returns the same page. */
const RETRYABLE: ReadonlySet<number | string | undefined> = new Set([
  ...[429, 502, 503, 504],
  ...["ECONNRESET", "EPIPE", "ERR_BAD_RESPONSE"],
]);

const TRANSACTION = "X-Trino-Transaction-Id";

const HEADERS = {
  "Content-Type": "text/plain; charset=utf-8",
  "X-Trino-Source": "ferry",
  "X-Trino-Time-Zone": "UTC",
  "X-Trino-Language": "en-US",
  "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
};

/** Session properties that change answers when they are on. A release may lack any of them. */
const TURNED_OFF: readonly unknown[] = [
  "omit_datetime_type_precision",
  "parse_decimal_literals_as_double",
  // This optimization treats an empty partition as if it had rows.
  "optimize_metadata_queries",
];

/** An error with status 200 means that the body broke off, so its code is the cause. */
const causeOf = ({ code, response }: TransportError): number | string | undefined =>
  response && response.status !== 200 ? response.status : code;

/** Runs statements on one coordinator, and contacts no other host. */
export class TrinoClient {
  readonly #address: TrinoAddress;
  readonly #agent = new Agent({ keepAlive: true });
  #properties = "";

  constructor(address: TrinoAddress) {
    this.#address = address;
  }

  /** Keeps the cluster's defaults from changing what later statements mean. */
  async pinProperties(options: StatementOptions): Promise<void> {
    const names = (await this.rows("SHOW SESSION", options)).map(([name]) => name);
    this.#properties = TURNED_OFF.flatMap((name) => (names.includes(name) ? `${name}=false` : [])).join();
  }

  /** Starts a read-only transaction, and gives the headers that put a statement in it. */
  async begin(signal: AbortSignal): Promise<Record<string, string>> {
    let id: string | undefined;
    await this.rows("START TRANSACTION READ ONLY", {
      signal,
      headers: { [TRANSACTION]: "NONE" },
      onHeaders(headers) {
        id ??= headers["x-trino-started-transaction-id"];
      },
    });
    if (id !== undefined) return { [TRANSACTION]: id };
    throw new FerryError({
      code: "failed_precondition",
      problem: `Trino at ${this.#address.server} returned no transaction id, which a call of several fragments needs`,
      remedy: "have the proxy in front of it pass on the X-Trino headers",
    });
  }

  /** Requests a page only when the previous one is consumed. An unfinished statement is cancelled at the server. */
  async *pages(sql: string, options: StatementOptions): AsyncGenerator<readonly Row[], void> {
    const transport = await this.#logIn(options.headers);
    let request: Request | undefined = { method: "POST", url: "/v1/statement", data: sql };
    try {
      while (request) {
        const { nextUri, data, error }: Page = await this.#send(transport, request, options);
        // A coordinator behind a proxy may not know the name by which it is reached.
        request = nextUri ? { method: "GET", url: nextUri.replace(/^\w+:\/\/[^/]*\/*/, "/") } : undefined;
        if (error) throw new StatementError(error.message ?? "", error.errorName, error.errorType);
        if (data?.length) yield data;
      }
    } finally {
      // A statement whose first page is never asked for does not start.
      if (request?.method === "GET") {
        const cancel = { ...request, method: "DELETE" } as const;
        await this.#send(transport, cancel, { signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) }).catch(() => {});
      }
    }
  }

  async rows(sql: string, options: StatementOptions): Promise<Row[]> {
    const pages: (readonly Row[])[] = [];
    for await (const page of this.pages(sql, options)) pages.push(page);
    return pages.flat();
  }

  /** Asks the coordinator about itself. A statement would wait in its queues, and fill its history. */
  async check(signal: AbortSignal): Promise<void> {
    const request = { method: "GET", url: "/v1/info" } as const;
    // A gateway may pass on only statements. That it answers is then all that can be told.
    const validateStatus = (status: number): boolean => status < 500;
    const { data } = await (await this.#logIn({}))
      .request<{ readonly starting?: boolean } | null>({ ...request, signal, validateStatus })
      .catch((error: TransportError) => Promise.reject(this.#explain(error, request)));
    if (data?.starting !== true) return;
    const problem = `Trino at ${this.#address.server} is still starting`;
    throw new FerryError({ code: "unavailable", problem, remedy: "try again" });
  }

  /** Secret files are read again for every statement, so that they can be rotated. */
  async #logIn(headers: StatementOptions["headers"]): Promise<AxiosInstance> {
    const { server, user } = this.#address;
    const password = this.#address.password ?? (await readSecret("FERRY_TRINO_PASSWORD"));
    const token = await readSecret("FERRY_TRINO_TOKEN");
    const basic = password && `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
    const authorization = token ? `Bearer ${token}` : basic;
    if (authorization && !/^https:|^http:\/\/(127(\.\d+){3}|localhost|\[::1\])(:|$)/.test(server)) {
      const problem = `a password or token would reach ${server} unencrypted`;
      throw new FerryError({ code: "invalid_argument", problem, remedy: "use https" });
    }
    return axios.create({
      baseURL: server,
      headers: {
        ...HEADERS,
        ...headers,
        "X-Trino-User": user,
        ...(this.#properties && { "X-Trino-Session": this.#properties }),
        ...(authorization && { Authorization: authorization }),
      },
      timeout: REQUEST_TIMEOUT_MS,
      maxRedirects: 0,
      proxy: false,
      httpsAgent: this.#agent,
    });
  }

  async #send(transport: AxiosInstance, request: Request, { signal, onHeaders }: StatementOptions): Promise<Page> {
    for (let attempt = 1; ; attempt++) {
      try {
        const { data: result, headers } = await transport.request<Page>({ ...request, signal });
        onHeaders?.(headers as Record<string, string>);
        // Without this check, a truncated or foreign response would be taken for the last page.
        if (request.method === "DELETE" || typeof result?.id === "string") return result;
        throw { code: "the answer is not Trino's" };
      } catch (error) {
        signal.throwIfAborted();
        const failure = error as TransportError;
        if (!RETRYABLE.has(causeOf(failure)) || attempt === MAX_ATTEMPTS) throw this.#explain(failure, request);
        const asked = 1000 * Number(failure.response?.headers["retry-after"]);
        const pause = Math.min(asked || FIRST_PAUSE_MS * 2 ** (attempt - 1) * (1 + Math.random() / 2), MAX_PAUSE_MS);
        await sleep(pause, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  }

  #explain(failure: TransportError, { method }: Request): FerryError {
    const { server, user } = this.#address;
    const cause = causeOf(failure);
    if (cause === 401 || cause === 403) {
      return new FerryError({
        code: "failed_precondition",
        problem: `Trino at ${server} refuses the login of ${quoted(user)} (HTTP ${cause})`,
        remedy: "check the user in --trino, and FERRY_TRINO_PASSWORD or FERRY_TRINO_TOKEN",
      });
    }
    const isLost = method === "GET" && (cause === 404 || cause === 410);
    const why = typeof cause === "number" ? `HTTP ${cause}` : (cause ?? "no answer");
    return new FerryError({
      code: "unavailable",
      problem: `Trino at ${server} ${isLost ? "has lost the query, as after a restart" : "cannot be reached"} (${why})`,
      remedy: isLost ? "try again" : "check the URL and that the coordinator runs, and try again",
    });
  }
}
