import {
  type AbstractCursor,
  BSON,
  type ClientSession,
  type Db,
  type Document,
  MongoClient,
  type MongoClientOptions,
} from "mongodb";
import { atMost, FerryError } from "../../lib/connector/index.js";
import { explain } from "./errors.js";
import type { Stage } from "./pipeline/code.js";

/** Unless the URL says otherwise. The driver would wait 30 s for a server that is down. */
const DEFAULTS: MongoClientOptions = { serverSelectionTimeoutMS: 3000, connectTimeoutMS: 10_000, appName: "ferry" };
const OLDEST_RELEASE = 6;
const KILL_WAIT_MS = 2000;
const URL_PARTS =
  /^mongodb(?:\+srv)?:\/\/(?:(?<login>[^/]*)@)?(?<hosts>[^/?@]+)(?:\/(?<name>[^?@]*))?(?:\?(?<query>.*))?$/;

/** Text compares by code point under this collation, whatever the collection's own. */
export const BY_CODE_POINT = { locale: "simple" } as const;

const badUrl = (problem: string): FerryError =>
  new FerryError({
    code: "invalid_argument",
    problem,
    remedy: "give --mongodb as mongodb://USER:PASSWORD@HOST:PORT/DATABASE, with marks in the password percent-encoded",
  });

/** Pipelines are compiled to Extended JSON, which is plain data. */
export const fromExtendedJson = (stages: readonly Stage[]): Document[] =>
  BSON.EJSON.deserialize(stages, { relaxed: false }) as Document[];

/** The documents of a cursor that was opened with `raw`, a batch at a time. The next is fetched only when asked for. */
export async function* batchesOf(cursor: AbstractCursor): AsyncGenerator<Buffer[], void> {
  try {
    while (await cursor.hasNext()) yield cursor.readBufferedDocuments() as Buffer[];
  } finally {
    await cursor.close();
  }
}

/** One database. It is connected to when first needed, and again after any outage. */
export class Server {
  readonly client: MongoClient;
  readonly db: Db;
  /** Such as "8.0.23". Empty until the server has answered. */
  release = "";
  readonly #label: string;
  readonly #secrets: readonly string[];
  #connecting: Promise<void> | undefined;

  constructor(url: string) {
    const { login = "", hosts, name, query } = URL_PARTS.exec(url.trim())?.groups ?? {};
    if (hosts === undefined) throw badUrl("the URL of MongoDB is missing or malformed");
    if (!name) throw badUrl("the URL of MongoDB names no database");
    const given = [...new URLSearchParams(query)].map(([key, value]) => [key.toLowerCase(), value] as const);
    const hidden = given.flatMap(([key, value]) => (/password|properties/.test(key) ? [value] : []));
    this.#secrets = [url, login.split(":").slice(1).join(":"), ...hidden].filter(Boolean);
    this.#label = `MongoDB at ${hosts}`;
    const defaults = Object.entries(DEFAULTS).filter(([key]) => !given.some(([own]) => own === key.toLowerCase()));
    try {
      this.client = new MongoClient(url.trim(), Object.fromEntries(defaults));
      this.db = this.client.db();
    } catch (error) {
      throw badUrl(`the URL of MongoDB is malformed: ${this.#scrub((error as Error).message)}`);
    }
  }

  connect(): Promise<void> {
    this.#connecting ??= this.#greet().catch((error: unknown) => {
      this.#connecting = undefined;
      throw error;
    });
    return this.#connecting;
  }

  async ping(): Promise<void> {
    try {
      await this.connect();
      // Where queries would go: a secondary that answers does not help a call that must read the primary.
      await this.#ask({ ping: 1 });
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Whether it is a replica set or a sharded cluster, which can read at one point in time. */
  async hasSnapshots(): Promise<boolean> {
    const { setName, msg } = await this.#ask({ hello: 1 });
    return setName !== undefined || msg === "isdbgrid";
  }

  /** Killing a session stops its query wherever it runs. Only then may the driver give the session to another call. */
  end(session: ClientSession, isRunning: boolean): Promise<void> {
    const killing = isRunning ? this.client.db("admin").command({ killSessions: [session.id] }) : Promise.resolve();
    return atMost(
      KILL_WAIT_MS,
      killing.finally(() => session.endSession()),
    );
  }

  explain(error: unknown): FerryError {
    return explain(error, this.#label, (text) => this.#scrub(text));
  }

  /** The driver sends a command to the primary, whatever the URL prefers. */
  #ask(command: Document): Promise<Document> {
    return this.db.command(command, { readPreference: this.db.readPreference });
  }

  #scrub(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  }

  async #greet(): Promise<void> {
    await this.client.connect();
    this.release = (await this.#ask({ buildInfo: 1 })).version as string;
    if (Number.parseInt(this.release, 10) >= OLDEST_RELEASE) return;
    const problem = `the server is MongoDB ${this.release}`;
    throw new FerryError({ code: "failed_precondition", problem, remedy: `use ${OLDEST_RELEASE}.0 or later` });
  }
}
