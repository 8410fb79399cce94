// The same tables twice: all in PostgreSQL, and behind a negotiator with `sales` in Parquet and the rest in PostgreSQL.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "../cli/fixtures.js";
import { Cluster } from "../negotiator/cluster.js";
import { PASSWORD, PostgresServer } from "../peers/postgres.js";

const SALES = `
  SELECT CAST(id AS bigint) AS id, DATE '2025-01-01' + CAST(id % 365 AS integer) AS sold_on,
    (ARRAY['north', 'east', 'south'])[id % 3 + 1] AS region, 'product ' || id * 7 % 50 AS product,
    CAST(id * 7919 % 15000 * 0.01 AS numeric(10, 2)) AS price, CAST(id * 613 % 99991 * 0.01 AS numeric(12, 2)) AS amount
  FROM generate_series(1, 3000) AS sale(id)`;

export const LOGIN = { user: "ferry", password: PASSWORD, database: "shop" };

export async function startServers() {
  const [postgres, cluster] = [new PostgresServer(), new Cluster()];
  const close = async () => {
    await cluster.close();
    await postgres.destroy();
  };
  try {
    await postgres.create();
    await postgres.sql(`CREATE ROLE ferry LOGIN PASSWORD '${PASSWORD}'`);
    for (const database of ["shop", "part"]) {
      await postgres.sql(`CREATE DATABASE ${database} OWNER ferry`);
      await postgres.sql(readFileSync(join(import.meta.dirname, "tables.sql"), "utf8"), { ...LOGIN, database });
    }
    // Ferry finds a bare name in any schema.
    await postgres.sql(`ALTER DATABASE shop SET search_path = public, "Back Office"`);
    // A file's column is served as required while it has no NULL.
    const required = ["id", "sold_on", "region", "product", "price", "amount"].map(
      (name) => `ALTER ${name} SET NOT NULL`,
    );
    await postgres.sql(`CREATE TABLE sales AS ${SALES}; ALTER TABLE sales ${required}`, LOGIN);
    const folder = cluster.folder();
    await sql(`COPY (${SALES}) TO '${folder}/sales.parquet'`);
    const files = await cluster.executor({ sourceId: "files", data: [folder] });
    const database = await cluster.executor(
      { sourceId: "database", postgres: postgres.url({ ...LOGIN, database: "part" }), threads: undefined },
      { pgPort: 0 },
    );
    const negotiator = await cluster.serve(await cluster.negotiator([files, database]), { pgPort: 0 });
    return { postgres, files, database, negotiator, close };
  } catch (error) {
    await close();
    throw error;
  }
}
