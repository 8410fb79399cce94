// Work that a negotiator saves, without a change to any answer.
import { describe, expect, test } from "vitest";
import { collectResult, createRequest } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { readRows } from "../support/arrow.js";
import { testCluster, without } from "./cluster.js";

const lines = (count, line) => Array.from({ length: count }, (_, i) => line(i));

/** Runs SQL over two sources, of which only the near one joins, and checks its rows against those of one executor. */
async function overTwo(farTables, nearTables) {
  const cluster = testCluster();
  const [farData, nearData] = [cluster.data(farTables), cluster.data(nearTables)];
  const whole = await cluster.engine({ data: [...farData, ...nearData] });
  const far = await cluster.executor({ data: farData, sourceId: "far", profile: without("JOIN", "CROSS", "SET") });
  const near = await cluster.executor({ data: nearData, sourceId: "near" });
  const negotiator = await cluster.negotiator([far, near]);
  const { tables } = await whole.getCapabilities();
  const requestOf = async (sql) => createRequest(await sqlToPlan(sql, { tables }), { requireComplete: true });
  const rowsFrom = async (service, sql) => {
    const { fragments, summary } = await collectResult(service.execute(await requestOf(sql)));
    return { rows: readRows([fragments[0].arrowIpc]).rows, moved: Number(summary.movedBytes) };
  };
  return {
    far,
    farFragments: async (sql) => {
      const { nodes } = await negotiator.explain(await requestOf(sql));
      return new Set(nodes.filter(({ sourceId }) => sourceId === "far").map(({ fragment }) => fragment)).size;
    },
    async run(sql) {
      const result = await rowsFrom(negotiator, sql);
      expect(result.rows).toEqual((await rowsFrom(whole, sql)).rows);
      return result;
    },
  };
}

describe("a fragment that a reader has twice", () => {
  const FAR = {
    days: ["day,week,note", ...lines(700, (i) => `${i},${Math.floor(i / 7)},${i % 2 ? "odd" : "Odd"}`)],
    visits: ["day", ...lines(30_000, (i) => i % 700)],
  };
  const NEAR = { orders: ["placed,shipped", ...lines(3000, (i) => `${i % 700},${(i * 3) % 700}`)] };
  const twice = (first, second = first) =>
    `SELECT count(*), sum(a.x), sum(b.y) FROM orders
     JOIN (${first}) AS a (d, x) ON placed = a.d JOIN (${second}) AS b (e, y) ON shipped = b.e`;

  test("moves once, whatever its columns are called", async () => {
    const { run, farFragments } = await overTwo(FAR, NEAR);
    const days = (bound) => `SELECT day, max(week) FROM days WHERE week < ${bound} GROUP BY day`;
    expect(await farFragments(twice(days(200)))).toBe(1);
    const [once, apart] = [await run(twice(days(200))), await run(twice(days(200), days(201)))];
    expect(once.moved * 2).toBe(apart.moved);
  });

  test("is two if they differ at all, or may", async () => {
    const { run, farFragments } = await overTwo(FAR, NEAR);
    const days = (columns, where = "true") => `SELECT ${columns} FROM days WHERE ${where}`;
    for (const [first, second] of [
      [days("day, week", "note = 'odd'"), days("day, week", "note = 'Odd'")],
      [days("day, week", "week < 5"), days("day, week", "week <= 5")],
      [days("day, week", "week < 5"), days("day, week", "day < 5")],
      ["SELECT day, min(week) FROM days GROUP BY day", "SELECT week, min(day) FROM days GROUP BY week"],
      ["SELECT day, week FROM days ORDER BY day LIMIT 9", "SELECT day, week FROM days ORDER BY day DESC LIMIT 9"],
      [days("day, week", "random() < 2"), days("day, week", "random() < 2")],
    ]) {
      expect(await farFragments(twice(first, second)), second).toBe(2);
      await run(twice(first, second));
    }
  });

  test("gives its keys to a fragment that is joined with its second use", async () => {
    const { run, farFragments } = await overTwo(FAR, NEAR);
    const week = "SELECT day FROM days ORDER BY day LIMIT 7";
    const sql = `SELECT day FROM (${week}) a JOIN orders ON placed = day
      UNION ALL SELECT day FROM (${week}) b JOIN visits USING (day) ORDER BY 1`;
    expect(await farFragments(sql)).toBe(2);
    const { rows, moved } = await run(sql);
    expect(rows).toHaveLength(7 * (5 + 43));
    expect(moved).toBeLessThan(10_000);
  });
});

describe("a partial sum of wide decimals", () => {
  const sql = `SELECT name, sum(${"9".repeat(32)}) FROM sales JOIN items USING (item) GROUP BY name`;
  const NEAR = { items: ["item,name", ...lines(20_000, (i) => `${i + 1},n${i}`)] };
  const salesWith = (unlisted) => ({ sales: ["item", "1", "1", `${"0\n".repeat(unlisted)}1`] });

  test("is made at the source", async () => {
    const { run, far } = await overTwo(salesWith(1_000_000), NEAR);
    const { rows, moved } = await run(sql);
    expect([rows.length, far.calls.length]).toEqual([1, 1]);
    expect(moved).toBeLessThan(10_000);
  });

  test("gives the sums and averages of products to the last digit", async () => {
    const price = (i) => (i % 11 === 0 ? "" : `${i % 3 ? "" : "-"}${999_999_999 - i * 7919}.${i % 100}`);
    const sales = ["item,price,discount", ...lines(30_000, (i) => `${i % 7},${price(i)},0.0${i % 10}`)];
    const { run } = await overTwo({ sales }, { items: ["item,name", "1,a", "2,a", "2,b", "9,c"] });
    const { rows, moved } = await run(`SELECT name, sum(net), avg(net), sum(net) FILTER (WHERE net < 0), min(net)
      FROM (SELECT item, price::decimal(15, 2) * (1 - discount::decimal(15, 2)) AS net FROM sales ORDER BY item, price, discount LIMIT 29000) s
      JOIN items USING (item) GROUP BY name ORDER BY name`);
    expect(rows).toHaveLength(2);
    expect(moved).toBeLessThan(10_000);
  });

  test("is given up if rows that the join drops overflow it", async () => {
    const { run, far } = await overTwo(salesWith(1_000_001), NEAR);
    expect((await run(sql)).rows).toHaveLength(1);
    expect(far.calls).toHaveLength(2);
  });
});
