// Estimates from statistics, and the join orders that follow from them. Nothing is run, so tables can be of any size.
import { describe, expect, test } from "vitest";
import { tableInfo, tableMessage } from "../../lib/capabilities/message.js";
import { encodePlan } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { DEFAULT_PLAN_LIMITS } from "../../lib/plan/limits.js";
import { parseType } from "../../lib/plan/type-text.js";
import { inputsOf, visitRel } from "../../lib/plan/uses.js";
import { hasJoinCycle } from "../../lib/planner/joins/cycles.js";
import { Estimator } from "../../lib/planner/joins/estimate.js";
import { orderJoins } from "../../lib/planner/joins/order-joins.js";
import { readPlan } from "../../lib/substrait/read/plan.js";
import { planTasks } from "../../services/negotiator/planning.js";
import { without } from "../negotiator/cluster.js";

const table = (name, rows, columns) => ({
  name: [name],
  rows,
  columns: Object.entries(columns).map(([column, [type, statistics]]) => ({
    name: column,
    type: parseType(type),
    nativeType: type,
    statistics,
  })),
});
const upTo = (count) => ["i64", { least: 1, greatest: count }];

const TABLES = {
  sales: table("sales", 1e6, {
    item: upTo(1000),
    buyer: upTo(50_000),
    day: ["date", { least: 19_723, greatest: 20_088 }],
    mode: ["string?", { distinct: 4, nullShare: 0.2, width: 3 }],
  }),
  items: table("items", 1000, { id: upTo(1000), kind: upTo(20), note: ["string", { width: 300 }] }),
  buyers: table("buyers", 50_000, { id: upTo(50_000), land: upTo(25) }),
  stock: table("stock", 400_000, { item: upTo(1000), count: ["i64"] }),
  huge: table("huge", 1e9, { buyer: upTo(50_000), item: upTo(1000) }),
};

const planOf = async (sql) =>
  encodePlan(await sqlToPlan(sql, { tables: Object.values(TABLES).map((one) => tableMessage(one, "")) }));
const relOf = async (sql) => readPlan(await planOf(sql)).plan.roots[0].rel;
const estimator = () => new Estimator((read) => TABLES[read.table[0]]);

test.for([
  ["sales WHERE item = 7", 1000],
  ["sales WHERE mode = 'air'", 200_000],
  ["sales WHERE mode IN ('air', 'sea')", 400_000],
  ["sales WHERE day >= DATE '2024-03-01' AND day < DATE '2024-03-01' + 61", (1e6 * 61) / 366],
  ["sales WHERE 100 >= item", 100_000],
  ["sales JOIN items ON item = id", 1e6],
  ["sales JOIN items ON item = id WHERE kind = 3", 50_000],
  ["sales JOIN items ON item = id WHERE item <= 10 AND id <= 10", 10_000],
  ["sales JOIN stock USING (item)", 4e8],
  ["sales, items i, buyers b WHERE item = i.id AND buyer = b.id AND kind = 3 AND land = 1", 2000],
  ["(SELECT item, mode FROM sales GROUP BY 1, 2) t", 4000],
  ["(SELECT id, note FROM sales JOIN items ON item = id GROUP BY 1, 2) t", 1000],
])("the rows of %s", async ([from, rows]) => {
  expect(estimator().rows(await relOf(`SELECT 1 FROM ${from}`)) / rows).toBeCloseTo(1, 1);
});

test("an OR is a join's key only if each of its branches has one", async () => {
  const rows = async (on) => estimator().rows(await relOf(`SELECT 1 FROM sales JOIN items ON ${on}`));
  expect(await rows("item = id AND kind = 1 OR item = id AND mode = 'air'")).toBeLessThanOrEqual(1e6);
  expect(await rows("kind = 1 AND mode = 'sea' OR kind = 2 AND mode = 'air'")).toBeGreaterThan(1e7);
});

test.for([
  ["sales, items i, buyers b WHERE item = i.id AND buyer = b.id", false],
  ["sales s, huge h WHERE s.item = h.item AND s.buyer = h.buyer", false],
  ["sales, items i, buyers b WHERE item = i.id AND buyer = b.id AND kind = land", true],
  ["sales s, stock t, items WHERE s.item = id AND t.item = id", true],
  ["(SELECT kind AS k, buyer FROM sales JOIN items ON item = id) t JOIN buyers ON buyer = id AND k = land", true],
])("whether the joins of %s form a cycle", async ([from, isCycle]) => {
  expect(hasJoinCycle(await relOf(`SELECT 1 FROM ${from}`), estimator())).toBe(isCycle);
});

test("text is as wide as its source has measured", async () => {
  expect(estimator().bytes(await relOf("SELECT * FROM items"))).toBe(1000 * (8 + 8 + 4 + 300));
});

test("statistics that make no sense are dropped as they arrive", () => {
  const statistics = { width: -1, distinct: Number.NaN, nullShare: 2, least: 5, greatest: 4 };
  const [column] = tableInfo(tableMessage(table("t", 1, { a: ["i64", statistics] }), "")).columns;
  expect(column.statistics).toEqual({});
});

describe("ordered joins", () => {
  const ordered = async (sql) => {
    const rels = [];
    visitRel(
      orderJoins(await relOf(sql), estimator(), () => true),
      (rel) => void rels.push(rel),
    );
    return rels;
  };

  test("of 64 tables hold no product", async () => {
    const numbers = Array.from({ length: 64 }, (_, i) => i);
    const from = numbers.toSorted((a, b) => (a % 2) - (b % 2)).map((i) => `items t${i}`);
    const rels = await ordered(
      `SELECT 1 FROM ${from} WHERE ${numbers
        .slice(1)
        .map((i) => `t${i - 1}.kind = t${i}.id`)
        .join(" AND ")}`,
    );
    const joins = rels.filter((rel) => inputsOf(rel).length === 2);
    expect(joins.map(({ conditions }) => conditions?.length)).toEqual(new Array(63).fill(1));
  });

  test("leave a condition that may fail above them all", async () => {
    const rels = await ordered(
      "SELECT 1 FROM items i, buyers b, sales WHERE item = i.id AND buyer = b.id AND 1 / kind > 0",
    );
    expect(rels.map(({ kind }) => kind).join(" ")).toMatch(/^project filter join join read read read$/);
  });
});

describe("two tables of one source, which meet a huge one elsewhere,", () => {
  const sent = async (sql) => {
    const { huge, ...others } = TABLES;
    const sites = Object.entries({ near: Object.values(others), far: [huge] }).map(([sourceId, tables]) => ({
      sourceId,
      tables,
      dialect: without(),
    }));
    const job = { producer: { releases: [], maxNestingDepth: 0 }, extensions: [], inputs: [], startedAt: 0 };
    const { nodes } = planTasks({
      ...job,
      plan: await planOf(sql),
      sites,
      limits: DEFAULT_PLAN_LIMITS,
      goal: "explain",
    });
    return new Set(nodes.filter(({ sourceId }) => sourceId === "near").map(({ fragment }) => fragment)).size;
  };
  const from = "FROM huge h, sales s, items WHERE h.buyer = s.buyer AND s.item = id";

  test.for([
    ["travel joined if one filters the other", `SELECT note ${from} AND id = 3`, 1],
    ["travel apart if each row would repeat a long text", `SELECT note ${from}`, 2],
    [
      "travel apart if rows would multiply",
      "SELECT count FROM huge h, sales s, stock t WHERE h.buyer = s.buyer AND s.item = t.item",
      2,
    ],
    [
      "are joined on an equality that the plan only implies",
      "SELECT count FROM huge h, stock s, items WHERE h.item = s.item AND h.item = id AND kind = 3",
      1,
    ],
  ])("%s", async ([, sql, fragments]) => {
    expect(await sent(sql)).toBe(fragments);
  });
});
