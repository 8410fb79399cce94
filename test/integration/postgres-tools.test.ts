// Real tools, each run on PostgreSQL and through a negotiator. They must print the same.
import { execFileSync } from "node:child_process";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LOGIN, startServers } from "../postgres-tools/servers.js";
import { peerHome, projectDir, start, tempFolder } from "../support/processes.js";
import { isLong } from "../support/seeds.js";

let servers;
beforeAll(async () => {
  servers = await startServers();
});
afterAll(() => servers?.close());

const HOST = "127.0.0.1";
const DRIVER = "/usr/share/java/postgresql.jar";
const env = {
  PGUSER: LOGIN.user,
  PGPASSWORD: LOGIN.password,
  PGDATABASE: LOGIN.database,
  LC_ALL: "C.UTF-8",
  TZ: "UTC",
};

/** `command` gives the program and its arguments for a port. Returns what they printed. */
async function expectSame(command, { pgPort } = servers.negotiator) {
  const printed = [];
  for (const port of [servers.postgres.port, pgPort]) {
    const [program, ...args] = command(String(port));
    const { status, stdout, stderr } = await start(program, args, { env }).exited;
    expect(status, stderr).toBe(0);
    printed.push(stdout);
  }
  expect(printed[1]).toBe(printed[0]);
  return printed[1];
}

const psql =
  (...commands) =>
  (port) => ["psql", "-X", "-v", "ON_ERROR_STOP=1", "-h", HOST, "-p", port, ...commands.flatMap((one) => ["-c", one])];
const python = (file) => (port) => [join(peerHome("TEST_PSYCOPG_HOME"), "bin/python"), file, HOST, port];
const jdbcUrl = (port) =>
  `jdbc:postgresql://${HOST}:${port}/${LOGIN.database}?user=${LOGIN.user}&password=${encodeURIComponent(LOGIN.password)}`;
const QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/** Compiles once, for both servers. */
function java(file) {
  const classes = tempFolder();
  execFileSync("javac", [...QUICK_JVM.map((flag) => `-J${flag}`), "-d", classes, file], { cwd: projectDir });
  return (port) => ["java", ...QUICK_JVM, "-cp", `${DRIVER}:${classes}`, basename(file, ".java"), jdbcUrl(port)];
}

const BOBS_ORDERS = `"Back Office"."Bob's orders"`;

test("psql lists and describes", async () => {
  const lists = ["\\dt", "\\dn", "\\d", "\\dv", "\\di", "\\df", "\\dT", '\\dt "Back Office".*'];
  const printed = await expectSame(psql(...lists, "\\d kinds", "\\d public.sal*", `\\d ${BOBS_ORDERS}`));
  expect(printed).toMatch(/public +\| sales +\| table.* price +\| numeric\(10,2\)/s);
  expect(printed).toMatch(/^ Back Office \| Bob's orders +\| table.*PRIMARY KEY, btree \("No.", region\)/ms);
  await expectSame(psql("\\set HIDE_TABLEAM on", "\\d+ kinds", `TABLE "Bob's orders"`));
});

test("psql does so on an executor whose engine is PostgreSQL", async () => {
  expect(await expectSame(psql("\\dn", "\\dt k*", "\\d kinds"), servers.database)).toContain("character varying(12)");
});

test.each([
  `SELECT table_catalog, table_schema, table_name, table_type FROM information_schema.tables
    WHERE table_schema !~ '^(pg_|inf)' ORDER BY 2, 3`,
  `SELECT table_catalog, table_schema, table_name, column_name, ordinal_position, column_default, is_nullable, data_type,
      character_maximum_length, character_octet_length, numeric_precision, numeric_precision_radix, numeric_scale,
      datetime_precision, udt_schema, udt_name, is_identity, is_generated
    FROM information_schema.columns WHERE table_name IN ('kinds', 'Bob''s orders') ORDER BY 3, 5`,
  `SELECT oid, typname, typlen, typbyval, typtype, typcategory, typelem, typarray, typinput, typsend, typstorage,
      format_type(oid, NULL), format_type(oid, -1), oid::regtype
    FROM pg_type WHERE oid IN (SELECT atttypid FROM pg_attribute WHERE attrelid = 'kinds'::regclass AND attnum > 0)
        AND typname NOT LIKE '%mood'
      OR typname IN ('oid', 'money', 'timetz', 'varbit', 'cidr', 'macaddr', 'macaddr8', '_bpchar', 'record') ORDER BY 1`,
  `SELECT constraint_schema, constraint_name, k.table_name, constraint_type, is_deferrable, column_name, ordinal_position
    FROM information_schema.table_constraints c JOIN information_schema.key_column_usage k
      USING (constraint_schema, constraint_name)
    WHERE constraint_schema <> 'pg_catalog' ORDER BY 2, 7`,
  `SELECT indexrelid::regclass, indkey::text, indkey[0], indkey[2], array_lower(indkey, 1), array_upper(indkey, 1),
      array_position(indkey, 1::smallint), ARRAY(SELECT generate_subscripts(indkey, 1) ORDER BY 1),
      pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 2, true)
    FROM pg_index WHERE indrelid IN ('kinds'::regclass, '"Bob''s orders"'::regclass) ORDER BY indnatts`,
  `SELECT conname, contype, conkey, conindid = 'kinds_pkey'::regclass, pg_get_constraintdef(oid), indexdef
    FROM pg_constraint JOIN pg_indexes ON indexname = conname WHERE schemaname <> 'pg_catalog' ORDER BY 1`,
  `SELECT typname, typlen, typtype, typcategory, typinput, typarray::regtype, enumsortorder, enumlabel
    FROM pg_type t JOIN pg_enum ON enumtypid = t.oid WHERE t.oid = 'public.mood'::regtype ORDER BY enumsortorder`,
  `SELECT format_type(1114, 3), format_type(1231, 655366), format_type(0, 0), format_type(9, 0), format_type(NULL, 1),
      format_type(1562, 4), 'character varying(3)[]'::regtype::oid, to_regtype('absent'), 9::regtype, 0::regclass`,
  `SELECT oid::regclass, pg_table_is_visible(oid), oid::regclass = 'public.kinds'::regclass, oid::regclass::text = 'absent',
      has_table_privilege(oid, 'select'), relnamespace::regnamespace
    FROM pg_class WHERE oid IN ('Kinds'::regclass, '"Back Office"."Bob''s orders"'::regclass, 'pg_type'::regclass)
    ORDER BY relname`,
  `SELECT to_regclass('absent'), to_regclass(' public . sales'), pg_table_is_visible(9), pg_get_userbyid(9)`,
  `SELECT pg_typeof(price), pg_typeof(feelings), pg_typeof(1.5 * id) = 'numeric'::regtype, pg_is_in_recovery(),
      pg_client_encoding(), has_any_column_privilege(current_user, 'kinds', 'select'),
      has_schema_privilege(current_user, 'public', 'usage') FROM shop.public.kinds`,
  `SELECT relid::regclass, schemaname, relname, usename FROM pg_stat_user_tables, pg_user WHERE usename = current_user
    ORDER BY relname`,
  // As Npgsql tells arrays from other types.
  `SELECT typname, proname FROM pg_type LEFT JOIN pg_proc p ON p.oid = typreceive
    WHERE typname IN ('int4', '_text', 'mood', 'daterange') ORDER BY 1`,
  // Conditions that must not narrow the rows of the other side.
  `SELECT relname, count(attname) FROM pg_class c LEFT JOIN pg_attribute a
      ON a.attrelid = c.oid AND c.relname = 'sales' AND attnum > 0
    WHERE c.relnamespace = 2200 GROUP BY 1 ORDER BY 1`,
  `SELECT relname FROM pg_class c LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND attname = 'price'
    WHERE c.relnamespace = 2200 AND a.attname IS NULL ORDER BY 1`,
  `SELECT * FROM (SELECT table_name, count(*) OVER (), rank() OVER (ORDER BY table_name) FROM information_schema.tables
    WHERE table_schema = 'public') t WHERE table_name = 'sales'`,
  `SELECT * FROM (SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1 LIMIT 1) t
    WHERE tablename = 'sales'`,
  `WITH c AS NOT MATERIALIZED (
      SELECT table_name, column_name FROM information_schema.columns
      WHERE table_schema NOT IN ('pg_catalog', 'information_schema'))
    SELECT column_name FROM c a JOIN c b USING (column_name) WHERE a.table_name = 'sales' AND b.table_name = 'kinds'
    ORDER BY 1`,
  String.raw`SELECT tablename FROM pg_tables WHERE (tablename LIKE 'k_nds' OR tablename LIKE 'sale\s' OR tablename = 'x')
    OR tablename ILIKE 'PROD%' ORDER BY 1`,
])("%s", async (query) => {
  expect(await expectSame(psql(query))).toMatch(/\(\d+ rows?\)/);
});

test("SQLAlchemy reflects, and pandas reads", async () => {
  expect(await expectSame(python("examples/sqlalchemy_pandas.py"))).toMatch(/price NUMERIC\(10, 2\).* kitchen +\d/s);
});

test("SQLAlchemy's inspector, psycopg and asyncpg look up tables and types", async () => {
  expect(await expectSame(python("test/postgres-tools/reflect.py"))).toMatch(/Bob's orders.*array=\[1, 2\]/s);
});

test("Ibis", async () => {
  expect(await expectSame(python("examples/ibis_postgres.py"))).toMatch(
    /^tables: kinds products sales\n.*south .* 5\n/s,
  );
});

test("dplyr", async () => {
  const printed = await expectSame((port) => ["Rscript", "examples/dplyr.R", HOST, port]);
  expect(printed).toMatch(/kinds products sales \n.*"south",.*,5\n/s);
});

test("JDBC prepares and fetches in parts", async () => {
  expect(await expectSame(java("examples/Jdbc.java"))).toMatch(/^sales: id int8 .*^toys \d+\.\d\d$/ms);
});

test("JDBC's DatabaseMetaData", async () => {
  expect(await expectSame(java("test/postgres-tools/Metadata.java"))).toContain("|kinds|price|2|numeric|10|");
});

test.runIf(isLong)("Spark pushes its filter", { timeout: 600_000 }, async () => {
  const spark = join(peerHome("TEST_SPARK_HOME"), "bin/python");
  const { calls } = servers.files;
  const before = calls.length;
  const command = (port) => [
    "env",
    `PYSPARK_PYTHON=${spark}`,
    "SPARK_LOCAL_IP=127.0.0.1",
    `JAVA_TOOL_OPTIONS=${QUICK_JVM.join(" ")}`,
    spark,
    "examples/spark_jdbc.py",
    jdbcUrl(port),
    DRIVER,
  ];
  expect(await expectSame(command)).toMatch(/price:decimal\(10,2\).*\| south\|/s);
  const plans = calls.slice(before).map(({ request }) => Buffer.from(request.plan.encoding.value).toString("latin1"));
  expect(plans.at(-1)).toMatch(/sales/);
  expect(plans.at(-1)).toMatch(/gt:any_any/);
});
