// The calls of the JDBC and ADBC drivers, against a negotiator over two sources.
import { create, toBinary } from "@bufbuild/protobuf";
import { AnySchema } from "@bufbuild/protobuf/wkt";
import { Decimal, Field, Float64, Int32, Int64, List, makeData, makeVector, Utf8 } from "apache-arrow";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { FlightSqlTicketSchema } from "../../lib/gen/ferry/v1/flight_sql_pb.js";
import { binary, flightSql, packed, statement } from "../flight-sql/client.js";
import { adbc, columns, fieldsIn, jdbc } from "../flight-sql/drivers.js";
import { Cluster } from "../negotiator/cluster.js";
import * as p from "../support/plans.js";

const cluster = new Cluster();
const servers = {};
beforeAll(async () => {
  const source = (sourceId, tables) => cluster.executor({ sourceId, data: cluster.data(tables), writable: true });
  servers.eu = await source("eu", { sales: ["id,item", "1,pen", "2,ink?"] });
  servers.us = await source("us", { sales: ["id,item", "3,cup"], staff: ["name", "Ann"] });
  const negotiator = await cluster.negotiator([servers.eu, servers.us]);
  servers.first = await cluster.serve(negotiator);
  servers.second = await cluster.serve(negotiator);
});
afterAll(() => cluster.close());

describe("placeholders", () => {
  test("stand beside jsonb's operators", async () => {
    const db = await jdbc(servers.first);
    const sql = `SELECT id, jsonb_build_object(item, 1) ? ?, '{"a":1}'::jsonb ?| ? FROM eu.sales WHERE id>=? ORDER BY 1 LIMIT ?`;
    expect(await db.execute(sql, ["ink?", ["b", "a"], 1n, 5n])).toEqual([
      [1n, false, true],
      [2n, true, true],
    ]);
    expect(await db.execute(`SELECT '{"a":1}'::jsonb ? $1`, ["a"])).toEqual([[true]]);
  });

  test("leave an error at its place in the text that was sent, also from a worker", async () => {
    const db = await jdbc(servers.first, { catalog: "eu" });
    const sql = "-- ?\r\nSELECT '😀' FROM sales WHERE id IN (?,?) AND itme = ?";
    await expect(db.execute(sql)).rejects.toThrow(/line 2, column 45.*"itme"/);
    await expect(db.execute(`-- ${"x".repeat(20_000)}\nSELECT ?, $1`)).rejects.toThrow(/line 2, column 11.*both/);
  });

  test("take a list", async () => {
    const db = await adbc(servers.eu);
    const ids = [new List(new Field("item", new Int32(), true)), [2, null, 9], []];
    expect((await db.execute("SELECT item FROM sales WHERE id = ANY(?)", ids)).rows).toEqual([["ink?"]]);
  });
});

describe("a session's catalog", () => {
  test("holds on any replica, for its own connection, until it is closed", async () => {
    const cookies = new Map([["other", "other=1"]]);
    const db = await jdbc(servers.first, { catalog: "us", cookies });
    const moved = await jdbc(servers.second, { cookies });
    expect(await moved.execute("SELECT sales.item FROM public.sales")).toEqual([["cup"]]);
    expect(await moved.catalog()).toBe("us");
    await expect((await jdbc(servers.first)).execute("TABLE sales")).rejects.toThrow(/ambiguous/);
    const prepared = await db.client.prepare("SELECT count(*) FROM sales");

    await db.setCatalog("eu");
    expect(await db.execute("SELECT count(*) FROM sales, us.staff")).toEqual([[2n]]);
    expect(await db.read(await db.info(prepared))).toEqual([[1n]]);
    await expect(db.execute("DELETE FROM staff")).rejects.toThrow(/"eu.staff" does not exist/);

    expect(await db.close()).toBe(1);
    expect(await db.catalog()).toBeUndefined();
    expect(await db.execute("TABLE staff")).toEqual([["Ann"]]);
  });

  test("is where a table is made and dropped", async () => {
    const [eu, us] = await Promise.all(["eu", "us"].map((catalog) => jdbc(servers.first, { catalog })));
    expect(await eu.execute("CREATE TABLE made AS TABLE sales")).toBe(2n);
    expect(await us.execute("CREATE TABLE made AS TABLE sales")).toBe(1n);
    await eu.execute("DROP TABLE made");
    await eu.execute("DROP TABLE IF EXISTS made");
    expect(await flightSql(servers.us).rows(statement("TABLE made"))).toEqual([[3n, "cup"]]);
    await expect(flightSql(servers.eu).rows(statement("TABLE made"))).rejects.toThrow(/does not exist/);
  });

  test("is refused if it is unknown, or would be forgotten", async () => {
    await expect(jdbc(servers.first, { catalog: "EU" })).rejects.toThrow(/"EU" does not exist; the nearest is "eu"/);
    await expect((await adbc(servers.first)).setCatalog("eu")).rejects.toThrow(/with_cookie_middleware/);
    const db = await adbc(servers.first, { cookies: new Map() });
    await db.setCatalog("us");
    await expect(db.setOption("schema", { case: "stringValue", value: "s" })).rejects.toThrow(/no session option/);
    await expect(db.setOption("catalog", { case: "int64Value", value: 1n })).rejects.toThrow(/not given as text/);
    expect((await db.execute("SELECT item FROM sales")).rows).toEqual([["cup"]]);
    await db.setOption("catalog", { case: undefined });
    expect(await db.catalog()).toBeUndefined();
  });

  test("stays a name, whatever the cookie holds", async () => {
    const cookie = `ferry_catalog=${encodeURIComponent('us"."sales" --')}%`;
    await expect(flightSql(servers.first, { cookie }).rows(statement("TABLE x"))).rejects.toThrow(/does not exist/);
  });
});

describe("decimal parameters", () => {
  function decimals(precision, scale, bits, ...values) {
    const words = (value) =>
      Array.from({ length: bits / 32 }, (_, i) => Number(BigInt.asUintN(32, value >> BigInt(32 * i))));
    const data = Uint32Array.from(values.flatMap(words));
    return makeVector(makeData({ type: new Decimal(scale, precision, bits), length: values.length, data }));
  }

  test.for([
    [decimals(3, 2, 128, 150n), ["2.500000000000"]],
    [decimals(21, 20, 128, 1n), ["1.00000000000000000001"]],
    [decimals(30, 0, 128, 10n ** 29n), [`1${"0".repeat(28)}1`]],
    [decimals(2, -3, 128, -12n), ["-11999.000000000000"]],
    [decimals(60, 50, 256, -1n, 10n ** 59n), [`0.${"9".repeat(50)}`, `1000000001.${"0".repeat(50)}`]],
    [
      [new Float64(), 0.1 + 0.2, 1e-30, 2],
      ["1.30000000000000004", `1.${"0".repeat(29)}1`, "3"],
    ],
    [
      [new Utf8(), "NaN", null],
      ["NaN", null],
    ],
  ])("keep every digit: %#", async ([sent, wanted]) => {
    const { rows } = await (await adbc(servers.first)).execute("SELECT ?::numeric + 1", sent);
    expect(rows.flat()).toEqual(wanted);
  });

  test("compare exactly, and round only to a type that is stated", async () => {
    const db = await adbc(servers.first);
    const near = decimals(26, 25, 128, 2n * 10n ** 25n - 1n, 2n * 10n ** 25n + 1n);
    const sql = "SELECT count(*) FROM eu.sales WHERE id::numeric(12, 2) < ?";
    expect((await db.execute(sql, near)).rows).toEqual([[1n], [2n]]);
    expect((await db.execute("SELECT ?::numeric(5, 2)", near)).rows).toEqual([["2.00"], ["2.00"]]);
  });

  test("go as text from JDBC, which binds a BigDecimal only at the announced scale", async () => {
    const db = await jdbc(servers.first);
    expect(await db.execute("SELECT ?::text::numeric * 2", ["1.2345678901234567"])).toEqual([["2.4691357802469134"]]);
  });
});

describe("many rows of parameters", () => {
  test("600 come in order, though the server runs one query and queues none", async () => {
    const narrow = await cluster.serve(servers.eu.service, { limits: { maxQueries: 1, maxQueue: 0 } });
    const numbers = Array.from({ length: 600 }, (_, i) => i);
    const { rows } = await (await adbc(narrow)).execute("SELECT ? + 1", [new Int32(), ...numbers]);
    expect(rows).toEqual(numbers.map((n) => [n + 1]));
  });

  test("a failure in a later row fails the result, and no row runs after it", async () => {
    const before = servers.first.calls.length;
    const db = await adbc(servers.first);
    await expect(db.execute("SELECT id / ? FROM us.sales", [new Int64(), 1n, 0n, 1n])).rejects.toThrow(/zero/);
    expect(servers.first.calls.length - before).toBe(2);
  });

  test("each is explained and measured in turn", async () => {
    const db = await adbc(servers.first, { cookies: new Map() });
    await db.setCatalog("us");
    const { rows } = await db.execute("EXPLAIN ANALYZE SELECT id FROM sales WHERE id = ?", [new Int32(), 4711, 4712]);
    expect(rows.join("\n")).toMatch(/4711.*4712/s);
  });

  test("a ticket hides no write and no other columns among them", async () => {
    const fetch = (...rels) => {
      const ticket = create(FlightSqlTicketSchema, { plans: rels.map((rel) => binary(p.plan(rel))) });
      const statementHandle = toBinary(FlightSqlTicketSchema, ticket);
      return flightSql(servers.eu).fetch({ ticket: packed("TicketStatementQuery", { statementHandle }) });
    };
    const drop = { ddl: { op: "DDL_OP_DROP", object: "DDL_OBJECT_TABLE", namedObject: { names: ["sales"] } } };
    expect(await fetch(p.ints(1), p.ints(2))).toEqual([[1], [2]]);
    await expect(fetch(p.ints(1), drop)).rejects.toThrow(/as an update/);
    await expect(fetch(p.ints(1), p.read("sales", { id: "i64?" }))).rejects.toThrow(/columns that were announced/);
  });
});

describe("writes", () => {
  test("a prepared update that any client runs as a query writes once and gives the count, and no other query writes", async () => {
    const db = await adbc(servers.eu);
    expect(await db.execute("CREATE TABLE notes (n integer)")).toEqual({ rows: [], rowcount: 0n });
    expect(await db.execute("INSERT INTO notes VALUES (?), (2)", [new Int64(), 1n])).toEqual({
      rows: [],
      rowcount: 2n,
    });
    await expect(db.execute("DELETE FROM notes RETURNING n")).rejects.toThrow(/as an update/);
    await expect(db.client.info(statement("DELETE FROM notes"))).rejects.toThrow(/as an update/);
    expect((await db.execute("TABLE notes ORDER BY 1")).rows).toEqual([[1], [2]]);

    const other = flightSql(servers.eu);
    const { preparedStatementHandle } = await other.prepare("DELETE FROM notes WHERE n = 1");
    const cmd = packed("CommandPreparedStatementQuery", { preparedStatementHandle });
    await other.call("getSchema", { cmd });
    expect(await other.info(cmd)).toMatchObject({ endpoint: [], totalRecords: 1n });
    expect((await db.execute("TABLE notes")).rows).toEqual([[2]]);
  });

  test("bulk ingestion is refused, with another way to load rows", async () => {
    const typeUrl = "type.googleapis.com/arrow.flight.protocol.sql.CommandStatementIngest";
    const command = toBinary(AnySchema, create(AnySchema, { typeUrl }));
    await expect(flightSql(servers.eu).update(command)).rejects.toThrow(/CommandStatementIngest.*prepared INSERT/);
  });

  test("a batch of inserts is stored whole or not at all", async () => {
    const db = await jdbc(servers.first, { catalog: "eu" });
    await db.execute("CREATE TABLE batch (n smallint, note text, price numeric(9, 2))");
    const insert = "INSERT INTO batch (n, note) VALUES (?, ?)";
    const rows = Array.from({ length: 50 }, (_, i) => [BigInt(i), i === 0 ? null : `'),(${i}`]);
    await expect(db.execute(insert, ...rows, [70_000n, "too large"])).rejects.toThrow(/70000/);
    expect(await db.execute(insert, ...rows)).toBe(50n);
    expect(await db.execute("SELECT n::bigint, note FROM batch ORDER BY 1")).toEqual(rows);

    const other = await adbc(servers.eu);
    const prices = [new Float64(), 0.1 + 0.2, 1 / 3, 7];
    expect(await other.executemany("INSERT INTO batch (price) VALUES (?)", prices)).toBe(3n);
    expect((await db.execute("SELECT price FROM batch WHERE n IS NULL ORDER BY 1")).flat()).toEqual([
      "0.30",
      "0.33",
      "7.00",
    ]);
    await expect(other.executemany("DELETE FROM batch WHERE price = ?", prices)).rejects.toThrow(/one row at a time/);
  });
});

describe("metadata", () => {
  const factsIn = (schema) =>
    fieldsIn(schema).map(({ metadata }) =>
      Object.fromEntries([...metadata].map(([key, value]) => [key.replace("ARROW:FLIGHT:SQL:", ""), value])),
    );

  test("a result's columns have their SQL types and sizes, wherever a driver looks", async () => {
    const { client } = await jdbc(servers.first);
    const sql = "SELECT 1.5::numeric(12, 2), 'a'::varchar(7), NULL::uuid, '1'::json, ARRAY[1]";
    const { schema, endpoint } = await client.info(statement(sql));
    expect(factsIn(schema)).toMatchObject([
      { TYPE_NAME: "numeric", PRECISION: "12", SCALE: "2", IS_CASE_SENSITIVE: "0", IS_READ_ONLY: "1" },
      { TYPE_NAME: "varchar", PRECISION: "7", IS_CASE_SENSITIVE: "1", IS_SEARCHABLE: "1" },
      { TYPE_NAME: "uuid" },
      { TYPE_NAME: "json", IS_SEARCHABLE: "0" },
      { TYPE_NAME: "integer[]" },
    ]);
    const [{ schema: asked }] = await client.call("getSchema", { cmd: statement(sql) });
    const others = [asked, (await client.prepare(sql)).datasetSchema, (await client.ipc(endpoint[0].ticket))[0]];
    for (const other of others) expect(factsIn(other)).toEqual(factsIn(schema));
  });

  test("a table's columns name their table", async () => {
    const command = packed("CommandGetTables", { catalog: "us", tableNameFilterPattern: "staff", includeSchema: true });
    const [[, , , , schema]] = await flightSql(servers.first).rows(command);
    expect(factsIn(schema)).toMatchObject([
      { CATALOG_NAME: "us", SCHEMA_NAME: "", TABLE_NAME: "staff", TYPE_NAME: "text", IS_AUTO_INCREMENT: "0" },
    ]);
  });

  test("a primary key is listed for the table of exactly that name", async () => {
    const key = Object.entries({ b: 2, note: 0, a: 1 }).map(([name, keyPosition]) => ({
      name,
      type: "i32",
      keyPosition,
    }));
    const tables = ["t_1", "tx1"].map((name) => ({ sourceId: "eu", name: ["shop", name], columns: key }));
    const client = flightSql(await cluster.serve({ getCapabilities: async () => ({ tables }) }));
    expect(await client.rows(packed("CommandGetPrimaryKeys", { table: "t_1" }))).toEqual([
      ["eu", "shop", "t_1", "a", 1, null],
      ["eu", "shop", "t_1", "b", 2, null],
    ]);
    expect(await client.rows(packed("CommandGetPrimaryKeys", { table: "t_1", dbSchema: "" }))).toEqual([]);
  });

  test("a plan's result keeps its own types", async () => {
    const client = flightSql(servers.eu);
    const prepared = await client.prepare(binary(p.plan(p.select(p.ints(1), 1, p.parameter(0, "uuid")))));
    const id = "c48ffa9e-64f4-44cb-ae47-152b4e60e77b";
    const { endpoint } = await client.info(await client.bind(prepared, columns([new Utf8(), id, id])));
    const [schema] = await client.ipc(endpoint[0].ticket);
    expect(fieldsIn(schema)[0].metadata.get("ARROW:extension:name")).toBe("arrow.uuid");
    expect(await client.fetch(endpoint[0].ticket)).toEqual([[id], [id]]);
  });
});
