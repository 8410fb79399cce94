import { tmpdir } from "node:os";
import { create } from "@bufbuild/protobuf";
import { PACKAGE_VERSION } from "../../lib/base/package.js";
import { LimitsSchema } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import { ExplainResponseSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import { ListConsumersResponseSchema, NegotiateResponseSchema } from "../../lib/gen/ferry/v1/negotiator_pb.js";
import { DEFAULT_PLAN_LIMITS, type PlanLimits } from "../../lib/plan/limits.js";
import { createLogger, type Logger } from "../../lib/server/log.js";
import { maxMessageDepth } from "../../lib/substrait/codec/budget.js";
import { inSpan } from "../../lib/telemetry/spans.js";
import { orAbort } from "../../lib/transport/abort.js";
import type { CallOptions, CapabilitiesOptions, Negotiating, PlanService } from "../../lib/transport/service.js";
import { MAX_MESSAGE_BYTES } from "../../lib/transport/sizes.js";
import { agreementsFor, consumersOf, ownCapabilities, readOffer } from "./agreements.js";
import { NegotiatorCall } from "./call.js";
import { grantedCatalog, type SourcesById } from "./catalog.js";
import { Discovery, type DiscoveryOptions } from "./discovery.js";
import { checkSpillDir, SpillSpace } from "./inputs.js";
import { remoteSourcesOf } from "./status.js";
import { withAll, withNamed, withNamedAndListed } from "./table-views.js";

export interface NegotiatorOptions extends DiscoveryOptions {
  readonly limits?: Partial<PlanLimits> | undefined;
  /** Where a call's large inputs wait while it runs. The temporary folder unless given. */
  readonly spillDir?: string | undefined;
  /** The most disk that the inputs of all calls together may use. */
  readonly maxSpillBytes?: number | undefined;
  /** Turns the pushdown rules off. No answer changes, and more bytes move. */
  readonly withoutRules?: boolean | undefined;
  /** Unless given, warnings and errors go to standard error. */
  readonly logger?: Logger | undefined;
}

export interface Negotiator extends PlanService, Negotiating {
  /** Resolves once each known executor has been asked once. Earlier calls wait for that. */
  readonly ready: Promise<void>;
  /** Cancels the calls that still run, and stops watching the executors. */
  close(): void;
}

/** SQL clients ask for their tables before every query, so an answer this recent is reused. */
const LISTED_AGE_MS = 100;

/** A negotiator in this process. `startServer`, with `negotiatorRoutes`, puts it on the network. */
export function createNegotiator(options: NegotiatorOptions): Negotiator {
  const { logger = createLogger("warn"), spillDir = tmpdir() } = options;
  if (options.spillDir !== undefined) checkSpillDir(spillDir);
  const limits = { ...DEFAULT_PLAN_LIMITS, ...options.limits };
  const ownLimits = create(LimitsSchema, {
    ...limits,
    maxPlanBytes: BigInt(limits.maxPlanBytes),
    maxMessageBytes: BigInt(MAX_MESSAGE_BYTES),
    maxNestingDepth: maxMessageDepth(limits),
  });
  const discovery = new Discovery(options, logger);
  const spill = new SpillSpace(spillDir, options.maxSpillBytes);
  const parts = { discovery, limits, spill, logger, withoutRules: options.withoutRules ?? false };

  /** The catalog with the selected tables, or all, as they were at most `maxAgeMs` ago. */
  async function catalog({ signal, caller, select }: CapabilitiesOptions, maxAgeMs: number): Promise<SourcesById> {
    const fetch = async (): Promise<SourcesById> => {
      await discovery.ready;
      if (select === undefined) return discovery.fetchAll(maxAgeMs).then(() => withAll(discovery.catalog));
      if (select.listsOthers) await discovery.freshen(maxAgeMs);
      await discovery.fetchNamed(select.tables, { maxAgeMs, waits: true, caller });
      return (select.listsOthers ? withNamedAndListed : withNamed)(discovery.catalog, select.tables);
    };
    return grantedCatalog(await (signal ? orAbort(fetch(), signal) : fetch()), caller);
  }
  const wholeCatalog = (callOptions: CallOptions = {}): Promise<SourcesById> =>
    catalog({ ...callOptions, select: undefined }, discovery.refreshIntervalMs);

  return {
    ready: discovery.ready,
    remoteSources: remoteSourcesOf(discovery),
    async getCapabilities(callOptions = {}) {
      // Plans are made from these tables, so a file that is new must be among them.
      const own = ownCapabilities(await catalog(callOptions, LISTED_AGE_MS), ownLimits, callOptions.select);
      return {
        ...own,
        absent: [...discovery.unknown.map(({ url }) => url), ...own.absent],
        software: `ferry ${PACKAGE_VERSION} (negotiator)`,
      };
    },
    negotiate: (request, callOptions) =>
      inSpan("negotiate", { parent: callOptions?.traceContext }, async (span) => {
        const agreements = agreementsFor(
          await readOffer(request, callOptions?.signal),
          await wholeCatalog(callOptions),
          ownLimits,
        );
        span.set({ "ferry.sources": agreements.length });
        return create(NegotiateResponseSchema, { agreements, unknown: discovery.unknown });
      }),
    async listConsumers(callOptions) {
      const consumers = consumersOf(await wholeCatalog(callOptions));
      return create(ListConsumersResponseSchema, { consumers, unknown: discovery.unknown });
    },
    async explain(request, callOptions = {}) {
      return create(ExplainResponseSchema, await new NegotiatorCall(parts, request, callOptions).explain());
    },
    execute: (request, callOptions = {}) => new NegotiatorCall(parts, request, callOptions).execute(),
    close: () => discovery.close(),
  };
}
