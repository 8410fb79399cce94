// Slow and cancelled calls, concurrent writes, and a server that is down or refuses, under one executor.
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import connector from "../../connectors/mongodb/connector.js";
import { readArrow } from "../../lib/arrow/values.js";
import { createRequest } from "../../lib/client/index.js";
import { useMongo } from "../mongodb/server.js";
import { runWhole } from "../support/answers.js";
import { failureOf } from "../support/cuts.js";
import { cross, field, filter, gt, lit, plan, read } from "../support/plans.js";
import { healthProblemOf } from "../support/served.js";

const ROWS = 30_000;
const numbers = (table) => read(table, { n: "i64?" });
const LONG = plan(read("long", { n: "i64?", text: "string?" }));
const collections = () => ({
  long: Array.from({ length: ROWS }, (_, n) => ({ n, text: "x".repeat(300) })),
  one: [{ n: 1 }],
});
const eventsOf = (executor, sent, options) => executor.execute(createRequest(sent), options)[Symbol.asyncIterator]();

/** A call whose first rows have come. `rest` reads it to its end, and gives the rows of each fragment. */
async function begun(executor, sent) {
  const stream = eventsOf(executor, sent);
  const pieces = new Map();
  const step = async () => {
    const { done, value } = await stream.next();
    if (value?.case === "batch")
      pieces.set(value.value.fragment, [...(pieces.get(value.value.fragment) ?? []), value.value.arrowIpc]);
    return done;
  };
  while (pieces.size === 0) await step();
  const rest = async () => {
    while (!(await step()));
    return [...pieces.values()].map((ipc) => readArrow(ipc).rows);
  };
  return { rest, leave: () => stream.return() };
}

/** Two fragments, of which the first takes many batches. */
const TWO_READS = plan(cross(read("long", { n: "i64?", text: "string?" }), numbers("one")));

describe("a standalone server", () => {
  const server = useMongo({ flags: ["--setParameter", "enableTestCommands=1"] });
  let name;
  let executor;
  const db = () => server.client.db(name);
  beforeAll(async () => {
    const made = await server.database(collections(), { mongodbSample: 10 });
    [name, executor] = [made.db.databaseName, made.executor];
    await executor.tables();
  });

  const operations = (match) =>
    server.client
      .db("admin")
      .aggregate([{ $currentOp: { idleCursors: true } }, { $match: { ns: `${name}.long`, ...match } }])
      .toArray();
  const until = (match, count) => expect.poll(() => operations(match), { timeout: 20_000 }).toHaveLength(count);

  test("a caller that stops reading holds the server back, and one that leaves frees it", async () => {
    const call = await begun(executor, LONG);
    const [{ cursor }] = await operations({ type: "idleCursor" });
    expect(Number(cursor.nDocsReturned)).toBeLessThan(ROWS / 2);
    await call.leave();
    await until({}, 0);
  });

  // The first stalls while its schema is read, the second in its first batch, and the third in a later one.
  test.for([5, 100, 15_000])("a cancelled call stops a query that stalls after %d rows", async (rows) => {
    const stalls = { $function: { body: "function () { sleep(600000); }", args: ["$n"], lang: "js" } };
    const pipeline = [{ $set: { n: { $cond: [{ $eq: ["$n", rows] }, stalls, "$n"] } } }];
    await db().createCollection(`slow${rows}`, { viewOn: "long", pipeline });
    onTestFinished(() => db().collection(`slow${rows}`).drop());
    const stop = new AbortController();
    const reading = async () => {
      for await (const _ of executor.execute(createRequest(plan(numbers(`slow${rows}`))), { signal: stop.signal }));
    };
    const failure = failureOf(reading());
    const running = { ns: { $regex: `^${name}\\.(long|slow)` } };
    await until({ ...running, active: true, microsecs_running: { $gt: 500_000 } }, 1);
    stop.abort();
    expect((await failure).code).toBe("canceled");
    await until(running, 0);
  });

  test("a write to what a call reads fails the call, and any other does not", async () => {
    const spared = await begun(executor, LONG);
    await db()
      .collection("one")
      .updateOne({}, { $set: { n: 2 } });
    expect((await spared.rest())[0]).toHaveLength(ROWS);
    const torn = await begun(executor, TWO_READS);
    await db()
      .collection("one")
      .updateOne({}, { $set: { n: 1 } });
    expect(await failureOf(torn.rest())).toMatchObject({
      code: "unavailable",
      remedy: expect.stringContaining("replica set"),
    });
  });

  test("a call that has sent nothing starts over after a write", async () => {
    const admin = server.client.db("admin");
    const failPoint = (mode) => admin.command({ configureFailPoint: "waitAfterPinningCursorBeforeGetMoreBatch", mode });
    await db()
      .collection("few")
      .insertMany(Array.from({ length: 10_500 }, () => ({ n: 1 })));
    const { count } = await failPoint("alwaysOn");
    const reading = runWhole(executor, plan(read("few", { n: "i8" })));
    await admin.command({
      waitForFailPoint: "waitAfterPinningCursorBeforeGetMoreBatch",
      timesEntered: count + 1,
      maxTimeMS: 60_000,
    });
    await db()
      .collection("few")
      .updateMany({}, { $set: { n: 2 } });
    await failPoint("off");
    expect(new Set((await reading).rows.flat())).toEqual(new Set([2]));
  });

  test("an outage fails calls, and the next start serves again, also one that asks for a login", async () => {
    await db().command({ createUser: "ferry", pwd: "s3cret/p@ss", roles: ["read"] });
    const call = await begun(executor, LONG);
    expect(await healthProblemOf(executor)).toBeUndefined();
    await server.stop();
    const down = { code: "unavailable", problem: expect.stringContaining(`127.0.0.1:${server.port}`) };
    const as = (password) =>
      server.cluster.engine({ mongodb: `${server.url(name, `ferry:${password}@`)}?serverSelectionTimeoutMS=1500` });
    const late = await as("s3cret%2Fp%40ss");
    const rowsAt = async (service) => (await runWhole(service, plan(numbers("one")))).rows;
    expect(await Promise.all([call.rest(), rowsAt(executor), rowsAt(late)].map(failureOf))).toMatchObject([
      down,
      down,
      down,
    ]);
    expect(await healthProblemOf(late)).toEqual(down.problem);

    await server.start("--auth");
    await expect.poll(() => rowsAt(late), { timeout: 20_000 }).toEqual([[1n]]);
    expect(await healthProblemOf(late)).toBeUndefined();
    await expect
      .poll(async () => (await failureOf(rowsAt(executor))).problem, { timeout: 20_000 })
      .toContain("refused access");
    const refused = await failureOf(rowsAt(await as("wrong-one")));
    expect(refused.problem).toContain("refused the login");
    expect(refused.message).not.toContain("wrong-one");
  });

  test.for([
    ["mongodb://u:hidden@127.0.0.1:1", "names no database"],
    ["mongodb://u:hid/den@127.0.0.1:1/a", "malformed"],
    ["mongodb://u:hid@den@127.0.0.1:1/a", "malformed"],
    ["mongodb://u:hidden@127.0.0.1:1/a?nothing=1", "unsupported options"],
    ["postgres://u:hidden@127.0.0.1:1/a", "malformed"],
  ])("%s is refused without its password", async ([mongodb, problem]) => {
    const error = await failureOf(server.cluster.engine({ mongodb }));
    expect([error.code, error.problem]).toEqual(["invalid_argument", expect.stringContaining(problem)]);
    expect(error.message).not.toMatch(/hid|den/);
  });
});

describe("a replica set", () => {
  const server = useMongo({ replicaSet: true });

  test("all fragments of a call see one snapshot", async () => {
    const { db, executor, sql } = await server.database(collections(), { mongodbSample: 10 });
    await db.collection("long").createIndex({ n: 1 });
    const call = await begun(executor, TWO_READS);
    await db.collection("long").deleteOne({ n: ROWS - 1 });
    await db.collection("one").updateOne({}, { $set: { n: 2 } });
    const [long, one] = await call.rest();
    expect([long.length, one]).toEqual([ROWS, [[1n]]]);
    expect(await sql(`SELECT count(*) FROM long WHERE n >= ${ROWS - 2}`)).toEqual([[1n]]);
    await (await begun(executor, LONG)).leave();
    expect(await sql("SELECT n FROM one")).toEqual([[2n]]);
  });

  test("a collection that is dropped after a call has found it is not read as empty", async () => {
    const { db } = await server.database({ gone: [{ n: 1 }] });
    const source = await connector.open({ config: { mongodb: server.url(db.databaseName) } });
    onTestFinished(() => source.close());
    const [tables, session] = [await source.tables(), await source.session(new AbortController().signal)];
    expect(await session.hold(tables)).toBe(true);
    await db.collection("gone").drop();
    expect(await session.hold(tables)).toBe(false);
    await session.close();
  });

  test("is read without a primary if the URL allows it", async () => {
    const { db } = await server.database({ t: [{ n: 1 }, { n: 2 }] });
    await server.client.db("admin").command({ replSetStepDown: 600, force: true });
    const mongodb = `${server.url(db.databaseName)}?replicaSet=one&readPreference=secondaryPreferred`;
    const second = plan(filter(numbers("t"), gt(field(0), lit(1n))));
    expect((await runWhole(await server.cluster.engine({ mongodb }), second)).rows).toEqual([[2n]]);
  });
});
