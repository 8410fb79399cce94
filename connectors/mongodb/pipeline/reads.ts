// A stored value is checked and converted where it is used, so a document fails a call only by what the plan needs of it.
import {
  bindColumns,
  bug,
  columnPath,
  FerryError,
  formatPath,
  formatType,
  quoted,
  type Rel,
  type Site,
  type Type,
  tableFor,
} from "../../../lib/connector/index.js";
import type { Layout, MongoTable } from "../schema/table.js";
import { type Code, fieldOf, type Stage, when } from "./code.js";
import { type Compilation, ID_FIELD } from "./program.js";
import { fits, isAbsent, type StoredForm, storedForm } from "./stored-forms.js";

/** A column of a document, or a part of one, with the type that the plan declares for it. */
export interface Place {
  readonly collection: string;
  /** The names of the fields that lead to it. */
  readonly names: readonly string[];
  readonly type: Type;
  readonly layout: Layout;
  readonly planPath: string;
}

/** A value that has not been checked yet. */
export interface Stored {
  /** Where the row holds the column. */
  readonly field: string;
  /** The column, and then each field of a struct that leads to the value. */
  readonly places: readonly [Place, ...Place[]];
}

export const lastPlace = ({ places }: Stored): Place => places.at(-1) as Place;

function fieldPlace(struct: Place, index: number): Place {
  const { type, layout, names } = struct;
  const inner = type.kind === "struct" ? type.fields[index] : undefined;
  const stored = layout.fields?.[index];
  if (inner === undefined || stored === undefined) throw bug("a struct lacks a field that was bound");
  // Fields are bound by position, and other documents may have given the position to another field.
  const declared = type.kind === "struct" ? type.names?.[index] : undefined;
  if (declared !== undefined && declared !== `f${index}` && declared.toLowerCase() !== stored.name.toLowerCase()) {
    throw new FerryError({
      code: "failed_precondition",
      path: struct.planPath,
      problem: `${subjectOf(struct)} has the field ${quoted(stored.name)} where ${quoted(declared)} is declared`,
      remedy: "declare a struct's fields by the table's names",
    });
  }
  return { ...struct, names: [...names, stored.name], type: inner, layout: stored.layout };
}

/** Undefined for a column without values, which has no fields of its own. */
export function storedField(stored: Stored, index: number): Stored | undefined {
  const struct = lastPlace(stored);
  return struct.layout.fields && { ...stored, places: [...stored.places, fieldPlace(struct, index)] };
}

const subjectOf = ({ names, collection }: Place): string =>
  `the field ${quoted(names.join(".").replaceAll(".[]", "[]"))} of ${quoted(collection)}`;

/** What a value that does not fit gives: NULL if it is absent and may be, and else an error. */
function otherwise(c: Compilation, value: string, place: Place): Code {
  const { type, layout, planPath } = place;
  const wanted = layout.onlyNulls ? "was taken to hold no values" : `does not fit ${formatType(type)}`;
  const remedy =
    "correct the document, declare the field's type in the config file, or plan again for the schema as it is now";
  const failure = c.raise(
    { code: "failed_precondition", path: planPath, problem: `${subjectOf(place)} ${wanted}`, remedy, isMisfit: true },
    value,
  );
  return type.nullable ? when(isAbsent(value), null, failure) : failure;
}

function converted(c: Compilation, value: string, place: Place, form: StoredForm): Code {
  const { type, layout, names } = place;
  if (layout.fields) {
    const fields = layout.fields.map((_, i) => fieldPlace(place, i));
    return fields.map((field) => checked(c, fieldOf(value, field.names.at(-1) as string), [field]));
  }
  if (type.kind !== "list" || layout.element === undefined) return form.convert?.(value) ?? value;
  const element = { ...place, names: [...names, "[]"], type: type.element, layout: layout.element };
  return c.map(value, (item) => checked(c, item, [element]));
}

function checked(c: Compilation, stored: Code, [place, next, ...rest]: Stored["places"]): Code {
  const form = next ? { types: ["object" as const] } : storedForm(place.type, place.layout);
  return c.once([stored], (value) => {
    if (form === undefined) return { $ifNull: [value, place.type.nullable ? null : otherwise(c, value, place)] };
    const result = next
      ? checked(c, fieldOf(value, next.names.at(-1) as string), [next, ...rest])
      : converted(c, value, place, form);
    return when(fits(value, form), result, otherwise(c, value, place));
  });
}

export const readStored = (c: Compilation, { field, places }: Stored): Code => checked(c, field, places);

/** For a field of mixed types, of whose values only the plan tells. */
function layoutOf(type: Type): Layout {
  if (type.kind === "list") return { element: layoutOf(type.element) };
  if (type.kind !== "struct") return {};
  return { fields: type.fields.map((field, i) => ({ name: type.names?.[i] ?? `f${i}`, layout: layoutOf(field) })) };
}

export interface Scan {
  readonly table: MongoTable;
  readonly stage: Stage;
  readonly columns: ReadonlyMap<number, Stored>;
}

/** The collection's own names appear only in this first stage, so none can clash with the pipeline's. */
export function compileRead(read: Rel & { kind: "read" }, needed: ReadonlySet<number>, site: Site<MongoTable>): Scan {
  const table = tableFor(site, read);
  if ("unavailable" in table) throw bug(`a fragment was cut although ${table.unavailable}`);
  const bound = bindColumns(read, table);
  const fields: Record<string, Code> = { _id: 0, [ID_FIELD]: "$_id" };
  const columns = new Map<number, Stored>();
  for (const [index, { id, type }] of read.schema.entries()) {
    const column = bound.get(id);
    if (column === undefined || !needed.has(id)) continue;
    const { name } = column;
    const layout = column.behavesAs === "variant" ? layoutOf(type) : column.layout;
    const planPath = formatPath(columnPath(read, index));
    fields[`s${id}`] = fieldOf("$$ROOT", name);
    columns.set(id, {
      field: `$s${id}`,
      places: [{ collection: table.collection, names: [name], type, layout, planPath }],
    });
  }
  return { table, stage: { $project: fields }, columns };
}
