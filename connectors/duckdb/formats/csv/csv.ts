import type { SqlTable } from "../../../../lib/connector/index.js";
import { ColumnNotations } from "../../catalog/column-notations.js";
import type { Dataset } from "../../catalog/datasets.js";
import { guessedTextBytes, unreadable } from "../../catalog/describe.js";
import { measure } from "../../catalog/infer.js";
import type { Connection } from "../../connection.js";
import { isFileError, nativeError } from "../../errors.js";
import type { SnapshotContext, TableFormat } from "../format.js";
import type { Piece } from "../text/piece.js";
import { ProvenTypes } from "../text/proven-types.js";
import type { TextSyntax } from "../text/syntax.js";
import { TextFiles } from "../text/text-files.js";
import { candidatesOf, csvColumns } from "./columns.js";
import { type CsvLayout, findLayout } from "./layout.js";
import { isTotal, refuseTotals, refuseUnits } from "./rows.js";
import { CsvScan, csvGroups } from "./scan.js";
import { tidyCsv, wholeRowsEnd } from "./tidy.js";

export const csvFormat: TableFormat = {
  name: "csv",
  ending: /\.(csv|tsv)(\.(gz|gzip|zst|zstd))?$/i,
  isText: true,
  snapshot: async (dataset, context) => [await (await context.kept.state(CsvTable)).describe(dataset, context)],
};

/** DuckDB's limit. */
const MAX_DELIMITER_BYTES = 4;

const csvSyntax = (dataset: Dataset): TextSyntax<CsvLayout> => ({
  layoutOf: (file) => findLayout(file, dataset),
  isStrict: (layout) =>
    !(layout.skipped > 0 || layout.padded || layout.escape || dataset.declaration?.nullText) &&
    Buffer.byteLength(layout.delimiter) <= MAX_DELIMITER_BYTES &&
    layout.delimiter !== " ",
  isByLines: () => true,
  wholeRowsEnd,
  tidy: (path, range, layout) => tidyCsv(path, range, layout, dataset),
});

class CsvTable {
  readonly #files = new TextFiles<CsvLayout>();
  readonly #types = new ProvenTypes<CsvLayout>();

  async describe(dataset: Dataset, context: SnapshotContext): Promise<SqlTable> {
    const { connection } = context;
    const update = async (untidy: readonly Piece<CsvLayout>[] = []): Promise<Piece<CsvLayout>[]> =>
      (await this.#files.update(dataset, { syntax: csvSyntax(dataset), context, untidy })).filter(
        ({ facts }) => facts.layout.names.length > 0,
      );
    let pieces = await update();
    if (pieces.length === 0) throw unreadable("it is empty", "give it a row of column names");
    const scan = new CsvScan(dataset, pieces);
    const untidy = await checkRows(connection, dataset, { scan, pieces: this.#types.unseen(pieces) });
    if (untidy.length > 0) {
      const checked = new Set(pieces);
      pieces = await update(untidy);
      await checkRows(connection, dataset, { scan, pieces: pieces.filter((piece) => !checked.has(piece)) });
    }
    const layouts = pieces.map(({ facts }) => facts.layout);
    const delimiter = (layouts.find((layout) => layout.delimiter === ";") ?? layouts[0])?.delimiter ?? ",";
    const notations = new ColumnNotations(dataset, delimiter);
    notations.checkNames([
      ...scan.cells.map(({ name }, i) => name || `column${i + 1}`),
      ...scan.keys.map(({ name }) => name),
    ]);
    const candidates = candidatesOf(scan.cells, notations, dataset);
    const signature = JSON.stringify([delimiter, scan.cells]);
    const { proofs, rows } = await this.#types.prove(connection, candidates, {
      pieces,
      scanOf: (some) => scan.of(some),
      signature,
    });
    const isQuoted = layouts.some(({ usesQuotes }) => usesQuotes);
    const columns = [...csvColumns(scan.cells, { dataset, candidates, proofs, isQuoted }), ...scan.keys];
    this.#files.lendTo(context);
    return {
      name: [dataset.name],
      from: scan.of(pieces),
      columns,
      rows,
      bytes: guessedTextBytes(columns, rows, dataset.files),
    };
  }

  release(): Promise<void> {
    return this.#files.release();
  }
}

/** Refuses rows that are no data, and gives the pieces that need a tidy copy: DuckDB fails on them, or keeps blank rows. */
async function checkRows(
  connection: Connection,
  dataset: Dataset,
  { scan, pieces }: { readonly scan: CsvScan; readonly pieces: readonly Piece<CsvLayout>[] },
): Promise<Piece<CsvLayout>[]> {
  const untidy: Piece<CsvLayout>[] = [];
  for (const group of csvGroups(pieces)) {
    const { isTidy } = group[0].facts;
    const sheet = scan.sheetOf(group);
    const counts = [
      `count(*) FILTER (trim(concat(${sheet.cells.join(", ")})) = '')`,
      `count(*) FILTER (${isTotal(sheet.cells)})`,
    ];
    const [[blanks, totals] = []] = await measure(connection, sheet.from, [counts]).catch((error) => {
      if (isTidy || !isFileError(nativeError(error))) throw error;
      return [];
    });
    if (blanks !== 0 && !isTidy) untidy.push(...group);
    else if (dataset.declaration?.header === undefined) {
      for (const piece of totals === 0 ? [] : group) await refuseTotals(connection, scan.sheetOf([piece]), dataset);
      const first = group.find(({ facts }) => facts.appendedRows === undefined);
      if (first) await refuseUnits(connection, scan.sheetOf([first]), dataset);
    }
  }
  return untidy;
}
