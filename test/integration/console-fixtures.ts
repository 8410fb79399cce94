// Tables for the console's tests, with markup wherever a name or a value can hold it.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { sql } from "../cli/fixtures.js";

export const MARKUP = "<img src=x onerror=alert(1)>";
export const MARKUP_TABLE = '<b class="it\'s">#&%';

/** It runs until it is stopped. */
export const ENDLESS =
  "SELECT count(*) FROM orders a, orders b, orders c WHERE (a.id + b.id + c.id) % 1000003 = 1000002";

const SHOP = {
  orders: "SELECT id, 'item ' || id % 3 AS item, CAST(id % 7 AS INTEGER) AS quantity FROM range(1, 100001) AS t(id)",
  exact: `SELECT * FROM (VALUES
    (9223372036854775807, 1234567890123456789012345678.0123456789::DECIMAL(38,10),
      '2024-02-29 23:59:59.123456789'::TIMESTAMP_NS, '', [9007199254740993, NULL], {a: 0.1::FLOAT, b: '${MARKUP}'}),
    (-9007199254740993, -0.0000000001, '1969-12-31 23:59:59.999999999', NULL, [], {a: NULL, b: ''}),
    (NULL, NULL, NULL, 'NULL', NULL, NULL),
    (0, 0, NULL, ' two' || chr(10) || 'lines' || chr(8238), NULL, NULL),
    (1, 1, NULL, '=SUM(A1:A9)', NULL, NULL),
    (2, 2, NULL, '${MARKUP}', NULL, NULL)
  ) AS t(big, money, "at", "${MARKUP}", list, struct)`,
};

/** Two folders, for the sources `shop` and `stock`. They are removed after the calling file's tests. */
export function useTables() {
  const root = mkdtempSync(join(tmpdir(), "ferry-console-"));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  const [shop, stock] = ["shop", "stock"].map((name) => join(root, name));
  const write = async () => {
    for (const folder of [shop, stock]) mkdirSync(folder);
    await sql(...Object.entries(SHOP).map(([name, query]) => `COPY (${query}) TO '${join(shop, name)}.parquet'`));
    writeFileSync(join(shop, "broken.parquet"), "PAR1 and nothing more");
    writeFileSync(join(stock, "items.csv"), "item,kind\nitem 0,tool\nitem 1,toy\nitem 2,toy\n");
    writeFileSync(join(stock, `${MARKUP_TABLE}.csv`), `${MARKUP}\n<script>alert(2)</script>\n`);
  };
  return { root, shop, stock, write };
}
