// The TPC-H queries as SQL and as plans, read in place from the acceptance corpus.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createRequest } from "../../dist/lib/client/index.js";
import { sqlToPlan } from "../../dist/lib/frontend/sql/index.js";
import { duration, geometricMean, sum } from "./measure.js";

export const SHARED = resolve(process.env.FERRY_SHARED ?? join(import.meta.dirname, "../../../shared"));
export const CORPUS = join(SHARED, "corpus");
const suite = join(CORPUS, "tpch");

/** DuckDB's plans are left out: they hold the statistics of the corpus's small data. */
export const PRODUCERS = { datafusion: "DataFusion's plans", isthmus: "Isthmus's plans", sql: "`ferry sql`" };

/**
 * For each query its `sql`, and for each producer that planned it the `plan`, its `request` and the producer's own SQL.
 * `tables` are a server's. BENCH_QUERIES=3,9 picks some.
 */
export async function tpchQueries(tables, picked = process.env.BENCH_QUERIES?.split(",").map(Number)) {
  if (!existsSync(suite))
    throw new Error(`The corpus is not in ${suite}. Set FERRY_SHARED to the folder that holds it.`);
  const cases = readFileSync(join(suite, "cases.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  const sent = (plan, sql) => ({ plan, sql, request: createRequest(plan, { requireComplete: true }) });
  const queries = [];
  for (const { id, sql } of cases.filter(({ producer }) => producer === "datafusion")) {
    const name = id.split("-")[0];
    if (picked && !picked.includes(Number(name.slice(1)))) continue;
    const plans = { sql: sent(await sqlToPlan(sql, { tables }), sql) };
    for (const producer of Object.keys(PRODUCERS)) {
      const found = cases.find((one) => one.id === `${name}-${producer}`);
      if (found)
        plans[producer] = { ...sent(readFileSync(join(suite, found.plan)), found.sql), file: join(suite, found.plan) };
    }
    queries.push({ name, sql, plans });
  }
  return queries;
}

/** The figures of a row of the report, from each query's `name` and its times for `ferry` and the `peer`. */
export function summary(queries, peer) {
  const ratios = queries.map((query) => ({ name: query.name, ratio: query.ferry / query[peer] }));
  const total = (side) => duration(sum(queries.map((query) => query[side])));
  return {
    ferry: total("ferry"),
    peer: total(peer),
    ratio: geometricMean(ratios.map(({ ratio }) => ratio)),
    worst: ratios.reduce((a, b) => (b.ratio > a.ratio ? b : a)),
  };
}
