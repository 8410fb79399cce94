// S3 and HTTP tables, with real httpfs in an executor process. Every endpoint is named, and on loopback.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { LOG_NAMES } from "../../connectors/duckdb/catalog/table-logs.js";
import { connect } from "../../lib/client/index.js";
import { sqlRows } from "../duckdb/counted-work.js";
import { DeltaTable, logName, metadata, protocol, remove, vectorFile, withVector } from "../duckdb/delta-tables.js";
import { httpfsFlag, s3Environment, startSeaweed } from "../duckdb/seaweed.js";
import { writeParquet } from "../duckdb/support.js";
import { expectAnswer, runWhole } from "../support/answers.js";
import { startCollector } from "../support/collector.js";
import { corpusCases, corpusDir, hasCorpus } from "../support/corpus.js";
import { call, field, filter, lit, plan, read, schema, sort, sortKey } from "../support/plans.js";
import { ferry, startExecutor, tempFolder } from "../support/processes.js";
import { startRelay } from "../support/relay.js";
import { sampleOf } from "../support/seeds.js";

const [KEY_ID, SECRET, TOKEN] = ["FERRYTESTKEYID", "it's/a+secret", "a-bearer-token"];
const HTTPFS = httpfsFlag();

let store;
beforeAll(async () => {
  store = await startSeaweed(KEY_ID, SECRET);
});
afterAll(() => store?.stop());

async function upload(key, select) {
  const file = join(tempFolder(), "table.parquet");
  await writeParquet(file, select);
  await store.put(key, readFileSync(file));
}

const environment = (endpoint, more) => ({ ...s3Environment(endpoint, KEY_ID, SECRET), ...more });

async function serve(args, { endpoint = store.s3, env = {} } = {}) {
  const executor = await startExecutor([...HTTPFS, "--log-level", "debug", ...args], {
    env: environment(endpoint, env),
  });
  const client = connect(executor.url, { retryMs: 0 });
  onTestFinished(async () => {
    await client.close();
    await executor.stop("SIGKILL");
  });
  const rows = async (rel) => (await runWhole(client, plan(rel))).rows;
  return {
    ...executor,
    client,
    rows,
    numbers: async (table) => (await rows(sort(read(table, { n: "i32?" }), sortKey(field(0))))).flat(),
    names: async () => (await client.getCapabilities({})).tables.map(({ name }) => name.join(".")),
  };
}

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 300 });

test.skipIf(!hasCorpus)("TPC-H is right from a bucket", async () => {
  for (const table of ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]) {
    await store.put(`lake/tpch/${table}.parquet`, readFileSync(join(corpusDir, "data/tpch", `${table}.parquet`)));
  }
  const { client } = await serve(["--data", "s3://lake/tpch"]);
  const cases = corpusCases("tpch").filter(({ id, dataDir }) => dataDir.endsWith("tpch") && /q0?[1356]\b/.test(id));
  expect(cases.length).toBeGreaterThanOrEqual(4);
  for (const entry of sampleOf(cases, 4)) expectAnswer(await runWhole(client, entry.plan()), entry);
});

test("a prefix is served like a folder, as it is now, and nothing beside it", async () => {
  await upload("lake/shop/one.parquet", "SELECT 1 AS n");
  await upload("lake/shop/it's é/year=2023/a b.parquet", "SELECT 2 AS n");
  await upload("lake/shop/it's é/year=2024/b.parquet", "SELECT 3 AS n");
  await upload("lake/shop/it's é/_temporary/c.parquet", "SELECT 4 AS n");
  await upload("lake/shop/odd/a?s3_region=x.parquet", "SELECT 5 AS n");
  await upload("lake/shop-private/hidden.parquet", "SELECT 6 AS n");
  await store.put("lake/shop/damaged.parquet", "this is not Parquet");
  const local = tempFolder({ "near.csv": "n\n7\n" });
  const { client, names, numbers, rows } = await serve(["--data", "s3://lake/shop", "--data", local, "--writable"]);

  expect((await client.getCapabilities({})).software).toContain("duckdb 1.5.1");
  expect((await names()).sort()).toEqual(["damaged", "it's é", "near", "odd", "one"]);
  expect(await rows(sort(read("it's é", { n: "i32", year: "i64" }), sortKey(field(0))))).toEqual([
    [2, 2023n],
    [3, 2024n],
  ]);
  await expect(numbers("damaged")).rejects.toThrow(/damaged\.parquet" cannot be read/);
  await expect(numbers("odd")).rejects.toThrow(/Rename the object/);
  const items = [{ uriFile: "s3://lake/shop-private/hidden.parquet", parquet: {} }];
  const outside = { read: { baseSchema: schema({ n: "i32?" }), localFiles: { items } } };
  await expect(rows(outside)).rejects.toMatchObject({ reasons: [{ code: "unknown_table" }] });
  const insert = { namedTable: { names: ["one"] }, tableSchema: schema({ n: "i32?" }), op: "WRITE_OP_INSERT" };
  await expect(rows({ write: { ...insert, input: read("one", { n: "i32?" }) } })).rejects.toThrow(/writ/);

  expect(await numbers("one")).toEqual([1]);
  await upload("lake/shop/one.parquet", "SELECT unnest([8, 9]) AS n");
  await store.remove("lake/shop/damaged.parquet");
  expect(await numbers("one")).toEqual([8, 9]);
  expect(await names()).not.toContain("damaged");
});

test("a Delta table is read from a bucket as its commits land, whether a URL holds it or is it", async () => {
  const table = new DeltaTable();
  const sent = new Set();
  const send = async () => {
    // The log goes last, as a writer's does.
    for (const name of readdirSync(table.path, { recursive: true }).sort().reverse()) {
      if (sent.has(name) || !statSync(join(table.path, name)).isFile()) continue;
      await store.put(`lake/warehouse/t/${name}`, readFileSync(join(table.path, name)));
      sent.add(name);
    }
  };
  const inPartition = (k, values, name) =>
    table.file(`SELECT unnest([${values}]) AS n`, {
      name,
      partitionValues: { k },
      stats: { numRecords: values.length },
    });
  const first = await inPartition("a/b", [1, 2, 3], "k=a%2Fb/it's +#é.parquet");
  const second = await inPartition("c", [4], "k=c/p.parquet");
  const third = await inPartition("c", [5], "k=c/q.parquet");
  await table.checkpoint("_sidecars/s.parquet", [first, second]);
  await table.checkpoint(logName(1, "checkpoint.parquet"), [
    protocol("deletionVectors", "v2Checkpoint"),
    metadata({ n: "integer", k: "string" }, { partitionColumns: ["k"] }),
    { sidecar: { path: "s.parquet" } },
  ]);
  await send();
  const [holding, own] = await Promise.all(
    ["warehouse", "warehouse/t"].map((at) => serve(["--data", `s3://lake/${at}`])),
  );
  for (const { numbers, names } of [holding, own])
    expect([await names(), await numbers("t")]).toEqual([["t"], [1, 2, 3, 4]]);

  const { bytes, vectors } = vectorFile([0], [1]);
  table.write("vectors.bin", bytes);
  const vector = { storageType: "p", pathOrInlineDv: "s3a://lake/warehouse/t/vectors.bin", ...vectors[1] };
  table.log(logName(2), [remove(first), withVector(first, vector), remove(second), third]);
  await send();
  for (const { numbers } of [holding, own]) expect(await numbers("t")).toEqual([1, 3, 5]);
  expect((await own.client.getCapabilities({})).tables).toMatchObject([{ rows: 3n }]);

  table.log(logName(3), [{ add: { ...third.add, path: "lost.parquet", partitionValues: { k: "lost" } } }]);
  await send();
  const where = (k) => filter(read("t", { n: "i32?", k: "string?" }), call("equal", [field(1), lit(k)]));
  expect(await own.rows(where("c"))).toEqual([[5, "c"]]);
  await expect(own.rows(where("lost"))).rejects.toThrow("lost.parquet");
});

test("a table with a log that cannot be read is refused, whether a URL holds it, is it or lies in it", async () => {
  for (const table of ["lakes/delta", "lakes/ice/data", "lakes/plain", "whole", "deep/year=1", "single"]) {
    await upload(`lake/${table}/${table.replace(/\W/g, "_")}.parquet`, "SELECT 1 AS n");
  }
  await upload("lake/lakes/plain/000000_0", "SELECT 2 AS n");
  for (const table of ["lakes/delta", "whole", "deep"]) await store.put(`lake/${table}/_delta_log/0.json`, "{}");
  await store.put("lake/lakes/ice/metadata/v1.metadata.json", "{}");
  await store.put("lake/single/.hoodie/hoodie.properties", "a=b");
  const urls = ["lakes", "whole", "deep/year=1", "single/single.parquet"];
  const { numbers } = await serve(urls.flatMap((url) => ["--data", `s3://lake/${url}`]));
  for (const name of ["delta", "whole", "deep_year_1"]) await expect(numbers(name)).rejects.toThrow(/Delta Lake table/);
  await expect(numbers("ice")).rejects.toThrow(/its Iceberg file .* is damaged/);
  await expect(numbers("single")).rejects.toThrow(/Hudi table/);
  expect(await numbers("plain")).toEqual([1, 2]);
});

test("an overwrite of the same size within one second is seen", async () => {
  const folder = tempFolder();
  const bytes = [];
  for (const name of ["a", "b"]) {
    await writeParquet(join(folder, name), `SELECT ${bytes.length} AS ${name}`);
    bytes.push(readFileSync(join(folder, name)));
  }
  expect(bytes[0].length).toBe(bytes[1].length);
  await store.put("lake/twice/t.parquet", bytes[0]);
  const { client } = await serve(["--data", "s3://lake/twice"]);
  const timeOf = async () =>
    (await fetch(`${store.files}/buckets/lake/twice/t.parquet`, { method: "HEAD" })).headers.get("last-modified");
  // The object is replaced once the executor has had time to describe it. A busy machine may need several tries.
  await eventually(async () => {
    await sleep(1000 - (Date.now() % 1000));
    await store.put("lake/twice/t.parquet", bytes[0]);
    const first = await timeOf();
    const running = sqlRows(client, "SELECT * FROM t").catch((error) => error.code);
    await Promise.race([running, sleep(500)]);
    await store.put("lake/twice/t.parquet", bytes[1]);
    await running;
    expect(await timeOf()).toBe(first);
  });
  expect(await sqlRows(client, "SELECT * FROM t")).toEqual([[1]]);
});

test("a call lists only its own tables, and under a filter only their partitions", async () => {
  for (const day of [1, 2, 3]) await upload(`lake/days/t/day=${day}/a.parquet`, `SELECT ${day} AS n`);
  await upload("lake/days/other.parquet", "SELECT 0 AS n");
  const relay = await startRelay(store.s3);
  const { client } = await serve(["--data", "s3://lake/days"], { endpoint: relay.url });
  const asked = () => [...new Set(relay.requests.splice(0).map(({ url }) => decodeURIComponent(url)))];
  expect(asked().filter((url) => url.includes(".parquet"))).toEqual([]);
  const numbers = async (where) => (await sqlRows(client, `SELECT n FROM t WHERE ${where} ORDER BY n`)).flat();
  await sleep(1000);
  expect(await numbers("true")).toEqual([1, 2, 3]);
  expect(asked().filter((url) => !url.includes("days/t/"))).toEqual([]);

  await upload("lake/days/t/day=2/b.parquet", "SELECT 4 AS n");
  await upload("lake/days/t/day=5/a.parquet", "SELECT 5 AS n");
  expect(await numbers("day IN (2, 5)")).toEqual([2, 4, 5]);
  const folders = new Set(asked().map((url) => /days\/t\/([^/&]*)/.exec(url)[1]));
  expect([...folders].filter((name) => !LOG_NAMES.includes(name)).sort()).toEqual(["day=2", "day=5"]);
  expect(await numbers("day > 2")).toEqual([3, 5]);
  expect(asked().filter((url) => /day=[12]/.test(url))).toEqual([]);
  await store.put("lake/days/t/.hoodie/hoodie.properties", "a=b");
  await expect(numbers("day = 2")).rejects.toThrow(/Hudi table/);
});

test("a store that is down, refuses the keys or changes mid-call gives a clear error, and no secret shows", async () => {
  await upload("lake/faults/t.parquet", "SELECT 1 AS n");
  await upload("lake/faults/other.parquet", "SELECT 9 AS n");
  const [relay, collector] = [await startRelay(store.s3), await startCollector()];
  const folder = tempFolder({ _secret: `${SECRET}\r\n`, "near.csv": "n\n7\n" });
  const secretFile = join(folder, "_secret");
  const env = { AWS_SECRET_ACCESS_KEY: undefined, AWS_SECRET_ACCESS_KEY_FILE: secretFile, ...collector.env };
  const { numbers, stop } = await serve(["--data", "s3://lake/faults", "--data", folder], { endpoint: relay.url, env });
  const errors = [];
  const failure = async () => {
    errors.push(await numbers("t").catch((error) => error));
    return errors.at(-1);
  };
  const recovers = (wanted) => eventually(async () => expect(await numbers("t")).toEqual(wanted));
  expect(await numbers("t")).toEqual([1]);

  relay.stop();
  expect(await failure()).toMatchObject({ code: "unavailable", message: expect.stringContaining("s3://lake/faults/") });
  expect(await numbers("near")).toEqual([7]);
  await relay.restart();
  await recovers([1]);

  writeFileSync(secretFile, "a wrong secret");
  expect(await failure()).toMatchObject({ code: "failed_precondition", message: expect.stringMatching(/HTTP 403/) });
  writeFileSync(secretFile, SECRET);
  await recovers([1]);

  // A store may quote the request's keys in its refusal.
  relay.intercept = ({ url, headers }, response) =>
    url.includes("t.parquet") && response.writeHead(400).end(`<Message>${headers.authorization} ${SECRET}</Message>`);
  expect(await failure()).toMatchObject({ code: "unavailable" });
  expect(await numbers("other")).toEqual([9]);
  relay.intercept = undefined;
  await recovers([1]);

  // The object is replaced after its rows were read, and before the call has ended.
  let wasRead = false;
  relay.intercept = async ({ method, url }) => {
    if (wasRead && method === "HEAD") await upload("lake/faults/t.parquet", "SELECT unnest([2, 3]) AS n");
    wasRead ||= method === "GET" && url.endsWith("t.parquet");
  };
  expect(await failure()).toMatchObject({ code: "unavailable", message: expect.stringMatching(/changed/) });
  relay.intercept = undefined;
  await recovers([2, 3]);

  const { stdout, stderr } = await stop();
  const spans = JSON.stringify(collector.exports);
  expect(collector.spans().filter(({ status }) => status.code === 2).length).toBeGreaterThanOrEqual(errors.length);
  const shown = [stdout, stderr, spans, ...errors.map(({ message }) => message)].join();
  for (const secret of [KEY_ID, SECRET, "a wrong secret"]) expect(shown).not.toContain(secret);
});

test("a file on a web server is read by ranges, with a token", async () => {
  await upload("lake/web/big sales.parquet", "SELECT 7 AS n, md5(i::VARCHAR) AS noise FROM range(100000) t(i)");
  const relay = await startRelay(store.files);
  relay.intercept = ({ headers }, response) =>
    headers.authorization !== `Bearer ${TOKEN}` && response.writeHead(401).end();
  const data = ["--data", `${relay.url}/buckets/lake/web/big%20sales.parquet`];

  const refused = await ferry(["capabilities", ...HTTPFS, ...data], { env: environment(store.s3) });
  expect(refused.stderr).toMatch(/the server refuses the request\nremedy: .* token/);
  relay.requests.length = 0;
  const { numbers } = await serve(data, { env: { FERRY_HTTP_TOKEN: TOKEN } });
  expect(await numbers("big sales")).toEqual(Array(100_000).fill(7));
  const gets = relay.requests.filter(({ method }) => method === "GET");
  const lengths = gets.map(({ headers }) => headers.range.match(/\d+/g).reduce((from, to) => to - from));
  // The column that is not read takes 3 MB.
  expect(lengths.reduce((sum, length) => sum + length)).toBeLessThan(1_000_000);
});

test("without keys the requests are anonymous, and no profile is read", async () => {
  const relay = await startRelay(store.s3);
  const HOME = tempFolder({
    ".aws/credentials": `[default]\naws_access_key_id=${KEY_ID}\naws_secret_access_key=${SECRET}\n`,
  });
  const env = environment(relay.url, { HOME, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined });
  const { stderr } = await ferry(["capabilities", ...HTTPFS, "--data", "s3://lake/shop"], { env });
  expect(stderr).toMatch(/access to "s3:\/\/lake\/shop\/" is refused/);
  expect(new Set(relay.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
});
