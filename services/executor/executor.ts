import { randomBytes } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import type { BuiltInConfig } from "../../connectors/index.js";
import { FerryError, quoted } from "../../lib/base/error.js";
import { PACKAGE_VERSION } from "../../lib/base/package.js";
import { type Dialect, intersectDialects } from "../../lib/capabilities/dialect.js";
import { readExtensions } from "../../lib/capabilities/extensions/files.js";
import { OWN_RELEASES, wireSupport } from "../../lib/capabilities/wire-support.js";
import type { Connector, TableHandle } from "../../lib/connector/connector.js";
import { CapabilitiesSchema, type Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import { ExplainResponseSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import { CHANGING_KINDS } from "../../lib/plan/effects.js";
import { DEFAULT_PLAN_LIMITS, type PlanLimits } from "../../lib/plan/limits.js";
import { maxMessageDepth } from "../../lib/substrait/codec/budget.js";
import type { OwnSource } from "../../lib/transport/operating.js";
import type { CapabilitiesOptions, PlanService } from "../../lib/transport/service.js";
import { MAX_MESSAGE_BYTES } from "../../lib/transport/sizes.js";
import { ExecutorCall, type ExecutorParts } from "./call.js";
import { checkConnector, chooseConnector, configOf } from "./choose-connector.js";
import { SourceHealth } from "./health.js";
import { planningWith } from "./planning.js";
import { listTables } from "./table-list.js";

/** Also takes the settings of `connector`, or without one, those of a built-in connector. */
export type ExecutorOptions<Config = BuiltInConfig> = OwnOptions<Config> & Partial<NoInfer<Config>>;

interface OwnOptions<Config> {
  readonly connector?: Connector<TableHandle, unknown, Config> | undefined;
  /** Whether plans may create, change and drop tables. */
  readonly writable?: boolean | undefined;
  /** Narrows what the executor runs: a profile's name, a dialect file, or a dialect. */
  readonly profile?: string | Dialect | undefined;
  /** Simple-extension files, beside those in the package's `extensions` folder. */
  readonly extensions?: readonly string[] | undefined;
  /** Names the data. Only executors with the same id are replicas. Unique unless set. */
  readonly sourceId?: string | undefined;
  readonly limits?: Partial<PlanLimits> | undefined;
}

export interface Executor extends PlanService {
  /** How many calls its source can run at once, if that is limited. Give it to `startServer`. */
  readonly maxQueries: number | undefined;
  readonly ownSource: OwnSource;
  /** What it advertises. */
  readonly dialect: Dialect;
  /** The same as `getCapabilities().tables`, without the cost of serializing the dialect. */
  tables(options?: CapabilitiesOptions): Promise<Table[]>;
  /** The same as `getCapabilities().extensions`. */
  readonly extensions: string[];
  /** Interrupts the calls that still run, and closes the source. */
  close(): Promise<void>;
}

function checkedSourceId(id: string = `executor-${randomBytes(4).toString("hex")}`): string {
  if (id !== "" && !id.includes(".")) return id;
  throw new FerryError({
    code: "invalid_argument",
    problem: `${quoted(id)} cannot be a source id, which qualifies a table's name as in eu.sales`,
    remedy: "use a name without dots",
  });
}

async function dialectOf(profile: string | Dialect | undefined): Promise<Dialect | undefined> {
  // The YAML modules are imported lazily, here and below, so that commands start faster.
  return typeof profile === "string"
    ? (await import("../../lib/capabilities/profiles.js")).loadProfile(profile)
    : profile;
}

/** An executor in this process. `startServer` puts it on the network. */
export async function createExecutor<Config = BuiltInConfig>(options?: ExecutorOptions<Config>): Promise<Executor> {
  const { connector: given, writable = false, ...rest }: OwnOptions<unknown> = options ?? {};
  if (given !== undefined) checkConnector(given, "the option connector");
  const extensions = await readExtensions(rest.extensions);
  const connector = await chooseConnector(given, rest);
  const profile = await dialectOf(rest.profile);
  const opening = { config: configOf(connector, rest), writable, extensions, profile };
  const capabilities = connector.capabilities(opening);
  if (writable && !CHANGING_KINDS.some((kind) => capabilities.relations.has(kind.toUpperCase()))) {
    const problem = `an executor on ${connector.name} only reads`;
    throw new FerryError({ code: "invalid_argument", problem, remedy: "leave out --writable" });
  }
  const sourceId = checkedSourceId(rest.sourceId);
  const limits = { ...DEFAULT_PLAN_LIMITS, ...rest.limits };
  const source = await connector.open(opening);
  const dialect = source.capabilities ?? (profile ? intersectDialects(capabilities, profile) : capabilities);
  const parts: ExecutorParts = {
    source,
    planning: planningWith(connector),
    connectorName: connector.name,
    connectorModule: connector.module.href,
    sourceId,
    dialect,
    extensions,
    limits,
  };
  let dialectText: string | undefined;
  const tables: Executor["tables"] = (callOptions = {}) => listTables(parts, callOptions);
  return {
    maxQueries: source.maxSessions,
    ownSource: new SourceHealth(sourceId, source),
    dialect,
    tables,
    async getCapabilities(callOptions) {
      dialectText ??= (await import("../../lib/capabilities/dialect-format.js")).formatDialect(dialect);
      return create(CapabilitiesSchema, {
        dialect: dialectText,
        wire: OWN_RELEASES.map(wireSupport),
        limits: {
          ...limits,
          maxPlanBytes: BigInt(limits.maxPlanBytes),
          maxMessageBytes: BigInt(MAX_MESSAGE_BYTES),
          maxNestingDepth: maxMessageDepth(limits),
        },
        tables: await tables(callOptions),
        extensions: extensions.map(({ declarations }) => declarations),
        sourceId,
        software: `ferry ${PACKAGE_VERSION} (${source.software})`,
      });
    },
    async explain(request, callOptions = {}) {
      return create(ExplainResponseSchema, await new ExecutorCall(parts, request, callOptions).explain());
    },
    execute: (request, callOptions = {}) => new ExecutorCall(parts, request, callOptions).execute(),
    extensions: extensions.map(({ declarations }) => declarations),
    close: () => source.close(),
  };
}
