import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Decimal128 } from "mongodb";
import { expect, onTestFinished, test } from "vitest";
import { rowsToArrow } from "../../lib/connector/index.js";
import { parseType } from "../../lib/plan/type-text.js";
import { startConsumer } from "../consumers/servers.js";
import { Reader } from "../docs/reader.js";
import { samplesFor } from "../docs/samples.js";
import { DeltaTable, metadata, protocol, remove } from "../duckdb/delta-tables.js";
import { PostgresServer } from "../peers/postgres.js";
import { tempFolder } from "../support/processes.js";
import { server as mongo } from "./shared-server.js";

async function writeSales(lake) {
  const sales = new DeltaTable(lake, "sales");
  const fileOf = (rows) => sales.file(`FROM (VALUES ${rows}) t(customer, product, qty)`);
  const [kept, undone] = [await fileOf("(1, 1, 3), (2, 1, 10), (2, 2, 7), (2, 3, 1)"), await fileOf("(1, 1, 99)")];
  const columns = { customer: "integer", product: "integer", qty: "integer" };
  sales.commit(protocol(), metadata(columns), kept, undone).commit(remove(undone));
}

async function startCustomers() {
  const postgres = new PostgresServer();
  onTestFinished(() => postgres.destroy());
  await postgres.create();
  await postgres.sql("CREATE ROLE ferry LOGIN PASSWORD 'secret'");
  await postgres.sql("CREATE DATABASE crm OWNER ferry");
  const login = { database: "crm", user: "ferry", password: "secret" };
  await postgres.sql("CREATE TABLE customers (id, country) AS VALUES (1, 'CH'), (2, 'NO')", login);
  return postgres.port;
}

async function startRates() {
  const fields = [
    { name: "country", type: parseType("string?") },
    { name: "rate", type: parseType("decimal?<4,1>") },
  ];
  const rows = [
    ["CH", 20n],
    ["NO", 10n],
  ];
  const { url, stop } = await startConsumer("datafusion", { "rates.arrow": rowsToArrow(fields, rows) });
  onTestFinished(stop);
  return Number(new URL(url).port);
}

test("the query of docs/tracing.md joins Delta, PostgreSQL, MongoDB and DataFusion in one trace", async () => {
  const folder = tempFolder();
  const products = ["toys", "books", "toys"].map((category, i) => ({
    _id: i + 1,
    category,
    price: Decimal128.fromString("2.50"),
  }));
  await mongo.client.db("catalog").collection("products").insertMany(products);
  await writeSales(join(folder, "lake"));
  const ports = [
    [5432, await startCustomers()],
    [27017, mongo.port],
    [50051, await startRates()],
  ];
  const samples = samplesFor(import.meta.filename).map((sample) => ({ ...sample, directive: undefined }));
  await new Reader(folder, ports).follow(samples);

  // A span whose parent is not in the trace is drawn as another root.
  const spans = readFileSync(join(folder, "trace.txt"), "utf8")
    .split("\n")
    .filter((line) => line.includes("█"));
  const indent = "negotiator  ".length;
  expect(spans.filter((line) => line[indent] !== " ")).toHaveLength(1);
  expect(spans.filter((line) => /^executor +run /.test(line))).toHaveLength(4);
}, 600_000);
