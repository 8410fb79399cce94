// Real executors behind servers that fail, stall or misreport at chosen moments.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { collectResult, createRequest, FerryError, runPlan } from "../../lib/client/index.js";
import { Cluster, testCluster, without } from "../negotiator/cluster.js";
import { products, REVENUE, refunds, revenue, sales, TABLES } from "../negotiator/shop.js";
import { batch, collect, MIB_BATCH, SCHEMA, settled } from "../server/fakes.js";
import { runWhole } from "../support/answers.js";
import { plan, read, set } from "../support/plans.js";

const shared = new Cluster();
const engines = {};

beforeAll(async () => {
  const { products, ...others } = TABLES;
  const [shop, catalog] = [shared.data(others), shared.data({ products })];
  engines.shop = await shared.engine({ sourceId: "shop", data: shop });
  engines.olderShop = await shared.engine({ sourceId: "shop", data: shop, profile: "parquet-reader" });
  engines.catalog = await shared.engine({ sourceId: "catalog", data: catalog });
  const profile = without("JOIN", "CROSS", "FILTER");
  engines.bareCatalog = await shared.engine({ sourceId: "catalog", data: catalog, profile });
  engines.spare = await shared.engine({ sourceId: "spare" });
});

afterAll(() => shared.close());

/** Serves each of `services`, and puts a negotiator in front. */
async function setUp(...services) {
  const cluster = testCluster();
  const servers = await Promise.all(services.map((service) => cluster.serve(service)));
  return { cluster, servers, negotiator: await cluster.negotiator(servers) };
}

/** `service`, whose calls give their first `count` events and then whatever `rest` does. */
const after = (count, service, rest) => ({
  ...service,
  async *execute(request, options) {
    const events = (await collect(service.execute(request, options))).slice(0, count);
    yield* events;
    yield* await rest(options, events);
  },
});

const breaks = () =>
  Promise.reject(new FerryError({ code: "unavailable", problem: "the disk is gone", remedy: "wait" }));
const hangs = () => new Promise(() => {});
const answerOf = async (negotiator) => (await runWhole(negotiator, plan(revenue()))).rows;
const callsOf = (servers) => servers.map(({ calls }) => calls.length);

describe("replicas", () => {
  test("share the calls, and an executor with another source id gets none", async () => {
    const { negotiator, servers } = await setUp(engines.shop, engines.shop, engines.shop, engines.spare);
    for (let i = 0; i < 6; i++) await runWhole(negotiator, plan(refunds()));
    expect(callsOf(servers)).toEqual([2, 2, 2, 0]);
  });

  test("that are busy are passed over", async () => {
    const { negotiator, servers } = await setUp(after(0, engines.shop, hangs), engines.shop);
    const stop = new AbortController();
    const run = () => runPlan(negotiator, plan(refunds()), { signal: stop.signal }).catch(() => {});
    await Promise.race([run(), run()]);
    for (let i = 0; i < 3; i++) await run();
    expect(callsOf(servers)).toEqual([1, 4]);
    stop.abort();
  });

  test.each([0, 1, 2, 3])("hide one that went down before the call: number %i", async (victim) => {
    const { negotiator, servers } = await setUp(engines.shop, engines.shop, engines.catalog, engines.catalog);
    await servers[victim].close();
    expect([await answerOf(negotiator), await answerOf(negotiator)]).toEqual([REVENUE, REVENUE]);
    const { consumers } = await negotiator.listConsumers();
    expect(consumers.flatMap(({ replicas }) => replicas).filter(({ healthy }) => !healthy)).toMatchObject([
      { url: servers[victim].url },
    ]);
  });

  const schemaThen = (rest) => after(1, engines.shop, async (_, [{ value }]) => rest(value.fragments[0].name));

  test("take over a fragment that has sent only its schema", async () => {
    const failing = schemaThen(async function* (name) {
      yield batch(name, SCHEMA);
      await breaks();
    });
    const { negotiator, servers } = await setUp(failing, engines.shop);
    for (let i = 0; i < 2; i++) expect((await runWhole(negotiator, plan(sales()))).rows).toHaveLength(600);
    expect(callsOf(servers)).toEqual([1, 2]);
  });

  test("do not repeat a fragment whose rows have reached the caller", async () => {
    const failing = schemaThen(async function* (name) {
      yield* [batch(name, SCHEMA), batch(name, MIB_BATCH)];
      await new Promise((resolve) => setTimeout(resolve, 100));
      await breaks();
    });
    const { negotiator, servers } = await setUp(failing, failing);
    await expect(runPlan(negotiator, plan(sales()))).rejects.toMatchObject({
      code: "unavailable",
      problem: 'source "shop" is unavailable: the disk is gone',
    });
    expect(callsOf(servers).sort()).toEqual([0, 1]);
  });

  test("that disagree on a schema fail the plans that read it, naming both", async () => {
    const cluster = testCluster();
    const data = cluster.data({ sales: ["id,product,amount", "1,tea,2"], refunds: TABLES.refunds });
    const { negotiator, servers } = await setUp(engines.shop, await cluster.engine({ sourceId: "shop", data }));
    const error = await runPlan(negotiator, plan(sales())).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "failed_precondition", path: "relations[0].root.input.read" });
    expect(error.problem).toContain(`${servers[0].url} has column "product" as i64`);
    expect(error.problem).toContain(`${servers[1].url} has column "product" as string`);
    expect((await runWhole(negotiator, plan(refunds()))).rows).toHaveLength(2);
  });

  test("that differ in what they run are sent what both do", async () => {
    const { negotiator, cluster } = await setUp(engines.shop, engines.olderShop, engines.catalog);
    expect([await answerOf(negotiator), await answerOf(negotiator), cluster.warnings]).toEqual([REVENUE, REVENUE, []]);
  });
});

describe("a source with no replica", () => {
  test("that breaks while it feeds a join gives an error, and the joining executor is not blamed", async () => {
    const { negotiator, servers } = await setUp(engines.shop, after(3, engines.catalog, breaks));
    await expect(answerOf(negotiator)).rejects.toMatchObject({
      code: "unavailable",
      problem: expect.stringContaining('"catalog"'),
    });
    expect((await negotiator.listConsumers()).consumers[1].replicas).toMatchObject([
      { url: servers[0].url, healthy: true },
    ]);
  });

  test("that is down is unavailable, not unknown, and is used again as soon as it is back", async () => {
    const { negotiator, servers, cluster } = await setUp(engines.shop, engines.catalog);
    await servers[1].close();
    for (let i = 0; i < 2; i++) {
      await expect(runPlan(negotiator, plan(revenue()))).rejects.toMatchObject({
        code: "unavailable",
        problem: expect.stringMatching(/^source "catalog" is unavailable: cannot reach/),
      });
    }
    await cluster.serve(engines.catalog, { port: servers[1].port });
    expect(await answerOf(negotiator)).toEqual(REVENUE);
  });

  test("that only finishes is replaced by another that can", async () => {
    const narrow = await shared.engine({
      sourceId: "catalog",
      data: shared.data({ products: TABLES.products }),
      profile: "parquet-reader",
    });
    const { negotiator, servers } = await setUp(
      engines.olderShop,
      narrow,
      engines.spare,
      await shared.engine({ sourceId: "third" }),
    );
    await servers[2].close();
    expect([await answerOf(negotiator), servers[3].calls.length]).toEqual([REVENUE, 1]);
    await servers[3].close();
    await expect(answerOf(negotiator)).rejects.toMatchObject({
      code: "unavailable",
      problem: expect.stringContaining('source "third"'),
    });
  });

  test("is not mistaken for another that has taken over its ports", async () => {
    const { negotiator, servers, cluster } = await setUp(engines.catalog);
    const stranger = await cluster.engine({
      sourceId: "other",
      data: cluster.data({ products: ["id,name", "9,wrong"], "catalog.products": ["id,name", "9,wrong"] }),
    });
    await servers[0].close();
    await cluster.serve(stranger, { port: servers[0].port, flightPort: servers[0].flightPort });
    const { consumers } = await runPlan(negotiator, plan(products())).then(() => negotiator.listConsumers());
    expect(consumers.map(({ capabilities }) => capabilities.sourceId)).toEqual(["other"]);
  });
});

describe("an executor that runs less than it advertised", () => {
  test("is asked again, and the plan is made again", async () => {
    let current = engines.shop;
    const rolledBack = {
      getCapabilities: () => current.getCapabilities(),
      execute: (...call) => current.execute(...call),
    };
    const { negotiator, servers, cluster } = await setUp(rolledBack, engines.catalog);
    current = engines.olderShop;
    expect([await answerOf(negotiator), servers[0].calls.length]).toEqual([REVENUE, 2]);
    expect([await answerOf(negotiator), servers[0].calls.length, cluster.warnings]).toEqual([REVENUE, 3, []]);
  });

  test("and goes on advertising it only reads its tables", async () => {
    const boasting = { ...engines.olderShop, getCapabilities: engines.shop.getCapabilities };
    const { negotiator, cluster } = await setUp(boasting, engines.catalog);
    expect(await answerOf(negotiator)).toEqual(REVENUE);
    expect(cluster.warnings).toMatchObject([{ source: "shop", msg: "a source runs less than it advertises" }]);
  });
});

test("a table that is newer than the cache is found", async () => {
  const cluster = testCluster();
  const data = cluster.data({ products: TABLES.products });
  const negotiator = await cluster.negotiator([await cluster.executor({ data })]);
  writeFileSync(join(data[0], "stock.csv"), "n\n7\n");
  const rows = () => runWhole(negotiator, plan(read("stock", { n: "i64?" }))).then((result) => result.rows);
  await vi.waitFor(async () => expect(await rows()).toEqual([[7n]]), { timeout: 10_000, interval: 200 });
});

describe("every executor of a plan", () => {
  /** Both holders hang, so their calls can only be open at once. The joiner begins with its first input. */
  async function stuck(options) {
    const { negotiator, servers } = await setUp(after(0, engines.shop, hangs), after(3, engines.catalog, hangs));
    const outcome = runPlan(negotiator, plan(revenue()), options).catch((error) => error);
    await vi.waitFor(() => expect(callsOf(servers)).toEqual([1, 1]), { timeout: 10_000 });
    return { outcome, calls: servers.map(({ calls }) => calls[0]) };
  }
  const stopped = (calls) =>
    vi.waitFor(() => expect(calls.map(({ signal }) => signal.aborted)).toEqual(calls.map(() => true)));

  test("is reached by a cancellation", async () => {
    const stop = new AbortController();
    const { outcome, calls } = await stuck({ signal: stop.signal });
    stop.abort();
    expect((await outcome).code).toBe("canceled");
    await stopped(calls);
  });

  test("is told the deadline", async () => {
    const deadline = Date.now() + 1500;
    const { outcome, calls } = await stuck({ deadline });
    for (const call of calls) expect(Math.abs(call.deadline - deadline)).toBeLessThan(1000);
    expect((await outcome).code).toBe("deadline_exceeded");
    await stopped(calls);
  });

  test("runs its fragment at the same time as the others", async () => {
    let [waiting, open] = [2];
    const allBegun = new Promise((resolve) => {
      open = resolve;
    });
    const meeting = (service) => ({
      ...service,
      async *execute(...call) {
        if (--waiting === 0) open();
        await allBegun;
        yield* service.execute(...call);
      },
    });
    const narrow = await shared.engine({
      sourceId: "catalog",
      data: shared.data({ products: TABLES.products }),
      profile: "parquet-reader",
    });
    const { negotiator } = await setUp(meeting(engines.olderShop), meeting(narrow), engines.spare);
    expect(await answerOf(negotiator)).toEqual(REVENUE);
  });

  test("gets at most 8 of a wide union's fragments at a time", async () => {
    let [running, most] = [0, 0];
    const counting = {
      ...engines.olderShop,
      async *execute(...call) {
        most = Math.max(most, ++running);
        const events = await collect(engines.olderShop.execute(...call));
        running--;
        yield* events;
      },
    };
    const union = plan(set("UNION_ALL", ...Array.from({ length: 24 }, refunds)));
    const { negotiator } = await setUp(counting, engines.spare);
    expect((await runWhole(negotiator, union)).rows).toHaveLength(48);
    expect((await runPlan((await setUp(counting)).negotiator, union)).summary.rows).toBe(48n);
    expect(most).toBeLessThanOrEqual(8);
  });

  test("is slowed by a caller that does not read, through every hop, and stops when it leaves", async () => {
    let sent = 0;
    // A source that could join or filter would be given another part, once it outgrew its estimate.
    const endless = after(1, engines.bareCatalog, function* (_, [{ value }]) {
      yield batch(value.fragments[0].name, SCHEMA);
      for (; ; sent++) yield batch(value.fragments[0].name, MIB_BATCH);
    });
    const relay = {
      ...engines.shop,
      async *execute(_, { inputs }) {
        yield { case: "header", value: (await engines.shop.explain(createRequest(plan(refunds())))).header };
        for await (const { arrowIpc } of inputs) yield batch("fragment_0", arrowIpc);
      },
    };
    const { negotiator, servers } = await setUp(relay, endless);
    const events = negotiator.execute(createRequest(plan(revenue())));
    await events.next();
    const held = await settled(() => sent);
    expect(held).toBeLessThan(100);
    for (let i = 0; i < 2 * held + 20; i++) await events.next();
    expect(sent).toBeGreaterThan(held);
    await events.return();
    await stopped(servers.map(({ calls }) => calls[0]));
  });
});

test("an empty plan is refused as an executor refuses it", async () => {
  const { negotiator } = await setUp(engines.spare);
  const request = { ...createRequest("{}"), plan: undefined };
  await expect(collectResult(negotiator.execute(request))).rejects.toMatchObject({
    code: "invalid_argument",
    problem: "the plan is empty",
  });
});
