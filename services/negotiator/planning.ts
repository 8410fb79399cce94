// From a plan's bytes to its header and tasks: pure functions between plain data, so that they can run in a worker.
import { clone, toBinary } from "@bufbuild/protobuf";
import { bug } from "../../lib/base/error.js";
import { formatPath } from "../../lib/base/plan-path.js";
import type { Extension } from "../../lib/functions/extensions/extension.js";
import { registryWith } from "../../lib/functions/extensions/registry.js";
import { type Header, HeaderSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import { type ReadFiles, readTypeOf } from "../../lib/plan/files.js";
import type { PlanLimits } from "../../lib/plan/limits.js";
import type { Plan, Read } from "../../lib/plan/rel.js";
import type { TableInfo } from "../../lib/plan/table.js";
import { type ExplainedNode, explainSplit } from "../../lib/planner/explain/explain.js";
import { type OutlineKind, outlineOf, type PlanOutline } from "../../lib/planner/explain/outline.js";
import { changeIn } from "../../lib/planner/federate/changes.js";
import type { FederatedSite, Federation } from "../../lib/planner/federate/federate.js";
import { type Gauge, gaugesOf } from "../../lib/planner/federate/gauges.js";
import { Locator } from "../../lib/planner/federate/locate.js";
import { everyCall } from "../../lib/planner/federate/source-calls.js";
import { type Task, type TaskContext, tasksOf } from "../../lib/planner/federate/tasks.js";
import { traceBack } from "../../lib/planner/federate/trace-back.js";
import type { KnownRows } from "../../lib/planner/joins/estimate.js";
import { hasWideSum } from "../../lib/planner/rules/two-phase.js";
import { headerOf } from "../../lib/planner/split/header.js";
import { ConsumerWriter } from "../../lib/planner/support/consumer.js";
import { type Producer, readFor } from "../../lib/planner/support/producer.js";
import { fileReads } from "../../lib/planner/support/site.js";
import { readWithTables, type TablesWanted } from "../../lib/planner/support/table-needs.js";
import { federateWritable, type WriterOf } from "../../lib/planner/support/unwritable.js";
import type { NamedTable } from "../../lib/planner/support/wanted-tables.js";
import { type PlanBytes, type PlanSource, planSize, type ReadOptions } from "../../lib/substrait/read/plan.js";
import { Inexpressible } from "../../lib/substrait/refusal.js";
import { profileOf } from "../../lib/substrait/release.js";
import { now } from "../../lib/telemetry/recording.js";
import type { PlanningTask } from "../../lib/workers/planning.js";
import { ValueInputs, withListsAsInputs } from "./value-inputs.js";

export interface PlanningJob {
  readonly plan: PlanBytes;
  readonly producer: Producer;
  readonly sites: readonly FederatedSite[];
  /** What has been looked up for the sites. Undefined if they have all their tables. */
  readonly asked?: readonly NamedTable[] | undefined;
  readonly extensions: readonly Extension[];
  readonly inputs: readonly TableInfo[];
  readonly limits: PlanLimits;
  /** When the call began. Every fragment gets this one value for the context variables. */
  readonly startedAt: number;
  readonly withoutRules?: boolean;
  /** Always filter this source by join keys: it has a value that it cannot send, perhaps in a row that a join drops. */
  readonly alwaysByKeys?: string | undefined;
  /** Unset once a partial sum may have overflowed. */
  readonly triesWideSums?: boolean | undefined;
  readonly knownRows?: KnownRows | undefined;
  /** Asks for gauges of whether the plan would move less than this. */
  readonly gaugeBytes?: number | undefined;
  /** The source that serves each set of files. Undefined until the sources have been asked. */
  readonly fileSources?: ReadonlyMap<string, string> | undefined;
  /** Explaining needs the tree, and running needs the tasks. */
  readonly goal: "explain" | "run";
  /** Set if the call's server keeps a record of it. */
  readonly outlineKind?: OutlineKind | undefined;
}

/** A plan that only reads some files. A source that accepts it is the one that serves those files. */
export interface FileProbe {
  readonly key: string;
  /** What a source's dialect must allow. */
  readonly readType: string;
  /** By source id. A source whose consumer cannot express the read has no entry. */
  readonly plans: ReadonlyMap<string, PlanBytes>;
  readonly path: string;
}

export interface Planned {
  readonly header: Header;
  readonly nodes: ExplainedNode[];
  readonly outline: PlanOutline | undefined;
  readonly tasks: readonly Task[];
  readonly gauges?: readonly Gauge[] | undefined;
  /** The table that a task is to create, change or drop, by its name at its source. */
  readonly change: { readonly sourceId: string; readonly name: readonly string[] } | undefined;
  /** The reads of files whose source is not known yet. */
  readonly probes: readonly FileProbe[];
  /** Whether a task or the residual contains the call's start time. Such a plan cannot be cached. */
  readonly readsClock: boolean;
  /** Whether it has a partial sum that might overflow where the caller's own would not. */
  readonly hasWideSum: boolean;
  /** When reading began, when splitting began, and when that ended. */
  readonly times: readonly [number, number, number];
}

interface Federated {
  readonly plan: Plan;
  readonly federation: Federation;
  readonly locator: Locator;
  readonly source: PlanSource;
  readonly writerOf: WriterOf;
  readonly readAt: number;
}

function federated(
  {
    plan: sent,
    producer,
    sites,
    asked,
    extensions,
    inputs,
    limits,
    startedAt,
    withoutRules,
    alwaysByKeys,
    triesWideSums,
    knownRows,
    fileSources,
  }: PlanningJob,
  stackDepth: number | undefined,
): Federated | TablesWanted {
  const locator = new Locator(sites, inputs, fileSources);
  const findTable = (name: readonly string[]): TableInfo | undefined => locator.locate(name)?.table;
  const reading: ReadOptions = {
    limits,
    stackDepth,
    functions: registryWith(extensions),
    now: startedAt,
    findTable,
  };
  const read = readWithTables(sent, { asked, findTable }, (findTable) =>
    readFor(producer, sent, { ...reading, findTable }),
  );
  if ("wantedTables" in read) return read;
  const { plan, source } = read;
  const readAt = now();
  const writerOf: WriterOf = (id) =>
    new ConsumerWriter(sites.find(({ sourceId }) => sourceId === id)?.consumer, reading);
  const options = { sites, locator, pipes: true, withoutRules, alwaysByKeys, triesWideSums, knownRows };
  const federation = federateWritable(plan, options, writerOf);
  return { plan, federation, locator, source, writerOf, readAt };
}

function probeOf(key: string, read: Read, { sites }: PlanningJob, writerOf: WriterOf): FileProbe {
  const root = { rel: { ...read, output: [] }, columns: [], names: [], path: read.path };
  const plans = new Map<string, PlanBytes>();
  for (const { sourceId } of sites) {
    try {
      plans.set(sourceId, writerOf(sourceId).write([root]));
    } catch (error) {
      if (!(error instanceof Inexpressible)) throw error;
    }
  }
  return { key, readType: readTypeOf(read.files as ReadFiles), plans, path: formatPath(read.path) };
}

function writeTarget({ roots }: Plan, locator: Locator, { split, writes }: Federation): Planned["change"] {
  const sourceId = writes ? split.cuts[0]?.source : undefined;
  if (sourceId === undefined) return undefined;
  const written = changeIn(roots.map(({ rel }) => rel))?.table ?? [];
  const found = locator.locate(written);
  if (found?.sourceId === sourceId) return { sourceId, name: found.table.name };
  return { sourceId, name: written.length > 1 && written[0] === sourceId ? written.slice(1) : written };
}

function fullNameAmong(locator: Locator, name: readonly string[]): readonly string[] | undefined {
  const found = locator.locate(name);
  if (found === undefined) return name;
  return found.sourceId === undefined ? undefined : [found.sourceId, ...found.table.name];
}

export function planTasks(job: PlanningJob, stackDepth?: number): Planned | TablesWanted {
  const start = now();
  const found = federated(job, stackDepth);
  if ("wantedTables" in found) return found;
  const { plan, federation, locator, source, writerOf, readAt } = found;
  const { split, reasons } = federation;
  const header = headerOf(split, reasons.all, source);
  // Pin the wire profile, so that an executor reads the plan as the same Substrait release as we did.
  const sent = { ...job.plan, wireProfile: job.plan.wireProfile || profileOf(source.format) };
  const nodes =
    job.goal === "explain" ? explainSplit(split, reasons, { tableOf: (read) => locator.locateRead(read)?.table }) : [];
  const kind = job.outlineKind;
  const outline = kind && outlineOf(plan, { kind, split, reasons, fullName: (name) => fullNameAmong(locator, name) });
  const lighten: TaskContext["lighten"] = (roots, { dialect }) => {
    const inputs = new ValueInputs(plan, { prefix: "ferry_list_", newColumn: federation.newColumn });
    const lighter = roots.map((root) => ({ ...root, rel: withListsAsInputs(root.rel, dialect, inputs) }));
    return { roots: lighter, carried: inputs.inputs };
  };
  const context = { locator, sites: job.sites, sent, source, writerOf, lighten };
  const tasks = job.goal === "run" ? tasksOf(federation, context) : [];
  const gauges = job.gaugeBytes === undefined ? undefined : gaugesOf(federation, job.gaugeBytes, context);
  const probes = [...(job.fileSources ? [] : fileReads(plan))].map(([key, read]) => probeOf(key, read, job, writerOf));
  const change = writeTarget(plan, locator, federation);
  return {
    header,
    nodes,
    outline,
    tasks,
    gauges,
    change,
    probes,
    readsClock: plan.readsClock === true,
    hasWideSum: hasWideSum(split.roots),
    times: [start, readAt, now()],
  };
}

export interface FailurePlace {
  readonly job: PlanningJob;
  /** The names of the failed call's results. */
  readonly fragments: readonly string[];
  /** In the plan that the fragment's executor was sent. */
  readonly path: string;
}

/** Maps a fragment's path to the caller's plan. It repeats the planning, so that successful calls need no path map. */
export function placeFailure({ job, fragments, path }: FailurePlace, stackDepth?: number): string {
  const found = federated(job, stackDepth);
  if ("wantedTables" in found) throw bug("a plan that has run lacks its tables");
  const { federation, writerOf } = found;
  const cuts = everyCall(federation.calls).find((call) => call.map(({ name }) => name).join() === fragments.join());
  const reading = { limits: job.limits, stackDepth, functions: registryWith(job.extensions) };
  return cuts?.[0] ? traceBack(cuts, path, writerOf(cuts[0].source), reading) : "";
}

const planBytes = (tasks: readonly Task[]): number =>
  tasks.reduce(
    (sum, { plan, portablePlan, carried, upstream, previews }) =>
      sum +
      carried.reduce((bytes, { arrowIpc }) => bytes + arrowIpc.length, 0) +
      (portablePlan ? 4 : 2) * planSize(plan) +
      planBytes([...upstream, ...previews.map(({ task }) => task)]),
    0,
  );

const module = "services/negotiator/planning.js";

export const PLAN_TASKS: PlanningTask<PlanningJob, Planned | TablesWanted> = {
  module,
  run: planTasks,
  reuse: {
    circumstances({ plan: _, startedAt: __, sites, extensions, ...values }) {
      return values.fileSources || values.goal !== "run" ? undefined : { shared: [...sites, ...extensions], values };
    },
    bytesOf(result) {
      if (result.readsClock) return undefined;
      if ("wantedTables" in result) return 4 * JSON.stringify(result).length;
      const outlineBytes = 2 * (result.outline?.split.length ?? 0);
      return outlineBytes + 4 * toBinary(HeaderSchema, result.header).length + planBytes(result.tasks);
    },
    renew: (result) =>
      "wantedTables" in result
        ? result
        : { ...result, header: clone(HeaderSchema, result.header), times: [now(), now(), now()] },
  },
};
export const PLACE_FAILURE: PlanningTask<FailurePlace, string> = { module, run: placeFailure };
