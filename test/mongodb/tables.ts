// Which schema a collection gets, and what becomes of a value that does not fit it.
import { join } from "node:path";
import { Binary, BSON, Decimal128, Double, Long, MinKey, ObjectId, Timestamp, UUID } from "mongodb";
import { expect, test } from "vitest";
import { sqlRunner } from "../sql/judged.js";
import { runWhole } from "../support/answers.js";
import { failureOf } from "../support/cuts.js";
import * as p from "../support/plans.js";
import { ferry, tempFolder } from "../support/processes.js";
import { server } from "./shared-server.js";

const dec = (text) => Decimal128.fromString(text);
const ID = "507f1f77bcf86cd799439011";
const KEY = "123e4567-e89b-12d3-a456-426614174000";

test("documents give each field a type that keeps its values", async () => {
  const full = {
    _id: new ObjectId(ID),
    n: Long.fromString("9007199254740993"),
    x: 0.5,
    price: dec("19.90"),
    wide: dec("-1234567890123456789012345678.901234"),
    any: dec("1E+40"),
    at: new Date("1969-12-31T23:59:59.999Z"),
    key: new UUID(KEY),
    bytes: new Binary(Buffer.from("ab"), 2),
    address: { city: "Oslo", zip: 150, geo: { ok: true } },
    items: [{ sku: "é😀", qty: 2 }, null, { sku: "b" }],
    never: null,
  };
  const { sql, typesOf } = await server.database({
    t: [full, { _id: new ObjectId("f".repeat(24)), n: 1, x: 2, price: 3, any: dec("NaN"), items: [] }],
  });
  expect(await typesOf("t")).toEqual({
    _id: "string?",
    n: "i64?",
    x: "fp64?",
    price: "decimal?<18,2>",
    wide: "decimal?<38,6>",
    any: "u!numeric?",
    at: "precision_timestamp_tz?<3>",
    key: "uuid?",
    bytes: "binary?",
    address: "struct?<string?,i64?,struct?<boolean?>>",
    items: "list?<struct?<string?,i64?>>",
    never: "string?",
  });
  expect(await sql("SELECT * FROM t ORDER BY _id")).toEqual([
    [
      ...[ID, 9007199254740993n, 0.5, "19.90", "-1234567890123456789012345678.901234", `1${"0".repeat(40)}`],
      ...["1969-12-31T23:59:59.999000", KEY, new TextEncoder().encode("ab"), ["Oslo", 150n, [true]]],
      [["é😀", 2n], null, ["b", null]],
      null,
    ],
    ["f".repeat(24), 1n, 2, "3.00", null, "NaN", null, null, null, null, [], null],
  ]);
});

test("a field of mixed types is JSON, with every digit and key as stored", async () => {
  const values = [
    [Long.fromString("9007199254740993"), "9007199254740993"],
    ['say "$x"', '"say \\"$x\\""'],
    [dec("1.50"), '{"$numberDecimal":"1.50"}'],
    [new ObjectId(ID), `{"$oid":"${ID}"}`],
    [new Date(0), '{"$date":"1970-01-01T00:00:00Z"}'],
    [[new Double(0.1), null, [Number.NaN]], '[0.1,null,[{"$numberDouble":"NaN"}]]'],
    [
      new Map([
        ["b", 1],
        ["2", 2],
        ["__proto__", 3],
      ]),
      '{"b":1,"2":2,"__proto__":3}',
    ],
    [{ $ref: "fs.files", $id: 1 }, '{"$ref":"fs.files","$id":1}'],
    [new Timestamp({ t: 1, i: 2 }), '{"$timestamp":{"t":1,"i":2}}'],
    [new BSON.BSONRegExp("a+", "x"), '{"$regularExpression":{"pattern":"a+","options":"x"}}'],
    [new MinKey(), '{"$minKey":1}'],
    [null, null],
  ];
  const { sql, typesOf } = await server.database({ t: values.map(([v], _id) => ({ _id, v, in: { v } })) });
  expect(await typesOf("t")).toEqual({ _id: "i64?", v: "u!json?", in: "struct?<u!json?>" });
  expect(await sql(`SELECT v, "in" FROM t ORDER BY _id`)).toEqual(values.map(([, json]) => [json, [json]]));
  expect(await sql("SELECT v ->> 'b' FROM t WHERE _id = 6", await server.cluster.engine({}))).toEqual([["1"]]);
});

test("odd names, and values nested as deep as any, are read", async () => {
  const deep = { a: { b: [{ c: { d: { e: { f: 1 } } } }] } };
  const { sql } = await server.database({ "a.b": [{ _id: 1, "x.y": 1, x: { y: 2 }, $z: 3, 0: 4, id: 5, deep }] });
  const query = `SELECT "x.y", (x).y, "$z", "0", id, deep FROM "a.b" WHERE "x.y" = 1 AND "$z" = 3 AND "0" = 4`;
  expect(await sql(query)).toEqual([[1n, 2n, 3n, 4n, 5n, [[[[['{"e":{"f":1}}']]]]]]]);
});

test("the config file overrides the validator, and the validator the documents", async () => {
  const columns = { day: "date", cost: "decimal<10,2>", "parts[].of": "objectid", tags: "list<string>", size: "json" };
  const { db, sql, typesOf } = await server.database({}, { collections: [{ name: "t", columns }] });
  const properties = {
    n: { bsonType: ["int", "null"] },
    size: { bsonType: "int" },
    either: { bsonType: ["int", "string"] },
    at: { bsonType: "object", properties: { x: { bsonType: "number" } } },
  };
  await db.createCollection("t", { validator: { $and: [{ $jsonSchema: { properties } }] } });
  const declared = { _id: "string?", day: "date?", cost: "decimal?<10,2>", parts: "list?<struct?<string?>>" };
  const types = {
    ...declared,
    tags: "list?<string?>",
    size: "u!json?",
    n: "i32?",
    either: "u!json?",
    at: "struct?<fp64?>",
  };
  expect(await typesOf("t")).toEqual(types);
  await db
    .collection("t")
    .insertOne({ day: new Date("2024-02-29"), cost: 19.99, parts: [{ of: new ObjectId(ID) }], more: true });
  expect(await typesOf("t")).toEqual({ ...types, more: "boolean?" });
  expect(await sql("SELECT day, cost, parts FROM t WHERE cost = 19.99 AND cost >= 19.99 AND cost <= 19.99")).toEqual([
    ["2024-02-29", "19.99", [[ID]]],
  ]);
  await db.collection("t").insertOne({ _id: "old", n: "7" }, { bypassDocumentValidation: true });
  await expect(sql("SELECT n FROM t")).rejects.toThrow(
    'the field "n" of "t" does not fit i32?: the document "old" has a value of type string',
  );
});

test("a mistake in the config file stops the start with its line", async () => {
  const folder = tempFolder({ "f.yaml": "collections:\n  - name: t\n    columns:\n      a: money\n" });
  const { status, stderr } = await ferry([
    "executor",
    "--mongodb",
    server.url("a"),
    "--config",
    join(folder, "f.yaml"),
  ]);
  expect([status > 0, stderr]).toEqual([true, expect.stringContaining('f.yaml line 4: "a" cannot be of type "money"')]);
  const declaring = (columns) => server.database({}, { collections: [{ name: "t", columns }] });
  await expect(declaring({ a: "i32", "a.b": "i32" })).rejects.toThrow("contradicts");
  await expect((await declaring({ a: "i32" })).sql("SELECT a FROM t")).rejects.toThrow(
    "is declared, and the database has none",
  );
});

test("a value that does not fit is an error under any filter, with or without an index", async () => {
  const { db, executor } = await server.database({ t: [1, 2, 3].map((n) => ({ _id: n, n, at: { n } })) });
  await db.command({
    collMod: "t",
    validator: {
      $jsonSchema: {
        properties: { n: { bsonType: "long" }, at: { bsonType: "object", properties: { n: { bsonType: "long" } } } },
      },
    },
    validationLevel: "off",
  });
  const run = await sqlRunner(executor);
  const t = db.collection("t");
  const conditions = ["% = 2", "% > 2", "% IN (1, 2)", "% <> 2", "% IS NULL"];
  for (const isIndexed of [false, true]) {
    if (isIndexed) await t.createIndexes([{ key: { n: 1 } }, { key: { "at.n": 1 } }]);
    for (const misfit of isIndexed ? ["2", Number.NaN, [7], [2]] : [{ n: "2" }, []]) {
      await t.replaceOne({ _id: 4 }, { n: misfit, at: misfit }, { upsert: true });
      const queries = [
        ...conditions.map((condition) => `SELECT count(*) FROM t WHERE ${condition.replace("%", "n")}`),
        ...["SELECT sum(n) FROM t", "SELECT _id FROM t ORDER BY n LIMIT 1", "SELECT _id FROM t WHERE (at).n = 2"],
      ];
      for (const query of queries) {
        const { code, problem } = await failureOf(run(query));
        expect([code, problem], query).toEqual(["failed_precondition", expect.stringContaining('the document "4"')]);
      }
    }
    expect((await run("SELECT n FROM t WHERE _id = 2")).rows).toEqual([[2n]]);
  }
});

test("a value of the right kind that is too fine or too wide is not dropped by a filter either", async () => {
  const columns = { day: "date", cost: "decimal<10,2>", key: "uuid", n: "i32", code: "varchar<2>" };
  const { db, sql } = await server.database(
    {},
    { collections: [{ name: "t", columns: { ...columns, _id: "string" } }] },
  );
  const t = db.collection("t");
  await t.insertOne({ _id: "fits", day: new Date("2024-02-29"), cost: 0.3, key: new UUID(KEY), n: 2, code: "ab" });
  const days = Array.from({ length: 60 }, (_, i) => `'${1965 + i}-01-01'`);
  const nearlyPassing = [
    [{ day: new Date("2024-02-29T10:00Z") }, "day = '2024-02-29'", "day <= '2024-02-29'"],
    [{ day: new Date("2024-02-29T10:00Z") }, `day IN (${days}, '2024-02-29')`],
    [{ cost: 0.1 + 0.2 }, "cost = 0.30", "cost IN (0.30, 7)"],
    [{ cost: dec("0.296") }, "cost = 0.30", "cost >= 0.30"],
    [{ key: new Binary(new UUID(KEY).buffer, 3) }, `key = '${KEY}'`],
  ];
  const failing = [
    [{ n: 7.5 }, "n = 2"],
    [{ n: 2n ** 40n }, "n < 3"],
    [{ cost: dec("9.999") }, "cost < 1"],
    [{ code: "abc" }, "code = 'ab'"],
  ];
  for (const isIndexed of [false, true]) {
    if (isIndexed) await t.createIndexes(Object.keys(columns).map((name) => ({ key: { [name]: 1 } })));
    for (const [misfit, ...conditions] of isIndexed ? nearlyPassing : [...nearlyPassing, ...failing]) {
      for (const condition of conditions) {
        const query = `SELECT count(*) FROM t WHERE ${condition}`;
        expect(await sql(query), query).toEqual([[1n]]);
        await t.insertOne({ _id: "odd", ...misfit });
        await expect(sql(query), query).rejects.toThrow('the document "odd"');
        await t.deleteOne({ _id: "odd" });
      }
    }
  }
});

test("a plan that was made before a field became mixed fails only where it meets such a value", async () => {
  const { db, executor, typesOf } = await server.database({
    t: [1, 2].map((n) => ({ _id: n, n, at: { tags: ["a"] } })),
  });
  const earlier = await sqlRunner(executor);
  await db.collection("t").updateOne({ _id: 2 }, { $set: { n: "two", at: 2, more: true } });
  expect(await typesOf("t")).toEqual({ _id: "i64?", n: "u!json?", at: "u!json?", more: "boolean?" });
  expect((await earlier("SELECT n, at FROM t WHERE _id = 1")).rows).toEqual([[1n, [["a"]]]]);
  for (const query of ["SELECT _id FROM t WHERE n = 1", "SELECT at FROM t"])
    await expect(earlier(query)).rejects.toThrow('the document "2" has a value of type');
});

test("a declared type takes only the values that it holds exactly", async () => {
  const document = {
    half: 0.5,
    big: Long.fromString("9007199254740993"),
    at: new Date(1),
    text: "abc",
    cents: dec("0.015"),
  };
  const { executor } = await server.database({ t: [{ ...document, whole: new Double(3) }, { whole: 4 }] });
  const reading = (columns) => runWhole(executor, p.plan(p.read("t", columns)));
  const narrow = [{ half: "i64?" }, { big: "i32?" }, { big: "fp64?" }, { at: "precision_timestamp_tz?<0>" }];
  for (const columns of [...narrow, { text: "varchar?<2>" }, { text: "string" }, { cents: "decimal?<9,2>" }])
    await expect(reading(columns), JSON.stringify(columns)).rejects.toThrow("does not fit");
  expect((await reading({ whole: "i8", cents: "fp64?", half: "decimal?<1,1>" })).rows).toEqual([
    [3, 0.015, "0.5"],
    [4, null, null],
  ]);
});

test("what a sample missed fails one call, and is in the schema after that", async () => {
  const documents = Array.from({ length: 30 }, (_, _id) => ({ _id, n: 1, at: { x: 1 } }));
  documents[15] = { _id: 15, n: "one", at: { x: 1, y: 2 }, rare: true };
  const { sql, typesOf } = await server.database({ t: documents }, { mongodbSample: 10 });
  expect(await sql("SELECT sum((at).x) FROM t")).toEqual([["30"]]);
  await expect(sql("SELECT at FROM t")).rejects.toThrow('the document "15"');
  expect(await typesOf("t")).toEqual({ _id: "i64?", n: "u!json?", at: "struct?<i64?,i64?>", rare: "boolean?" });
  expect(await sql("SELECT n, at FROM t WHERE rare")).toEqual([['"one"', [1n, 2n]]]);
});

test("views and time series are tables, and one that cannot be read harms no other", async () => {
  const { db, sql, executor } = await server.database({ t: [{ n: 1 }, { n: 2 }] });
  await db.createCollection("doubled", { viewOn: "t", pipeline: [{ $set: { n: { $multiply: ["$n", 2] } } }] });
  await db.createCollection("folded", { viewOn: "t", pipeline: [], collation: { locale: "en", strength: 1 } });
  await db.createCollection("ticks", { timeseries: { timeField: "at" } });
  await db.collection("ticks").insertOne({ at: new Date(0), n: 5 });
  expect((await executor.tables()).map(({ name }) => name[0])).toEqual(["doubled", "folded", "t", "ticks"]);
  expect(await sql("SELECT n FROM doubled WHERE n > 2")).toEqual([[4n]]);
  expect(await sql("SELECT n FROM ticks WHERE n = 5 AND at < '1971-01-01'")).toEqual([[5n]]);
  await expect(sql("SELECT * FROM folded")).rejects.toThrow("has a collation");
});
