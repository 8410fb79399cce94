// Every plan that a negotiator sends is in the release, layout and depth that its consumer has declared.
import { fromBinary } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { readRanges, wireSupport } from "../../lib/capabilities/wire-support.js";
import { runPlan } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { PlanSchema } from "../../lib/gen/substrait/plan_pb.js";
import { nestingOf } from "../../lib/substrait/depth/detach.js";
import { readPlan } from "../../lib/substrait/read/plan.js";
import { releaseHas } from "../../lib/substrait/release.js";
import { runWhole } from "../support/answers.js";
import * as p from "../support/plans.js";
import { testCluster, without } from "./cluster.js";

const numbers = (count) => ["n", ...Array.from({ length: count }, (_, i) => i + 1)];
const table = p.read("numbers", { n: "i64?" });
const topThree = p.fetchRows(p.sort(table, p.sortKey(p.field(0), "DESC_NULLS_LAST")), 3n);

/** A negotiator over a source that declares `wire` and `limits`, and over one more with the table `few` if asked. */
async function behind({ wire, limits, profile, rows = 5, withOther = false }) {
  const cluster = testCluster();
  const engine = await cluster.engine({ sourceId: "old", profile, data: cluster.data({ numbers: numbers(rows) }) });
  const getCapabilities = async () => {
    const own = await engine.getCapabilities();
    return {
      ...own,
      wire: wire ? readRanges([wire]).map(wireSupport) : own.wire,
      limits: { ...own.limits, ...limits },
    };
  };
  const consumer = await cluster.serve({ ...engine, getCapabilities });
  const others = withOther
    ? [await cluster.executor({ sourceId: "new", data: cluster.data({ few: numbers(2) }) })]
    : [];
  const negotiator = await cluster.negotiator([consumer, ...others]);
  const sent = () => consumer.calls.map(({ request }) => request.plan);
  return { negotiator, sent };
}

function expectRelease(plans, release) {
  expect(plans.length).toBeGreaterThan(0);
  for (const plan of plans) {
    const { format, message } = readPlan({ ...plan, wireProfile: "" }).source;
    expect(message.version.minorNumber).toBe(release);
    expect([...format.usage].filter((item) => !releaseHas(release, item)).map(String)).toEqual([]);
  }
}

const old = { oldest: "0.20", newest: "0.44" };

test("a plan that one source runs whole is written again for its release", async () => {
  const { negotiator, sent } = await behind({ wire: old });
  expect((await runWhole(negotiator, p.plan(topThree))).rows).toEqual([[5n], [4n], [3n]]);
  expectRelease(sent(), 44);
});

test("so is one that states the release, but has later fields or a producer's habits", async () => {
  const { negotiator, sent } = await behind({ wire: old });
  expect((await runWhole(negotiator, p.plan(topThree, { release: 44 }))).rows).toHaveLength(3);
  const version = { minorNumber: 44, producer: "DuckDB" };
  const replacing = p.plan(p.project(table, p.lit(7)), { names: ["seven"], version });
  expect((await runWhole(negotiator, replacing)).rows[0]).toEqual([7]);
  expectRelease(sent(), 44);
  expect(sent().map((plan) => readPlan(plan).source.message.version.producer)).toEqual(["ferry", "ferry"]);
});

test("one that keeps to a declared release goes as it was sent", async () => {
  const { negotiator, sent } = await behind({ wire: old });
  const { tables } = await negotiator.getCapabilities();
  const plan = await sqlToPlan("SELECT n FROM numbers WHERE n > 4", {
    tables,
    to: "substrait-0.30",
    encoding: "binary",
  });
  expect((await runWhole(negotiator, plan)).rows).toEqual([[5n]]);
  expect(Buffer.from(sent()[0].encoding.value)).toEqual(Buffer.from(plan.encoding.value));
});

test("a fragment is in that release, also with another fragment's keys", async () => {
  const { negotiator, sent } = await behind({
    wire: old,
    profile: without("JOIN", "CROSS"),
    rows: 20_000,
    withOther: true,
  });
  const { tables } = await negotiator.getCapabilities();
  const sql = "SELECT numbers.n FROM numbers JOIN few ON numbers.n = few.n ORDER BY 1";
  expect((await runWhole(negotiator, await sqlToPlan(sql, { tables }))).rows).toEqual([[1n], [2n]]);
  expect(sent().map((plan) => readPlan(plan).plan.roots[0].rel.kind)).toEqual(["filter"]);
  expectRelease(sent(), 44);
});

const marked = p.join("LEFT_MARK", table, table, p.call("lt:any_any", [p.field(0), p.field(1)]));

test("what the release cannot say is handed back with the reason", async () => {
  const { negotiator, sent } = await behind({ wire: old });
  const { residual, reasons } = await runPlan(negotiator, p.plan(marked));
  expect(residual).toBeDefined();
  expect(reasons).toMatchObject([
    {
      path: "relations[0].root.input.join",
      message: expect.stringMatching(/source "old": substrait-0.44 has no .*MARK/),
    },
  ]);
  expectRelease(sent(), 44);
});

test("or runs at a source that reads it", async () => {
  const { negotiator, sent } = await behind({ wire: old, withOther: true });
  const { rows } = await runWhole(negotiator, p.plan(marked));
  expect(rows.filter(([, hasGreater]) => !hasGreater)).toEqual([[5n, false]]);
  expectRelease(sent(), 44);
});

test("an engine that gives one result gets a call for each fragment", async () => {
  const { negotiator, sent } = await behind({ wire: old, profile: "acero", withOther: true });
  const large = p.filter(table, p.gt(p.field(0), p.lit(2n)));
  const amongLarge = p.join("LEFT_MARK", table, large, p.call("lt:any_any", [p.field(0), p.field(1)]));
  expect((await runWhole(negotiator, p.plan(amongLarge))).rows).toHaveLength(5);
  expect(sent().map((plan) => [plan.wireProfile, readPlan(plan).plan.roots.length])).toEqual([
    ["acero", 1],
    ["acero", 1],
  ]);
});

const added = (count) => {
  let sum = p.field(0);
  for (let i = 0; i < count; i++) sum = p.call("add:i64_i64", [sum, p.lit(1n)]);
  return p.plan(p.emit(p.project(topThree, sum), 1));
};

test.for([undefined, old])("no plan is nested deeper than declared, for releases %j", async (wire) => {
  const { negotiator, sent } = await behind({ wire, limits: { maxNestingDepth: 40 }, withOther: true });
  expect((await runWhole(negotiator, added(60))).rows).toEqual([[65n], [64n], [63n]]);
  const depths = sent().map(({ encoding }) => nestingOf(PlanSchema, fromBinary(PlanSchema, encoding.value)));
  expect(Math.max(...depths)).toBeLessThanOrEqual(40);
  expect(depths.length).toBeGreaterThan(0);
});

test("an expression past the declared levels stays out of the fragment", async () => {
  const { negotiator } = await behind({ limits: { maxExpressionDepth: 10 } });
  const { reasons } = await runPlan(negotiator, added(12));
  expect(reasons.map(({ message }) => message).join()).toMatch(/expressions nest deeper than 10 levels/);
});

test("a source that reads only Gluten's layout gets that", async () => {
  const { negotiator, sent } = await behind({ wire: { layout: "gluten", oldest: "1.2", newest: "1.6" } });
  expect((await runWhole(negotiator, p.plan(topThree))).rows).toEqual([[5n], [4n], [3n]]);
  expect(sent().map(({ wireProfile }) => wireProfile)).toEqual(["gluten-1.6"]);
});

test("a source that shares no release with Ferry is sent nothing", async () => {
  const { negotiator, sent } = await behind({ wire: { oldest: "0.5", newest: "0.9" } });
  const { reasons } = await runPlan(negotiator, p.plan(topThree));
  expect(reasons[0].message).toMatch(/reads none of the releases that Ferry writes/);
  expect(sent()).toEqual([]);
});
