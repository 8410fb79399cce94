// Plans that a planner without statistics, or one that takes each literal for an expression, runs far too slowly.
import { join } from "node:path";
import { scratchFolder } from "../../dist/cli/scratch.js";
import { readArrow } from "../../dist/lib/arrow/values.js";
import { collectResult, createRequest } from "../../dist/lib/client/index.js";
import { sqlToPlan } from "../../dist/lib/frontend/sql/index.js";
import { expecting, through } from "../support/answers.js";
import { openDuckDb, quoted } from "../support/duckdb.js";
import { duration, race, timed } from "../support/measure.js";
import { startService } from "../support/services.js";
import { startSources } from "../support/sources.js";

const LISTED = 100_000;
/** The two integers of each fact. */
const LEAST_BYTES = 600_000 * 16;

const FIRST = {
  chain: "SELECT i::int AS a, (i * 7 % 1000 + 1)::int AS b FROM range(1, 1001) t(i)",
  notes: "SELECT i AS id, repeat(chr(65 + (i % 20)::int), 300) AS note FROM range(300000) t(i)",
  accounts: "SELECT i AS id, i % 50 AS region FROM range(1000000) t(i)",
};
const SECOND = {
  facts: "SELECT i // 2 AS id, i AS amount FROM range(600000) t(i)",
  payments: "SELECT i % 1000000 AS account, i % 100 AS amount FROM range(2000000) t(i)",
};

/** A folder with these tables as Parquet. `duckdb` gets a view of each. */
async function folderOf(tables, duckdb) {
  const folder = scratchFolder();
  for (const [name, sql] of Object.entries(tables)) {
    const file = quoted(join(folder, `${name}.parquet`));
    await duckdb.rows(`COPY (${sql}) TO ${file}`);
    await duckdb.rows(`CREATE VIEW ${name} AS FROM ${file}`);
  }
  return folder;
}

const requestOf = async (sql, { tables }) => createRequest(await sqlToPlan(sql, { tables }), { requireComplete: true });

const row = (work, against, ms, limit) => ({
  work,
  against,
  ferry: duration(ms.ferry),
  peer: duration(ms.peer),
  ratio: ms.ferry / ms.peer,
  limit,
});

function chainSql(order) {
  const links = order.slice(1).map((_, i) => `t${i + 1}.b = t${i + 2}.a`);
  return `SELECT count(*) FROM ${order.map((n) => `chain t${n}`).join(", ")} WHERE t1.a = 4 AND ${links.join(" AND ")}`;
}

async function commaJoins(folder, duckdb, rounds) {
  const executor = await startService("executor", ["--data", folder]);
  const results = [];
  for (const count of [10, 64]) {
    const inOrder = Array.from({ length: count }, (_, i) => i + 1);
    const apart = chainSql(inOrder.toSorted((a, b) => (a % 2) - (b % 2)));
    const ferry = through(executor.client, await requestOf(apart, executor));
    const [against, peer] =
      count === 10
        ? ["DuckDB in process", timed(() => duckdb.run(apart))]
        : ["The same in order", through(executor.client, await requestOf(chainSql(inOrder), executor))];
    const work = `${count} tables joined by commas, out of order`;
    results.push(row(work, against, await race({ ferry, peer }, { rounds, check: expecting(work, [[1]]) }), 3));
  }
  await executor.stop();
  return results;
}

async function repeatedText(sources, duckdb) {
  const work = "Bytes moved to join repeated 300-byte text";
  const sql = "SELECT note, sum(amount + length(note)) FROM notes JOIN facts USING (id) GROUP BY note";
  const { fragments, summary } = await collectResult(sources.client.execute(await requestOf(sql, sources)));
  expecting(work, await duckdb.rows(sql))(readArrow(fragments[0].arrowIpc).rows, "ferry");
  const moved = Number(summary.movedBytes);
  const [ferry, peer] = [moved, LEAST_BYTES].map((bytes) => `${(bytes / 1e6).toFixed(1)} MB`);
  return { work, against: "The smaller side", ferry, peer, ratio: moved / LEAST_BYTES, limit: 1.25 };
}

async function longList(sources, duckdb, rounds) {
  const work = "An IN list of 100,000 over two sources";
  const values = Array.from({ length: LISTED }, (_, i) => i * 7);
  const select = (rest) =>
    `SELECT region, sum(amount) FROM payments JOIN accounts ON account = id ${rest} GROUP BY region`;
  const listed = await requestOf(select(`WHERE id IN (${values})`), sources);
  const joined = await requestOf(select(`JOIN (VALUES (${values.join("), (")})) AS v(n) ON id = n`), sources);
  const check = expecting(work, await duckdb.rows(select(`WHERE id % 7 = 0 AND id < ${7 * LISTED}`)));
  const sides = { ferry: through(sources.client, listed), peer: through(sources.client, joined) };
  return row(work, "A join with those VALUES", await race(sides, { rounds: Math.min(rounds, 3), check }), 3);
}

export async function cliffs({ rounds }) {
  const duckdb = await openDuckDb();
  const folders = [await folderOf(FIRST, duckdb), await folderOf(SECOND, duckdb)];
  const results = await commaJoins(folders[0], duckdb, rounds);
  const sources = await startSources(folders);
  results.push(await repeatedText(sources, duckdb), await longList(sources, duckdb, rounds));
  await sources.stop();
  duckdb.close();
  return results;
}
