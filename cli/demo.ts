import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { REVENUE_QUERY, type SampleData, writeSampleData } from "../connectors/duckdb/sample-data.js";
import { readArrow } from "../lib/arrow/values.js";
import { bug, quoted } from "../lib/base/error.js";
import { PACKAGE_DIR } from "../lib/base/package.js";
import { collectSpans, connect, createRequest, type FerryClient, runPlan } from "../lib/client/index.js";
import { treeLines } from "../lib/server/statements/explanation-text.js";
import { agreementLines } from "./agreement-text.js";
import { type ChildService, spawnService } from "./child-service.js";
import { systemCause, UsageError } from "./failure.js";
import { standardOutput } from "./output.js";
import { scratchFolder } from "./scratch.js";
import { counted, grouped, note } from "./terminal.js";
import { waterfallLines } from "./waterfall.js";

const { paint } = standardOutput;

export async function writeTables(folder: string): Promise<void> {
  const refuse = (cause: string): never => {
    throw new UsageError(`cannot write the tables to ${quoted(folder)}: ${cause}`, "name another folder");
  };
  const taken = ["sales", "products"].find((name) => existsSync(join(folder, name)));
  if (taken) refuse(`it has a ${quoted(taken)} already`);
  await mkdir(folder, { recursive: true }).catch((error: unknown) => refuse(systemCause(error)));
  const { sales, products } = await writeSampleData(folder);
  for (const table of [sales, products]) note(`wrote ${table.folder}, ${counted(table.rows, "row")}`);
}

/** Sales on one executor and products on another, joined through a negotiator. `serves` keeps them up afterwards. */
export async function runDemo(signal: AbortSignal, serves: boolean): Promise<void> {
  const data = await writeSampleData(scratchFolder());
  await section("The query", REVENUE_QUERY.split("\n"));

  const running: ChildService[] = [];
  const start = (service: "executor" | "negotiator", ...args: string[]): ChildService => {
    running.push(spawnService(service, args, signal));
    return running.at(-1) as ChildService;
  };
  let client: FerryClient | undefined;
  try {
    const warehouse = start("executor", "--source-id", "warehouse", "--data", data.sales.folder);
    const catalog = start(
      "executor",
      "--source-id",
      "catalog",
      "--data",
      data.products.folder,
      "--profile",
      "parquet-reader",
    );
    const urls = await Promise.all([warehouse.url, catalog.url]);
    const negotiator = start("negotiator", ...urls.flatMap((url) => ["--executor", url]));
    const at = async ({ url, pid }: ChildService): Promise<string> => `${await url} (process ${pid})`;
    await section("Three processes", [
      `warehouse   ${await at(warehouse)} has sales, and runs all that DuckDB can.`,
      `catalog     ${await at(catalog)} has products, and can only scan, filter and project.`,
      `negotiator  ${await at(negotiator)} is the one address that the producer knows.`,
    ]);
    client = connect(await negotiator.url);
    await showFederation(client, data, signal);
    if (serves) await serveUntilStopped(await negotiator.url, signal);
  } finally {
    client?.close();
    await Promise.all(running.map((service) => service.stop()));
  }
}

async function serveUntilStopped(url: string, signal: AbortSignal): Promise<void> {
  note(`The demo keeps running until Ctrl-C. Its console is at ${url}/console/`);
  if (!signal.aborted) await once(signal, "abort");
}

async function showFederation(client: FerryClient, data: SampleData, signal: AbortSignal): Promise<void> {
  // This producer can write whatever the most capable executor runs.
  const producer = { ...(await client.getCapabilities({ signal })), tables: [] };
  const { agreements } = await client.negotiate({ producer }, { signal });
  await section("The agreement", agreements.flatMap(agreementLines));

  const plan = await example("revenue-by-category.json");
  const { nodes, header } = await client.explain(createRequest(plan), { signal });
  await section("The split", treeLines(nodes, header?.reasons ?? [], paint));

  const trace = collectSpans("demo", { service: "producer" });
  const { fragments, summary } = await runPlan(client, plan, {
    signal,
    requireComplete: true,
    traceContext: trace.traceContext,
  });
  const spans = trace.finish();
  const rows = fragments.flatMap(({ arrowIpc }) => readArrow(arrowIpc).rows);
  const line = (...[category, ferry, duckdb]: unknown[]): string =>
    `${String(category).padEnd(8)}  ${String(ferry).padStart(12)}  ${String(duckdb).padStart(16)}`;
  await section("The answer", [
    line("category", "Ferry", "DuckDB's own SQL"),
    ...rows.map(([category, revenue], i) => line(category, revenue, data.revenue[i]?.[1])),
  ]);
  if (JSON.stringify(rows) !== JSON.stringify(data.revenue)) throw bug("the demo's answer is not DuckDB's");

  let whole = 0n;
  for await (const event of client.execute(createRequest(await example("both-tables.json")), { signal })) {
    if (event.case === "summary") whole = event.value.bytes;
  }
  const saved = whole - summary.movedBytes - summary.bytes;
  const bytes = (count: bigint): string => `${grouped(count).padStart(grouped(whole).length)} bytes`;
  await section("The bytes moved, as Arrow", [
    `both whole tables  ${bytes(whole)}, ${counted(data.sales.rows + data.products.rows, "row")}`,
    `between executors  ${bytes(summary.movedBytes)}`,
    `to the producer    ${bytes(summary.bytes)}, ${counted(summary.rows, "row")}`,
    `saved              ${bytes(saved)}, ${((100 * Number(saved)) / Number(whole)).toFixed(1)}%`,
  ]);
  await section("The waterfall", waterfallLines(spans, paint));
}

const example = (name: string): Promise<Buffer> => readFile(join(PACKAGE_DIR, "examples", name));

const section = (title: string, lines: readonly string[]): Promise<void> =>
  standardOutput.write(`${paint("bold", title)}\n${lines.map((line) => `  ${line}\n`).join("")}\n`);
