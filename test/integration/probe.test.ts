// `ferry probe` against the real DataFusion 44 and Acero, and against consumers that are made to misbehave.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadProfile } from "../../lib/capabilities/index.js";
import { runThrough } from "../consumers/federation.js";
import { DROPPING, kindsIn, startProxy } from "../consumers/proxy.js";
import { startConsumer } from "../consumers/servers.js";
import { samplesFor } from "../docs/samples.js";
import { Cluster } from "../negotiator/cluster.js";
import { runSplit } from "../support/answers.js";
import { corpusCases, hasCorpus } from "../support/corpus.js";
import * as p from "../support/plans.js";
import { ferry, tempFolder } from "../support/processes.js";
import { isLong, sampleOf } from "../support/seeds.js";

vi.setConfig({ testTimeout: isLong ? 0 : 600_000 });

const FUNCTIONS = isLong
  ? []
  : [
      "--functions",
      "^(equal|lt|and|not|is_null|count):(any|bool|$)|^(add|sum):(i32|dec)|^cast:(i64_i32|string_bool|decimal_decimal)",
    ];
const PATIENT = ["--timeout", "2m", "--wait", "2m"];

/** Runs the documented command. */
async function probe(url, ...flags) {
  const cwd = tempFolder();
  const [, ...args] = samplesFor(import.meta.filename)[0]
    .commands[0].replace(/grpc:\S+/, url)
    .split(" ");
  const { status, stdout, stderr } = await ferry([...args, ...PATIENT, ...flags], { cwd });
  expect(readdirSync(cwd), stderr).toContain("engine.yaml");
  return { status, stdout, stderr, cwd, profile: loadProfile(join(cwd, "engine.yaml")) };
}

/** The claims under a heading of the report's first part, which has the plans as the specification spells them. */
function under(heading, report) {
  const [standard] = report.split(/^In the habits/m);
  const [, body = ""] = new RegExp(`^  ${heading}.*\n((?:    .*\n)*)`, "m").exec(standard) ?? [];
  const lines = body.match(/^ {4}\S.*/gm) ?? [];
  return /Right|Refused/.test(heading)
    ? lines
        .join("")
        .split(",")
        .map((claim) => claim.trim())
    : lines.map((line) => line.trim().split(": ")[0]);
}

const ENGINES = {
  datafusion: {
    wrong: ["ReadRel.filter", "CORRELATED", "SUBQUERY IN_PREDICATE", "JOIN LEFT_MARK", "add:i32_i32 overflow=ERROR"],
    notRight: ["SET INTERSECTION_MULTISET_ALL", "SET MINUS_PRIMARY_ALL", "SUBQUERY SET_PREDICATE", "CAST RETURN_NULL"],
    pushed: ["Filter", "Join", "Aggregate"],
  },
  acero: {
    wrong: ["ReadRel.filter", "CAST I64>I32"],
    notRight: [
      ...[
        "READ VIRTUAL_TABLE",
        "JOIN LEFT_SEMI",
        "JOIN LEFT_ANTI",
        "NON_EQUALITY",
        "GUARDED_BRANCH",
        "SUBQUERY SCALAR",
      ],
      ...["WINDOW_FUNCTION", "SEVERAL_GROUPINGS", "DISTINCT_MEASURE", "FILTERED_MEASURE", "CAST DECIMAL>DECIMAL"],
      "a later relation's use of a computed decimal",
    ],
    pushed: ["Filter"],
  },
};

test.for(Object.entries(ENGINES))("learns what %s can be trusted with", async ([engine, expected]) => {
  const consumer = await startConsumer(engine);
  onTestFinished(consumer.stop);
  if (engine === "acero")
    expect((await ferry(["probe", "--write-tables", consumer.folder, ...FUNCTIONS])).status).toBe(0);
  const { status, stdout, profile } = await probe(consumer.url, ...FUNCTIONS);
  expect(status).toBe(0);
  expect.soft(under("Silently wrong", stdout)).toEqual(expect.arrayContaining(expected.wrong));
  const failed = ["Silently wrong", "Refused", "Crashed"].flatMap((heading) => under(heading, stdout));
  expect.soft(failed).toEqual(expect.arrayContaining(expected.notRight));
  if (!hasCorpus) return;
  const cases = isLong
    ? ["tpch", "relations", "tpcds"].flatMap(corpusCases)
    : corpusCases("relations").filter(({ dataDir }) => dataDir.endsWith("tpch"));
  const joins = isLong ? [] : corpusCases("relations").filter(({ id }) => /^join-(inner|left)_join-d/.test(id));
  const { wrong, refused, placed } = await runThrough(
    [...joins, ...sampleOf(cases, 24)],
    { consumer, profile },
    isLong ? 1 : 3,
  );
  if (isLong) console.info(engine, stdout.split("\n").slice(-7), { cases: cases.length, refused, placed });
  expect(wrong).toEqual([]);
  expect(Object.keys(placed)).toEqual(expect.arrayContaining(expected.pushed.map((operator) => `foreign ${operator}`)));
});

describe("a consumer that is made to", () => {
  const cluster = new Cluster();
  const NO_FUNCTIONS = ["--functions", "^equal:any"];
  let upstream;
  beforeAll(async () => {
    const server = await cluster.executor({ data: cluster.data({ numbers: ["n,m", "3,30", "1,10", "4,40", "2,20"] }) });
    upstream = `grpc://127.0.0.1:${server.flightPort}`;
  });
  afterAll(() => cluster.close());

  const misbehaving = (plan) => startProxy(upstream, { plan });

  test("drop emits, filters and limits is caught, and gives right rows under its profile", async () => {
    const proxy = await misbehaving((plan) => {
      for (const drop of Object.values(DROPPING)) drop(plan);
      // A consumer that skips an emit does not count the names either.
      plan.relations[0].relType.value.names = [];
    });
    const { status, stdout, profile, cwd } = await probe(proxy.url, ...NO_FUNCTIONS, "--write-plans", "wrong");
    expect(status).toBe(0);
    expect(under("Silently wrong", stdout)).toEqual(expect.arrayContaining(["FILTER", "PROJECT", "FETCH ROWS_ONLY"]));
    expect(stdout).toMatch(
      / {4}FILTER\n +Filter .*\n +Values [^:]*: \([^()]*\)\n +Ferry: +no rows\n +consumer: \([^()]*\)\n/,
    );
    expect(readFileSync(join(cwd, "wrong/substrait-0.107-FILTER.bin")).length).toBeGreaterThan(0);
    expect(["FILTER", "PROJECT", "JOIN"].filter((name) => profile.relations.has(name))).toEqual(["JOIN"]);
    expect(profile.relations.get("FETCH").choices.modes).toEqual(["WITH_TIES"]);
    const executor = await cluster.engine({ flightSql: proxy.url, profile });
    const large = p.filter(p.read("numbers", { n: "i64?", m: "i64?" }), p.gt(p.field(0), p.lit(1n)));
    const plan = p.plan(p.emit(p.fetchRows(p.sort(large, p.sortKey(p.field(0))), 2), 1), { names: ["m"] });
    expect((await runSplit(executor, await cluster.engine({}), plan)).rows).toEqual([[20n], [30n]]);
  });

  test("hang on one plan and die on another leaves a profile of what had passed", async () => {
    const proxy = await misbehaving((plan) => {
      const kinds = kindsIn(plan);
      if (kinds.includes("set")) proxy.stop();
      return kinds.includes("cross") ? new Promise(() => {}) : undefined;
    });
    const { status, stdout, stderr, profile } = await probe(
      proxy.url,
      ...NO_FUNCTIONS,
      "--timeout",
      "5s",
      "--wait",
      "5s",
    );
    expect([status, stderr]).toEqual([1, expect.stringContaining("stopped answering")]);
    expect(under("Hung", stdout)).toContain("CROSS");
    expect(under("Crashed", stdout)).toEqual(["SET MINUS_PRIMARY"]);
    expect(["JOIN", "CROSS", "SET"].filter((name) => profile.relations.has(name))).toEqual(["JOIN"]);
  });
});

test.for([
  [["--output", "x.yaml"], "needs a server"],
  [["--flight-sql", "grpc://127.0.0.1:1", "--output", "missing/x.yaml"], "cannot write"],
])("%j is wrong usage", async ([flags, message]) => {
  const { status, stderr } = await ferry(["probe", ...flags], { cwd: tempFolder() });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});
