// From a plan's bytes to its header and programs: one pure function between plain data, so that it can run in a worker.
import { serialize } from "node:v8";
import { clone, toBinary } from "@bufbuild/protobuf";
import { bug } from "../../lib/base/error.js";
import type { Connector, TableHandle } from "../../lib/connector/connector.js";
import type { Extension } from "../../lib/functions/extensions/extension.js";
import { registryWith } from "../../lib/functions/extensions/registry.js";
import { type Header, HeaderSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { FileItem, IcebergRead } from "../../lib/plan/files.js";
import type { PlanLimits } from "../../lib/plan/limits.js";
import type { Plan } from "../../lib/plan/rel.js";
import type { Field } from "../../lib/plan/types.js";
import {
  type ExplainedNode,
  explainSplit,
  incompleteError,
  type Reasons,
  reasonsFor,
} from "../../lib/planner/explain/explain.js";
import { type OutlineKind, outlineOf, type PlanOutline } from "../../lib/planner/explain/outline.js";
import { changedTable } from "../../lib/planner/federate/changes.js";
import { headerOf } from "../../lib/planner/split/header.js";
import { columnMaker, split } from "../../lib/planner/split/split.js";
import { type Producer, readFor } from "../../lib/planner/support/producer.js";
import { plainerSupport, type Refusal } from "../../lib/planner/support/refusals.js";
import { fileReads, findTable, type Site, tablesUsed } from "../../lib/planner/support/site.js";
import { readWithTables, type TablesWanted } from "../../lib/planner/support/table-needs.js";
import type { NamedTable } from "../../lib/planner/support/wanted-tables.js";
import type { PlanBytes } from "../../lib/substrait/read/plan.js";
import { now } from "../../lib/telemetry/recording.js";
import type { PlanningTask } from "../../lib/workers/planning.js";

export interface PlanningJob {
  /** The URL from which a worker imports the connector. */
  readonly connectorModule: string;
  readonly plan: PlanBytes;
  readonly producer: Producer;
  readonly site: Site<TableHandle>;
  /** What has been looked up for the site. Undefined if it has all its tables. */
  readonly asked?: readonly NamedTable[] | undefined;
  readonly extensions: readonly Extension[];
  readonly limits: PlanLimits;
  readonly requireComplete: boolean;
  /** Set once the source has refused a fragment of this plan. */
  readonly refusal?: Refusal | undefined;
  /** When the call began, for the context variables. */
  readonly now: number;
  /** Explaining needs the tree, and running needs the programs. */
  readonly goal: "explain" | "run";
  /** Set if the call's server keeps a record of it. */
  readonly outlineKind?: OutlineKind | undefined;
}

export interface Step {
  readonly name: "read" | "split" | "compile";
  readonly start: number;
  readonly end: number;
}

export interface Prepared {
  readonly header: Header;
  readonly nodes: ExplainedNode[];
  readonly outline: PlanOutline | undefined;
  /** The fragments to run, in the order of the header's. None for an explanation. */
  readonly fragments: readonly { readonly name: string; readonly fields: readonly Field[] }[];
  /** One for each fragment. */
  readonly programs: readonly unknown[];
  /** The tables that they read or change. */
  readonly tables: readonly TableHandle[];
  readonly steps: readonly Step[];
  /** The name of the table that they create, change or drop. */
  readonly changes: readonly string[] | undefined;
  /** Whether a program or the residual contains the call's start time. Such a plan cannot be cached. */
  readonly readsClock: boolean;
}

/** The plan reads files that have not been opened yet. Open them and plan again. */
export interface FilesWanted {
  readonly wanted: readonly {
    readonly key: string;
    readonly items: readonly FileItem[];
    readonly iceberg: IcebergRead | undefined;
    readonly schema: readonly Field[];
  }[];
}

const filesWanted = (plan: Plan): FilesWanted["wanted"] =>
  [...fileReads(plan)].map(([key, { files, schema }]) => ({
    key,
    items: files?.items ?? [],
    iceberg: files?.iceberg,
    schema: schema.map(({ name, type }) => ({ name, type })),
  }));

function fullNameAt(site: Site<TableHandle>, name: readonly string[]): readonly string[] | undefined {
  const table = findTable(site, name);
  if (table === undefined) return name;
  return site.inputs?.includes(table) ? undefined : [site.sourceId, ...table.name];
}

export function prepareWith(
  connector: Connector,
  {
    plan: sent,
    producer,
    site,
    asked,
    extensions,
    limits,
    requireComplete,
    refusal,
    goal,
    outlineKind,
    now: startedAt,
  }: PlanningJob,
  stackDepth?: number,
): Prepared | FilesWanted | TablesWanted {
  // findTable indexes only frozen arrays, and a structured clone is not frozen.
  Object.freeze(site.tables);
  const steps: Step[] = [];
  const timed = <T>(name: Step["name"], work: () => T): T => {
    const start = now();
    const result = work();
    steps.push({ name, start, end: now() });
    return result;
  };

  const reading = readWithTables(sent, { asked, findTable: (name) => findTable(site, name) }, (findTable) => {
    const start = now();
    const functions = registryWith(extensions);
    const read = readFor(producer, sent, { limits, stackDepth, functions, now: startedAt, findTable });
    return { ...read, step: { name: "read", start, end: now() } as const };
  });
  if ("wantedTables" in reading) return reading;
  const { plan, source } = reading;
  steps.push(reading.step);
  const wanted = site.files ? [] : filesWanted(plan);
  if (wanted.length > 0) return { wanted };
  const newColumn = columnMaker(plan);
  const { support, obstacles } = plainerSupport(site, refusal);
  const { parts, header, nodes, reasons } = timed("split", () => {
    const parts = split(plan, support, newColumn);
    const reasonsIn = (roots: Plan["roots"]): Reasons => reasonsFor({ ...parts, roots }, obstacles);
    const left = reasonsIn(parts.roots);
    // A plan that was cut for its depth may leave a residual with no obstacle. The original plan then has the reasons.
    const reasons = parts.complete || left.all.length > 0 ? left : reasonsIn(plan.roots);
    if (requireComplete && !parts.complete) throw incompleteError(reasons.all);
    const nodes =
      goal === "explain"
        ? explainSplit(parts, reasons, { tableOf: (read) => (read.files ? undefined : findTable(site, read.table)) })
        : [];
    return { parts, header: headerOf(parts, reasons.all, source), nodes, reasons };
  });
  const cuts = goal === "run" ? parts.cuts : [];
  const compile = (): unknown[] =>
    connector.compile(
      cuts,
      { ...site, dialect: support.site.dialect },
      { ordered: parts.complete, extensions, newColumn },
    );
  const programs = goal === "run" ? timed("compile", compile) : [];
  if (programs.length !== cuts.length) throw bug(`the connector ${connector.name} gave no program for a fragment`);
  const rels = parts.cuts.map(({ rel }) => rel);
  return {
    header,
    nodes,
    outline:
      outlineKind &&
      outlineOf(plan, { kind: outlineKind, split: parts, reasons, fullName: (name) => fullNameAt(site, name) }),
    fragments: cuts.map(({ name, fields }) => ({ name, fields })),
    programs,
    tables: tablesUsed(site, rels),
    steps,
    changes: changedTable(site, rels),
    readsClock: plan.readsClock === true,
  };
}

export type Planning = PlanningTask<PlanningJob, Prepared | FilesWanted | TablesWanted>;

export function planningWith(connector: Connector): Planning {
  // The name matters: the worker calls the export of planning-in-worker.ts that has this function's name.
  const prepare: Planning["run"] = (job, stackDepth) => prepareWith(connector, job, stackDepth);
  return { module: "services/executor/planning-in-worker.js", run: prepare, reuse: REUSE };
}

const REUSE: NonNullable<Planning["reuse"]> = {
  circumstances({ plan: _, now: __, site: { dialect, tables, files, ...site }, extensions, ...values }) {
    if (files || values.goal !== "run") return undefined;
    // Tables that were looked up come in a new array each time.
    return { shared: [dialect, ...(values.asked ? tables : [tables]), ...extensions], values: { ...values, site } };
  },
  bytesOf(result) {
    if ("wanted" in result || result.readsClock) return undefined;
    if ("wantedTables" in result) return 2 * serialize(result).length;
    if (result.changes) return undefined;
    const outlineBytes = 2 * (result.outline?.split.length ?? 0);
    return outlineBytes + 2 * serialize(result.programs).length + 4 * toBinary(HeaderSchema, result.header).length;
  },
  renew(result) {
    if (!("header" in result)) return result;
    const time = now();
    const steps = result.steps.map(({ name }) => ({ name, start: time, end: time }));
    return { ...result, header: clone(HeaderSchema, result.header), steps };
  },
};
