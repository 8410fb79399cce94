// The catalog, the protocol and its faults. A relay in front of the real server causes those.
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { collectResult, connect, createRequest } from "../../lib/client/index.js";
import { runWhole } from "../support/answers.js";
import { aggregate, call, cross, emit, field, filter, lit, measure, plan, project, read } from "../support/plans.js";
import { startExecutor } from "../support/processes.js";
import { startRelay } from "../support/relay.js";
import { healthProblemOf } from "../support/served.js";

const AWKWARD = {
  'it\'s "big"': ["BIGINT '9007199254740993'", "i64?", 9007199254740993n],
  wide: [
    "DECIMAL '-123456789012345678901234567890.12345678'",
    "decimal?<38,8>",
    "-123456789012345678901234567890.12345678",
  ],
  zero: ["-0e0", "fp64?", -0],
  code: ["CAST('a' AS CHAR(3))", "string?", "a  "],
  paris: [
    "TIMESTAMP '2024-01-01 00:30:00.123456789 Europe/Paris'",
    "precision_timestamp_tz?<9>",
    "2023-12-31T23:30:00.123456789",
  ],
  nested: [
    'CAST(ROW(ARRAY[9007199254740993, NULL], MAP(ARRAY[2], ARRAY[0.5])) AS ROW("a b" ARRAY(BIGINT), m MAP(BIGINT, DECIMAL(2,1))))',
    "struct?<list?<i64?>,map?<i64,decimal?<2,1>>>",
  ],
};
const ROWS = 90_000;
const numbers = read("numbers", { n: "i64?" });

export function serviceTests(trino) {
  let path;
  beforeAll(async () => {
    const items = Object.entries(AWKWARD).map(([name, [sql]]) => `${sql} AS "${name.replaceAll('"', '""')}"`);
    path = await trino.schema("memory", (schema) => [
      `CREATE TABLE ${schema}.awkward AS SELECT ${items}, IPADDRESS '127.0.0.1' AS address`,
      `CREATE TABLE ${schema}.numbers AS SELECT 10000 * a + b AS n, rpad('', 40, 'x') AS filler
       FROM UNNEST(sequence(0, ${ROWS / 10_000 - 1})) t(a), UNNEST(sequence(0, 9999)) u(b)`,
    ]);
  });

  test("ferry executor --trino gives every digit, and hands back only a column of a type that it lacks", async () => {
    const executor = await startExecutor(["--trino", trino.url + path]);
    const client = connect(executor.url);
    onTestFinished(() => Promise.all([client.close(), executor.stop("SIGKILL")]).then(() => {}));
    const { tables, software } = await client.getCapabilities({});
    expect(software).toContain("trino 434");
    expect(Number(tables.find(({ name }) => name[0] === "numbers").rows)).toBe(ROWS);

    const columns = Object.fromEntries(Object.entries(AWKWARD).map(([name, [, type]]) => [name, type]));
    const [row] = (await runWhole(client, plan(read("awkward", columns)))).rows;
    expect(row.slice(0, 4)).toEqual(
      Object.values(AWKWARD)
        .slice(0, 4)
        .map(([, , value]) => value),
    );
    expect(row[4]).toContain(AWKWARD.paris[2]);
    expect(row[5]).toEqual([[9007199254740993n, null], [[2n, "0.5"]]]);
    await expect(runWhole(client, plan(read("awkward", { address: "string?" })))).rejects.toThrow(/ipaddress/);

    // The outer conditions would divide by zero on the row that the inner one drops.
    const quotient = call("divide:i64_i64", [lit(60_000n), field(0)]);
    const guarded = filter(numbers, call("gt:any_any", [call("modulus:i64_i64", [field(0), lit(30_000n)]), lit(0n)]));
    const outer = filter(
      project(filter(guarded, call("gt:any_any", [quotient, lit(19_999n)])), quotient),
      call("lt:any_any", [field(1), lit(30_000n)]),
    );
    expect((await runWhole(client, plan(outer))).rows).toEqual([[3n, 20_000n]]);
  });

  test("pages are asked for again, the trace goes along, and the executor outlives an outage", async () => {
    const relay = await startRelay(trino.url);
    const executor = await trino.executor(path, { url: relay.url });
    const request = createRequest(plan(read("numbers", { n: "i64?", filler: "string?" })));
    const faults = [
      (response) => response.writeHead(503).end(),
      (response) => response.writeHead(429, { "retry-after": "0" }).end(),
      (response) => response.destroy(),
      (response) => response.writeHead(200, { "content-length": 99 }).write('{"id"', () => response.destroy()),
    ];
    let count = 0;
    relay.requests.length = 0;
    relay.intercept = (_, response) => ++count % 2 === 1 && faults[(count >> 1) % faults.length](response);
    const traceId = "0af7651916cd43dd8448eb211c80319c";
    const traceContext = trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: "b7ad6b7169203331", traceFlags: 1 });
    const { rows } = await runWhole({ execute: () => executor.execute(request, { traceContext }) }, plan(numbers));
    expect([rows.length, new Set(rows.map(([n]) => n)).size]).toEqual([ROWS, ROWS]);
    expect(count).toBeGreaterThan(2 * faults.length);
    expect(relay.requests.find(({ method }) => method === "POST").headers.traceparent).toContain(traceId);

    const failure = () => collectResult(executor.execute(request)).catch((error) => `${error.code}: ${error.message}`);
    // A coordinator that has restarted knows none of its queries.
    relay.intercept = ({ url }, response) => url.includes("/executing/") && response.writeHead(404).end();
    expect(await failure()).toMatch(/^unavailable: .* has lost the query/);
    vi.stubEnv("FERRY_TRINO_PASSWORD", "hunter2");
    onTestFinished(() => void vi.unstubAllEnvs());
    relay.intercept = (_, response) => response.writeHead(401).end();
    expect(await failure()).toMatch(/^failed_precondition: (?!.*hunter2).* refuses the login of "ferry"/);
    expect(relay.requests.map(({ headers }) => headers.authorization)).toContain(`Basic ${btoa("ferry:hunter2")}`);
    vi.unstubAllEnvs();
    relay.intercept = undefined;
    relay.stop();
    expect(await failure()).toMatch(/^unavailable: .* cannot be reached \(ECONNREFUSED\)/);
    expect(await healthProblemOf(executor)).toContain("cannot be reached (ECONNREFUSED)");
    await relay.restart();
    expect(await healthProblemOf(executor)).toBeUndefined();
    expect((await runWhole(executor, plan(aggregate(numbers, [], [measure("count:", [])])))).rows).toEqual([
      [BigInt(ROWS)],
    ]);

    const stop = new AbortController();
    const endless = aggregate(
      cross(cross(numbers, numbers), numbers),
      [],
      [measure("max:i64", [call("add:i64_i64", [field(0), call("add:i64_i64", [field(1), field(2)])])])],
    );
    relay.requests.length = 0;
    const running = collectResult(executor.execute(createRequest(plan(endless)), { signal: stop.signal }));
    const started = () => relay.requests.map(({ url }) => /executing\/(\w+)/.exec(url)?.[1]).findLast(Boolean);
    await vi.waitUntil(started, { timeout: 120_000 });
    const id = started();
    stop.abort();
    await expect(running).rejects.toMatchObject({ code: "canceled" });
    const outcome = await trino.sql(`SELECT error_code FROM system.runtime.queries WHERE query_id = '${id}'`);
    expect(outcome).toEqual([["USER_CANCELED"]]);
  });

  test("a table that has changed fails one call, and is then read as it is", async () => {
    const own = await trino.schema("memory", (schema) => [`CREATE VIEW ${schema}.t AS SELECT 1 AS n`]);
    const [executor, view] = [await trino.executor(own), `${own.slice(1).replace("/", ".")}.t`];
    const rows = async (type) => (await runWhole(executor, plan(emit(read("t", { n: type }), 0)))).rows;
    // A plain cast would round this to 2.
    await trino.sql(`CREATE OR REPLACE VIEW ${view} AS SELECT 1.5 AS n`);
    await expect(rows("i32?")).rejects.toMatchObject({
      code: "unavailable",
      message: expect.stringContaining('"t" was altered'),
    });
    expect(await rows("decimal?<2,1>")).toEqual([["1.5"]]);
    await trino.sql(`DROP VIEW ${view}`);
    await expect(rows("decimal?<2,1>")).rejects.toThrow(/altered or dropped/);
    await expect(rows("decimal?<2,1>")).rejects.toMatchObject({ reasons: [{ code: "unknown_table" }] });
  });

  test("the results of one call share a transaction, and properties that change answers are pinned", async () => {
    const own = await trino.schema("hive", (schema) => [`CREATE TABLE ${schema}.t AS SELECT 1 AS n`]);
    const relay = await startRelay(trino.url);
    const executor = await trino.executor(own, { url: relay.url });
    const t = read("t", { n: "i32?" });
    async function* withInsertBetween(events) {
      let inserted;
      for await (const event of events) {
        if (event.case === "batch") inserted ??= trino.sql(`INSERT INTO ${own.slice(1).replace("/", ".")}.t VALUES 2`);
        await inserted;
        yield event;
      }
    }
    const twice = createRequest(plan([t, t].map((input) => ({ root: { input } }))));
    expect((await collectResult(withInsertBetween(executor.execute(twice)))).summary.rows).toBe(2n);
    expect((await runWhole(executor, plan(t))).rows).toHaveLength(2);
    expect(await trino.sql("SELECT count(*) FROM system.runtime.transactions WHERE read_only")).toEqual([[0]]);
    const { headers } = relay.requests.findLast(({ method }) => method === "POST");
    expect(headers["x-trino-session"]).toContain("omit_datetime_type_precision=false");
  });

  test("a catalog or a schema that is not there stops the start", async () => {
    await expect(trino.executor("/memroy")).rejects.toThrow(/memroy.*Name a catalog and a schema that exist/);
    await expect(trino.executor("/memory/nothing")).rejects.toThrow(/has no schema "nothing"/);
  });
}
