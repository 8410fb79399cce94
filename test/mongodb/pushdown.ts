// Where MongoDB's own operators mean something else, and which indexes a pipeline uses.
import { Decimal128, ObjectId } from "mongodb";
import { beforeAll, describe, expect, test } from "vitest";
import { sqlRunner } from "../sql/judged.js";
import { server } from "./shared-server.js";

const FOLDED = { collation: { locale: "en", strength: 1 } };

describe("in a collection that ignores case", () => {
  let sql;
  beforeAll(async () => {
    const made = await server.database();
    await made.db.createCollection("t", FOLDED);
    await made.db.collection("t").insertMany([
      { _id: 1, s: "a", n: 1, x: Number.NaN },
      { _id: 2, s: "B", n: 2, x: 1.5 },
      { _id: 3, s: "$s", n: null, x: -1 },
      { _id: 4, s: "A" },
      { _id: 5, s: "\uffff", n: 0 },
      { _id: 6, s: "😀", n: 2 },
    ]);
    await made.db.collection("t").createIndex({ s: 1 });
    ({ sql } = made);
  });

  test.for([
    ["n IS NULL", [3, 4]],
    ["n <> 1", [2, 5, 6]],
    ["NOT (n = 1)", [2, 5, 6]],
    ["n < 1", [5]],
    ["n NOT IN (1, 0)", [2, 6]],
    ["n NOT IN (1, NULL)", []],
    ["n <> 0 AND 2 / n = 1", [2, 6]],
    ["x > 0", [1, 2]],
    ["s = 'a'", [1]],
    ["s IN ('A', 'b')", [4]],
    ["s < 'a'", [2, 3, 4]],
    ["s > '\uffff'", [6]],
    ["s = '$s'", [3]],
    ["coalesce(nullif(s, 'a'), '$s') IN ('$s', '$$ROOT')", [1, 3]],
    ["s LIKE '_' AND s NOT LIKE 'a%' AND s NOT LIKE '.'", [2, 4, 5, 6]],
  ])("%s", async ([condition, ids]) => {
    expect((await sql(`SELECT _id FROM t WHERE ${condition} ORDER BY 1`)).flat().map(Number)).toEqual(ids);
  });

  test.for([
    ["SELECT s FROM t GROUP BY s ORDER BY s", [["$s"], ["A"], ["B"], ["a"], ["\uffff"], ["😀"]]],
    [
      "SELECT n, count(*) FROM t GROUP BY n ORDER BY n DESC LIMIT 2",
      [
        [null, 2n],
        [2n, 2n],
      ],
    ],
    ["SELECT _id FROM t ORDER BY x, _id LIMIT 3 OFFSET 1", [[2n], [1n], [4n]]],
    ["SELECT sum(n), count(n), count(*), min(s) FROM t WHERE n IS NULL", [[null, 0n, 2n, "$s"]]],
    ["SELECT sum(x), avg(n), count(*), '$n' FROM t WHERE _id > 9", [[null, null, 0n, "$n"]]],
    ["SELECT max(x), min(x) FROM t", [[Number.NaN, -1]]],
    ["SELECT count(*) FROM (SELECT _id FROM t ORDER BY _id LIMIT 2) top WHERE _id > 1", [[1n]]],
    ["SELECT count(*) FROM (SELECT _id FROM t LIMIT 0) none", [[0n]]],
    ["SELECT FROM t WHERE _id > 4", [[], []]],
    ["SELECT _id FROM t ORDER BY _id LIMIT 2147483640 OFFSET 5", [[6n]]],
    ["SELECT n FROM t GROUP BY n HAVING avg(_id) > 3.5 ORDER BY avg(_id)", [[2n], [0n]]],
  ])("%s", async ([query, rows]) => expect(await sql(query)).toEqual(rows));
});

test("decimals that a Decimal128 would round are exact", async () => {
  const most = Decimal128.fromString("9".repeat(34));
  const { sql } = await server.database({ t: [1n, 2n, 2n].map((n) => ({ most, n: 2n ** 62n + n })) });
  const finisher = await server.cluster.engine({});
  await expect(sql("SELECT sum(most) FROM t")).rejects.toThrow("34 digits");
  expect(await sql("SELECT sum(most) FROM t", finisher)).toEqual([[`2${"9".repeat(33)}7`]]);
  expect(await sql(`SELECT count(*) FROM t WHERE most < ${"9".repeat(34)}.5`, finisher)).toEqual([[3n]]);
  const [[sum, average]] = await sql("SELECT sum(n), avg(n) FROM t");
  expect([sum, average]).toEqual(["13835058055282163717", expect.stringMatching(/^4611686018427387905\.6{15,}7$/)]);
});

test("an expression as deep as is advertised runs, on a field as deep as any", async () => {
  const { sql } = await server.database({ t: [{ n: 1, a: [[[[[1.5]]]]] }] });
  let condition = "a IS NULL";
  for (let i = 0; i < 10; i++) condition = `n = ${i % 2} ${i % 2 ? "AND" : "OR"} (${condition})`;
  expect(await sql(`SELECT count(*) FILTER (WHERE ${condition}) FROM t`)).toEqual([[0n]]);
});

describe("of 12,000 documents", () => {
  const idOf = (n) => n.toString(16).padStart(24, "0");
  const documents = Array.from({ length: 12_000 }, (_, n) => ({
    _id: new ObjectId(idOf(n)),
    n,
    a: n % 3,
    b: Math.floor(n / 3),
    mail: `m${n}`,
    at: new Date(n * 1000),
    price: Decimal128.fromString(`${n}.25`),
    home: { zip: n },
  }));
  let db;
  let executor;
  let run;
  beforeAll(async () => {
    ({ db, executor } = await server.database({ t: documents }, { mongodbSample: 100 }));
    const keys = [{ a: 1, b: -1 }, { at: 1 }, { price: 1 }, { "home.zip": 1 }].map((key) => ({ key }));
    await db
      .collection("t")
      .createIndexes([...keys, { key: { n: 1 }, unique: true }, { key: { mail: 1 }, sparse: true }]);
    await db.createCollection("folded", FOLDED);
    await db.collection("folded").insertMany([...documents.slice(0, 500), { mail: "M7", n: 7 }]);
    await db.collection("folded").createIndexes([{ key: { mail: 1 } }, { key: { n: 1 } }]);
    run = await sqlRunner(executor);
    await db.command({ profile: 2 });
  });

  /** The most documents and index keys that one of the executor's queries has looked at since the last time. */
  async function examined() {
    await db.command({ profile: 0 });
    const profile = db.collection("system.profile");
    const ops = await profile.find({ appName: "ferry" }).toArray();
    await profile.drop();
    await db.command({ profile: 2 });
    const most = (count) => Math.max(...ops.map((op) => op[count] ?? 0));
    return { documents: most("docsExamined"), keys: most("keysExamined") };
  }

  test.for([
    ["t WHERE n = 7", 1],
    ["t WHERE 7 > n", 7],
    ["t WHERE n BETWEEN 5 AND 9 AND mail <> ''", 5],
    ["t WHERE n IN (1, 2, -1) ", 2],
    ["t WHERE n = 1 OR n = 2", 2],
    ["t WHERE n < 2.5", 3],
    ["t WHERE a = 1 AND b < 4", 4],
    [`t WHERE _id = '${idOf(7)}'`, 1],
    [`t WHERE _id <= '${idOf(7)}'`, 8],
    ["t WHERE _id = 'none'", 0],
    ["t WHERE mail = 'm7'", 1],
    ["t WHERE mail > 'm9997'", 2],
    ["t WHERE at < '1970-01-01 00:00:03.0005+00'", 4],
    ["t WHERE price = 7.25", 1],
    ["t WHERE price > 11997.25", 2],
    ["t WHERE (home).zip = 7", 1],
    ["folded WHERE mail = 'm7'", 1],
    ["folded WHERE n = 7", 2],
  ])("an index serves %s", async ([source, count]) => {
    expect((await run(`SELECT count(*) FROM ${source}`)).rows).toEqual([[BigInt(count)]]);
    const { documents, keys } = await examined();
    expect(documents).toBeLessThanOrEqual(count + 1);
    expect(keys).toBeLessThan(count + 10);
  });

  test("an index serves the keys of a join with another source", async () => {
    const { cluster } = server;
    const files = await cluster.executor({ data: cluster.data({ wanted: ["n,label", "7,a", "11999,b", "-1,c"] }) });
    const joined = await sqlRunner(await cluster.negotiator([await cluster.serve(executor), files]));
    const { rows } = await joined("SELECT label, mail FROM t JOIN wanted USING (n) ORDER BY 1");
    expect(rows).toEqual([
      ["a", "m7"],
      ["b", "m11999"],
    ]);
    expect((await examined()).documents).toBe(2);
  });
});
