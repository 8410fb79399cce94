import { setTimeout as sleep } from "node:timers/promises";
import { PACKAGE_VERSION } from "../base/package.js";
import { INSTANCE_ID } from "./instance.js";

export interface TelemetryOptions {
  /** Used unless `OTEL_SERVICE_NAME` or `OTEL_RESOURCE_ATTRIBUTES` names the service. */
  readonly serviceName: string;
  /** An executor's source id, for the resource's `ferry.source`. */
  readonly sourceId?: string | undefined;
  /** How long `shutdown` waits for the collector. 2 seconds unless given. */
  readonly flushMs?: number | undefined;
}

export interface Telemetry {
  /** Sends the spans that are still waiting. Never fails, and never waits longer than `flushMs`. */
  shutdown(): Promise<void>;
}

const setting = (name: string): string => process.env[name]?.trim() ?? "";

function exportIsAskedFor(): boolean {
  if (setting("OTEL_SDK_DISABLED").toLowerCase() === "true") return false;
  const exporter = setting("OTEL_TRACES_EXPORTER");
  if (exporter) return exporter !== "none";
  return Boolean(setting("OTEL_EXPORTER_OTLP_ENDPOINT") || setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"));
}

/** Starts exporting spans if the `OTEL_*` variables ask for it. Otherwise the SDK is not even loaded. */
export async function startTelemetry(options: TelemetryOptions): Promise<Telemetry> {
  if (!exportIsAskedFor()) return { shutdown: async () => {} };
  const { NodeSDK, resources } = await import("@opentelemetry/sdk-node");
  const sdk = new NodeSDK({
    resource: resources.defaultResource().merge(
      resources.resourceFromAttributes({
        "service.name": options.serviceName,
        "service.version": PACKAGE_VERSION,
        "service.instance.id": INSTANCE_ID,
        ...(options.sourceId !== undefined && { "ferry.source": options.sourceId }),
      }),
    ),
    // The default adds the process's arguments, which can hold a query or a database password.
    resourceDetectors: [resources.hostDetector, resources.envDetector],
    // Left unset, these two would export to localhost unasked.
    metricReaders: [],
    logRecordProcessors: [],
  });
  const { flushMs = 2000 } = options;
  // The exporter's own 10 seconds would keep the process alive that long after a shutdown that gave up on it.
  withDefault("OTEL_EXPORTER_OTLP_TIMEOUT", String(flushMs), () => sdk.start());
  return {
    async shutdown() {
      const flushed = sdk.shutdown().catch(() => {});
      const timer = new AbortController();
      await Promise.race([flushed, sleep(flushMs, undefined, timer)]);
      timer.abort();
    },
  };
}

function withDefault(name: string, value: string, work: () => void): void {
  const isUnset = !setting(name);
  if (isUnset) process.env[name] = value;
  try {
    work();
  } finally {
    if (isUnset) delete process.env[name];
  }
}
