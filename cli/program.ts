// Command files import little at the top and the rest inside their action, so that each loads only what it uses.
import { Command, CommanderError } from "commander";
import { PACKAGE_VERSION } from "../lib/base/package.js";
import { addCapabilities } from "./commands/capabilities.js";
import { addConvert } from "./commands/convert.js";
import { addDemo } from "./commands/demo.js";
import { addExecutor } from "./commands/executor.js";
import { addExplain } from "./commands/explain.js";
import { addNegotiator } from "./commands/negotiator.js";
import { addCancel, addQueries, addStatus, addTables } from "./commands/operating.js";
import { addProbe } from "./commands/probe.js";
import { addRun } from "./commands/run.js";
import { addSql } from "./commands/sql.js";
import { addValidate } from "./commands/validate.js";
import { EXIT_USAGE, reportFailure } from "./failure.js";
import { interruptStatus } from "./interrupt.js";
import { addExamples } from "./options.js";
import { ClosedPipe } from "./output.js";
import { printableLines } from "./terminal.js";

const COMMANDS = [
  addDemo,
  addExecutor,
  addNegotiator,
  addRun,
  addSql,
  addExplain,
  addTables,
  addStatus,
  addQueries,
  addCancel,
  addCapabilities,
  addConvert,
  addValidate,
  addProbe,
];

export function createProgram(): Command {
  const program = new Command("ferry")
    .description("Runs the part of a Substrait plan that it can run exactly, and hands back the rest with the reasons.")
    .version(PACKAGE_VERSION)
    .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
    .exitOverride();
  for (const add of COMMANDS) add(program);
  program.showHelpAfterError("remedy: see ferry --help");
  for (const command of program.commands) command.showHelpAfterError(`remedy: see ferry ${command.name()} --help`);
  return addExamples(
    program,
    "ferry demo",
    `ferry sql "SELECT count(*) FROM sales" --data ./tables`,
    "ferry run plan.json --data ./tables",
    "ferry executor --data ./tables",
  );
}

export async function main(): Promise<void> {
  // A failed write is reported to its own callback. Without a listener, the error event would crash the process.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  try {
    await createProgram().parseAsync();
  } catch (error) {
    process.exitCode = statusOf(error);
  }
}

function statusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  if (error instanceof ClosedPipe) return 0;
  return interruptStatus() ?? reportFailure(error);
}
