// PostgreSQL's library of functions gives PostgreSQL's answer or its error, wherever it runs.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cluster } from "../negotiator/cluster.js";
import { usePostgres } from "../postgres/server.js";
import { expectJudged, sqlRunner, writeDuckDb } from "../sql/judged.js";
import { CREATE_SPANS, createEdges, DEFAULT_STYLE, libraryQueries } from "../sql/library-cases.js";
import { askPostgres } from "../sql/postgres.js";
import { sampleOf } from "../support/seeds.js";

/** PostgreSQL runs every other query whole. It has no shared subtrees, and no cast of bytes to text. */
const HANDED_BACK = /^with |convert_from/;

const server = usePostgres();
const cluster = new Cluster();
afterAll(() => cluster.close());

const script = `${createEdges()}; ${CREATE_SPANS}`;
const runners = {};
let answers;
beforeAll(async () => {
  const queries = libraryQueries.map(({ sql }) => sql);
  answers = await askPostgres(server, `${DEFAULT_STYLE}; ${script}`, queries);
  await server.sql(script);
  const postgres = await server.executor(undefined, { sourceId: "postgres" });
  const duckdb = await cluster.engine({ data: [await writeDuckDb(cluster.folder(), script)] });
  const [whole, split] = [await sqlRunner(postgres), await sqlRunner(postgres, duckdb)];
  runners.DuckDB = await sqlRunner(duckdb);
  runners.PostgreSQL = (sql) => (HANDED_BACK.test(sql) ? split(sql) : whole(sql));
  const parts = [await cluster.serve(postgres), await cluster.executor({})];
  runners["a negotiator"] = await sqlRunner(await cluster.negotiator(parts));
}, 120_000);

describe.each([
  ["DuckDB", libraryQueries],
  ["PostgreSQL", libraryQueries],
  ["a negotiator", sampleOf(libraryQueries, 10)],
])("on %s", (name, queries) => {
  test.for(queries)("$sql", (query) => expectJudged(runners[name], query, answers[libraryQueries.indexOf(query)]));

  // One draw is never in this range. Two are in 16% of the rows, give or take 0.1.
  test("random draws twice in BETWEEN, as in PostgreSQL", async () => {
    const { rows } = await runners[name](
      "select count(*) from generate_series(1, 100000) where random() between 0.6 and 0.4",
    );
    expect(Number(rows[0][0]) / 100_000).toBeCloseTo(0.16, 1);
  });
});
