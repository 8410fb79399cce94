// What the catalog shows of Ferry's own tables. postgres-tools.test.ts compares it with PostgreSQL's.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../lib/client/index.js";
import { describeSql, sqlToPlan } from "../../lib/frontend/sql/index.js";
import { countWork, sqlRows } from "../duckdb/counted-work.js";
import { folder, plainDuckDb } from "../duckdb/support.js";
import { flightSql, statement } from "../flight-sql/client.js";
import { testCluster } from "../negotiator/cluster.js";
import { errorIn, loginFor, rowsIn, Wire } from "../postgres-door/wire.js";

const TABLES = `SELECT table_schema || '.' || table_name FROM information_schema.tables
  WHERE table_schema !~ '^(pg_|inf)' ORDER BY 1`;
const columnsWhere = (condition) =>
  `SELECT attname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
    WHERE ${condition} ORDER BY 1`;

/** Gives the values of a statement's rows, or its error. */
async function session(server, login) {
  const wire = await Wire.logIn(loginFor(server, login));
  onTestFinished(() => wire.close());
  return async (sql) => {
    const messages = await wire.ask(sql);
    return errorIn(messages)?.problem ?? rowsIn(messages).flat();
  };
}

test.each(["an executor", "a negotiator"])("%s describes only the tables whose columns are asked for", async (kind) => {
  const data = folder({ "a.csv": "x\n1\n", "b.csv": "y\n1\n", "c.csv": "z\n1\n", "d.csv": "w\n1\n" });
  const [work, cluster] = [countWork(data), testCluster()];
  const executor = await cluster.executor({ data: [data] }, { pgPort: 0 });
  const ask = await session(
    kind === "an executor" ? executor : await cluster.serve(await cluster.negotiator([executor]), { pgPort: 0 }),
  );
  expect(await ask(TABLES)).toEqual(["public.a", "public.b", "public.c", "public.d"]);
  expect(await ask("SELECT attname FROM pg_attribute JOIN pg_index ON attrelid = indrelid")).toEqual([]);
  expect(work.described()).toEqual([]);
  const [oid] = await ask("SELECT 'a'::regclass::oid");
  expect(await ask(`SELECT attname FROM pg_attribute WHERE attrelid = '${oid}'`)).toEqual(["x"]);
  expect(work.described()).toEqual(["a"]);
  expect(await ask(columnsWhere("relname LIKE 'b%' AND nspname = 'public'"))).toEqual(["y"]);
  expect(work.described()).toEqual(["b"]);
  expect(await ask("SELECT column_name FROM information_schema.columns WHERE table_name = 'c'")).toEqual(["z"]);
  expect(work.described()).toEqual(["c"]);
  expect(await ask(columnsWhere("upper(relname) = 'D'"))).toEqual(["w"]);
});

test("a caller sees only what is granted, under the same OID as others do", async () => {
  const cluster = testCluster();
  const auth = join(cluster.folder(), "auth.json");
  const callers = [
    { name: "ada", token: "secret-1", read: ["sales"] },
    { name: "bob", token: "secret-2", read: ["*"] },
  ];
  writeFileSync(auth, JSON.stringify({ callers }));
  const executor = await cluster.engine({ data: cluster.data({ sales: ["n", "1"], pay: ["wage", "2"] }) });
  for (const service of [executor, await cluster.negotiator([await cluster.serve(executor)])]) {
    const server = await cluster.serve(service, { auth, pgPort: 0 });
    const [ada, bob] = [
      await session(server, { password: "secret-1" }),
      await session(server, { password: "secret-2" }),
    ];
    expect([await bob(TABLES), await ada(TABLES)]).toEqual([["public.pay", "public.sales"], ["public.sales"]]);
    const columns = columnsWhere("nspname = 'public'");
    expect([await bob(columns), await ada(columns)]).toEqual([["n", "wage"], ["n"]]);
    const [pay, sales] = await bob("SELECT 'pay'::regclass::oid, 'sales'::regclass::oid");
    const byOid = `SELECT ${pay}::regclass, pg_table_is_visible(${pay}), to_regclass('pay'), ${sales}::regclass`;
    expect(await ada(byOid)).toEqual([pay, null, null, "sales"]);
    expect(await ada("SELECT rolname FROM pg_roles ORDER BY 1")).toEqual(["ada", "ferry"]);
  }
});

test("every door lists a table under a name that finds it, also where two sources have it", async () => {
  const cluster = testCluster();
  const executors = [
    await cluster.executor({ sourceId: "eu", data: cluster.data({ sales: ["euros", "1"], "it's": ["n", "1"] }) }),
    await cluster.executor({ sourceId: "us", data: cluster.data({ sales: ["dollars", "2"] }) }),
  ];
  const server = await cluster.serve(await cluster.negotiator(executors), { pgPort: 0, flightPort: 0 });
  const [ask, client] = [await session(server), connect(server.url)];
  onTestFinished(() => client.close());
  const listed = ["eu.sales", "public.it's", "us.sales"];
  expect(await ask(TABLES)).toEqual(listed);
  expect((await sqlRows(client, TABLES)).flat()).toEqual(listed);
  expect((await flightSql(server).rows(statement(TABLES))).flat()).toEqual(listed);
  expect(await ask(columnsWhere("c.oid = 'us.sales'::regclass"))).toEqual(["dollars"]);
  expect(await ask("SELECT oid::regclass FROM pg_class WHERE relname LIKE 'it%'")).toEqual([`"it's"`]);

  await executors[0].close();
  expect(await ask(columnsWhere("relname = 'it''s'"))).toMatch(/lacks the columns of "eu.it's"/);
});

const DATABASE = `CREATE SCHEMA shop; CREATE SCHEMA old; CREATE TYPE mood AS ENUM ('sad', 'glad');
  CREATE TABLE shop.orders AS SELECT 1 AS n; CREATE TABLE shop.users AS SELECT 2 AS n; CREATE TABLE old.users AS SELECT 3 AS n;
  CREATE TABLE old.sales AS SELECT 4 AS n; CREATE TABLE shop.lines (item int, Cart int, m mood, PRIMARY KEY (cart, item))`;

/** A database with schemas, and a source of files. */
async function twoSources(cluster) {
  const [database, files] = [cluster.folder(), cluster.data({ sales: ["n", "5"], other: ["n", "6"] })];
  await plainDuckDb(DATABASE, join(database, "app.duckdb"));
  const executors = [
    await cluster.executor({ sourceId: "app", data: [join(database, "app.duckdb")] }),
    await cluster.executor({ sourceId: "files", data: files }),
  ];
  return { executors, files: files[0] };
}

const door = async (cluster, executors) =>
  session(await cluster.serve(await cluster.negotiator(executors), { pgPort: 0 }));

const visible = (columns) => `SELECT ${columns} FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind = 'r' AND nspname <> 'pg_catalog' AND pg_table_is_visible(c.oid) ORDER BY ${columns}`;

test("a session finds a table in any schema by its bare name, and never guesses among several", async () => {
  const cluster = testCluster();
  const ask = await door(cluster, (await twoSources(cluster)).executors);
  expect(await ask("SELECT * FROM orders, sales")).toEqual(["1", "5"]);
  expect(await ask("SELECT 'orders'::regclass = 'shop.orders'::regclass")).toEqual(["t"]);
  expect(await ask("SELECT * FROM users, old.users u")).toBe('the table name "users" is ambiguous');
  expect(await ask("DELETE FROM orders")).toBe('the table "orders" does not exist; the nearest is "shop.orders"');
  expect(await ask(visible("relname"))).toEqual(["lines", "orders", "other", "sales"]);
  expect((await ask(visible("nspname, relname"))).join(" ")).toBe(
    "old sales old users public other public sales shop lines shop orders shop users",
  );
});

test("while an executor has never answered, a bare name finds no table in a schema, and a listing warns", async () => {
  const cluster = testCluster();
  const { executors } = await twoSources(cluster);
  await executors[1].close();
  const server = await cluster.serve(await cluster.negotiator(executors), { pgPort: 0 });
  const wire = await Wire.logIn(loginFor(server));
  onTestFinished(() => wire.close());
  expect(errorIn(await wire.ask("TABLE sales")).problem).toMatch(/^the table "sales" is at no executor that answers/);
  const listing = await wire.ask(TABLES);
  expect(rowsIn(listing)).toHaveLength(5);
  expect(listing.find(({ type }) => type === "N").problem).toContain(`lacks the tables of ${executors[1].url}`);
});

test("DuckDB's keys and enums are found without describing any file", async () => {
  const cluster = testCluster();
  const { executors, files } = await twoSources(cluster);
  const work = countWork(files);
  const key = "SELECT table_name, column_name FROM information_schema.key_column_usage ORDER BY ordinal_position";
  const index = "SELECT pg_get_indexdef(oid) FROM pg_class WHERE relkind = 'i'";
  const labels = "SELECT enumtypid::regtype, enumlabel FROM pg_enum ORDER BY enumsortorder";
  const inNewNegotiator = async (sql) => (await door(cluster, executors))(sql);
  expect(await inNewNegotiator(key)).toEqual(["lines", "Cart", "lines", "item"]);
  expect(await inNewNegotiator(index)).toEqual([
    `CREATE UNIQUE INDEX lines_pkey ON shop.lines USING btree ("Cart", item)`,
  ]);
  expect(await inNewNegotiator(labels)).toEqual(["mood", "sad", "mood", "glad"]);
  expect(work.described()).not.toContain("sales");
  await inNewNegotiator("TABLE sales");
  expect(work.described()).toContain("sales");
});

test("a table that cannot be read fails only a question about it alone", async () => {
  const cluster = testCluster();
  const data = folder({ "good.csv": "n\n1\n", "bad.parquet": "not Parquet", "pg_type.csv": "mine\n7\n" });
  const ask = await session(await cluster.executor({ data: [data] }, { pgPort: 0 }));
  expect(await ask(columnsWhere("relname = 'bad'"))).toMatch(/^the table "bad" cannot be read/);
  expect(await ask(columnsWhere("nspname = 'public'"))).toEqual(["mine", "n"]);
  expect(await ask("SELECT mine, typname FROM pg_type, pg_catalog.pg_type t WHERE t.oid = 23")).toEqual(["7", "int4"]);
});

test("a plan about one table holds no other", async () => {
  const sql = `SELECT oid::regclass FROM pg_class WHERE relname ~ '^(t1)$' AND pg_table_is_visible(oid)`;
  const sizeAmong = async (count) => {
    const tables = Object.fromEntries(Array.from({ length: count }, (_, i) => [`t${i}`, { n: "i32" }]));
    return (await sqlToPlan(sql, { tables })).encoding.value.length;
  };
  expect(await sizeAmong(200)).toBe(await sizeAmong(2));
});

test.each([
  ["SELECT 'absent'::regclass", 'the table "absent" does not exist'],
  ["SELECT 'a b'::regclass", '"a b" is not a name'],
  ["SELECT relname::regclass FROM pg_class", "finding a table by a computed name is not supported"],
  ["SELECT has_table_privilege('pg_class', 'INSERT')", "a privilege other than SELECT is not supported"],
  ["SELECT has_table_privilege('bob', 'pg_class', 'SELECT')", "another caller's privilege is not supported"],
  ["SELECT indkey[0:1] FROM pg_index", "a slice of a vector is not supported"],
  ["SELECT * FROM pg_catalog.pg_locks", 'the table "pg_catalog.pg_locks" does not exist'],
  ["DELETE FROM pg_class", 'the table "pg_class" does not exist'],
])("%s is refused", async (sql, problem) => {
  await expect(describeSql(sql)).rejects.toThrow(problem);
});
