// How a trial's rows reach the consumer: inside the plan, or in tables that were loaded first.
import { createHash } from "node:crypto";
import { and, eq, field, gt, lt } from "../../lib/connector/conformance/plans/expressions.js";
import { lit } from "../../lib/connector/conformance/plans/literals.js";
import type { Relation } from "../../lib/connector/conformance/plans/messages.js";
import * as r from "../../lib/connector/conformance/plans/relations.js";
import { asTestTable, type SampleTable } from "../../lib/connector/conformance/queries.js";
import { rowsToArrow } from "../../lib/connector/write-rows.js";
import { literal } from "../../lib/plan/expr.js";
import type { Rel, Root } from "../../lib/plan/rel.js";
import type { Type } from "../../lib/plan/types.js";
import { bottomUp } from "../../lib/substrait/consumers/adapt.js";
import { readPlan } from "../../lib/substrait/read/plan.js";
import { type Check, nullable, type ProbeTable, type Trial } from "./trial.js";
import { typeText } from "./type-checks.js";

/** The numbers of the samples to try, from `from` up to `to`. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

/** Gives the relation that has a table's rows, or those of its samples that are within `span`. */
export type Feed = (table: ProbeTable, span?: Span) => Relation;

/** Samples of the same types share a table, in which a last column tells their sets apart. */
export const storedName = ({ name, types }: ProbeTable): string =>
  `ferry_probe_${name ?? `of_${types.slice(0, -1).map(typeText).join("_")}`}`.replace(/\W+/g, "_").replace(/_$/, "");

/** Engines tell the sides of a join apart by their columns' names. */
const columnName = ({ name }: ProbeTable, index: number): string => `${(name ?? "c").replace(/\W.*/, "")}_${index}`;

const columnsOf = (table: ProbeTable, types = table.types): Record<string, Type> =>
  Object.fromEntries(types.map((type, i) => [columnName(table, i), type]));

export function arrowOf(table: ProbeTable): Uint8Array {
  const { fields, rows } = asTestTable(table);
  return rowsToArrow(
    fields.map(({ type }, i) => ({ name: columnName(table, i), type })),
    rows,
  );
}

const setNumber = (table: ProbeTable): number => createHash("sha256").update(arrowOf(table)).digest().readInt32LE(0);

export const within = (table: ProbeTable, span: Span | undefined): ProbeTable =>
  span && table.name === undefined
    ? { ...table, rows: table.rows.filter((row) => Number(row.at(-1)) >= span.from && Number(row.at(-1)) < span.to) }
    : table;

/** A read by the table's name, which `rootOf` replaces by its rows. Ferry's own executor gets them as an input. */
export const inPlan: Feed = (table) => r.read(storedName(table), columnsOf(table));

/** `partsOf` gives a table's whole name at the consumer. */
export const fromStored =
  (partsOf: (name: string) => readonly string[]): Feed =>
  (table, span) => {
    const name = partsOf(storedName(table));
    if (table.name !== undefined) return r.read(name, columnsOf(table));
    const width = table.types.length;
    const all = r.read(name, columnsOf(table, [...table.types, nullable("i32")]));
    const own = r.filter(all, eq(field(width), lit(setNumber(table))));
    const number = field(width - 1);
    const chosen = span ? r.filter(own, and(gt(number, lit(span.from - 1)), lt(number, lit(span.to)))) : own;
    return r.select(chosen, width + 1, ...table.types.map((_, i) => field(i)));
  };

/** Whether this is the filter that takes one set of samples from a stored table. */
export const picksSamples = (rel: Rel): boolean =>
  rel.kind === "filter" && rel.input.kind === "read" && rel.input.table.at(-1)?.startsWith("ferry_probe_of_") === true;

export const relationOf = ({ tables, plan }: Trial, feed: Feed, span?: Span): Relation =>
  plan(...(tables.map((table) => feed(table, span)) as [Relation, Relation, Relation]));

export function rootOf(trial: Trial, feed: Feed, span?: Span): Root {
  const value = r.plan(relationOf(trial, feed, span));
  const [root] = readPlan({ encoding: { case: "json", value }, wireProfile: "" }).plan.roots as [Root];
  const withRows = bottomUp((rel) => {
    const table = rel.kind === "read" && trial.tables.find((one) => storedName(one) === rel.table[0]);
    if (!table) return rel;
    const { path, schema: output } = rel;
    const rows = asTestTable(within(table, span)).rows.map((row) =>
      output.map(({ type }, i) => literal(row[i] ?? null, type, path)),
    );
    return { kind: "values", path, rows, output, order: [] };
  });
  return {
    ...root,
    rel: feed === inPlan ? withRows(root.rel) : root.rel,
    names: root.columns.map((_, i) => `out_${i}`),
  };
}

/** The tables of all trials, by their names. */
export function storedTables(checks: readonly Check[]): Map<string, ProbeTable> {
  const stored = new Map<string, ProbeTable & { readonly rows: SampleTable["rows"][number][] }>();
  const seen = new Set<string>();
  const add = (table: ProbeTable): void => {
    const name = storedName(table);
    if (table.name !== undefined) return void stored.set(name, { ...table, rows: [...table.rows] });
    const set = setNumber(table);
    if (seen.has(`${name} ${set}`)) return;
    seen.add(`${name} ${set}`);
    if (!stored.has(name)) stored.set(name, { types: [...table.types, nullable("i32")], rows: [] });
    stored.get(name)?.rows.push(...table.rows.map((row) => [...row, BigInt(set)]));
  };
  for (const { trials } of checks) for (const { tables } of trials()) tables.forEach(add);
  return stored;
}
