import { tableFromIPC } from "apache-arrow";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Engine } from "../../lib/connector/sql/driver.js";
import { formatType, parseType } from "../../lib/plan/type-text.js";
import type { Type } from "../../lib/plan/types.js";
import { flatTypes, type Sample, samples, types, valuesSql } from "../duckdb/samples.js";
import { engineOn, inputOf, MIB, newSession, piecesOf, queryOf, rowsOf, scan, sessionOf } from "../duckdb/support.js";
import { readRows } from "../support/arrow.js";

/** Out of DuckDB, read by us, into DuckDB, and compared there with the literals. */
async function checkRoundTrip(engine: Engine, type: Type, column: Sample[], maxPieceBytes = 4 * MIB) {
  const session = await sessionOf(engine);
  const fields = [
    { name: "n", type: parseType("i32") },
    { name: "v", type },
  ];
  const expected = column.map(({ value }, n) => [n, value]);
  const pieces = await piecesOf(session, { sql: valuesSql(column), fields, maxPieceBytes });
  expect(readRows(pieces).rows).toEqual(expected);
  const table = await inputOf(session, pieces);
  expect(await scan(session, table)).toEqual(expected);
  const same = `SELECT count(*) FROM ${table.from} JOIN (${valuesSql(column)}) ON c0 = n AND c1 IS NOT DISTINCT FROM v`;
  expect(await rowsOf(session, same, "i64")).toEqual([[BigInt(column.length)]]);
  // Reading it twice has it stored.
  const twice = `${same} JOIN (SELECT c0 AS other FROM ${table.from}) ON other = n`;
  expect(await rowsOf(session, twice, "i64")).toEqual([[BigInt(column.length)]]);
  expect(await scan(session, table)).toEqual(expected);
  await session.close();
}

describe("values survive the way out and back in", () => {
  test("every flat type, with NULLs and extremes", async () => {
    const engine = await engineOn();
    for (const flat of flatTypes) {
      const type = { ...flat, nullable: true };
      const column = fc.sample(samples(type), { seed: 7, numRuns: 100 });
      await checkRoundTrip(engine, type, column).catch((error) => {
        throw new Error(formatType(type), { cause: error });
      });
    }
  });

  test("every precision of every time, and every width of decimal", async () => {
    const engine = await engineOn();
    const times = ["pt", "pts", "ptstz"].flatMap((kind) => Array.from({ length: 10 }, (_, i) => `${kind}<${i}>`));
    const decimals = Array.from({ length: 38 }, (_, i) => `decimal<${i + 1},${i >> 1}>`);
    for (const type of [...times, ...decimals].map(parseType)) {
      await checkRoundTrip(engine, type, fc.sample(samples(type), { seed: 3, numRuns: 10 }));
    }
  });

  test("random nested types", async () => {
    const engine = await engineOn();
    const cases = types.chain((type) =>
      fc.tuple(fc.constant(type), fc.array(samples(type), { minLength: 1, maxLength: 12 })),
    );
    await fc.assert(
      fc.asyncProperty(cases, ([type, column]) => checkRoundTrip(engine, type, column)),
      { seed: 11, numRuns: Number(process.env.FERRY_PROPERTY_RUNS ?? 60), endOnFailure: true },
    );
  });

  test("the ends of each range", async () => {
    const session = await newSession();
    const cases: [string, string, unknown][] = [
      ["9007199254740993::BIGINT", "i64", 9007199254740993n],
      ["'-9223372036854775808'::BIGINT", "i64", -(2n ** 63n)],
      [`'-${"9".repeat(38)}'::DECIMAL(38,0)`, "decimal<38,0>", `-${"9".repeat(38)}`],
      ["'-0'::DOUBLE", "fp64", -0],
      ["DATE '5881580-07-10'", "date", "+5881580-07-10"],
      ["DATE '0002-03-01 (BC)'", "date", "-0001-03-01"],
      ["TIMESTAMP '294247-01-10 04:00:54.775806'", "pts<6>", "+294247-01-10T04:00:54.775806"],
      ["TIMESTAMP '1969-12-31 23:59:59.999'", "pts<3>", "1969-12-31T23:59:59.999000"],
      ["'23:59:59.999999999'::TIME_NS", "pt<9>", "23:59:59.999999999"],
      ["UUID '00000000-0000-0000-0000-000000000000'", "uuid", "00000000-0000-0000-0000-000000000000"],
      ["UUID 'ffffffff-ffff-ffff-ffff-fffffffffffe'", "uuid", "ffffffff-ffff-ffff-ffff-fffffffffffe"],
      ["to_hours(24 * 200000)", "interval_day<6>", "P200000D"],
      ["chr(65279) || chr(0) || 'x'", "string", "\ufeff\0x"],
    ];
    const query = queryOf(`SELECT ${cases.map(([sql]) => sql).join(", ")}`, ...cases.map(([, type]) => type));
    const [pieces, expected] = [await piecesOf(session, query), [cases.map(([, , value]) => value)]];
    expect(readRows(pieces).rows).toEqual(expected);
    expect(await scan(session, await inputOf(session, pieces))).toEqual(expected);
  });

  test("many chunks, filtered, sorted and cut at odd rows", async () => {
    const session = await newSession();
    const sql = `SELECT i, CASE WHEN i % 7 > 0 THEN repeat('é', i % 23) || i END,
        CASE WHEN i % 5 > 0 THEN list_slice([{f0: i % 3 = 0, f1: 'a long text ' || i}, NULL, {f0: NULL, f1: ''}], 1 + i % 2, 3) END
      FROM range(30000) t(i) WHERE i % 11 > 0 ORDER BY i DESC`;
    const expected = Array.from({ length: 30_000 }, (_, i) => i)
      .filter((i) => i % 11 > 0)
      .reverse()
      .map((i) => [
        BigInt(i),
        i % 7 > 0 ? "é".repeat(i % 23) + i : null,
        i % 5 > 0 ? [[i % 3 === 0, `a long text ${i}`], null, [null, ""]].slice(i % 2) : null,
      ]);
    const query = queryOf(sql, "i64", "string?", "list?<struct?<bool?,string>>");
    for (const maxPieceBytes of [33_333, 4 * MIB]) {
      expect(readRows(await piecesOf(session, { ...query, maxPieceBytes })).rows).toEqual(expected);
    }
    expect(await scan(session, await inputOf(session, await piecesOf(session, query)))).toEqual(expected);
  });

  test("a chunk too large to export at once is cut, whatever it holds", async () => {
    const session = await newSession();
    const sql = `SELECT CASE WHEN i % 3 > 0 THEN {f0: repeat('x', 3000 + i), f1: i % 2 = 0} END, [i % 5 = 0, NULL],
        MAP {i: [UUID '01234567-89ab-cdef-0123-456789abcdef']}, to_hours(24 * 200000 + 24 * i), 'the same'
      FROM range(2500) t(i)`;
    const types = ["struct?<string,bool>", "list<bool?>", "map<i64,list<uuid>>", "interval_day<6>", "string"];
    const expected = Array.from({ length: 2500 }, (_, i) => [
      i % 3 > 0 ? ["x".repeat(3000 + i), i % 2 === 0] : null,
      [i % 5 === 0, null],
      [[BigInt(i), ["01234567-89ab-cdef-0123-456789abcdef"]]],
      `P${200_000 + i}D`,
      "the same",
    ]);
    expect(await rowsOf(session, sql, ...types)).toEqual(expected);
  });

  test("nothing that lay under a NULL is sent", async () => {
    const session = await newSession();
    const sql = "SELECT nullif(i + 1000, 1001)::INTEGER + 7 FROM range(3) t(i)";
    const [column] = tableFromIPC(Buffer.concat(await piecesOf(session, queryOf(sql, "i32?")))).getChildAt(0).data;
    expect([...column.values.subarray(0, 3)]).toEqual([1007, 0, 1009]);
  });

  test("lists that share their items, and lists longer than a chunk", async () => {
    const session = await newSession();
    const sql =
      "SELECT l, list_transform(l, lambda x: 'the item ' || x || ' of many') FROM (SELECT range(n) l FROM (VALUES (5000), (2)) t(n)), range(3) ORDER BY len(l)";
    const row = (n: number) => [
      Array.from({ length: n }, (_, i) => BigInt(i)),
      Array.from({ length: n }, (_, i) => `the item ${i} of many`),
    ];
    const pieces = await piecesOf(session, queryOf(sql, "list<i64>", "list<string>"));
    expect(await scan(session, await inputOf(session, pieces))).toEqual([2, 2, 2, 5000, 5000, 5000].map(row));
    const repeated = await rowsOf(session, "SELECT [[1, 2], [3]] FROM range(3)", "list<list<i32>>");
    expect(repeated).toEqual(Array(3).fill([[[1, 2], [3]]]));
  });
});
