import { quoted } from "../../lib/base/error.js";
import type { ConnectOptions } from "../../lib/client/channel.js";
import { namesAtSource } from "../../lib/planner/support/table-names.js";
import type { WantedTable } from "../../lib/planner/support/wanted-tables.js";
import type { Logger } from "../../lib/server/log.js";
import { atMost } from "../../lib/transport/abort.js";
import type { Caller } from "../../lib/transport/caller.js";
import { catalogOf, type SourcesById } from "./catalog.js";
import { type CredentialFiles, credentialsFrom } from "./credentials.js";
import { Dialects } from "./dialects.js";
import { AS_OF_NOW, type Freshness, fetchAll, fetchNamed, REFRESH_WAIT_MS } from "./fetch-tables.js";
import { Replica } from "./replica.js";
import { parseTarget, type Resolver, systemResolver, type Target, urlOf } from "./targets.js";

export interface DiscoveryOptions {
  /** URLs or `host:port`. With `dns+` before it, each address of the host is an executor. */
  readonly executors: readonly string[];
  /** How often each executor's health is checked. 2 seconds unless given. */
  readonly healthIntervalMs?: number | undefined;
  /** How often names are looked up again. 5 seconds unless given. */
  readonly dnsIntervalMs?: number | undefined;
  /** How often capabilities and the names of tables are fetched again. 30 seconds unless given. */
  readonly refreshIntervalMs?: number | undefined;
  /** The timeout for a connection, a DNS look-up or a health or capabilities request. 5 seconds unless given. */
  readonly probeTimeoutMs?: number | undefined;
  /** The system's unless given. */
  readonly resolver?: Resolver | undefined;
  /** For executors under TLS. */
  readonly tls?: ConnectOptions["tls"];
  /** Files with the negotiator's credentials for its executors. Certificates in them replace `tls`. */
  readonly credentials?: CredentialFiles | undefined;
}

/** What is known of one target. */
interface Watch extends Target {
  hosts: readonly string[];
  /** Why the last look-up gave no address. */
  problem?: string | undefined;
  lookingUp?: Promise<void> | undefined;
}

/** Finds executors, checks their health and caches their capabilities. It holds no state that cannot be refetched. */
export class Discovery {
  /** Resolves once each known executor has been asked once. */
  readonly ready: Promise<void>;
  readonly refreshIntervalMs: number;
  readonly #options: DiscoveryOptions;
  readonly #logger: Logger;
  readonly #credentials: Pick<ConnectOptions, "token" | "tls">;
  readonly #probeTimeoutMs: number;
  readonly #watches: readonly Watch[];
  readonly #replicas = new Map<string, Replica>();
  readonly #dialects = new Dialects();
  readonly #draining = new Set<Replica>();
  readonly #timers: readonly NodeJS.Timeout[];
  #catalog: SourcesById | undefined;
  #discoveredAt = Number.NEGATIVE_INFINITY;
  #closed = false;

  constructor(options: DiscoveryOptions, logger: Logger) {
    const {
      healthIntervalMs = 2000,
      dnsIntervalMs = 5000,
      refreshIntervalMs = 30_000,
      probeTimeoutMs = 5000,
    } = options;
    this.#options = options;
    this.refreshIntervalMs = refreshIntervalMs;
    this.#logger = logger;
    this.#credentials = { tls: options.tls, ...credentialsFrom(options.credentials ?? {}, logger) };
    this.#probeTimeoutMs = probeTimeoutMs;
    this.#watches = options.executors.map((text) => {
      const target = parseTarget(text, this.#credentials.tls !== undefined);
      return { ...target, hosts: target.byDns ? [] : [target.address.host] };
    });
    this.ready = this.#discover();
    this.#timers = [
      setInterval(() => void this.#discover(), dnsIntervalMs).unref(),
      setInterval(() => {
        for (const replica of this.#replicas.values()) void replica.check(refreshIntervalMs);
      }, healthIntervalMs).unref(),
    ];
  }

  /** Without tables. The same object until an executor joins, leaves or changes its health or capabilities. */
  get catalog(): SourcesById {
    this.#catalog ??= catalogOf([...this.#replicas.values()]);
    return this.#catalog;
  }

  get replicas(): Replica[] {
    return [...this.#replicas.values()];
  }

  /** The executors that have never answered, and the names that have given no address. */
  get unknown(): { url: string; problem: string }[] {
    return [
      ...this.#watches.flatMap(({ address, hosts, problem = "it has not been looked up yet" }) =>
        hosts.length === 0 ? [{ url: `dns+${urlOf(address)}`, problem }] : [],
      ),
      ...[...this.#replicas.values()].flatMap(({ url, advert, problem = "" }) => (advert ? [] : [{ url, problem }])),
    ];
  }

  /** Lists the responsive executors' tables, if that is over `maxAgeMs` ago, for a second at most. True if any changed. */
  async freshen(maxAgeMs: number): Promise<boolean> {
    const due = [...this.#replicas.values()].filter(({ age, silent }) => age > maxAgeMs && !silent);
    const before = due.map(({ tables }) => tables.listed);
    const refreshes = Promise.all(due.map((replica) => replica.refresh()));
    await Promise.all([this.#findNewcomers(maxAgeMs), atMost(REFRESH_WAIT_MS, refreshes)]);
    return due.some(({ tables }, i) => tables.listed !== before[i]);
  }

  /** After a write or a failure at some replicas: resolves the names again, and fetches the wanted tables. Never fails. */
  async refresh(replicas: readonly Replica[], wanted: readonly WantedTable[]): Promise<void> {
    const refresh = (replica: Replica): Promise<void> =>
      replica.problem === undefined && !replica.silent
        ? replica.describe(namesAtSource(wanted, replica.advert?.side.sourceId ?? ""), AS_OF_NOW)
        : replica.refresh();
    await Promise.all([this.#discover(), ...replicas.map(refresh)]);
  }

  /** Has the executors describe the wanted tables, unless that is known freshly enough. Never fails. */
  async fetchNamed(wanted: readonly WantedTable[], options: Freshness & { caller: Caller | undefined }): Promise<void> {
    const fetch = (): Promise<unknown> =>
      Promise.all([...this.#replicas.values()].map((replica) => fetchNamed(replica, wanted, options)));
    await Promise.all([fetch(), options.waits && this.#findNewcomers(options.maxAgeMs)]);
    // An executor that has joined meanwhile has given only names.
    if (options.waits) await this.fetchNamed(wanted, { ...options, maxAgeMs: this.refreshIntervalMs, waits: false });
  }

  /** Has the executors describe all their tables, unless they did within `maxAgeMs`. Never fails. */
  async fetchAll(maxAgeMs: number): Promise<void> {
    await this.#findNewcomers(maxAgeMs);
    await Promise.all([...this.#replicas.values()].map((replica) => fetchAll(replica, maxAgeMs)));
  }

  async #findNewcomers(maxAgeMs: number): Promise<void> {
    if (performance.now() - this.#discoveredAt > maxAgeMs) await atMost(REFRESH_WAIT_MS, this.#discover());
  }

  close(): void {
    this.#closed = true;
    for (const timer of this.#timers) clearInterval(timer);
    for (const replica of [...this.#replicas.values(), ...this.#draining]) replica.close();
  }

  async #discover(): Promise<void> {
    this.#discoveredAt = performance.now();
    const lookUps = this.#watches.flatMap((watch) => {
      if (!watch.byDns) return [];
      watch.lookingUp ??= this.#lookUp(watch).finally(() => {
        watch.lookingUp = undefined;
      });
      return [watch.lookingUp];
    });
    await atMost(this.#probeTimeoutMs, Promise.all(lookUps));
    if (!this.#closed) await Promise.all(this.#reconcile().map((replica) => replica.check(0)));
  }

  /** If DNS fails or returns nothing, keep the last addresses. Health checks show whether they still serve. */
  async #lookUp(watch: Watch): Promise<void> {
    const { resolver = systemResolver } = this.#options;
    const { host } = watch.address;
    try {
      const hosts = await resolver(host);
      if (hosts.length === 0) throw new Error("it has no address");
      Object.assign(watch, { hosts, problem: undefined });
    } catch (error) {
      const problem = `the name ${quoted(host)} cannot be looked up: ${error instanceof Error ? error.message : error}`;
      if (problem !== watch.problem) this.#logger.warn({ problem }, "a name gave no executor");
      watch.problem = problem;
    }
  }

  /** Adds and retires replicas to match the targets' current addresses. Returns the new replicas. */
  #reconcile(): Replica[] {
    const wanted = new Map(
      this.#watches.flatMap(({ address, hosts }) =>
        hosts.map(
          (host) => [urlOf({ ...address, host }), { address: { ...address, host }, name: address.host }] as const,
        ),
      ),
    );
    const onChange = (): void => {
      this.#catalog = undefined;
    };
    for (const replica of this.#draining) if (replica.load === 0) this.#draining.delete(replica);
    for (const [url, replica] of this.#replicas) {
      if (wanted.has(url)) continue;
      this.#logger.info({ executor: url }, "an executor has left");
      this.#replicas.delete(url);
      this.#draining.add(replica);
      replica.retire();
      onChange();
    }
    const probeTimeoutMs = this.#probeTimeoutMs;
    return [...wanted].flatMap(([url, { address, name }]) => {
      if (this.#replicas.has(url)) return [];
      const serverName = name === address.host ? undefined : name;
      // No retries in the client: only the run knows whether a failed call may move to another replica.
      const connect = { ...this.#credentials, serverName, connectTimeoutMs: probeTimeoutMs, retryMs: 0 };
      const replica = new Replica(address, {
        connect,
        probeTimeoutMs,
        logger: this.#logger,
        dialects: this.#dialects,
        onChange,
      });
      this.#replicas.set(url, replica);
      return [replica];
    });
  }
}
