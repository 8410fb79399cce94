import { padding, widthOf } from "../../lib/base/width.js";
import { type Paint, printable, type Style } from "../terminal.js";

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => string;
  readonly alignsRight?: boolean;
  readonly style?: (row: Row) => Style | undefined;
}

/** A wider cell pushes only its own line to the right. */
const MAX_WIDTH = 60;

/** A line of titles and one for each row, with `notesOf` below it. Columns that are empty throughout are left out. */
export function columnLines<Row>(
  rows: readonly Row[],
  columns: readonly Column<Row>[],
  { paint, notesOf }: { readonly paint: Paint; readonly notesOf?: (row: Row) => readonly string[] },
): string[] {
  const shown = columns
    .map((column) => ({ ...column, cells: rows.map((row) => printable(column.cell(row))) }))
    .filter(({ cells }) => cells.some(Boolean))
    .map((column) => {
      const widest = column.cells.reduce((most, cell) => Math.max(most, widthOf(cell)), widthOf(column.title));
      return { ...column, width: Math.min(widest, MAX_WIDTH) };
    });
  const line = (cellOf: (column: (typeof shown)[number]) => [text: string, style: Style | undefined]): string =>
    shown
      .map((column) => {
        const [text, style] = cellOf(column);
        const painted = style && text ? paint(style, text) : text;
        const space = padding(text, column.width);
        return column.alignsRight ? space + painted : painted + space;
      })
      .join("  ")
      .trimEnd();
  if (rows.length === 0) return [];
  return [
    line(({ title }) => [title, "bold"]),
    ...rows.flatMap((row, i) => [
      line(({ cells, style }) => [cells[i] ?? "", style?.(row)]),
      ...(notesOf?.(row) ?? []).filter(Boolean).map((note) => `  ${paint("yellow", printable(note))}`),
    ]),
  ];
}
