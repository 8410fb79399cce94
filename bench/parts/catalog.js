// What other tables and other partitions cost a call, and what tables cost an executor's start.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnService } from "../../dist/cli/child-service.js";
import { connect, createRequest, query } from "../../dist/lib/client/index.js";
import { sqlToPlan } from "../../dist/lib/frontend/sql/index.js";
import { expecting, through } from "../support/answers.js";
import { openDuckDb, quoted } from "../support/duckdb.js";
import { duration, race, timed } from "../support/measure.js";

const TINY = "SELECT n, label FROM t0 WHERE n = 2";
const TINY_ROWS = [[2, "row 2"]];
/** For each round. JavaScript is compiled as it runs, so as many calls as in all rounds come first. */
const CALLS = 100;

async function makeData(home) {
  const duckdb = await openDuckDb();
  const one = join(home, "one.parquet");
  await duckdb.run(`COPY (SELECT i::INT AS n, 'row ' || i AS label FROM range(5) t(i)) TO ${quoted(one)}`);
  const folder = (name) => mkdirSync(join(home, name), { recursive: true }) && join(home, name);
  const tables = (count) => {
    const path = folder(`tables${count}`);
    for (let i = 0; i < count; i++) copyFileSync(one, join(path, `t${i}.parquet`));
    return path;
  };
  const partitions = async (count) => {
    const path = folder(`partitions${count}`);
    await duckdb.run(`COPY (SELECT i // 100 AS day, i AS n FROM range(${count * 100}) t(i))
      TO ${quoted(join(path, "events"))} (FORMAT parquet, PARTITION_BY day)`);
    return path;
  };
  const data = {
    tables: { 1: tables(1), 10: tables(10), 10000: tables(10_000) },
    partitions: { 10: await partitions(10), 1000: await partitions(1000) },
  };
  writeFileSync(join(data.tables[10_000], "large.csv"), `id,note\n${"1,some words in a row\n".repeat(2_000_000)}`);
  duckdb.close();
  return data;
}

/** Resolves once the executor says that it is ready. No table is asked for. */
async function start(folder) {
  const service = spawnService("executor", ["--data", folder], new AbortController().signal);
  const client = connect(await service.url);
  while (!(await client.isServing())) await sleep(1);
  return { client, stop: () => Promise.all([client.close(), service.stop()]) };
}

const bySql = (client, sql) =>
  timed(async () => {
    const table = await query(client, sql).table();
    return () => table.toArray().map((row) => row.toArray());
  });

/** A query at two executors, as a plan and as SQL. */
async function compare(folders, { work, against, sql, rows, limit, rounds }) {
  const [ferry, peer] = [await start(folders.ferry), await start(folders.peer)];
  const request = createRequest(await sqlToPlan(sql, await peer.client.getCapabilities()));
  const options = { warmUps: rounds * CALLS, rounds: rounds * CALLS, check: expecting(work, rows) };
  const plans = await race({ ferry: through(ferry.client, request), peer: through(peer.client, request) }, options);
  const text = await race({ ferry: bySql(ferry.client, sql), peer: bySql(peer.client, sql) }, options);
  await Promise.all([ferry.stop(), peer.stop()]);
  return {
    work,
    against,
    ferry: `${duration(plans.ferry)}, SQL ${duration(text.ferry)}`,
    peer: `${duration(plans.peer)}, SQL ${duration(text.peer)}`,
    ratio: plans.ferry / plans.peer,
    limit,
    worst: { name: "SQL", ratio: text.ferry / text.peer },
    worstLimit: limit,
  };
}

/** From starting the process to the answer of its first query. */
async function startUp(tables, rounds) {
  const side = (folder) => async () => {
    const began = performance.now();
    const { client, stop } = await start(folder);
    const { rows } = await bySql(client, TINY)();
    const ms = performance.now() - began;
    await stop();
    return { ms, rows };
  };
  const check = expecting("the first query", TINY_ROWS);
  const ms = await race({ ferry: side(tables[10_000]), peer: side(tables[10]) }, { rounds, check });
  return {
    work: "Start and first answer with 10,000 tables",
    against: "With 10",
    ferry: duration(ms.ferry),
    peer: duration(ms.peer),
    ratio: ms.ferry / ms.peer,
    limit: 3,
  };
}

export async function catalog({ rounds }) {
  const home = mkdtempSync(join(tmpdir(), "ferry-bench-"));
  process.once("exit", () => rmSync(home, { recursive: true, force: true }));
  const { tables, partitions } = await makeData(home);
  const beside = { work: "A tiny query beside 10,000 files", against: "Alone", sql: TINY, rows: TINY_ROWS, limit: 1.2 };
  const onePartition = {
    work: "One partition of 1,000",
    against: "One of 10",
    sql: "SELECT count(*), sum(n) FROM events WHERE day = 7",
    rows: [[100, 74_950]],
    limit: 3,
  };
  return [
    await compare({ ferry: tables[10_000], peer: tables[1] }, { ...beside, rounds }),
    await compare({ ferry: partitions[1000], peer: partitions[10] }, { ...onePartition, rounds }),
    await startUp(tables, rounds),
  ];
}
