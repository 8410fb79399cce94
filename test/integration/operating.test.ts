// An operator at the terminal, before a negotiator and two executors: one on files, and one on a PostgreSQL.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { CallState, connect, connectFlight, createRequest, query, runPlan } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { flightSql, statement } from "../flight-sql/client.js";
import { Cluster } from "../negotiator/cluster.js";
import { usePostgres } from "../postgres/server.js";
import { startCollector } from "../support/collector.js";
import { failureOf } from "../support/cuts.js";
import { ferry, freePorts, startExecutor, startNegotiator } from "../support/processes.js";

const ODD = "<b>x\u001b[31m\nred";
const ODD_SHOWN = "<b>x\\u001b[31m\\nred";
const POLL = { timeout: 30_000 };

const database = usePostgres();
const cluster = new Cluster();
const clients = {};
let files;
let shop;
let negotiator;
let ports;

beforeAll(async () => {
  await database.sql(`
    CREATE TABLE products AS SELECT * FROM (VALUES (1, 'tea'), (2, 'jam')) AS t(id, name);
    CREATE VIEW slow AS SELECT 1::bigint AS id FROM pg_sleep(600);
    CREATE TABLE "${ODD}" ("${ODD}" int PRIMARY KEY); ANALYZE`);
  const folder = cluster.folder();
  mkdirSync(join(folder, "data"));
  const contents = {
    "data/sales.csv": "product,qty\n1,5\n2,7\n1,1\n",
    "data/broken.parquet": "this is no Parquet file",
    "auth.yaml": `callers:
  - {name: ada, token: ada-token, read: ["*"]}
  - {name: "bob\\e[2J", token: bob-token, read: [sales]}
  - {name: root, token: root-token, read: ["*"], operator: true}`,
  };
  for (const [name, text] of Object.entries(contents)) writeFileSync(join(folder, name), text);
  const often = ["--health-interval", "200ms"];
  [files, shop] = await Promise.all([
    startExecutor(["--source-id", "files", "--data", join(folder, "data"), "--threads", "1"]),
    startExecutor(["--source-id", "shop", "--postgres", database.url(), ...often]),
  ]);
  const [flightPort, pgPort, adminPort] = await freePorts(3);
  ports = { flightPort, pgPort, adminPort };
  const flags = ["--flight-port", flightPort, "--pg-port", pgPort, "--admin-port", adminPort, "--max-queries", 1].map(
    String,
  );
  negotiator = await startNegotiator([files, shop], ["--auth", join(folder, "auth.yaml"), ...flags, ...often]);
  for (const name of ["ada", "bob", "root"])
    clients[name] = connect(negotiator.url, { token: `${name}-token`, retryMs: 0 });
  Object.assign(clients, { files: connect(files.url), shop: connect(shop.url) });
});

afterAll(async () => {
  for (const client of Object.values(clients)) client.close();
  await Promise.all([files, shop, negotiator].map((service) => service?.stop("SIGKILL")));
  await cluster.close();
});

const as = (name, ...args) => ferry([...args, "--server", negotiator.url, "--token", `${name}-token`]);
const planOf = async (sql) => sqlToPlan(sql, { tables: (await clients.ada.getCapabilities()).tables });
const runningAt = async (client) => (await client.listCalls({ onlyRunning: true })).calls;
const sleepers = async () =>
  (await database.sql("SELECT count(*)::int FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))[0][0];
const statusOf = async (url) => (await fetch(url)).status;
const gaugesAt = async (url) => (await (await fetch(`${url}/metrics`)).text()).match(/^ferry_source_healthy.*/gm);

test("tables lists what a caller may read, with why one cannot be, and names stay text", async () => {
  const { stdout, status } = await as("ada", "tables");
  expect(status).toBe(0);
  expect(stdout).toMatch(/^sales +files +csv +3 +\d+ B$/m);
  expect(stdout).toMatch(/^products +shop +table +2 +8\.2 kB$/m);
  expect(stdout).toMatch(
    /^broken +files +parquet\n {2}.*broken\.parquet.* cannot be read: .*; repair or replace the file$/m,
  );
  expect(stdout).toContain(ODD_SHOWN);
  expect(stdout).not.toContain("\u001b");

  expect(JSON.parse((await as("bob", "tables", "--format", "json")).stdout).tables).toMatchObject([
    { name: ["sales"], sourceId: "files", format: "csv", rows: "3" },
  ]);
  const [, columns] = (await as("ada", "tables", `shop.${ODD}`)).stdout.split("\n\n");
  expect(columns).toContain(`${ODD_SHOWN}  i32   integer        primary`);
  const hidden = await as("bob", "tables", "products");
  expect([hidden.status, hidden.stderr]).toEqual([
    1,
    expect.stringContaining('no table "products"; the nearest is "sales"'),
  ]);
});

test("a call has one id at every hop, a waterfall, and a log line, all without its literals", async () => {
  const sql = "SELECT name, sum(qty) FROM sales JOIN products ON product = id WHERE name <> 'hunter2' GROUP BY 1";
  const { summary } = await runPlan(clients.ada, await planOf(sql), { callId: "the-join" });
  const { call } = await clients.ada.getCall("the-join");
  const facts = { tables: ["files.sales", "shop.products"], sources: ["files", "shop"] };
  expect(call).toMatchObject({
    ...facts,
    caller: "ada",
    rows: 2n,
    bytes: summary.bytes,
    movedBytes: summary.movedBytes,
  });
  const moved = call.tasks.filter(({ forCaller }) => !forCaller).flatMap(({ edges }) => edges);
  expect(moved.reduce((sum, { bytes }) => sum + bytes, 0n)).toBe(summary.movedBytes);
  expect(call.tasks.find(({ sourceId }) => sourceId === "shop")).toMatchObject({
    replica: shop.url,
    edges: [{ rows: 2n }],
  });
  for (const { start, end } of call.tasks)
    expect([call.split.planned <= start, start < end, end <= call.milliseconds]).not.toContain(false);
  expect((await clients.shop.getCall("the-join")).call).toMatchObject({ actsFor: "ada", tables: ["shop.products"] });

  const [line] = await negotiator.waitFor(/^.*"id":"the-join".*$/m);
  expect(JSON.parse(line)).toMatchObject({ ...facts, fingerprint: expect.stringMatching(/^[\da-f]{16}$/) });
  const { stdout } = await as("ada", "queries", "the-join");
  expect(stdout).toMatch(/at shop .*Filter name <> \?/);
  expect(stdout + line).not.toContain("hunter2");
});

const SLOW = "SELECT count(*) FROM sales JOIN slow ON product = id";

const DOORS = {
  grpc: async () => runPlan(clients.ada, await planOf(SLOW)),
  async flight() {
    const client = connectFlight(`127.0.0.1:${ports.flightPort}`, { token: "ada-token" });
    onTestFinished(() => client.close());
    return runPlan(client, await planOf(SLOW));
  },
  "Flight SQL": () => flightSql(ports, { authorization: "Bearer ada-token" }).rows(statement(SLOW)),
  async postgres() {
    const client = new pg.Client({ host: "127.0.0.1", port: ports.pgPort, user: "ada", password: "ada-token" });
    await client.connect();
    onTestFinished(() => client.end());
    return client.query(SLOW);
  },
};

test.for(Object.keys(DOORS))("a call through %s is listed, and its owner cancels it at every hop", async (door) => {
  const failure = DOORS[door]().catch((error) => error);
  await expect.poll(sleepers, POLL).toBe(1);
  const [{ id, protocol, tables }] = await runningAt(clients.ada);
  expect([protocol, tables]).toEqual([door.replace("Flight SQL", "flight"), ["files.sales", "shop.slow"]]);

  expect(await runningAt(clients.bob)).toEqual([]);
  expect((await clients.bob.getCall(id)).call).toBeUndefined();
  expect(await clients.bob.cancelCall(id)).toSatisfy(({ canceled, call }) => canceled === 0 && call === undefined);
  expect(await sleepers()).toBe(1);

  expect((await clients.ada.cancelCall(id)).canceled).toBe(1);
  expect(await failure).toMatchObject({ code: door === "postgres" ? "57014" : "canceled" });
  await expect.poll(sleepers, POLL).toBe(0);
  await expect.poll(async () => (await clients.shop.getCall(id)).call.state, POLL).toBe(CallState.CANCELED);
  await expect.poll(() => runningAt(clients.files), POLL).toEqual([]);
});

test("with every slot busy, an operator sees everyone's calls and cancels one", async () => {
  const sales = await planOf("SELECT * FROM sales");
  const slow = failureOf(runPlan(clients.ada, await planOf(SLOW), { callId: "ada-slow" }));
  await expect.poll(sleepers, POLL).toBe(1);
  const waiting = runPlan(clients.bob, sales, { callId: "bob-waits" });
  await expect.poll(() => runningAt(clients.root), POLL).toHaveLength(2);

  const [status, queries, refused] = await Promise.all([
    as("root", "status"),
    as("root", "queries", "--running"),
    as("bob", "cancel", "ada-slow"),
  ]);
  expect(status.stdout).toContain("ready, 1 of 1 running, 1 queued. You are root, an operator.");
  expect(status.stdout).toMatch(
    new RegExp(`^shop +${shop.url} +healthy +postgres \\d\\S+ +\\d\\S+ +1 of 10 running, 0 queued`, "m"),
  );
  const { answeredBy } = await clients.root.getStatus();
  expect(queries.stdout.split("\n")).toEqual([
    expect.stringContaining(`Answered by ferry-negotiator ${answeredBy.id.slice(0, 8)} on `),
    expect.stringMatching(/^id +state +caller/),
    expect.stringMatching(/^bob-waits +queued +bob\\u001b\[2J /),
    expect.stringMatching(/^ada-slow +running +ada .* files, shop +files\.sales, shop\.slow$/),
    "",
  ]);
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('no call "ada-slow" that you may see')]);

  const cancelled = await as("root", "cancel", "ada-slow", "--format", "json");
  expect(JSON.parse(cancelled.stdout)).toMatchObject({ canceled: 1, call: { state: "CALL_STATE_CANCELED" } });
  expect((await slow).problem).toBe('the call was cancelled by "root"');
  expect((await waiting).summary.rows).toBe(3n);
});

test("a fragment that is cancelled at its executor fails the whole call, and is not run again", async () => {
  const slow = failureOf(runPlan(clients.ada, await planOf(SLOW), { callId: "from-below" }));
  await expect.poll(sleepers, POLL).toBe(1);
  const { stdout } = await ferry(["cancel", "from-below", "--server", shop.url]);
  expect(stdout).toMatch(/^Cancelled from-below after /m);
  expect(await slow).toMatchObject({
    code: "canceled",
    problem: 'at source "shop": the call was cancelled on request',
  });
  await expect.poll(sleepers, POLL).toBe(0);
});

test("a database that stops makes only its own executor unready, until it is back", async () => {
  const admin = `http://127.0.0.1:${ports.adminPort}`;
  const gauges = (shopIsUp) => [
    'ferry_source_healthy{source="files"} 1',
    `ferry_source_healthy{source="shop"} ${shopIsUp}`,
  ];
  const count = async (table) =>
    (await query(clients.ada, `SELECT count(*) FROM ${table}`).table()).getChildAt(0).get(0);
  expect(await gaugesAt(admin)).toEqual(gauges(1));

  await database.stop();
  await expect.poll(() => gaugesAt(admin), POLL).toEqual(gauges(0));
  expect(await gaugesAt(shop.url)).toEqual(gauges(0).slice(1));
  const probes = [`${shop.url}/readyz`, `${shop.url}/healthz`, `${admin}/readyz`];
  expect(await Promise.all(probes.map(statusOf))).toEqual([503, 200, 200]);
  const cause = `PostgreSQL at 127.0.0.1:${database.port}`;
  await expect
    .poll(async () => (await clients.shop.getStatus()).sources[0].replicas[0].problem, POLL)
    .toContain("ECONNREFUSED");
  const [status, tables] = await Promise.all([as("ada", "status"), as("ada", "tables")]);
  expect(status.stdout).toMatch(new RegExp(`^files .* healthy .*\\nshop .* down +postgres .*\\n {2}.*${cause}`, "m"));
  expect(tables.stdout).toMatch(new RegExp(`^sales .*\\nproducts .*\\n {2}its source is down: .*${cause}`, "ms"));
  expect(await count("sales")).toBe(3n);
  expect((await failureOf(count("products"))).code).toBe("unavailable");

  await database.start();
  await expect.poll(() => gaugesAt(admin), POLL).toEqual(gauges(1));
  expect(await statusOf(probes[0])).toBe(200);
  expect(await count("products")).toBe(2n);
  await shop.waitFor(/"the source is down".*"the source is up"/s);
});

test("several servers are each asked, and one that is gone fails the command but hides no answer", async () => {
  const [gone] = await freePorts(1);
  const { status, stdout, stderr } = await ferry(["status", "--server", `${files.url},127.0.0.1:${gone},${shop.url}`]);
  expect(stdout.match(/^(files|shop) .* healthy/gm)).toHaveLength(2);
  expect([status, stderr]).toEqual([1, expect.stringContaining(`cannot reach a Ferry server at 127.0.0.1:${gone}`)]);
});

test("an executor's spans name its process, its release and its source", async () => {
  const { env, spans } = await startCollector();
  const executor = await startExecutor(["--source-id", "traced", "--postgres", database.url()], { env });
  const client = connect(executor.url);
  onTestFinished(() => client.close());
  await client.explain(createRequest(await planOf("SELECT 1")), { callId: "is-traced" });
  const { answeredBy } = await client.getStatus();
  await executor.stop();
  expect(spans().find(({ attributes }) => attributes["ferry.call_id"] === "is-traced").resource).toMatchObject({
    "service.instance.id": answeredBy.id,
    "service.version": answeredBy.release,
    "ferry.source": "traced",
  });
  expect(answeredBy.id).not.toBe((await clients.shop.getStatus()).answeredBy.id);
});
