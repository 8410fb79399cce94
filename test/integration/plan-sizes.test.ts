// Plans whose sizes decide whether they end: what moves between executors, and that no estimate changes a row.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runPlan } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { sql } from "../cli/fixtures.js";
import { Cluster, reader, without } from "../negotiator/cluster.js";
import { readRows } from "../support/arrow.js";

const cluster = new Cluster();
afterAll(() => cluster.close());

async function parquet(tables) {
  const folder = cluster.folder();
  await sql(...Object.entries(tables).map(([name, query]) => `COPY (${query}) TO '${join(folder, name)}.parquet'`));
  return [folder];
}

async function run(service, text) {
  const plan = await sqlToPlan(text, await service.getCapabilities());
  const { fragments, summary } = await runPlan(service, plan, { requireComplete: true });
  return { rows: readRows([fragments[0].arrowIpc]).rows, moved: Number(summary.movedBytes) };
}

/** An executor whose tables are described otherwise. */
async function claiming(data, change, options) {
  const engine = await cluster.engine({ data, ...options });
  const getCapabilities = async (asked) => {
    const capabilities = await engine.getCapabilities(asked);
    return { ...capabilities, tables: capabilities.tables.map(change) };
  };
  return cluster.serve({ ...engine, getCapabilities });
}

const unmeasured = (table) => ({
  ...table,
  bytes: undefined,
  columns: table.columns.map((column) => ({ ...column, statistics: undefined })),
});

test("a Parquet table reports its decoded widths, distinct counts and ranges", async () => {
  const columns = `i AS id, repeat(chr(65 + (i % 20)::int), 100) AS note, DATE '1970-01-11' + (i % 5)::int AS day,
    CASE WHEN i % 4 > 0 THEN 2.5 * (i % 4) END AS price`;
  const engine = await cluster.engine({ data: await parquet({ t: `SELECT ${columns} FROM range(200000) t(i)` }) });
  const [{ columns: described }] = (await engine.getCapabilities()).tables;
  expect(described.map(({ statistics }) => statistics)).toMatchObject([
    { least: 0, greatest: 199_999, nullShare: 0 },
    { width: 100, distinct: 20 },
    { least: 10, greatest: 14, distinct: 5 },
    { least: 2.5, greatest: 7.5, nullShare: 0.25 },
  ]);
});

describe("repeated 300-byte text, joined to twice as many pairs of integers,", () => {
  const TOTAL = "SELECT sum(amount % 2 + length(note) * (amount % 3)) FROM notes JOIN facts USING (id)";
  const LEAST = 600_000 * 16;
  let notes, facts;
  beforeAll(async () => {
    notes = await parquet({
      notes: "SELECT i AS id, repeat(chr(65 + (i % 20)::int), 300) AS note FROM range(300000) t(i)",
    });
    const data = await parquet({ facts: "SELECT i // 2 AS id, i AS amount FROM range(600000) t(i)" });
    facts = await cluster.executor({ data });
  });
  const pairs = "SELECT count(DISTINCT note || (amount % 2)), count(*) FROM notes JOIN facts USING (id)";

  test.for([
    ["stays where it is", (table) => table, 1.02],
    ["stops moving once it shows a width that was not reported", unmeasured, 1.5],
    ["stops moving once it outgrows its reported rows", (table) => ({ ...table, rows: 1000n }), 2],
  ])("%s", async ([, change, times]) => {
    const { rows, moved } = await run(await cluster.negotiator([await claiming(notes, change), facts]), pairs);
    expect(rows).toEqual([[40n, 600_000n]]);
    expect(moved).toBeGreaterThanOrEqual(LEAST);
    expect(moved).toBeLessThan(times * LEAST);
  });

  test("moves all the same from a source that cannot join", async () => {
    const source = await claiming(notes, (table) => ({ ...table, rows: 1000n }), { profile: reader() });
    const { rows } = await run(await cluster.negotiator([source, facts]), TOTAL);
    expect(Number(rows[0][0])).toBe(300_000 + 300 * 600_000);
    expect(source.calls).toHaveLength(1);
  });

  test("moves instead if a condition leaves far less of it than was estimated", async () => {
    const negotiator = await cluster.negotiator([await cluster.executor({ data: notes }), facts]);
    const { rows, moved } = await run(negotiator, `${pairs} WHERE notes.id::text LIKE '%9999'`);
    expect(rows).toEqual([[2n, 60n]]);
    expect(moved).toBeLessThan(LEAST / 100);
  });
});

describe("on one executor", () => {
  let engine;
  beforeAll(async () => {
    const columns = `i::int AS a, (i * 7 % 1000 + 1)::int AS b, nullif(i, 1000) AS n, 'it''s "' || i AS word,
      DATE '2024-01-01' + i::int AS day, (i / 4)::decimal(9, 2) AS price`;
    engine = await cluster.engine({ data: await parquet({ t: `SELECT ${columns} FROM range(1, 1001) t(i)` }) });
  });
  const count = async (text) => Number((await run(engine, `SELECT count(*) FROM ${text}`)).rows[0][0]);

  test.for([
    [10, ""],
    [64, ""],
    [12, " + 0"],
  ])("%i tables that commas join out of order give their row (b%s)", async ([tables, computed]) => {
    const numbers = Array.from({ length: tables }, (_, i) => i);
    const from = numbers.toSorted((a, b) => (b % 2) - (a % 2)).map((i) => `t t${i}`);
    const links = numbers.slice(1).map((i) => `t${i - 1}.b${computed} = t${i}.a`);
    // The division fails on a row that the joins drop.
    expect(await count(`${from} WHERE t0.a = 4 AND ${links.join(" AND ")} AND 1000 / (t1.a - 1) > 0`)).toBe(1);
  });

  const list = (item) => Array.from({ length: 300 }, (_, i) => item(2 * i + 2)).join(", ");
  const day = (i) => new Date(Date.UTC(2024, 0, 1 + i)).toISOString().slice(0, 10);

  test.for([
    ["n", list(String), 699],
    ["word", list((i) => `'it''s "${i}'`), 700],
    ["day", list((i) => `DATE '${day(i)}'`), 700],
    ["price", list((i) => i / 4), 700],
  ])("a long IN list of %s has three-valued logic", async ([column, items, others]) => {
    expect(await count(`t WHERE ${column} IN (${items})`)).toBe(300);
    expect(await count(`t WHERE ${column} NOT IN (${items})`)).toBe(others);
    expect(await count(`t WHERE ${column} NOT IN (${items}, NULL)`)).toBe(0);
    expect(await count(`(SELECT ${column} IN (NULL, ${items}) AS found FROM t) s WHERE found IS NULL`)).toBe(700);
  });
});

test("a very long IN list reaches both sources as an input", async () => {
  const numbers = "SELECT i::int AS id FROM range(30000) t(i)";
  const [a, b] = [await parquet({ a: numbers }), await parquet({ ferry_list_0: numbers })];
  const sources = [await cluster.executor({ data: a }), await cluster.executor({ data: b })];
  const items = Array.from({ length: 10_000 }, (_, i) => 6 * i);
  const text = `SELECT count(*) FROM a JOIN ferry_list_0 USING (id) WHERE a.id IN (${items}, NULL)`;
  expect((await run(await cluster.negotiator(sources), text)).rows).toEqual([[5000n]]);
  for (const { calls } of sources) expect(calls[0].request.plan.encoding.value.length).toBeLessThan(2000);
});

test("thousands of join keys reach the large side as an input", async () => {
  const large = await cluster.executor({
    data: await parquet({ ferry_keys_0: "SELECT i AS id, i % 7 AS n FROM range(400000) t(i)" }),
    profile: without("JOIN", "CROSS"),
  });
  const small = await cluster.executor({
    data: await parquet({ few: "SELECT i AS id FROM range(0, 400000, 20) t(i)" }),
  });
  const { rows, moved } = await run(
    await cluster.negotiator([large, small]),
    "SELECT count(DISTINCT id) FROM few JOIN ferry_keys_0 USING (id)",
  );
  expect(rows).toEqual([[20_000n]]);
  expect(moved).toBeLessThan((400_000 * 8) / 4);
});
