// What `run` and `sql` do with a plan: print its result, or save what was handed back.

import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { quoted } from "../lib/base/error.js";
import { peekHeader } from "../lib/client/events.js";
import { PLAN_FILE } from "../lib/client/residual-files.js";
import { BatchSchema, HeaderSchema } from "../lib/gen/ferry/v1/executor_pb.js";
import type { ExecuteEvent } from "../lib/transport/service.js";
import { checkShape } from "../lib/transport/shape.js";
import type { Call } from "./call.js";
import { cutNote, type FirstAnswer, wholeResult } from "./finish.js";
import { writeOutput } from "./output.js";
import { type ResultOptions, writeResults } from "./results.js";
import { saveResidual } from "./saved-residual.js";

export interface Printing extends Omit<ResultOptions, "signal"> {
  readonly file: string;
}

function print(events: AsyncIterable<ExecuteEvent>, { options: { signal } }: Call, printing: Printing): Promise<void> {
  return writeOutput(printing.file, async (output) => {
    await writeResults(events, output, { ...printing, signal });
    signal.throwIfAborted();
  });
}

/** Returns the lines for standard error. */
export async function runToEnd(call: Call, printing: Printing): Promise<string[]> {
  const answer: FirstAnswer = {};
  await print(wholeResult(call, answer), call, printing);
  return cutNote(call, answer, "finished here");
}

/** For SQL's EXPLAIN. Its lines are rows, except in a table, which would cut them. */
export async function runToExplanation(call: Call, printing: Printing): Promise<string[]> {
  const { explanationArrow, explanationLines } = await import("../lib/server/statements/explanation.js");
  const response = await call.service.explain(call.request, call.options);
  const analysis = call.explain?.analyzes ? await (await import("./analysis.js")).analyze(call, response) : undefined;
  const lines = explanationLines(response, analysis);
  async function* events(): AsyncGenerator<ExecuteEvent, void> {
    yield { case: "header", value: create(HeaderSchema, { fragments: [{}] }) };
    for (const arrowIpc of explanationArrow(lines)) yield { case: "batch", value: create(BatchSchema, { arrowIpc }) };
  }
  if (printing.format === "table") await writeOutput(printing.file, (output) => output.write(`${lines.join("\n")}\n`));
  else await print(events(), call, printing);
  return [];
}

const shellWord = (word: string): string => (/^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Runs only the first call. Returns the lines for standard error. */
export async function runToCut(call: Call, printing: Printing, folder: string): Promise<string[]> {
  const events = checkShape(call.service.execute(call.request, call.options));
  try {
    const { header, all } = await peekHeader(events);
    if (header.residual === undefined) {
      await print(all, call, printing);
      return ["note: the whole plan ran, so there is no residual to save"];
    }
    const summary = await saveResidual(folder, header, events);
    const { data, extension } = call.config;
    const flags = [
      ...[folder, ...data].map((path) => ["--data", path]),
      ...extension.map((file) => ["--extension", file]),
    ];
    const command = ["ferry", "run", join(folder, PLAN_FILE), ...flags.flat()].map(shellWord).join(" ");
    return [...cutNote(call, { header, summary }, `saved in ${quoted(folder)}`), `finish it with: ${command}`];
  } finally {
    await events.return();
  }
}
