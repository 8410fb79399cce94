import type { Value } from "../../lib/arrow/values.js";
import { padding, shorten, widthOf } from "../../lib/base/width.js";
import { mapRows, rowBatches } from "../../lib/client/formats/batches.js";
import { textSpeller } from "../../lib/client/formats/value-text.js";
import { type Field, isHeldAsText, isNumeric, type Type } from "../../lib/plan/types.js";
import type { Output } from "../output.js";
import { counted, grouped, printable } from "../terminal.js";

// A wider value is cut on a terminal. Elsewhere it is kept whole, and pushes only its own line to the right.
const MAX_WIDTH = 80;
/** Text that is cut shorter than this says nothing, so columns are left out instead. */
const MIN_WIDTH = 10;
const GAP = "  ";
const NULL = "NULL";

interface Column {
  readonly title: string;
  readonly cells: readonly string[];
  readonly alignsRight: boolean;
  readonly widest: number;
  readonly narrowest: number;
}

/** Aligned columns for the first `maxRows` rows, and the count of all. */
export async function writeTable(pieces: AsyncIterable<Uint8Array>, output: Output, maxRows: number): Promise<void> {
  let fields: readonly Field[] = [];
  let total = 0;
  const kept: Value[][][] = [];
  for await (const batch of rowBatches(pieces)) {
    if (total < maxRows) kept.push(mapRows(batch, (row) => row, Math.min(batch.length, maxRows - total)));
    fields = batch.fields;
    total += batch.length;
  }
  const rows = kept.flat();
  const all = fields.map((field, i) =>
    columnOf(
      field,
      rows.map((row) => row[i] ?? null),
    ),
  );
  const widths = fittedWidths(all, output.columns ?? Number.POSITIVE_INFINITY);
  const columns = widths.map((width, i) => columnLines(all[i] as Column, width, output));
  const lines = (columns[0] ?? []).map((_, line) =>
    columns
      .map((column) => column[line])
      .join(GAP)
      .trimEnd(),
  );
  const footer = [
    rows.length === total
      ? `(${counted(total, "row")})`
      : `(the first ${grouped(rows.length)} of ${grouped(total)} rows; see more with --max-rows, or all with --format csv)`,
    ...(widths.length < all.length
      ? [`(${widths.length} of ${all.length} columns fit; see all with --format json)`]
      : []),
  ];
  await output.write(`${[...lines, ...footer.map((line) => output.paint("dim", line))].join("\n")}\n`);
}

/** A truncated number or time would be misread as a different value. */
const mayBeCut = (type: Type): boolean =>
  isHeldAsText(type) || ["binary", "fixed_binary", "list", "struct", "map"].includes(type.kind);

function columnOf({ name, type }: Field, values: readonly Value[]): Column {
  const spell = textSpeller(type);
  const title = visible(name);
  const cells = values.map((value) => (value === null ? NULL : visible(spell(value))));
  const widestCell = cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0);
  const widest = Math.min(Math.max(widestCell, widthOf(title)), MAX_WIDTH);
  const narrowest = Math.min(widest, Math.max(MIN_WIDTH, mayBeCut(type) ? 0 : widestCell));
  return { title, cells, alignsRight: isNumeric(type), widest, narrowest };
}

/** The widths of the leading columns that fit. The widest are narrowed first. */
function fittedWidths(columns: readonly Column[], room: number): number[] {
  let used = -GAP.length;
  const shown = columns.filter(({ narrowest }, i) => {
    used += GAP.length + narrowest;
    return i === 0 || used <= room;
  });
  for (let cap = MAX_WIDTH; ; cap--) {
    const widths = shown.map(({ narrowest, widest }) => Math.max(narrowest, Math.min(widest, cap)));
    if (cap === 0 || widths.reduce((sum, width) => sum + GAP.length + width, -GAP.length) <= room) return widths;
  }
}

/** The name, a rule and the values, all of one width. */
function columnLines({ title, cells, alignsRight }: Column, width: number, { isTerminal, paint }: Output): string[] {
  const line = (whole: string, style?: "bold" | "dim"): string => {
    const text = isTerminal ? shorten(whole, width) : whole;
    const painted = style ? paint(style, text) : text;
    return alignsRight ? padding(text, width) + painted : painted + padding(text, width);
  };
  const rule = paint("dim", "─".repeat(width));
  return [line(title, "bold"), rule, ...cells.map((cell) => line(cell, cell === NULL ? "dim" : undefined))];
}

/** Quotes text that would look like NULL or like nothing. */
const visible = (text: string): string =>
  text === NULL || text.trim() === "" ? `"${printable(text)}"` : printable(text);
