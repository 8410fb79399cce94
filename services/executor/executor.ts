import { randomBytes } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import { type Dialect, intersectDialects } from "../../lib/capabilities/dialect.js";
import { readExtensions } from "../../lib/capabilities/extensions/files.js";
import { PACKAGE_VERSION } from "../../lib/capabilities/package.js";
import { OWN_RELEASES, wireSupport } from "../../lib/capabilities/wire-support.js";
import type { Extension } from "../../lib/functions/extensions/extension.js";
import { CapabilitiesSchema, type Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import { ExplainResponseSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import { FerryError, quoted } from "../../lib/plan/error.js";
import { DEFAULT_PLAN_LIMITS, type PlanLimits } from "../../lib/plan/limits.js";
import type { CallOptions, PlanService } from "../../lib/transport/service.js";
import { MAX_MESSAGE_BYTES } from "../../lib/transport/sizes.js";
import { maxMessageDepth } from "../../lib/wire/codec/budget.js";
import { ExecutorCall, type ExecutorParts } from "./call.js";
import { DIALECTS, type EngineName } from "./engines/dialects.js";
import { chooseEngine, type EngineOptions } from "./engines/open.js";
import { grantedMessages } from "./granted.js";
import { engineDialect } from "./planning.js";
import { checkTemplates } from "./sql/template-check.js";

export interface ExecutorOptions extends EngineOptions {
  /** Narrows what the executor runs: a profile's name, a dialect file, or a dialect. */
  readonly profile?: string | Dialect | undefined;
  /** Simple-extension files, beside those in the package's `extensions` folder. */
  readonly extensions?: readonly string[] | undefined;
  /** Names the data. Only executors with the same id are replicas. Unique unless set. */
  readonly sourceId?: string | undefined;
  readonly limits?: Partial<PlanLimits> | undefined;
}

export interface Executor extends PlanService {
  /** The `tables` of its capabilities, without the time that writing out the rest takes. */
  tables(options?: CallOptions): Promise<Table[]>;
  /** Interrupts the calls that still run, and releases the engine. */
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

async function dialectFor(
  engine: EngineName,
  { profile, writable }: ExecutorOptions,
  extensions: readonly Extension[],
): Promise<Dialect> {
  const all = engineDialect({ engine, writable, extensions });
  if (profile === undefined) return all;
  if (typeof profile !== "string") return intersectDialects(all, profile);
  // YAML and its schemas are loaded only by those who need them, here and below: a command starts faster.
  return intersectDialects(all, (await import("../../lib/capabilities/profiles.js")).loadProfile(profile));
}

/** An executor in this process. `startServer` puts it on the network. */
export async function createExecutor(options: ExecutorOptions = {}): Promise<Executor> {
  const extensions = await readExtensions(options.extensions);
  const chosen = chooseEngine(options);
  const [sourceId, dialect] = [checkedSourceId(options.sourceId), await dialectFor(chosen.name, options, extensions)];
  const limits = { ...DEFAULT_PLAN_LIMITS, ...options.limits };
  const engine = await chosen.open();
  await checkTemplates(engine, DIALECTS[engine.name], extensions).catch(async (error: unknown) => {
    await engine.close();
    throw error;
  });
  const parts: ExecutorParts = { engine, sourceId, dialect, extensions, limits };
  let dialectText: string | undefined;
  const tables: Executor["tables"] = async ({ caller } = {}) => grantedMessages(parts, await engine.tables(), caller);
  return {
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
        software: `ferry ${PACKAGE_VERSION} (${engine.software})`,
      });
    },
    async explain(request, callOptions = {}) {
      return create(ExplainResponseSchema, await new ExecutorCall(parts, request, callOptions).explain());
    },
    execute: (request, callOptions = {}) => new ExecutorCall(parts, request, callOptions).execute(),
    close: () => engine.close(),
  };
}
