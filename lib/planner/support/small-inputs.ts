// An engine that cannot store a table may still take a call's inputs as text inside its statement, if they are small.
import { quoted } from "../../base/error.js";
import type { Dialect } from "../../capabilities/dialect.js";
import type { Column } from "../../plan/expr.js";
import type { TableInfo } from "../../plan/table.js";
import { formatType } from "../../plan/type-text.js";
import { isNumeric, isText, type Type } from "../../plan/types.js";
import { dotted } from "./site.js";

/** The code of the reason for an input that such an engine does not take. */
export const INPUT_NOT_TAKEN = "input_not_taken";

/** The most Arrow bytes that a call's inputs may have together. Undefined if the site takes any inputs, or none. */
export function smallInputBytes({ relations }: Dialect): number | undefined {
  const bytes = Number(relations.get("READ")?.choices.small_inputs?.[0]);
  return bytes > 0 ? bytes : undefined;
}

export function withoutSmallInputs(dialect: Dialect): Dialect {
  const read = dialect.relations.get("READ");
  if (read === undefined) return dialect;
  const narrowed = { ...read, choices: { ...read.choices, small_inputs: [] } };
  return { ...dialect, relations: new Map([...dialect.relations, ["READ", narrowed]]) };
}

const MICROSECONDS = 6;

/** Whether engines read the type's values from their usual text. */
export function hasTextForm(type: Type): boolean {
  if (type.alias) return false;
  if (type.kind === "time" || type.kind === "timestamp" || type.kind === "timestamp_tz")
    return type.precision <= MICROSECONDS;
  return isNumeric(type) || isText(type) || type.kind === "bool" || type.kind === "date" || type.kind === "uuid";
}

/** Why a read of these columns of an input cannot be part of a statement. `stored` gives a column's type in the input. */
export function whyNotTaken(
  input: TableInfo,
  maxBytes: number,
  { columns, stored }: { columns: readonly Column[]; stored: (column: Column) => Type | undefined },
): string | undefined {
  const subject = `the input ${quoted(dotted(input.name))}`;
  if (input.withheld) return `${subject} ${input.withheld}`;
  if ((input.bytes ?? 0) > maxBytes) return `${subject} ${tooLarge(maxBytes)}`;
  for (const column of columns) {
    const type = [column.type, stored(column) ?? column.type].find((one) => !hasTextForm(one));
    if (type)
      return `${subject} has the column ${quoted(column.name)} of type ${formatType(type)}, which this executor takes in no input`;
  }
  return undefined;
}

export const tooLarge = (maxBytes: number): string =>
  `is too large: this executor takes about ${maxBytes} bytes of inputs in a call`;
