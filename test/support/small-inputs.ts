// What PostgreSQL and Trino both do with a call's inputs, which go into the statement as text.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { collectResult, createRequest, runPlan } from "../../lib/client/index.js";
import { rowsToArrow } from "../../lib/connector/write-rows.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { parseType } from "../../lib/plan/type-text.js";
import { sql } from "../cli/fixtures.js";
import { Cluster } from "../negotiator/cluster.js";
import { runSplit, runWhole } from "./answers.js";
import { readRows } from "./arrow.js";
import { asMultiset } from "./cuts.js";
import { aggregate, field, measure, plan, read } from "./plans.js";

export const EVENTS = 200_000;
/** The select list of the large table `events`, over the row number `i`. */
export const EVENT_COLUMNS = "CAST(i AS bigint) AS id, CAST(i % 2000 AS bigint) AS place";

const TEXTS = [
  "",
  "NULL",
  "it's",
  'a "b", {c}',
  "back\\slash\\",
  " \t\n\u007f\u0085 ",
  "é😀",
  "'); DROP TABLE events; --",
];
const DAY_MICROS = 86_400_000_000n;
const VALUES = {
  boolean: [true, false],
  i8: [-128n, 127n],
  i64: [-(2n ** 63n), 2n ** 63n - 1n],
  fp32: [Math.fround(0.1), -0, Number.NaN, Number.NEGATIVE_INFINITY, 2 ** -149],
  fp64: [0.1, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.MAX_VALUE, Number.MIN_VALUE],
  "decimal<38,10>": [1n - 10n ** 38n, 1n],
  string: TEXTS,
  date: [-719_162n, -141_432n, 0n, 2_932_896n],
  "precision_time<6>": [0n, DAY_MICROS - 1n],
  "precision_timestamp<3>": [-1n, 1_700_000_000_123n],
  "precision_timestamp_tz<6>": [-1n, 1_700_000_000_123_456n],
  uuid: [Uint8Array.from({ length: 16 }, (_, i) => 17 * i)],
};

const nullable = (type) => type.replace(/^\w+/, "$&?");
const inputOf = (columns, rows) => ({
  name: "given",
  arrowIpc: rowsToArrow(
    Object.entries(columns).map(([name, type]) => ({ name, type: parseType(type) })),
    rows,
  ),
});

/** `open` gives an executor that serves `events`, with its statistics. */
export function smallInputTests(open) {
  const cluster = new Cluster();
  let executor, duckdb;
  beforeAll(async () => {
    executor = await open();
    duckdb = await cluster.engine({ data: [] });
  });
  afterAll(() => cluster.close());

  test("a table reports its distinct counts", async () => {
    const { columns } = (await executor.getCapabilities()).tables.find(({ name }) => `${name}` === "events");
    expect(columns[1].statistics.distinct / 2000).toBeCloseTo(1, 0);
  });

  test.for([TEXTS.length + 1, 0])("%i rows of every type come back as they were sent", async (count) => {
    const columns = Object.fromEntries(Object.keys(VALUES).map((type, i) => [`c${i}`, nullable(type)]));
    const rows = Array.from({ length: count }, (_, row) => Object.values(VALUES).map((values) => values[row] ?? null));
    const inputs = [inputOf(columns, rows)];
    const result = await runWhole(executor, plan(read("given", columns)), { inputs });
    expect(result.rows).toEqual(readRows([inputs[0].arrowIpc]).rows);
  });

  test("rows without columns are counted", async () => {
    const counted = plan(aggregate(read("given", {}), [], [measure("count:", [])]));
    expect((await runWhole(executor, counted, { inputs: [inputOf({}, [[], [], []])] })).rows).toEqual([[3n]]);
  });

  test.for([
    ["too many rows", "i64", Array.from({ length: 300_000 }, (_, i) => BigInt(i)), /is too large/],
    ["a far year", "date", [3_000_000n], /year outside 1 to 9999 in the column "a"/],
    ["bytes", "binary", [Uint8Array.of(0)], /column "a" of type binary/],
  ])("an input with %s is handed back", async ([, type, values, message]) => {
    const inputs = [
      inputOf(
        { a: type },
        values.map((value) => [value]),
      ),
    ];
    const counted = plan(aggregate(read("given", { a: type }), [], [measure("count:any", [field(0)])]));
    const { reasons } = await collectResult(executor.execute(createRequest(counted, { inputs })));
    expect(reasons).toMatchObject([{ code: "input_not_taken", message: expect.stringMatching(message) }]);
    expect((await runSplit(executor, duckdb, counted, { inputs })).rows).toEqual([[BigInt(values.length)]]);
  });

  /** No partial aggregate and no list of keys makes the events smaller. */
  const VISITS = "SELECT land, count(DISTINCT events.id) FROM places JOIN events ON place = places.id GROUP BY land";

  async function visits({ count, land = "'land ' || i % 4", claimed = count }) {
    const folder = cluster.folder();
    await sql(
      `COPY (SELECT i AS id, ${land} AS land FROM range(${count}) t(i)) TO '${join(folder, "places.parquet")}'`,
    );
    const engine = await cluster.engine({ data: [folder] });
    const getCapabilities = async (asked) => {
      const capabilities = await engine.getCapabilities(asked);
      return { ...capabilities, tables: capabilities.tables.map((table) => ({ ...table, rows: BigInt(claimed) })) };
    };
    const negotiator = await cluster.negotiator([
      await cluster.serve(executor),
      await cluster.serve({ ...engine, getCapabilities }),
    ]);
    const sent = await sqlToPlan(VISITS, await negotiator.getCapabilities());
    const { fragments, summary } = await runPlan(negotiator, sent, { requireComplete: true });
    const { rows } = readRows([fragments[0].arrowIpc]);
    expect(asMultiset(rows.map(([, n]) => [n]))).toEqual(asMultiset(new Array(4).fill([BigInt(EVENTS / 4)])));
    expect(cluster.warnings).toEqual([]);
    return Number(summary.movedBytes);
  }

  test("a small table of another source travels to the large one, and only the result leaves", async () => {
    const moved = await visits({ count: 2000 });
    console.info(`${moved} bytes moved`);
    expect(moved).toBeLessThan(40_000);
  });

  test.for([
    ["is far larger than it was said to be", { count: 400_000, claimed: 100 }],
    ["holds a value that cannot be sent as text", { count: 2000, land: "DATE '9999-12-30' + (i % 4)::int" }],
  ])("the large table travels instead if the other %s", async ([, places]) => {
    expect(await visits(places)).toBeGreaterThan(EVENTS * 16);
  });

  test("a long IN list finds its rows", async () => {
    const ids = Array.from({ length: 20_000 }, (_, i) => 3 * i);
    const text = `SELECT count(*), sum(id) FROM events WHERE id IN (${ids}, NULL)`;
    const [[count, sum]] = (await runWhole(executor, await sqlToPlan(text, await executor.getCapabilities()))).rows;
    expect([Number(count), Number(sum)]).toEqual([ids.length, ids.reduce((a, b) => a + b)]);
  });
}
