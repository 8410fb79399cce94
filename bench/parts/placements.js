// TPC-DS and TPC-H with their tables spread over several executors, against one executor that has them all.
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { scratchFolder } from "../../dist/cli/scratch.js";
import { createRequest } from "../../dist/lib/client/index.js";
import { expecting, through } from "../support/answers.js";
import { openDuckDb } from "../support/duckdb.js";
import { progress, race } from "../support/measure.js";
import { SHARED, summary, tpchQueries } from "../support/queries.js";
import { startService } from "../support/services.js";
import { startSources } from "../support/sources.js";

const SEED = Number(process.env.BENCH_SEED ?? 1);
const MAX_ROUNDS = 3;
const FACTS = /^((store|catalog)_(sales|returns)|inventory)\./;

/** Copies each file of `data` into the folder whose number `places` has at its position. */
function spread(data, places) {
  const folders = new Map([...new Set(places)].map((place) => [place, scratchFolder()]));
  for (const [i, file] of readdirSync(data).sort().entries())
    copyFileSync(join(data, file), join(folders.get(places[i]), file));
  return [...folders.values()];
}

function randomPlaces(data, sources) {
  const { length } = readdirSync(data);
  const places = fc
    .array(fc.noBias(fc.nat(sources - 1)), { minLength: length, maxLength: length })
    .filter((drawn) => new Set(drawn).size === sources);
  return fc.sample(places, { seed: SEED, numRuns: 1 })[0];
}

async function raceSpread({ data, whole, queries }, places, rounds) {
  const sources = await startSources(spread(data, places));
  const times = [];
  for (const { name, request, check } of queries) {
    const sides = { whole: through(whole.client, request), ferry: through(sources.client, request) };
    const ms = await race(sides, { rounds: Math.min(rounds, MAX_ROUNDS), check });
    times.push({ name, ...ms });
    progress(`${name}  ${ms.ferry.toFixed(0)}/${ms.whole.toFixed(0)} ms`);
  }
  await sources.stop();
  return times;
}

async function atRandom(suite, rounds) {
  const times = [];
  for (const sources of [2, 3]) times.push(...(await raceSpread(suite, randomPlaces(suite.data, sources), rounds)));
  const work = `${suite.name} at random over two and three sources`;
  return { work, against: "One source", ...summary(times, "whole"), limit: 1.5, worstLimit: 4 };
}

/** The tests compare the answers of one executor with the corpus's, so here they are the reference. */
async function tpcdsSuite() {
  const [folder, data] = ["corpus/tpcds", "corpus/data/tpcds"].map((path) => join(SHARED, path));
  const cases = readFileSync(join(folder, "cases.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  const files = [
    ...cases.map(({ id, plan }) => [id.split("-")[0], join(folder, plan)]),
    ...["q58", "q64", "q72"].map((name) => [name, join(SHARED, `cases/plans/tpcds/${name}.bin`)]),
  ];
  const whole = await startService("executor", ["--data", data]);
  const queries = [];
  for (const [name, file] of files) {
    const request = createRequest(readFileSync(file), { requireComplete: true });
    const { rows } = await through(whole.client, request)();
    queries.push({ name, request, check: expecting(name, rows(), { mayBeEmpty: true }) });
  }
  return { name: "TPC-DS", data, whole, queries };
}

async function tpchSuite(data) {
  const [whole, duckdb] = [await startService("executor", ["--data", data]), await openDuckDb(data)];
  const queries = [];
  for (const { name, sql, plans } of await tpchQueries(whole.tables))
    queries.push({ name, request: plans.sql.request, check: expecting(name, await duckdb.rows(sql)) });
  duckdb.close();
  return { name: "TPC-H", data, whole, queries };
}

export async function placements({ data, rounds }) {
  const tpcds = await tpcdsSuite();
  const byKind = readdirSync(tpcds.data)
    .sort()
    .map((file) => Number(FACTS.test(file)));
  const q64 = { ...tpcds, queries: tpcds.queries.filter(({ name }) => name === "q64") };
  const { worst: _, ...apart } = summary(await raceSpread(q64, byKind, rounds), "whole");
  const results = [{ work: "TPC-DS 64, facts and dimensions apart", against: "One source", ...apart, limit: 4 }];
  results.push(await atRandom(tpcds, rounds));
  await tpcds.whole.stop();
  const tpch = await tpchSuite(data);
  results.push(await atRandom(tpch, rounds));
  await tpch.whole.stop();
  return results;
}
