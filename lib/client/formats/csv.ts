import type { Value } from "../../arrow/values.js";
import { printable } from "../../base/display.js";
import { isFormula } from "../../base/formulas.js";
import { mapRows, rowBatches, type TextOutput } from "./batches.js";
import { textSpeller } from "./value-text.js";

export interface CsvOptions {
  /** Leaves text as it is even if a spreadsheet would run it. */
  readonly verbatim?: boolean | undefined;
  /** Called for each cell that gets an apostrophe. */
  readonly onFormula?: (() => void) | undefined;
}

/** A header, then the rows. As in PostgreSQL, NULL is nothing and the empty string is `""`. */
export async function writeCsv(
  pieces: AsyncIterable<Uint8Array>,
  output: TextOutput,
  { verbatim = false, onFormula }: CsvOptions = {},
): Promise<void> {
  const inert = (text: string): string => {
    if (verbatim || !isFormula(text)) return text;
    onFormula?.();
    return `'${text}`;
  };
  const cell = (text: string): string => quoteIfNeeded(output.isTerminal ? printable(inert(text)) : inert(text));
  let started = false;
  for await (const batch of rowBatches(pieces)) {
    const spellers = batch.fields.map(({ type }) => textSpeller(type));
    const line = (row: Value[]): string =>
      `${spellers.map((spell, i) => (row[i] == null ? "" : cell(spell(row[i])))).join(",")}\n`;
    const header = started ? "" : `${batch.fields.map(({ name }) => cell(name)).join(",")}\n`;
    await output.write(header + mapRows(batch, line).join(""));
    started = true;
  }
}

const quoteIfNeeded = (text: string): string =>
  /^$|^\s|\s$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
