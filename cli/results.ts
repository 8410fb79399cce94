import { createReadStream } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { bug, FerryError } from "../lib/base/error.js";
import { type CsvOptions, writeCsv } from "../lib/client/formats/csv.js";
import { writeJson } from "../lib/client/formats/json.js";
import { parquetNames } from "../lib/client/unique-names.js";
import type { ExecuteEvent } from "../lib/transport/service.js";
import { isBinary, type ResultFormat } from "./formats/names.js";
import { writeTable } from "./formats/table.js";
import type { Output } from "./output.js";
import { scratchFolder } from "./scratch.js";

export interface ResultOptions extends CsvOptions {
  readonly format: ResultFormat;
  readonly maxRows: number;
  readonly signal: AbortSignal;
}

/** Writes the results of a plan that runs whole, in the order of its roots. */
export async function writeResults(
  events: AsyncIterable<ExecuteEvent>,
  output: Output,
  options: ResultOptions,
): Promise<void> {
  const stream = events[Symbol.asyncIterator]();
  try {
    const { value: opening } = await stream.next();
    if (opening?.case !== "header") throw bug("a result did not start with a header");
    const [first, ...later]: string[] = opening.value.fragments.map(({ name }: { name: string }) => name);
    if (isBinary(options.format) && (first === undefined || later.length > 0)) {
      throw new FerryError({
        code: "failed_precondition",
        problem: `the plan has ${opening.value.fragments.length} results, and ${options.format} output holds one`,
        remedy: "use --format table, json or csv, or run each root as a plan of its own",
      });
    }

    // Batches of several results may interleave, so all but the first result wait on disk.
    const folder = later.length > 0 ? scratchFolder() : "";
    const waiting = new Map(later.map((name, i) => [name, join(folder, `${i}.arrows`)]));
    async function* firstPieces(): AsyncGenerator<Uint8Array, void> {
      for await (const event of { [Symbol.asyncIterator]: () => stream }) {
        if (event.case !== "batch") continue;
        const file = waiting.get(event.value.fragment);
        if (file === undefined) yield event.value.arrowIpc;
        else await appendFile(file, event.value.arrowIpc);
      }
    }

    // A plan without a result is still run to its end.
    if (first === undefined) await firstPieces().next();
    else await writeResult(firstPieces(), output, options);
    for (const file of waiting.values()) {
      if (options.format !== "json") await output.write("\n");
      await writeResult(createReadStream(file, { signal: options.signal }), output, options);
    }
  } finally {
    await stream.return?.();
  }
}

async function writeResult(pieces: AsyncIterable<Uint8Array>, output: Output, options: ResultOptions): Promise<void> {
  switch (options.format) {
    case "table":
      return writeTable(pieces, output, options.maxRows);
    case "json":
      return writeJson(pieces, output);
    case "csv":
      return writeCsv(pieces, output, options);
    case "arrow":
      return copy(pieces, output);
    case "parquet": {
      const { writeParquet } = await import("../connectors/duckdb/parquet-output.js");
      const file = join(scratchFolder(), "result.parquet");
      await writeParquet(pieces, { file, rename: parquetNames, signal: options.signal });
      return copy(createReadStream(file, { signal: options.signal }), output);
    }
  }
}

async function copy(pieces: AsyncIterable<Uint8Array>, output: Output): Promise<void> {
  for await (const piece of pieces) await output.write(piece);
}
