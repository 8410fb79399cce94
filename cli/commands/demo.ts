import { type Command, Option } from "commander";
import { catchInterrupts } from "../interrupt.js";
import { addExamples } from "../options.js";

export function addDemo(program: Command): void {
  const command = program
    .command("demo")
    .description("join tables of two executor processes through a negotiator, on sample data")
    .option("--write-tables <DIR>", "only write the sample tables there, to try other commands on")
    .addOption(
      new Option("--serve", "then keep it running, and print its web console's address").conflicts("writeTables"),
    )
    .action(async ({ writeTables: folder, serve = false }: { writeTables?: string; serve?: boolean }) => {
      const signal = catchInterrupts();
      const { runDemo, writeTables } = await import("../demo.js");
      await (folder === undefined ? runDemo(signal, serve) : writeTables(folder));
    });
  addExamples(command, "ferry demo", "ferry demo --serve", "ferry demo --write-tables ./tables");
}
