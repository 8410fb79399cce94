import { join } from "node:path";
import { expect, test } from "vitest";
import { writeTable } from "../../cli/formats/table.js";
import { plain } from "../../cli/terminal.js";
import { openDuckDb } from "../../connectors/duckdb/driver.js";
import { writeParquet } from "../../connectors/duckdb/parquet-output.js";
import { storageType } from "../../connectors/duckdb/storage.js";
import { writeCsv } from "../../lib/client/formats/csv.js";
import { writeJson } from "../../lib/client/formats/json.js";
import { parquetNames } from "../../lib/client/unique-names.js";
import { decimalType, simpleType } from "../../lib/plan/types.js";
import { tempFolder } from "../support/processes.js";
import { sql } from "./fixtures.js";

const { signal } = new AbortController();
const of = (kind) => simpleType(kind, true);
const struct = { kind: "struct", fields: [of("i32"), of("string")], names: ["n", "it's"], nullable: true };
const list = (element) => ({ kind: "list", element, nullable: true });

/** The engine's Arrow stream for `columns`, each `[name, type, ...values as SQL]`. */
async function* arrow(...columns) {
  const engine = await openDuckDb({ data: [] });
  try {
    const session = await engine.session(signal);
    const fields = columns.map(([name, type]) => ({ name, type }));
    const lists = columns.map(
      ([, type, ...values]) =>
        `unnest(CAST([${values.map((v) => `CAST(${v} AS ${storageType(type)})`)}] AS ${storageType(type)}[]))`,
    );
    for await (const { ipc } of session.query({ sql: `SELECT ${lists}`, fields, maxPieceBytes: 2 ** 20 })) yield ipc;
  } finally {
    await engine.close();
  }
}

async function printed(write, pieces, { isTerminal = false, columns, maxRows = 100 } = {}) {
  const parts = [];
  await write(pieces, { isTerminal, columns, paint: plain, write: async (text) => parts.push(text) }, maxRows);
  return parts.join("");
}

test("a table aligns numbers right and measures wide characters", async () => {
  const pieces = arrow(
    ["name", of("string"), "'日本語'", "NULL", "'NULL'", "''", "'a' || chr(27) || chr(10)"],
    ["price", decimalType(6, 2, true), "1.5", "-1000", "NULL", "0", "7"],
  );
  expect(await printed(writeTable, pieces)).toBe(String.raw`name          price
─────────  ────────
日本語         1.50
NULL       -1000.00
"NULL"         NULL
""             0.00
a\u001b\n      7.00
(5 rows)
`);
});

test("a long table is cut with a count, and a wide value only on a terminal", async () => {
  const pieces = () => arrow(["s", of("string"), "repeat('語', 50)", "'b'", "'c'"]);
  const lines = (await printed(writeTable, pieces(), { isTerminal: true, maxRows: 2 })).split("\n");
  expect(lines.slice(2)).toEqual([`${"語".repeat(39)}…`, "b", expect.stringContaining("the first 2 of 3 rows"), ""]);
  expect(await printed(writeTable, pieces())).toContain("語".repeat(50));
});

test("a narrow terminal cuts text first, then leaves columns out, and never cuts a number", async () => {
  const pieces = arrow(
    ["s", of("string"), "repeat('x', 60)"],
    ["n", of("i64"), "1234567890123456789"],
    ["last", of("date"), "'2025-01-01'"],
  );
  expect((await printed(writeTable, pieces, { isTerminal: true, columns: 36 })).split("\n").slice(2)).toEqual([
    `${"x".repeat(14)}…  1234567890123456789`,
    "(1 row)",
    "(2 of 3 columns fit; see all with --format json)",
    "",
  ]);
});

test("JSON keeps every digit and every column", async () => {
  const pieces = arrow(
    ["a", of("i64"), "9007199254740993", "NULL"],
    ["a", decimalType(38, 2, true), "'123456789012345678901234567890123456.70'", "0"],
    ["a_2", of("fp64"), "'NaN'", "'-Infinity'"],
    ["f", of("fp32"), "0.1", "'-0.0'"],
    ["__proto__", of("string"), "chr(155) || '\"'", "''"],
  );
  const text = await printed(writeJson, pieces);
  expect(text).toBe(String.raw`[
{"a":9007199254740993,"a_3":"123456789012345678901234567890123456.70","a_2":"NaN","f":0.1,"__proto__":"\u009b\""},
{"a":null,"a_3":"0.00","a_2":"-Infinity","f":-0,"__proto__":""}
]
`);
  expect(JSON.parse(text)).toHaveLength(2);
});

test("JSON spells nested, binary and time values", async () => {
  const pieces = arrow(
    ["l", list(struct), "[{f0: 1, f1: 'x'}, NULL]"],
    ["m", { kind: "map", key: of("i32"), value: of("bool"), nullable: true }, "MAP {1: true}"],
    ["b", of("binary"), "unhex('00ff')"],
    ["t", { kind: "timestamp_tz", precision: 6, nullable: true }, "'2024-01-01 02:00:00+01'"],
  );
  expect(JSON.parse(await printed(writeJson, pieces))).toEqual([
    { l: [{ n: 1, "it's": "x" }, null], m: [{ key: 1, value: true }], b: "0x00ff", t: "2024-01-01T01:00:00Z" },
  ]);
});

test("CSV tells NULL from the empty string, and escapes control characters only on a terminal", async () => {
  const pieces = () =>
    arrow(["a,b", of("string"), "NULL", "''", "'say \"x\"'", "chr(27) || chr(10)"], ["n", of("i8"), 1, 2, 3, 4]);
  expect(await printed(writeCsv, pieces())).toBe('"a,b",n\n,1\n"",2\n"say ""x""",3\n"\u001b\n",4\n');
  expect(await printed(writeCsv, pieces(), { isTerminal: true })).toContain(String.raw`\u001b\n,4`);
});

test.each([
  [writeTable, "a\n─\n(0 rows)\n"],
  [writeJson, "[]\n"],
  [writeCsv, "a\n"],
])("a result without rows, %#", async (write, text) => {
  expect(await printed(write, arrow(["a", of("i32")]))).toBe(text);
});

test("Parquet keeps values and nested names, and renames repeats", async () => {
  const file = join(tempFolder(), "it's.parquet");
  const pieces = arrow(
    ['c1"', of("i64"), "9007199254740993", "NULL"],
    ['C1"', decimalType(20, 2, true), "'123456789012345678.91'", "0"],
    ["", list(struct), "[{f0: 1, f1: 'x'}, NULL]", "NULL"],
    ["m", { kind: "map", key: of("i32"), value: struct, nullable: true }, "MAP {7: {f0: NULL, f1: NULL}}", "NULL"],
    ["i", { kind: "interval_day", precision: 6, nullable: true }, "to_microseconds(-1)", "NULL"],
    ["t", { kind: "timestamp", precision: 9, nullable: true }, "'2024-01-01 00:00:00.123456789'", "NULL"],
  );
  await writeParquet(pieces, { file, rename: parquetNames, signal });
  expect(await sql(`FROM '${file.replaceAll("'", "''")}'`)).toEqual([
    {
      'c1"': "9007199254740993",
      'C1"_2': "123456789012345678.91",
      column: [{ n: 1, "it's": "x" }, null],
      m: [{ key: 7, value: { n: null, "it's": null } }],
      i: "-00:00:00.000001",
      t: "2024-01-01 00:00:00.123456789",
    },
    { 'c1"': null, 'C1"_2': "0.00", column: null, m: null, i: null, t: null },
  ]);
});
