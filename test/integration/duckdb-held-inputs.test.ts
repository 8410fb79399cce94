// An input is read where it lies while there is room for it, and is stored otherwise. Its rows are the same.
import { setImmediate as nextPass } from "node:timers/promises";
import { expect, test } from "vitest";
import { textColumn } from "../../lib/arrow/text-column.js";
import { batchMessage } from "../../lib/arrow/write-batch.js";
import { schemaMessage } from "../../lib/arrow/write-schema.js";
import {
  engineOn,
  failure,
  fieldsOf,
  inputOf,
  newSession,
  piecesOf,
  queryOf,
  rowsOf,
  scan,
  sessionOf,
} from "../duckdb/support.js";
import { readRows } from "../support/arrow.js";

const TEXT = "CASE WHEN i % 7 > 0 THEN 'the row with number ' || i END";
const numbered = (rows) => queryOf(`SELECT i, ${TEXT} FROM range(${rows}) t(i)`, "i64", "string?");
const withStatistics = (sql, ...types) => ({ ...queryOf(sql, ...types), needsStatistics: true });
const storedTables = async (session) =>
  Number((await rowsOf(session, "SELECT count(*) FROM duckdb_tables() WHERE temporary", "i64"))[0][0]);

/** How many rows are in their place, with their text. */
async function rowsInOrder(session, { from }) {
  const placed = `SELECT c0, c1, row_number() OVER () - 1 AS i FROM ${from}`;
  const right = `SELECT count(*) FROM (${placed}) WHERE c0 = i AND c1 IS NOT DISTINCT FROM ${TEXT}`;
  return Number((await rowsOf(session, right, "i64"))[0][0]);
}

test("an input is not stored until a statement needs its statistics, and keeps its order throughout", async () => {
  const session = await sessionOf(await engineOn([], { threads: 4 }));
  const pieces = await piecesOf(session, numbered(400_000));
  const table = await inputOf(session, pieces);
  const again = await piecesOf(session, queryOf(`SELECT * FROM ${table.from}`, "i64", "string?"));
  expect(Buffer.concat(again).equals(Buffer.concat(pieces))).toBe(true);
  expect(await rowsOf(session, `SELECT sum(c0)::BIGINT, count(c1) FROM ${table.from}`, "i64", "i64")).toEqual([
    [79_999_800_000n, 342_857n],
  ]);
  expect([await rowsInOrder(session, table), await storedTables(session)]).toEqual([400_000, 0]);

  const twice = `SELECT count(*) FROM ${table.from} a JOIN ${table.from} b ON a.c0 = b.c0 + 1`;
  expect(await rowsOf(session, twice, "i64")).toEqual([[399_999n]]);
  expect(await storedTables(session)).toBe(0);
  expect(readRows(await piecesOf(session, withStatistics(twice, "i64"))).rows).toEqual([[399_999n]]);
  expect([await rowsInOrder(session, table), await storedTables(session)]).toEqual([400_000, 1]);
});

test.for([false, true])(
  "a statement that a connection has kept reads the inputs of its own call (stored: %s)",
  async (needsStatistics) => {
    const engine = await engineOn();
    const maker = await sessionOf(engine);
    for (const [a, b, type] of [
      ["1", "2", "i32"],
      ["3", "4", "i32"],
      ["'five'", "'six'", "string"],
    ]) {
      const session = await sessionOf(engine);
      expect(await storedTables(session)).toBe(0);
      for (const [name, value] of Object.entries({ a, b }))
        for (const piece of await piecesOf(maker, queryOf(`SELECT ${value}`, type)))
          await session.addInput(name, piece);
      const [first, second] = await session.finishInputs();
      const query = {
        ...queryOf(`SELECT a.c0, b.c0 FROM ${first.from} a, ${second.from} b`, type, type),
        needsStatistics,
      };
      expect(readRows(await piecesOf(session, query)).rows.join()).toBe(`${a},${b}`.replaceAll("'", ""));
      await session.close();
    }
  },
);

test("a connection is used again, without the temporary tables of its last call", async () => {
  const engine = await engineOn();
  const ids = new Set();
  for (const value of [1, 2]) {
    const session = await sessionOf(engine);
    await session.run(`CREATE TEMPORARY TABLE stage AS SELECT ${value} AS n`);
    const [[id, n]] = await rowsOf(session, "SELECT current_connection_id()::BIGINT, n FROM stage", "i64", "i32");
    expect(n).toBe(value);
    ids.add(id);
    await session.close();
  }
  expect(ids.size).toBe(1);
});

test("all calls share an eighth of the memory limit for held rows, and have it back when one ends", async () => {
  const engine = await engineOn([], { memoryLimit: "64MiB" });
  // 5 MiB, in several batches.
  const pieces = await piecesOf(await sessionOf(engine), numbered(150_000));
  const send = async (expected) => {
    const session = await sessionOf(engine);
    const table = await inputOf(session, pieces);
    expect([await storedTables(session), await rowsInOrder(session, table)]).toEqual([expected, 150_000]);
    return session;
  };
  const first = await send(0);
  await send(1);
  await first.close();
  await send(0);
});

test("a recursive query reads a held input in every round", async () => {
  const session = await newSession();
  const { from } = await inputOf(session, await piecesOf(session, numbered(20)));
  const walk = `WITH RECURSIVE walk(n) AS (SELECT 0::BIGINT UNION ALL SELECT c0 FROM walk JOIN ${from} ON c0 = n + 1)`;
  expect(await rowsOf(session, `${walk} SELECT count(*) FROM walk`, "i64")).toEqual([[20n]]);
});

test("a batch of many megabytes is read whole, and a caller may reuse the memory that it sent", async () => {
  const session = await newSession();
  const fields = fieldsOf("string");
  const values = Array.from({ length: 100_000 }, (_, i) => `${i}`.padEnd(100, "."));
  const batch = batchMessage(fields, [{ columns: [textColumn(values)], from: 0, to: values.length }]);
  const table = await inputOf(session, [schemaMessage(fields), batch]);
  batch.fill(0xff);
  expect((await scan(session, table)).flat().join() === values.join()).toBe(true);
});

test("a map with a key twice is refused", async () => {
  const fields = fieldsOf("map<string,string>");
  const entries = { layout: "struct", length: 2, children: [textColumn(["k", "k"]), textColumn(["1", "2"])] };
  const map = { layout: "list", length: 1, offsets: Int32Array.of(0, 2), child: entries };
  const pieces = [schemaMessage(fields), batchMessage(fields, [{ columns: [map], from: 0, to: 1 }])];
  expect(await failure(inputOf(await newSession(), pieces))).toMatchObject({
    code: "out_of_range",
    problem: 'input "t": column "c0": a map has the same key twice',
  });
});

test("a call that is cancelled at any step of holding, storing, scanning or exporting leaves the engine sound", async () => {
  const engine = await engineOn([], { memoryLimit: "64MiB" });
  const watcher = await sessionOf(engine);
  const pieces = await piecesOf(watcher, numbered(150_000));
  const reason = new Error("the caller left");
  let outcome = reason;
  for (let passes = 0; outcome === reason; passes = Math.ceil(1.15 * passes + 1)) {
    const call = new AbortController();
    const session = await sessionOf(engine, call.signal);
    const work = (async () => {
      const { from } = await inputOf(session, pieces);
      await piecesOf(session, queryOf(`SELECT * FROM ${from}`, "i64", "string?"));
      const joined = withStatistics(`SELECT count(*) FROM ${from} a JOIN ${from} b USING (c0)`, "i64");
      return readRows(await piecesOf(session, joined)).rows;
    })().catch((error) => error);
    for (let pass = 0; pass < passes; pass++) await nextPass();
    call.abort(reason);
    await session.close();
    outcome = await work;
  }
  expect(outcome).toEqual([[150_000n]]);
  await inputOf(watcher, pieces);
  expect(await storedTables(watcher)).toBe(0);
});
