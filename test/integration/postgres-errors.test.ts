// What a call is told when PostgreSQL fails it.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { createRequest } from "../../lib/client/index.js";
import { PASSWORD, usePostgres } from "../postgres/server.js";
import { runWhole } from "../support/answers.js";
import { failureOf } from "../support/cuts.js";
import { plan, read } from "../support/plans.js";

const server = usePostgres();
let executor;

beforeAll(async () => {
  await server.sql(`
    CREATE TABLE one AS SELECT 1 AS n;
    CREATE UNLOGGED TABLE scratch AS SELECT 1 AS n; CREATE VIEW over_scratch AS SELECT n FROM scratch;
    CREATE TABLE wanted (state text); INSERT INTO wanted VALUES ('');
    CREATE FUNCTION fail() RETURNS int LANGUAGE plpgsql AS
      $$ BEGIN RAISE 'as asked' USING ERRCODE = (SELECT state FROM wanted); END $$;
    CREATE VIEW failing AS SELECT fail() AS n;
    CREATE FUNCTION lost() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT n FROM gone); END $$;
    CREATE VIEW calls_lost AS SELECT lost() AS n;
    CREATE VIEW per_tenant AS SELECT current_setting('app.tenant')::int AS n;
    CREATE DOMAIN negative AS int CHECK (VALUE < 0); CREATE VIEW checked AS SELECT n::negative::int AS n FROM one;
    CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS n WITH NO DATA;
    CREATE ROLE hurried LOGIN PASSWORD '${PASSWORD}'; GRANT SELECT ON one TO hurried`);
  executor = await server.executor();
});

const reading = (table) => read(table, { n: "i32?" });
const errorOf = (table, service = executor) => failureOf(runWhole(service, plan(reading(table))));

test.for([
  ["calls_lost", /failed in a view, a policy or a function: relation "gone"/],
  ["per_tenant", /failed in a view, a policy or a function: .*"app\.tenant"/],
  ["checked", /breaks a constraint/],
  ["unfilled", /not ready to be read/],
])("reading %s names the definition at fault", async ([table, problem]) => {
  expect(await errorOf(table)).toMatchObject({ code: "failed_precondition", problem: expect.stringMatching(problem) });
});

async function raised(state) {
  await server.sql(`UPDATE wanted SET state = '${state}'`);
  return errorOf("failing");
}

// These need a later release, a second server or a broken disk, so a function raises them.
test.for([
  ["25P04", "resource_exhausted", /took too long.*transaction_timeout/],
  ["08001", "failed_precondition", /server of a foreign table/],
  ["40001", "unavailable", /hot_standby_feedback/],
  ["53100", "resource_exhausted", /full disk/],
  ["58P01", "failed_precondition", /its own files/],
  ["XX002", "failed_precondition", /REINDEX/],
])("the state %s is told by its cause", async ([state, code, message]) => {
  expect(await raised(state)).toMatchObject({ code, message: expect.stringMatching(message) });
});

test("no class of states that the database's own code can raise is blamed on Ferry", async () => {
  const classes =
    "03 08 09 0A 0B 0F 0L 0P 0Z 10 20 21 22 23 24 25 26 27 28 2B 2D 2F 34 38 39 3B 3D 3F 40 42 44 53 54 55 57 58 72 F0 HV P0 XX ZZ";
  for (const name of classes.split(" ")) {
    const { code, problem } = await raised(`${name}000`);
    expect([name, code === "internal", problem]).toEqual([name, false, expect.stringContaining("as asked")]);
  }
});

test("a timeout that ends the connection between two fragments is still named", async () => {
  await server.sql("ALTER ROLE hurried SET idle_in_transaction_session_timeout = '2s'");
  const hurried = await server.executor({ user: "hurried" });
  const twice = JSON.parse(plan(reading("one")));
  twice.relations.push(twice.relations[0]);
  const events = hurried.execute(createRequest(twice))[Symbol.asyncIterator]();
  onTestFinished(() => events.return());
  await events.next();
  await events.next();
  await expect.poll(() => server.log(), { timeout: 20_000 }).toContain("idle-in-transaction timeout");
  const drain = async () => {
    while (!(await events.next()).done);
  };
  expect((await failureOf(drain())).remedy).toContain("idle_in_transaction_session_timeout");
});

test("on a standby an unlogged table is listed with why it cannot be read, and the others are served", async () => {
  await server.becomeStandby();
  const told = {
    code: "failed_precondition",
    problem: expect.stringContaining("is a standby, which has no rows of an unlogged"),
  };
  expect(await errorOf("scratch")).toMatchObject(told);
  expect(await errorOf("over_scratch")).toMatchObject(told);
  expect((await executor.tables()).find(({ name }) => name[0] === "scratch").problem).toEqual(told.problem);
  expect((await runWhole(executor, plan(reading("one")))).rows).toEqual([[1]]);
});
