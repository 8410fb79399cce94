// An executor in front of a Flight SQL server. That server is another Ferry, behind a proxy that misbehaves on demand.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { parseDialect } from "../../lib/capabilities/index.js";
import { connect, createRequest, runPlan } from "../../lib/client/index.js";
import { rowsToArrow } from "../../lib/connector/index.js";
import { LocationSchema } from "../../lib/gen/arrow/flight/protocol/flight_pb.js";
import { RelSchema } from "../../lib/gen/substrait/algebra_pb.js";
import { parseType } from "../../lib/plan/type-text.js";
import { DROPPING, kindsIn, refusal, startProxy } from "../consumers/proxy.js";
import { Cluster } from "../negotiator/cluster.js";
import { makeCertificate } from "../server/certificate.js";
import { runSplit, runWhole } from "../support/answers.js";
import * as p from "../support/plans.js";
import { startExecutor, tempFolder } from "../support/processes.js";
import { healthProblemOf } from "../support/served.js";

const cluster = new Cluster();
const COLUMNS = { id: "i64?", name: "string?", price: "decimal?<9,2>" };
const ROWS = [
  [3n, "crème", 250n],
  [1n, "tea", 100n],
  [4n, null, 999n],
  [2n, "bread", null],
];
let upstream;
let finisher;

beforeAll(async () => {
  const folder = cluster.folder();
  const fields = Object.entries(COLUMNS).map(([name, type]) => ({ name, type: parseType(type) }));
  writeFileSync(join(folder, "goods.arrow"), rowsToArrow(fields, ROWS));
  const server = await cluster.executor({ data: [folder], sourceId: "shop" });
  upstream = `grpc://127.0.0.1:${server.flightPort}`;
  finisher = await cluster.engine({});
});
afterAll(() => cluster.close());
afterEach(() => vi.unstubAllEnvs());

const profileText = (read = "READ") => `
supported_relations: [${read}, FILTER, PROJECT, SORT, FETCH, AGGREGATE]
supported_types: [BOOL, I32, I64, STRING, VARCHAR]
dependencies: { c: "extension:io.substrait:functions_comparison", a: "extension:io.substrait:functions_aggregate_generic" }
supported_scalar_functions:
  - { source: c, name: gt, supported_impls: [any_any] }
  - { source: c, name: is_null, supported_impls: [any] }
supported_aggregate_functions: [{ source: a, name: count, supported_impls: [any] }]`;
const profile = parseDialect(profileText());

async function inFront(hooks, options = { profile }) {
  const proxy = await startProxy(upstream, hooks);
  return { proxy, executor: await cluster.engine({ flightSql: proxy.url, ...options }) };
}

const goods = p.read("goods", COLUMNS);
const ids = p.read("goods", { id: "i64?" });
const above = (input, id) => p.filter(input, p.gt(p.field(0), p.lit(id)));
const sortedIds = p.plan(p.sort(above(ids, 1n), p.sortKey(p.field(0))), { names: ["id"] });
const counting = p.plan(p.aggregate(above(goods, 1n), [], [p.measure("count:any", [p.field(1)])]), { names: ["n"] });

/** The rows, with whatever is handed back finished elsewhere, and the reasons for that. */
async function finished(first, plan) {
  let reasons;
  const onFirstHeader = (header) => {
    reasons = header.reasons;
  };
  return { rows: (await runSplit(first, finisher, plan, { onFirstHeader })).rows, reasons };
}

describe("what is sent", () => {
  test("without a profile, only a read of the table as it is listed", async () => {
    const { proxy, executor } = await inFront({}, {});
    expect((await finished(executor, sortedIds)).rows).toEqual([[2n], [3n], [4n]]);
    expect(proxy.plans.map(kindsIn)).toEqual([["read"]]);
    const [{ version, relations }] = proxy.plans;
    const { baseSchema, projection, filter, readType } = relations[0].relType.value.input.relType.value;
    expect([baseSchema.names, projection, filter]).toEqual([Object.keys(COLUMNS), undefined, undefined]);
    expect(readType.value.names).toEqual(["shop", "goods"]);
    expect(version.minorNumber).toBe(107);
  });

  test("what the profile lists, in its release, and no other type or function", async () => {
    const own = parseDialect(profileText("{ relation: READ, metadata: { ferry: { wire: [substrait-0.53] } } }"));
    const { proxy, executor } = await inFront({}, { profile: own });
    expect((await runWhole(executor, counting)).rows).toEqual([[2n]]);
    expect(kindsIn(proxy.plans[0])).toContain("aggregate");
    expect(proxy.plans[0].version.minorNumber).toBe(53);
    const dear = p.filter(goods, p.gt(p.field(2), p.lit("5.00", "decimal<9,2>")));
    const { rows, reasons } = await finished(executor, p.plan(dear, { names: Object.keys(COLUMNS) }));
    expect(rows).toEqual([[4n, null, "9.99"]]);
    expect(reasons[0].message).toContain("with DECIMAL");
    expect(kindsIn(proxy.plans[1])).not.toContain("filter");
  });

  test("nothing deeper than the profile's depth", async () => {
    const wire = '{ relation: READ, metadata: { ferry: { wire: [substrait-0.53], max_depth: ["20"] } } }';
    const { proxy, executor } = await inFront({}, { profile: parseDialect(profileText(wire)) });
    const deep = Array.from({ length: 12 }).reduce((input) => p.fetchRows(input, 9), ids);
    const { rows, reasons } = await finished(executor, p.plan(deep, { names: ["id"] }));
    expect(rows).toHaveLength(4);
    expect(reasons[0].message).toContain("at most 20");
    expect(proxy.plans.flatMap(kindsIn)).not.toContain("fetch");
  });

  test("a declared type is converted to without loss, or the call fails", async () => {
    const { executor } = await inFront();
    const run = (columns, around = (rel) => rel) =>
      finished(executor, p.plan(around(p.read("goods", columns)), { names: Object.keys(columns) }));
    expect((await run({ price: "fp64?", ID: "i8", name: "varchar?<5>" })).rows[0]).toEqual([2.5, 3, "crème"]);
    await expect(run({ name: "varchar?<4>" })).rejects.toThrow(/"name".*does not convert to varchar<4>/);
    await expect(run({ price: "i32?" })).rejects.toThrow(/"price".*does not convert to i32/);
    // Ferry never sees the column of a count, so it must ask for the NULL.
    const count = (rel) => p.aggregate(rel, [], [p.measure("count:any", [p.field(0)])]);
    await expect(run({ name: "string" }, count)).rejects.toThrow(/"name".*NULL, and is declared required/);
    expect(await run({ id: "i64" }, count)).toEqual({ rows: [[4n]], reasons: [] });
  });
});

describe("a refused fragment", () => {
  const refusing = (...kinds) => ({
    plan(plan) {
      if (kindsIn(plan).some((kind) => kinds.includes(kind))) throw refusal(`no ${kinds[0]} today`);
    },
  });

  test.for([
    [["aggregate"], ["read", "filter"]],
    [["aggregate", "filter"], ["read"]],
  ])("with %j is replaced by %j, and the reason says so", async ([kinds, taken]) => {
    const { proxy, executor } = await inFront(refusing(...kinds));
    const { rows, reasons } = await finished(executor, counting);
    expect(rows).toEqual([[2n]]);
    expect(kindsIn(proxy.plans.at(-1))).toEqual(taken);
    expect(reasons[0]).toMatchObject({
      code: "refused_by_source",
      message: expect.stringContaining("no aggregate today"),
    });
  });

  test("is planned around by a negotiator", async () => {
    const { executor } = await inFront(refusing("aggregate"));
    const served = await cluster.serve(executor);
    const { rows, reasons } = await finished(await cluster.negotiator([served]), counting);
    expect(rows).toEqual([[2n]]);
    expect(reasons.at(-1)).toMatchObject({
      code: "refused_by_source",
      message: expect.stringContaining("no aggregate today"),
    });
    const both = await cluster.negotiator([served, await cluster.executor({})]);
    expect((await runWhole(both, counting)).rows).toEqual([[2n]]);
  });

  test("is noticed too where the server fails only as its rows are fetched", async () => {
    let fails = false;
    const { executor } = await inFront({
      plan(plan) {
        fails = kindsIn(plan).includes("aggregate");
      },
      data(bytes) {
        if (fails && bytes.length > 0) throw refusal("late", grpc.status.INTERNAL);
      },
      call(method) {
        if (method === "GetFlightInfo") fails = false;
      },
    });
    expect(await finished(executor, counting)).toMatchObject({
      rows: [[2n]],
      reasons: [{ code: "refused_by_source" }],
    });
  });

  test("and an answer with other columns than were asked for count alike", async () => {
    const { executor } = await inFront({
      plan(plan) {
        const root = plan.relations[0].relType.value;
        if (!kindsIn(plan).includes("project")) return;
        DROPPING.emits(plan);
        root.names = ["a", "b", "c", "d"];
      },
    });
    const { rows, reasons } = await finished(executor, sortedIds);
    expect(rows).toEqual([[2n], [3n], [4n]]);
    expect(reasons[0].message).toContain("it has 4 columns, and not 1");
  });

  test("fails the call if it is a plain read", async () => {
    const { executor } = await inFront(refusing("read"));
    await expect(finished(executor, counting)).rejects.toMatchObject({
      code: "failed_precondition",
      problem: expect.stringMatching(/no read today/),
    });
  });
});

describe("endpoints", () => {
  /** Each row has an endpoint of its own. Unless `ordered`, the last comes first. */
  const scattering = (ordered) => ({
    async plan(plan, ask) {
      const root = plan.relations[0].relType.value;
      const { input } = root;
      const infos = [];
      for (const offset of [0n, 1n, 2n, 3n]) {
        const number = (value) => ({ rexType: { case: "literal", value: { literalType: { case: "i64", value } } } });
        const bounds = {
          offsetMode: { case: "offsetExpr", value: number(offset) },
          countMode: { case: "countExpr", value: number(1n) },
        };
        root.input = create(RelSchema, { relType: { case: "fetch", value: { input, ...bounds } } });
        infos.push(await ask(plan));
      }
      const endpoint = infos.flatMap((info) => info.endpoint);
      return { ...infos[0], ordered, endpoint: ordered ? endpoint : endpoint.reverse() };
    },
  });

  test.for([true, false])(
    "are all read, and give a sort's order whether or not they promise one (%s)",
    async (ordered) => {
      const { executor } = await inFront(scattering(ordered));
      const { rows, reasons } = await finished(executor, sortedIds);
      expect(rows).toEqual([[2n], [3n], [4n]]);
      expect(reasons.map(({ code }) => code)).toEqual(ordered ? [] : ["refused_by_source"]);
    },
  );

  const pointingAt = (uri) => ({
    async plan(plan, ask) {
      const info = await ask(plan);
      for (const endpoint of info.endpoint) endpoint.location = [create(LocationSchema, { uri: uri() })];
      return info;
    },
  });

  test("are fetched from another server only if the executor was told of it", async () => {
    const other = await startProxy(upstream);
    const { proxy, executor } = await inFront(pointingAt(() => other.url.replace("grpc", "grpc+tcp")));
    await expect(runPlan(executor, counting)).rejects.toMatchObject({
      problem: expect.stringMatching(/not a place/),
      remedy: expect.stringMatching(/--flight-sql-location/),
    });
    expect(other.calls).toEqual([]);
    const told = await cluster.engine({ flightSql: proxy.url, flightSqlLocation: [other.url], profile });
    expect((await runWhole(told, counting)).rows).toEqual([[2n]]);
    expect(other.calls.map(({ method }) => method)).toEqual(["DoGet"]);
  });

  test.for(["arrow-flight-reuse-connection://?", "grpc://0.0.0.0:PORT", "grpc://localhost:PORT"])(
    "at %s are the server's own",
    async (uri) => {
      const { proxy, executor } = await inFront(pointingAt(() => uri.replace("PORT", proxy.port)));
      expect((await runWhole(executor, counting)).rows).toEqual([[2n]]);
    },
  );
});

describe("a call", () => {
  const header = (call, name) => call.metadata.get(name)[0];
  const demanding = (isKnown) => (_, call) => {
    if (!isKnown(header(call, "authorization")))
      throw refusal(`who is ${header(call, "authorization")}`, grpc.status.UNAUTHENTICATED);
  };

  test("carries the token, over TLS with a client certificate", async () => {
    const { cert, key } = makeCertificate();
    const folder = tempFolder({ "cert.pem": cert, "key.pem": key });
    const credentials = grpc.ServerCredentials.createSsl(cert, [{ cert_chain: cert, private_key: key }], true);
    const proxy = await startProxy(upstream, { call: demanding((given) => given === "Bearer s3cret") }, credentials);
    const [flightSqlCa, flightSqlKey] = [join(folder, "cert.pem"), join(folder, "key.pem")];
    const settings = {
      flightSql: `grpc+tls://127.0.0.1:${proxy.port}`,
      flightSqlCa,
      flightSqlCert: flightSqlCa,
      flightSqlKey,
      profile,
    };
    vi.stubEnv("FERRY_FLIGHT_SQL_TOKEN", "wr0ng");
    const error = await cluster.engine(settings).catch((thrown) => thrown);
    expect(error.message).toMatch(/refused the login/);
    expect(error.message).not.toContain("wr0ng");
    vi.stubEnv("FERRY_FLIGHT_SQL_TOKEN", "s3cret");
    expect((await runWhole(await cluster.engine(settings), counting)).rows).toEqual([[2n]]);
    await expect(cluster.engine({ flightSql: settings.flightSql })).rejects.toMatchObject({ code: "unavailable" });
  });

  test("trades a password for a session, and again when that has expired", async () => {
    let session = 1;
    const proxy = await startProxy(upstream, {
      call(method, call) {
        if (method !== "Handshake") return demanding((given) => given === `Bearer session-${session}`)(method, call);
        demanding((given) => given === `Basic ${btoa("ann:p@ss")}`)(method, call);
        const metadata = new grpc.Metadata();
        metadata.set("authorization", `Bearer session-${session}`);
        call.sendMetadata(metadata);
      },
    });
    const executor = await cluster.engine({ flightSql: proxy.url.replace("//", "//ann:p%40ss@"), profile });
    session++;
    expect((await runWhole(executor, counting)).rows).toEqual([[2n]]);
    expect(proxy.calls.filter(({ method }) => method === "Handshake")).toHaveLength(2);
  });

  test("passes on its deadline, and its cancellation", async () => {
    const arrived = [];
    let isPlan = false;
    const { executor } = await inFront({
      plan() {
        isPlan = true;
      },
      call: (method, call) => (isPlan && method === "DoGet" ? new Promise(() => arrived.push(call)) : undefined),
    });
    const [stop, deadline] = [new AbortController(), Date.now() + 600_000];
    const running = executor
      .execute(createRequest(counting), { signal: stop.signal, deadline })
      [Symbol.asyncIterator]()
      .next();
    await vi.waitFor(() => expect(arrived).toHaveLength(1), 60_000);
    expect(Math.abs(arrived[0].getDeadline() - deadline)).toBeLessThan(60_000);
    stop.abort();
    await expect(running).rejects.toMatchObject({ code: "canceled" });
    await vi.waitFor(() => expect(arrived[0].cancelled).toBe(true), 60_000);
  });

  test("is checked for its health", async () => {
    const { proxy, executor } = await inFront();
    expect(await healthProblemOf(executor)).toBeUndefined();
    proxy.stop();
    expect(await healthProblemOf(executor)).toMatch(/Flight SQL server .* does not answer/);
  });

  test("to the command carries its trace on, and says so when the server is gone", async () => {
    const proxy = await startProxy(upstream);
    const executor = await startExecutor([
      "--flight-sql",
      proxy.url,
      "--profile",
      "parquet-reader",
      "--health-interval",
      "1h",
    ]);
    const client = connect(executor.url);
    try {
      let spans;
      for await (const { value } of client.execute({ ...createRequest(sortedIds), returnSpans: true }))
        ({ spans } = value);
      const [{ traceId }] = spans;
      expect(kindsIn(proxy.plans[0])).toContain("filter");
      expect(proxy.calls.slice(-2).map(({ call }) => header(call, "traceparent")?.split("-")[1])).toEqual([
        traceId,
        traceId,
      ]);
      proxy.stop();
      await expect(cluster.engine({ flightSql: proxy.url })).rejects.toMatchObject({
        code: "unavailable",
        problem: expect.stringMatching(/Flight SQL server/),
      });
    } finally {
      client.close();
      await executor.stop();
    }
  });
});

test.for([
  [{ flightSql: "postgres://ann:s3cret@127.0.0.1/shop" }, /--flight-sql is not the URL/],
  [{ flightSql: "grpc://127.0.0.1:1", flightSqlCa: "missing.pem" }, /"missing.pem" cannot be read/],
  [{ flightSql: "grpc://127.0.0.1:1", writable: true }, /only reads/],
])("the settings %j are refused", async ([settings, message]) => {
  const error = await cluster.engine(settings).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("s3cret");
});
