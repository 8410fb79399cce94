// From a fragment to the plan that the consumer is sent, and what its answer must look like.
import {
  bottomUp,
  type Column,
  type CompileOptions,
  type Cut,
  distinctFields,
  type ErrorFacts,
  FerryError,
  type ForeignReader,
  flattenNames,
  literal,
  parseProfileName,
  type Rel,
  type Site,
  Support,
  simpleType,
  uniqueColumns,
  writeForeign,
} from "../../lib/connector/index.js";
import { readerOf } from "./capabilities.js";
import type { ServedTable } from "./catalog.js";
import { type Binding, boundRead, storedRead } from "./reads.js";

export interface Statement {
  readonly plan: Uint8Array;
  /** Such as "0.57.0". */
  readonly version: string;
  /** Those of the answer's columns. */
  readonly names: readonly string[];
  /** For each field of the result, the answer's column that has its values. */
  readonly picks: readonly number[];
  /** Whether the answer is a table as it is stored, which Ferry converts to the declared types. */
  readonly isStored: boolean;
  readonly isOrdered: boolean;
}

export type FlightSqlProgram =
  | {
      readonly statement: Statement;
      /** Each must give no row: it looks for a NULL in columns that the plan declares required. */
      readonly checks: readonly Statement[];
    }
  | { readonly unwritable: ErrorFacts };

export const versionOf = (profile: string): string => `0.${parseProfileName(profile)}.0`;

/** Without projections, the answer has all of the relation's columns, and Ferry picks. */
function statementOf(rel: Rel, wanted: readonly Column[], reader: ForeignReader, projects: boolean): Statement {
  const own = new Map(rel.output.map((column) => [column.id, column]));
  const listed =
    wanted.length > 0 ? uniqueColumns(wanted).map(({ id }) => own.get(id) as Column) : rel.output.slice(0, 1);
  const columns = projects ? listed : rel.output;
  const positions = new Map(columns.map(({ id }, i) => [id, i]));
  const fields = distinctFields(columns);
  return {
    plan: writeForeign({ rel, columns, names: flattenNames(fields), path: rel.path }, reader),
    version: versionOf(reader.profile),
    names: fields.map(({ name }) => name),
    picks: wanted.map(({ id }) => positions.get(id) as number),
    isStored: rel.kind === "read",
    isOrdered: false,
  };
}

/** An answer without columns loses its number of rows on the way, so a virtual table gets one that nothing reads. */
function withSomeColumn(rel: Rel, { newColumn }: Binding): Rel {
  if (rel.output.length > 0) return rel;
  if (rel.kind !== "values")
    throw new FerryError({ code: "unimplemented", problem: "it has no columns", remedy: "select a column" });
  const zero = literal(0n, simpleType("i32"), rel.path);
  return { ...rel, rows: rel.rows.map(() => [zero]), output: [{ ...newColumn(zero), name: "unused" }] };
}

function programOf({ rel, columns }: Cut, binding: Binding, ordered: boolean): FlightSqlProgram {
  const write = (of: Rel, wanted: readonly Column[]): Statement =>
    statementOf(of, wanted, binding.reader, binding.support.has("PROJECT"));
  if (rel.kind === "read") {
    const { read, storedFor } = storedRead(rel, binding);
    return { statement: write(read, columns.map(storedFor)), checks: [] };
  }
  const checks: Statement[] = [];
  const bound = bottomUp((node) => {
    if (node.kind !== "read") return node;
    const { rel: read, misfits } = boundRead(node, binding);
    if (misfits) checks.push(write(misfits, []));
    return read;
  })(rel);
  const statement = write(withSomeColumn(bound, binding), columns);
  return { statement: { ...statement, isOrdered: ordered && rel.order.length > 0 }, checks };
}

export function compileFragment(cut: Cut, site: Site<ServedTable>, options: CompileOptions): FlightSqlProgram {
  const binding = { site, support: new Support(site), reader: readerOf(site.dialect), newColumn: options.newColumn };
  try {
    return programOf(cut, binding, options.ordered);
  } catch (error) {
    if (!(error instanceof FerryError) || error.code === "internal") throw error;
    return { unwritable: { ...error.facts, problem: `a fragment cannot be written for the server: ${error.problem}` } };
  }
}
