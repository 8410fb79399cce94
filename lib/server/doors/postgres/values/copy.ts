// COPY TO STDOUT, in PostgreSQL's three formats.
import { isValid } from "../../../../arrow/bitmap.js";
import { textColumn } from "../../../../arrow/text-column.js";
import { quoted } from "../../../../base/error.js";
import { isFormula } from "../../../../base/formulas.js";
import type { Zone } from "../../../../base/time-zone.js";
import { isOn, type OptionValue } from "../../../../frontend/sql/commands.js";
import { simpleType } from "../../../../plan/types.js";
import { refusal } from "../sqlstate.js";
import { type ResultColumn, reply } from "../wire/replies.js";
import type { Sink } from "../wire/sink.js";
import { type RowFormat, valueRows } from "./rows.js";
import { textWriter } from "./text.js";
import type { Writer } from "./writer.js";

type Options = ReadonlyMap<string, OptionValue>;

export interface Copy {
  begin(out: Sink): void;
  readonly rows: RowFormat;
  end(out: Sink): void;
  /** Of CSV, the cells so far that a spreadsheet would run. They are written as they are, since programs read COPY too. */
  readonly formulas?: Tally | undefined;
}

interface Tally {
  count: number;
}

const TEXT_OPTIONS = ["format", "encoding", "delimiter", "null", "header"];
const OPTIONS_BY_FORMAT = new Map([
  ["binary", ["format"]],
  ["text", TEXT_OPTIONS],
  ["csv", [...TEXT_OPTIONS, "quote", "escape", "force_quote"]],
]);

const badOption = (problem: string, remedy: string): Error => refusal("22023", `COPY's ${problem}`, remedy);

function character(options: Options, name: string, usual: string): string {
  const given = String(options.get(name) ?? usual);
  if (Buffer.byteLength(given) === 1 && !/[\r\n]/.test(given)) return given;
  throw badOption(`${name} cannot be ${quoted(given)}`, "give one ASCII character that does not end a line");
}

/** How values are set apart. One that has none of the `special` characters, and does not look like NULL, is plain. */
interface Dialect {
  readonly delimiter: string;
  readonly nullText: string;
  readonly special: string;
  protect(text: string, isForced: boolean): string;
  readonly formulas?: Tally;
}

const ESCAPES: Readonly<Record<string, string>> = { "\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t", "\v": "v" };

const anyOf = (characters: string): RegExp =>
  RegExp(`[${[...characters].map((one) => `\\x${one.charCodeAt(0).toString(16).padStart(2, "0")}`).join("")}]`, "g");

function textDialect(options: Options): Dialect {
  const delimiter = character(options, "delimiter", "\t");
  if (/[\\.a-z\d]/.test(delimiter))
    throw badOption(`delimiter cannot be ${quoted(delimiter)}`, "give one that no escape starts with, or use CSV");
  const special = `${Object.keys(ESCAPES).join("")}\\${delimiter}`;
  const pattern = anyOf(special);
  const protect = (text: string): string => text.replace(pattern, (one) => `\\${ESCAPES[one] ?? one}`);
  return { delimiter, nullText: String(options.get("null") ?? "\\N"), special, protect };
}

function csvDialect(options: Options, width: number): Dialect {
  const [delimiter, quote] = [character(options, "delimiter", ","), character(options, "quote", '"')];
  const escapeMark = character(options, "escape", quote);
  const nullText = String(options.get("null") ?? "");
  if (delimiter === quote || nullText.includes(quote))
    throw badOption("quote is also the delimiter, or in the text for NULL", "choose another");
  const [needsQuotes, needsEscape] = [anyOf(`\r\n${delimiter}${quote}`), anyOf(quote + escapeMark)];
  const protect = (text: string, isForced: boolean): string =>
    // A line of only `\.` would end the data.
    isForced || text === nullText || text.search(needsQuotes) >= 0 || (width === 1 && text === "\\.")
      ? `${quote}${text.replace(needsEscape, (one) => escapeMark + one)}${quote}`
      : text;
  return { delimiter, nullText, special: `\r\n\\${delimiter}${quote}`, protect, formulas: { count: 0 } };
}

/** By a cell's first byte. */
const MAY_BE_FORMULA = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(/[^a-z\d]/i.test(String.fromCharCode(byte))),
);

const countingFormulas =
  (write: Writer, formulas: Tally): Writer =>
  (out, row) => {
    const start = out.at;
    write(out, row);
    if (MAY_BE_FORMULA[out.bytes[start] ?? 0] && isFormula(out.bytes.toString("utf8", start, out.at))) formulas.count++;
  };

function lineRows(
  { delimiter, nullText, special, protect, formulas }: Dialect,
  forced: readonly boolean[],
  zone: Zone,
): RowFormat {
  const isSpecial = Uint8Array.from({ length: 256 }, (_, byte) => Number(special.includes(String.fromCharCode(byte))));
  const nullBytes = Buffer.byteLength(nullText);
  const isPlain = ({ bytes, at: end }: Sink, start: number): boolean => {
    for (let at = start; at < end; at++) if (isSpecial[bytes[at] as number]) return false;
    return end - start !== nullBytes;
  };
  return ({ columns }) => {
    const writers = columns.map(({ type, column }, i): Writer => {
      const plain = textWriter(type, column, zone);
      const write = formulas && column.layout === "bytes" ? countingFormulas(plain, formulas) : plain;
      const isForced = forced[i] ?? false;
      return (out, row) => {
        if (i > 0) out.ascii(delimiter);
        if (!isValid(column.validity, row)) return void out.text(nullText);
        const start = out.at;
        write(out, row);
        if (isForced || !isPlain(out, start)) out.text(protect(out.takeText(start), isForced));
      };
    });
    return (out, row) => {
      const start = out.beginMessage("d");
      for (const write of writers) write(out, row);
      out.ascii("\n").endMessage(start);
    };
  };
}

function forcedColumns(options: Options, columns: readonly ResultColumn[]): boolean[] {
  const names = [options.get("force_quote") ?? []].flat();
  const unknown = names.find((name) => name !== "*" && !columns.some((column) => column.name === name));
  if (unknown !== undefined) throw badOption(`force_quote names ${quoted(unknown)}`, "name a column that is copied");
  return columns.map(({ name }) => names.includes("*") || names.includes(name));
}

const SIGNATURE = "PGCOPY\n\xff\r\n\0";

/** As in PostgreSQL, the file's header travels with the first row, or else with the end. Drivers rely on that. */
function binaryCopy(columns: readonly ResultColumn[], zone: Zone): Pick<Copy, "rows" | "end"> {
  let hasHeader = false;
  const header = (out: Sink): Sink => (hasHeader ? out : out.ascii(SIGNATURE).int32(0).int32(0));
  const plainRows = valueRows("d", columns, [true], zone);
  const rows: RowFormat = (batch) => {
    const write = plainRows(batch);
    return (out, row) => {
      const start = out.at;
      write(out, row);
      if (hasHeader) return;
      const values = Buffer.from(out.bytes.subarray(start + 5, out.at));
      out.at = start;
      reply(out, "copyData", () => header(out).copy(values));
      hasHeader = true;
    };
  };
  return { rows, end: (out) => reply(out, "copyData", () => header(out).int16(-1)) };
}

/** Checks the options before anything is written. */
export function copyOf(options: Options, columns: readonly ResultColumn[], zone: Zone): Copy {
  const format = String(options.get("format") ?? "text");
  const allowed = OPTIONS_BY_FORMAT.get(format);
  if (!allowed) throw badOption(`format cannot be ${quoted(format)}`, "use text, csv or binary");
  const other = [...options.keys()].find((name) => !allowed.includes(name));
  if (other) throw refusal("0A000", `COPY in ${format} does not have the option ${quoted(other)}`, "leave it out");
  if (!/^(utf-?8|unicode)$/i.test(String(options.get("encoding") ?? "utf8")))
    throw refusal("0A000", "COPY in another encoding than UTF8 is not supported", "convert the file afterwards");
  const isBinary = Number(format === "binary");
  const announce = (out: Sink): void =>
    reply(out, "copyOutResponse", () => {
      out.byte(isBinary).int16(columns.length);
      for (const _ of columns) out.int16(isBinary);
    });
  if (isBinary) return { begin: announce, ...binaryCopy(columns, zone) };

  const dialect = format === "csv" ? csvDialect(options, columns.length) : textDialect(options);
  if (/[\r\n]/.test(dialect.nullText) || dialect.nullText.includes(dialect.delimiter))
    throw badOption("text for NULL holds the delimiter or the end of a line", "choose another");
  const hasHeader = isOn("header", options.get("header"));
  const names = columns.map(({ name }) => ({ type: simpleType("string"), column: textColumn([name]) }));
  return {
    begin(out) {
      announce(out);
      if (hasHeader) lineRows(dialect, [], zone)({ rows: 1, columns: names })(out, 0);
    },
    rows: lineRows(dialect, forcedColumns(options, columns), zone),
    end() {},
    formulas: dialect.formulas,
  };
}
