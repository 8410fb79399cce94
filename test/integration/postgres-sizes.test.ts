// The statistics that a PostgreSQL executor reports, and the inputs that it takes.
import { beforeAll, describe, expect, test } from "vitest";
import { collectResult, createRequest } from "../../lib/client/index.js";
import { rowsToArrow } from "../../lib/connector/write-rows.js";
import { PASSWORD, usePostgres } from "../postgres/server.js";
import { plan, read } from "../support/plans.js";
import { EVENT_COLUMNS, EVENTS, smallInputTests } from "../support/small-inputs.js";

const server = usePostgres();

beforeAll(() =>
  server.sql(`
    CREATE TABLE events AS SELECT ${EVENT_COLUMNS} FROM generate_series(0, ${EVENTS - 1}) i;
    CREATE TABLE staff AS SELECT i AS id, repeat('x', 100) AS note, DATE '1970-01-11' + i % 5 AS day,
      CASE i % 4 WHEN 0 THEN NULL WHEN 1 THEN 'NaN' ELSE 2.5 * (i % 4) END AS bonus, 987654 + i AS salary
      FROM generate_series(1, 1000) i;
    CREATE TABLE guarded AS TABLE staff;
    CREATE ROLE clerk LOGIN PASSWORD '${PASSWORD}';
    GRANT SELECT (id, note, day, bonus) ON staff TO clerk; GRANT SELECT ON guarded TO clerk;
    ANALYZE`),
);

describe("statistics", () => {
  let executor;
  beforeAll(async () => {
    executor = await server.executor({ user: "clerk" });
  });
  const statisticsOf = async (table) =>
    (await executor.getCapabilities()).tables
      .find(({ name }) => `${name}` === table)
      .columns.map(({ statistics }) => statistics);

  test("have widths, distinct counts and ranges, of the columns that the role may read", async () => {
    expect(await statisticsOf("staff")).toMatchObject([
      { least: 1, greatest: 1000, distinct: 1000 },
      { width: 100, distinct: 1 },
      { least: 10, greatest: 14, distinct: 5 },
      { least: 5, greatest: 7.5, nullShare: 0.25 },
    ]);
  });

  test("are dropped once a policy hides rows", async () => {
    expect((await statisticsOf("guarded")).at(-1)).toMatchObject({ greatest: 988_654 });
    await server.sql("ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON guarded USING (id = 1)");
    expect(await statisticsOf("guarded")).toEqual(new Array(5).fill(undefined));
  });
});

describe("inputs", () => {
  smallInputTests(() => server.executor());

  test("one with U+0000 is handed back", async () => {
    const arrowIpc = rowsToArrow([{ name: "a", type: { kind: "string", nullable: false } }], [["a\0b"]]);
    const request = createRequest(plan(read("given", { a: "string" })), { inputs: [{ name: "given", arrowIpc }] });
    const { reasons } = await collectResult((await server.executor()).execute(request));
    expect(reasons).toMatchObject([{ code: "input_not_taken", message: expect.stringContaining("U+0000") }]);
  });
});
