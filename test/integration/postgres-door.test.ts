// The PostgreSQL port of a negotiator says what PostgreSQL says over the same tables, byte for byte where it can.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Cluster } from "../negotiator/cluster.js";
import { usePostgres } from "../postgres/server.js";
import { CONVERSATIONS, COPIES, FAILURES } from "../postgres-door/conversations.js";
import { errorIn, rowsIn, run, transcript, Wire } from "../postgres-door/wire.js";
import { readQueries } from "../sql/judged.js";
import { peerHome, projectDir, start, tempFolder } from "../support/processes.js";

const folder = join(projectDir, "test/postgres-door");
const OPTIONS = ["TimeZone=UTC", "DateStyle=ISO,MDY", "IntervalStyle=postgres", "extra_float_digits=1"]
  .concat("standard_conforming_strings=on", "jit=off")
  .map((setting) => `-c ${setting}`)
  .join(" ");

const server = usePostgres();
const cluster = new Cluster();
afterAll(() => cluster.close());

/** PostgreSQL's, and then Ferry's. */
let urls;
let door;
beforeAll(async () => {
  await server.sql(`SET DateStyle = ISO; SET IntervalStyle = postgres; ${readFileSync(join(folder, "tables.sql"))}`);
  const postgres = await cluster.serve(await server.executor(undefined, { sourceId: "app" }));
  const files = await cluster.executor({
    sourceId: "files",
    data: cluster.data({ sales: ["product,n", "p1,3", "p2,4"] }),
  });
  door = await cluster.serve(await cluster.negotiator([postgres, files]), { pgPort: 0 });
  urls = [server.url(), `postgres://admin@127.0.0.1:${door.pgPort}/postgres`];
});

async function logIn(url = urls[1]) {
  const wire = await Wire.logIn({ connectionString: url, options: OPTIONS });
  onTestFinished(() => wire.close());
  return wire;
}

/** What each server answers to these steps in a new session. */
const onBoth = (...steps) =>
  Promise.all(
    urls.map(async (url) => {
      const wire = await logIn(url);
      const messages = [];
      for (const step of steps) messages.push(...(await wire.ask(step)));
      return messages;
    }),
  );

async function expectSameAnswer(steps, encoding) {
  const [theirs, ours] = await onBoth(...steps);
  expect([errorIn(theirs), errorIn(ours)]).toEqual([undefined, undefined]);
  expect(transcript(ours, encoding)).toEqual(transcript(theirs, encoding));
}

describe.each([
  ["text", 0, "utf8"],
  ["binary", 1, "hex"],
])("in %s", (_, format, encoding) => {
  test.for([
    "SELECT * FROM plain ORDER BY id",
    "SELECT * FROM own ORDER BY id",
    "SELECT ROW(id, t, d, day, NULL::integer, ns), ARRAY[ROW(ok, t)], ARRAY[d], ARRAY[span], ARRAY[b] FROM plain ORDER BY id",
    "SELECT day, day + time '12:00' FROM (SELECT date '1895-01-01' + 37 * n AS day FROM generate_series(0, 3000) n) days ORDER BY 1",
    "SELECT x::real, x, -x FROM (SELECT ('1.25e' || n)::float8 AS x FROM generate_series(-30, 20) n) powers ORDER BY 2",
  ])("%s", (sql) => expectSameAnswer(["SET TimeZone = 'Europe/Paris'", run(sql, [], { formats: [format] })], encoding));
});

test.for(["plain WHERE id < 3", "own WHERE id < 3"])("each value of %s comes back as a parameter", async (from) => {
  const [theirs, ferry] = [await logIn(urls[0]), await logIn()];
  for (const format of [0, 1]) {
    const [, , { columns }, ...rest] = await theirs.ask(run(`SELECT * FROM ${from}`, [], { formats: [format] }));
    // SQL has no constants of money, timetz or NaN, and holds a bpchar without its padding.
    const taken = columns.flatMap(({ oid, name }, i) =>
      [790, 1266, 1042].includes(oid) || (from.startsWith("own") && name === "n") ? [] : i,
    );
    for (const { values } of rest.filter(({ type }) => type === "D")) {
      const sent = taken.map((i) => (format ? values[i] : (values[i]?.toString() ?? null)));
      const options = { oids: taken.map((i) => columns[i].oid), formats: [format] };
      const answer = await ferry.ask(run(`SELECT ${taken.map((_, i) => `$${i + 1}`)}`, sent, options));
      expect(errorIn(answer)).toBeUndefined();
      expect(rowsIn(answer, "hex")).toEqual([taken.map((i) => values[i]?.toString("hex") ?? null)]);
    }
  }
});

test("columns tell their lengths, precisions and scales", async () => {
  const [theirs, ours] = await onBoth("SELECT d, v, c, t FROM plain");
  expect(ours[0].columns).toEqual(theirs[0].columns);
});

describe.each(["Europe/Paris", "America/Sao_Paulo", "+05:30"])("under the zone %s", (zone) => {
  test.for(readQueries("../postgres-door/zones.sql"))("$sql", ({ sql }) =>
    expectSameAnswer([`SET TimeZone = '${zone}'`, sql]),
  );
});

test.for([
  "SELECT to_char(at, 'TZ') FROM moments",
  "SELECT t::timestamptz FROM plain",
  "SELECT span::text FROM own",
  "SELECT count(*) OVER (ORDER BY at RANGE '1 day' PRECEDING) FROM moments",
])("%s is refused under another zone than UTC", async (sql) => {
  const answer = await (await logIn()).ask(`SET TimeZone = 'Europe/Paris'; ${sql}`);
  expect(errorIn(answer)).toMatchObject({ state: "0A000", hint: expect.stringContaining("SET TimeZone = 'UTC'") });
});

test.for(Object.entries(CONVERSATIONS))("%s", async ([, steps]) => {
  const [theirs, ours] = await onBoth(...steps);
  expect(transcript(ours)).toEqual(transcript(theirs));
});

test.for(FAILURES)("%s fails as in PostgreSQL, with a hint", async ([sql, isPlaced]) => {
  const [{ state, position }, ours] = (await onBoth(sql)).map(errorIn);
  expect(ours, ours?.problem).toMatchObject({ state, hint: expect.any(String), ...(isPlaced && { position }) });
});

test.for(COPIES)("%s", (sql) => expectSameAnswer([sql, run(sql)]));

test("COPY in CSV changes no value, and warns of the cells that a spreadsheet would run", async () => {
  const rows = `(SELECT '=1+1' AS "@SUM(1)", '-5', '', ' +cmd|x', -1)`;
  const [theirs, ours] = await onBoth(`COPY ${rows} TO STDOUT CSV HEADER`, `COPY ${rows} TO STDOUT`);
  const isWarning = ({ type }) => type === "N";
  expect(transcript(ours.filter((message) => !isWarning(message)))).toEqual(transcript(theirs));
  expect(ours.filter(isWarning)).toMatchObject([{ problem: "a spreadsheet would run 3 of the cells as a formula" }]);
});

test("EXPLAIN gives the split, and ANALYZE what each fragment gave", async () => {
  const wire = await logIn();
  const sql = "SELECT sum(n * price) FROM sales JOIN products ON product = name WHERE n > $1";
  const linesOf = async (explain) => rowsIn(await wire.ask(run(`${explain} ${sql}`, ["3"]))).join("\n");
  const explained = await linesOf("EXPLAIN");
  expect(explained).toMatch(/^The whole plan runs, over 2 sources\./);
  expect(explained).not.toContain("Measured");
  const analyzed = await linesOf("EXPLAIN ANALYZE");
  expect(analyzed).toMatch(/ app +~?\S* +\d+ +[\d,]+ +[\d.]+ m?s\n/);
  expect(analyzed).toMatch(/It gave 1 row in .*, and moved .* between executors\.$/);
});

test("pg for Node gets the same rows, counts and errors", async () => {
  const [theirs, ours] = await Promise.all(
    urls.map(async (connectionString) => {
      const client = new pg.Client({ connectionString, options: OPTIONS });
      await client.connect();
      onTestFinished(() => client.end());
      const text = "SELECT * FROM plain WHERE id = ANY($1) AND at > $2 AND b <> $3 ORDER BY id";
      const values = [[1, 3], new Date(-5000), Buffer.from("x")];
      const results = [await client.query(text, values), await client.query({ text, values, name: "kept", rows: 1 })];
      const { code } = await client.query("SELECT 1 / (id - 1) FROM products").catch((error) => error);
      return [code, ...results.map(({ rows }) => rows), results[0].rowCount];
    }),
  );
  expect(ours).toEqual(theirs);
  expect(ours.at(-1)).toBe(2);
});

test("psycopg, in text and in binary, and asyncpg get the same", async () => {
  const python = join(peerHome("TEST_PSYCOPG_HOME"), "bin/python");
  const [theirs, ours] = await Promise.all(urls.map((url) => start(python, [join(folder, "drivers.py"), url]).exited));
  expect([theirs.stderr, ours.stderr]).toEqual(["", ""]);
  expect(ours.stdout).toBe(theirs.stdout);
  expect(ours.stdout).toMatch(/\ncancelled\n.*\ndone\n$/s);
});

describe("psql", () => {
  const psql = (url, args, options) => start("psql", ["-X", ...args, url], { env: { PGOPTIONS: OPTIONS }, ...options });

  test("prints the same, also through a cursor, and copies to a file", async () => {
    const input = `SELECT * FROM plain ORDER BY id;\n\\set FETCH_COUNT 2\nTABLE products;\n\\set FETCH_COUNT 0
      \\copy (SELECT * FROM plain ORDER BY id) TO 'out.csv' CSV HEADER\n`;
    const [theirs, ours] = await Promise.all(
      urls.map(async (url) => {
        const cwd = tempFolder();
        const { stdout, stderr } = await psql(url, [], { input, cwd }).exited;
        return { stdout, stderr, file: readFileSync(join(cwd, "out.csv"), "utf8") };
      }),
    );
    expect(ours).toEqual({ ...theirs, stderr: "" });
    expect(ours.stdout).toContain("COPY 6");
  });

  test("cancels a query on Ctrl-C, which stops it at the executor", async () => {
    const sql =
      "SELECT count(*) FROM sales, generate_series(1, 1000000) a, generate_series(1, 1000000) b WHERE (a + b) % 7 = n + 9";
    const before = door.calls.length;
    const { stop } = psql(urls[1], ["-c", sql]);
    await expect.poll(() => door.calls.length, { timeout: 60_000 }).toBeGreaterThan(before);
    expect((await stop("SIGINT")).stderr).toContain("ERROR:  the statement was cancelled");
    expect(door.calls.at(-1).signal.aborted).toBe(true);
  });
});
