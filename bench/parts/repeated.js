// DataFusion's plan of query 17 on the corpus's small TPC-H data, repeated with shifted keys. Its parts have other
// shares and its files other statistics than at scale factor 1.
import { join } from "node:path";
import { scratchFolder } from "../../dist/cli/scratch.js";
import { expecting, through } from "../support/answers.js";
import { openDuckDb, quoted } from "../support/duckdb.js";
import { duration, race, timed } from "../support/measure.js";
import { CORPUS, tpchQueries } from "../support/queries.js";
import { startService } from "../support/services.js";
import { warmUp } from "./tpch.js";

const COPIES = 100;

/** Each key with the table and column that define it. */
const KEYS = {
  orderkey: "o_orderkey FROM orders",
  partkey: "p_partkey FROM part",
  suppkey: "s_suppkey FROM supplier",
  custkey: "c_custkey FROM customer",
};

export async function repeatedFolder() {
  const [folder, source] = [scratchFolder(), await openDuckDb(join(CORPUS, "data/tpch"))];
  for (const [table] of await source.rows("SHOW TABLES")) {
    const items = (await source.rows(`DESCRIBE ${table}`)).map(([column, type]) => {
      const key = KEYS[column.split("_")[1]];
      return key
        ? `CAST(${column} + copy * (SELECT max(key) FROM (SELECT ${key}) keys(key)) AS ${type}) AS ${column}`
        : column;
    });
    const copies = table === "nation" || table === "region" ? 1 : COPIES;
    const rows = `SELECT ${items} FROM range(${copies}) copies(copy), (SELECT *, row_number() OVER () AS place FROM ${table})`;
    await source.rows(`COPY (${rows} ORDER BY copy, place) TO ${quoted(join(folder, `${table}.parquet`))}`);
  }
  source.close();
  return folder;
}

export async function repeated({ rounds }) {
  const data = await repeatedFolder();
  const [executor, duckdb] = [await startService("executor", ["--data", data]), await openDuckDb(data)];
  await warmUp(executor);
  const [{ plans }] = await tpchQueries(executor.tables, [17]);
  const { sql, request } = plans.datafusion;
  const sides = { duckdb: timed(() => duckdb.run(sql)), ferry: through(executor.client, request) };
  const ms = await race(sides, { rounds, check: expecting("query 17", await duckdb.rows(sql)) });
  duckdb.close();
  await executor.stop();
  return [
    {
      work: "DataFusion's plan of query 17 on repeated data",
      against: "DuckDB in process",
      ferry: duration(ms.ferry),
      peer: duration(ms.duckdb),
      ratio: ms.ferry / ms.duckdb,
      limit: 1.5,
    },
  ];
}
