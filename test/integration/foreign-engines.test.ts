// DataFusion 44 and Acero behind the example server, under the profiles that Ferry ships.
import { readFileSync } from "node:fs";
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
import { runSplit, runWhole } from "../support/answers.js";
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

describe.each(engines)("%s", (_, { consumer, profile, kit }) => {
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
      const { wrong, refused, placed } = await runThrough(cases, { consumer, profile, mongo });
      // A fragment that is refused is run in another way, and that would hide the fault.
      expect({ cases: cases.length, wrong, refused }).toEqual({ cases: 57, wrong: [], refused: [] });
      expect(placed["foreign Filter"]).toBeGreaterThan(10);
      expect(placed["foreign Aggregate"]).toBeGreaterThan(0);
      expect(placed["mongo Filter"]).toBeGreaterThan(5);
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

  test("gives views, dictionaries and types that its profile lacks as plain columns", async () => {
    const file = join(tempFolder(), "odd.arrow");
    const script = `import pyarrow as pa, sys
table = pa.table({
    "n": pa.array([1, 2**32 - 1, None], pa.uint32()),
    "viewed": pa.array(["short", "longer than twelve bytes", None], pa.string_view()),
    "coded": pa.array(["a", None, "a"]).dictionary_encode(),
    "at": pa.array([1, None, 2], pa.timestamp("ns")),
    "items": pa.array([[1], [], None], pa.list_(pa.int64())),
})
with pa.ipc.new_file(sys.argv[1], table.schema) as file: file.write_table(table)`;
    expect((await start("python", ["-c", script, file]).exited).stderr).toBe("");
    consumer.fill({ "odd.arrow": readFileSync(file) });
    const executor = await testCluster().engine({ flightSql: consumer.url, profile });
    const columns = { viewed: "string?", coded: "string?", at: "pts?<9>", items: "list?<i64?>" };
    const { rows } = await runWhole(executor, p.plan(p.read("odd", columns), { names: Object.keys(columns) }));
    expect(rows).toEqual([
      ["short", "a", "1970-01-01T00:00:00.000000001", [1n]],
      ["longer than twelve bytes", null, null, []],
      [null, "a", "1970-01-01T00:00:00.000000002", null],
    ]);
    const large = p.filter(p.read("odd", { n: "i64?", viewed: "string?" }), p.gt(p.field(0), p.lit(1n)));
    const filtered = await runSplit(
      executor,
      await testCluster().engine({}),
      p.plan(large, { names: ["n", "viewed"] }),
    );
    expect(filtered.rows).toEqual([[2n ** 32n - 1n, "longer than twelve bytes"]]);
    const coarse = p.aggregate(p.read("odd", { at: "pts?<6>" }), [p.field(0)], []);
    await expect(runSplit(executor, await testCluster().engine({}), p.plan(coarse, { names: ["at"] }))).rejects.toThrow(
      /without loss/,
    );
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
