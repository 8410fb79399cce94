// Arrow's own Flight SQL client, in C++, against a negotiator over two executors.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { fromJson, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { tableFromArrays, tableFromIPC, tableToIPC } from "apache-arrow";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readArrow } from "../../lib/arrow/index.js";
import { ExpressionSchema, RelSchema } from "../../lib/gen/substrait/algebra_pb.js";
import { binary, flightSql, statement } from "../flight-sql/client.js";
import { Cluster } from "../negotiator/cluster.js";
import * as p from "../support/plans.js";
import { gt, parameter } from "../support/plans.js";
import { projectDir, start } from "../support/processes.js";

const run = promisify(execFile);
const cluster = new Cluster();
const folder = cluster.folder();
const program = join(folder, "client");
const servers = {};

async function compile() {
  const prefix = dirname(dirname((await run("sh", ["-c", "command -v python"])).stdout.trim()));
  const [source, lib] = [join(projectDir, "test/flight-sql/client.cc"), join(prefix, "lib")];
  const libraries = ["-larrow_flight_sql", "-larrow_flight", "-larrow", `-L${lib}`, `-Wl,-rpath,${lib}`];
  await run("g++", ["-std=c++20", "-isystem", join(prefix, "include"), source, "-o", program, ...libraries]);
}

beforeAll(async () => {
  const sales = cluster.data({ sales: ["item,amount", "1,10", "1,5", "2,7"] });
  const items = cluster.data({ items: ["id,name", "1,pen", "2,ink"] });
  servers.eu = await cluster.executor({ sourceId: "eu", data: sales, writable: true });
  servers.us = await cluster.executor({ sourceId: "us", data: items });
  servers.negotiator = await cluster.serve(await cluster.negotiator([servers.eu, servers.us]));
  await compile();
});
afterAll(() => cluster.close());

async function ask(request, { source, parameters, server = servers.negotiator } = {}) {
  const file = join(folder, "parameters.arrows");
  if (parameters) writeFileSync(file, tableToIPC(tableFromArrays(parameters)));
  const kind = source === undefined ? [] : [typeof source === "string" ? "sql" : "plan"];
  const args = [String(server.flightPort), request, ...kind, ...(parameters ? [file] : [])];
  const { status, bytes, stderr } = await start(program, args, { input: source }).exited;
  if (status !== 0) throw new Error(stderr);
  return bytes;
}
const rowsOf = async (...request) => readArrow(await ask(...request)).rows;

const TOTALS = "SELECT name, max(amount) FROM sales JOIN items ON item = id";

test("it runs SQL and plans, and shows their errors", async () => {
  expect(await rowsOf("query", { source: `${TOTALS} GROUP BY 1 ORDER BY 1` })).toEqual([
    ["ink", 7n],
    ["pen", 10n],
  ]);
  expect(await rowsOf("query", { source: binary(p.plan(p.read("items", { name: "string?" }))) })).toEqual([
    ["pen"],
    ["ink"],
  ]);
  await expect(ask("query", { source: "TABLE itmes" })).rejects.toThrow(/the nearest is "items"/);
  await expect(ask("update", { source: "DROP TABLE items" })).rejects.toThrow(/only with --writable/);
});

test("it prepares queries, but drops the handle that holds their values, and is told so", async () => {
  expect(await rowsOf("prepare", { source: `${TOTALS} WHERE id = 1 GROUP BY 1` })).toEqual([["pen", 10n]]);
  const request = { source: `${TOTALS} WHERE name = $1 GROUP BY 1`, parameters: { name: ["pen"] } };
  await expect(ask("prepare", request)).rejects.toThrow(/use the handle that binding returns/);
});

test("it finds tables in its session's catalog", async () => {
  const source = "SELECT count(*) FROM items";
  expect(await rowsOf("catalog=us", { source })).toEqual([[2n]]);
  await expect(ask("catalog=eu", { source })).rejects.toThrow(/"eu.items" does not exist/);
});

test("it lists catalogs, schemas and tables, by names that SQL takes", async () => {
  expect(await rowsOf("catalogs")).toEqual([["eu"], ["us"]]);
  expect(await rowsOf("schemas")).toEqual([
    ["eu", ""],
    ["us", ""],
  ]);
  expect(await rowsOf("table-types")).toEqual([["TABLE"]]);
  expect(await rowsOf("tables")).toEqual([
    ["eu", "", "sales", "TABLE"],
    ["us", "", "items", "TABLE"],
  ]);
  for (const [catalog, , name, , schema] of await rowsOf("columns")) {
    const { fields } = readArrow(await ask("query", { source: `SELECT * FROM "${catalog}"."${name}"` }));
    expect(readArrow(schema).fields).toEqual(fields);
  }
});

test.for(["primary-keys", "exported-keys", "imported-keys", "cross-reference"])("there are no %s", async (request) => {
  expect(await rowsOf(request)).toEqual([]);
});

test("each type that is listed can be named in a cast", async () => {
  const names = (await rowsOf("types")).map(([name]) => name);
  expect(names).toContain("double precision");
  const source = `SELECT ${names.map((name) => `CAST(NULL AS ${name})`)}`;
  expect(await rowsOf("query", { source })).toEqual([names.map(() => null)]);
});

test("the server tells its Substrait releases, and whether it writes", async () => {
  const infoOf = async (server) =>
    Object.fromEntries(
      tableFromIPC(await ask("info", { server }))
        .toArray()
        .map(({ info_name, value }) => [info_name, value]),
    );
  const info = await infoOf(servers.us);
  expect(info).toMatchObject({
    0: "Ferry",
    3: true,
    502: false,
    5: true,
    6: "0.20.0",
    7: "0.107.0",
    8: 0,
    557: 2n ** 20n,
  });
  expect([...info[508]]).toContain("ILIKE");
  expect(await infoOf(servers.eu)).toMatchObject({ 3: false, 502: true });
});

test("it runs updates, plain and prepared", async () => {
  const target = { namedTable: { names: ["eu", "log"] }, tableSchema: p.schema({ n: "i32" }) };
  const write = (op, input) =>
    binary(p.plan({ write: { op: `WRITE_OP_${op}`, ...target, input, output: "OUTPUT_MODE_MODIFIED_RECORDS" } }));
  expect(String(await ask("update", { source: write("CTAS", p.ints(1, 2)) }))).toBe("2");
  expect(String(await ask("prepare", { source: write("INSERT", p.ints(3)) }))).toBe("1");
  const above = write("INSERT", p.filter(p.ints(4, 5), gt(p.field(0), parameter(1, "i32"))));
  expect(String(await ask("prepare", { source: above, parameters: { least: Int32Array.of(4) } }))).toBe("1");
  expect(await rowsOf("query", { source: "TABLE log ORDER BY 1" })).toEqual([[1], [2], [3], [5]]);
});

test("SQL and a plan too deep for the main thread are read in a worker", async () => {
  const sum = `SELECT ${"1+".repeat(3000)}1 -- ${"x".repeat(20_000)}`;
  expect(await flightSql(servers.us).rows(statement(sum))).toEqual([[3001]]);
});

test("a plan past the default limits is taken by a server that has raised them", async () => {
  // Protobuf's own writer would overflow the stack, so each filter is put around the bytes of the one below.
  const field = (number, ...parts) =>
    new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(Buffer.concat(parts)).finish();
  const always = field(3, toBinary(ExpressionSchema, fromJson(ExpressionSchema, p.lit(true))));
  let rel = toBinary(
    RelSchema,
    fromJson(RelSchema, { read: { baseSchema: { names: [], struct: {} }, namedTable: { names: ["t"] } } }),
  );
  for (let i = 0; i < 2001; i++) rel = field(2, field(2, rel), always);
  const limits = { maxRelationDepth: 2100 };
  const raised = await cluster.serve({ getCapabilities: async () => ({ limits }) });
  const cmd = statement(field(3, field(1, rel)), "0.101.0");
  expect((await flightSql(raised).info(cmd)).endpoint).toHaveLength(1);
  limits.maxRelationDepth = 2000;
  await expect(flightSql(raised).info(cmd)).rejects.toMatchObject({ code: "resource_exhausted" });
});
