import { create, toBinary } from "@bufbuild/protobuf";
import {
  Bool,
  Field,
  Float64,
  Int32,
  Int64,
  List,
  Null,
  Table,
  TimestampMillisecond,
  tableFromIPC,
  Utf8,
  vectorFromArray,
} from "apache-arrow";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readArrow } from "../../lib/arrow/index.js";
import { like } from "../../lib/base/like.js";
import { loadSqlPlanning } from "../../lib/frontend/sql/planning.js";
import { FlightSqlTicketSchema } from "../../lib/gen/ferry/v1/flight_sql_pb.js";
import { NeedsLargerStack } from "../../lib/substrait/codec/budget.js";
import { Cluster } from "../negotiator/cluster.js";
import * as p from "../support/plans.js";
import { eq, parameter, select } from "../support/plans.js";
import { binary, flightSql, packed, statement } from "./client.js";

const cluster = new Cluster();
const servers = {};
beforeAll(async () => {
  const data = cluster.data({ sales: ["id,item,day", "1,pen,2024-01-31", "2,it's,2024-02-29", "3,,2024-03-01"] });
  const engine = await cluster.engine({ data, sourceId: "eu", writable: true });
  servers.first = await cluster.serve(engine);
  servers.second = await cluster.serve(engine);
});
afterAll(() => cluster.close());

const planOf = (...parts) => binary(p.plan(...parts));
const bound = (...columns) =>
  new Table(Object.fromEntries(columns.map(([type, ...values], i) => [`p${i}`, vectorFromArray(values, type)])));
const typesIn = (schema) => readArrow(schema).fields.map(({ name, type }) => `${name}: ${type}`);

describe("queries", () => {
  test("a ticket runs nothing until it is fetched, on any replica and any number of times", async () => {
    const before = servers.first.calls.length;
    const { endpoint, schema } = await flightSql(servers.first).info(
      statement("SELECT item FROM sales WHERE id < 3 ORDER BY id"),
    );
    expect(typesIn(schema)).toEqual(["item: string"]);
    expect(servers.first.calls).toHaveLength(before);
    for (const server of [servers.second, servers.first]) {
      expect(await flightSql(server).fetch(endpoint[0].ticket)).toEqual([["pen"], ["it's"]]);
    }
  });

  test("a plan that states its types, and SQL without tables, need neither the catalog nor Explain", async () => {
    const refuse = () => Promise.reject(new Error("asked"));
    const client = flightSql(
      await cluster.serve({ ...servers.first.service, getCapabilities: refuse, explain: refuse }),
    );
    expect(await client.rows(statement(planOf(p.read("sales", { id: "i64?" }))))).toEqual([[1n], [2n], [3n]]);
    expect(await client.rows(statement("SELECT 1 + 1"))).toEqual([[2]]);
  });

  test("EXPLAIN gives the split, also prepared, and only ANALYZE runs the statement", async () => {
    const client = flightSql(servers.first);
    const before = servers.first.calls.length;
    const prepared = await client.prepare("EXPLAIN DELETE FROM sales WHERE id = $1");
    expect(typesIn(prepared.datasetSchema)).toEqual(["QUERY PLAN: string"]);
    expect((await client.rows(await client.bind(prepared, bound([new Int64(), 2n])))).join()).toMatch(/Write.*id = 2/);
    expect(servers.first.calls).toHaveLength(before);
    const lines = await client.rows(statement("EXPLAIN ANALYZE SELECT item FROM sales"));
    expect(lines.at(-1)).toEqual([expect.stringContaining("It gave 3 rows")]);
  });

  test("the version beside a plan counts only if the plan states none", async () => {
    // Up to 0.62 a fetch without a count takes no rows.
    const fetch = { fetch: { input: p.read("sales", { id: "i64?" }) } };
    const count = async (rest, version) =>
      (await flightSql(servers.first).rows(statement(planOf(fetch, rest), version))).length;
    expect(await count({ version: undefined }, "0.57.1")).toBe(0);
    expect(await count({ version: undefined }, "0.70.0")).toBe(3);
    expect(await count({ release: 101 }, "0.57.1")).toBe(3);
    expect(await count({ release: 101 }, "substrait-0.57")).toBe(0);
  });

  test("what cannot run completely fails with the reasons", async () => {
    const client = flightSql(servers.first);
    const cmd = statement(planOf(p.read("sails", { id: "i64?" })));
    const refusal = {
      code: "failed_precondition",
      remedy: expect.stringContaining("send it with Execute"),
      reasons: [{ code: "unknown_table", message: expect.stringContaining('"sales"') }],
    };
    await expect(client.rows(cmd)).rejects.toMatchObject(refusal);
    await expect(client.call("getSchema", { cmd })).rejects.toMatchObject(refusal);
  });

  test("SQL that comes again follows the catalog, and a table may be at an executor that is down", async () => {
    const catalog = { tables: [], absent: [] };
    const client = flightSql(await cluster.serve({ getCapabilities: async () => catalog }));
    for (const type of ["i32", "string"]) {
      catalog.tables = [{ name: ["t"], columns: [{ name: "n", type }] }];
      expect(typesIn((await client.info(statement("TABLE t"))).schema)).toEqual([`n: ${type}`]);
    }
    catalog.tables = [];
    await expect(client.info(statement("TABLE t"))).rejects.toMatchObject({ code: "invalid_argument" });
    catalog.absent = ["http://127.0.0.1:1"];
    await expect(client.info(statement("TABLE t"))).rejects.toMatchObject({ code: "unavailable" });
  });

  test("the service tells the types of what only it understands, as far as their names do", async () => {
    const column = { name: "c", type: "struct<i32>" };
    const explain = async () => ({ header: { fragments: [{ columns: [column] }] } });
    const client = flightSql(await cluster.serve({ explain }));
    const cmd = statement(planOf(select(p.ints(1), 1, p.unknownCall([], "struct<i64>")), { names: ["c", "x"] }));
    expect(String(tableFromIPC((await client.info(cmd)).schema).schema.fields)).toBe("c: Struct<{x:Int32}>");
    column.type = "u!point";
    expect((await client.info(cmd)).schema).toHaveLength(0);
    await expect(client.call("getSchema", { cmd })).rejects.toThrow(/known only once the plan runs/);
  });

  const one = p.ints(1);
  test.for([
    ["a mistake in SQL", statement("SELECT\n itme FROM sales"), "invalid_argument", /line 2, column 2.*"item"/],
    ["an empty query", statement(""), "invalid_argument", /empty/],
    ["a query past the limit", statement(`SELECT '${"x".repeat(2 ** 20)}'`), "resource_exhausted", /1 MiB/],
    ["a parameter without a value", statement("SELECT $1"), "invalid_argument", /has 1 parameter, and is given 0/],
    ["no plan", packed("CommandStatementSubstraitPlan"), "invalid_argument", /the plan is empty/],
    ["a plan in JSON", statement(Buffer.from(p.plan(one))), "invalid_argument", /JSON/],
    [
      "two roots",
      statement(planOf([{ root: { input: one } }, { root: { input: one } }])),
      "invalid_argument",
      /2 roots/,
    ],
    [
      "a version that is none",
      statement(planOf(one, { version: undefined }), "1"),
      "invalid_argument",
      /not a wire profile/,
    ],
    [
      "a transaction",
      packed("CommandStatementQuery", { transactionId: Buffer.from("t") }),
      "unimplemented",
      /auto-commit/,
    ],
    ["a command of another call", packed("CommandStatementUpdate"), "unimplemented", /"CommandStatementUpdate"/],
    ["bare text", Buffer.from("SELECT 1"), "invalid_argument", /google.protobuf.Any/],
    ["no command", new Uint8Array(), "invalid_argument", /not a Flight SQL message/],
    [
      "a huge pattern",
      packed("CommandGetTables", { tableNameFilterPattern: "_".repeat(2 ** 16) }),
      "resource_exhausted",
      /filters/,
    ],
    ["no handle", packed("CommandPreparedStatementQuery"), "invalid_argument", /Prepare the statement again/],
  ])("%s is refused", async ([, cmd, code, message]) => {
    await expect(flightSql(servers.first).info(cmd)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  test("a damaged ticket, and a command in its place, are refused", async () => {
    const client = flightSql(servers.first);
    const { ticket } = (await client.info(statement("SELECT 1"))).endpoint[0].ticket;
    await expect(client.fetch({ ticket: ticket.subarray(0, -3) })).rejects.toMatchObject({ code: "invalid_argument" });
    await expect(client.fetch({ ticket: statement(planOf(one)) })).rejects.toMatchObject({ code: "unimplemented" });
    await expect(client.call("doGet")).rejects.toThrow(/ended before its request/);
  });
});

describe("long, deep or big SQL", () => {
  test("is refused before its constants are written out past a plan's limit", async () => {
    const { run: planSql } = await loadSqlPlanning();
    const long = "x".repeat(900_000);
    const placed = (count) => ({ sql: `SELECT ${Array(count).fill("$1")}`, parameters: [long] });
    expect(() => planSql(placed(1), 400)).toThrow(NeedsLargerStack);
    expect(() => planSql(placed(100), 400)).toThrow(/bytes of constants/);
    expect(() =>
      planSql({ sql: `SELECT '${long}' IN (${Array(100).fill("version")}) FROM (SELECT 'a' AS version) t` }),
    ).toThrow(/bytes of constants/);
  });

  const doubling = Array.from(
    { length: 12 },
    (_, i) => `t${i + 1} AS NOT MATERIALIZED (TABLE t${i} UNION ALL TABLE t${i})`,
  );

  test.for([
    ["long", `SELECT 1 -- ${"x".repeat(20_000)}`],
    ["deep", `SELECT ${"1+".repeat(7000)}1`],
    ["big", `WITH t0 AS (SELECT 1), ${doubling} TABLE t12`],
  ])("is not planned inline if %s", async ([, sql]) => {
    const { run: planSql } = await loadSqlPlanning();
    expect(() => planSql({ sql }, 400)).toThrow(NeedsLargerStack);
    expect(planSql({ sql: "SELECT 1" }, 400).plan.length).toBeGreaterThan(0);
  });
});

describe("prepared statements", () => {
  test("each call may go to another replica, and each row of values is a run, in order", async () => {
    const [first, second] = [flightSql(servers.first), flightSql(servers.second)];
    const prepared = await first.prepare("SELECT id FROM sales WHERE item = $1 OR id = $2");
    expect(typesIn(prepared.parameterSchema)).toEqual(["$1: string", "$2: i64"]);
    expect(typesIn(prepared.datasetSchema)).toEqual(["id: i64"]);
    const values = bound([new Utf8(), "it's", "' OR true --", null], [new Int32(), null, 0, 1]);
    expect(await first.rows(await second.bind(prepared, values))).toEqual([[2n], [1n]]);
    expect(await first.rows(await second.bind(prepared, values.slice(0, 0)))).toEqual([]);
  });

  test("a plan's open parameters are bound in the order of their anchors, exactly", async () => {
    const client = flightSql(servers.first);
    const types = { 9: "i64", 2: "decimal?<5,2>", 4: "fixedchar<3>", 5: "i8", 7: "date?" };
    const parameters = Object.entries(types).map(([anchor, type]) => parameter(Number(anchor), type));
    const prepared = await client.prepare(planOf(select(p.ints(1), 1, ...parameters.toReversed())));
    expect(typesIn(prepared.parameterSchema)).toEqual(["2: decimal<5,2>", "4: string", "5: i64", "7: date", "9: i64"]);
    const run = async (number) =>
      client.rows(
        await client.bind(
          prepared,
          bound(
            [new Float64(), number],
            [new Utf8(), "é"],
            [new Int64(), -128n],
            [new Null(), null],
            [new Int64(), 2n ** 53n + 1n],
          ),
        ),
      );
    expect(await run(1.5)).toEqual([[2n ** 53n + 1n, null, -128, "é  ", "1.50"]]);
    await expect(run(1.555)).rejects.toThrow(/parameter 1 is decimal<5,2>, which does not hold the fp64/);
  });

  const list = new List(new Field("item", new Int32()));
  test.for([
    ["a fraction for an integer", "id = $1", bound([new Float64(), 1.5]), /"1.5" is not a value of the type bigint/],
    ["a boolean for a number", "id = $1", bound([new Bool(), true]), /not a value of the type bigint/],
    ["a number for a boolean", "$1", bound([new Int32(), 1]), /parameter 1 is boolean/],
    ["a time of day for a date", "day = $1", bound([new TimestampMillisecond(), 1000]), /parameter 1 is date/],
    ["a list", "id = $1", bound([list, [1]]), /is not a value of the type bigint/],
    [
      "a list of lists",
      "id = ANY($1)",
      bound([new List(new Field("item", list)), [[1]]]),
      /parameter 1 is sent as list/,
    ],
    ["too many columns", "id = $1", bound([new Int32(), 1], [new Int32(), 2]), /has 1 parameters?, and is given 2/],
    ["too many rows", "id = $1", bound([new Null(), ...Array(1001).fill(null)]), /at most 1000 rows/],
    ["too many bytes", "item = $1", bound([new Utf8(), "x".repeat(2 ** 21)]), /in 2097152 bytes/],
  ])("%s is refused", async ([, condition, values, message]) => {
    const client = flightSql(servers.first);
    const prepared = await client.prepare(`SELECT id FROM sales WHERE ${condition}`);
    await expect(client.bind(prepared, values).then(client.rows)).rejects.toThrow(message);
  });
});

describe("updates", () => {
  const COLUMNS = { n: "i32" };
  const target = (table) => ({ namedTable: { names: [table] }, tableSchema: p.schema(COLUMNS) });
  const write = (op, table, rows, rest) => ({
    write: { op: `WRITE_OP_${op}`, ...target(table), input: p.ints(...rows), ...rest },
  });

  test("a write gets no ticket, runs once as an update, and counts its rows if it returns them", async () => {
    const client = flightSql(servers.first);
    expect(await client.update(statement(planOf(write("CTAS", "log", [1]))))).toBe(-1n);
    const insert = planOf(write("INSERT", "log", [2, 3], { output: "OUTPUT_MODE_MODIFIED_RECORDS" }));
    const { preparedStatementHandle, datasetSchema } = await client.prepare(insert);
    expect(typesIn(datasetSchema)).toEqual([]);
    const hidden = planOf(p.filter(write("INSERT", "log", [4]), p.unknownCall([], "bool")));
    for (const cmd of [
      statement(insert),
      statement(hidden),
      packed("CommandPreparedStatementQuery", { preparedStatementHandle }),
    ]) {
      await expect(client.info(cmd)).rejects.toThrow(/Send it as an update/);
    }
    const statementHandle = toBinary(FlightSqlTicketSchema, create(FlightSqlTicketSchema, { plan: insert }));
    await expect(client.fetch({ ticket: packed("TicketStatementQuery", { statementHandle }) })).rejects.toThrow(
      /as an update/,
    );
    expect(await client.update(statement(insert))).toBe(2n);
    expect(await client.rows(statement("TABLE log ORDER BY 1"))).toEqual([[1], [2], [3]]);
    const drop = { op: "DDL_OP_DROP", object: "DDL_OBJECT_TABLE", namedObject: { names: ["log"] } };
    expect(await client.update(statement(planOf({ ddl: drop })))).toBe(0n);
    await expect(client.info(statement("TABLE log"))).rejects.toThrow(/does not exist/);
  });

  test("a prepared update takes one row of values, since several would not be one transaction", async () => {
    const client = flightSql(servers.first);
    await client.update(statement(planOf(write("CTAS", "counts", [1, 1, 2]))));
    const transformations = [{ columnTarget: 0, transformation: p.lit(7) }];
    const update = { ...target("counts"), condition: eq(p.field(0), parameter(0, "i32")), transformations };
    const { preparedStatementHandle } = await client.prepare(planOf({ update }));
    const run = (values) =>
      client.update(packed("CommandPreparedStatementUpdate", { preparedStatementHandle }), values);
    await expect(run(bound([new Int32(), 1, 2]))).rejects.toThrow(/Bind one row at a time/);
    expect(await run(bound([new Int32(), 2]).slice(0, 0))).toBe(0n);
    expect(await run(bound([new Int32(), 1]))).toBe(2n);
    expect(await client.rows(statement("TABLE counts ORDER BY 1"))).toEqual([[2], [7], [7]]);
  });

  test("SQL that writes is an update and gives its count, and a query is none", async () => {
    const update = (query) => flightSql(servers.first).update(packed("CommandStatementUpdate", { query }));
    await expect(update("SELECT 1")).rejects.toThrow(/changes nothing/);
    expect(await update("CREATE TABLE copy AS SELECT id, item FROM sales")).toBe(3n);
    const client = flightSql(servers.first);
    await expect(client.info(statement("DELETE FROM copy RETURNING id"))).rejects.toThrow(/as an update/);
    const { preparedStatementHandle } = await client.prepare("INSERT INTO copy VALUES ($1, $2)");
    const values = bound([new Int32(), 4], [new Utf8(), "'); DROP TABLE copy; --"]);
    expect(await client.update(packed("CommandPreparedStatementUpdate", { preparedStatementHandle }), values)).toBe(1n);
    expect(await update("UPDATE copy SET id = id * 10 WHERE id > 2")).toBe(2n);
    expect(await update("DELETE FROM copy WHERE id < 40 RETURNING id + 1")).toBe(3n);
    expect(await client.rows(statement("TABLE copy"))).toEqual([[40n, "'); DROP TABLE copy; --"]]);
    expect(await update("DROP TABLE copy")).toBe(0n);
  });
});

describe("the catalog", () => {
  const table = (sourceId, ...name) => ({
    sourceId,
    name,
    columns: [
      { name: "n", type: "i32" },
      { name: "odd", type: "" },
    ],
  });
  const tables = [table("us", "b"), table("eu", "shop", "a_b"), table("eu", "shop", "axb"), table("eu", "z")];
  async function rows(name, fields) {
    const server = await cluster.serve({ getCapabilities: async () => ({ tables }) });
    return flightSql(server).rows(packed(name, fields));
  }

  test("a source is a catalog, and all is sorted and filtered", async () => {
    expect(await rows("CommandGetCatalogs")).toEqual([["eu"], ["us"]]);
    expect(await rows("CommandGetDbSchemas")).toEqual([
      ["eu", ""],
      ["eu", "shop"],
      ["us", ""],
    ]);
    expect(await rows("CommandGetDbSchemas", { catalog: "eu", dbSchemaFilterPattern: "s%" })).toEqual([["eu", "shop"]]);
    const names = async (filter) => (await rows("CommandGetTables", filter)).map(([, , name]) => name);
    expect(await names({ tableTypes: ["VIEW", "TABLE"] })).toEqual(["z", "a_b", "axb", "b"]);
    expect(await names({ tableNameFilterPattern: "a\\_b" })).toEqual(["a_b"]);
    expect(await names({ dbSchemaFilterPattern: "" })).toEqual(["z", "b"]);
    expect([await names({ catalog: "" }), await names({ tableTypes: ["VIEW"] })]).toEqual([[], []]);
    const [[, , , , schema]] = await rows("CommandGetTables", { catalog: "us", includeSchema: true });
    expect(typesIn(schema)).toEqual(["n: i32"]);
  });

  test.for([
    ["a%b%", "aab", true],
    ["%a_", "aaab", true],
    ["%a_", "ba", false],
    ["_", "😀", true],
    ["a.c", "abc", false],
    ["\\%%", "%", true],
    ["%%", "", true],
    ["a\\", "a\\", true],
    [`${"%a".repeat(50)}b`, "a".repeat(200), false],
  ])("the pattern %s on %s is %s", ([pattern, name, matches]) => expect(like(pattern)(name)).toBe(matches));
});

test("SQL info and types are given as they are asked for", async () => {
  const client = flightSql(servers.first);
  const { endpoint } = await client.info(packed("CommandGetSqlInfo", { info: [8, 9999, 7] }));
  const info = tableFromIPC(Buffer.concat(await client.ipc(endpoint[0].ticket))).toArray();
  expect(info.map(({ info_name, value }) => [info_name, value])).toEqual([
    [8, 0],
    [7, "0.107.0"],
  ]);
  const types = await client.rows(packed("CommandGetXdbcTypeInfo", { dataType: 12 }));
  expect(types.map(([name]) => name)).toEqual(["text", "varchar"]);
});

test("the actions are listed, and another is refused by name", async () => {
  const client = flightSql(servers.first);
  expect((await client.call("listActions", {})).map(({ type }) => type)).toContain("CreatePreparedSubstraitPlan");
  await expect(client.call("doAction", { type: "BeginTransaction" })).rejects.toThrow(/auto-commit/);
  await expect(client.call("doAction", { type: "Dance" })).rejects.toThrow(/no action "Dance"/);
});
