// An executor in front of a pyarrow server that has the habits which the example lacks.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createRequest } from "../../lib/client/index.js";
import { rowsToArrow } from "../../lib/connector/index.js";
import { parseType } from "../../lib/plan/type-text.js";
import { Cluster } from "../negotiator/cluster.js";
import { sqlRunner } from "../sql/judged.js";
import { runWhole } from "../support/answers.js";
import { readRows } from "../support/arrow.js";
import * as p from "../support/plans.js";
import { start } from "../support/processes.js";

const cluster = new Cluster();
const folder = cluster.folder();
const servers = [];

function store(name, columns, rows) {
  const fields = columns.map((column) => ({ name: column, type: parseType("i64?") }));
  writeFileSync(join(folder, `${name}.arrow`), rowsToArrow(fields, rows));
}

async function startServer(codec) {
  const server = start("python", ["-B", "test/consumers/strict-server.py", folder, codec]);
  servers.push(server);
  const [, place] = await server.waitFor(/listening on (\S+)\s/);
  const logIn = (password) => cluster.engine({ flightSql: `grpc://ann:${password}@${place}`, profile: "acero" });
  return { ...server, logIn };
}

let server;
let executor;
beforeAll(async () => {
  // Random bytes, so that an answer is too long for the connection's buffers even when compressed.
  const script = `import os, sys, pyarrow as pa
table = pa.table({"n": range(4000), "text": [os.urandom(5000).hex() for _ in range(4000)]})
with pa.ipc.new_file(sys.argv[1], table.schema) as file: file.write_table(table, 50)`;
  expect((await start("python", ["-c", script, join(folder, "long.arrow")]).exited).stderr).toBe("");
  server = await startServer("lz4");
  executor = await server.logIn("right");
});
afterAll(async () => {
  await Promise.all(servers.map((one) => one.stop()));
  await cluster.close();
});

const long = p.read("long", { n: "i64?", text: "string?" });

test("metadata and rows may be compressed with Zstandard too", async () => {
  const run = await sqlRunner(await (await startServer("zstd")).logIn("right"));
  expect((await run("SELECT n FROM long WHERE n < 3 ORDER BY n")).rows).toEqual([[0n], [1n], [2n]]);
});

test("a password that the server quotes is not repeated", async () => {
  const { message } = await server.logIn("wrong").catch((error) => error);
  expect(message).toContain("cannot parse Basic ***");
});

test("all fragments of a call are read in one transaction, which is then rolled back", async () => {
  store("stock", ["n"], [[1n]]);
  const own = await server.logIn("right");
  const stock = p.read("stock", { n: "i64?" });
  const pieces = {};
  for await (const { case: kind, value } of own.execute(createRequest(p.plan(p.cross(long, stock))))) {
    if (kind === "header") store("stock", ["n"], [[2n], [3n]]);
    if (kind === "batch") pieces[value.fragment] = [...(pieces[value.fragment] ?? []), value.arrowIpc];
  }
  expect(readRows(Object.values(pieces).at(-1)).rows).toEqual([[1n]]);
  expect((await server.waitFor(/rolled back, with (\d+) left/))[1]).toBe("0");
  expect((await runWhole(own, p.plan(stock))).rows).toEqual([[2n], [3n]]);
});

test("a call that is left is cancelled at the server", async () => {
  for await (const event of executor.execute(createRequest(p.plan(long)))) if (event.case === "batch") break;
  expect((await server.waitFor(/cancelled (.*)\n/))[1]).toBe("a plan");
});

test("several long fragments pass a server that runs one statement at a time", async () => {
  const from = (least) => p.filter(long, p.gt(p.field(0), p.lit(least)));
  let summary;
  const plan = p.plan(p.cross(p.cross(from(9n), from(99n)), from(3990n)));
  for await (const event of executor.execute(createRequest(plan), { deadline: Date.now() + 120_000 }))
    summary = event.value;
  expect(summary.rows).toBe(3990n + 3900n + 9n);
});

test("a table whose columns have just changed places is not read by the old ones", async () => {
  store("pair", ["a", "b"], [[1n, 2n]]);
  const own = await server.logIn("right");
  const first = p.plan(p.read("pair", { a: "i64?" }));
  expect((await runWhole(own, first)).rows).toEqual([[1n]]);
  store("pair", ["b", "a"], [[4n, 3n]]);
  expect((await runWhole(own, first)).rows).toEqual([[3n]]);
});
