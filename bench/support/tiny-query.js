import { expecting } from "./answers.js";
import { openDuckDb } from "./duckdb.js";

const SQL = "SELECT n_nationkey, n_name FROM nation WHERE n_regionkey = 2";

/** JavaScript is compiled as it runs, which takes some thousands of calls. */
export const WARM_UP_CALLS = 3200;

/** A query of five rows, with the jobs that run it and the check of its answer. */
export async function tinyQuery(pair, data) {
  const duckdb = await openDuckDb(data);
  const check = expecting("the tiny query", await duckdb.rows(SQL).finally(duckdb.close));
  return { jobs: await pair.jobsFor(SQL), check };
}
