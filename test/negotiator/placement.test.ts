// Where the parts of a plan go. Nothing is run here, so tables can be of any size.
import { describe, expect, test } from "vitest";
import { encodePlan } from "../../lib/client/index.js";
import { DEFAULT_PLAN_LIMITS } from "../../lib/plan/limits.js";
import { parseType } from "../../lib/plan/type-text.js";
import { planTasks } from "../../services/negotiator/planning.js";
import {
  aggregate,
  call,
  cross,
  fetchRows,
  field,
  filter,
  join,
  lit,
  measure,
  plan,
  project,
  read,
  sort,
  sortKey,
  unknownCall,
  values,
} from "../support/plans.js";
import { reader, without } from "./cluster.js";
import { equal } from "./shop.js";

const ALL = without();
const COLUMNS = { k: "i64?", v: "i64?" };
const t = (name) => read(name, COLUMNS);

function site(sourceId, sizes, rest = {}) {
  const columns = Object.entries(COLUMNS).map(([name, type]) => ({ name, type: parseType(type), nativeType: type }));
  const table = ([name, size]) => ({ name: [name], columns, ...(typeof size === "number" ? { rows: size } : size) });
  return { sourceId, dialect: ALL, tables: Object.entries(sizes).map(table), ...rest };
}

function planned(rel, sites, goal = "explain") {
  const producer = { releases: [], maxNestingDepth: 0 };
  return planTasks({
    plan: encodePlan(plan(rel)),
    producer,
    sites,
    extensions: [],
    inputs: [],
    limits: DEFAULT_PLAN_LIMITS,
    startedAt: 0,
    goal,
  });
}

/** Each relation, depth first, with the source that runs it. */
const places = (rel, sites) =>
  planned(rel, sites)
    .nodes.map(
      ({ operator, detail, sourceId }) =>
        `${operator === "Read" ? detail.split(" ")[0] : operator}@${sourceId || "caller"}`,
    )
    .join(" ");

const joined = join("INNER", t("a"), t("b"), equal(0, 2));

describe("a join across sources runs", () => {
  test.each([
    ["at the table with more rows", 1e6, 10, "one"],
    ["at the other, when that has more", 10, 1e6, "two"],
    ["by bytes where rows are not reported", { bytes: 100 }, { bytes: 1e9 }, "two"],
    ["at a table that reports nothing, which may be huge", 1000, {}, "two"],
  ])("%s", (_, a, b, source) => {
    expect(places(joined, [site("one", { a }), site("two", { b })])).toBe(`Join@${source} a@one b@two`);
  });

  test("at the smaller table, if a limit leaves less of the larger", () => {
    const rel = join("INNER", fetchRows(t("a"), 5), t("b"), equal(0, 2));
    expect(places(rel, [site("one", { a: 1e6 }), site("two", { b: 1000 })])).toBe("Join@two Fetch@one a@one b@two");
  });

  test("at the table whose rows are wider", () => {
    const notes = (sourceId, name, bytes) => ({
      ...site(sourceId, {}),
      tables: [
        { name: [name], rows: 1000, bytes, columns: [{ name: "s", type: parseType("string"), nativeType: "" }] },
      ],
    });
    const rel = join("INNER", read("a", { s: "string" }), read("b", { s: "string" }), equal(0, 1));
    expect(places(rel, [notes("one", "a", 1e4), notes("two", "b", 1e7)])).toBe("Join@two a@one b@two");
  });

  test("at a third executor if neither holder can join, and never at one that is down", () => {
    const holders = [site("one", { a: 10 }, { dialect: reader() }), site("two", { b: 10 }, { dialect: reader() })];
    const others = [site("down", {}, { isDown: true }), site("spare", {})];
    expect(places(joined, [...holders, ...others])).toBe("Join@spare a@one b@two");
    expect(places(joined, [...holders, others[0]])).toBe("Join@caller a@one b@two");
  });

  test("at the large table even if another must sort the result", () => {
    const rel = sort(aggregate(joined, [field(3)], [measure("sum:i64", [field(1)])]), sortKey(field(1)));
    const sites = [site("one", { a: 1e6 }, { dialect: without("SORT") }), site("two", { b: 10 })];
    expect(places(rel, sites)).toBe("Sort@two Aggregate@one Join@one a@one b@two");
  });
});

describe("two tables of one source", () => {
  const sites = (x) => [site("one", { a: 1e6, b: 1e6 }, { dialect: without("AGGREGATE") }), site("two", { x })];
  const both = (...pairs) =>
    call(
      "and:bool",
      pairs.map((pair) => equal(...pair)),
    );

  test.each([
    ["as joins", join("INNER", join("INNER", t("a"), t("x"), equal(1, 2)), t("b"), equal(0, 4))],
    ["as a product under a filter", filter(cross(cross(t("a"), t("x")), t("b")), both([1, 2], [0, 4]))],
  ])("are joined there though the producer put another between them, %s", (_, rel) => {
    expect(places(rel, sites(1e9))).toMatch(/^\w+@two .*(Join|Cross)@one a@one b@one x@two$/);
  });

  test("are sent apart if both only refer to a small table, since their join would be huge", () => {
    const lookup = join("INNER", t("x"), t("nation"), equal(1, 2));
    const rel = filter(cross(cross(t("a"), t("b")), lookup), both([1, 3], [3, 6], [0, 4]));
    const apart = [site("one", { a: 1e6, b: 1e6 }), site("two", { x: 1e9, nation: 25 })];
    expect(places(rel, apart)).not.toMatch(/(Join|Cross)@one/);
  });
});

test("literal rows go to the table that they meet", () => {
  const rel = join("INNER", join("INNER", t("b"), values(COLUMNS, [[1n, 2n]]), equal(0, 2)), t("a"), equal(1, 4));
  expect(places(rel, [site("one", { a: 1e6 }), site("two", { b: 1000 })])).toBe(
    "Join@one Join@two b@two Values@two a@one",
  );
});

test("an order that crosses a cut is made again on the other side", () => {
  const rel = fetchRows(project(sort(t("a"), sortKey(field(0))), call("add:i64_i64", [field(1), lit(1n)])), 1);
  const sorter = { ...ALL, scalar_functions: new Map() };
  expect(places(rel, [site("one", { a: 10 }, { dialect: sorter }), site("two", {})])).toBe(
    "Fetch@two Project@two Sort@two Fetch@one Sort@one a@one",
  );
});

test("what none can run is handed back with its reason, and all below it runs", () => {
  const rel = project(joined, unknownCall([field(1)], "i64?"));
  const sites = [site("one", { a: 100 }, { dialect: reader() }), site("two", { b: 10 })];
  expect(places(rel, sites)).toBe("Project@caller Join@two a@one b@two");
  expect(planned(rel, sites).header.reasons).toMatchObject([{ code: "unknown_function" }]);
});

test("a plan that one source runs alone is sent to it untouched", () => {
  const { tasks } = planned(joined, [site("one", { a: 1, b: 1 }), site("two", {})], "run");
  expect(tasks).toMatchObject([{ sourceId: "one", upstream: [], plan: { encoding: { value: plan(joined) } } }]);
});

describe("a name", () => {
  const sites = [site("eu", { sales: 1, Stock: 1 }), site("us", { sales: 1, stock: 1 })];

  test("that two sources hold is an error that names both", () => {
    expect(() => planned(t("sales"), sites)).toThrow(
      'relations[0].root.input.read: the table "sales" is held by the sources "eu" and "us". Name it as "eu.sales" or "us.sales"',
    );
    expect(() => planned(t("STOCK"), sites)).toThrow('"eu.Stock" or "us.stock"');
  });

  test("goes to the source that qualifies it, or that has its exact case", () => {
    expect(places(cross(t(["us", "sales"]), t("EU.sales")), sites)).toMatch(/ us\.sales@us EU\.sales@eu$/);
    expect(places(cross(t("stock"), t("Stock")), sites)).toMatch(/ stock@us Stock@eu$/);
  });

  test("that none holds is handed back with the nearest of any source", () => {
    expect(planned(t("salse"), sites).header.reasons).toMatchObject([
      { code: "unknown_table", message: expect.stringContaining('the nearest is "sales"') },
    ]);
  });
});
