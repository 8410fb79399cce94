// The commands that look at a running service, and steer it.
import { type Command, Option } from "commander";
import { addConnection } from "../connection.js";
import type { QueriesFlags } from "../operating/calls.js";
import type { OperatingFlags } from "../operating/replicas.js";
import type { TablesFlags } from "../operating/tables.js";
import { addEmbeddedSource, addExamples, EMBEDDED_SOURCE_SETTINGS } from "../options.js";

const addFormat = (command: Command): Command =>
  command.addOption(
    new Option("--format <FORMAT>", "for people, or for programs").choices(["table", "json"]).default("table"),
  );

const addServer = (command: Command): Command =>
  addConnection(
    addFormat(command)
      .requiredOption("--server <URL>", "an executor or a negotiator; separate several by commas to ask each")
      .option("--timeout <TIME>", "give up after this long", "10s"),
  );

export function addTables(program: Command): void {
  const command = program
    .command("tables")
    .description("list the tables, also those that cannot be read, or one table's columns")
    .argument("[NAME]", "a table, with or without its source")
    .addOption(
      new Option("--server <URL>", "ask this server").conflicts([...Object.keys(EMBEDDED_SOURCE_SETTINGS), "config"]),
    )
    .option("--timeout <TIME>", "give up after this long, such as 30s")
    .action(async (name: string | undefined, flags: TablesFlags) =>
      (await import("../operating/tables.js")).tables(name, flags),
    );
  addExamples(
    addConnection(addEmbeddedSource(addFormat(command))),
    "ferry tables --server localhost:7340",
    "ferry tables sales --data ./tables",
  );
}

export function addStatus(program: Command): void {
  const command = program
    .command("status")
    .description("show each source and replica with its health, engine, release and load")
    .action(async (flags: OperatingFlags) => (await import("../operating/status.js")).status(flags));
  addExamples(addServer(command), "ferry status --server localhost:7341");
}

export function addQueries(program: Command): void {
  const command = program
    .command("queries")
    .description("list the running and recent calls, or show one with its split and its tasks")
    .argument("[ID]", "a call's id")
    .option("--running", "list only the calls that have not ended")
    .option("--limit <N>", "list this many at most, up to 1000", "50")
    .action(async (id: string | undefined, flags: QueriesFlags) => {
      const { listCalls, showCall } = await import("../operating/calls.js");
      await (id === undefined ? listCalls(flags) : showCall(id, flags));
    });
  addExamples(
    addServer(command),
    "ferry queries --server localhost:7341",
    "ferry queries 3f9c0a71d2be --server localhost:7341",
  );
}

export function addCancel(program: Command): void {
  const command = program
    .command("cancel")
    .description("stop a running call, at every hop")
    .argument("<ID>", "its id, from ferry queries")
    .action(async (id: string, flags: OperatingFlags) => (await import("../operating/calls.js")).cancelCall(id, flags));
  addExamples(addServer(command), "ferry cancel 3f9c0a71d2be --server localhost:7341");
}
