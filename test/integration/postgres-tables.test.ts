// What a PostgreSQL executor makes of a database's types, collations and indexes, and what it hands back.
import { beforeAll, describe, expect, test } from "vitest";
import { collectResult, createRequest } from "../../lib/client/index.js";
import { rowsToArrow } from "../../lib/connector/write-rows.js";
import { usePostgres } from "../postgres/server.js";
import { runSplit, runWhole } from "../support/answers.js";
import { asMultiset, column, failureOf } from "../support/cuts.js";
import { useExecutors } from "../support/executors.js";
import * as p from "../support/plans.js";
import { add, compareWith, divide, eq, inList, lt, reference, select, withShared } from "../support/plans.js";

const { field, lit } = p;
const server = usePostgres();
const duckdb = useExecutors();
let executor;

const KEY_TYPES = ["text", "char(12)", "varchar(12)", 'text COLLATE "de-x-icu"', "text COLLATE nocase", "citext"];

beforeAll(async () => {
  await server.sql(`
    CREATE EXTENSION citext;
    CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TYPE mood AS ENUM ('sad', 'Ok', 'happy');
    CREATE DOMAIN price AS numeric(7,2);
    CREATE SCHEMA "Back Office";
    CREATE TABLE "Back Office"."Odd ""Name""" ("Mixed Case" int NOT NULL); INSERT INTO "Back Office"."Odd ""Name""" VALUES (7);
    CREATE TABLE words (w text, folded text COLLATE nocase, german text COLLATE "de-x-icu", ci citext);
    INSERT INTO words SELECT w, w, w, w FROM unnest(ARRAY['a', 'B', 'A', 'é', 'z']) w;
    CREATE TABLE odd (id int, doc jsonb, free numeric, grid int[], till date, nan numeric(5,2));
    INSERT INTO odd VALUES (1, '{}', 1.5, '{4,5}', '2024-01-01', 1), (2, NULL, 0.1234567890123456789012, '{{1},{2}}', 'infinity', 'NaN');
    CREATE VIEW first_odd AS SELECT * FROM odd WHERE id = 1;
    CREATE TABLE parts (n int) PARTITION BY RANGE (n); CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (9999);
    INSERT INTO parts SELECT generate_series(1, 500); ANALYZE parts;
    CREATE TABLE keyed AS SELECT n, CAST(CASE n WHEN 7 THEN 'Ok' WHEN 8 THEN 'sad' END AS mood) AS mood,
      ${KEY_TYPES.map((type, i) => `('key ' || n)::${type} AS k${i}`)} FROM generate_series(1, 5000) n;
    ${["n", "mood", ...KEY_TYPES.map((_, i) => `k${i}`)].map((name) => `CREATE INDEX ON keyed (${name});`).join("")}
    ANALYZE keyed`);
  executor = await server.executor();
});

const rowsOf = async (rel) => (await runWhole(executor, p.plan(rel))).rows;
const tableNamed = async (...name) =>
  (await executor.getCapabilities()).tables.find((table) => `${table.name}` === `${name}`);

describe("a column", () => {
  const CASES = [
    ["boolean", "true", "boolean?", true],
    ["smallint", "-32768", "i16?", -32768],
    ["bigint", "9007199254740993", "i64?", 9007199254740993n],
    ["real", "'-Infinity'", "fp32?", -Infinity],
    [
      "numeric(38,10)",
      "-1234567890123456789012345678.0123456789",
      "decimal?<38,10>",
      "-1234567890123456789012345678.0123456789",
    ],
    ["numeric(20,4)", "-0.0001", "decimal?<20,4>", "-0.0001"],
    ["numeric(3,-2)", "12345", "decimal?<5,0>", "12300"],
    ["numeric", "1e10", "decimal?<38,18>", "10000000000.000000000000000000"],
    ["price", "12.5", "decimal?<7,2>", "12.50"],
    ["char(5)", "'ab'", "fixedchar?<5>", "ab"],
    ["varchar(5)", "'é😀 '", "varchar?<5>", "é😀 "],
    ["mood", "'Ok'", "string?", "Ok"],
    ["bytea", "'\\x00ff'", "binary?", new Uint8Array([0, 255])],
    ["uuid", "'00112233-4455-6677-8899-aabbccddeeff'", "uuid?", "00112233-4455-6677-8899-aabbccddeeff"],
    ["date", "'0001-12-31 BC'", "date?", "0000-12-31"],
    ["time(3)", "'23:59:59.999'", "precision_time?<3>", "23:59:59.999000"],
    ["timestamp", "'1969-12-31 23:59:59.000001'", "precision_timestamp?<6>", "1969-12-31T23:59:59.000001"],
    ["timestamptz", "'2024-01-01 02:00+05:45'", "precision_timestamp_tz?<6>", "2023-12-31T20:15:00"],
    ["interval", "'P14M-3DT1.5S'", "interval_compound?<6>", "P1Y2M-3DT1.5S"],
    ["int[]", "'{1,NULL}'", "list?<i32?>", [1, null]],
    ["char(3)[]", "'{a}'", "list?<fixedchar?<3>>", ["a"]],
    ["mood[]", "'{}'", "list?<string?>", []],
    ["price[]", "'{1.5}'", "list?<decimal?<7,2>>", ["1.50"]],
  ];

  test.for(CASES.map((parts, i) => [...parts, `typed${i}`]))(
    "of type %s",
    async ([native, sql, type, value, table]) => {
      await server.sql(`CREATE TABLE ${table} (v ${native}); INSERT INTO ${table} VALUES (${sql}), (NULL)`);
      expect((await tableNamed(table)).columns).toMatchObject([{ name: "v", type }]);
      expect(await rowsOf(p.read(table, { v: type }))).toEqual(column(value, null));
    },
  );

  test("of a type that Substrait lacks blocks only the plans that use it", async () => {
    const read = p.read("first_odd", { id: "i32?", doc: "string?" });
    expect(await rowsOf(p.emit(read, 0))).toEqual([[1]]);
    expect((await failureOf(rowsOf(read))).message).toContain('column "doc" is of type jsonb');
  });

  test("of unconstrained numeric fits any declared type that holds its values", async () => {
    expect(await rowsOf(p.read("odd", { free: "decimal?<30,22>" }))).toEqual(
      column("1.5000000000000000000000", "0.1234567890123456789012"),
    );
    expect(await rowsOf(p.read("first_odd", { free: "fp64?" }))).toEqual([[1.5]]);
    const error = await failureOf(rowsOf(p.read("odd", { free: "decimal?<38,18>" })));
    expect(error).toMatchObject({ code: "failed_precondition", problem: expect.stringContaining("without loss") });
  });

  test("of arrays counts from its first element, wherever its bounds start", async () => {
    const isList = eq(field(0), lit([4, 5], "list<i32?>"));
    expect(await rowsOf(select(p.read("first_odd", { grid: "list?<i32?>" }), 1, isList))).toEqual([[true]]);
  });

  test.for([
    ["grid", "list?<i32?>", 'column "grid" of table "odd" holds an array of several dimensions'],
    ["till", "date?", "infinity is not a value of date"],
    ["nan", "decimal?<5,2>", "NaN is not a value of decimal"],
  ])("with a value that Substrait lacks is an error: %s", async ([name, type, problem]) => {
    expect((await failureOf(rowsOf(p.read("odd", { [name]: type })))).problem).toContain(problem);
  });

  test("of instants is taken apart in the plan's zone, not the server's", async () => {
    await server.sql("CREATE VIEW new_year AS SELECT timestamptz '2023-12-31 23:00Z' AS t");
    const years = ["UTC", "Europe/Oslo"].map((zone) => p.call("extract:req_ptstz_str", ["YEAR", field(0), lit(zone)]));
    const read = p.read("new_year", { t: "precision_timestamp_tz?<6>" });
    expect(await rowsOf(select(read, 1, ...years, p.cast(field(0), "date?")))).toEqual([[2023n, 2024n, "2023-12-31"]]);
  });
});

test("a table goes by its schema and name in any case, and has its size", async () => {
  expect(await rowsOf(p.read(["back office", 'odd "name"'], { "mixed case": "i32" }))).toEqual([[7]]);
  expect(await tableNamed('Odd "Name"')).toBeUndefined();
  expect(await tableNamed("public", "parts")).toMatchObject({ rows: 500n, bytes: 3n * 8192n });
});

describe.each(["w", "folded", "german", "ci"])("the text of column %s", (name) => {
  const words = p.read("words", { [name]: "string?" });

  test("sorts by code point", async () => {
    expect(await rowsOf(p.sort(words, p.sortKey(field(0))))).toEqual(column("A", "B", "a", "z", "é"));
    const ends = ["min:str", "max:str"].map((end) => p.measure(end, [field(0)]));
    expect(await rowsOf(p.aggregate(words, [], ends))).toEqual([["A", "é"]]);
    expect(await rowsOf(p.filter(words, lt(field(0), lit("a"))))).toEqual(column("B", "A"));
    expect(await rowsOf(p.filter(words, compareWith(field(0), "LE", "ALL", words)))).toEqual([["A"]]);
  });

  test("equals only the same bytes", async () => {
    expect(await rowsOf(p.filter(words, eq(field(0), lit("a"))))).toEqual([["a"]]);
    expect(await rowsOf(p.aggregate(words, [field(0)], []))).toHaveLength(5);
    expect(
      await rowsOf(p.join("INNER", words, p.read("words", { german: "string?" }), eq(field(0), field(1)))),
    ).toHaveLength(5);
  });
});

describe("PostgreSQL's planner", () => {
  const one = p.read("first_odd", { id: "i32?" });

  test("does not merge two grouping keys of one value", async () => {
    const rows = await rowsOf(p.aggregate(one, [field(0), field(0)], [], [[0], [1]]));
    expect(asMultiset(rows)).toEqual(["[1,null,0]", "[null,1,1]"]);
  });

  test("does not compute a constant that no row reaches", async () => {
    const guarded = (divisor) => p.ifThen(eq(field(0), lit(2)), divide(lit(1), divisor), lit(7));
    expect(await rowsOf(select(one, 1, guarded(lit(0))))).toEqual([[7]]);
    expect(await rowsOf(select(p.project(one, lit(0)), 2, guarded(field(1))))).toEqual([[7]]);
  });
});

test("text stays text", async () => {
  const text = "\\'; DROP TABLE words; -- $$ \\x00";
  expect(await rowsOf(p.values({ t: "string" }, [[text]]))).toEqual([[text]]);
});

test.for([
  ["n", "i32?", [7, 9999]],
  ["n", "i64", [7n, 2n ** 40n]],
  ["mood", "string?", ["Ok", "no label"]],
  ...KEY_TYPES.map((_, i) => [`k${i}`, "string?", ["key 7", "KEY 8", "key 9 "]]),
])("a list of keys for %s as %s is looked up in its index", async ([name, type, keys]) => {
  const scans = async () =>
    (await server.sql("SELECT seq_scan::int, idx_scan::int FROM pg_stat_user_tables WHERE relname = 'keyed'"))[0];
  const [sequential, indexed] = await scans();
  const own = await server.executor();
  const isKey = inList(
    field(0),
    keys.map((key) => lit(key)),
  );
  expect((await runWhole(own, p.plan(p.filter(p.read("keyed", { [name]: type }), isKey)))).rows).toEqual([[keys[0]]]);
  // A connection reports its counts as it ends.
  await own.close();
  await expect.poll(async () => (await scans())[1], { timeout: 10_000 }).toBeGreaterThan(indexed);
  expect((await scans())[0]).toBe(sequential);
});

describe("what PostgreSQL cannot do is handed back, and DuckDB finishes it", () => {
  const one = p.read("first_odd", { id: "i32?" });
  const times = (count, start, step) => Array.from({ length: count }).reduce(step, start);
  const plusOne = (value) => add(value, lit(1));

  test.for([
    ["an outer join without a key", p.join("OUTER", one, one, lt(field(0), field(1))), /OUTER join has a condition/, 2],
    ["a shared subtree", withShared([one], p.cross(reference(0), reference(0))), /REFERENCE/, 1],
    ["text with U+0000", p.project(one, lit("a\0")), /U\+0000/, 1],
    ["nanoseconds", p.project(one, lit(1n, "precision_timestamp<9>")), /precision_timestamp<9>/, 1],
    ["a list of lists", p.project(one, lit([[1]], "list<list<i32>>")), /list<list/, 1],
    ["a deep expression", p.project(one, times(250, field(0), plusOne)), /at most 200 levels/, 1],
    ["deep relations", times(130, one, (rel) => select(rel, 1, plusOne(field(0)))), /at most 100 levels/, 1],
  ])("%s", async ([, rel, reason, count]) => {
    const { reasons } = await collectResult(executor.execute(createRequest(p.plan(rel))));
    expect(reasons.map(({ message }) => message).join()).toMatch(reason);
    expect((await runSplit(executor, await duckdb(), p.plan(rel))).rows).toHaveLength(count);
  });

  test("a large input, which still hides the table of its name", async () => {
    const rows = Array.from({ length: 600_000 }, (_, i) => [i]);
    const inputs = [
      { name: "words", arrowIpc: rowsToArrow([{ name: "id", type: { kind: "i32", nullable: true } }], rows) },
    ];
    const plan = p.plan(p.join("INNER", one, p.read("words", { id: "i32?" }), eq(field(0), field(1))));
    const { reasons } = await collectResult(executor.execute(createRequest(plan, { inputs })));
    expect(reasons).toMatchObject([{ message: expect.stringContaining('the input "words" is too large') }]);
    expect((await runSplit(executor, await duckdb(), plan, { inputs })).rows).toEqual([[1, 1]]);
  });

  test("but a stack of projections that each use a value twice runs, and is not multiplied out", async () => {
    const twice = p.call("bitwise_or:i32_i32", [field(0), field(0)]);
    expect(await rowsOf(times(90, one, (rel) => select(rel, 1, twice)))).toEqual([[1]]);
  });
});
