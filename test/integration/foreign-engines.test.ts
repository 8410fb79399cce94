// DataFusion 44 and Acero behind the example server, under the profiles that Ferry ships.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import connector from "../../connectors/flight-sql/connector.js";
import { openConformanceKit, rowsToArrow } from "../../lib/connector/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { federate, placedOperators, runThrough } from "../consumers/federation.js";
import { PROFILES, startConsumer } from "../consumers/servers.js";
import { samplesFor } from "../docs/samples.js";
import { useMongo } from "../mongodb/server.js";
import { testCluster } from "../negotiator/cluster.js";
import { sqlRunner } from "../sql/judged.js";
import { runSplit } from "../support/answers.js";
import { kitSettings } from "../support/conformance.js";
import { corpusCases, hasCorpus } from "../support/corpus.js";
import * as p from "../support/plans.js";
import { ferry, freePorts, start, startFerry, tempFolder } from "../support/processes.js";
import { isLong, sampleOf } from "../support/seeds.js";

vi.setConfig({ testTimeout: isLong ? 0 : 600_000 });

const SAMPLED = { session: 1, plans: 1, scalar: 12, aggregate: 4, window: 2, cast: 1 };

async function open([engine, profile]) {
  const consumer = await startConsumer(engine);
  const serve = async (tables) => {
    consumer.fill(
      Object.fromEntries(tables.map(({ name, fields, rows }) => [`${name}.arrow`, rowsToArrow(fields, rows)])),
    );
    return { flightSql: consumer.url };
  };
  const kit = await openConformanceKit({ connector, serve, profile, ...kitSettings(40) });
  return [engine, { consumer, profile, kit }];
}

const mongo = useMongo();
const engines = await Promise.all(Object.entries(PROFILES).map(open));
afterAll(() => Promise.all(engines.map(([, { consumer, kit }]) => kit.close().then(consumer.stop))));

describe.each(engines)("%s", (engine, { consumer, profile, kit }) => {
  const checks = Object.entries(SAMPLED).flatMap(([kind, count]) =>
    sampleOf(
      kit.checks.filter((check) => check.kind === kind),
      count,
    ),
  );

  test.for(checks.map((check) => [check.name, check]))("conforms in %s", async ([, check]) => {
    expect((await check.run()).compared).toBeGreaterThan(0);
  });

  describe.skipIf(!hasCorpus)("with lineitem and orders, and the five small tables in MongoDB", () => {
    const cases = corpusCases("tpch");

    test("answers TPC-H through a negotiator, and filters and aggregates itself", async () => {
      const taken = sampleOf(cases, 20);
      const { wrong, refused, placed } = await runThrough(taken, { consumer, profile, mongo });
      // A fragment that is refused is run in another way, and that would hide the fault.
      expect({ cases: cases.length, wrong, refused }).toEqual({ cases: 57, wrong: [], refused: [] });
      expect(placed["foreign Filter"]).toBeGreaterThan(taken.length / 6);
      expect(placed["foreign Aggregate"]).toBeGreaterThan(0);
      expect(placed["mongo Filter"]).toBeGreaterThan(taken.length / 12);
    });

    test("and MongoDB each filter and aggregate their side of a join", async () => {
      const negotiator = await federate(testCluster(), cases[0].dataDir, { consumer, profile, mongo });
      const query = `SELECT * FROM (SELECT o_custkey, count(*) FROM orders WHERE o_totalprice > 9 GROUP BY 1) o
        JOIN (SELECT c_nationkey, sum(c_acctbal) FROM customer WHERE c_acctbal > 0 GROUP BY 1) c ON o_custkey = c_nationkey`;
      const placed = await placedOperators(negotiator, await sqlToPlan(query, await negotiator.getCapabilities()));
      const wanted = ["foreign Filter", "foreign Aggregate", "mongo Filter", "mongo Aggregate"];
      expect([...placed]).toEqual(expect.arrayContaining(wanted));
    });
  });

  /** Serves the tables that a Python expression gives by name. `sql` has DuckDB finish what is handed back. */
  async function serving(tables) {
    const folder = tempFolder();
    const script = `import pyarrow as pa, pyarrow.compute as pc, sys
for name, table in (${tables}).items():
    with pa.ipc.new_file(f"{sys.argv[1]}/{name}.arrow", table.schema) as file: file.write_table(table, 2000)`;
    expect((await start("python", ["-c", script, folder]).exited).stderr).toBe("");
    consumer.fill(Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))])));
    const cluster = testCluster();
    const [executor, finisher] = [await cluster.engine({ flightSql: consumer.url, profile }), await cluster.engine({})];
    const run = await sqlRunner(executor, finisher);
    return { executor, finisher, sql: async (text) => (await run(text)).rows };
  }

  test("gives views, dictionaries and types that its profile lacks as plain columns", async () => {
    const { executor, finisher, sql } = await serving(`{"odd": pa.table({
      "viewed": pa.array(["short", "longer than twelve bytes", None], pa.string_view()),
      "coded": pa.array(["a", None, "a"], pa.large_string()).dictionary_encode(null_encoding="encode"),
      "at": pa.array([1, None, 2], pa.timestamp("ns")),
      "items": pa.array([[1], [], None], pa.large_list(pa.int64())),
      "place": pa.array([{"x": 1}, None, {"x": None}]),
    })}`);
    expect(await sql("SELECT * FROM odd")).toEqual([
      ["short", "a", "1970-01-01T00:00:00.000000001", [1n], [1n]],
      ["longer than twelve bytes", null, null, [], null],
      [null, "a", "1970-01-01T00:00:00.000000002", null, [null]],
    ]);
    const coarse = p.aggregate(p.read("odd", { at: "pts?<6>" }), [p.field(0)], []);
    await expect(runSplit(executor, finisher, p.plan(coarse, { names: ["at"] }))).rejects.toThrow(/without loss/);
  });

  test("computes on the values of such columns, and not on their layouts", async () => {
    const { sql } = await serving(`{"odd": pa.table({
      "viewed": pa.array(["b", "longer than twelve bytes", None], pa.string_view()),
      "coded": pa.array([7, None, 9]).dictionary_encode(null_encoding="encode"),
      "n": pa.array([1, 2**32 - 1, None], pa.uint32()),
      "wide": pa.array([1, 2**64 - 1, None], pa.uint64()),
    }), **({"runs": pa.table({"v": pc.run_end_encode(pa.array(["a", None, None]))})} if "${engine}" == "acero" else {})}`);
    expect(await sql("SELECT viewed, n FROM odd WHERE viewed > 'b' AND n > 1")).toEqual([
      ["longer than twelve bytes", 2n ** 32n - 1n],
    ]);
    expect(await sql("SELECT count(*) FROM odd a JOIN odd b USING (viewed)")).toEqual([[2n]]);
    expect(await sql("SELECT count(coded), max(coded) FROM odd")).toEqual([[2n, 9n]]);
    expect(await sql("SELECT n FROM odd WHERE coded IS NULL")).toEqual([[2n ** 32n - 1n]]);
    expect(await sql("SELECT sum(wide + wide) FROM odd")).toEqual([[`${2n ** 65n}`]]);
    if (engine === "acero") expect(await sql("SELECT count(v) FROM runs")).toEqual([[1n]]);
  });

  test("keeps the number of rows that have no columns", async () => {
    const { sql } = await serving(`{"t": pa.table({"n": [1, 2]})}`);
    for (const [query, count] of [
      ["SELECT FROM t", 2],
      ["SELECT FROM (VALUES (1), (2), (3)) v", 3],
      ["SELECT FROM (VALUES (1), (2), (3)) v LIMIT 2", 2],
      ["SELECT FROM t UNION ALL SELECT", 3],
      ["SELECT md5(random()::text) FROM (SELECT FROM t UNION ALL SELECT FROM t) u", 4],
    ])
      expect.soft(await sql(query), query).toHaveLength(count);
  });

  test("keeps the order and the bounds of rows that fill many batches", async () => {
    const { sql } = await serving(`{"t": pa.table({"n": [n * 7919 % 30000 for n in range(30000)], "k": [1] * 30000})}`);
    const from = (first, count, step = 1) => Array.from({ length: count }, (_, i) => BigInt(first + i * step)).join();
    const sorted = (bounds = "") => `(SELECT * FROM t ORDER BY n ${bounds}) sorted`;
    for (const [query, wanted] of [
      [`SELECT n + 1 FROM ${sorted()} WHERE n > 3`, from(5, 29_996)],
      [`SELECT n * 2 FROM ${sorted("OFFSET 100")} LIMIT 20000`, from(200, 20_000, 2)],
      [`SELECT n FROM ${sorted("OFFSET 29997")} ORDER BY n DESC`, from(29_999, 3, -1)],
      [`SELECT n FROM ${sorted("LIMIT 50")} ORDER BY n, k LIMIT 20`, from(0, 20)],
      [`SELECT n * 2 FROM ${sorted("LIMIT 10 OFFSET 9")} OFFSET 7`, from(32, 3, 2)],
      ["SELECT count(*) FROM (SELECT n, count(*) FROM t GROUP BY n LIMIT 7) any_groups", "7"],
      ["SELECT count(*) FROM (SELECT a.n FROM t a JOIN t b USING (n) LIMIT 7) any_pairs", "7"],
      ["SELECT count(*) FROM (SELECT n FROM t UNION ALL SELECT k FROM t OFFSET 59993) any_rows", "7"],
    ])
      expect((await sql(query)).join() === wanted, query).toBe(true);
  });
});

test("the commands of docs/consumers.md run", async () => {
  const tables = tempFolder();
  await ferry(["demo", "--write-tables", tables]);
  const [first, second] = await freePorts(2);
  const own = (word) => word.replace("./tables", join(tables, "sales")).replace("50051", first).replace("7340", second);
  const [server, executor, query] = samplesFor(import.meta.filename)[0].commands.map((command) =>
    command.match(/"[^"]*"|\S+/g).map((word) => own(word.replaceAll('"', ""))),
  );
  for (const launch of [() => start(server[0], ["-B", ...server.slice(1)]), () => startFerry(executor.slice(1))]) {
    const service = launch();
    onTestFinished(() => service.stop());
    await service.waitFor(/listening on/);
  }
  const direct = await ferry([...query.slice(1, 3), "--data", join(tables, "sales")]);
  expect(await ferry(query.slice(1))).toMatchObject({ status: 0, stdout: direct.stdout });
});
