// A plan may declare any of a table's columns, in any order and with other types. A consumer gets the table's own.
import {
  bindColumns,
  bindsByName,
  bug,
  builtInCall,
  type Column,
  type ColumnInfo,
  type CompileOptions,
  type Computed,
  castTo,
  columnRef,
  declarable,
  type Expr,
  exactDigits,
  FerryError,
  type ForeignReader,
  formatType,
  isText,
  makeFilter,
  makeProject,
  quoted,
  type Read,
  type Rel,
  type Site,
  type Support,
  sameValues,
  simpleType,
  type Type,
  tableFor,
  variationOf,
  widens,
} from "../../lib/connector/index.js";
import type { ServedTable } from "./catalog.js";

export interface Binding {
  readonly site: Site<ServedTable>;
  readonly support: Support;
  readonly reader: ForeignReader;
  readonly newColumn: CompileOptions["newColumn"];
}

export interface StoredRead {
  /** Puts out all that it declares. */
  readonly read: Read;
  /** The column of `read` that holds the values of one that the plan declares. */
  readonly storedFor: (declared: Column) => Column;
}

const UNKNOWN: Type = { kind: "unknown", nullable: true };

/** Text is text to a consumer, and its length is checked when it comes back. */
const needsNoCast = (from: Type, to: Type): boolean => sameValues(from, to) || (isText(from) && isText(to));

function servedTable(sent: Read, { site }: Binding): ServedTable {
  const table = tableFor(site, sent);
  if ("unavailable" in table) throw bug(`a fragment was cut although ${table.unavailable}`);
  return table;
}

export function storedRead(sent: Read, binding: Binding): StoredRead {
  const { reader, newColumn } = binding;
  const table = servedTable(sent, binding);
  const bound = bindColumns(sent, table);
  const users = new Map(sent.output.map((column) => [bound.get(column.id), column]));
  // Rows are counted by a column, so one is always read.
  const counted = users.size === 0 ? table.columns.find(({ type }) => type) : undefined;
  const stored = new Map<ColumnInfo | undefined, Column>();
  const variations: number[] = [];
  for (const info of table.columns) {
    const { name, type = UNKNOWN } = info;
    const user = users.get(info);
    if (bindsByName(reader) && user === undefined && info !== counted) continue;
    const variation = variationOf(info.nativeType, reader);
    const isAsDeclared = user && !variation && needsNoCast(type, user.type);
    const { id } = isAsDeclared ? user : newColumn(columnRef({ id: 0, name, type }, sent.path));
    stored.set(
      info,
      declarable({ id, name, type: variation?.kind ? simpleType(variation.kind, type.nullable) : type }, reader),
    );
    variations.push(variation?.number ?? 0);
  }
  const schema = [...stored.values()];
  return {
    read: { ...sent, table: table.parts, schema, variations, output: schema },
    storedFor: ({ id }) => stored.get(bound.get(id)) as Column,
  };
}

const cannotCheck = (column: Column, what: string): FerryError =>
  new FerryError({
    code: "failed_precondition",
    problem: `column ${quoted(column.name)} is declared as ${formatType(column.type)}, and the server cannot be asked ${what}`,
    remedy: "declare the type that the table has",
  });

/** A cast that keeps every digit either loses nothing or fails. */
function converted(stored: Column, column: Column, sent: Read, binding: Binding): Computed {
  // The read may declare a stand-in for the table's type.
  const { type: held = UNKNOWN, nativeType = "" } = bindColumns(sent, servedTable(sent, binding)).get(column.id) ?? {};
  if (variationOf(nativeType, binding.reader)?.isOnlyRead) throw cannotCheck(column, `to compute on ${nativeType}`);
  const [from, to] = [exactDigits(held), exactDigits(column.type)];
  const isLossless =
    needsNoCast(held, column.type) || widens(held, column.type) || (from && to && from.scale <= to.scale);
  const expr = castTo(columnRef(stored, sent.path), isText(column.type) ? simpleType("string") : column.type);
  if (isLossless && binding.support.has("PROJECT") && binding.support.runsExpr(expr)) return { column, expr };
  throw cannotCheck(column, `to convert it from ${formatType(held)} without loss`);
}

/** The rows in which a column that is declared required holds NULL. Undefined if no such column can. */
function nullsInRequired(sent: Read, binding: Binding): Rel | undefined {
  const own = storedRead(sent, binding);
  const required = sent.output.filter((column) => !column.type.nullable && own.storedFor(column).type.nullable);
  const { read, storedFor } = storedRead({ ...sent, output: required }, binding);
  const [first, ...more] = required.map(
    (column): Expr => builtInCall("is_null", [columnRef(storedFor(column), sent.path)]),
  );
  if (first === undefined) return undefined;
  const condition = more.length > 0 ? builtInCall("or", [first, ...more]) : first;
  if (binding.support.has("FILTER") && binding.support.runsExpr(condition)) return makeFilter(sent, read, [condition]);
  throw cannotCheck(required[0] as Column, "whether it holds a NULL");
}

export interface BoundRead {
  /** Has the columns that the plan declares. */
  readonly rel: Rel;
  /** Must have no rows, or the plan's schema is wrong for the table. */
  readonly misfits: Rel | undefined;
}

/** For a read whose rows the consumer computes on, and so Ferry never sees. */
export function boundRead(sent: Read, binding: Binding): BoundRead {
  const { read, storedFor } = storedRead(sent, binding);
  const computed = sent.output
    .filter((column) => storedFor(column).id !== column.id)
    .map((column) => converted(storedFor(column), column, sent, binding));
  const kept = sent.output.length > 0 ? sent.output : read.output.slice(0, 1);
  const projects = computed.length > 0 || (kept.length < read.output.length && binding.support.has("PROJECT"));
  const rel = projects ? makeProject({ path: sent.path }, read, computed, kept) : read;
  return { rel, misfits: nullsInRequired(sent, binding) };
}
