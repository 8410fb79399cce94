import { tableFromIPC } from "apache-arrow";
import { describe, expect, test } from "vitest";
import { quoteName, quoteText } from "../../connectors/duckdb/quote.js";
import { endOfStream } from "../../lib/arrow/index.js";
import { RaisedError } from "../../lib/connector/sql/driver.js";
import { readRows } from "../support/arrow.js";
import { engineOn, failure, MIB, newSession, piecesOf, queryOf, rowsOf, sessionOf } from "./support.js";

describe("pieces", () => {
  test("no rows still give a schema, and no columns still give a count", async () => {
    const session = await newSession();
    const empty = await piecesOf(session, queryOf("SELECT 1 WHERE false", "i32?"));
    expect(readRows(empty)).toEqual({ fields: [{ name: "c0", type: "i32", nullable: true }], rows: [] });
    expect([...Buffer.concat(empty).subarray(-8)]).toEqual([...endOfStream()]);
    expect(await rowsOf(session, "SELECT NULL FROM range(2)")).toEqual([[], []]);
  });

  test("small chunks are joined and large ones cut, to near 1 MiB", async () => {
    const session = await newSession();
    for (const [sql, type, rows] of [
      ["SELECT i FROM range(500000) t(i)", "i64", 500_000],
      ["SELECT repeat('x', 4096) || i FROM range(2048) t(i)", "string", 2048],
    ] as const) {
      const batches = [];
      for await (const piece of session.query(queryOf(sql, type))) if (piece.rows > 0) batches.push(piece);
      expect(batches.reduce((sum, batch) => sum + batch.rows, 0)).toBe(rows);
      expect(batches.length).toBeGreaterThan(3);
      for (const { ipc } of batches.slice(0, -1)) expect(ipc.length / MIB).toBeCloseTo(1, 1);
    }
  });

  test("no piece is over the limit, whatever it is", async () => {
    const session = await newSession();
    const query = queryOf(
      "SELECT i % 2 = 0, nullif(repeat('x', i % 90), ''), [[i]], i::DECIMAL(4,0) FROM range(400) t(i)",
      "bool",
      "string?",
      "list<list?<i64?>>",
      "decimal<4,0>",
    );
    for (let maxPieceBytes = 640; maxPieceBytes < 3000; maxPieceBytes += 97) {
      const pieces = await piecesOf(session, { ...query, maxPieceBytes });
      expect(Math.max(...pieces.map((piece) => piece.length))).toBeLessThanOrEqual(maxPieceBytes);
      expect(tableFromIPC(Buffer.concat(pieces)).numRows).toBe(400);
    }
  });

  test("one row over the limit is refused with a size that works", async () => {
    const session = await newSession();
    const query = queryOf("SELECT repeat('x', n) FROM (VALUES (1), (5000000), (2)) t(n)", "string");
    const { code, remedy } = await failure(piecesOf(session, query));
    expect(code).toBe("resource_exhausted");
    const maxPieceBytes = Number(/producer\.limits\.max_message_bytes.* to (\d+)/.exec(remedy)?.[1]);
    const { rows } = readRows(await piecesOf(session, { ...query, maxPieceBytes }));
    expect(rows.map(([text]) => String(text).length)).toEqual([1, 5_000_000, 2]);
  });

  test("text and names stay text", async () => {
    const session = await newSession();
    for (const text of ["", "'; DROP TABLE t; --", "\\'", "\0", "a\0'\0b", '"', "\u2018x\u2019\u00a0y"]) {
      expect(await rowsOf(session, `SELECT ${quoteText(text)} AS ${quoteName(text)}`, "string")).toEqual([[text]]);
    }
  });
});

describe("errors", () => {
  test.each([
    ["127::TINYINT + 1::TINYINT", "i8", "out_of_range", "overflow"],
    ["CAST('x' AS INTEGER)", "i32", "out_of_range", "could not convert"],
    ["CAST('ferry:raise:3' AS INTEGER)", "i32", "out_of_range", "could not convert"],
    ["CAST('No magic bytes' AS INTEGER)", "i32", "out_of_range", "could not convert"],
    ["1 // 0", "i32", "out_of_range", "division by zero"],
    ["(SELECT * FROM range(2))", "i64", "out_of_range", "more than one row"],
    ["DATE 'infinity'", "date", "out_of_range", "infinite"],
    ["[TIMESTAMP '-infinity']", "list<pts<3>>", "out_of_range", "infinite"],
    ["'infinity'::TIMESTAMP_NS", "pts<9>", "out_of_range", "infinite"],
    ["TIME '24:00:00'", "pt<6>", "out_of_range", "24:00:00"],
    ["TIMESTAMP '2024-01-01 00:00:00.5'", "pts<0>", "out_of_range", "more digits"],
    ["INTERVAL 1 DAY", "interval_year", "out_of_range", "days"],
    ["'ab'::BLOB", "fixedbinary<3>", "out_of_range", "2 bytes"],
    ["NULL::INTEGER", "i32", "failed_precondition", 'column "c0": a NULL'],
    ["[1, NULL]", "list<i32>", "failed_precondition", "NULL"],
    ["{f0: NULL::INTEGER}", "struct?<i32>", "failed_precondition", "NULL"],
    [`${"1 + ".repeat(1200)}1`, "i32", "resource_exhausted", "nested more deeply"],
    ["1::HUGEINT", "i64", "internal", "HUGEINT"],
    ["1.5::DECIMAL(4,1)", "decimal<4,2>", "internal", "DECIMAL(4,1)"],
    ["[{f0: 1}]", "list<struct<i64>>", "internal", "INTEGER"],
    ["1, 2", "i32", "internal", "2 columns"],
    ["nothing_here", "i32", "internal", "Binder"],
    [")", "i32", "internal", "Parser"],
  ])("%#: %.40s as %s is %s", async (sql, type, code, cause) => {
    const session = await newSession();
    const error = await failure(rowsOf(session, `SELECT ${sql} /* secret */`, type));
    expect(error).toMatchObject({ code, problem: expect.stringContaining(cause) });
    expect(error.message).not.toMatch(/LINE 1|secret|SELECT|SET /);
    expect(await rowsOf(session, "SELECT 1", "i32")).toEqual([[1]]);
  });

  test("the compiler's own error comes back by number, from queries and statements", async () => {
    const session = await newSession();
    const error = await failure(rowsOf(session, "SELECT error('ferry:raise:12')::INTEGER", "i32"));
    expect(error).toBeInstanceOf(RaisedError);
    expect(error).toMatchObject({ index: 12 });
    expect(await failure(session.run("CREATE TEMP TABLE t AS SELECT error('ferry:raise:0')::INTEGER"))).toMatchObject({
      index: 0,
    });
  });

  test("an error late in a big result is thrown, and no end marker is sent", async () => {
    const session = await newSession();
    const sql = "SELECT CASE WHEN i = 6000000 THEN error('ferry:raise:1') ELSE i END FROM range(7000000) t(i)";
    const seen: number[] = [];
    const read = async () => {
      for await (const { rows } of session.query(queryOf(sql, "i64"))) seen.push(rows);
    };
    expect(await failure(read())).toBeInstanceOf(RaisedError);
    expect(seen.length).toBeGreaterThan(2);
    expect(seen.slice(1)).not.toContain(0);
  });

  test("running out of memory says what to raise", async () => {
    const session = await sessionOf(await engineOn([], { memoryLimit: "32MiB" }));
    const error = await failure(rowsOf(session, "SELECT len(list(i)) FROM range(50000000) t(i)", "i64"));
    expect(error).toMatchObject({ code: "resource_exhausted", remedy: expect.stringContaining("memory limit") });
  });
});

test("the rows that a filter leaves of many chunks come whole and in order, and a failure after them is told", async () => {
  const session = await newSession();
  const sparse = (value) => `SELECT ${value} FROM range(3000000) t(i) WHERE i % 20 = 0`;
  const rows = await rowsOf(session, sparse("i"), "i64");
  expect([rows.length, rows.every(([n], at) => n === BigInt(20 * at))]).toEqual([150_000, true]);
  const failing = sparse("CASE WHEN i < 2900000 THEN i ELSE error('ferry:raise:7') END");
  expect(await failure(rowsOf(session, failing, "i64"))).toMatchObject({ index: 7 });
});
