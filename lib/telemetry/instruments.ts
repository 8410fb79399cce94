// Every metric, by its Prometheus name. A label never holds a caller's own text, so the series are bounded.

export type Labels = Readonly<Record<string, string>>;

export const COUNTERS = {
  ferry_calls_total: "Calls that have ended, by method, protocol and code",
  ferry_shed_total: "Calls that were turned away for load, by cause",
  ferry_evicted_total: "Calls that were ended because others needed what they held, by cause",
  ferry_input_bytes_total: "Arrow bytes that came in",
  ferry_result_bytes_total: "Arrow bytes that went out",
  ferry_result_rows_total: "Rows of the results that were complete",
  ferry_moved_bytes_total: "Arrow bytes that were passed between executors",
  ferry_residuals_total: "Plans that were handed back in part, once for each kind of reason",
  ferry_reloads_total: "Changes to the TLS and auth files, by what changed and the outcome",
} as const;

export const HISTOGRAMS = {
  ferry_call_duration_seconds: "From a call's arrival to its end, by method",
  ferry_queue_wait_seconds: "How long the queries that got a slot waited for it",
} as const;

export const GAUGES = {
  ferry_ready: "1 if the server is ready",
  ferry_source_healthy: "1 if the source's database answered its last check, on any replica, by source",
  ferry_calls_open: "Calls that have not ended",
  ferry_queries_running: "Queries that hold a slot",
  ferry_queries_queued: "Queries that wait for a slot",
  ferry_queries_loading: "Queries whose inputs are still arriving",
  ferry_query_slots: "The most queries that run at once",
  ferry_connections_open: "Connections to the main port and the Flight port",
  ferry_tls_expiry_timestamp_seconds: "When the certificate in use expires",
} as const;

export type Recorded = keyof typeof COUNTERS | keyof typeof HISTOGRAMS;

/** One value, or one for each set of labels. */
export type GaugeValue = number | undefined | readonly (readonly [value: number, labels: Labels])[];

/** Asked at each scrape. A gauge without a value is left out. */
export type ReadGauges = () => Readonly<Record<keyof typeof GAUGES, GaugeValue>>;
