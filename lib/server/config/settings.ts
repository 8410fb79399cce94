// Each setting of a service is declared once, here. Its flag (--source-id), config key (source-id) and variable
// (FERRY_SOURCE_ID) follow from its name. `ferry --help` loads this file, so the parsers lie in config/.
import { DEFAULT_PLAN_LIMITS } from "../../plan/limits.js";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

/** The kinds of value that a setting can have, and what each is once read. */
export interface SettingValues {
  readonly text: string;
  /** A flag that takes no value. A variable or a key says true or false. */
  readonly switch: boolean;
  /** Text that may hold a password, so that no message shows it. */
  readonly secret: string;
  readonly port: number;
  /** A whole number from 1 up. */
  readonly count: number;
  /** A whole number from 0 up. */
  readonly countOrZero: number;
  /** Bytes, written with or without a unit. */
  readonly size: number;
  /** Milliseconds, written with a unit. */
  readonly duration: number;
  /** A duration that may be 0. */
  readonly delay: number;
  readonly addresses: readonly string[];
  readonly hosts: readonly string[];
  readonly logLevel: (typeof LOG_LEVELS)[number];
  readonly path: string;
  readonly paths: readonly string[];
  /** A bare word names something built in; anything else is a path. */
  readonly nameOrPath: string;
  /** A path if it starts with a dot or a slash, or ends as a script does. Anything else is a package. */
  readonly module: string;
  /** Only a config file holds these, and it may repeat their key. There is no flag and no variable. */
  readonly records: readonly ConfigRecord[];
}

/** One item of a list in a config file, as it is written. Whoever takes the setting checks it. */
export interface ConfigRecord {
  readonly fields: Readonly<Record<string, string | readonly string[] | Readonly<Record<string, string>>>>;
  /** Such as `ferry.yaml line 3`, by `key` and `key.inner`. The record's own is under "". */
  readonly places: ReadonlyMap<string, string>;
  /** The folder that relative paths start from. */
  readonly base: string;
}

export type SettingKind = keyof SettingValues;

export interface Setting {
  readonly kind: SettingKind;
  /** Stands for the value in help. */
  readonly placeholder: string;
  readonly help: string;
  readonly default?: SettingValues[SettingKind];
}

export type Settings = Readonly<Record<string, Setting>>;

export type Config<S extends Settings> = {
  readonly [Name in keyof S]:
    | SettingValues[S[Name]["kind"]]
    | (S[Name] extends { default: unknown } ? never : undefined);
};

/** A flag of these kinds may be repeated. */
export const isList = (kind: SettingKind): boolean => ["paths", "addresses", "hosts"].includes(kind);

export const hasFlag = (setting: Setting | undefined): boolean => setting !== undefined && setting.kind !== "records";

export const keyOf = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
export const flagOf = (name: string): string => `--${keyOf(name)}`;
export const variableOf = (name: string): string => `FERRY_${keyOf(name).replaceAll("-", "_").toUpperCase()}`;

export const SECURITY_SETTINGS = {
  tlsCert: { kind: "path", placeholder: "FILE", help: "a PEM certificate chain, which puts the ports under TLS" },
  tlsKey: { kind: "path", placeholder: "FILE", help: "its unencrypted PEM key" },
  tlsClientCa: { kind: "path", placeholder: "FILE", help: "require a client certificate from these authorities" },
  auth: { kind: "path", placeholder: "FILE", help: "a YAML file of callers and their grants" },
  allowAnonymous: {
    kind: "switch",
    placeholder: "",
    help: "listen beyond loopback without authentication",
    default: false,
  },
  allowedHost: {
    kind: "hosts",
    placeholder: "NAME",
    help: "another host name to accept when there is no authentication; repeat for several",
    default: [],
  },
} as const satisfies Settings;

export const LOAD_SETTINGS = {
  maxQueries: { kind: "count", placeholder: "N", help: "the most queries that run at once; 64 unless set" },
  maxQueue: { kind: "countOrZero", placeholder: "N", help: "the most queries that are queued", default: 256 },
  queueTimeout: { kind: "duration", placeholder: "TIME", help: "how long a query may be queued", default: 30_000 },
  queryTimeout: { kind: "duration", placeholder: "TIME", help: "how long a call may take; no limit unless set" },
  idleTimeout: {
    kind: "duration",
    placeholder: "TIME",
    help: "how long a caller may stall while others need its slot, memory or locks",
    default: 5000,
  },
  maxInputBytes: { kind: "size", placeholder: "SIZE", help: "the most input to one call; no limit unless set" },
  maxResultBytes: { kind: "size", placeholder: "SIZE", help: "the largest result; no limit unless set" },
} as const satisfies Settings;

export const LIFETIME_SETTINGS = {
  maxConnectionAge: {
    kind: "duration",
    placeholder: "TIME",
    help: "the age at which a client is asked to reconnect",
    default: 600_000,
  },
  shutdownDelay: {
    kind: "delay",
    placeholder: "TIME",
    help: "how long a stopping server is unready and still takes calls",
    default: 0,
  },
  drainTimeout: { kind: "delay", placeholder: "TIME", help: "how long running calls may then go on", default: 10_000 },
} as const satisfies Settings;

export const POSTGRES_PORT_SETTINGS = {
  pgPort: { kind: "port", placeholder: "N", help: "a port for PostgreSQL's clients; off unless set" },
  pgMaxConnections: { kind: "count", placeholder: "N", help: "the most sessions on that port", default: 256 },
  pgIdleTimeout: {
    kind: "duration",
    placeholder: "TIME",
    help: "how long a session there may be silent",
    default: 3_600_000,
  },
} as const satisfies Settings;

export const HISTORY_SETTINGS = {
  history: {
    kind: "countOrZero",
    placeholder: "N",
    help: "how many ended calls ferry queries can show",
    default: 1000,
  },
  keepLiterals: {
    kind: "switch",
    placeholder: "",
    help: "let ferry queries show SQL, literals and error texts",
    default: false,
  },
} as const satisfies Settings;

export const SERVER_SETTINGS = {
  host: { kind: "text", placeholder: "ADDRESS", help: "the address to listen on", default: "127.0.0.1" },
  port: { kind: "port", placeholder: "N", help: "the port for Connect and gRPC; 0 takes any free one", default: 7340 },
  flightPort: { kind: "port", placeholder: "N", help: "the port for Arrow Flight; 0 takes any free one", default: 0 },
  adminPort: { kind: "port", placeholder: "N", help: "a plain HTTP port for /healthz, /readyz and /metrics" },
  disableConsole: { kind: "switch", placeholder: "", help: "serve no web page at /console/", default: false },
  ...POSTGRES_PORT_SETTINGS,
  logLevel: { kind: "logLevel", placeholder: "LEVEL", help: LOG_LEVELS.join(", "), default: "info" },
  healthInterval: {
    kind: "duration",
    placeholder: "TIME",
    help: "how often the database, or each of a negotiator's executors, is checked",
    default: 2000,
  },
  ...HISTORY_SETTINGS,
  ...SECURITY_SETTINGS,
  ...LOAD_SETTINGS,
  ...LIFETIME_SETTINGS,
} as const satisfies Settings;

export const LIMIT_SETTINGS = {
  maxPlanBytes: {
    kind: "size",
    placeholder: "SIZE",
    help: "the largest plan",
    default: DEFAULT_PLAN_LIMITS.maxPlanBytes,
  },
  maxExpressionDepth: {
    kind: "count",
    placeholder: "N",
    help: "the deepest nesting of expressions",
    default: DEFAULT_PLAN_LIMITS.maxExpressionDepth,
  },
  maxRelationDepth: {
    kind: "count",
    placeholder: "N",
    help: "the deepest nesting of relations",
    default: DEFAULT_PLAN_LIMITS.maxRelationDepth,
  },
  maxNodes: {
    kind: "count",
    placeholder: "N",
    help: "the most relations and expressions in a plan",
    default: DEFAULT_PLAN_LIMITS.maxNodes,
  },
} as const satisfies Settings;

export const SOURCE_SETTINGS = {
  profile: {
    kind: "nameOrPath",
    placeholder: "NAME|FILE",
    help: "run only what this dialect lists, such as parquet-reader",
  },
  writable: { kind: "switch", placeholder: "", help: "let plans create, change and drop tables", default: false },
  extension: {
    kind: "paths",
    placeholder: "FILE",
    help: "a simple extension with your own types and functions; repeat for several",
    default: [],
  },
} as const satisfies Settings;

export const CONNECTOR_SETTING = {
  connector: {
    kind: "module",
    placeholder: "MODULE",
    help: "serve the source of this connector, a file or a package, and take its flags",
  },
} as const satisfies Settings;

/** A connector adds its own to these. */
export const EXECUTOR_SETTINGS = {
  ...CONNECTOR_SETTING,
  ...SOURCE_SETTINGS,
  sourceId: { kind: "text", placeholder: "ID", help: "names the data; replicas share it; unique unless set" },
  ...SERVER_SETTINGS,
  ...LIMIT_SETTINGS,
} as const satisfies Settings;

export const NEGOTIATOR_SETTINGS = {
  executor: {
    kind: "addresses",
    placeholder: "URL",
    help: "an executor, or dns+http://NAME:PORT for every address of a name; repeat for several",
    default: [],
  },
  executorTokenFile: { kind: "path", placeholder: "FILE", help: "the bearer token to send to executors" },
  executorCa: { kind: "path", placeholder: "FILE", help: "the authorities of the executors' certificates" },
  executorCert: { kind: "path", placeholder: "FILE", help: "the client certificate to show to executors" },
  executorKey: { kind: "path", placeholder: "FILE", help: "its unencrypted PEM key" },
  ...SERVER_SETTINGS,
  port: { ...SERVER_SETTINGS.port, default: 7341 },
  dnsInterval: { kind: "duration", placeholder: "TIME", help: "how often names are looked up again", default: 5000 },
  refreshInterval: {
    kind: "duration",
    placeholder: "TIME",
    help: "how often capabilities and tables are fetched again",
    default: 30_000,
  },
  withoutRules: { kind: "switch", placeholder: "", help: "turn the pushdown rules off", default: false },
  spillDir: { kind: "path", placeholder: "DIR", help: "where a call's large inputs wait while it runs" },
  maxSpillBytes: { kind: "size", placeholder: "SIZE", help: "the most disk that all calls use there" },
  ...LIMIT_SETTINGS,
} as const satisfies Settings;
