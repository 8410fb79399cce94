// TPC-H over Parquet and PostgreSQL through the negotiator, against Trino on the same files and database.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../dist/cli/scratch.js";
import { PASSWORD } from "../../test/peers/postgres.js";
import { startPostgres } from "../peers/postgres.js";
import { startTrino } from "../peers/trino.js";
import { expecting, through } from "../support/answers.js";
import { openDuckDb } from "../support/duckdb.js";
import { progress, race, timed } from "../support/measure.js";
import { summary, tpchQueries } from "../support/queries.js";
import { startService } from "../support/services.js";
import { KEYS } from "../support/tpch-data.js";

const IN_PARQUET = ["lineitem", "orders", "partsupp"];
const IN_POSTGRES = Object.fromEntries(Object.entries(KEYS).filter(([table]) => !IN_PARQUET.includes(table)));

/** Trino plans by cost, so it gets statistics. Views give PostgreSQL's tables the names that the queries use. */
async function trinoOver(files, postgres, duckdb) {
  const jdbc = `jdbc:postgresql://127.0.0.1:${postgres.port}/postgres`;
  const login = { "connection-user": "admin", "connection-password": PASSWORD };
  const trino = await startTrino({ postgresql: { "connection-url": jdbc, ...login } });
  await trino.query("CREATE SCHEMA hive.default");
  for (const table of IN_PARQUET) {
    const columns = (await duckdb.rows(`DESCRIBE ${table}`)).map(([name, type]) => `${name} ${type}`);
    const location = `external_location = 'file://${join(files, table)}'`;
    await trino.query(`CREATE TABLE ${table} (${columns.join(", ")}) WITH (${location})`);
    await trino.query(`ANALYZE ${table}`);
  }
  for (const table of Object.keys(IN_POSTGRES)) {
    await trino.query(`CREATE VIEW ${table} AS SELECT * FROM postgresql.public.${table}`);
  }
  return trino;
}

/** Trino does not group by an alias. */
const forTrino = (sql) => sql.replaceAll("GROUP BY supplier_no", "GROUP BY l_suppkey");

export async function federated({ data, rounds }) {
  const files = scratchFolder();
  for (const table of IN_PARQUET) {
    mkdirSync(join(files, table));
    copyFileSync(join(data, `${table}.parquet`), join(files, table, "rows.parquet"));
  }
  const [postgres, duckdb] = [await startPostgres(data, IN_POSTGRES), await openDuckDb(data)];
  const trino = await trinoOver(files, postgres, duckdb);
  const executors = [
    await startService("executor", ["--data", files]),
    await startService("executor", ["--postgres", postgres.url]),
  ];
  const negotiator = await startService(
    "negotiator",
    executors.flatMap(({ url }) => ["--executor", url]),
  );
  const queries = await tpchQueries(negotiator.tables);
  // The JVM compiles as it runs, so Trino has seen every query once before each gets its own warm-up.
  for (const { sql } of queries) await trino.query(forTrino(sql));

  const times = [];
  for (const { name, sql, plans } of queries) {
    const onTrino = timed(() => trino.query(forTrino(sql)).then((rows) => () => rows));
    const sides = { trino: onTrino, ferry: through(negotiator.client, plans.sql.request) };
    const ms = await race(sides, { rounds: Math.min(rounds, 3), check: expecting(name, await duckdb.rows(sql)) });
    times.push({ name, ...ms });
    progress(`${name}  ${ms.ferry.toFixed(0)}/${ms.trino.toFixed(0)} ms`);
  }
  duckdb.close();
  for (const running of [negotiator, ...executors, trino, postgres]) await running.stop();
  const work = "TPC-H over Parquet and PostgreSQL";
  return [{ work, against: "Trino 434", ...summary(times, "trino"), limit: 0.2, worstLimit: 0.4 }];
}
