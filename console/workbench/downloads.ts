// The files that the command would write, made from an answer that the tab holds whole.
import { zipSync } from "fflate";
import { writeCsv } from "../../lib/client/formats/csv.js";
import { writeJson } from "../../lib/client/formats/json.js";
import { fragmentFile, NOTE_FILE, PLAN_FILE, residualNote } from "../../lib/client/residual-files.js";
import type { KeptAnswer, KeptFragment } from "./kept-rows.js";

export const RESULT_FORMATS = ["CSV", "JSON", "Arrow"] as const;
export type ResultFormat = (typeof RESULT_FORMATS)[number];

/** How long a browser gets to begin saving. */
const LINK_LIFE_MS = 60_000;

function save(name: string, parts: readonly (Blob | Uint8Array)[]): void {
  const href = URL.createObjectURL(new Blob(parts as BlobPart[], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_LIFE_MS);
}

/** Lets the page draw between pieces. */
async function* paced(pieces: readonly Uint8Array[]): AsyncGenerator<Uint8Array, void> {
  for (const piece of pieces) {
    await new Promise((resolve) => setTimeout(resolve));
    yield piece;
  }
}

/** Gives the number of cells that got an apostrophe, so that no spreadsheet runs them. */
export async function downloadResult({ pieces }: KeptFragment, format: ResultFormat): Promise<number> {
  if (format === "Arrow") {
    save("result.arrows", pieces);
    return 0;
  }
  // A blob lies outside the page's heap.
  const parts: Blob[] = [];
  const output = { isTerminal: false, write: async (text: string) => void parts.push(new Blob([text])) };
  let formulas = 0;
  if (format === "CSV") await writeCsv(paced(pieces), output, { onFormula: () => void formulas++ });
  else await writeJson(paced(pieces), output);
  save(`result.${format.toLowerCase()}`, parts);
  return formulas;
}

export const RESIDUAL_FOLDER = "residual";

/** The folder that `--save-residual` writes, as a ZIP file. */
export function downloadResidual({ header, fragments }: KeptAnswer): void {
  const files = {
    [PLAN_FILE]: Buffer.from(header.residual?.encoding.value ?? ""),
    [NOTE_FILE]: Buffer.from(residualNote(header)),
    ...Object.fromEntries([...fragments].map(([name, { pieces }]) => [fragmentFile(name), Buffer.concat(pieces)])),
  };
  save(`${RESIDUAL_FOLDER}.zip`, [zipSync({ [RESIDUAL_FOLDER]: files }, { level: 0 })]);
}
