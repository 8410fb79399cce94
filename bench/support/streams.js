// The two large streams, each with the jobs that run it and the check of its answer.
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { scratchFolder } from "../../dist/cli/scratch.js";
import { createRequest } from "../../dist/lib/client/index.js";
import { sqlToPlan } from "../../dist/lib/frontend/sql/index.js";
import { expecting } from "./answers.js";
import { openDuckDb } from "./duckdb.js";

/** All of lineitem to the client, which makes one row of what it gets. */
export async function streamOut(pair, data) {
  const duckdb = await openDuckDb(data);
  const measured = (column, type) => ({ VARCHAR: `strlen(${column})`, DATE: `${column} - DATE '1970-01-01'` })[type];
  const sums = (await duckdb.rows("DESCRIBE lineitem")).map(([name, type]) => `sum(${measured(name, type) ?? name})`);
  const rows = await duckdb.rows(`SELECT count(*), ${sums.join(", ")} FROM lineitem`).finally(duckdb.close);
  return { jobs: await pair.jobsFor("SELECT * FROM lineitem"), check: expecting("lineitem", rows) };
}

const MONEY = "decimal?<15,2>";
const SENT = {
  l_returnflag: "string?",
  l_linestatus: "string?",
  l_quantity: MONEY,
  l_extendedprice: MONEY,
  l_discount: MONEY,
  l_tax: MONEY,
  l_shipdate: "date?",
};

/** After TPC-H's first query. */
const aggregate = (table) => `SELECT l_returnflag, l_linestatus, sum(l_quantity),
  sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), avg(l_discount),
  max(l_shipdate), count(*) FROM ${table} GROUP BY l_returnflag, l_linestatus`;

/** Seven columns of lineitem from the client's memory, in batches of 1 MiB, and an aggregate of them back. */
export async function streamIn(pair, data) {
  const { flight, tables } = pair.executor;
  const columns = createRequest(await sqlToPlan(`SELECT ${Object.keys(SENT)} FROM lineitem`, { tables }));
  const path = join(scratchFolder(), "sent.arrows");
  await pipeline(async function* () {
    for await (const { value } of flight.execute(columns)) if (value.arrowIpc) yield value.arrowIpc;
  }, createWriteStream(path));
  const duckdb = await openDuckDb(data);
  const rows = await duckdb.rows(aggregate("lineitem")).finally(duckdb.close);
  const { peer, ferry } = await pair.jobsFor(aggregate("sent"), { sent: SENT });
  const jobs = { peer: { ...peer, upload: { path } }, ferry: { ...ferry, upload: { path, name: "sent" } } };
  return { jobs, path, check: expecting("the aggregate", rows) };
}
