import { expect, onTestFinished, test } from "vitest";
import { readArrow } from "../../lib/arrow/values.js";
import { runPlan } from "../../lib/client/index.js";
import { createExecutor } from "../../services/executor/index.js";
import { tempFolder } from "../support/processes.js";
import { serve } from "./fakes.js";

const TABLES = { "pets.csv": "name,legs\nit's,4\nhen,2\n", "secrets.csv": "word\nswordfish\n" };

async function served() {
  const folder = tempFolder(TABLES);
  const executor = await createExecutor({ data: [folder], writable: true });
  onTestFinished(() => executor.close());
  const auth = ({ token }) =>
    token === "t" ? { name: "vet", grants: [{ read: ["pets", "made"], write: ["*"] }] } : undefined;
  const { url } = await serve(executor, { auth });
  const planSql = async (request, token = "t") => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/ferry.v1.SqlService/PlanSql`, {
      method: "POST",
      headers,
      body: JSON.stringify(request),
    });
    return response.json();
  };
  return { executor, planSql };
}

test("PlanSql gives a plan that runs, with its parameters as values", async () => {
  const { executor, planSql } = await served();
  const { plan } = await planSql({ sql: "SELECT legs FROM pets WHERE name = $1", parameters: ["it's"] });
  const { fragments } = await runPlan(executor, Buffer.from(plan.binary, "base64"));
  expect(readArrow(fragments[0].arrowIpc).rows).toEqual([[4n]]);
});

test("it runs nothing", async () => {
  const { executor, planSql } = await served();
  const names = async () => (await executor.getCapabilities()).tables.map(({ name }) => name.join("."));
  const { plan } = await planSql({ sql: "CREATE TABLE made AS SELECT legs FROM pets" });
  expect(await names()).not.toContain("made");
  await runPlan(executor, Buffer.from(plan.binary, "base64"));
  expect(await names()).toContain("made");
});

test("it refuses with the place and the cause, and knows only the caller's tables", async () => {
  const { planSql } = await served();
  const refusals = [
    [{ sql: "SELECT 1,\n  leg FROM pets" }, "invalid_argument", /^line 2, column 3: .*"leg"/],
    [{ sql: "SELECT word FROM secrets" }, "invalid_argument", /^line 1, column 18: .*"secrets"/],
    [{ sql: "SELECT $1::int" }, "invalid_argument", /the parameter \$1 has no value/],
    [{ sql: "SELECT 1; SELECT 2" }, "unimplemented", /more than one statement/],
    [{ sql: "EXPLAIN DELETE FROM pets" }, "unimplemented", /leave out EXPLAIN/i],
    [{ sql: `SELECT '${"x".repeat(2 ** 20)}'` }, "resource_exhausted", /limit of 1 MiB/],
  ];
  for (const [request, code, message] of refusals)
    expect(await planSql(request)).toMatchObject({ code, message: expect.stringMatching(message) });
  expect((await planSql({ sql: "SELECT * FROM secret" })).message).not.toContain("secrets");
  expect(await planSql({ sql: "SELECT 1" }, "wrong")).toMatchObject({ code: "unauthenticated" });
});
