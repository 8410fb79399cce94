import { readdirSync } from "node:fs";
import type { Meter } from "@opentelemetry/api";
import { PrometheusExporter, PrometheusSerializer } from "@opentelemetry/exporter-prometheus";
import { MeterProvider } from "@opentelemetry/sdk-metrics";
import {
  COUNTERS,
  GAUGES,
  type GaugeValue,
  HISTOGRAMS,
  type Labels,
  type ReadGauges,
  type Recorded,
} from "./instruments.js";

export interface Registry {
  record(name: Recorded, value: number, labels?: Labels): void;
  scrape(): Promise<string>;
}

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800];

/** Uses its own provider, not the global one: a process may have several servers, and the user's own SDK. */
export function createRegistry(readGauges: ReadGauges): Registry {
  const reader = new PrometheusExporter({ preventServerStart: true });
  const meter = new MeterProvider({ readers: [reader] }).getMeter("ferry");
  const recorders = new Map<string, (value: number, labels?: Labels) => void>();
  for (const [name, description] of Object.entries(COUNTERS)) {
    const counter = meter.createCounter(name, { description });
    recorders.set(name, (value, labels) => counter.add(value, labels));
  }
  for (const [name, description] of Object.entries(HISTOGRAMS)) {
    const histogram = meter.createHistogram(name, { description, advice: { explicitBucketBoundaries: SECONDS } });
    recorders.set(name, (value, labels) => histogram.record(value, labels));
  }
  for (const [name, description] of Object.entries(GAUGES)) {
    addGauge(meter, name, description, () => readGauges()[name as keyof typeof GAUGES]);
  }
  observeProcess(meter);

  const withoutTargetInfo = true;
  const withoutScopeInfo = true;
  const serializer = new PrometheusSerializer("", false, undefined, withoutTargetInfo, withoutScopeInfo);
  return {
    record: (name, value, labels) => recorders.get(name)?.(value, labels),
    scrape: async () => serializer.serialize((await reader.collect()).resourceMetrics),
  };
}

function addGauge(meter: Meter, name: string, description: string, read: () => GaugeValue): void {
  meter.createObservableGauge(name, { description }).addCallback((result) => {
    const value = read();
    if (typeof value === "number") result.observe(value);
    else for (const [one, labels] of value ?? []) result.observe(one, labels);
  });
}

/** Under the names that Prometheus's own client libraries use, so that stock dashboards work. */
function observeProcess(meter: Meter): void {
  addGauge(meter, "process_resident_memory_bytes", "Resident memory, the engine's too", process.memoryUsage.rss);
  addGauge(meter, "nodejs_heap_size_used_bytes", "The JavaScript heap in use", () => process.memoryUsage().heapUsed);
  addGauge(meter, "process_open_fds", "Open files and sockets", openHandles);
  addGauge(meter, "process_start_time_seconds", "When the process started", () => performance.timeOrigin / 1000);
  meter.createObservableCounter("process_cpu_seconds_total", { description: "CPU time" }).addCallback((result) => {
    const { user, system } = process.cpuUsage();
    result.observe((user + system) / 1e6);
  });
  meter
    .createObservableCounter("nodejs_eventloop_active_seconds_total", {
      description: "Time that the main thread was busy",
    })
    .addCallback((result) => result.observe(performance.eventLoopUtilization().active / 1000));
}

function openHandles(): number | undefined {
  try {
    // The listing itself takes one.
    return readdirSync("/dev/fd").length - 1;
  } catch {
    return undefined;
  }
}
