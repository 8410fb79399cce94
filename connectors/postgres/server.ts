import { connect } from "node:net";
import type { ConnectionOptions } from "node:tls";
import pg from "pg";
import { atMost, FerryError, orAbort } from "../../lib/connector/index.js";
import { explain, isDisconnection, lacksTls, mayDependOnTls, type ServerDetails, stateOf } from "./errors.js";
import { TlsSettings } from "./tls.js";

const CONNECT_TIMEOUT_MS = 10_000;
const CANCEL_TIMEOUT_MS = 2000;
/** The code of a CancelRequest, sent in place of the protocol version. */
const CANCEL_REQUEST = 80_877_102;

const badUrl = (problem: string): FerryError =>
  new FerryError({
    code: "invalid_argument",
    problem: `the value of --postgres ${problem}`,
    remedy: "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in a part percent-encoded",
  });

/**
 * Rejects an ambiguous URL without showing any of it: part of a misparsed password could appear as a host or a path.
 */
function checkUrl(url: string): void {
  if (!/^postgres(ql)?:\/\//.test(url)) throw badUrl("does not start with postgres://");
  if (/^[^/]*\/\/[^/?#]*[/?#].*@|#/s.test(url)) throw badUrl("has a character that must be percent-encoded");
}

function detailsOf(url: string): ServerDetails & { readonly host: string } {
  try {
    const { host, port, password } = new pg.Client({ connectionString: url, ssl: true });
    const secret = typeof password === "string" && password !== "" ? password : undefined;
    return {
      host,
      label: `PostgreSQL at ${host}:${port}`,
      scrub: (text) => (secret ? text.replaceAll(secret, "***") : text),
    };
  } catch {
    throw badUrl("is not a valid URL");
  }
}

/** Why the server ended a connection while no statement ran on it. The next statement only learns that it is closed. */
const lastWords = new WeakMap<object, Error>();

/** A pool of connections to one database. None is opened until it is needed. */
export class Server {
  readonly #where: ServerDetails;
  readonly #pool: pg.Pool;
  readonly #used = new WeakSet<pg.PoolClient>();
  /** Whether a connection's first try uses TLS, and its second if sslmode allows one. */
  readonly #tries: readonly boolean[];
  /** How many connection requests are on their second try. */
  #secondTries = 0;

  constructor(url: string, connections: number) {
    checkUrl(url);
    const tls = new TlsSettings(url);
    const where = detailsOf(tls.url);
    this.#where = where;
    this.#tries = tls.tries(where.host);
    let options = this.#tries.includes(true) && tls.options(where.host);
    const ssl = (): ConnectionOptions | false => {
      if (!this.#tries[this.#secondTries > 0 ? 1 : 0]) return false;
      try {
        options = tls.options(where.host);
      } catch {
        // While certificate files are being replaced, the last valid ones stay in use.
      }
      return options;
    };
    // The timeout is set on the client. On the pool it would also limit the wait for a free connection, which the
    // call's deadline does.
    class Client extends pg.Client {
      constructor() {
        const settings = { keepAlive: true, keepAliveInitialDelayMillis: 10_000, fallback_application_name: "ferry" };
        super({ connectionString: tls.url, ssl: ssl(), connectionTimeoutMillis: CONNECT_TIMEOUT_MS, ...settings });
        // A query on a broken connection fails by itself, and the pool drops a broken idle connection.
        this.on("error", (error) => {
          if (stateOf(error) !== undefined) lastWords.set(this, error);
        });
      }
    }
    this.#pool = new pg.Pool({ Client, max: connections, idleTimeoutMillis: 60_000, allowExitOnIdle: true });
    this.#pool.on("error", () => {});
  }

  /** `client` is the connection that the error came from, if that is known. */
  readonly explain = (error: unknown, client?: pg.PoolClient): Error => {
    const cause = client && !(error instanceof FerryError) && stateOf(error) === undefined && lastWords.get(client);
    return explain(cause || error, this.#where);
  };

  async ping(signal: AbortSignal): Promise<void> {
    const [client] = await this.start("SELECT 1", signal).catch((error: unknown) =>
      Promise.reject(this.explain(error)),
    );
    client.release();
  }

  /** A connection that has run `sql`, and the rows of its last statement. The caller must `release` it. */
  async start<Row>(sql: string, signal: AbortSignal): Promise<[pg.PoolClient, Row[]]> {
    for (;;) {
      const client = await this.#acquire(signal);
      const wasIdle = this.#used.has(client);
      this.#used.add(client);
      try {
        const results = [await orAbort(client.query(sql), signal)].flat();
        return [client, results.at(-1)?.rows ?? []];
      } catch (error) {
        await this.discard(client, signal.aborted);
        // Retry if the server closed the connection while it was idle in the pool.
        if (!wasIdle || !isDisconnection(error)) throw error;
      }
    }
  }

  /** Ends its transaction, and gives it back to the pool. */
  async release(client: pg.PoolClient): Promise<void> {
    let isClean = false;
    const rolledBack = client.query("ROLLBACK").then(() => {
      isClean = true;
    });
    await atMost(CANCEL_TIMEOUT_MS, rolledBack);
    client.release(!isClean);
  }

  /** A cancelled connection is never used again, since the request could arrive late and stop the next query. */
  async discard(client: pg.PoolClient, isRunning: boolean): Promise<void> {
    if (isRunning) await cancel(client);
    client.release(true);
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #acquire(signal: AbortSignal): Promise<pg.PoolClient> {
    signal.throwIfAborted();
    const connecting = this.#connect();
    try {
      return await orAbort(connecting, signal);
    } catch (error) {
      connecting.then((late) => late.release()).catch(() => {});
      throw error;
    }
  }

  /** If both tries fail, the TLS error is reported: the other try may have been refused only for not using TLS. */
  async #connect(): Promise<pg.PoolClient> {
    try {
      return await this.#pool.connect();
    } catch (first) {
      if (this.#tries.length === 1 || !mayDependOnTls(first)) throw first;
      this.#secondTries++;
      try {
        return await this.#pool.connect();
      } catch (second) {
        const [secure, plain] = this.#tries[0] ? [first, second] : [second, first];
        throw lacksTls(secure) ? plain : secure;
      } finally {
        this.#secondTries--;
      }
    }
  }
}

/**
 * Sends the protocol's CancelRequest, which needs no login and no free connection. `pg` offers it only for its own
 * queries.
 */
function cancel(client: pg.PoolClient): Promise<void> {
  const { host, port, processID, secretKey } = client as unknown as pg.Client &
    Record<"processID" | "secretKey", number>;
  const request = Buffer.alloc(16);
  for (const [i, word] of [request.length, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(word, 4 * i);
  return new Promise((resolve) => {
    const socket = host.startsWith("/") ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
    socket.setTimeout(CANCEL_TIMEOUT_MS, () => socket.destroy());
    socket
      .on("error", () => {})
      .on("close", () => resolve())
      .resume()
      .write(request);
  });
}
